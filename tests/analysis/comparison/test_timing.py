import subprocess
import sys
from pathlib import Path

# The clock counts the loaded modules, so a fit's time is the number that it had to import.
SCRIPT = """
import sys, types
from core.analysis.comparison import rivals
from core.analysis.comparison.rival_settings import RivalSettings
from core.study import link

rivals.time = types.SimpleNamespace(
    perf_counter=lambda: sum(name.startswith("sklearn") for name in list(sys.modules))
)
study = link.from_params({"example": "iris"})
train = study.rows("training")
for kind in ("linear_model", "kernel_svm", "sklearn_tree", "boosting", "forest"):
    rows = train.row_ids.argsort()
    print(rivals.fit_rival(RivalSettings.of(kind, study.settings), train, rows).info.seconds)
"""


def test_the_time_to_fit_leaves_out_importing_the_library():
    root = Path(__file__).parents[3]
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=root, text=True)
    assert printed.split() == ["0"] * 5
