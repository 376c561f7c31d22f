"""The settings that the fitting commands share, and the study that they describe."""

import csv
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from ..data.options import ReadOptions
from ..data.schema import Task
from ..data.source import Source
from ..errors import UserError
from ..settings import Settings
from ..study.study import Study
from ..tree.growth import Criterion
from .reading import reading_options, with_flags

Command = Callable[..., None]


def _names(text: str) -> list[str]:
    """The items between commas. One that holds a comma goes in double quotes."""
    items = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return [name.strip() for name in items if name.strip()]


def _column(text: str) -> str:
    return text.strip()


def _expression(text: str) -> str:
    return text


def _definition(text: str) -> tuple[str, str]:
    name, equals, expression = text.partition("=")
    if not (equals and name.strip()):
        raise click.BadParameter('give a name and an expression, as in "ratio=debt / income".')
    return name.strip(), expression.strip()


def _alpha(text: str) -> float | str:
    try:
        return text if text in ("best", "1se") else float(text)
    except ValueError:
        raise click.BadParameter("give a number, best or 1se.") from None


# Flag: the setting that it changes, its type, and its help.
_SETTINGS: dict[str, tuple[str, Any, str]] = {
    "--target": ("preparation.target", str, "The column to predict."),
    "--task": ("preparation.task", click.Choice(get_args(Task)), "Guessed if not given."),
    "--positive": ("preparation.positive", str, "Which of two classes is the one to catch."),
    "--positive-above": ("preparation.positive_above", float, "Predict 'target above this'."),
    "--positive-labels": ("preparation.positive_labels", _names, "Predict A,B against the rest."),
    "--drop-labels": ("preparation.drop_labels", _names, "Set aside the rows with these targets."),
    "--target-min": ("preparation.target_min", float, "Set aside the rows with a smaller target."),
    "--target-max": ("preparation.target_max", float, "Set aside the rows with a larger target."),
    "--group": ("preparation.group", _column, "Keep each group's rows on one side."),
    "--group-by": ("preparation.group_by", _names, "Keep rows together that are equal in these."),
    "--time": ("preparation.time", _column, "Test on the latest rows."),
    "--partition": ("preparation.partition", _column, "The column that says train or test."),
    "--weight": ("preparation.weight", _column, "How much each row counts."),
    "--true-rate": ("preparation.true_rate", float, "The positive class's share before sampling."),
    "--where": (
        "preparation.where",
        _expression,
        "Use only the rows that meet this SQL condition.",
    ),
    "--missing": ("preparation.missing", click.Choice(["keep", "drop", "impute"]), "Gaps."),
    "--test-size": ("preparation.test_size", float, "Share of rows to test on; 0 for none."),
    "--seed": ("preparation.seed", int, "Seed of the test rows and the folds."),
    "--criterion": ("growth.criterion", click.Choice(get_args(Criterion)), "For classes."),
    "--max-depth": ("growth.max_depth", int, "Most questions on a path."),
    "--min-samples-leaf": ("growth.min_samples_leaf", int, "Fewest rows in a leaf."),
    "--min-samples-split": ("growth.min_samples_split", int, "Fewest rows in a node that splits."),
    "--max-leaf-nodes": ("growth.max_leaf_nodes", int, "Most leaves, best splits first."),
    "--min-impurity-decrease": ("growth.min_impurity_decrease", float, "Least weighted gain."),
    "--max-features": ("growth.max_features", int, "Columns drawn at random for each split."),
    "--splitter": ("growth.splitter", click.Choice(["best", "random"]), "How cuts are chosen."),
    "--class-weight": ("growth.class_weight", click.Choice(["balanced"]), "Equal class weights."),
    "--increasing": ("growth.increasing", _names, "Predictions may only rise with these."),
    "--decreasing": ("growth.decreasing", _names, "Predictions may only fall with these."),
    "--folds": ("folds", int, "Folds of cross-validation."),
    "--alpha": ("alpha", _alpha, "Pruning: a number, best or 1se."),
    "--leaves": ("leaves", int, "Prune to at most this many leaves."),
    "--cutoff": ("cutoff", float, "Probability from which a row is called positive."),
}
# Flag: the setting that it changes, the value that it sets, and its help.
_SWITCHES: dict[str, tuple[str, Any, str]] = {
    "--no-stratify": ("preparation.stratify", False, "Draw test rows without regard to class."),
    "--no-group": ("preparation.auto_group", False, "Do not look for groups."),
    "--no-group-copies": ("preparation.group_copies", False, "Let copies of a row part."),
    "--one-hot": ("growth.categories", "one_hot", "Split on one category against the rest."),
    "--multiway": ("growth.categories", "multiway", "Give each category its own branch."),
    "--no-level-penalty": ("growth.level_penalty", False, "Rank columns by raw gain alone."),
}


def study_options(command: Command) -> Command:
    """Give a command FILE and the settings, which it receives as one `study`."""

    @wraps(command)
    def run(
        file: Path,
        test_file: Path | None,
        reading: ReadOptions,
        ignore: list[str],
        use: list[str],
        derive: tuple[tuple[str, str], ...],
        **given: Any,
    ) -> None:
        changes: dict[str, Any] = {
            "preparation.used": dict.fromkeys(use, True) | dict.fromkeys(ignore, False),
            "preparation.derived": dict(derive),
        }
        for flag, (name, _, _) in _SETTINGS.items():
            if (value := given.pop(_parameter(flag))) is not None:
                changes[name] = value
        for flag, (name, value, _) in _SWITCHES.items():
            if given.pop(_parameter(flag)):
                changes[name] = value
        if "preparation.auto_group" in changes and "preparation.group" in changes:
            raise UserError("--group and --no-group contradict each other. Pass one.")
        source = Source.from_path(file).with_test(test_file and Source.from_path(test_file))
        settings = Settings(reading=reading).set(changes)
        command(study=Study(source, settings), **given)

    options: list[Callable[[Command], Command]] = [
        click.argument("file", type=click.Path(dir_okay=False, path_type=Path)),
        *(
            click.option(flag, type=kind, help=_help(name, text), metavar=_METAVARS.get(kind))
            for flag, (name, kind, text) in _SETTINGS.items()
        ),
        *(click.option(flag, is_flag=True, help=text) for flag, (*_, text) in _SWITCHES.items()),
        click.option("--ignore", type=_names, default="", metavar="A,B", help="Leave these out."),
        click.option("--use", type=_names, default="", metavar="A,B", help="Use these after all."),
        click.option(
            "--derive",
            type=_definition,
            multiple=True,
            metavar="NAME=EXPR",
            help="A column computed by a SQL expression. May be repeated.",
        ),
        click.option(
            "--test-file",
            type=click.Path(dir_okay=False, path_type=Path),
            help="A second file, whose rows are the test rows.",
        ),
        reading_options,
    ]
    decorated: Command = run
    for option in reversed(options):
        decorated = option(decorated)
    return decorated


def data_notes(study: Study) -> list[str]:
    """What was assumed, or left open, in reading and preparing the table."""
    table = study.table()
    return [*table.notes, *map(with_flags, table.questions), *study.prepared().notes]


_METAVARS = {_names: "A,B", _alpha: "ALPHA", _column: "COL", _expression: "EXPR"}


def _parameter(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


def _help(name: str, text: str) -> str:
    default = Settings().get(name)
    return text if default in (None, (), "") else f"{text}  [default: {default}]"
