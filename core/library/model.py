"""The fitted tree as programs see it. It stands on the same study as the pages and the commands."""

from collections.abc import Callable, Sequence
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import ValidationError

from ..data.source import Source
from ..errors import UserError
from ..export.formats import FORMATS
from ..remote.connect import named
from ..runtime.files import write_whole
from ..settings import bad_value
from ..settings.sharing import Sharing
from ..study import full_table, scores, segments, sharing
from ..study import predict as predicting
from ..study.harder import as_asked
from ..study.options import settings_from
from ..study.project import dumps, loads
from ..study.saving import from_project, gives_saved_tree, to_project, without_table
from ..study.study import Study
from ..tree.edits import frozen_as
from ..tree.model import TreeModel
from ..types import Floats, Ints

if TYPE_CHECKING:
    from .dashboard import Dashboard

File = str | PathLike[str]
MOST_PRINTED = 20_000
"""Characters of rules."""


class Model:
    """Get one from `fit`, `load`, `from_sklearn`, or an estimator's `model_`."""

    def __init__(self, study: Study) -> None:
        self.study = study

    @property
    def classes_(self) -> NDArray[Any] | list[NDArray[Any]]:
        """The order of `predict_proba`'s columns. With several targets, one for each."""
        return _one_or_all(self._classes)

    @property
    def n_leaves(self) -> int:
        return self.study.model().tree.n_leaves

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading and preparing the table."""
        study = self.study
        if not study.source:
            return list(study.saved_model.evidence.notes if study.saved_model else ())
        table = study.table()
        return [
            *table.notes,
            *(q.text for q in table.questions),
            *study.prepared().notes,
            *study.fit().notes,
            *([whole.doubt] if (whole := full_table.all_rows(study)) and whole.doubt else []),
        ]

    def predict(self, table: Any, *, force: bool = False) -> NDArray[Any]:
        """An answer for each row, in order. With several targets, a column for each.

        A row outside the model's filter gets None or NaN. A table that is unlike the training one
        is refused, unless `force` is set.
        """
        leaves, covered = self._leaves(table, force)
        answers = [
            classes[model.outcomes.astype(np.intp)] if len(classes) else model.outcomes
            for model, classes in zip(self._model.each_target, self._classes, strict=True)
        ]
        found = np.column_stack([answer[leaves] for answer in answers])
        if not covered.all():
            gap: Any = None if len(self._classes[0]) else np.nan
            found = np.where(covered[:, None], found, gap)
        return found if answers[1:] else found[:, 0]

    def predict_proba(self, table: Any, *, force: bool = False) -> Floats | list[Floats]:
        """Rows × `classes_`. With several targets, one such array for each."""
        models = self._model.each_target
        if not models[0].schema.target.classes:
            raise UserError("This tree predicts a number, so it has no probabilities. Use predict.")
        leaves, covered = self._leaves(table, force)
        return _one_or_all(
            [np.where(covered[:, None], m.tree.value[leaves], np.nan) for m in models]
        )

    def explain(self, table: Any, *, force: bool = False) -> pd.DataFrame:
        """The table's cells, with each row's prediction, probabilities, rule and segment."""
        found = predicting.score(self.study, source_of(self._named(table)), force=force).frame
        return found.set_axis(table.index) if isinstance(table, pd.DataFrame) else found

    def segments(self) -> pd.DataFrame:
        """The leaves with their rules and rates, the most interesting first.

        Where the tree was grown on a sample, the columns named `all_…` are of all the rows.
        """
        from ..present.segments import segment_frame

        found, whole = segment_frame(segments.table(self.study)), full_table.all_rows(self.study)
        return found.merge(pd.DataFrame(whole.records()), "left", "id") if whole else found

    def check(
        self,
        table: Any = None,
        *,
        database: str | None = None,
        query: str | None = None,
        force: bool = False,
    ) -> dict[str, Any]:
        """Whether the tree still holds on new rows, as `treelens check --json` gives it."""
        found = named(self._named(table), database, query)
        if isinstance(found, Source):
            return predicting.check(self.study, found, force=force).as_json()
        return full_table.check(self.study, found, force=force).as_json()

    def count(
        self,
        table: Any = None,
        *,
        database: str | None = None,
        query: str | None = None,
        force: bool = False,
    ) -> pd.DataFrame:
        """Score a table in its engine: each segment's prediction, rows and actual rate or mean."""
        if isinstance(found := named(table, database, query), Source):
            raise UserError("count is for a database, a folder or a relation. Here, use explain.")
        return full_table.score(self.study, found, force=force)[0]

    def export(
        self, format: str = "rules", path: File | None = None, **choices: Any
    ) -> str | bytes:
        """Text, or bytes for a binary format. It is also written to `path`, if that is given.

        The choices are those of `treelens export`, such as `dialect` and `smallest_group`.
        """
        if format not in FORMATS:
            raise UserError(f"There is no format named {format}. Choose from {', '.join(FORMATS)}.")
        for name in choices.keys() - Sharing.model_fields.keys():
            raise UserError(f"{name} is none of the choices {', '.join(Sharing.model_fields)}.")
        output = self._output(path) if path else None
        study = _validated(self.study.set, {f"sharing.{n}": value for n, value in choices.items()})
        content = sharing.exported(study, format)
        if output:
            write_whole(output, content)
        return content.decode("utf-8-sig") if FORMATS[format].is_text else content

    def save(self, path: File) -> None:
        """Write a project file, which `load`, the dashboard and the commands open."""
        write_whole(self._output(path), dumps(to_project(self.study)).encode())

    def open(self, *, browser: bool = True) -> "Dashboard":
        """Start the dashboard on this model, on loopback. `close()` on the result stops it."""
        from .dashboard import Dashboard

        return Dashboard(self._shown, browser=browser)

    def __repr__(self) -> str:
        rules = str(self.export("rules"))
        if len(rules) <= MOST_PRINTED:
            return rules
        start = rules[:MOST_PRINTED].rpartition("\n\n")[0] or rules[:MOST_PRINTED]
        return f'{start}\n\n… export("rules") gives all {self.n_leaves:,} rules.\n'

    def _repr_html_(self) -> str:
        from ..present.drawing.cards import Cards
        from ..present.drawing.fragment import to_fragment

        study = self.study
        tested = study.source and "test" in study.sides
        cards = Cards(study.model(), test=scores.tally(study, "test") if tested else None)
        note = f"<p>{escape(study.data.sample.note)}</p>" if study.data.sample else ""
        return note + to_fragment(cards)

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled as its project, without rows."""
        return _unpickled, (dumps(to_project(self.study)),)

    @property
    def _model(self) -> TreeModel:
        return self.study.model()

    def _named(self, table: Any) -> Any:
        """A table as the reader takes it."""
        return table

    @property
    def _shown(self) -> Study:
        return self.study

    @property
    def _classes(self) -> list[NDArray[Any]]:
        return [model.schema.target.typed_classes for model in self.study.model().each_target]

    def _leaves(self, table: Any, force: bool) -> tuple[Ints, NDArray[np.bool_]]:
        applied = predicting.applied(self.study, source_of(table), force=force)
        return applied.leaves, applied.covered

    def _output(self, path: File) -> Path:
        self.study.data.check_output(Path(path), *full_table.files_of(self.study.source))
        return Path(path)


def fit(
    table: Any = None,
    target: str | Sequence[str] | None = None,
    *,
    test_file: Any = None,
    **settings: Any,
) -> Model:
    """The dashboard's tree for a frame, a file, a folder, or a DuckDB or Spark table.

    Settings have the command line's names. `database` and `query` take the place of `table`.
    """
    study = _study(table, target, test_file, settings)
    study.model()
    full_table.counted(study)
    return Model(study)


def training_rows(
    table: Any, target: str | Sequence[str] | None = None, *, test_file: Any = None, **settings: Any
) -> tuple[pd.DataFrame, pd.Series | pd.DataFrame, Floats | None]:
    """`X`, `y` and any weights of the rows that `fit` would learn from. Dates are in seconds."""
    train = _study(table, target, test_file, settings).prepared().train
    X = pd.DataFrame(train.X, columns=train.schema.names)
    for column in train.schema.columns:
        if not column.continuous:
            codes = X[column.name].fillna(-1).astype(int)
            X[column.name] = pd.Categorical.from_codes(
                codes, pd.Index(column.levels), column.ordered
            )
    ys = {}
    for view in train.each_target:
        classes = view.schema.target.typed_classes
        ys[view.schema.target.name] = classes[view.y.astype(np.intp)] if len(classes) else view.y
    y = pd.DataFrame(ys)
    y = y.astype(str) if y.dtypes.nunique() > 1 else y  # Estimators want labels of one type.
    return X, y if train.schema.targets else y.iloc[:, 0], train.weights


def load(
    path: File,
    table: Any = None,
    *,
    tree: str | None = None,
    test_file: Any = None,
    database: str | None = None,
    query: str | None = None,
) -> Model:
    """A saved project: the tree that was in hand, or the one named. Its table is optional."""
    try:
        project = loads(Path(path).read_bytes())
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    alone = without_table(project, tree)
    if table is None and not (database or query):
        return Model(alone)
    source = full_table.as_saved(named(table, database, query), project)
    source = source.with_test(None if test_file is None else source_of(test_file))
    study = from_project(project, source).with_settings(alone.settings)
    # Another release may read the table better, and so grow another tree.
    frozen = study.set(frozen_as(alone.model(), alone.settings.edits))
    if not (found := next(filter(gives_saved_tree, (study, frozen)), None)):
        raise UserError("That table no longer gives the saved tree. Load the project without it.")
    return Model(found)


def source_of(table: Any) -> Source:
    return full_table.whole(named(table))


def _one_or_all(each: list[Any]) -> Any:
    return each if each[1:] else each[0]


def _validated(make: Callable[[Any], Any], given: Any) -> Any:
    try:
        return make(given)
    except ValidationError as error:
        raise bad_value(error) from None


def _unpickled(content: str) -> Model:
    return Model(without_table(loads(content)))


def _study(table: Any, target: Any, test_file: Any, settings: dict[str, Any]) -> Study:
    if isinstance(target, pd.Series | pd.DataFrame | np.ndarray):
        raise UserError("Give the target as a column's name, and keep that column in the table.")
    database, query, sample = (settings.pop(name, None) for name in ("database", "query", "sample"))
    chosen = _validated(settings_from, {"target": target, **settings})
    source = full_table.to_learn_from(named(table, database, query), chosen, sample)
    test = None if test_file is None else source_of(test_file)
    return as_asked(Study(source.with_test(test), chosen))
