"""The standings in words and tables: for the page, the command line, the report and the project."""

from typing import Any, Literal

import pandas as pd

from ...analysis.comparison.evaluation import (
    Compared,
    Comparison,
    Failure,
    ModelSettings,
    Tuning,
    strongest,
)
from ...analysis.comparison.models import Facts
from ...analysis.comparison.paired import Difference
from ...analysis.comparison.summary import ComparisonSummary, ModelSummary
from ...data.schema import Target
from ...settings import Settings
from ...settings.comparison import Rival
from ...wording import DASH, count, listing, points, rounded, seconds
from ..scores import LABELS, SHARE_FIGURES, in_sentence, spell

TREE = "Your tree"
THIS_TREE = "This tree"
BASELINE = "Baseline"
TONES: dict[str, Literal["success", "warning", "info"]] = {
    "better": "success",
    "worse": "warning",
    "too close to call": "info",
}
"""For each `Difference.outcome`."""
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


def rival_name(kind: Rival, target: Target) -> str:
    if kind == "linear_model":
        return "Logistic regression" if target.classes else "Linear regression"
    return _RIVALS[kind]


def quoted(name: str) -> str:
    """What another of the user's trees is called. No name can then pass for a rival's."""
    return f"“{name}”"


def working_name(model: ModelSettings) -> str:
    """For a progress bar."""
    if isinstance(model, Settings):
        return "a tree"
    return model_in_sentence(_RIVALS[model.kind] if model else BASELINE)


def model_in_sentence(name: str) -> str:
    """A model's name with its article."""
    if name.startswith("“"):
        return name
    lowered = name if name.startswith("Snap") else name[0].lower() + name[1:]
    return lowered if name == TREE or name.endswith(("ing", "ion")) else f"the {lowered}"


def verdict(gap: Difference, other: str, tree: str = TREE) -> str:
    """The first model of a difference against the second, by their names."""
    rival, metric = model_in_sentence(other), gap.metric
    scores = f"{spell(metric, gap.first)} against {spell(metric, gap.second)}"

    def size(value: float, unit: bool = True) -> str:
        if metric in SHARE_FIGURES:
            return points(value, unit)
        tiny = metric in ("roc_auc", "r2") and abs(value) < 0.001
        return rounded(abs(value), 1) if tiny else spell(metric, abs(value))

    if gap.interval and gap.outcome != "too close to call":
        near, far = sorted(map(abs, gap.interval))
        return (
            f"{tree} is {gap.outcome} than {rival}, by {size(gap.lead)} in "
            f"{in_sentence(metric)}: {scores} (95% interval {size(near, False)} to {size(far)})."
        )
    start = f"Too close to call between {tree.lower()} and {rival}: {in_sentence(metric)} {scores}."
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
        advice = "Scale the inputs" + ", or lower C" * one.kind.endswith("_svm")
        said.append(f"Did not converge within its limit of steps. {advice}.")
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
