"""Studies of tables that stay in their engine: opening one, and counting the tree on all its rows.

The engines are imported only where one is named, as they bring in sqlglot.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..analysis.drift import Drift, Observed
from ..analysis.full_table import Counted, Totals
from ..analysis.population import Population
from ..data.preparation import Preparation
from ..data.source import Source
from ..errors import UserError
from ..export.saved_tree import SavedTree
from ..export.scored_file import answer_columns, segment_columns
from ..present.conditions import rule
from ..present.drift import Checked
from ..present.full_table import AllRows, answer_notes
from ..present.predict import scope
from ..remote.connect import remote_of
from ..settings import Settings
from . import segments
from .evidence import gathered
from .project import Project
from .results import result
from .study import Study

if TYPE_CHECKING:
    from ..remote.aggregation import Answer
    from ..remote.engines import Remote

    Named = Source | Remote


def to_learn_from(table: "Named", settings: Settings, sample: int | None = None) -> Source:
    if isinstance(table, Source):
        if sample is not None:
            raise UserError("A sample is drawn from a database or a folder. A file is read whole.")
        return table
    from ..remote import sampling

    return sampling.read(table, settings, sample)


def as_saved(table: "Named", project: Project) -> Source:
    """Read in the way that the project's table was."""
    if isinstance(table, Source):
        return table
    from ..remote import sampling

    rows, sample = sampling.count_rows(table), project.data.sample
    return sampling.drawn(table, sample.draw, rows) if sample else sampling.read_whole(table)


def if_it_fits(table: "Named") -> Source | None:
    """All the rows, unless they are too many to bring here."""
    if isinstance(table, Source):
        return table
    from ..remote import sampling

    return sampling.read_whole(table) if sampling.fits(table, sampling.count_rows(table)) else None


def whole(table: "Named") -> Source:
    if source := if_it_fits(table):
        return source
    raise UserError(
        "That table is too large to bring here. Its engine can score and check it, and the "
        "exported SQL predicts each row where it is."
    )


def files_of(table: "Named | None") -> Sequence[Path]:
    """Those of a folder or a DuckDB database, which no output may replace."""
    remote = table.remote if isinstance(table, Source) else table
    return remote.files if remote else ()


def is_connected(study: Study) -> bool:
    return bool(study.source and remote_of(study.source))


@result("Counting all the rows", Study.model)
def counted(study: Study) -> Counted | None:
    """None unless the study is on a sample, and its table is within reach."""
    if not (remote := study.source and remote_of(study.source)):
        return None
    from ..remote.aggregation import count_in

    preparation = study.settings.preparation
    weight = study.table().find_column(preparation.weight) if preparation.weight else None
    answer = count_in(remote, study.model(), Population(units=1, weight=weight), kept=preparation)
    return answer.totals.counted


def known(study: Study) -> Counted | None:
    """The count of the tree in hand, if it has been made or was saved with this very tree."""
    if study.saved_model:
        return study.saved_model.counted
    if not study.data.sample:
        return None
    if counted.ready(study):
        return counted(study)
    project, name = study.saved, study.settings.name
    if not project or name not in project.models:
        return None
    then, saved = study.with_settings(project.settings.switched(name)), project.models[name]
    same = counted.key(then) == counted.key(study)
    grown = same and SavedTree.of(study.model().narrowed.tree).shape() == saved.tree.shape()
    return saved.counted if grown else None


def all_rows(study: Study) -> AllRows | None:
    """None for a table that was read whole, or one that is out of reach."""
    found = counted(study) if is_connected(study) else known(study)
    return AllRows(segments.table(study), found) if found else None


def check(study: Study, remote: "Remote", *, force: bool = False) -> Checked:
    """As `predicting.check`, from one aggregate query."""
    evidence = study.saved_model.evidence if study.saved_model else gathered(study)
    then = evidence.trained_on(study.model())
    answer, notes = _answer(study, remote, then, force, study.settings.preparation)
    totals = answer.totals
    crowding = totals.rows.sum() / answer.groups if answer.groups else then.rows_a_group
    shares = totals.weight / totals.weight.sum()
    now = Observed(totals.units, totals.rows, shares, answer.bins, totals.results, float(crowding))
    drift = Drift(segments.table(study), then, evidence.test, evidence.baseline, now)
    return Checked(drift, tuple(notes), _is_own(study, totals))


def score(study: Study, remote: "Remote", *, force: bool = False) -> tuple[pd.DataFrame, list[str]]:
    """A line for each segment, with its prediction and its rows, and the notes to go with them."""
    answer, notes = _answer(study, remote, Population(units=1), force)
    model, totals = study.model(), answer.totals
    leaves = model.tree.leaves
    by_node = segment_columns(model) | answer_columns(model)
    table: dict[str, Any] = {name: [of[leaf] for leaf in leaves] for name, of in by_node.items()}
    table["rows"] = totals.rows
    if found := totals.counted:
        whole = AllRows(segments.table(study), found)
        table[f"actual_{model.objective.measure}"] = whole.whole.trained.rate
        notes.append(whole.scores)
    table["rule"] = [rule(model.tree, leaf, model.schema) for leaf in leaves]
    return pd.DataFrame(table).sort_values("segment", ignore_index=True), notes


def _answer(
    study: Study, remote: "Remote", then: Population, force: bool, kept: Preparation | None = None
) -> tuple["Answer", list[str]]:
    from ..reading.scoring import MismatchError
    from ..remote.aggregation import count_in

    answer = count_in(remote, study.model(), then, shifts=True, kept=kept)
    if not answer.totals.rows.sum():
        raise UserError(f"There is no row to use in {remote.name}. {scope(study.model())}".strip())
    notes, problems = answer_notes(answer.totals, answer.oddities, then)
    if problems and not force:
        raise MismatchError(problems)
    return answer, [f"{remote.title} did the counting, and sent back no rows.", *notes]


def _is_own(study: Study, totals: Totals) -> bool:
    """With no rows to compare, the table is known by having the same figures in every leaf."""
    table, saved = segments.table(study), known(study)
    sides = [saved.sums] if saved else list(filter(None, [table.training, table.test]))
    if not totals.results:
        return False
    then, now = (
        sum(np.array([one.rows, np.multiply(one.rate, one.weight)]) for one in sums)
        for sums in (sides, [totals.results.sums])
    )
    return np.allclose(then, now, rtol=1e-9)
