"""The sentences of the report and the workbook, for a reader who knows no statistics."""

from collections.abc import Container
from typing import Any, NamedTuple

from ..analysis.disclosure import Disclosure
from ..analysis.evidence import Pruning
from ..analysis.importance import impurity_importance
from ..analysis.segments import STATUSES
from ..objective import METRICS
from ..settings import Settings
from ..tree.model import TreeModel
from ..tree.standing_edits import as_they_stand
from ..tree.tree import Stop
from ..wording import count, listing, percent, ratio
from .conditions import rule_parts, targets_named
from .node_summary import exposure_in_words, totals_in_words
from .predict import predicted_answer, scope, what_is_predicted
from .scores import catches_in_words, interval_in_words
from .segments import (
    segment_records,
    top_in_words,
    top_share,
)
from .tables import WITHHELD, Number

LEVELS_NAMED = 12
_NEVER_WITHHELD = ("id", "name", "rule", "conditions", "act")
_PROFITS = {"profit": "training", "test_profit": "test"}
_STATUSES = {
    "holds": "That differs no more than chance allows.",
    "higher": "That is clearly higher.",
    "lower": "That is clearly lower.",
    "too few": "That is too few to tell.",
    "unclear": "That is too few to rule out a large difference.",
}


class Summary(NamedTuple):
    """Any part may be empty."""

    warning: str
    results: str
    about: str


class SegmentCard(NamedTuple):
    title: str
    conditions: list[str]
    prediction: str
    figure: str
    training: str
    test: str
    is_estimate: bool


def title(model: TreeModel, settings: Settings) -> str:
    return settings.title.strip() or default_title(model)


def default_title(model: TreeModel) -> str:
    if model.objective.is_causal:
        return f"Who responds? The {model.objective.quantity}"
    return f"What predicts {targets_named(model.schema)}?"


def causes(model: TreeModel) -> str:
    if model.objective.is_causal:
        return "The effects are real only if the treatment was given at random."
    return "A tree shows what goes together in the data. It does not show what causes what."


def summary(shown: Disclosure) -> Summary:
    model, warning = shown.model, _warning(shown)
    results = _results(shown)
    for segments, evidence in shown.evidence.of_others(model):
        other = Disclosure(segments, evidence, shown.least, shown.rare)
        results += _of_another_target(other)
    about = [what_it_does(model), model.objective.how_measured, scope(model), *_design(shown)]
    return Summary(warning, *(" ".join(filter(None, p)) for p in (results, about)))


def verdict(shown: Disclosure) -> str:
    """What the test rows show, in a line. The `summary` has the figures."""
    if not shown.tested:
        return "The tree has not been tested."
    if is_guessing(shown) or _leads(shown)[1] <= 0:
        return "The tree has no clear lead over guessing."
    return "The tree beats guessing in the test."


def what_it_does(model: TreeModel) -> str:
    tree, name = model.tree, model.words.predicted
    learned = f"It was learned from {model.words.rows(tree.rows[0])}"
    if tree.n_leaves == 1:
        return f"This decision tree asks no question, and predicts {name} alike for all. {learned}."
    leading = [entry.column for entry in impurity_importance(model)[:3]]
    return (
        f"This decision tree predicts {name} by sorting {model.words.unit} into {tree.n_leaves:,} "
        f"segments, asking at most {count(int(tree.depth.max()), 'question')} about each. "
        f"{learned}, and relies most on {listing(leading)}."
    )


def gains_in_words(shown: Disclosure) -> str:
    if not (gains := shown.gains):
        return ""
    return top_in_words(shown.segments, gains.side, gains.captured_by(top_share(shown.segments)))


def score(shown: Disclosure, name: str, value: float | None) -> str:
    """A test score, to as many digits as may be shown."""
    value = shown.rounded_score(name, value)
    return str(Number(value, METRICS[name].format, digits=shown.digits(name)))


