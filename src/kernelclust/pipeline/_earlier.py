"""An earlier result, whose clusters a new fit is to carry on."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Bools, Ints
from kernelclust._utils.labels import NOISE
from kernelclust._utils.parameters import parameter
from kernelclust.io._frames import as_text
from kernelclust.model import Model, load
from kernelclust.pipeline._source import Source
from kernelclust.preprocessing._recipe import Prepared
from kernelclust.report._folder import LABELS_FILE, MODEL_FILE, SUMMARY_FILE
from kernelclust.report._summary import Summary


@dataclass(frozen=True)
class Places:
    """Where the new rows stand among the earlier clusters."""

    before: Ints  # by id where that is known, else by the earlier model; -1 for none
    shared: Bools  # the rows that the earlier table had too
    unlike: Bools  # unlike any earlier cluster


@dataclass(frozen=True)
class Earlier:
    summary: Summary
    model: Model
    labels: pd.DataFrame | Path

    @classmethod
    def of(cls, like: Any) -> "Earlier":
        """From the result of `cluster`, or its folder."""
        if not isinstance(like, str | Path):
            if not all(hasattr(like, name) for name in ("summary", "model", "labels")):
                raise TypeError(f"{parameter('like')} takes a result of cluster, or its folder.")
            return cls(like.summary, like.model, like.labels)
        paths = [Path(like, name) for name in (SUMMARY_FILE, MODEL_FILE, LABELS_FILE)]
        if absent := [path.name for path in paths if not path.is_file()]:
            given = parameter("like", str(like))
            raise ValueError(f"{given} is not the folder of a result: it has no {absent[0]}.")
        return cls(json.loads(paths[0].read_bytes()), load(paths[1]), paths[2])

    @property
    def shares(self) -> dict[int, float]:
        return {card["cluster"]: card["share"] for card in self.summary["clusters"]}

    @property
    def settings(self) -> dict[str, Any]:
        """The method and the options of the earlier fit. Older results show only the columns."""
        if "settings" in self.summary:
            return dict(self.summary["settings"])
        roles = [(each["role"], each["name"]) for each in self.summary["data"]["columns"]]
        preparing = {
            "scale": self.summary["method"]["scale"],
            "drop": [name for role, name in roles if role == "dropped"],
            **{role: name for role, name in roles if role == "label"},
        }
        method = "auto" if self.summary["candidates"] else self.summary["method"]["name"]
        return {"method": method, "parameters": {}, "preparing": preparing}

    def places(self, source: Source, rows: Prepared) -> Places:
        assigned = self.model.assign(source.frame).table[rows.kept]
        unlike = np.asarray(assigned.get("unlike_any_cluster", np.zeros(len(assigned), bool)))
        by_model = assigned["cluster"].to_numpy(np.intp, na_value=NOISE)
        by_id = self._clusters_by_id(rows.ids)[rows.kept]
        shared = ~np.isnan(by_id)
        # Ids that merely count each table's rows pair strangers, who agree only by chance.
        chance = sum(share**2 for share in self.shares.values())
        if shared.any() and np.mean(by_id[shared] == by_model[shared]) < chance + (1 - chance) / 4:
            shared[:] = False
        before = np.where(shared, by_id, np.where(unlike, NOISE, by_model)).astype(np.intp)
        return Places(before, shared, unlike)

    def _clusters_by_id(self, ids: pd.DataFrame) -> Any:
        """Each row's earlier cluster, or NaN where its ids do not name one row of each table."""
        labels = self.labels
        if isinstance(labels, Path):
            wanted = {"cluster", *ids.columns}
            labels = pd.read_csv(
                labels, usecols=wanted.__contains__, dtype=str, keep_default_na=False
            )
        names = [name for name in ids if name in labels and name != "cluster"]
        if not names:
            return np.full(len(ids), np.nan)
        old, new = (_keys(table[names]) for table in (labels, ids))
        clusters = pd.to_numeric(labels["cluster"]).astype(float).set_axis(old)
        found = clusters[~old.duplicated(keep=False)].reindex(new).to_numpy()
        return np.where(new.duplicated(keep=False), np.nan, found)


def _keys(ids: pd.DataFrame) -> Any:
    # labels.csv guards formulas with apostrophes.
    texts = [
        as_text(column).to_pandas().fillna("").str.replace("'", "") for _, column in ids.items()
    ]
    return pd.Index(texts[0].str.cat(texts[1:], sep="\n") if texts[1:] else texts[0])
