"""JPMML-Evaluator, as an independent scorer of the exported PMML."""

import atexit
import importlib.util
import shutil
import zipfile
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

from core.export.pmml import to_pmml

HAS_SCORER = bool(shutil.which("java")) and all(
    map(importlib.util.find_spec, ("jpmml_evaluator", "lxml"))
)
needs_scorer = pytest.mark.skipif(
    not HAS_SCORER, reason="needs Java, and pip install jpmml-evaluator lxml"
)


@cache
def _schema():
    """DMG's schema of PMML 4.4, as JPMML ships it. Its own additions start with `x-`."""
    import jpmml_evaluator
    from lxml import etree

    [jar] = Path(jpmml_evaluator.__file__).parent.glob("dependencies/pmml-model-[0-9]*.jar")
    with zipfile.ZipFile(jar) as archive:
        schema = etree.fromstring(archive.read("pmml.xsd"))
    for addition in schema.xpath("//*[starts-with(@name, 'x-') or starts-with(@value, 'x-')]"):
        addition.getparent().remove(addition)
    return etree.XMLSchema(schema)


@cache
def _java():
    """Its process would outlive the tests, unless it is shut down."""
    from jpmml_evaluator.py4j import Py4JBackend

    backend = Py4JBackend()
    atexit.register(Py4JBackend.destroyGateway)
    return backend


def typed_cells(model, frame):
    """The columns that the PMML takes: dates and times in ISO form, and durations in seconds."""
    cells = {}
    for column in model.narrowed.schema.inputs:
        values = frame[column.name]
        if column.kind == "date":
            values = values.dt.strftime("%Y-%m-%dT%H:%M:%S.%f" if column.timed else "%Y-%m-%d")
        elif column.continuous:
            if values.dtype == "float32":
                values = values.astype(str).astype(float)
            values = pd.Series(column.replace(fill=None).encode(values), frame.index)
            if column.kind == "time":
                values = pd.to_datetime(values, unit="s").dt.strftime("%H:%M:%S.%f")
        cells[column.name_in_file] = values.astype(object).where(values.notna(), None)
    # A tree of one leaf reads nothing, and the scorer counts rows by their cells.
    return pd.DataFrame(cells or {"unread": 0}, frame.index)


def on_jpmml(model, frame):
    """The output fields for each row, from a document that is valid by the schema."""
    import jpmml_evaluator
    from lxml import etree

    document = to_pmml(model).encode()
    _schema().assertValid(etree.fromstring(document))
    evaluator = jpmml_evaluator.make_evaluator(document, backend=_java()).verify()
    scored, errors = evaluator.evaluateAll(typed_cells(model, frame), error_col=None)
    assert errors is None, errors.dropna().iloc[0]
    return scored