def is_guessing(shown: Disclosure) -> bool:
    """Whether nothing shows the tree to be better than guessing, where something could have."""
    pruning = shown.evidence.pruning
    in_trials = pruning.beats_guessing if pruning else None
    if shown.model.tree.n_leaves == 1 or not shown.tested:
        return shown.model.tree.n_leaves == 1 or in_trials is False
    lead, least = _leads(shown)
    return lead <= 0 or (least <= 0 and in_trials is False)


def _leads(shown: Disclosure) -> tuple[float, float]:
    """The lead over guessing on the headline measure, and the least within its interval."""
    test, baseline = shown.evidence.test, shown.evidence.baseline
    assert test
    assert baseline
    name: str = shown.model.objective.headline
    name = shown.figures[0] if test.figures[name] is None else name
    guess, own = baseline.figures[name] or 0.0, test.figures[name]
    ends = test.intervals.get(name, (own,))
    return METRICS[name].lead(own, guess), min(METRICS[name].lead(end, guess) for end in ends)


def _warning(shown: Disclosure) -> str:
    if objection := shown.model.schema.target.objection:
        return objection
    asked = shown.model.narrowed.schema.names
    if suspects := [name for name in shown.evidence.suspects if name in asked]:
        return (
            f"This tree leans on {listing(suspects)}, which may give the answer away or have "
            "another role. Its results count only if that is an ordinary predictor, known before "
            "the outcome."
        )
    if is_guessing(shown):
        return (
            shown.model.objective.no_better_than_guessing
            or "This tree has not been shown to be better than guessing. Do not act on it."
        )
    if unasked := shown.evidence.suspects:
        return f"These rates are wrong if {listing(unasked, joiner='or')} is a weight or exposure."
    if shown.tested:
        if _leads(shown)[1] > 0:
            return ""
        return "The test rows are so few that the tree's lead over guessing could be luck."
    if shown.evidence.test:
        return "Too few rows were set aside to say how well it does on new cases."
    return (
        "It has not been tested on rows that it had never seen, so it may do worse on new cases "
        "than the figures suggest."
    )


def _results(shown: Disclosure) -> list[str]:
    if not shown.tested:
        return []
    (test, baseline), name = shown.tested, shown.figures[0]
    own, guess = (score(shown, name, scores.figures[name]) for scores in shown.tested)
    unseen = f"On {shown.model.words.rows(test.rows)} that it had never seen"
    if name == "accuracy":
        commonest = shown.model.words.class_name(int(shown.model.objective.baseline))
        said = [
            f"{unseen}, it was right {own} of the time. Always answering “{commonest}” would be "
            f"right {guess} of the time."
        ]
    else:
        said = [
            f"{unseen}, its {METRICS[name].in_sentence} was {own}, against {guess} for guessing. "
            f"That is {METRICS[name].in_plain_words}."
        ]
    if test.positive is not None and shown.by_class:
        said.append(catches_in_words(test, shown.model.words))
    elif "mae" in test.figures and name != "mae":
        own, guess = (score(shown, "mae", one.figures["mae"]) for one in (test, baseline))
        said.append(
            f"Its predictions were off by {own} on average, and always "
            f"guessing the average would be off by {guess}."
        )
    return said


def _of_another_target(shown: Disclosure) -> list[str]:
    target = shown.model.schema.target.name
    if not shown.tested:
        return [f"It also predicts {target}."]
    name = shown.figures[0]
    own, guess = (score(shown, name, scores.figures[name]) for scores in shown.tested)
    doubt = ", which is no clear lead" if _leads(shown)[1] <= 0 else ""
    return [
        f"It also predicts {target}: there its {METRICS[name].in_sentence} was {own}, "
        f"against {guess} for guessing{doubt}."
    ]


