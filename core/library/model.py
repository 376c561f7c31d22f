"""The fitted tree as programs see it."""

import warnings
from collections.abc import Sequence
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..analysis.action_list import ListOptions
from ..analysis.disclosure import Disclosure
from ..analysis.fitted_tree import FittedTree
from ..analysis.importance import impurity_importance
from ..analysis.splits.editing import Request
from ..data.source import Source
from ..errors import UserError
from ..export.formats import FORMATS
from ..export.scored_file import score_file
from ..present import report
from ..present.full_table import AllRows
from ..present.pruning import verdict_in_words
from ..remote.connect import open_table
from ..runtime.files import write_atomically
from ..scoring import engines, files
from ..study import action_list, editing, full_table, scores, segments
from ..study.export_options import EXPORT_OPTIONS, with_export_options
from ..study.from_options import Tables, study_from
from ..study.options import choose, settings_as_saved
from ..study.project import Project, SavedModel, dumps, loads
from ..study.saving import fitted_tree, gives_saved_tree, to_project, with_table
from ..study.study import Study
from ..tree.edits import frozen_as
from ..tree.model import TreeModel
from ..types import Floats, Ints
from ..wording import listing
from . import edits
from .dashboard import Dashboard
from .keywords import lists_settings

File = str | PathLike[str]
MOST_PRINTED = 20_000
"""Characters of rules."""


