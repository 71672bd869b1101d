"""Every index by name, with its title and the direction in which it improves."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from kernelclust._utils.checks import check_choice

Kind: TypeAlias = Literal["external", "internal", "fuzzy"]


@dataclass(frozen=True)
class Index:
    """What a table needs to know about an index in order to rank by it."""

    title: str
    kind: Kind
    higher_is_better: bool


INDEXES = {
    "misclassifications": Index("Errors", "external", higher_is_better=False),
    "accuracy": Index("Accuracy", "external", higher_is_better=True),
    "one_to_one_accuracy": Index("One-to-one accuracy", "external", higher_is_better=True),
    "conditional_entropy": Index("H(T|Z)", "external", higher_is_better=False),
    "normalized_mutual_information": Index("NMI", "external", higher_is_better=True),
    "adjusted_mutual_information": Index("AMI", "external", higher_is_better=True),
    "adjusted_rand": Index("ARI", "external", higher_is_better=True),
    "silhouette": Index("Silhouette", "internal", higher_is_better=True),
    "calinski_harabasz": Index("Calinski-Harabasz", "internal", higher_is_better=True),
    "davies_bouldin": Index("Davies-Bouldin", "internal", higher_is_better=False),
    "neighbour_separation": Index("Neighbour separation", "internal", higher_is_better=True),
    "partition_coefficient": Index("Partition coefficient", "fuzzy", higher_is_better=True),
    "partition_entropy": Index("Partition entropy", "fuzzy", higher_is_better=False),
    "xie_beni": Index("Xie-Beni", "fuzzy", higher_is_better=False),
    "fuzzy_silhouette": Index("Fuzzy silhouette", "fuzzy", higher_is_better=True),
}


def chosen_names(kind: Kind, names: Iterable[str] | None) -> list[str]:
    """The indexes that a caller asked for, checked; by default, all of this kind."""
    known = [name for name, index in INDEXES.items() if index.kind == kind]
    chosen = known if names is None else [names] if isinstance(names, str) else list(names)
    for name in chosen:
        check_choice(f"An {kind} index", name, known)
    return chosen
