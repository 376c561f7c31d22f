"""A short script that grows the tree again from its file, with scikit-learn where that can."""

import textwrap
from typing import Any

from ..analysis.reproduction import Refit
from ..errors import UserError
from ..settings import Settings
from ..tree.growth import Growth
from ..tree.model import TreeModel
from ..wording import count, listing

_SHARED = (
    "max_depth",
    "min_samples_split",
    "max_leaf_nodes",
    "min_impurity_decrease",
    "class_weight",
)
_OUR_OWN = {"method", "significance", "categories", "search"}


def to_script(model: TreeModel, settings: Settings, refit: Refit | None, files: list[str]) -> str:
    """`files` are the names of the table and of any file of test rows."""
    if refit is None:
        raise UserError(
            "This tree's table is needed once for that. Open both, and save the project."
        )
    kind = "Classifier" if model.objective.predicts_classes else "Regressor"
    reasons = _lacking_in_sklearn(model, settings.growth, refit)
    arguments = _arguments(model, settings.growth, refit, bool(reasons))
    if reasons:
        imports = [f"from treelens import Tree{kind}"]
        said = f"scikit-learn has no {listing(reasons, joiner='or')}, so this uses Treelens's tree."
    else:
        imports = [f"from sklearn.tree import DecisionTree{kind}"]
        said = "Where two splits gain the same, scikit-learn picks one at random, and may differ."
    rows, needed = _rows(model, settings, refit, files)
    if refit.categories and not reasons:
        rows += [f"X = pd.get_dummies(X, columns={list(refit.categories)!r})"]
        needed += ["import pandas as pd"]
    if model.schema.targets and not model.objective.predicts_classes:
        scales = [float(importance) ** 0.5 for importance in model.tree.importance]
        rows += ["# So that the targets count equally. Divide predictions by these to undo it."]
        rows += [f"scales = {scales!r}", "y = y * scales"]
    is_weighted = model.tree.row_weight is not None or model.schema.target.learned
    weights = ", sample_weight=weights" if is_weighted else ""
    notes = [
        f"Grows the tree of {count(model.tree.n_leaves, 'leaf')} again.",
        said,
        *filter(None, [model.objective.response_meaning]),
        *_left_out(model, settings, refit),
    ]
    lines = [
        *(f"# {line}" for line in textwrap.wrap(" ".join(notes), 86)),
        "",
        *sorted({*imports, *needed}, key=lambda line: (line.startswith("from"), line)),
        "",
        *rows,
        "",
        f"model = {_call(imports[0].split()[-1], [], arguments)}",
        f"model.fit(X, y{weights})",
        'print(model.get_n_leaves(), "leaves")',
    ]
    return "\n".join(lines) + "\n"


def _lacking_in_sklearn(model: TreeModel, growth: Growth, refit: Refit) -> list[str]:
    criterion = model.objective.criterion(growth.criterion)
    by_one_hot = refit.is_binary or (growth.categories == "one_hot" and refit.can_one_hot)
    lacking = {
        "splits into groups of categories": not by_one_hot,
        "CHAID": growth.method == "chaid",
        "gain ratio": criterion == "gain_ratio",
        "harder search": growth.search == "harder",
        "monotone effects by column name": growth.increasing or growth.decreasing,
    }
    return [reason for reason, applies in lacking.items() if applies]


def _arguments(model: TreeModel, growth: Growth, refit: Refit, is_ours: bool) -> dict[str, Any]:
    criterion = model.objective.criterion(growth.criterion)
    given = growth.model_dump(include={*_SHARED, "max_features", "splitter"}, exclude_defaults=True)
    if criterion != "squared_error":  # A regressor's default.
        given = {"criterion": criterion, **given}
    given |= {"min_samples_leaf": refit.leaf_size, "ccp_alpha": refit.alpha, "random_state": 0}
    if not model.objective.predicts_classes:
        given.pop("class_weight", None)
    if is_ours:
        given |= growth.model_dump(include=_OUR_OWN, exclude_defaults=True)
        given |= {"max_depth": growth.depth_limit} if growth.depth_limit else {}
        given["level_penalty"] = growth.level_penalty
    # An estimator's effects are on the class that sorts last, the settings' on the positive one.
    target = model.schema.target
    sign = 1 if target.positive is None or target.positive == target.typed_classes.argmax() else -1
    effects = dict.fromkeys(growth.increasing, sign) | dict.fromkeys(growth.decreasing, -sign)
    effects = {name: way for name, way in effects.items() if name in refit.predictors}
    if effects:
        given["monotonic_cst"] = effects
        if growth.monotone_rule != "sklearn":  # An estimator's default.
            given["monotone_rule"] = growth.monotone_rule
    return given


def _rows(
    model: TreeModel, settings: Settings, refit: Refit, files: list[str]
) -> tuple[list[str], list[str]]:
    """The lines that give `X` and `y`, and their imports."""
    target, preparation = model.schema.target, settings.preparation
    if refit.read_csv is None:
        options = settings.reading.model_dump(mode="json", exclude_defaults=True)
        options |= preparation.model_dump(mode="json", exclude_defaults=True)
        options["target"] = [one.name for one in model.schema.targets] or target.name
        options.pop("more_targets", None)
        options |= {"test_file": files[1]} if files[1:] else {}
        comment = "# Treelens reads the file and holds back the test rows, as it did for the tree."
        call = _call("treelens.training_rows", files[:1], options)
        if target.auxiliary:
            others = listing([column.name for column in target.auxiliary.values()])
            comment += f"\n# y and the weights are made from {target.name!r} and {others!r}."
        comment += "" if "." in files[0] else f"\n# Put your own frame in place of {files[0]!r}."
        return [comment, f"X, y, weights = {call}"], ["import treelens"]
    reading = {
        **refit.read_csv,
        "keep_default_na": False,
        "dtype": dict.fromkeys(refit.categories, "str"),
    }
    lines = [
        f"table = {_call('pd.read_csv', files[:1], reading)}",
        f"X, y = table[{list(refit.predictors)!r}], table[{target.name!r}]",
    ]
    if not preparation.test_size:
        return lines, ["import pandas as pd"]
    stratified = ", stratify=y" if target.classes and preparation.stratify else ""
    sizes = f"test_size={preparation.test_size}, random_state={preparation.seed}{stratified}"
    lines += [f"X, _, y, _ = train_test_split(X, y, {sizes})"]
    return lines, ["import pandas as pd", "from sklearn.model_selection import train_test_split"]


def _left_out(model: TreeModel, settings: Settings, refit: Refit) -> list[str]:
    growth, criterion = settings.growth, model.objective.criterion(settings.growth.criterion)
    differences = {
        "your edits by hand": settings.edits,
        "the cut-off": model.cutoff is not None or model.costs,
        "the same random draws": growth.splitter == "random"
        or growth.max_features
        or growth.search == "harder",
        "early stopping": refit.stopped_early,
        "splits that leave a branch without events": criterion == "poisson",
        "tests that allow for groups or frequencies": growth.method == "chaid"
        and (refit.has_groups or model.tree.is_row_weighted),
        "a leaf size counted in weights": model.tree.is_row_weighted,
    }
    left = [what for what, applies in differences.items() if applies]
    advice = "For the very tree, give its project file to treelens.load."
    return [f"An estimator does not have {listing(left, joiner='or')}. {advice}"] if left else []


def _call(name: str, values: list[Any], named: dict[str, Any]) -> str:
    parts = [*map(repr, values), *(f"{key}={value!r}" for key, value in named.items())]
    return f"{name}(\n" + "".join(f"    {part},\n" for part in parts) + ")"
