"""The slides: the findings, the tree, the segments, their charts and how it was made."""

import datetime as dt
import io
from collections.abc import Iterator, Sequence
from typing import Any

from pptx import Presentation
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN

from ...analysis.fitted_tree import FittedTree
from ...present import front_page, report
from ...present.conditions import rule_line
from ...present.drawing.picture import printable
from ...present.drawing.scene import heading
from ...present.style import ACCENT, HIGHLIGHT
from ..report_content import ReportContent
from .charts import add_bars, add_lines
from .text import FAINT, Box, Paragraph, add_text, fill, height_of, pixels, rgb, write
from .tree import add_tree

WIDTH, HEIGHT = 1280, 720
TITLE, BODY, FOOT = Box(36, 16, 1208, 48), Box(36, 84, 1208, 570), Box(36, 664, 1208, 42)
TITLE_ONLY = 5
"""The position of that layout in the library's template."""
MOST_SEGMENTS = 24
COLUMNS = {
    "Segment": 130,
    "Who is in it": 470,
    "Figure": 148,
    "In training": 250,
    "In the test": 210,
}
CELL_MARGIN = 8


def to_slides(fitted: FittedTree) -> bytes:
    given, deck = ReportContent(fitted), _wide_deck()
    _findings(_slide(deck, given.title), given)
    add_tree(_slide(deck, heading(given.cards)), given.cards)
    _segments(deck, given)
    for chart in given.charts:
        slide = _slide(deck, chart.title)
        add_lines(slide, BODY, chart)
        bands = (
            " Only the report draws the intervals."
            if any(one.interval for one in chart.series)
            else ""
        )
        add_text(slide, FOOT, [Paragraph(chart.caption + bands, 14, colour=FAINT)])
    about = given.notes, given.summary.about, given.summary.results, report.how_sure(given.shown)
    paragraphs = [Paragraph(text, 20, gap=16) for text in (*about, report.privacy(given.shown))]
    add_text(_slide(deck, "About these figures"), BODY, paragraphs)

    properties = deck.core_properties
    properties.title = printable(given.title)[:255]
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = dt.datetime.combine(dt.date.today(), dt.time())
    deck.save(file := io.BytesIO())
    return file.getvalue()


def _wide_deck() -> Any:
    """The library's template is 4:3, so its layouts are stretched for any slides that are added."""
    deck: Any = Presentation()
    stretch = pixels(WIDTH) / deck.slide_width
    deck.slide_width, deck.slide_height = pixels(WIDTH), pixels(HEIGHT)
    for layout in (deck.slide_master, *deck.slide_layouts):
        for place in layout.element.xpath(".//p:sp/p:spPr/a:xfrm"):
            place.x, place.cx = round(stretch * place.x), round(stretch * place.cx)
    return deck


def _slide(deck: Any, title: str) -> Any:
    slide = deck.slides.add_slide(deck.slide_layouts[TITLE_ONLY])
    fill(slide.shapes.title, TITLE, [Paragraph(title, 32, bold=True)])
    slide.shapes.title.text_frame.paragraphs[0].alignment = PP_ALIGN.LEFT
    return slide


def _findings(slide: Any, given: ReportContent) -> None:
    paragraphs = [Paragraph(given.summary.warning, 22, True, HIGHLIGHT)]
    for headline, detail in given.findings:
        paragraphs += [Paragraph(headline, 24, True, ACCENT, 24), Paragraph(detail, 18, gap=6)]
    if verdict := given.verdict:
        paragraphs.append(Paragraph(verdict.headline, 18, True, gap=24))
    picture = front_page.picture(given.shown)
    add_text(slide, BODY._replace(width=600) if picture else BODY, paragraphs)
    if picture:
        add_bars(slide, BODY._replace(x=666, width=578), picture)
    add_text(slide, FOOT, [Paragraph(report.causes(given.shown.model), 14, colour=FAINT)])


def _segments(deck: Any, given: ReportContent) -> None:
    shown, rows = given.shown, []
    for at, record in zip(shown.order, report.shown_records(shown, MOST_SEGMENTS), strict=False):
        card = report.segment_card(shown, at, record)
        rule = rule_line(card.conditions)
        texts = card.title, rule, card.figure or "withheld", card.training, card.test
        rows.append([Paragraph(text, 15, bold=k in (0, 2)) for k, text in enumerate(texts)])
    first, total, has_tests = 1, len(shown.segments), bool(rows[0][-1].text)
    for page in _pages(rows):
        which = f"{first} to {first + len(page) - 1} of {total:,}"
        slide = _slide(deck, f"The segments, most notable first ({which})")
        headings = [Paragraph(name, 15, True, "#ffffff") for name in COLUMNS]
        _table(slide, [headings, *page], len(COLUMNS) if has_tests else len(COLUMNS) - 1)
        first += len(page)


def _pages(rows: list[list[Paragraph]]) -> Iterator[list[list[Paragraph]]]:
    page: list[list[Paragraph]] = []
    for row in rows:
        if page and sum(map(_height, [*page, row])) > BODY.height:
            yield page
            page = []
        page.append(row)
    yield page


def _height(row: Sequence[Paragraph]) -> float:
    widths = [width - 2 * CELL_MARGIN for width in COLUMNS.values()]
    return max(height_of([cell], width) for cell, width in zip(row, widths, strict=True)) + 12


def _table(slide: Any, rows: list[list[Paragraph]], columns: int) -> None:
    """Of the first so many `columns`."""
    table = slide.shapes.add_table(len(rows), columns, *BODY.lengths).table
    for column, width in zip(table.columns, COLUMNS.values(), strict=False):
        column.width = pixels(width)
    for position, (row, given) in enumerate(zip(table.rows, rows, strict=True)):
        row.height = pixels(_height(given))
        for cell, text in zip(row.cells, given, strict=False):
            cell.margin_left = cell.margin_right = pixels(CELL_MARGIN)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            cell.fill.solid()
            cell.fill.fore_color.rgb = rgb(
                ("#f2f4f7", "#ffffff")[position % 2] if position else ACCENT
            )
            write(cell.text_frame, [text])
