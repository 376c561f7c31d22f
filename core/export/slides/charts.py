"""PowerPoint's own charts, each with the sheet of figures behind it."""

import re
from typing import Any

import numpy as np
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LEGEND_POSITION, XL_TICK_LABEL_POSITION
from pptx.enum.dml import MSO_LINE

from ...objective.chart import Chart
from ...present.drawing.picture import printable
from ...present.front_page import Bars
from ...present.style import NEUTRAL, nth_colour
from ..workbook import number_format
from .text import FAINT, Box, Paragraph, pixels, rgb, set_font, write

GRID = "#e1e4e9"


def add_bars(slide: Any, box: Box, picture: Bars) -> None:
    values = [bar.value for bar in picture.bars]
    data = CategoryChartData(number_format(picture.format, values))
    data.categories = [_label(bar.name) for bar in picture.bars]
    data.add_series(_label(picture.title), values)
    chart = _add(slide, box, XL_CHART_TYPE.BAR_CLUSTERED, data)
    chart.has_legend, chart.has_title = False, True
    write(chart.chart_title.text_frame, [Paragraph(picture.title, 17, bold=True)])
    chart.value_axis.visible = chart.value_axis.has_major_gridlines = False
    chart.value_axis.minimum_scale = 0 if min(values) >= 0 else None
    chart.category_axis.reverse_order = True
    chart.category_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    chart.plots[0].gap_width = 50
    (series,) = chart.series
    series.invert_if_negative, series.data_labels.show_value = False, True
    for point, bar in zip(series.points, picture.bars, strict=True):
        point.format.fill.solid()
        point.format.fill.fore_color.rgb = rgb(bar.colour)
        if bar.subject:
            write(point.data_label.text_frame, [Paragraph(bar.figure, 16)])


def add_lines(slide: Any, box: Box, given: Chart) -> None:
    """Without the intervals, for which PowerPoint has no bands."""
    data = XyChartData()
    for one in given.series:
        series = data.add_series(_label(one.name))
        for x, y in zip(*one.corners(one.y), strict=True):
            series.add_data_point(float(x), float(y))
    chart = _add(slide, box, XL_CHART_TYPE.XY_SCATTER_LINES_NO_MARKERS, data)
    chart.has_legend, chart.has_title = True, False
    chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.RIGHT, False
    for position, (series, one) in enumerate(zip(chart.series, given.series, strict=True)):
        line, is_reference = series.format.line, one.shape == "reference"
        line.color.rgb = rgb(NEUTRAL if is_reference else nth_colour(position))
        line.width, series.smooth = pixels(1.5 if is_reference else 3), False
        line.dash_style = MSO_LINE.DASH if is_reference else MSO_LINE.SOLID
    for axis, title, form, values in (
        (chart.category_axis, given.x, given.x_format, [one.x for one in given.series]),
        (chart.value_axis, given.y, given.y_format, [one.y for one in given.series]),
    ):
        write(axis.axis_title.text_frame, [Paragraph(title, 16, colour=FAINT)])
        axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
        axis.tick_labels.number_format = "0%" if form == "percent" else "General"
        axis.maximum_scale = 1 if np.isclose(np.concatenate(values).max(), 1) else None
        axis.major_gridlines.format.line.color.rgb = rgb(GRID)


def _add(slide: Any, box: Box, kind: XL_CHART_TYPE, data: Any) -> Any:
    chart = slide.shapes.add_chart(kind, *box.lengths, data).chart
    set_font(chart.font, 16)
    return chart


def _label(text: str) -> str:
    """The chart's sheet takes `=…` for a formula and `http:…` for a link, unless a space leads."""
    return printable(text if re.match(r"\w+ ", text) else f" {text}")
