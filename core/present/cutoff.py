"""What a cut-off does, in words."""

from ..analysis.scores import Scores
from ..wording import count


def in_words(scores: Scores) -> str:
    """What a two-class model does to the positive class, in one sentence."""
    if (positive := scores.positive) is None:
        raise ValueError("A cut-off needs exactly two classes.")
    name, actual = f"“{scores.classes[positive]}”", sum(scores.confusion[positive])
    caught, alarms = (scores.confusion[k][positive] for k in (positive, 1 - positive))
    raised = count(alarms, "false alarm") if alarms else "no false alarms"
    if not actual:
        return f"There is no {name} row to catch; it raises {raised}."
    if not caught:
        return f"Catches none of the {actual:,} {name} rows, and raises {raised}."
    catches = f"Catches {caught:,} of {actual:,} {name} rows ({caught / actual:.0%})"
    if not alarms:
        return f"{catches}, with no false alarms."
    if alarms >= caught:
        each = _short(alarms / caught)
        return f"{catches}, with {each} false alarm{'' if each == '1' else 's'} for each."
    return f"{catches}, with one false alarm for every {_short(caught / alarms)} caught."


def _short(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}".removesuffix(".0")
