"""The study that a fitting command, or a call of `treelens.fit`, describes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..errors import UserError
from ..remote.connect import open_table
from ..settings import Settings
from ..wording import listing
from .full_table import read_for_training, whole
from .harder import resolve_harder_search
from .new_table import with_declared_weight, with_targets_as_spelled
from .options import FIT_OPTIONS, Option, Spell, choose, refuse_unused
from .relevance import suited_choices, unmet_need
from .scores import pruned_to
from .study import Study


class Tables(NamedTuple):
    """Where the rows come from, as the user gave it."""

    table: Any
    database: str | None
    query: str | None
    sample: int | None
    test_file: Any

    def study(self, settings: Settings) -> Study:
        table = open_table(self.table, self.database, self.query)
        test = None if self.test_file is None else whole(open_table(self.test_file))
        source = read_for_training(table, settings, self.sample).with_test(test)
        return with_declared_weight(with_targets_as_spelled(Study(source, settings)))


def study_from(
    tables: Tables,
    given: Mapping[str, Any],
    options: Mapping[str, Option] = FIT_OPTIONS,
    *,
    base: Settings | None = None,
    spell: Spell = str,
) -> Study:
    """The study of the tables. The other arguments are as for `choose`.

    An option that would have no effect, beside the others or for the task, is refused.
    """
    chosen = choose(given, options, base=base, spell=spell)
    refuse_unused(chosen, [] if tables.test_file is None else ["test_file"], spell)
    study = tables.study(chosen.settings)
    for option in chosen.asked:
        _refuse_unsuited(option, study, spell)
    for size in {"leaves", "alpha"} & {option.setting.name for option in chosen.asked}:
        study = study.set(pruned_to(study, {size: study.settings.get(size)}))
    return resolve_harder_search(study)


def _refuse_unsuited(option: Option, study: Study, spell: Spell) -> None:
    """Refuse an option that has no effect on what the study predicts."""
    setting, name = option.setting, spell(option.name)
    if need := unmet_need(setting, study):
        raise UserError(f"{name} is for {need.what}, and {_predicted(study)}. Omit it.")
    if setting.suited:
        value, suited = study.settings.get(setting.name), suited_choices(setting, study)
        if value not in suited:
            choices = listing(suited, len(suited), "or")
            raise UserError(f"{name} cannot be {value}, as {_predicted(study)}. Choose {choices}.")


def _predicted(study: Study) -> str:
    target = study.prepared().schema.target
    if target.classes:
        return f"{target.name} has {len(target.classes):,} classes"
    return f"the task for {target.name} is {target.task}"
