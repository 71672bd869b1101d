"""An earlier result, whose clusters a new fit is to carry on."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kernelclust._utils.arrays import Bools, Ints
from kernelclust._utils.labels import NOISE
from kernelclust._utils.parameters import parameter
from kernelclust.io._frames import as_frame, as_text
from kernelclust.io._read_table import read_table
from kernelclust.io._spelling import match_names
from kernelclust.model import Model, load
from kernelclust.pipeline._source import Source, bundled_frame, is_bundled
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

    def settings(self, data: Any, reading: Mapping[str, Any]) -> dict[str, Any]:
        """The earlier method and options, less those for unclustered columns that `data` lacks."""
        summary = self.summary
        roles = {each["name"]: each["role"] for each in summary["data"]["columns"]}
        aside = [name for name, role in roles.items() if role in ("dropped", "label")]
        if aside and not (isinstance(data, str) and data == "-"):  # that can be read only once
            aside = list(match_names(aside, _table(data, reading).columns))
        # Results of the first release do not list their settings.
        method = "auto" if summary["candidates"] else summary["method"]["name"]
        older = {
            "method": method,
            "parameters": {},
            "preparing": {"scale": summary["method"]["scale"]},
        }
        settings: Any = summary.get("settings", older)
        preparing = {k: v for k, v in settings["preparing"].items() if k not in ("drop", "label")}
        dropped = [name for name in aside if roles[name] == "dropped"]
        preparing |= {"drop": dropped} if dropped and "columns" not in preparing else {}
        preparing |= {roles[name]: name for name in aside if name not in dropped}
        return {**settings, "preparing": preparing}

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


def _table(data: Any, reading: Mapping[str, Any]) -> pd.DataFrame:
    if is_bundled(data):
        return bundled_frame(data.lower())
    return read_table(data, **reading).frame if isinstance(data, str | Path) else as_frame(data)


def _keys(ids: pd.DataFrame) -> Any:
    # labels.csv guards formulas with apostrophes.
    texts = [
        as_text(column).to_pandas().fillna("").str.replace("'", "") for _, column in ids.items()
    ]
    return pd.Index(texts[0].str.cat(texts[1:], sep="\n") if texts[1:] else texts[0])
