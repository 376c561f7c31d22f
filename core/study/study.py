"""A table and its named trees. The pages, the command line and Python all work on one.

The stages that every result builds on are here. The other results are beside this file, by subject.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Self

from ..analysis.fitting import Fit, fit_tree
from ..analysis.segments import Side, node_worth
from ..analysis.tally import same_nodes
from ..analysis.typical_values import Typical, typical_values
from ..data.dataset import Dataset
from ..data.formulas import with_derived
from ..data.saved_data import SavedData
from ..data.source import Source
from ..data.table import Table
from ..prepare.prepare import Prepared, prepare
from ..reading.test_file import read_tables
from ..runtime.memo import Memo
from ..settings import Settings
from ..tree.model import TreeModel
from ..tree.vocabulary import Vocabulary
from ..types import Floats
from .project import Project
from .results import Subject, Wait, result, run_directly

LABELS = ("segment_names", "numbering", "terms")


@dataclass(frozen=True, eq=False)
class Study(Subject):
    """Immutable, so a worker thread can use one while the visitor moves on to the next."""

    source: Source
    settings: Settings = field(default_factory=Settings)
    saved: Project | None = None
    """The project that it was opened from, as it was saved."""
    memo: Memo = field(default_factory=Memo, repr=False)
    wait: Wait = field(default=run_directly, repr=False)

    def with_settings(self, settings: Settings) -> Self:
        return replace(self, settings=settings)

    def for_target(self, target: int) -> "Study":
        """With another of its targets active."""
        return self if target == self.active_target else self.set({"active_target": target})

    @property
    def data(self) -> SavedData:
        return SavedData.of(self.source)

    @result("Reading the table", "reading", shared=True)
    def as_read(self) -> Table:
        return read_tables(self.source, self.settings.reading)

    @result("Computing the columns", as_read, "preparation.derived", shared=True)
    def table(self) -> Table:
        return with_derived(self.as_read(), self.settings.preparation.derived)

    @result("Preparing the rows", table, "preparation", shared=True)
    def _prepared(self) -> Prepared:
        return prepare(self.table(), self.settings.preparation)

    @result("Growing and cross-validating", _prepared, "growth", "folds", "bare_edits", shared=True)
    def _fit(self) -> Fit:
        growth = self.settings.growth
        for name in (*growth.increasing, *growth.decreasing):
            self.table().find_column(name)
        return fit_tree(self._prepared().train, self.settings)

    @result(None, _prepared, "active_target")
    def prepared(self) -> Prepared:
        """Of several targets, this and all that follows is about the active one."""
        return (
            self._prepared().for_target(self.active_target)
            if self.active_target
            else self._prepared()
        )

    @result(None, _fit, "active_target")
    def fit(self) -> Fit:
        return self._fit().for_target(self.active_target) if self.active_target else self._fit()

    @property
    def active_target(self) -> int:
        chosen = self.settings.active_target
        return chosen if chosen and chosen < len(self._prepared().schema.targets) else 0

    @result("Valuing the segments", fit)
    def worth(self, column: str) -> Floats | None:
        """`TreeModel.worth` in the unpruned tree, or None if that column cannot give it."""
        return node_worth(self.fit().full, self.prepared().train, self.table(), column)

    @result(None, fit, "prune", "alpha", "leaves", "cutoff", "costs", "metric", *LABELS)
    def model(self) -> TreeModel:
        """The current tree, as every page has it: edited, pruned, and with its cut-off."""
        model, costs = self.fit().model(self.settings), self.settings.costs
        if costs and costs.column and (worth := self.worth(costs.column)) is not None:
            model = model.with_decision_rule(
                None, costs, worth[same_nodes(model.tree, self.fit().full)]
            )
        return model.labelled(*map(self.settings.get, LABELS))

    @property
    def words(self) -> Vocabulary:
        """As `TreeModel.words`, without growing a tree."""
        return Vocabulary.of(self.prepared().schema, self.settings.terms)

    @result("Summarising the columns", model)
    def typical(self) -> dict[str, Typical]:
        """The usual value and the spread of each column that the tree asks about."""
        return typical_values(self.prepared().train, self.model().narrowed.schema.names)

    @property
    def step(self) -> int:
        """Where the current tree is on its pruning path."""
        return self.fit().step(self.settings)

    @property
    def sides(self) -> list[Side]:
        """The sets of rows that there are. The last is the fairest judge."""
        return ["training", "test"] if len(self.prepared().test) else ["training"]

    def rows(self, side: Side) -> Dataset:
        return self.prepared().test if side == "test" else self.prepared().train

    @property
    def identity(self) -> Hashable:
        return self.source.digest

    @property
    def is_example(self) -> bool:
        return bool(self.source.example)
