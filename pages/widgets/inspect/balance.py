"""The class balance, or a numeric target's distribution, with the score of a plain guess."""

from core.present.inspect_columns import class_balance, distribution
from pages.widgets import charts, text
from pages.widgets.inspect import results


def section() -> None:
    outcome = results.outcome()
    target = outcome.target
    text.say(outcome.baseline)
    if target.classes:
        charts.show(class_balance(outcome), alt="The rows of each class")
    else:
        profile = results.column_profile(target.name)
        charts.show(distribution(profile, target), alt="The target's distribution")
        text.caption(" · ".join(f"{name} {value}" for name, value in profile.figures.items()))
