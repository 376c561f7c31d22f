import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest tests start first, so that the workers finish together."""
    items.sort(key=lambda item: item.path.parent.name != "browser")


def pytest_collection_finish():
    """The libraries' objects live for ever, so later garbage collections need not walk them."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _work_folder(tmp_path_factory):
    """No test, and no server that one starts, touches the user's own kept work."""
    os.environ["TREELENS_WORK"] = str(tmp_path_factory.mktemp("work"))


@pytest.fixture(scope="session")
def cases():
    """The folder of small tables that break other tree tools."""
    return ROOT / "tests" / "cases"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real public tables, which cannot be shipped with the project."""
    folder = Path(os.environ.get("TREELENS_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public tables are absent; TREELENS_TEST_DATA names their folder")
    return folder
