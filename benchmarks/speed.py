"""Time kernelclust beside its peers, each in a process of its own.

python -m benchmarks.speed            every contest; rewrites the table in docs/performance.md
python -m benchmarks.speed fcm svc    only contests whose names start so; prints the table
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

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "performance.md"
OURS = "kernelclust"
HEADER = [
    "| Work | kernelclust | Fastest peer | Ratio | Target | Answer |",
    "|---|--:|---|--:|---|---|",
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


def table_row(module: str, contest: Contest) -> str:
    ours = in_own_process(module, contest.name, OURS)
    peers = {side: in_own_process(module, contest.name, side) for side in contest.peers}
    fastest = min(peers, key=lambda side: peers[side].seconds, default=None)
    as_good, figures = contest.judge(ours, peers.get(fastest)) if contest.judge else (True, "")
    rival = ratio = target = ""
    if fastest:
        rival = f"{fastest}, {duration(peers[fastest].seconds)}"
        gain = peers[fastest].seconds / ours.seconds
        ratio = f"{gain:.3g}x" if gain < 999.5 else f"{gain:,.0f}x"
        if contest.target:
            target = f"{contest.target:.3g}x, {'met' if gain >= contest.target else '**missed**'}"
    answer = figures if as_good else f"**missed:** {figures}"
    cells = [contest.work, duration(ours.seconds), rival, ratio, target, answer]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="beginnings of contest names")
    prefixes = tuple(parser.parse_args().names)
    lines = list(HEADER)
    print(*lines, sep="\n")
    for name, (module, contest) in all_contests().items():
        if name.startswith(prefixes or ""):
            lines.append(table_row(module, contest))
            print(lines[-1], flush=True)
    if not prefixes:
        write_section(PAGE, "speed", lines)


def write_section(page: Path, name: str, lines: list[str]) -> None:
    """Replace what stands between the page's two `<!-- name -->` marks."""
    mark = f"<!-- {name} -->"
    before, _, after = page.read_text().split(mark)
    page.write_text("\n".join([before + mark, *lines, mark + after]))


if __name__ == "__main__":
    main()
