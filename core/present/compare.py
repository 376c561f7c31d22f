"""A comparison in words and tables: for the page, the command line, the report and the project."""

from typing import Any

import numpy as np
import pandas as pd

from ..analysis.comparison.evaluation import (
    TRAINING_ROWS,
    Compared,
    Comparison,
    Failure,
    Margins,
    Model,
    Tuning,
    strongest,
)
from ..analysis.comparison.models import Facts
from ..analysis.comparison.paired import Difference, Disagreement, Moves
from ..analysis.comparison.refitting import LearningCurve, Plane
from ..analysis.comparison.summary import ComparisonSummary, ModelSummary
from ..analysis.comparison.svm import EPSILON
from ..data.schema import Target
from ..data.table import ROWS, Table, first_rows
from ..settings import Settings
from ..settings.contest import Rival
from ..tree.objective import Metric
from ..types import Ints
from ..wording import DASH, count, listing, percent, points, rounded, seconds
from .conditions import rule
from .scores import LABELS, spell

TREE = "Your tree"
THIS_TREE = "This tree"
BASELINE = "Baseline"
_RIVALS: dict[Rival, str] = {
    "linear_svm": "Linear SVM",
    "kernel_svm": "Kernel SVM",
    "forest": "Random forest",
    "boosting": "Gradient boosting",
    "linear_model": "Linear model",
    "sklearn_tree": "scikit-learn tree",
    "snap_tree": "Snap ML tree",
    "snap_svm": "Snap ML SVM",
}
_SUMMARISED = ("accuracy", "balanced_accuracy", "roc_auc", "rmse", "mae", "r2")
MOST_FLOWS = 200


def rival_name(kind: Rival, target: Target) -> str:
    if kind == "linear_model":
        return "Logistic regression" if target.classes else "Linear regression"
    return _RIVALS[kind]


def quoted(name: str) -> str:
    """What another of the user's trees is called. No name can then pass for a rival's."""
    return f"“{name}”"


def working_name(model: Model) -> str:
    """For a progress bar."""
    if isinstance(model, Settings):
        return "a tree"
    return in_sentence(_RIVALS[model.kind] if model else BASELINE)


def in_sentence(name: str) -> str:
    """A model's name with its article."""
    if name.startswith("“"):
        return name
    lowered = name if name.startswith("Snap") else name[0].lower() + name[1:]
    return lowered if name == TREE or name.endswith(("ing", "ion")) else f"the {lowered}"


def metric_name(metric: Metric) -> str:
    label = LABELS[metric]
    return label if label.isupper() else label.lower()


def verdict(gap: Difference, other: str, tree: str = TREE) -> str:
    """The first model of a difference against the second, by their names."""
    rival, metric = in_sentence(other), gap.metric
    scores = f"{spell(metric, gap.first)} against {spell(metric, gap.second)}"

    def size(value: float, unit: bool = True) -> str:
        if metric.endswith("accuracy"):
            return points(value, unit)
        tiny = metric in ("roc_auc", "r2") and abs(value) < 0.001
        return rounded(abs(value), 1) if tiny else spell(metric, abs(value))

    if gap.interval and gap.outcome != "too close to call":
        near, far = sorted(map(abs, gap.interval))
        return (
            f"{tree} is {gap.outcome} than {rival}, by {size(gap.lead)} in "
            f"{metric_name(metric)}: {scores} (95% interval {size(near, False)} to {size(far)})."
        )
    start = f"Too close to call between {tree.lower()} and {rival}: {metric_name(metric)} {scores}."
    if gap.interval is None:
        return f"{start} These rows are too few to tell."
    low, high = gap.interval
    if low == high:
        return f"{start} They do equally well on every row."
    return (
        f"{start} {tree} may be anywhere from {size(low)} behind to {size(high)} ahead "
        "(95% interval)."
    )


def verdicts(comparison: Comparison) -> list[tuple[str, str]]:
    """The outcome and the sentence for the strongest rival, then for the strongest other tree."""
    trees = comparison.alternatives
    found: list[tuple[str, str]] = []
    for other in (comparison.strongest_rival, *([strongest(trees)] if trees else [])):
        assert other.difference
        sentence, outcome = verdict(other.difference, other.name), other.difference.outcome
        if comparison.pending:
            sentence, outcome = f"So far: {sentence}", "too close to call"
        found.append((outcome, sentence))
    return found


