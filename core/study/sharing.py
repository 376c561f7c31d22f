"""The current tree as a file, in any format. It needs no table."""

import re
from dataclasses import replace
from datetime import date

from ..analysis.comparison.summary import ComparisonSummary
from ..export.formats import FORMATS
from ..export.self_check import Checks, check_exports
from ..settings import Settings
from . import saving
from .document import Document
from .results import result
from .study import Study

_SHAPING = tuple(
    name for name in Settings.model_fields if name not in ("alternatives", "comparison")
)
_NAMES = {
    "html": "report",
    "xlsx": "segments",
    "pptx": "slides",
    "rules": "rules",
    "csv": "rules",
    "sklearn": "refit",
}


def exported(document: Document, name: str) -> bytes:
    """`name` is one of the `FORMATS`. The choices are those of `settings.sharing`."""
    return written(
        document,
        name,
        saving.fitted_tree(document).evidence.comparison,
        document.data,
        date.today(),
    )


def file_name(document: Document, name: str) -> str:
    return download_name(document, _NAMES.get(name, "tree") + FORMATS[name].suffix)


def download_name(document: Document, ending: str, stem: str = "") -> str:
    """`telco_Simple_rules.txt`. The name of a lone tree that was never renamed is left out."""
    settings = document.settings
    is_named = settings.alternatives or settings.name != Settings().name
    tree = re.sub(r"\W+", "_", settings.name).strip("_") if is_named else ""
    return "_".join(filter(None, [stem or document.data.stem, tree, ending]))


def lost_comparison(document: Document) -> bool:
    """Whether the project came with a comparison that no longer describes the tree."""
    saved = document.saved and document.saved.models.get(document.settings.name)
    return bool(
        saved and saved.evidence.comparison and not saving.fitted_tree(document).evidence.comparison
    )


@result("Writing the file", *saving.FITTED_FROM, *_SHAPING, each=str)
def written(
    document: Document, name: str, comparison: ComparisonSummary | None, *record: object
) -> bytes:
    """`record` is only for the key: what else the file shows that is not a setting."""
    fitted = saving.own_tree(document)
    evidence = fitted.evidence.model_copy(update={"comparison": comparison})
    return FORMATS[name].content(replace(fitted, evidence=evidence))


@result("Running the exports on your rows", Study.model)
def self_check(study: Study) -> Checks:
    rows = len(study.table().frame)
    return check_exports(study.model(), study.source, study.settings.reading, rows)
