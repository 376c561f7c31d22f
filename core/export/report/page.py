"""The report as one HTML file, with its script and styles inside it."""

import base64
import hashlib
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...present import drawing
from ...present.drawing.cards import Cards
from ...present.drawing.scene import height_for, whole_scene
from ...present.scores import LABELS, spell
from ...settings import Settings
from ...tree.model import TreeModel
from ...wording import percent
from . import words
from .chart import size_chart
from .evidence import Evidence
from .form import form_data
from .privacy import SMALLEST_GROUP, withheld_nodes, without_rare_names
from .rules import report_rules, shows_confusion

FOLDER = Path(__file__).parent
MOST_CLASSES_IN_A_MATRIX = 4


def default_title(model: TreeModel) -> str:
    return f"What predicts {model.schema.target.name}?"


def to_html(
    model: TreeModel,
    settings: Settings,
    evidence: Evidence,
    *,
    least: int = SMALLEST_GROUP,
    credit: str = "",
) -> str:
    """`least` is the fewest rows whose figures are shown. With 1, nothing is withheld."""
    rare = evidence.rare_levels if least > 1 else {}
    model = without_rare_names(model.narrowed, rare)
    tree, classes = model.tree, model.schema.target.classes
    withheld = withheld_nodes(tree, least)
    cards = Cards(model, withheld=withheld, impurities=False)
    data = {
        "drawing": whole_scene(cards, height=height_for(tree)),
        **form_data(model, {name: len(levels) for name, levels in rare.items()}),
    }
    test, baseline, pruning = evidence.test, evidence.baseline, evidence.pruning
    too_few_tests = test is not None and test.rows < least
    by_class = shows_confusion(evidence, least)
    results = []
    if test and baseline and not too_few_tests:
        results = words.how_well(model, test, baseline, by_class)
    script = drawing.script() + (FOLDER / "report.js").read_text(encoding="utf-8")

    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters.update(percent=percent, grouped="{:,}".format)
    return environment.get_template("report.html.jinja").render(
        title=settings.title.strip() or default_title(model),
        notes=settings.notes.strip(),
        target=model.schema.target,
        summary=words.what_it_does(model),
        results=results,
        test=test,
        baseline=baseline,
        certainty=words.how_sure(test) if test else "",
        by_class=by_class,
        figure=words.headline_figure(model, by_class),
        weighted=tree.is_weighted,
        matrix=by_class and len(classes) <= MOST_CLASSES_IN_A_MATRIX,
        rules=report_rules(cards, evidence, least),
        leaves=tree.n_leaves,
        size=pruning and words.why_this_size(model, pruning, settings),
        chart=pruning
        and size_chart(pruning.curve, tree.n_leaves, "accuracy" if classes else "rmse"),
        comparison=None if too_few_tests else evidence.comparison,
        edits=words.edits_made(model, settings.edits),
        preparation=[*evidence.notes, *words.method(model, settings)],
        credit=credit,
        least=least,
        hides_figures=withheld.any(),
        hides_names=any(rare.values()),
        spell=spell,
        figure_names={label: name for name, label in LABELS.items()},
        meanings=words.MEANINGS,
        data=data,
        style=Markup(drawing.stylesheet() + (FOLDER / "report.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