class Model:
    """Get one from `fit`, `load`, `from_sklearn`, or an estimator's `model_`."""

    def __init__(self, origin: FittedTree | Study, project: Project | None = None) -> None:
        """A study gives its fitted tree when that is first needed, as the evidence takes time.

        `project` is the one that a fitted tree came from. Its other trees are saved with it.
        """
        self._origin, self._project = origin, project
        self.study = origin if isinstance(origin, Study) else None

    @property
    def fitted(self) -> FittedTree:
        """The tree with its evidence and its settings, and no rows."""
        return fitted_tree(self._origin) if isinstance(self._origin, Study) else self._origin

    @property
    def classes_(self) -> NDArray[Any] | list[NDArray[Any]]:
        """The order of `predict_proba`'s columns. With several targets, one for each."""
        return _one_or_all(self._classes)

    @property
    def n_leaves(self) -> int:
        return self._tree_model.tree.n_leaves

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading and preparing the table."""
        if not (study := self.study):
            return list(self.fitted.evidence.notes)
        table = study.table()
        notes = [
            *table.notes,
            *(q.text for q in table.questions),
            *study.prepared().notes,
            *study.fit().notes,
        ]
        whole = full_table.all_rows(study)
        if whole and whole.doubt:
            notes.append(whole.doubt)
        return notes

    def predict(self, table: Any, *, force: bool = False) -> NDArray[Any]:
        """An answer for each row, in order. With several targets, a column for each.

        A row outside the model's filter gets None or NaN. A table that is unlike the training one
        is refused, unless `force` is set.
        """
        leaves, covered = self._leaves(table, force)
        answers = [
            classes[model.outcomes.astype(np.intp)] if len(classes) else model.outcomes
            for model, classes in zip(self._predictor.each_target, self._classes, strict=True)
        ]
        found = np.column_stack([answer[leaves] for answer in answers])
        if not covered.all():
            no_answer: Any = None if len(self._classes[0]) else np.nan
            found = np.where(covered[:, None], found, no_answer)
        return found if len(answers) > 1 else found[:, 0]

    def predict_proba(self, table: Any, *, force: bool = False) -> Floats | list[Floats]:
        """Rows × `classes_`. With several targets, one such array for each."""
        models = self._predictor.each_target
        if not models[0].objective.predicts_classes:
            raise UserError("This tree predicts a number, so it has no probabilities. Use predict.")
        leaves, covered = self._leaves(table, force)
        return _one_or_all(
            [np.where(covered[:, None], m.tree.value[leaves], np.nan) for m in models]
        )

    def explain(
        self, table: Any, *, reasons: int | None = None, force: bool = False
    ) -> pd.DataFrame:
        """The table's cells, with each row's prediction, probabilities, rule and segment.

        `reasons=3` adds `reason_1` to `reason_3`: the conditions that raise its prediction most.
        """
        settings = choose({"reasons": reasons}, EXPORT_OPTIONS, base=self._origin.settings).settings
        source, most = source_of(self._with_column_names(table)), settings.sharing.reasons
        found = score_file(
            self._tree_model, source, settings.reading, force=force, reasons=most
        ).frame
        return found.set_axis(table.index) if isinstance(table, pd.DataFrame) else found

    def action_list(
        self,
        table: Any = None,
        *,
        top: int | None = None,
        budget: float | None = None,
        holdout: float = 0.0,
        seed: int = 0,
        value: float | None = None,
        cost: float | None = None,
        success: float | None = None,
        force: bool = False,
    ) -> pd.DataFrame:
        """The rows to act on, best first, with `expected_value` and `holdout`.

        They come from `table`, or else from the model's own, less those that already have the
        outcome. The options are those of `treelens predict`. The frame's `attrs` hold the
        expected `total`, its `interval`, and `notes` with the assumptions.
        """
        if table is not None:
            source = source_of(self._with_column_names(table))
        elif self.study:
            source = self.study.source
        else:
            raise UserError("This model holds no rows. Give the table to make the list from.")
        options = ListOptions(top, budget, holdout, seed)
        money = segments.Money(value, cost, None, success)
        found, frame, notes = action_list.of_fitted(
            self.fitted, source, files.AS_IN_TRAINING, force, options, money
        )
        if isinstance(table, pd.DataFrame):
            frame = frame.set_axis(table.index[found.rows])
        total, low, high = found.total
        frame.attrs = {"total": total, "interval": (low, high), "notes": notes}
        return frame

    def segments(self) -> pd.DataFrame:
        """The leaves with their rules and rates, the most interesting first.

        Where the tree was grown on a sample, the columns named `all_…` are of all the rows.
        """
        from ..present.segments import segment_frame

        if self.study:
            table, whole = segments.table(self.study), full_table.all_rows(self.study)
        else:
            table, counted = self.fitted.segments, self.fitted.counted
            whole = AllRows(table, counted) if counted else None
        frame = segment_frame(table)
        return frame.merge(pd.DataFrame(whole.records()), "left", "id") if whole else frame

    def scores(self) -> dict[str, Any]:
        """The verdict and the scores, as `treelens fit --json` has them.

        Without the table there are only `headline`, `verdict` and any `test` scores.
        """
        if self.study:
            return scores.as_json(self.study)
        test, headline = self.fitted.evidence.test, self._tree_model.objective.headline
        return {"headline": headline, "verdict": self._verdict, "test": test and test.as_json()}

    def importance(self) -> pd.DataFrame:
        """Each column that the tree asks about, with its share of the `impurity` removed.

        With the table, `permutation` is how much the headline score worsens when the column is
        shuffled, on the test rows if there are any, and `permutation_sd` is its spread.
        """
        shares = [(one.column, one.value) for one in impurity_importance(self._tree_model)]
        frame = pd.DataFrame(shares, columns=["column", "impurity"])
        if not self.study:
            return frame
        falls = scores.permutation_importance(self.study).columns
        rows = [(one.column, one.value, one.spread) for one in falls]
        names = ["column", "permutation", "permutation_sd"]
        return frame.merge(pd.DataFrame(rows, columns=names), "left", "column")

    def candidates(self, node: int = 1) -> pd.DataFrame:
        """Each column's best split at a node, ranked by `score`. Node 1 is the root."""
        return edits.candidates(self._study_for("candidates"), node)

    def split(
        self, node: int, column: str, at: Any = None, *, missing: str = "best", reason: str = ""
    ) -> "Model":
        """A new model in which a node splits on this column. The tree below it is grown again.

        Parameters
        ----------
        node : a segment number, as the drawing shows it. The root is 1.
        at : a threshold, a list of thresholds, or a list of groups of categories
            Categories in no group share one more branch, and None in a group stands for missing
            values. By default, the column's best split.
        missing : "best", "first", "last" or "apart"
            With thresholds, the branch that missing values take.
        reason : why, for the report
        """
        request = edits.split_request(self._study_for("split"), node, column, at, missing)
        return self._edited("split", request, reason)

    def make_leaf(self, node: int, *, reason: str = "") -> "Model":
        """A new model in which the node of this segment number is a leaf."""
        path = edits.path_of(self._study_for("make_leaf"), node)
        return self._edited("make_leaf", Request("leaf", path), reason)

    def round(self, node: int | None = None, *, reason: str = "") -> "Model":
        """A new model with rounder thresholds: all but those set by hand, or else one node's."""
        path = () if node is None else edits.path_of(self._study_for("round"), node)
        return self._edited("round", Request("round", path, alone=node is not None), reason)

    def prune(self, leaves: int | None = None, *, alpha: float | str | None = None) -> "Model":
        """A new model of at most so many `leaves`, or at an `alpha`. By default, the best size."""
        return Model(edits.pruned(self._study_for("prune"), leaves, alpha))

    def check(
        self,
        table: Any = None,
        *,
        database: str | None = None,
        query: str | None = None,
        force: bool = False,
    ) -> dict[str, Any]:
        """Whether the tree still holds on new rows, as `treelens check --json` gives it."""
        found = open_table(self._with_column_names(table), database, query)
        if isinstance(found, Source):
            return files.check(self.fitted, found, force=force).as_json()
        return engines.check(self.fitted, found, force=force).as_json()

    def count(
        self,
        table: Any = None,
        *,
        database: str | None = None,
        query: str | None = None,
        force: bool = False,
    ) -> pd.DataFrame:
        """Score a table in its engine: each segment's prediction, rows and actual rate or mean."""
        if isinstance(found := open_table(table, database, query), Source):
            raise UserError("count is for a database, a folder or a relation. Here, use explain.")
        return engines.score(self.fitted, found, force=force)[0]

    def export(
        self, format: str = "rules", path: File | None = None, **choices: Any
    ) -> str | bytes:
        """Text, or bytes for a binary format. It is also written to `path`, if that is given.

        The choices are those of `treelens export`, such as `dialect` and `smallest_group`. What
        that command prints as a note, such as a missing font, is a warning.
        """
        if format not in FORMATS:
            raise UserError(f"There is no format named {format}. Choose from {', '.join(FORMATS)}.")
        fitted = with_export_options(self.fitted, format, choices)
        output = self._output(path) if path else None
        content = FORMATS[format].content(fitted)
        for note in FORMATS[format].notes(fitted):
            warnings.warn(note, stacklevel=2)
        if output:
            write_atomically(output, content)
        return content.decode("utf-8-sig") if FORMATS[format].is_text else content

    def save(self, path: File) -> None:
        """Write a project file, which `load`, the dashboard and the commands open."""
        write_atomically(self._output(path), dumps(self._to_project()).encode())

    def open(self, *, browser: bool = True) -> Dashboard:
        """Start the dashboard on this model, on loopback. `close()` on the result stops it."""
        table = self.study.source if self.study else None
        return Dashboard(self._to_project(), table, browser=browser)

    def __repr__(self) -> str:
        rules = f"{self._verdict}\n\n{self.export('rules')!s}"
        if len(rules) <= MOST_PRINTED:
            return rules
        start = rules[:MOST_PRINTED].rpartition("\n\n")[0] or rules[:MOST_PRINTED]
        return f'{start}\n\n… export("rules") gives all {self.n_leaves:,} rules.\n'

    def _repr_html_(self) -> str:
        from ..present.drawing.cards import Cards
        from ..present.drawing.fragment import to_fragment
        from ..study.drawing import interval_segments

        study, sample = self.study, self._origin.data.sample
        test = scores.tally(study, "test") if study and "test" in study.sides else None
        segments = interval_segments(study) if study else self.fitted.segments
        cards = Cards(self._tree_model, test=test, segments=segments)
        lead = [self._verdict, *([sample.note] if sample else [])]
        return "".join(f"<p>{escape(words)}</p>" for words in lead) + to_fragment(cards)

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled as its project, without rows."""
        return _unpickled, (dumps(self._to_project()),)

    def _study_for(self, method: str) -> Study:
        if not self.study:
            raise UserError(
                f"{method} needs the tree's table. Use a model from fit, load(project, table) "
                "or from_sklearn(tree, X, y)."
            )
        return self.study

    def _edited(self, method: str, request: Request, reason: str) -> "Model":
        study = edits.edited(self._study_for(method), request, reason)
        if broken := editing.broken_effects(study):
            warnings.warn(
                f"The edits break the monotone effect of {listing(broken)}.", stacklevel=3
            )
        return Model(study)

    @property
    def _verdict(self) -> str:
        """Train's or, without the table, what the report says of the test rows."""
        if self.study:
            return verdict_in_words(scores.verdict(self.study), self._tree_model.has_rule)
        summary = report.summary(Disclosure.of(self.fitted.segments, self.fitted.evidence, 1))
        return f"{summary.warning} {summary.results}".strip()

    def _to_project(self) -> Project:
        if self.study:
            return to_project(self.study)
        fitted = self.fitted
        if self._project:
            return Project.of(fitted.data, fitted.settings, self._project.models)
        models = {fitted.settings.name: SavedModel.from_fitted(fitted)}
        return Project.of(fitted.data, fitted.settings, models)

    @property
    def _tree_model(self) -> TreeModel:
        """`fitted.model`, without waiting for the evidence."""
        return self.study.model() if self.study else self.fitted.model

    @property
    def _predictor(self) -> TreeModel:
        """The tree that `predict` uses. An estimator's has its own spelling of the labels."""
        return self._tree_model

    def _with_column_names(self, table: Any) -> Any:
        """The table as it is. A subclass that takes arrays names their columns here."""
        return table

    @property
    def _classes(self) -> list[NDArray[Any]]:
        return [model.schema.target.typed_classes for model in self._tree_model.each_target]

    def _leaves(self, table: Any, force: bool) -> tuple[Ints, NDArray[np.bool_]]:
        applied = files.apply(
            self._tree_model, source_of(table), self._origin.settings.reading, force=force
        )
        return applied.leaves, applied.covered

    def _output(self, path: File) -> Path:
        inputs = full_table.files_of(self.study.source) if self.study else ()
        self._origin.data.check_output(Path(path), *inputs)
        return Path(path)


