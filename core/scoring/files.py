"""A fitted tree on a file or a frame of new rows."""

from dataclasses import replace
from itertools import starmap

from ..analysis.drift import Drift, Observed
from ..analysis.evidence import Evidence
from ..analysis.fitted_tree import FittedTree
from ..analysis.predict import Applied
from ..analysis.segments import Segments
from ..data.read_options import ReadOptions
from ..data.saved_data import SavedData
from ..data.schema import Column
from ..data.source import Source
from ..errors import UserError
from ..export.scored_file import Scored, score_file
from ..present.drift import Checked
from ..present.predict import commonest_values, fault_notes, file_notes, scope
from ..reading.reader import read_for_scoring
from ..settings import Settings
from ..tree.model import TreeModel
from ..types import Bools
from ..wording import count, listing, percent

AS_IN_TRAINING = ReadOptions()


def score(
    fitted: FittedTree,
    source: Source,
    reading: ReadOptions = AS_IN_TRAINING,
    *,
    force: bool = False,
) -> Scored:
    """The file's rows, with each one's prediction, rule and segment added.

    `reading` overrules the training table's options. Without `force`, a column that is unlike
    training raises `MismatchError`.
    """
    return score_file(
        fitted.model,
        source,
        read_options(fitted.settings, reading),
        sheet=reading.sheet,
        force=force,
        reasons=fitted.settings.sharing.reasons,
        learned_from=is_training_table(fitted.data, fitted.evidence.sheet, source, reading),
    )


def check(
    fitted: FittedTree,
    source: Source,
    reading: ReadOptions = AS_IN_TRAINING,
    *,
    force: bool = False,
) -> Checked:
    """Whether the tree holds on a file's rows. The arguments are those of `score`."""
    model, evidence = fitted.model.narrowed, fitted.evidence
    then = evidence.trained_on(model)
    applied = apply(
        model,
        source,
        read_options(fitted.settings, reading),
        reading.sheet,
        force,
        then.weight,
        then.groups,
    )
    weights, groups = applied.weights(then.weight), applied.groups(then.groups)
    aside = applied.covered & applied.set_aside(fitted.settings.preparation)
    notes = file_notes(applied)
    if aside.any():
        name = model.each_target[0].schema.target.name
        notes.append(f"Left out, as in training: {count(aside.sum(), 'row')}, for their {name}.")

    if not (used := applied.covered & ~aside).any():
        raise UserError(f"{source.name} has no row to check. {scope(model)}".strip())
    if then.weight and weights is None:
        notes.append(f"The file has no {then.weight.name}, so its rows count alike, unlike before.")
    elif then.weight and weights is not None:
        if not (used & (weights > 0)).any():
            raise UserError(f"No row has a {then.weight.name} above zero. Fill in that column.")
        if left := int((used & (weights == 0)).sum()):
            notes.append(f"Left out: {count(left, 'row')} with no {then.weight.name} above zero.")
        used = used & (weights > 0)
    notes += _check_response_columns(applied, used, source.name)
    if then.groups and groups is None and then.rows_a_group > 1:
        notes.append(
            f"The file has no {listing(then.groups)}, so its rows are taken to come in groups as "
            "large as in training. Add it for a sharper check."
        )
    if not evidence.population:
        notes.append("For a shift by column, open this older project with its table and save it.")

    true_rate = fitted.settings.preparation.true_rate
    if true_rate is not None and applied.labelled.any():
        notes.append(
            f"The tree's rates are weighted to a true rate of {percent(true_rate)}, and the new "
            "rows are not. Check it on rows that were not oversampled."
        )

    def drift(table: Segments, known: Evidence) -> Drift:
        own = replace(applied, model=table.model.narrowed)
        labelled = used & own.labelled
        now = Observed.of(
            own.model,
            then,
            own.dataset(used, weights, groups),
            own.dataset(labelled, weights, groups) if labelled.any() else None,
        )
        found = Drift(table, then, known.test, known.baseline, now, 1 + len(evidence.others))
        unknown = used & own.unknown_label
        labels = (
            commonest_values(own, own.model.schema.target.name, unknown) if unknown.any() else ""
        )
        return found.with_unknown_labels(int(unknown.sum()), labels)

    others = tuple(starmap(drift, evidence.of_others(fitted.model)))
    active = drift(fitted.segments, evidence)
    is_same_file = is_training_table(fitted.data, evidence.sheet, source, reading)
    return Checked(active, tuple(notes), is_same_file or fitted.was_made_from(active), others)


def apply(
    model: TreeModel,
    source: Source,
    options: ReadOptions,
    sheet: str | None = None,
    force: bool = False,
    weight: Column | None = None,
    groups: tuple[str, ...] = (),
) -> Applied:
    """Each row's leaf, with no text added. It also reads the `weight` and `groups` columns."""
    model = model.narrowed
    wanted = model.schema.with_columns(*model.schema.columns, *filter(None, [weight]))
    table = read_for_scoring(source, wanted, options, sheet=sheet, force=force, spelled=groups)
    return Applied.of(model, table)


def _check_response_columns(applied: Applied, used: Bools, file_name: str) -> list[str]:
    """Refuse rows whose target cannot be judged, as a count cannot without its exposure.

    Returns a note where there is no target either, so that only the shift is checked.
    """
    absent, target = applied.absent_columns, applied.model.schema.target
    if absent and applied.has_target.any():
        raise UserError(
            f"{file_name} has no column named {listing(absent)}, which is needed to check "
            f"{target.name}. Add or rename it."
        )
    weights = applied.response_weights
    if weights is not None and not weights[used].any():
        raise UserError(f"{file_name} has no row to check. {' '.join(fault_notes(applied))}")
    if applied.has_target.any() and not applied.labelled.any():
        wanted = {target.auxiliary[role].name: codes for role, codes in target.codes.items()}
        return [
            f"Not scored: that takes rows where {name} is {listing([f'“{one}”' for one in codes])}."
            for name, codes in wanted.items()
        ]
    if absent:
        return [f"The file has no {listing(absent)}, so its rows count alike, unlike before."]
    return []


def read_options(settings: Settings, reading: ReadOptions) -> ReadOptions:
    """The training table's options, overruled by those given for a new file."""
    own = settings.reading
    given = reading.model_dump(exclude_defaults=True) | {"columns": own.columns | reading.columns}
    return own.replace(**given)


def is_training_table(
    data: SavedData, sheet: str | None, source: Source, reading: ReadOptions
) -> bool:
    """Whether a file is the one that `data` records, at the `sheet` that the tree learned from."""
    digests = [one.digest for one in (data, *data.parts[:1])]
    return source.digest in digests and (not sheet or reading.sheet in (None, sheet))
