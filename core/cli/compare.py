"""`treelens compare`: the Compare page's contest, as text or JSON."""

import json
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, get_args

import click

from ..settings.contest import Contest, Kernel, Loss, Rival, Scaling
from ..study.study import Study
from .options import data_notes, study_options

T = TypeVar("T")

_DEFAULT = Contest()


def _choice(flag: str, values: Any, text: str) -> Any:
    default = getattr(_DEFAULT, flag.removeprefix("--"))
    kind = click.Choice(get_args(values))
    return click.option(flag, type=kind, default=default, show_default=True, help=text)


@click.command()
@study_options
@click.option(
    "--rivals",
    default=",".join(_DEFAULT.rivals),
    metavar="A,B",
    show_default=True,
    help=f"Any of {', '.join(get_args(Rival))}.",
)
@click.option("--C", "-C", "C", default=_DEFAULT.C, show_default=True, help="Price of an error.")
@_choice("--kernel", Kernel, "For the kernel SVM.")
@click.option("--gamma", type=float, help="The kernel's reach. Suits the data if not given.")
@click.option("--degree", default=_DEFAULT.degree, show_default=True, help="For --kernel poly.")
@_choice("--loss", Loss, "For the linear SVM.")
@click.option("--intercept/--no-intercept", default=True, help="For the linear SVM.")
@click.option("--balanced/--no-balanced", default=None, help="As the tree if not given.")
@_choice("--scaling", Scaling, "Of the SVMs' inputs.")
@click.option("--tune", is_flag=True, help="Choose C and gamma by cross-validation.")
@click.option("--tune-seconds", default=_DEFAULT.tune_seconds, show_default=True, help="Per SVM.")
@click.option("--fold-scores", is_flag=True, help="Also score each model on each fold.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def compare(study: Study, rivals: str, fold_scores: bool, as_json: bool, **contest: Any) -> None:
    """Compare the tree with SVMs, a random forest and a baseline."""
    # Imported here so that `treelens --help` does not wait for scikit-learn.
    from ..analysis.comparison.comparison import Comparison
    from ..analysis.comparison.entry import FoldScores
    from ..present.compare import contest_table
    from ..present.scores import LABELS, spell

    def directly(label: str, slot: str, key: Hashable, function: Callable[[], T]) -> T:
        return function()

    chosen = Contest(rivals=tuple(rivals.replace(",", " ").split()), **contest)
    study = study.with_settings(study.settings.replace(contest=chosen))
    comparison = Comparison(study, directly)
    results = comparison.results()
    folds = {e.name: comparison.fold_scores(e) for e in results.entries} if fold_scores else {}
    target, notes = results.arena.train.schema.target.name, data_notes(study)
    if as_json:
        report: dict[str, Any] = results.as_json() | {"target": target, "notes": notes}
        for model in report["models"] if fold_scores else ():
            scores = folds[model["name"]]
            model["fold_scores"] = scores.values if isinstance(scores, FoldScores) else None
        click.echo(json.dumps(report, indent=2, ensure_ascii=False))
        return
    summary, measure = results.summary(), results.arena.measure
    lines = [summary.verdict, *summary.details, "", f"Predicting {target}, on {summary.basis}:"]
    lines += [contest_table(results).set_index("Figure").rename_axis(None).to_string(), ""]
    lines += [f"{model.name}: {note}" for model in summary.models for note in model.notes]
    for name, scores in folds.items():
        if isinstance(scores, FoldScores):
            spelled = " ".join(spell(measure, value) for value in scores.values)
            lines.append(f"{name}, {LABELS[measure]} by fold: {spelled}")
        else:
            lines.append(f"{name}: {scores.reason}")
    lines += [f"Note: {note}" for note in notes]
    click.echo("\n".join(lines).rstrip())