def every_verdict(comparison: Comparison, tree: str = TREE) -> list[str]:
    """That against the strongest rival first."""
    leading = comparison.strongest_rival
    others = sorted(comparison.models, key=lambda one: one is not leading)
    return [verdict(one.difference, one.name, tree) for one in others if one.difference]


def basis(comparison: Comparison) -> str:
    kind = "cross-validated" if comparison.cross_validated else "test"
    return count(len(comparison.judged), f"{kind} row")


def basis_in_words(comparison: Comparison, name: str) -> str:
    """`name` is that of the tree in hand."""
    parts = [f"Your tree is {quoted(name)}."] if comparison.alternatives else []
    target = comparison.judged.schema.target.name
    parts.append(f"All models predict {target}, and are judged on the same {basis(comparison)}.")
    if comparison.judged.weights is not None:
        parts.append("The scores are weighted.")
    if comparison.judged.n_units < len(comparison.judged):
        parts.append(f"The intervals count their {count(comparison.judged.n_units, 'group')}.")
    if comparison.cross_validated:
        parts.append("There are no test rows, so each is predicted by a model that did not see it.")
        if any(one.tuned for one in comparison.models):
            parts.append("That slightly flatters a model that was tuned on the same folds.")
    return " ".join(parts)


def size(facts: Facts, brief: bool = False) -> str:
    """`100 trees, 8,947 leaves` or, `brief` for a narrow cell, `8,947 leaves`."""
    parts = [count(n, part.split()[-1] if brief else part) for part, n in facts.size.items()]
    return ", ".join(parts[-1:] if brief else parts) or "not reported"


def notes(one: Compared, comparison: Comparison) -> list[str]:
    """All that qualifies a model's figures."""
    facts, classes = one.evaluation.facts, comparison.judged.n_classes
    said = [_tuning_note(one.tuning, facts)] if one.tuning else []
    if facts.alpha is not None:
        said.append(f"Tuned by cross-validation: alpha = {rounded(facts.alpha, 3)}.")
    if facts.cutoff is not None:
        said.append(f"Uses a cut-off of {rounded(facts.cutoff, 3)}; the rivals do not.")
    if facts.by_money:
        said.append("On test rows it decides by what a hit is worth; the rivals do not.")
    if not facts.converged:
        said.append("Did not converge within its limit of steps. Scale the inputs, or lower C.")
    if "landmark" in facts.size:
        said.append(
            f"Uses a kernel approximation (Nyström, {size(facts)}, squared loss), as the exact "
            "kernel would take too long on this many rows."
        )
    if facts.drawn:
        said.append(f"Each tree draws {count(facts.drawn, 'row')}.")
    if facts.most_leaves:
        said.append(f"Each tree has at most {count(facts.most_leaves, 'leaf')}.")
    if one.kind in ("sklearn_tree", "snap_tree"):
        said.append(
            "Grown on the SVMs' inputs with the tree's depth and leaf size, and not pruned."
        )
    if facts.rows < facts.offered:
        said.append(
            f"Fitted on a {'stratified' if classes else 'random'} sample of {facts.rows:,} of the "
            f"{facts.offered:,} training rows."
        )
    if facts.pooled:
        kept, columns = max(facts.pooled.values()), listing(list(facts.pooled))
        said.append(f"Beyond the {kept} commonest, levels of {columns} are pooled.")
    if "answer" in facts.size:
        said.append(f"Always answers {'the commonest class' if classes else 'the mean'}.")
    return said


def _tuning_note(tuning: Tuning | Failure, facts: Facts) -> str:
    if isinstance(tuning, Failure):
        return f"Not tuned. {tuning.reason}"
    chosen = f"C = {rounded(tuning.best.contest.C)}"
    chosen += f", gamma = {rounded(facts.gamma, 3)}" if facts.gamma else ""
    tried = f"{tuning.tried} settings"
    if tuning.tried < tuning.candidates:
        tried = (
            f"the {tuning.tried} of {tuning.candidates} settings that fitted in "
            f"{rounded(tuning.seconds)} seconds"
        )
    sample = f" on a sample of {tuning.rows:,} training rows" * (tuning.rows < facts.offered)
    return f"Tuned by cross-validation{sample}: {chosen}, the best of {tried}."


