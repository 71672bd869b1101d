"""The paper's sweep on Glass: each central method over its grid, 20 runs of each setting."""

from dataclasses import replace

import numpy as np

from benchmarks.contest import Contest, Timing, timed

METHODS = ["FCM-I-fs", "FCM-II-fs", "FCM-I-km", "FCM-II-km", "FCM-I", "FCM-II", "K-means"]
SPACES = {"fs": "feature", "km": "metric"}
REPEATS = 20


def grids_only():
    """The methods without their default fits, which are no part of the paper's sweep."""
    from kernelclust.methods._registry import select_methods

    return [replace(method, with_default=False) for method in select_methods(METHODS)]


def time_runs(work) -> Timing:
    seconds, runs = timed(work)
    runs = runs[runs["parameters"] != "default"]
    means = runs.groupby("setting")[["objective", "ari"]].mean()
    return Timing(seconds, means.to_dict("list"))


def the_sweep() -> Timing:
    """The grids, the runs and five indexes of each run."""
    from kernelclust import datasets
    from kernelclust._utils.sampling import draw_seeds
    from kernelclust.evaluation._problems import make_problem
    from kernelclust.evaluation._settings import plan_settings, run_table
    from kernelclust.evaluation._sweep import sweep

    problem = make_problem("glass", *datasets.load("glass"), (), None, 0)

    def work():
        plan = plan_settings(problem, grids_only(), [2], draw_seeds(0, REPEATS))
        return run_table(problem, plan, sweep([plan])[0])

    return time_runs(work)


def the_comparison() -> Timing:
    """All that `compare` does: also the default fits, label-free tuning and the ranking."""
    from kernelclust import compare

    return time_runs(lambda: compare("glass", methods=METHODS, repeats=REPEATS).runs)


def plain_loop() -> Timing:
    """The paper's starts and stopping rule on the same grids, with one kernel matrix a setting."""
    from kernelclust import compare, datasets, metrics
    from tests import oracles

    X, y = datasets.load("glass")
    truth = np.unique(y, return_inverse=True)[1]
    settings = compare(X, y, methods=grids_only(), repeats=1).settings
    rng = np.random.default_rng(0)

    def mean_of_runs(setting):
        rule = {"m": setting.param_m, "lam": setting.param_lam}
        rule = {name: value for name, value in rule.items() if np.isfinite(value)}
        space, sigma = SPACES.get(setting.method[-2:], "input"), setting.param_sigma
        K = oracles.gaussian(X, X, sigma) if space == "feature" else None
        runs = []
        for _ in range(REPEATS):
            if space == "feature":
                start = rng.random((len(X), setting.k))
                start /= start.sum(axis=1, keepdims=True)
            else:
                start = X[rng.choice(len(X), setting.k, replace=False)]
            u, d = oracles.fit(X, start, space=space, sigma=sigma, K=K, **rule)
            runs.append(
                (oracles.objective(u, d, **rule), metrics.adjusted_rand(truth, u.argmax(1)))
            )
        return np.mean(runs, axis=0)

    seconds, means = timed(
        lambda: np.array([mean_of_runs(setting) for setting in settings.itertuples()]),
        repeats=1,
        warm_up=lambda: mean_of_runs(next(settings.itertuples())),
    )
    return Timing(seconds, {"objective": means[:, 0].tolist(), "ari": means[:, 1].tolist()})


def as_good(our: Timing, peer: Timing) -> tuple[bool, str]:
    our_cost, peer_cost = np.array(our.answer["objective"]), np.array(peer.answer["objective"])
    excess = float(np.mean((our_cost - peer_cost) / abs(peer_cost)))
    our_best, peer_best = max(our.answer["ari"]), max(peer.answer["ari"])
    return (
        excess <= 0.001 and our_best >= peer_best - 0.01,
        f"mean objective {excess:+.1%} over {len(our_cost)} settings; "
        f"best ARI {our_best:.3f} against {peer_best:.3f}",
    )


PEERS = {"a loop over the plain transcription": plain_loop}
CONTESTS = [
    Contest(
        "sweep-glass",
        "The paper's sweep on Glass (grids x 20 runs)",
        the_sweep,
        PEERS,
        target=20,
        judge=as_good,
    ),
    Contest(
        "sweep-glass-compare",
        "The same through `compare`, which adds default fits, label-free tuning and the ranking",
        the_comparison,
        PEERS,
        target=20,
        judge=as_good,
    ),
]
