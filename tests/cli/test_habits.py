import errno
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import kernelclust
from kernelclust.pipeline import _source as sources
from kernelclust.report import _report as result
from kernelclust.report._folder import staged
from tests.blank_pictures import blank_pictures  # noqa: F401

COMMANDS = ("cluster", "assign", "compare", "reproduce", "methods")
CLUSTER = ("cluster", "shop.csv", "-k", "3", "--method", "k-means", "--out", "result")


def summary_by(version):
    return json.dumps({"command": "cluster", "version": version})


def raising(error):
    def fail(*arguments, **keywords):
        raise error

    return fail


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "kernelclust", "cluster", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "kernelclust.cli._app" in done.stderr
    assert "numpy" not in done.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(run, command):
    assert f"  kernelclust {command} " in run(command, "--help").out


def test_version_and_methods(run):
    assert run("--version").out == f"kernelclust {kernelclust.__version__}\n"
    names = [method["name"] for method in json.loads(run("methods", "--json").out)]
    assert {"FCM-II-km", "SVC", "HDBSCAN"} <= set(names)
    assert all(name in run("methods").out for name in names[:3])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("cluster absent.csv --out result", ["absent.csv"]),
        ("cluster shop.csv", ["--out"]),
        ("cluster shop.csv --out result -k three", ["-k"]),
        ("cluster shop.csv --out result -k 91", ["90"]),
        ("cluster shop.csv --out result --method kmeens", ["K-means"]),
        ("cluster shop.csv --out result --method FCM-I --param m=0.7", ["m", "0.7"]),
        ("cluster shop.csv --out result --param n_clusters=2", ["-k"]),
        ("cluster shop.csv --out result --param m", ["NAME=VALUE"]),
        ("cluster shop.csv --out result --label knid", ["knid"]),
        ("cluster shop.csv --out result --scale big", ["standard"]),
        ("cluster shop.csv --out shop.csv/result", ["not a folder"]),
        ("cluster iris --transpose --out result", ["transpose", "file"]),
        ("compare shop.csv -k 5-2", ["2-8"]),
        ("compare shop.csv --grid FCM-I:mm=2 --out result", ["mm"]),
        ("reproduce wine", ["wine", "iris"]),
        ("assign result shop.csv --out new.csv", ["no model"]),
        ("assign shop.csv iris --out new.csv", ["model"]),
        ("clutser", ["clutser"]),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(run, shop, line, words):
    assert run(*line.split()).is_refusal(*words)
    assert [path.name for path in Path().iterdir()] == ["shop.csv"]


def test_messages_name_flags_and_leave_the_users_own_text_alone(run, shop):
    shop.assign(**{"na=": [*shop["spend"][1:], "ids="]}).to_csv("shop.csv", index=False)
    assert run(*CLUSTER).is_refusal("column 'na=': 'ids=' is", "with --na,", "with --drop.")
    with pytest.raises(ValueError, match=r"column 'na=': 'ids=' is.*with na=,.*with drop=\."):
        kernelclust.cluster("shop.csv")
    assert run(*CLUSTER, "--id", "x").is_refusal("--id 'x'")
    Path("bare.csv").write_text("7,x,5\n1,2,3\n4,5,6\n")
    assert run("compare", "bare.csv").is_refusal("--header or --no-header")


def test_notes_name_flags_in_the_shell_and_parameters_in_python(run, shop):
    shell = json.loads(run(*CLUSTER, "--json").out)
    python = kernelclust.cluster("shop.csv", 3, method="k-means").summary
    assert "(--use 'customer' adds it)" in shell["data"]["columns"][0]["action"]
    assert "(use='customer' adds it)" in python["data"]["columns"][0]["action"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "No space left"),
        (MemoryError(), "Out of memory"),
        (KeyboardInterrupt(), "Interrupted"),
    ],
)
def test_a_fault_while_writing_loses_nothing(run, shop, monkeypatch, fault, words):
    Path("earlier").mkdir()
    Path("earlier/labels.csv").write_text("earlier")
    Path("earlier/summary.json").write_text(summary_by("earlier"))
    before = set(Path().rglob("*"))
    monkeypatch.setattr(result, "render_page", raising(fault))  # the last file to be written
    for folder in ("result", "earlier"):
        outcome = run(*CLUSTER[:-1], folder, "--force")
        assert (bool(outcome.status), outcome.err.count("\n")) == (True, 1)
        assert words in outcome.err
    assert set(Path().rglob("*")) == before
    assert Path("earlier/labels.csv").read_text() == "earlier"


@pytest.mark.parametrize("n_moves", [1, 3, 5])
def test_an_interrupted_replacement_never_mixes_two_results(tmp_path, monkeypatch, n_moves):
    names, move, seen = ("labels.csv", "model.kcm", "summary.json"), Path.replace, []
    earlier, new = summary_by("earlier"), summary_by("new")

    def texts():
        return [path.read_text() for path in tmp_path.iterdir() if path.is_file()]

    def interrupted_move(source, target):
        move(source, target)
        seen.append(set(texts()))  # what a kill would leave
        if len(seen) == n_moves:
            raise KeyboardInterrupt

    for name in names:
        (tmp_path / name).write_text(earlier)
    monkeypatch.setattr(Path, "replace", interrupted_move)
    with pytest.raises(KeyboardInterrupt), staged(tmp_path, force=True) as stage:
        for name in names:
            (stage / name).write_text(new)
    assert {earlier, new} not in seen
    assert texts() == [earlier] * 3


def test_what_a_killed_run_left_goes_with_the_next_result(tmp_path):
    killed, other = (staged(tmp_path / name, force=False) for name in ("result", "result-2"))
    left, in_use = killed.__enter__(), other.__enter__()
    with staged(tmp_path / "result", force=False):
        assert left.exists()
    assert (left.exists(), in_use.exists()) == (False, True)


def test_an_unwritable_folder_is_found_before_the_work(run, shop, monkeypatch):
    # Permissions would not bind a test run by root.
    denied = PermissionError(errno.EACCES, "Permission denied")
    monkeypatch.setattr(tempfile, "TemporaryFile", raising(denied))
    monkeypatch.setattr(sources, "open_source", raising(AssertionError("the work began")))
    assert run(*CLUSTER).is_refusal("Cannot write", "Permission denied")
