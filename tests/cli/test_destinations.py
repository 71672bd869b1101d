"""What is written never costs the user a file."""

import json
from pathlib import Path

import pandas as pd
import pytest

import kernelclust as kc
from kernelclust.report._folder import own_files, staged
from tests.blank_pictures import blank_pictures  # noqa: F401

QUICK = ("-k", "3", "--method", "k-means")
COMPARE = ("compare", "iris", "--methods", "K-means", "--repeats", "1")


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def put(folder, *names):
    Path(folder).mkdir(exist_ok=True)
    for name in names:
        Path(folder, name).write_text("mine")


def segmentation(data):
    return kc.cluster(data, 3, method="K-means")


def test_force_spares_files_that_only_share_a_name_with_another_commands(run, shop):
    put("result", "results.csv", "runs.csv")
    mine = contents("result")
    for force in ([], ["--force"]):
        outcome = run("cluster", "shop.csv", *QUICK, "--out", "result", *force)
        assert outcome.status == 0
        assert "runs.csv" not in outcome.err
    segmentation(shop).save("result", force=True)
    assert mine.items() < contents("result").items()


@pytest.mark.parametrize("name", ["labels.csv", "model.kcm", "report.html", "summary.json"])
def test_a_users_file_in_the_way_is_refused_even_with_force(run, shop, name):
    put("result", name)
    before = contents()
    assert run("cluster", "shop.csv", *QUICK, "--out", "result", "--force").is_refusal(name)
    with pytest.raises(FileExistsError, match="no part of an earlier result"):
        segmentation(shop).save("result", force=True)
    assert contents() == before


def test_only_force_replaces_a_result_and_all_of_it_goes(run, shop):
    assert run(*COMPARE, "--out", "result").status == 0
    put("result", "mine.txt")
    assert run("cluster", "shop.csv", *QUICK, "--out", "result").is_refusal("--force")
    with pytest.raises(FileExistsError, match="force=True"):
        segmentation(shop).save("result")
    assert run("cluster", "shop.csv", *QUICK, "--out", "result", "--force").status == 0
    assert {path.name for path in contents("result")} == {*own_files(Path("result")), "mine.txt"}
    assert not Path("result/results.csv").exists()
    assert run("assign", "result", "shop.csv", "--out", "result/mine.txt").is_refusal("--force")


def test_the_files_that_a_result_lists_go_with_it(tmp_path):
    for names in (["extra.csv"], []):
        with staged(tmp_path / "result", force=True) as stage:
            put(stage, *names)
            summary = {"command": "cluster", "version": "0.1.0", "files": [*names, "summary.json"]}
            (stage / "summary.json").write_text(json.dumps(summary))
        assert own_files(tmp_path / "result") == [*names, "summary.json"]
    assert not (tmp_path / "result/extra.csv").exists()


def test_a_listed_path_outside_the_folder_is_not_removed(run, shop):
    put("result")
    summary = {"command": "cluster", "version": "0.1.0", "files": ["../shop.csv", "summary.json"]}
    Path("result/summary.json").write_text(json.dumps(summary))
    segmentation(shop).save("result", force=True)
    assert Path("shop.csv").exists()


def test_force_never_replaces_the_input(run, shop):
    segmentation(shop).save("result")
    before = contents()
    for command in ("cluster", "compare"):
        assert run(command, "result/labels.csv", "--out", "result", "--force").is_refusal("input")
    assert run("assign", "result", "shop.csv", "--out", "shop.csv", "--force").is_refusal("input")
    with pytest.raises(FileExistsError, match="input"):
        segmentation("result/labels.csv").save("result", force=True)
    assert contents() == before


@pytest.mark.parametrize("out", ["parts", "parts/result", "parts/0.parquet", "link/a/b.csv"])
def test_nothing_is_written_into_an_input_folder(run, shop, out):
    put("parts")
    shop.to_parquet("parts/0.parquet")
    Path("link").symlink_to("parts")
    result = segmentation("parts")
    result.save("result")
    before = contents()
    for command in (["cluster"], ["compare"], ["assign", "result"]):
        assert run(*command, "parts", "--out", out, "--force").is_refusal("input folder")
    with pytest.raises(OSError, match=r"input folder|not a folder"):
        result.save(out, force=True)
    assert contents() == before


def test_a_folder_may_be_named_after_a_bundled_data_set(run):
    put("iris")
    assert run("cluster", "iris", *QUICK, "--out", "iris").status == 0


def test_assign_writes_the_format_that_the_name_promises(run, shop):
    segmentation(shop).save("result")
    for name in ("new.tsv", "new.parquet"):
        assert run("assign", "result", "shop.csv", "--out", name).status == 0
    for table in (pd.read_table("new.tsv"), pd.read_parquet("new.parquet")):
        pd.testing.assert_frame_equal(table, pd.read_csv("result/labels.csv"), check_dtype=False)
    assert run("assign", "result", "shop.csv", "--out", "new.xlsx").is_refusal(".xlsx", ".csv")
    assert not Path("new.xlsx").exists()
