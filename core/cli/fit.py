"""`treelens fit`: grow, prune and score a tree."""

import json
from pathlib import Path
from typing import Any

import click

from ..analysis.metrics import evaluate_model
from ..present.conditions import rule
from ..present.scores import LABELS, spell
from ..study import project
from ..study.saving import to_project
from ..study.study import Study
from .options import data_notes, study_options


@click.command()
@study_options
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Save the project.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def fit(study: Study, out: Path | None, as_json: bool) -> None:
    """Grow a tree on FILE, prune it by cross-validation, and score it on test rows."""
    if out and out.exists() and out.samefile(click.get_current_context().params["file"]):
        raise click.UsageError("--out would overwrite the table. Give another name.")
    result = _summary(study)
    if out:
        out.write_text(project.dumps(to_project(study)), encoding="utf-8")
    click.echo(json.dumps(result, indent=2, ensure_ascii=False) if as_json else _in_words(result))


def _summary(study: Study) -> dict[str, Any]:
    prepared, fitted, model = study.prepared(), study.fit(), study.model()
    tree, alpha = model.tree, study.settings.alpha
    return {
        "target": model.schema.target.name,
        "task": model.schema.target.task,
        "leaves": tree.n_leaves,
        "depth": int(tree.depth.max()),
        "alpha": float(
            fitted.path.alphas[fitted.step(study.settings)]
            if isinstance(alpha, str) or study.settings.leaves
            else alpha
        ),
        "train": evaluate_model(model, prepared.train).as_json(),
        "test": evaluate_model(model, prepared.test).as_json() if len(prepared.test) else None,
        "rules": [
            {
                "rule": rule(tree, leaf, model.schema),
                "prediction": model.label(leaf),
                "rows": int(tree.rows[leaf]),
            }
            for leaf in sorted(tree.leaves, key=tree.path)
        ],
        "notes": [*data_notes(study), *fitted.notes],
    }


def _in_words(result: dict[str, Any]) -> str:
    lines = [
        f"Predicting {result['target']}: leaves {result['leaves']:,}, depth {result['depth']}, "
        f"alpha {result['alpha']:.4g}",
        "",
        *(f"{r['rule']} → {r['prediction']} (rows: {r['rows']:,})" for r in result["rules"]),
        "",
    ]
    for part, title in (("train", "Training"), ("test", "Test")):
        if scores := result[part]:
            figures = [f"{LABELS[n]} {spell(n, scores[n])}" for n in LABELS if n in scores]
            lines.append(f"{title} ({scores['rows']:,} rows): {', '.join(figures)}")
    return "\n".join([*lines, *(f"Note: {note}" for note in result["notes"])])