def _design(shown: Disclosure) -> list[str]:
    """What a reader must know of the weights and the test rows, to read the figures rightly."""
    roles, population, said = shown.evidence.roles, shown.evidence.population, []
    if (objective := shown.model.objective).has_exposure:
        said.append(f"{exposure_in_words(objective)} Shares, gains and profits are by exposure.")
    if shown.model.tree.is_row_weighted:
        how = f"by {roles['weight'][0]}" if roles.get("weight") else "to match the true rate"
        said.append(f"Rates, shares and scores are weighted {how}; counts of rows are not.")
    if population and population.rows_a_group > 1:
        who = f"with the same {listing(population.groups)}" if population.groups else "that repeat"
        said.append(f"Rows {who} were kept together, and are not counted as independent.")
    if shown.tested and roles.get("time") and not roles.get("partition"):
        said.append(f"It was tested on the latest rows by {roles['time'][0]}.")
    return said


def how_sure(shown: Disclosure) -> str:
    if not shown.tested or (name := shown.figures[0]) not in shown.tested[0].intervals:
        return ""
    low, high = (score(shown, name, end) for end in shown.tested[0].intervals[name])
    return (
        f"Other rows would give a somewhat different result. On new cases like these, its "
        f"{METRICS[name].in_sentence} is likely to be {low} to {high} (a 95% interval)."
    )


def shown_records(shown: Disclosure, most: int | None = None) -> list[dict[str, Any]]:
    """The first segments as `segment_records` gives them, less the fields that are withheld."""
    order = shown.order[:most]
    records = segment_records(shown.segments, order)
    has_tests = bool(shown.tested and shown.segments.test)
    objective = shown.model.objective
    # A predicted number is a figure about the rows, where a predicted class is not.
    public = (*_NEVER_WITHHELD, "prediction") if objective.predicts_classes else _NEVER_WITHHELD
    for at, record in zip(order, records, strict=True):
        gone = []
        if shown.hidden[at]:
            gone += [name for name in record if name not in public and not name.startswith("test_")]
        # Of several classes, a test rate is about the one that leads in training.
        if (
            not has_tests
            or shown.hidden_tests[at]
            or (shown.hidden[at] and not objective.has_one_scale)
        ):
            gone += [*(name for name in record if name.startswith("test_")), "status"]
        gone += [name for name, side in _PROFITS.items() if shown.hidden_profits[side][at]]
        for name in gone:
            record.pop(name, None)
    return records


def segment_card(shown: Disclosure, at: int, record: dict[str, Any]) -> SegmentCard:
    """The segment at that position in the report's words, from its entry in `shown_records`."""
    model, objective, measure = shown.model, shown.model.objective, shown.model.objective.measure
    node, words, figure, training = int(shown.segments.nodes[at]), model.words, "", "withheld."
    test = "withheld." if shown.tested and shown.segments.test else ""
    if "rows" in record:
        rate = objective.spell(record[measure])
        figure = f"{measure.title()} {rate}"
        if "class" in record:
            figure = words.figure(rate, words.target.classes.index(record["class"]))
        whole = "all exposure" if objective.has_exposure else "all"
        size = f"{words.rows(record['rows'])} ({percent(record['share'])} of {whole})"
        totals = totals_in_words(objective.node_summary(model.tree, node).totals, objective)
        training = ", ".join([size, *totals])
        if record["lift"] is not None:
            training += f", at {ratio(record['lift'])} times the overall {measure}"
        if record["captured"] is not None and objective.has_cutoff:
            training += f", with {percent(record['captured'])} of the {words.hits_name}"
        training += "."
    if "test_rows" in record:
        test = result_in_test(shown, at)
    conditions = rule_parts(model.tree, node, model.schema, LEVELS_NAMED)
    is_estimate = record.get("estimate") is not None
    predicted = f"{what_is_predicted(model)}: {answer(shown, node)}"
    return SegmentCard(
        model.title(node), conditions, predicted, figure, training, test, is_estimate
    )


def answer(shown: Disclosure, leaf: int) -> str:
    """What a leaf predicts. A number is a figure about the rows, and withheld with the others."""
    if shown.hidden_nodes[leaf] and not shown.model.objective.predicts_classes:
        return WITHHELD
    return predicted_answer(shown.model, leaf)


