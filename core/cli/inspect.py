"""`treelens inspect`: how a table was read, and the findings of the Inspect page."""

import json
from dataclasses import asdict
from typing import Any

import click
import pandas as pd

from ..analysis.inspection.findings import examine
from ..analysis.inspection.overview import summarise_columns
from ..data.preparation import Preparation
from ..data.prepare import Prepared
from ..errors import UserError
from ..study.study import Study
from ..wording import count
from .options import study_options
from .reading import with_flags

REMEDIES = {
    "leak": "name the column after --ignore.",
    "copies": "do without --no-group-copies.",
    "tiny_classes": "group the classes with --positive-labels, or train on all with --test-size 0.",
    "imbalance": "pass --class-weight balanced.",
    "gaps": "pass --missing keep.",
    "codes": "name the columns after --category.",
}


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@study_options
def inspect(study: Study, as_json: bool) -> None:
    """Show how FILE is read, and what is wrong with it."""
    table, preparation = study.table(), study.settings.preparation
    notes = [*table.notes, *map(with_flags, table.questions)]
    report: dict[str, Any] = {"rows": len(table.frame), "target": None, "findings": []}
    try:
        prepared = study.prepared()
    except UserError as error:
        if preparation != Preparation():
            raise
        notes.append(str(error))  # the columns are worth listing even with nothing to predict
    else:
        report |= _examine(study, prepared)
        notes += prepared.notes
        if preparation.target is None:
            notes.append(f"The target {report['target']} is a guess. Pass --target to choose one.")
    columns = summarise_columns(table, preparation, report["target"])
    report |= {"columns": [asdict(column) for column in columns], "notes": notes}
    if as_json:
        report["notes"] += [f"{found['title']}. {found['detail']}" for found in report["findings"]]
    click.echo(json.dumps(report, indent=2) if as_json else _as_text(table.name, report))


def _examine(study: Study, prepared: Prepared) -> dict[str, Any]:
    found, target = examine(study.table(), prepared, study.settings), prepared.schema.target
    return {
        "target": target.name,
        "task": target.task,
        "classes": dict(zip(target.classes, found.outcome.class_rows.tolist(), strict=False)),
        "baseline": found.outcome.baseline,
        "headline": found.headline,
        "findings": [asdict(finding) for finding in found.findings],
        "ranking": [{"name": ranked.name, "share": ranked.share} for ranked in found.ranking],
    }


def _as_text(name: str, report: dict[str, Any]) -> str:
    columns = pd.DataFrame(report["columns"])
    columns["used"] = columns["used"].map({True: "yes", False: "no"})
    columns.loc[columns["name"] == report["target"], "used"] = "target"
    size = f"{name}: {count(report['rows'], 'row')}, {count(len(columns), 'column')}."
    parts = [size, columns.drop(columns="reason").to_string(index=False)]
    if report["target"] is not None:
        parts += [report["baseline"], report["headline"]]
    for finding in report["findings"]:
        lines = [f"{finding['title']} ({finding['level']})", finding["detail"]]
        if finding["level"] != "handled":
            lines.append(f"Remedy: {REMEDIES[finding['kind']]}")
        parts.append("\n  ".join(lines))
    parts.append("\n".join(f"- {note}" for note in report["notes"]))
    return "\n\n".join(parts)
