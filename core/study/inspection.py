"""The stored results about the table itself, for the Data and Inspect pages."""

import numpy as np
import pandas as pd

from ..analysis.inspection import checks, missing
from ..analysis.inspection.bins import ColumnBins
from ..analysis.inspection.summaries import ColumnSummary, RowsInUse, summarise
from ..analysis.inspection.suspects import (
    BEHIND_EVERY_RATE,
    Suspect,
    Suspicion,
    find_lifetime,
    find_suspects,
)
from ..analysis.sampling import stratified_sample
from ..analysis.splits.binning import best_bins
from ..data.dataset import Dataset
from ..data.schema import Column
from ..prepare.experiment import apparent_experiment
from ..present.inspection.findings import CheckResults, Finding, Findings
from ..present.inspection.sentences import column_list
from ..runtime.threads import checkpoint
from ..types import Ints
from .results import result
from .study import Study

SCATTER_ROWS = 1_000


@result("Counting the target", Study.prepared, shared=True)
def in_use(study: Study) -> RowsInUse:
    return RowsInUse.of(study.prepared())


@result("Counting missing values", Study.table, shared=True)
def missing_cells(study: Study) -> dict[str, int]:
    """In all of the table's rows."""
    table = study.table()
    return {c.name: int(table.frame[c.name].isna().sum()) for c in table.columns if c.has_missing}


@result(None, Study.prepared, missing_cells, "growth.increasing", "growth.decreasing")
def columns(study: Study) -> pd.DataFrame:
    roles = study.prepared().roles
    return column_list(study.table(), roles, missing_cells(study), study.settings.growth)


@result("Summarising", in_use)
def summary(study: Study, name: str) -> ColumnSummary:
    return summarise(study.table(), study.table().find_column(name), in_use(study))


@result("Counting missing values", in_use, shared=True)
def missing_values(study: Study) -> missing.MissingValues:
    return missing.find_missing(study.table(), study.prepared(), in_use(study))


@result("Finding patterns", missing_values)
def missing_pattern(study: Study) -> missing.Pattern:
    return missing.missing_pattern(study.table(), missing_values(study), in_use(study))


@result("Finding the rows", missing_values)
def rows_with_missing(study: Study, name: str | None) -> Ints:
    return missing.rows_with_missing(study.table(), missing_values(study), name)


@result("Trying each way", Study.prepared, "growth", "folds", shared=True)
def treatments(study: Study) -> missing.Treatments | None:
    return missing.try_treatments(study.table(), study.prepared(), study.settings)


@result("Ranking the columns", Study.prepared, "growth", shared=True)
def ranking(study: Study) -> list[checks.BestSplit]:
    return checks.rank_columns(study.prepared().train, study.settings.growth)


@result("Finding the bins", Study.prepared)
def bins(study: Study, name: str, n_bins: int | None, monotone: bool) -> ColumnBins:
    train = study.prepared().train
    return ColumnBins.of(train, best_bins(train, train.schema.names.index(name), n_bins, monotone))


@result("Finding the bins", ranking, bins, shared=True)
def ranked_bins(study: Study, most: int | None) -> list[ColumnBins]:
    """The default bins of the first `most` columns of the ranking, or of all."""
    ranked, found = ranking(study)[:most], []
    for done, best in enumerate(ranked):
        checkpoint(done / len(ranked))
        found.append(bins(study, best.name, None, False))
    return found


def information_values(study: Study, most: int | None = None) -> list[float]:
    """Those of the `ranked_bins`. Empty unless there are two classes."""
    if study.prepared().schema.target.positive is None:
        return []
    return [one.information_value or 0.0 for one in ranked_bins(study, most)]


@result("Sampling", Study.prepared)
def scatter_sample(study: Study) -> Dataset:
    """Rows few enough to draw, in random order. A rare class keeps enough of its own to be seen."""
    train = study.prepared().train
    rows = stratified_sample(train, np.arange(len(train)), SCATTER_ROWS, seed=0)
    return train.take(np.random.default_rng(0).permutation(rows))


@result("Looking for giveaway columns", Study.prepared, shared=True)
def leaks(study: Study) -> list[checks.Leak] | None:
    return checks.find_leaks(study.prepared().train)


@result("Examining the values", in_use, shared=True)
def sentinels(study: Study) -> list[checks.Sentinel]:
    return checks.find_sentinels(study.table(), study.prepared(), in_use(study))


@result("Examining the columns", in_use, leaks, shared=True)
def suspect_columns(study: Study) -> list[Suspect]:
    """The predictors that may be something else, whether or not the user has confirmed them."""
    found = find_suspects(study.table(), study.prepared(), in_use(study))
    explained = {suspect.column for suspect in found}
    unexplained = (leak.column for leak in leaks(study) or () if leak.column not in explained)
    return [*(Suspect(name, "leak") for name in unexplained), *found]


@result(
    "Examining the table",
    missing_values,
    suspect_columns,
    sentinels,
    "growth.class_weight",
    shared=True,
)
def findings(study: Study) -> Findings:
    table, prepared, settings = study.table(), study.prepared(), study.settings

    def may_be_coded(column: Column) -> bool:
        is_open = settings.reading.column(column.name).kind is None and not column.formula
        return (
            is_open
            and column.kind == "number"
            and bool(column.lookalikes or checks.looks_coded(column, table.frame[column.name]))
        )

    return CheckResults(
        settings,
        prepared,
        in_use(study),
        missing_values(study),
        leaks(study),
        suspect_columns(study),
        sentinels(study),
        checks.find_extremes(table, in_use(study)),
        list(filter(may_be_coded, prepared.schema.columns)),
        checks.suggest_roles(table, prepared, settings.preparation),
        apparent_experiment(table, prepared, settings.preparation),
        find_lifetime(table, prepared, in_use(study)),
    ).in_words()


@result(None, suspect_columns, sentinels, Study.model)
def suspects(study: Study) -> dict[str, Suspicion]:
    """The columns that may make the current tree's scores false, and what each looks like.

    One is an unconfirmed suspect, shares the target's sentinel, or lets the tree recognise cases
    that are on both sides of the split.
    """
    prepared = study.prepared()
    grouping, found = prepared.grouping, set[str]()
    for sentinel in sentinels(study):
        found.update(sentinel.cells if prepared.schema.target.name in sentinel.cells else ())
    if not (grouping.column or grouping.by):
        identifier, repeating = grouping.evidence.identifier, grouping.evidence.repeating_columns
        if identifier:
            found.add(identifier)
        if repeating and repeating.same_target:
            found.update(repeating.columns)
    suspicions: dict[str, Suspicion] = dict.fromkeys(found, "leak")
    for suspect in suspect_columns(study):
        if suspect.column not in study.settings.preparation.confirmed:
            suspicions[suspect.column] = suspect.suspicion
    asked = study.model().narrowed.schema.names
    return {
        name: suspicion
        for name in prepared.schema.names
        if (suspicion := suspicions.get(name)) and (name in asked or suspicion in BEHIND_EVERY_RATE)
    }


def questions_on_tree(study: Study) -> list[Finding]:
    """The open questions about the roles of the current tree's `suspects`."""
    names = suspects(study)
    return [one for one in findings(study).questions if one.column in names] if names else []