def result_in_test(shown: Disclosure, at: int, remarks: Container[str] = _STATUSES) -> str:
    """`88.5% in 61 customers (95% interval 78.2% to 94.3%).`, for a segment that may be shown.

    It adds how that compares with training, if that status is among the `remarks`.
    """
    segments, spell = shown.segments, shown.model.objective.spell
    if not (rows := segments.test_rows[at]):
        return f"no {shown.model.words.unit}."
    rate, low, high = (float(one[at]) for one in segments.tested)
    interval = interval_in_words(spell, low, high)
    status = STATUSES[segments.status[at]]
    remark = f" {_STATUSES[status]}" if status in remarks else ""
    return f"{spell(rate)} in {shown.model.words.rows(rows)}{interval}.{remark}"


def what_is_withheld(shown: Disclosure) -> str:
    """For the author, in a sentence."""
    if shown.least <= 1:
        return "It shows every group, however small, and names every category."
    words = f"Figures about {too_few(shown)} are withheld"
    if hidden := int(shown.hidden.sum()):
        words += f", which hides the training figures of {hidden:,} of its "
        words += count(len(shown.hidden), "segment")
    names = sum(map(len, shown.rare.values()))
    return f"{words}. Rare categories go unnamed: {names:,}." if names else f"{words}."


def too_few(shown: Disclosure) -> str:
    return f"fewer than {shown.least} {_counted(shown)}"


def _counted(shown: Disclosure) -> str:
    return "groups of related rows" if shown.counts_groups else "rows"


def privacy(shown: Disclosure) -> str:
    """For the reader."""
    words = "This file holds figures about groups, and no rows. "
    if shown.least <= 1:
        return words + "The author chose to show every group, however small."
    words += (
        f"Figures about {too_few(shown)} are withheld, along with enough of their "
        "neighbours' that no subtraction gives them."
    )
    if shown.rounds_scores:
        words += " Test scores are rounded for the same reason."
    if any(shown.rare.values()):
        words += f" Categories that only one or two {_counted(shown)} have are not named."
    return words


def why_this_size(model: TreeModel, pruning: Pruning, settings: Settings) -> str:
    if edits := sum(map(bool, as_they_stand(settings.edits, model))):
        return _size_after_edits(model, pruning, edits)
    leaves = model.tree.n_leaves
    grown = f"The tree was grown to {count(pruning.grown, 'segment')}"
    kept = "and all were kept" if leaves == pruning.grown else f"then pruned back to {leaves:,}"
    if not pruning.curve:
        why = "There were too few rows to try out other sizes."
    elif leaves == pruning.best:
        why = "That size gave the best forecasts in the trials."
    elif settings.alpha == "1se":
        why = "That is the smallest size that did about as well as the best in the trials."
    else:
        best = count(pruning.best, "segment")
        why = f"The author chose that size; {best} gave the best forecasts in the trials."
    return f"{grown}, {kept}. {why}"


def _size_after_edits(model: TreeModel, pruning: Pruning, edits: int) -> str:
    """Edits fix branches at the size that they had then, which the trials cannot question."""
    tree = model.tree
    made = f"The author shaped this tree with {count(edits, 'edit')} by hand"
    size = count(tree.n_leaves, "segment")
    if (tree.stop[tree.leaves] >= Stop.BY_HAND).all():
        return (
            f"{made}, which fixed it at {size}. Any growing and pruning came before that, so the "
            "trials had no other size to try."
        )
    pruned = ", after pruning" if tree.n_leaves < pruning.grown else ""
    words = (
        f"{made}. Only the branches that were left free grew by themselves. It has {size}{pruned}."
    )
    if not pruning.curve:
        return f"{words} There were too few rows to try out other sizes."
    best = "that size" if tree.n_leaves == pruning.best else count(pruning.best, "segment")
    return f"{words} With the edits in place, {best} gave the best forecasts in the trials."