def comparison_table(comparison: Comparison) -> pd.DataFrame:
    """A column a model: the headline figure, the others, and then what each model costs."""
    models = comparison.models
    found = [one.evaluation for one in models]
    names = dict.fromkeys([comparison.metric, *found[0].scores.figures])
    rows = {LABELS[n]: [spell(n, one.scores.figures[n]) for one in found] for n in names}
    if any(one.hinge_loss is not None for one in found):
        rows["Hinge loss"] = [rounded(one.hinge_loss, 3) for one in found]
    rows |= {
        "Time to fit": [seconds(one.facts.seconds) for one in found],
        "Time to predict": [seconds(one.predict_seconds) for one in found],
        "Size": [size(one.facts, brief=True) for one in found],
        "Tuned": ["yes" if one.tuned else "no" for one in comparison.learned] + [DASH],
    }
    if not all(one.facts.converged for one in found):
        rows["Converged"] = ["yes" if one.facts.converged else "NO" for one in found]
    cells = [[label, *values] for label, values in rows.items()]
    return pd.DataFrame(cells, columns=["Figure", *(one.name for one in models)])


def summary(comparison: Comparison) -> ComparisonSummary:
    """For a reader who is not the tree's author."""
    figures = comparison.tree.evaluation.scores.figures
    names = dict.fromkeys([comparison.metric, *(name for name in figures if name in _SUMMARISED)])
    models = [
        ModelSummary(
            name=THIS_TREE if one is comparison.tree else one.name,
            metrics={LABELS[name]: one.evaluation.scores.figures[name] for name in names},
            fit_seconds=one.evaluation.facts.seconds,
            size=size(one.evaluation.facts),
            tuned=one.tuned,
            notes=notes(one, comparison),
        )
        for one in comparison.models
    ]
    models += [ModelSummary(name=name, notes=(why,)) for name, why in comparison.failures.items()]
    leading, *details = every_verdict(comparison, THIS_TREE)
    return ComparisonSummary(
        verdict=leading, details=details, basis=basis(comparison), models=models
    )


def as_json(comparison: Comparison) -> dict[str, Any]:
    """`test` is null without test rows, and `cross_validated` then holds the figures."""
    judged = "cross_validated" if comparison.cross_validated else "test"
    models = [
        {
            "name": one.name,
            "kind": one.kind,
            "test": None,
            judged: found.scores.as_json(),
            "hinge_loss": found.hinge_loss,
            "fit_seconds": found.facts.seconds,
            "predict_seconds": found.predict_seconds,
            "size": size(found.facts),
            "fitted_rows": found.facts.rows,
            "tuned": one.tuned,
            "converged": found.facts.converged,
            "notes": notes(one, comparison),
            "tree_against_it": gap
            and {"outcome": gap.outcome, "lead": gap.lead, "interval": gap.interval},
        }
        for one in comparison.models
        for found, gap in [(one.evaluation, one.difference)]
    ]
    return {
        "verdict": every_verdict(comparison)[0],
        "measure": comparison.metric,
        "basis": basis(comparison),
        "models": models,
        "failures": [{"name": name, "reason": why} for name, why in comparison.failures.items()],
    }


def disagreement_in_words(found: Disagreement, comparison: Comparison, other: Compared) -> str:
    name, rows = in_sentence(other.name), len(comparison.judged)
    if not len(found.rows):
        return f"Your tree and {name} agree on all {rows:,} rows."
    if not comparison.judged.n_classes:
        return (
            f"Of {rows:,} rows, your tree is closer on {found.first_wins:,} and {name} on "
            f"{found.second_wins:,}. The widest gaps between them come first."
        )
    neither = len(found.rows) - found.first_wins - found.second_wins
    return (
        f"They disagree on {len(found.rows):,} of {rows:,} rows. Your tree is right on "
        f"{found.first_wins:,} of those, and {name} on {found.second_wins:,}."
    ) + f" Both are wrong on {neither:,}." * bool(neither)


def disagreement_rows(
    found: Disagreement, comparison: Comparison, other: Compared, table: Table, *, whole: bool
) -> pd.DataFrame:
    """The rows with their answers, then their own cells. Unless `whole`, only a preview."""
    judged, rows = comparison.judged, found.rows if whole else found.rows[:ROWS]
    answers: dict[str, Any] = {"Actual": judged.y[rows]}
    for one in (comparison.tree, other):
        answers[one.name] = one.evaluation.predictions.predicted[rows]
    if classes := judged.schema.target.classes:
        answers = {name: np.array(classes)[codes.astype(int)] for name, codes in answers.items()}
    return _with_cells(answers, table, judged.row_ids[rows], whole)


