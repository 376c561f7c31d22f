import pandas as pd
import pytest

from core.data.source import Source
from core.settings import Settings
from core.study.study import Study


@pytest.fixture(scope="session")
def opened():
    """`opened(frame, test_size=0)` is a study of a frame, or of a dict of columns."""

    def study(frame, **preparation):
        source = Source.from_bytes("table.csv", pd.DataFrame(frame).to_csv(index=False).encode())
        return Study(source, Settings(preparation=preparation))

    return study
