"""Time everything public, at three sizes and on eight kinds of input, and list the worst gaps.

python -m benchmarks.survey                     all; rewrites its table in docs/performance.md
python -m benchmarks.survey CURE "$ assign"     only jobs whose names start so; prints the table
python -m benchmarks.survey CURE --kinds wide --rows 200000     on inputs of your choice
"""

import argparse
import multiprocessing
import re
import tempfile
import time
import warnings
from functools import lru_cache
from itertools import product
from pathlib import Path

from numba.core.event import install_timer

from benchmarks.speed import PAGE, duration, write_section
from benchmarks.survey_inputs import KINDS, Input
from benchmarks.survey_jobs import JOBS, MEDIUM, SIZES, SMALL

TIME_LIMIT = 60  # seconds for one call
NOTICEABLE = 0.005  # seconds; a smaller gap is not listed
LINEAR = 15  # the most that ten times the rows may cost, allowing for caches
HEADLINES = re.compile(
    r"(\w+|AutoCluster\(no k\))\.fit|compare\(repeats.*|cluster|structure_test"
    r"|\$ (cluster|assign|compare iris.*)"
)

current_input = lru_cache(maxsize=1)(Input)


def measure(number, side, kind, n_rows, folder):
    """A job's best time, without that of compiling, or its error."""
    warnings.simplefilter("ignore")
    job, times = JOBS[number], []
    needs_warming = n_rows == SMALL and not job.name.startswith("$")
    try:
        work = getattr(job, side)(current_input(kind, n_rows, folder))
        while len(times) < 1 + needs_warming or (len(times) < 3 and sum(times) < 0.1):
            compiling = []
            with install_timer("numba:compiler_lock", compiling.append):
                start = time.perf_counter()
                work()
                elapsed = time.perf_counter() - start
            times.append(elapsed - sum(compiling))
    except Exception as error:
        return " ".join(f"{type(error).__name__}: {error}".split())[:200]
    return min(times)


def measure_all(side, tasks, folder):
    """One side has a process to itself, which is replaced after a call that takes too long."""
    results, tasks = {}, [task for task in tasks if getattr(JOBS[task[0]], side)]
    while len(results) < len(tasks):
        with multiprocessing.get_context("spawn").Pool(1) as worker:
            for number, kind, n_rows in tasks[len(results) :]:
                key = JOBS[number].name, kind, n_rows
                answer = worker.apply_async(measure, (number, side, kind, n_rows, folder))
                try:
                    results[key] = answer.get(TIME_LIMIT)
                except multiprocessing.TimeoutError:
                    results[key] = f"no answer in {TIME_LIMIT} s"
                    break
    return results


def gaps(ours, peers):
    """Failures first, then the others by the seconds that they lose."""
    found = []
    for (name, kind, n_rows), seconds in ours.items():
        where = f"`{name}`, {kind}, {n_rows:,} rows"
        if isinstance(seconds, str):
            found.append((float("inf"), f"{where}: fails with {seconds}"))
            continue
        peer, tenth = peers.get((name, kind, n_rows)), ours.get((name, kind, n_rows / 10))
        if isinstance(peer, float):
            against = f"{duration(seconds)} against scikit-learn's {duration(peer)}"
            found.append((seconds - 1.1 * peer, f"{where}: {against}"))
        if isinstance(tenth, float):
            growth = f"{duration(seconds)}, {seconds / tenth:.0f} times as long as a tenth of them"
            found.append((seconds - LINEAR * tenth, f"{where}: {growth}"))
    return [line for loss, line in sorted(found, reverse=True) if loss > NOTICEABLE]


def table(names, ours, peers):
    def cell(key):
        seconds, peer = ours.get(key, ""), peers.get(key)
        if isinstance(seconds, str):
            return seconds and "fails"
        return duration(seconds) + (f" ({peer / seconds:.2g}x)" if isinstance(peer, float) else "")

    sizes = " | ".join(f"{size:,} rows" for size in SIZES)
    lines = [f"| Work | {sizes} | Slowest other input, {MEDIUM:,} rows |", "|---|--:|--:|--:|---|"]
    for name in names:
        others = [
            key for kind in KINDS[1:] if isinstance(ours.get(key := (name, kind, MEDIUM)), float)
        ]
        slowest = max(others, key=ours.get, default=None)
        cells = [cell((name, "plain", size)) for size in SIZES]
        cells.append(f"{slowest[1]}: {cell(slowest)}" if slowest else "")
        lines.append(f"| `{name}` | {' | '.join(cells)} |")
    return lines


def summary(names, ours, peers):
    found = gaps(ours, peers)
    return [
        *table(filter(HEADLINES.fullmatch, names), ours, peers),
        "",
        f"Of all {len(ours)} timings, {len(found)} are slower than scikit-learn's, grow faster",
        f"than the rows, or fail. Gaps under {duration(NOTICEABLE)} are not counted.",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="beginnings of job names")
    parser.add_argument("--kinds", nargs="+", choices=KINDS)
    parser.add_argument("--rows", nargs="+", type=int)
    asked = parser.parse_args()
    cases = list(product(asked.kinds or KINDS, asked.rows or SIZES))
    tasks = [
        (number, *case)
        for case in cases
        for number, job in enumerate(JOBS)
        if job.name.startswith(tuple(asked.names) or "")
        and (case in job.cases or (asked.kinds and asked.rows))
    ]
    with tempfile.TemporaryDirectory() as folder:
        ours, peers = (measure_all(side, tasks, Path(folder)) for side in ("ours", "peer"))
    names = dict.fromkeys(JOBS[number].name for number, *_ in sorted(tasks))
    print(*gaps(ours, peers), "", *table(names, ours, peers), sep="\n")
    if not (asked.names or asked.kinds or asked.rows):
        write_section(PAGE, "survey", summary(names, ours, peers))


if __name__ == "__main__":
    main()