def _with_cells(front: dict[str, Any], table: Table, row_ids: Ints, whole: bool) -> pd.DataFrame:
    cells = table.frame.take(row_ids) if whole else first_rows(table, row_ids)
    known = pd.DataFrame({"Row": row_ids + 1} | front)
    renamed = cells.rename(columns={name: f"{name} (column)" for name in known})
    return known.join(renamed.reset_index(drop=True))


def moves_in_words(moves: Moves, other: str) -> str:
    total, moved = len(moves.row_ids), int(moves.rows[moves.moved].sum())
    if not moved:
        said = f"The two trees sort all {count(total, 'row')} into the same segments."
    else:
        said = (
            f"Of all {count(total, 'row')}, {other} regroups {moved:,} ({percent(moved / total)})."
        )
        if moved < total:
            said += f" The other {total - moved:,} are in segments that the two trees share."
    if not moves.first.schema.target.classes:
        return said
    changed = int(moves.rows[moves.changed].sum())
    return f"{said} The answer changes for {count(changed, 'row') if changed else 'none'}."


def moves_caption(moves: Moves, other: str) -> str:
    changed = ", and orange ones get another answer" * bool(moves.first.schema.target.classes)
    return (
        f"Your tree's segments are at the left, and those of {other} at the right. Grey bands stay "
        f"together, blue ones are regrouped{changed}. Training and test rows are both counted."
    )


def moves_table(moves: Moves, other: str) -> pd.DataFrame:
    """A line for each of the largest flows that move, in the order of `Moves`."""
    flows, target = np.flatnonzero(moves.moved)[:MOST_FLOWS], moves.first.schema.target
    ours, theirs = moves.leaves[flows].T
    table: dict[str, Any] = {
        "In your tree": [moves.first.title(leaf) for leaf in ours],
        f"In {other}": [moves.second.title(leaf) for leaf in theirs],
        "Rows": moves.rows[flows],
    }
    if moves.rate is not None:
        label, spelled = ("Rate", percent) if target.classes else ("Mean", rounded)
        table[label] = [spelled(rate) for rate in moves.rate[flows]]
    answers = zip(map(moves.first.label, ours), map(moves.second.label, theirs), strict=True)
    table["Answer"] = [old if old == new else f"{old} → {new}" for old, new in answers]
    for title, model, leaves in ((TREE, moves.first, ours), (other, moves.second, theirs)):
        table[f"Rule in {in_sentence(title)}"] = [
            rule(model.tree, leaf, model.schema, most=4) for leaf in leaves
        ]
    return pd.DataFrame(table)


def moved_rows(
    moves: Moves, other: str, table: Table, flow: int | None, *, whole: bool
) -> pd.DataFrame:
    """The rows of one flow, or of all that move, with their segment and answer in each tree."""
    rows = np.flatnonzero(moves.moved[moves.flow] if flow is None else moves.flow == flow)
    rows, front = rows if whole else rows[:ROWS], {}
    for side, (title, model) in enumerate(((TREE, moves.first), (other, moves.second))):
        leaves, classes = moves.leaves[moves.flow[rows], side], model.schema.target.classes
        answers = model.outcomes[leaves]
        front[f"Segment in {in_sentence(title)}"] = model.numbers[leaves]
        front[title] = np.array(classes)[answers.astype(int)] if classes else answers
    return _with_cells(front, table, moves.row_ids[rows], whole)


def margins_in_words(margins: Margins) -> str:
    rows, loss = int(margins.counts.sum()), rounded(margins.loss, 3)
    if margins.regression:
        return (
            f"{margins.free:,} of {rows:,} rows lie inside the tube of ±{EPSILON} standard "
            f"deviations and cost nothing. The mean loss is {loss}."
        )
    return (
        f"Of {rows:,} rows, {margins.free:,} lie beyond the margin and cost nothing, "
        f"{rows - margins.free - margins.wrong:,} are right but inside it, and {margins.wrong:,} "
        f"are on the wrong side. The mean hinge loss is {loss}."
    )


def margins_caption(comparison: Comparison) -> str:
    meaning = {0: "", 2: "A margin is how far a row lies on its own class's side. "}.get(
        comparison.judged.n_classes,
        "A margin is the lead of a row's own class over its closest rival. ",
    )
    return f"{meaning}The bars count the {basis(comparison)}; the outermost take in all beyond."