@lists_settings
def fit(
    table: Any = None,
    target: str | Sequence[str] | None = None,
    *,
    test_file: Any = None,
    database: str | None = None,
    query: str | None = None,
    sample: int | None = None,
    **settings: Any,
) -> Model:
    """Grow and prune the tree that the dashboard would, and return it as a `Model`.

    Settings have the command line's names. One that is None keeps its default, and one that
    contradicts another, or would have no effect, raises a `UserError`.

    Parameters
    ----------
    table : a frame, a file, a folder, or a DuckDB or Spark table
    target : a column's name, or a list of names
        What to predict. Guessed if not given.
    test_file : a frame or a file
        A second table, whose rows are the test rows.
    database, query : text
        A database's URL and a SELECT, in place of `table`.
    sample : a whole number
        Grow on about so many rows of a database or a folder. By default, all if they fit.
    """
    tables = Tables(table, database, query, sample, test_file)
    study = study_from(tables, _with_target(target, settings))
    study.model()
    full_table.counted(study)
    return Model(study)


@lists_settings
def training_rows(
    table: Any = None,
    target: str | Sequence[str] | None = None,
    *,
    test_file: Any = None,
    database: str | None = None,
    query: str | None = None,
    sample: int | None = None,
    **settings: Any,
) -> tuple[pd.DataFrame, pd.Series | pd.DataFrame, Floats | None]:
    """`X`, `y` and any weights of the rows that `fit` would learn from. Dates are in seconds."""
    tables = Tables(table, database, query, sample, test_file)
    study = tables.study(settings_as_saved(_with_target(target, settings)))
    train = study.prepared().train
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
    """A saved project: the tree that was current, or the one named. Its table is optional."""
    try:
        project = loads(Path(path).read_bytes())
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    fitted = project.fitted_tree(project.settings_of(tree))
    if table is None and not (database or query):
        return Model(fitted, project)
    source = full_table.read_as_saved(open_table(table, database, query), project)
    if test_file is not None:
        source = source.with_test(full_table.whole(open_table(test_file)))
    study = with_table(project, source).switched(fitted.settings.name)
    # Another release may read the table better, and so grow another tree.
    frozen = study.set(frozen_as(fitted.model, fitted.settings.edits))
    if not (found := next(filter(gives_saved_tree, (study, frozen)), None)):
        raise UserError("That table no longer gives the saved tree. Load the project without it.")
    return Model(found)


def source_of(table: Any) -> Source:
    """A table's rows, in the order given, so that answers line up with them."""
    return full_table.whole(open_table(table), to_score=True)


def _one_or_all(each: list[Any]) -> Any:
    return each if len(each) > 1 else each[0]


def _unpickled(content: str) -> Model:
    project = loads(content)
    return Model(project.fitted_tree(project.settings), project)


def _with_target(target: Any, settings: dict[str, Any]) -> dict[str, Any]:
    if isinstance(target, pd.Series | pd.DataFrame | np.ndarray):
        raise UserError("Give the target as a column's name, and keep that column in the table.")
    return {"target": target, **settings}
