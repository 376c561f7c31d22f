"""A comparison in words and tables, for the page, the command line, the report and the project."""

from typing import Any, Literal

import pandas as pd

from ...analysis.comparison.evaluation import (
    ComparedModel,
    Comparison,
    Failure,
    ModelSettings,
    Tuning,
    strongest,
)
from ...analysis.comparison.models import FitInfo
from ...analysis.comparison.paired import Difference
from ...analysis.comparison.rival_settings import criterion_of, why_unsuitable
from ...analysis.comparison.summary import ComparisonSummary, ModelSummary
from ...data.schema import Target
from ...objective import METRICS
from ...settings import Settings
from ...settings.comparison import Rival
from ...wording import DASH, capitalised, count, listing, points, rounded, seconds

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
_LINEAR_MODELS = {"squared_error": "Linear regression", "poisson": "Poisson regression"}
"""For numbers, by the objective's criterion."""


def rival_name(kind: Rival, target: Target) -> str:
    if kind == "linear_model":
        if target.classes:
            return "Logistic regression"
        return _LINEAR_MODELS.get(criterion_of(target), _RIVALS[kind])
    return _RIVALS[kind]


def quoted(name: str) -> str:
    """What another of the user's trees is called. No name can then pass for a rival's."""
    return f"“{name}”"


def working_name(model: ModelSettings) -> str:
    """What a progress bar calls a model."""
    if isinstance(model, Settings):
        return "a tree"
    return model_in_sentence(_RIVALS[model.kind] if model else BASELINE)


def model_in_sentence(name: str) -> str:
    """A model's name with its article."""
    if name.startswith("“"):
        return name
    lowered = name if name.startswith(("Snap", "Poisson")) else name[0].lower() + name[1:]
    return lowered if name == TREE or name.endswith(("ing", "ion")) else f"the {lowered}"


