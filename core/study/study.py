"""A table and its settings, and each result that follows from them, computed once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from ..analysis.fitting import Fit, fit_tree
from ..data.prepare import Prepared, prepare
from ..data.source import Source
from ..data.table import Table
from ..errors import UserError
from ..reading.reader import read_table
from ..runtime.limits import MB
from ..runtime.memo import Memo
from ..settings import Settings
from ..tree.model import TreeModel

T = TypeVar("T")

_EXAMPLES = Memo(spare_bytes=300 * MB, per_slot=24)
"""Results on the examples, which all visitors share. Nothing of an upload ever goes here."""


@dataclass(frozen=True, eq=False)
class Study:
    """Immutable, so a worker thread can use one while the visitor moves on to the next."""

    source: Source | None
    settings: Settings = field(default_factory=Settings)
    saved_model: TreeModel | None = None
    """The tree of a project that was opened without its table, when `source` is None."""
    memo: Memo = field(default_factory=Memo)

    def with_settings(self, settings: Settings) -> "Study":
        return replace(self, settings=settings)

    @cached_property
    def table_key(self) -> tuple[object, ...]:
        return (self.source and self.source.digest, self.settings.reading.key)

    @cached_property
    def prepared_key(self) -> tuple[object, ...]:
        return (*self.table_key, self.settings.preparation.key)

    @cached_property
    def fit_key(self) -> tuple[object, ...]:
        edits = tuple(edit.model_dump_json(exclude={"reason"}) for edit in self.settings.edits)
        return (*self.prepared_key, self.settings.growth.key, self.settings.folds, edits)

    @cached_property
    def model_key(self) -> tuple[object, ...]:
        return (*self.fit_key, self.settings.alpha, self.settings.cutoff, self.saved_model)

    def table(self) -> Table:
        source = self.source
        if source is None:
            raise UserError("This project holds no rows. Load its table on the Data page.")
        return self._stage(
            "table", self.table_key, lambda: read_table(source, self.settings.reading)
        )

    def prepared(self) -> Prepared:
        return self._stage(
            "prepared", self.prepared_key, lambda: prepare(self.table(), self.settings.preparation)
        )

    def fit(self) -> Fit:
        return self._stage(
            "fit", self.fit_key, lambda: fit_tree(self.prepared().train, self.settings)
        )

    def model(self) -> TreeModel:
        """The one tree of every page: edited, pruned, and with its cut-off."""
        if self.saved_model:
            return self.saved_model
        return self.memo.get(
            "model",
            self.model_key,
            lambda: self.fit().model(self.settings),
        )

    def _stage(self, slot: str, key: Hashable, compute: Callable[[], T]) -> T:
        if self.source and self.source.example:
            return self.memo.get(slot, key, lambda: _EXAMPLES.get(slot, key, compute))
        return self.memo.get(slot, key, compute)
