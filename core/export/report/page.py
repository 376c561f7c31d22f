"""The report as one HTML file, with its script, styles and charts inside it."""

import base64
import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...analysis.fitted_tree import FittedTree
from ...objective import METRICS
from ...present import drawing, front_page, report, report_charts
from ...present.drawing.cards import card_id
from ...present.drawing.scene import height_for, whole_scene
from ...wording import in_reading_order
from ..report_content import ReportContent
from .form import answer_data, form_data, reason_data
from .plots import bar_spans, plot

FOLDER = Path(__file__).parent
MOST_CLASSES_IN_A_MATRIX = 4
MOST_SEGMENTS, UNFOLDED = 100, 6


def to_html(fitted: FittedTree) -> str:
    given = ReportContent(fitted)
    shown, settings, pruning = given.shown, fitted.settings, fitted.evidence.pruning
    model, tree, target = shown.model, shown.model.tree, shown.model.schema.target
    cards = given.cards
    segments = [
        (report.segment_card(shown, at, record), cards.card(node, card_id(tree.path(node))))
        for at, record in zip(shown.order, report.shown_records(shown, MOST_SEGMENTS), strict=False)
        for node in [int(shown.segments.nodes[at])]
    ]
    data = {
        "drawing": whole_scene(cards, height=height_for(tree)),
        **form_data(model, {name: len(levels) for name, levels in shown.rare.items()}),
        **answer_data(shown),
        **reason_data(model, shown.hidden_nodes),
    }
    script = drawing.script() + (FOLDER / "report.js").read_text(encoding="utf-8")
    return render(
        "report.html.jinja",
        title=given.title,
        notes=given.notes,
        target=target,
        summary=given.summary,
        findings=given.findings,
        verdict=given.verdict,
        picture=front_page.picture(shown),
        causes=report.causes(model),
        segments=segments,
        unfolded=UNFOLDED,
        charts=given.charts,
        words=model.words,
        test=shown.tested and shown.tested[0],
        certainty=report.how_sure(shown),
        figure=next(iter(shown.figures), None),
        score_bars=front_page.score_bars(shown),
        by_class=shown.by_class,
        matrix=shown.by_class and len(target.classes) <= MOST_CLASSES_IN_A_MATRIX,
        leaves=tree.n_leaves,
        size=pruning and report.why_this_size(model, pruning, settings),
        size_chart=pruning and report_charts.size_chart(pruning, model),
        comparison=(shown.tested or not fitted.evidence.test) and fitted.evidence.comparison,
        appendix=given.appendix,
        appendix_charts={"Calibration": report_charts.calibration_chart(shown)},
        preparation=given.preparation,
        record=given.record,
        privacy=report.privacy(shown),
        too_few=report.too_few(shown),
        hides_figures=shown.hidden.any(),
        spell=partial(report.score, shown),
        labels={name: metric.label for name, metric in METRICS.items()},
        figure_names={metric.label: name for name, metric in METRICS.items()},
        meanings={name: metric.in_plain_words for name, metric in METRICS.items()},
        data=data,
        drawing_style=Markup(drawing.stylesheet()),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def render(template: str, **content: Any) -> str:
    """One of this folder's templates, in which all text is escaped."""
    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters.update(grouped="{:,}".format, in_reading_order=in_reading_order)
    environment.globals.update(plot=plot, bar_spans=bar_spans)
    style = Markup((FOLDER / "report.css").read_text(encoding="utf-8"))
    return environment.get_template(template).render(style=style, **content)