def verdict(difference: Difference, other: str, tree: str = TREE) -> str:
    """The first model of a difference against the second, by their names."""
    rival, metric = model_in_sentence(other), METRICS[difference.metric]
    scores = f"{metric.spell(difference.first)} against {metric.spell(difference.second)}"

    def size(value: float, unit: bool = True) -> str:
        if metric.format == "percent":
            return points(value, unit)
        tiny = metric.format == "decimal" and abs(value) < 0.001
        return rounded(abs(value), 1) if tiny else metric.spell(abs(value))

    chance = ""
    if (p_value := difference.p_value) is not None:
        chance = f"; p-value {'below 0.001' if p_value < 0.001 else rounded(p_value, 2)}"
    if difference.interval and difference.outcome != "too close to call":
        near, far = sorted(map(abs, difference.interval))
        return (
            f"{tree} is {difference.outcome} than {rival}, by {size(difference.lead)} in "
            f"{metric.in_sentence}: {scores} "
            f"(95% interval {size(near, False)} to {size(far)}{chance})."
        )
    start = f"Too close to call between {tree.lower()} and {rival}: {metric.in_sentence} {scores}."
    if difference.interval is None:
        return f"{start} These rows are too few to tell."
    low, high = difference.interval
    if low == high:
        return f"{start} They do equally well on every row."
    return (
        f"{start} {tree} may be anywhere from {size(low)} behind to {size(high)} ahead "
        f"(95% interval{chance})."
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
    """A sentence for the tree against each other model, the strongest rival first."""
    leading = comparison.strongest_rival
    others = sorted(comparison.models, key=lambda one: one is not leading)
    return [verdict(one.difference, one.name, tree) for one in others if one.difference]


def basis(comparison: Comparison) -> str:
    kind = "cross-validated" if comparison.cross_validated else "test"
    return count(len(comparison.scored), f"{kind} row")


def basis_in_words(comparison: Comparison, name: str) -> str:
    """Sentences on the rows that the models are scored on. `name` is the active tree's."""
    parts = [f"Your tree is {quoted(name)}."] if comparison.alternatives else []
    target = comparison.scored.schema.target.name
    parts.append(f"All models predict {target}, and are judged on the same {basis(comparison)}.")
    if comparison.scored.case_weights is not None:
        parts.append("The scores are weighted.")
    if comparison.scored.n_units < len(comparison.scored):
        parts.append(f"The intervals count their {count(comparison.scored.n_units, 'group')}.")
    if comparison.cross_validated:
        parts.append("There are no test rows, so each is predicted by a model that did not see it.")
        if any(one.tuned for one in comparison.models):
            parts.append("That slightly flatters a model that was tuned on the same folds.")
    return " ".join(parts)


def left_out(comparison: Comparison) -> dict[str, str]:
    """Why each chosen model has no scores, by its name."""
    reason = why_unsuitable(comparison.scored.schema.target)
    return dict.fromkeys(comparison.unsuitable, reason) | comparison.failures


def unsuitable_in_words(comparison: Comparison) -> str:
    """One sentence on all the rivals whose loss does not suit the objective."""
    names = listing([model_in_sentence(name) for name in comparison.unsuitable])
    verb = "is left out, as it" if len(comparison.unsuitable) == 1 else "are left out, as they"
    loss = comparison.objective.loss_name
    return f"{capitalised(names)} {verb} cannot be fitted by {loss}."


def size(info: FitInfo, brief: bool = False) -> str:
    """`100 trees, 8,947 leaves` or, `brief` for a narrow cell, `8,947 leaves`."""
    parts = [count(n, part.split()[-1] if brief else part) for part, n in info.size.items()]
    return ", ".join(parts[-1:] if brief else parts) or "not reported"


def notes(one: ComparedModel, comparison: Comparison) -> list[str]:
    """All that qualifies a model's figures."""
    info, classes = one.evaluation.info, comparison.scored.n_classes
    said = [_tuning_note(one.tuning, info)] if one.tuning else []
    if info.alpha is not None:
        said.append(f"Tuned by cross-validation: alpha = {rounded(info.alpha, 3)}.")
    if info.cutoff is not None:
        said.append(f"Uses a cut-off of {rounded(info.cutoff, 3)}; the rivals do not.")
    if info.decides_by_value:
        said.append("On test rows it decides by what a success is worth; the rivals do not.")
    if not info.converged:
        advice = "Scale the inputs, or lower C" if one.kind.endswith("_svm") else "Scale the inputs"
        said.append(f"Did not converge within its limit of steps. {advice}.")
    if "landmark" in info.size:
        said.append(
            f"Uses a kernel approximation (Nyström, {size(info)}, squared loss), as the exact "
            "kernel would take too long on this many rows."
        )
    if info.bootstrap_rows:
        said.append(f"Each tree draws {count(info.bootstrap_rows, 'row')}.")
    if info.max_leaves:
        said.append(f"Each tree has at most {count(info.max_leaves, 'leaf')}.")
    if info.min_leaf_rows:
        said.append(f"Each leaf has at least {count(info.min_leaf_rows, 'row')}.")
    if one.kind in ("sklearn_tree", "snap_tree"):
        said.append(
            "Grown on the SVMs' inputs with the tree's depth and leaf size, and not pruned."
        )
    if info.rows < info.available_rows:
        said.append(
            f"Fitted on a {'stratified' if classes else 'random'} sample of {info.rows:,} of the "
            f"{info.available_rows:,} training rows."
        )
    if info.pooled:
        kept, columns = max(info.pooled.values()), listing(list(info.pooled))
        said.append(f"Beyond the {kept} commonest, levels of {columns} are pooled.")
    if "answer" in info.size:
        said.append(f"Always answers the {comparison.objective.baseline_label}.")
    return said


def _tuning_note(tuning: Tuning | Failure, info: FitInfo) -> str:
    if isinstance(tuning, Failure):
        return f"Not tuned. {tuning.reason}"
    chosen = f"C = {rounded(tuning.best.options.C)}"
    chosen += f", gamma = {rounded(info.gamma, 3)}" if info.gamma else ""
    tried = f"{tuning.tried} settings"
    if tuning.tried < tuning.candidates:
        tried = (
            f"the {tuning.tried} of {tuning.candidates} settings that fitted in "
            f"{rounded(tuning.seconds)} seconds"
        )
    sample = ""
    if tuning.rows < info.available_rows:
        sample = f" on a sample of {tuning.rows:,} training rows"
    return f"Tuned by cross-validation{sample}: {chosen}, the best of {tried}."


def comparison_table(comparison: Comparison) -> pd.DataFrame:
    """A column a model: the headline figure, the others, and then what each model costs."""
    models = comparison.models
    found = [one.evaluation for one in models]
    names = dict.fromkeys([comparison.metric, *found[0].scores.figures])
    rows = {
        METRICS[n].label: [METRICS[n].spell(one.scores.figures[n]) for one in found] for n in names
    }
    if any(one.hinge_loss is not None for one in found):
        rows["Hinge loss"] = [rounded(one.hinge_loss, 3) for one in found]
    rows |= {
        "Time to fit": [seconds(one.info.seconds) for one in found],
        "Time to predict": [seconds(one.predict_seconds) for one in found],
        "Size": [size(one.info, brief=True) for one in found],
        "Tuned": ["yes" if one.tuned else "no" for one in comparison.without_baseline] + [DASH],
    }
    if not all(one.info.converged for one in found):
        rows["Converged"] = ["yes" if one.info.converged else "NO" for one in found]
    cells = [[label, *values] for label, values in rows.items()]
    return pd.DataFrame(cells, columns=["Figure", *(one.name for one in models)])


def summary(comparison: Comparison) -> ComparisonSummary:
    """The figures for the report and the project, worded for a reader other than the author."""
    leading_metrics = [metric.name for metric in comparison.objective.metrics if metric.can_lead]
    names = dict.fromkeys([comparison.metric, *leading_metrics])
    models = [
        ModelSummary(
            name=THIS_TREE if one is comparison.tree else one.name,
            metrics={METRICS[name].label: one.evaluation.scores.figures[name] for name in names},
            fit_seconds=one.evaluation.info.seconds,
            size=size(one.evaluation.info),
            tuned=one.tuned,
            notes=notes(one, comparison),
        )
        for one in comparison.models
    ]
    models += [ModelSummary(name=name, notes=(why,)) for name, why in left_out(comparison).items()]
    leading, *details = every_verdict(comparison, THIS_TREE)
    return ComparisonSummary(
        verdict=leading, details=details, basis=basis(comparison), models=models
    )


def as_json(comparison: Comparison) -> dict[str, Any]:
    """The fields of `compare --json`. Without test rows, `cross_validated` replaces `test`."""
    scored = "cross_validated" if comparison.cross_validated else "test"
    models = [
        {
            "name": one.name,
            "kind": one.kind,
            "test": None,
            scored: found.scores.as_json(),
            "hinge_loss": found.hinge_loss,
            "fit_seconds": found.info.seconds,
            "predict_seconds": found.predict_seconds,
            "size": size(found.info),
            "fitted_rows": found.info.rows,
            "tuned": one.tuned,
            "converged": found.info.converged,
            "notes": notes(one, comparison),
            "tree_against_it": difference
            and {
                "outcome": difference.outcome,
                "lead": difference.lead,
                "interval": difference.interval,
                "p_value": difference.p_value,
            },
        }
        for one in comparison.models
        for found, difference in [(one.evaluation, one.difference)]
    ]
    return {
        "verdict": every_verdict(comparison)[0],
        "measure": comparison.metric,
        "basis": basis(comparison),
        "models": models,
        "failures": [{"name": name, "reason": why} for name, why in left_out(comparison).items()],
    }
