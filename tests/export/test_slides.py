"""The slides, read back with their library."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook
from pptx import Presentation

from benchmarks.drift import churn
from tests.fitted_trees import exported, grown


def slides(content):
    return list(Presentation(io.BytesIO(content)).slides)


def chart_of(slide):
    return next(shape.chart for shape in slide.shapes if shape.has_chart)


def chart_cells(content):
    files = zipfile.ZipFile(io.BytesIO(content))
    books = [io.BytesIO(files.read(name)) for name in files.namelist() if name.endswith(".xlsx")]
    assert books
    return [cell for book in books for row in load_workbook(book).active for cell in row]


def all_text(content):
    """The text and the values of the slides, their charts and the sheets behind those."""
    files = zipfile.ZipFile(io.BytesIO(content))
    parts = [files.read(name).decode() for name in files.namelist() if name.endswith(".xml")]
    cells = [str(cell.value) for cell in chart_cells(content)]
    return re.sub("<[^>]*>", " ", " ".join(parts)) + " ".join(cells)


def test_the_slides_hold_the_rows_figures_and_no_picture():
    table = churn(np.random.default_rng(0), 1000)
    study = grown(table, preparation__test_size=0.3, leaves=3, title="Who leaves")
    model, train, test = study.model(), study.rows("training"), study.rows("test")
    content = exported(study, "pptx")
    first, tree, segments, gains, _ = slides(content)
    assert first.shapes.title.text == "Who leaves"
    assert not [name for name in zipfile.ZipFile(io.BytesIO(content)).namelist() if "media" in name]

    rates = pd.Series(train.y).groupby(model.tree.apply(train.X)).mean()
    expected = sorted([*rates, train.y.mean()], reverse=True)
    assert chart_of(first).series[0].values == pytest.approx(expected)
    drawn = " ".join(tree.element.xpath(".//a:t/text()"))
    listed = " ".join(segments.element.xpath(".//a:tbl//a:t/text()"))
    assert all(f"{rate:.1%}" in text for rate in rates for text in (drawn, listed))
    hits = pd.Series(test.y).groupby(model.tree.apply(test.X)).sum()
    captured = hits[rates.sort_values(ascending=False).index].cumsum() / hits.sum()
    assert list(chart_of(gains).series[0].values) == pytest.approx([0, *captured], abs=1e-4)


def test_what_the_report_withholds_is_nowhere_in_the_file():
    pay = [100] * 20 + [300] * 20 + [777] * 20 + [98765]
    towns = ["Hull"] * 20 + ["Leeds"] * 20 + ["York"] * 20 + ["Quiet Lane"]
    study = grown(pd.DataFrame({"town": towns, "pay": pay}), preparation__task="regression")
    secrets = ("98,?765", "Quiet")
    everything, text = (all_text(exported(study, "pptx", least)) for least in (1, 5))
    assert all(re.search(secret, everything) for secret in secrets)
    assert not any(re.search(secret, text) for secret in secrets)


@pytest.mark.parametrize("text", ["=1+1", "http://a.example", "<r><t>&</r>"])
def test_users_text_stays_text(text):
    frame = pd.DataFrame({f"{text}\x01": [1, 2] * 20, "y": [text, "b"] * 20})
    study = grown(frame, title=text, notes=text, terms__unit=text)
    study = study.set({"segment_names": study.model().naming(1, text)})
    content = exported(study, "pptx")
    assert slides(content)[0].shapes.title.text == text
    cells = chart_cells(content)
    assert any(text in str(cell.value) for cell in cells)
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
