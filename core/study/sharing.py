"""The tree in hand as a file, in any format. It needs no table."""

from datetime import date

from ..analysis.comparison.summary import ComparisonSummary
from ..export.formats import FORMATS
from ..export.handover import Handover
from ..export.self_check import Checks, check_exports
from ..settings import Settings
from . import saving, segments
from .results import result
from .study import Study

_SHAPING = tuple(name for name in Settings.model_fields if name not in ("alternatives", "contest"))
_NAMES = {
    "html": "report",
    "xlsx": "segments",
    "rules": "rules",
    "csv": "rules",
    "sklearn": "refit",
}


def handover(study: Study) -> Handover:
    return _handover(study, saving.evidence(study).comparison)


def exported(study: Study, name: str) -> bytes:
    """`name` is one of the `FORMATS`. The choices are those of `settings.sharing`."""
    return written(study, name, saving.evidence(study).comparison, study.data, date.today())


def file_name(study: Study, name: str) -> str:
    return f"{study.data.stem}_{_NAMES.get(name, 'tree')}{FORMATS[name].suffix}"


def lost_comparison(study: Study) -> bool:
    """Whether the project came with a comparison that no longer describes the tree."""
    saved = study.saved and study.saved.models.get(study.settings.name)
    return bool(saved and saved.evidence.comparison and not saving.evidence(study).comparison)


@result("Writing the file", saving.saved_model, segments.table, *_SHAPING, each=str)
def written(
    study: Study, name: str, comparison: ComparisonSummary | None, *record: object
) -> bytes:
    """`record` is what else the file tells that is no setting."""
    return FORMATS[name].content(_handover(study, comparison))


@result("Running the exports on your rows", Study.model)
def self_check(study: Study) -> Checks:
    assert study.source
    rows = len(study.table().frame)
    return check_exports(study.model(), study.source, study.settings.reading, rows)


def _handover(study: Study, comparison: ComparisonSummary | None) -> Handover:
    evidence, data = saving.saved_model(study).evidence, study.data
    evidence = evidence.model_copy(update={"comparison": comparison})
    files = [file.name for file in data.parts or [data]]
    sampling = data.sample.note if data.sample else ""
    return Handover(
        segments.table(study), study.settings, evidence, files, data.digest, data.example, sampling
    )