def weights_caption(target: Target, settings: Settings) -> str:
    towards = target.classes[target.positive or 0] if target.classes else f"a higher {target.name}"
    meaning = f"A positive weight pushes towards {towards}."
    if len(target.classes) > 2:
        meaning = "Each class has its own weights; a bar is their root mean square."
    unscaled = " Without scaling, weights are in different units and cannot be compared."
    return meaning + unscaled * (settings.contest.scaling == "none")


def plane_in_words(plane: Plane) -> str:
    data = plane.data
    rows = f"the {plane.complete_rows:,} training rows that have values there"
    if len(data) < plane.complete_rows:
        rows = f"a sample of {len(data):,} of {rows}" + ", with rare classes favoured" * bool(
            data.n_classes
        )
    said = [
        f"Each model is refitted on {listing(data.schema.names)} alone, so these are not the "
        f"models scored above. They use {rows}."
    ]
    if data.n_classes:
        said.append("Rows with equal values are spread into a small disc, which shows their mix.")
        if all(column.continuous for column in data.schema.columns):
            said.append("Dashed lines are an SVM's margins.")
    return " ".join([*said, "Rings mark the support vectors: the rows that hold an SVM in place."])


def learning_caption(curve: LearningCurve, comparison: Comparison) -> str:
    rows = "held-out rows of the last fold" if comparison.cross_validated else "test rows"
    sample = "a sample of " * (curve.judged < curve.held_out)
    return (
        f"Scored on {sample}{curve.judged:,} {rows}. A line ends early where its model starts to "
        "take a sample."
    )


def refitted_title(facts: Facts) -> str:
    return size(facts) + (f", gamma {rounded(facts.gamma, 2)}" if facts.gamma else "")


def differences(comparison: Comparison, balanced: bool) -> list[tuple[str, str, str]]:
    """How a tree and an SVM differ: each topic, what holds in general, and what holds here.

    `balanced` says whether the SVMs weigh every class alike.
    """
    models = [comparison.tree, *(one for one in comparison.models if one.kind.endswith("_svm"))]
    found, metric = [one.evaluation for one in models], comparison.metric
    classes, figure = comparison.judged.n_classes, metric_name(metric)

    def each(values: list[str]) -> str:
        pairs = zip(values, models, strict=True)
        return listing([f"{value} for {in_sentence(one.name)}" for value, one in pairs])

    figures = [spell(metric, one.scores.figures[metric]) for one in found]
    drops = [
        f"{spell(metric, one.training[metric])} to {unseen}"
        for one, unseen in zip(found, figures, strict=True)
    ]
    costs = [f"{seconds(one.facts.seconds)} + {seconds(one.predict_seconds)}" for one in found]
    seen = "training"
    if found[0].facts.rows > TRAINING_ROWS:
        seen = f"a sample of up to {TRAINING_ROWS:,} training rows"
    topics = [
        (
            "Shape of the boundary" if classes else "Shape of the fit",
            "A tree cuts one column at a time, so it makes boxes and steps. A linear SVM draws "
            "one slanted line through all columns, and a kernel bends that line into a curve.",
            f"Here, {figure} is {each(figures)}.",
        ),
        (
            "Interpretability",
            "A tree's answer is a short chain of questions in the table's own units. A linear "
            "SVM's is a weighted sum of scaled inputs. A kernel SVM's has no short account.",
            f"Here, there is this much to read: {each([size(one.facts) for one in found])}.",
        ),
        (
            "Overfitting",
            "A tree overfits by growing, and pruning holds it back. An SVM is held back by its "
            "margin: a lower C or gamma gives a smoother model.",
            f"From {seen} to unseen rows, {figure} goes from {each(drops)}.",
        ),
        (
            "Cost",
            "A tree needs no scaling or imputing. A linear SVM needs both, and its time grows "
            "with the rows. An exact kernel SVM's time grows with their square or faster.",
            f"Here, fitting + predicting takes {each(costs)}.",
        ),
    ]
    if classes:
        per_class = found[0].scores.per_class
        at = int(np.argmin([one.rows or np.inf for one in per_class]))
        recalls = [spell("recall", one.scores.per_class[at].recall) for one in found]
        imbalance = (
            "Imbalance",
            "Both favour the common class unless the classes are weighted. A tree's leaves give "
            "shares, to which a cut-off applies; an SVM gives distances, not probabilities.",
            f"The rarest class, {per_class[at].name}, has {per_class[at].rows:,} of the "
            f"{basis(comparison)}. The share caught is {each(recalls)}. The SVMs' weights are "
            f"{'balanced' if balanced else 'not balanced'}.",
        )
        topics.insert(3, imbalance)
    return topics
