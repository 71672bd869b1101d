"""The scaling plot of docs/performance.md."""

PREFIX = "growth-"
SIZES = (100_000, 1_000_000, 10_000_000)


def plot_growth(timings, path):
    """Draw the growth contests, if the last of `timings` is one."""
    if not list(timings)[-1].startswith(PREFIX):
        return
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    ax = figure.subplots()
    for name, timing in timings.items():
        if name.startswith(PREFIX):
            ax.loglog(SIZES, timing.answer["seconds"], "o-", label=name.removeprefix(PREFIX))
    ax.loglog(SIZES, [size / 1e7 for size in SIZES], ":", color="grey", label="linear growth")
    ax.set(xlabel="Rows of 16 columns", ylabel="Seconds for a default fit, k=10")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, fontsize="small", ncols=2)
    figure.savefig(path, dpi=110, metadata={"Software": None})
