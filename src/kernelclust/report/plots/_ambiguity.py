"""How ambiguous the consensus is at each number of clusters."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from kernelclust.evaluation._consensus_clustering import ConsensusClustering
from kernelclust.report.plots._style import INK, cluster_colours, name_axes, styled


def pac(model: ConsensusClustering, *, ax: Axes | None = None) -> Axes:
    """Draw the share of ambiguous pairs for each number of clusters, and mark the chosen one.

    Parameters
    ----------
    model : ConsensusClustering
        Fitted, with a range as `n_clusters`.
    ax : matplotlib.axes.Axes, optional
    """
    shares = getattr(model, "pac_", None)
    if shares is None:
        raise ValueError("Give a ConsensusClustering that was fitted with a range as n_clusters.")
    ax = styled(ax)
    ax.plot(shares.index, shares, marker="o", color=cluster_colours(1)[0], clip_on=False)
    ax.axvline(model.n_clusters_, color=INK, linestyle="--", linewidth=0.9)
    ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    name_axes(ax, f"Clusters ({model.n_clusters_} chosen)", "Ambiguous pairs (PAC)")
    return ax
