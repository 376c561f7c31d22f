"""The settings that the fitting commands share, and the study that they describe."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from ..data.read_options import ReadOptions
from ..data.schema import Task
from ..remote.connect import named
from ..settings import Settings
from ..study.full_table import to_learn_from, whole
from ..study.harder import as_asked
from ..study.options import FIELDS, settings_from
from ..study.study import Study
from ..tree.growth import Criterion
from ..tree.objective import Metric
from .reading import listed, reading_options, with_flags
from .tables import Command, sample_option, table_options, with_options


def _names(text: str) -> list[str]:
    return list(filter(None, listed([text])))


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


# Each flag's type and help. `study.options` knows which setting it changes.
_SETTINGS: dict[str, tuple[Any, str]] = {
    "--task": (click.Choice(get_args(Task)), "Guessed if not given."),
    "--positive": (str, "Which of two classes is the one to catch."),
    "--positive-above": (float, "Predict 'target above this'."),
    "--positive-labels": (_names, "Predict A,B against the rest."),
    "--drop-labels": (_names, "Set aside the rows with these targets."),
    "--target-min": (float, "Set aside the rows with a smaller target."),
    "--target-max": (float, "Set aside the rows with a larger target."),
    "--group": (_column, "Keep each group's rows on one side."),
    "--group-by": (_names, "Keep rows together that are equal in these."),
    "--time": (_column, "Test on the latest rows."),
    "--partition": (_column, "The column that says train or test."),
    "--weight": (_column, "How much each row counts."),
    "--true-rate": (float, "The positive class's share before sampling."),
    "--where": (_expression, "Use only the rows that meet this SQL condition."),
    "--missing": (click.Choice(["keep", "drop", "impute"]), "Gaps."),
    "--test-size": (float, "Share of rows to test on; 0 for none."),
    "--seed": (int, "Seed of the test rows and the folds."),
    "--criterion": (click.Choice(get_args(Criterion)), "For classes."),
    "--max-depth": (int, "Most questions on a path."),
    "--min-samples-leaf": (int, "Fewest rows in a leaf."),
    "--min-samples-split": (int, "Fewest rows in a node that splits."),
    "--max-leaf-nodes": (int, "Most leaves, best splits first."),
    "--min-impurity-decrease": (float, "Least weighted gain."),
    "--max-features": (int, "Columns drawn at random for each split."),
    "--splitter": (click.Choice(["best", "random"]), "How cuts are chosen."),
    "--search": (click.Choice(["greedy", "harder"]), "Harder finds a better tree of that size."),
    "--class-weight": (click.Choice(["balanced"]), "Equal class weights."),
    "--ignore": (_names, "Leave these out."),
    "--use": (_names, "Use these after all."),
    "--increasing": (_names, "Predictions may only rise with these."),
    "--decreasing": (_names, "Predictions may only fall with these."),
    "--folds": (int, "Folds of cross-validation. Ten, or fewer on a large table."),
    "--alpha": (_alpha, "Pruning: a number, best or 1se."),
    "--leaves": (int, "Prune to at most this many leaves."),
    "--metric": (click.Choice(get_args(Metric)), "The headline measure."),
    "--cutoff": (float, "Probability from which a row is called positive."),
}
_SWITCHES = {
    "--no-stratify": "Draw test rows without regard to class.",
    "--no-group": "Do not look for groups.",
    "--no-group-copies": "Let copies of a row part.",
    "--one-hot": "Split on one category against the rest.",
    "--multiway": "Give each category its own branch.",
    "--no-level-penalty": "Rank columns by raw gain alone.",
}


def study_options(command: Command) -> Command:
    """Give a command FILE and the settings, which it receives as one `study`."""

    @wraps(command)
    def run(test_file: Path | None, sample: int | None, reading: ReadOptions, **given: Any) -> None:
        chosen = {
            name: given.pop(name) for name in map(_parameter, ("--target", *_SETTINGS, *_SWITCHES))
        }
        settings = settings_from(chosen | {"derive": dict(given.pop("derive"))})
        settings = settings.replace(reading=reading)
        table = named(*map(given.pop, ("file", "database", "query")))
        test = whole(named(test_file)) if test_file else None
        source = to_learn_from(table, settings, sample).with_test(test)
        command(study=as_asked(Study(source, settings)), **given)

    options: list[Callable[[Command], Command]] = [
        table_options,
        sample_option,
        click.option(
            "--target", multiple=True, metavar="COL", help="The column to predict. May be repeated."
        ),
        *(
            click.option(flag, type=kind, help=_help(flag, text), metavar=_METAVARS.get(kind))
            for flag, (kind, text) in _SETTINGS.items()
        ),
        *(click.option(flag, is_flag=True, help=text) for flag, text in _SWITCHES.items()),
        click.option(
            "--derive",
            type=_definition,
            multiple=True,
            metavar="NAME=EXPR",
            help="A column computed by a SQL expression. May be repeated.",
        ),
        click.option(
            "--test-file",
            type=click.Path(path_type=Path),
            help="A second file, whose rows are the test rows.",
        ),
        reading_options,
    ]
    return with_options(run, options)


def data_notes(study: Study) -> list[str]:
    """What was assumed, or left open, in reading and preparing the table."""
    table = study.table()
    return [*table.notes, *map(with_flags, table.questions), *study.prepared().notes]


_METAVARS = {_names: "A,B", _alpha: "ALPHA", _column: "COL", _expression: "EXPR"}


def _parameter(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


def _help(flag: str, text: str) -> str:
    name = FIELDS.get(_parameter(flag))
    default = name and Settings().get(name)
    return text if default in (None, (), "") else f"{text}  [default: {default}]"
