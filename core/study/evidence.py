"""Gathering from the rows what a report and a later check need to know without them."""

import numpy as np

from ..analysis.evidence import Evidence, OtherTarget, Pruning, Size, rare_levels
from ..analysis.population import Population
from ..analysis.reproduction import Refit
from ..data.table import Table
from ..reading import dates
from . import scores, segments
from .results import result
from .study import Study

_NO_CURVES = {"roc": None, "precision_recall": None}
_ONLY_FIGURES = _NO_CURVES | {"per_class": (), "confusion": ()}


@result("Gathering the evidence", Study.model, scores.scores, scores.baseline, scores.verdict)
def gather_evidence(study: Study) -> Evidence:
    prepared, model, table = study.prepared(), study.model(), study.table()
    roles: dict[str, list[str]] = {}
    for name, role in prepared.roles.items():
        roles.setdefault(role, []).append(name)
    others = {
        name: OtherTarget(
            evidence=_test_evidence(one), sums={s: segments.sums(one, s) for s in one.sides}
        )
        for name, one in scores.of_each_target(study).items()
        if one is not study
    }
    return _test_evidence(study).replace(
        training=scores.scores(study, "training").replace(**_ONLY_FIGURES),
        pruning=_pruning(study),
        notes=(*prepared.notes, *study.fit().notes),
        suspects=tuple(scores.verdict(study).suspects),
        rare_levels=rare_levels(prepared, model),
        population=_population(study),
        refit=Refit.of(table, prepared, study.fit(), study.settings),
        roles=roles,
        sheet=chosen_sheet(table),
        year=study.settings.reading.this_year or dates.current_year(),
        text_encoding=table.assumed.encoding,
        others=others,
    )


def chosen_sheet(table: Table) -> str | None:
    """The sheet that was read, where the workbook has several."""
    return table.assumed.sheet if table.sheets[1:] else None


def _test_evidence(study: Study) -> Evidence:
    if "test" not in study.sides:
        return Evidence()
    return Evidence(
        test=scores.scores(study, "test").replace(**_NO_CURVES),
        baseline=scores.baseline(study, "test").replace(**_ONLY_FIGURES),
    )


def _pruning(study: Study) -> Pruning:
    fit, sizes = study.fit(), scores.sizes(study)
    leaves = fit.path.leaves
    found = Pruning(curve=(), grown=leaves[0], best=leaves[fit.best])
    if sizes is None:
        return found
    points = zip(leaves[sizes.steps][::-1], sizes.held_out[::-1], strict=True)
    return found.replace(
        curve=[Size(leaves=size, score=score) for size, score in points if np.isfinite(score)],
        metric=sizes.metric.name,
        beats_guessing=scores.verdict(study).beats_guessing,
    )


def _population(study: Study) -> Population:
    prepared, columns = study.prepared(), {c.name: c for c in study.table().columns}
    grouping = prepared.grouping
    groups = [grouping.column] if grouping.column else grouping.by
    # New weights may be on any scale.
    name = study.settings.preparation.weight
    weight = columns[name].replace(sizes=None) if name else None
    in_file = tuple(columns[name].name_in_file for name in groups)
    return Population.of(study.model(), prepared.train, weight, in_file)
