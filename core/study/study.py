"""A table and its named trees. The pages, the command line and Python all work on one.

The stages that every result builds on are here. The other results are beside this file, by subject.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property

from pydantic_core import to_json

from ..analysis.fitting import Fit, fit_tree
from ..analysis.segments import Side, node_worth
from ..analysis.tally import same_nodes
from ..analysis.typical_values import Typical, typical_values
from ..data.dataset import Dataset
from ..data.formulas import with_derived
from ..data.source import Source
from ..data.table import Table
from ..errors import UserError
from ..prepare.prepare import Prepared, prepare
from ..reading.test_file import read_tables
from ..runtime.memo import Memo
from ..settings import Changes, Settings
from ..tree.model import TreeModel
from ..types import Floats
from .project import Project, SavedData, SavedModel
from .results import Wait, directly, result

LABELS = ("segment_names", "numbering")


@dataclass(frozen=True, eq=False)
class Study:
    """Immutable, so a worker thread can use one while the visitor moves on to the next."""

    source: Source | None
    """None for a project that was opened without its table."""
    settings: Settings = field(default_factory=Settings)
    saved: Project | None = None
    """The project that it was opened from, as it was saved."""
    memo: Memo = field(default_factory=Memo, repr=False)
    wait: Wait = field(default=directly, repr=False)

    def with_settings(self, settings: Settings) -> "Study":
        return replace(self, settings=settings)

    def set(self, changes: Changes) -> "Study":
        return self.with_settings(self.settings.set(changes))

    def switched(self, name: str) -> "Study":
        """With another of its trees in hand."""
        return self.with_settings(self.settings.switched(name))

    def viewing(self, target: int) -> "Study":
        """With another of its targets in view. It needs the table."""
        return self if target == self.in_view else self.set({"in_view": target})

    @property
    def data(self) -> SavedData:
        """The table that the trees were made from, whether or not it is loaded."""
        if self.source:
            return SavedData.of(self.source)
        assert self.saved
        return self.saved.data

    @property
    def saved_model(self) -> SavedModel | None:
        """The tree in hand as it was saved, where there is no table to grow it from."""
        if self.source or not self.saved:
            return None
        if self.settings.name not in self.saved.models:
            raise UserError("This needs the project's table. Load it on the Data page.")
        return self.saved.models[self.settings.name]

    @result("Reading the table", "reading", shared=True)
    def as_read(self) -> Table:
        if self.source is None:
            raise UserError("This project holds no rows. Load its table on the Data page.")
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

    @result(None, _prepared, "in_view")
    def prepared(self) -> Prepared:
        """Of several targets, this and all that follows is about the one in view."""
        return self._prepared().viewing(self.in_view) if self.in_view else self._prepared()

    @result(None, _fit, "in_view")
    def fit(self) -> Fit:
        return self._fit().viewing(self.in_view) if self.in_view else self._fit()

    @property
    def in_view(self) -> int:
        chosen = self.settings.in_view
        return chosen if chosen and chosen < len(self._prepared().schema.targets) else 0

    @result("Valuing the hits", fit)
    def worth(self, column: str) -> Floats | None:
        """`TreeModel.worth` in the unpruned tree, or None if that column cannot give it."""
        return node_worth(self.fit().full, self.prepared().train, self.table(), column)

    @result(None, fit, "prune", "alpha", "leaves", "cutoff", "costs", "metric", *LABELS)
    def model(self) -> TreeModel:
        """The tree in hand, as every page has it: edited, pruned, and with its cut-off."""
        if saved := self.saved_model:
            return saved.restore(self.settings)
        model, costs = self.fit().model(self.settings), self.settings.costs
        if costs and costs.column and (worth := self.worth(costs.column)) is not None:
            model = model.deciding(None, costs, worth[same_nodes(model.tree, self.fit().full)])
        return model.named(self.settings.segment_names).numbered(self.settings.numbering)

    @result("Summarising the columns", model)
    def typical(self) -> dict[str, Typical]:
        """The usual value and the spread of each column that the tree asks about."""
        if saved := self.saved_model:
            return saved.typical
        return typical_values(self.prepared().train, self.model().narrowed.schema.names)

    @property
    def step(self) -> int:
        """Where the tree in hand is on its pruning path."""
        return self.fit().step(self.settings)

    @property
    def sides(self) -> list[Side]:
        """The sets of rows that there are. The last is the fairest judge."""
        return ["training", "test"] if len(self.prepared().test) else ["training"]

    def rows(self, side: Side) -> Dataset:
        return self.prepared().test if side == "test" else self.prepared().train

    @property
    def identity(self) -> Hashable:
        """What results depend on besides the settings that they name."""
        return self.source.digest if self.source else (self.data.digest, self.settings.name)

    def spelling(self, name: str) -> bytes:
        """A setting as bytes that are equal for equal values."""
        if name not in self._spellings:
            self._spellings[name] = to_json(self.settings.get(name))
        return self._spellings[name]

    @cached_property
    def _spellings(self) -> dict[str, bytes]:
        return {}
