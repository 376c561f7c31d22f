"""Notes and findings on a simulated survey, in which many columns have the same trouble."""

import numpy as np
import pandas as pd
import pytest

from core.data.source import Source
from core.study import inspection
from core.study.options import settings_from
from core.study.study import Study

ANSWERS = ["Strongly disagree", "Disagree", "Agree", "Strongly agree", "Banana"]
QUESTIONS = [f"q{number}" for number in range(6)]


@pytest.fixture(scope="module")
def survey():
    draw = np.random.default_rng(0)
    frame = pd.DataFrame({"town": draw.choice(["Ely", "ely ", "Rye"], 300)})
    frame["seen"] = draw.choice(["Yes", "No"], 300)
    answered = (frame["seen"] == "Yes") & (draw.random(300) < 0.8)
    for name in QUESTIONS:
        frame[name] = np.where(answered, draw.choice(ANSWERS, 300), "")
    source = Source.from_bytes("survey.csv", frame.to_csv(index=False).encode())
    return Study(source, settings_from({"target": "seen"}))


def test_like_notes_are_one_which_comes_first_and_has_one_remedy(survey):
    scales, spellings = survey.table().notes
    assert scales.endswith("Likewise q1, q2, q3 and 2 more.")
    assert spellings.startswith("town has spellings")
    assert scales.remedy_label == "Read “Banana” as missing in 6 columns"
    mended = survey.set({"reading": scales.remedy(survey.settings.reading)}).table()
    assert [column.name for column in mended.columns if column.ordered] == QUESTIONS


def test_like_findings_are_one_with_remedies_for_all(survey):
    findings = inspection.findings(survey)
    (joined,) = findings.about_roles
    assert joined.title.startswith("6 columns may")
    assert sorted(one.column for one in findings.questions) == QUESTIONS
    leave, keep = (survey.set(remedy.changes) for remedy in joined.remedies)
    assert leave.prepared().schema.names == ["town"]
    assert not inspection.findings(keep).questions
