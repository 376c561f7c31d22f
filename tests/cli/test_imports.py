"""Commands start fast because they leave the heaviest libraries alone."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIT = """
import sys
from core.cli import main
main(["fit", "core/data/examples/iris.csv"])
print(sorted({"sklearn", "streamlit", "duckdb", "scipy.stats"} & set(sys.modules)))
"""


def test_a_fit_imports_no_library_that_it_does_not_use():
    done = subprocess.run([sys.executable, "-c", FIT], cwd=ROOT, capture_output=True, check=True)
    assert done.stdout.splitlines()[-1] == b"[]"
