"""Studies of tables that stay in their engine: opening one, and counting the tree on all its rows.

The engines are imported only where one is named, as they bring in sqlglot.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..analysis.full_table import Counted, can_be_counted
from ..analysis.population import Population
from ..data.source import Source
from ..errors import UserError
from ..export.saved_tree import SavedTree
from ..present.full_table import AllRows
from ..remote.connect import remote_of
from ..settings import Settings
from . import segments
from .document import Document, OpenProject
from .project import Project
from .results import result
from .study import Study

if TYPE_CHECKING:
    from ..remote.engines import Remote

    Named = Source | Remote


def read_for_training(table: "Named", settings: Settings, sample: int | None = None) -> Source:
    """The rows to grow a tree on: a file as it is, or an engine's table, sampled if large."""
    if isinstance(table, Source):
        if sample is not None:
            raise UserError("A sample is drawn from a database or a folder. A file is read whole.")
        return table
    from ..remote import sampling

    return sampling.read(table, settings, sample)


def read_as_saved(table: "Named", project: Project) -> Source:
    """Read a table whole, or sample it, as the project's table was."""
    if isinstance(table, Source):
        return table
    from ..remote import sampling

    rows, sample = sampling.count_rows(table), project.data.sample

    def read(remote: "Remote") -> Source:
        if sample:
            return sampling.draw_sample(remote, sample.draw, rows)
        return sampling.read_whole(remote)

    source, saved = read(table), (project.data.parts or (project.data,))[0]
    # A project of format version 2 may have had its rows sorted by a hash alone.
    return source if source.digest == saved.digest else read(table.unordered())


def read_if_it_fits(table: "Named", *, to_score: bool) -> Source | None:
    """All the rows, unless they are too many to bring here.

    Rows `to_score` keep their query's order. Any others have the same order each time.
    """
    if isinstance(table, Source):
        return table
    from ..remote import sampling

    if not sampling.fits(table, sampling.count_rows(table)):
        return None
    return sampling.read_as_ordered(table) if to_score else sampling.read_whole(table)


def whole(table: "Named", *, to_score: bool = False) -> Source:
    """As `read_if_it_fits`, but a table that is too large is refused."""
    if source := read_if_it_fits(table, to_score=to_score):
        return source
    raise UserError(
        "That table is too large to bring here. The exported SQL predicts each row where it is."
    )


def files_of(table: "Named | None") -> Sequence[Path]:
    """The files of a folder or a DuckDB database, which no output may replace."""
    remote = table.remote if isinstance(table, Source) else table
    return remote.files if remote else ()


def is_connected(study: Study) -> bool:
    return bool(remote_of(study.source))


@result("Counting all the rows", Study.model)
def counted(study: Study) -> Counted | None:
    """None unless the study is on a sample, and its table is within reach."""
    if not (remote := remote_of(study.source)) or not can_be_counted(study.model()):
        return None
    from ..remote.aggregation import count_in

    preparation = study.settings.preparation
    weight = study.table().find_column(preparation.weight) if preparation.weight else None
    answer = count_in(remote, study.model(), Population(units=1, weight=weight), kept=preparation)
    return answer.totals.counted


def stored_count(study: Study) -> Counted | None:
    """The count of the current tree, if it has been made or was saved with this very tree."""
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


def would_count(study: Study) -> bool:
    """Whether `all_rows` would have the engine read the whole table."""
    return is_connected(study) and can_be_counted(study.model()) and not counted.ready(study)


def all_rows(document: Document) -> AllRows | None:
    """None for a table that was read whole, or one that is out of reach."""
    if isinstance(document, OpenProject):
        found = document.fitted().counted
    else:
        found = counted(document) if is_connected(document) else stored_count(document)
    return AllRows(segments.table(document), found) if found else None
