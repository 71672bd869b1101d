"""Time kernelclust beside its peers, each in a process of its own.

python -m benchmarks.speed                    every contest; rewrites docs/performance.md
python -m benchmarks.speed fcm svc            only contests whose names start so; prints their rows
python -m benchmarks.speed fcm svc --write    and puts those rows in the page
"""

import argparse
import importlib
import os
import pickle
import pkgutil
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import contests as contest_modules
from benchmarks.contest import Contest, Timing
from benchmarks.growth_plot import plot_growth

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "performance.md"
OURS = "kernelclust"
HEADER = [
    "| Work | kernelclust | Fastest peer | Ratio | Answer |",
    "|---|--:|---|--:|---|",
]


def all_contests() -> dict[str, tuple[str, Contest]]:
    found = {}
    for module in pkgutil.iter_modules(contest_modules.__path__, "benchmarks.contests."):
        for contest in importlib.import_module(module.name).CONTESTS:
            found[contest.name] = module.name, contest
    return found


def compete(module: str, name: str, side: str, path: str) -> None:
    """Run one contender in this process, and leave its timing in a file."""
    (contest,) = (c for c in importlib.import_module(module).CONTESTS if c.name == name)
    timing = (contest.ours if side == OURS else contest.peers[side])()
    timing.peak_bytes = timing.peak_bytes or _peak_bytes()
    Path(path).write_bytes(pickle.dumps(timing))


def _peak_bytes() -> int:
    # Not getrusage, whose figure a child inherits from its parent.
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def in_own_process(module: str, name: str, side: str) -> Timing:
    # These settings hold OpenBLAS to an older instruction set, for every contender alike.
    held_back = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {key: value for key, value in os.environ.items() if key not in held_back}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "timing")
        code = "import sys; from benchmarks.speed import compete; compete(*sys.argv[1:])"
        command = [sys.executable, "-c", code, module, name, side, str(path)]
        subprocess.run(command, check=True, cwd=ROOT, env=environment)
        return pickle.loads(path.read_bytes())


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def table_row(contest: Contest, ours: Timing, peers: dict[str, Timing]) -> str:
    fastest = min(peers, key=lambda side: peers[side].seconds, default=None)
    as_good, figures = contest.judge(ours, peers.get(fastest)) if contest.judge else (True, "")
    rival = ratio = ""
    if fastest:
        rival = f"{fastest}, {duration(peers[fastest].seconds)}"
        gain = peers[fastest].seconds / ours.seconds
        ratio = f"{gain:.3g}x" if gain < 999.5 else f"{gain:,.0f}x"
        as_good &= gain >= (contest.target or 0)
    if not as_good:  # for whoever runs it; the page holds only what was measured
        print(f"{contest.name} misses its target.", file=sys.stderr)
    cells = [contest.work, duration(ours.seconds), rival, ratio, figures]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="beginnings of contest names")
    parser.add_argument("--write", action="store_true", help="update these rows in the page")
    options = parser.parse_args()
    contests = all_contests()
    rows = {
        line.split("|")[1].strip(): line for line in PAGE.read_text().splitlines() if "|" in line
    }
    ours: dict[str, Timing] = {}
    peers: dict[object, Timing] = {}  # a peer that several contests share runs once
    print(*HEADER, sep="\n")
    for name, (module, contest) in contests.items():
        if not name.startswith(tuple(options.names) or ""):
            continue
        ours[name] = in_own_process(module, name, OURS)
        for side, peer in contest.peers.items():
            peers[peer] = peers.get(peer) or in_own_process(module, name, side)
        rivals = {side: peers[peer] for side, peer in contest.peers.items()}
        rows[contest.work] = table_row(contest, ours[name], rivals)
        print(rows[contest.work], flush=True)
        if options.write or not options.names:
            known = [rows[c.work] for _, c in contests.values() if c.work in rows]
            write_section(PAGE, "speed", HEADER + known)
            plot_growth(ours, PAGE.parent / "images" / "scaling.png")


def write_section(page: Path, name: str, lines: list[str]) -> None:
    """Replace what stands between the page's two `<!-- name -->` marks."""
    mark = f"<!-- {name} -->"
    before, _, after = page.read_text().split(mark)
    page.write_text("\n".join([before + mark, *lines, mark + after]))


if __name__ == "__main__":
    main()
