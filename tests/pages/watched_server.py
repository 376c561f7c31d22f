"""Plain `streamlit run app.py`, with short waits and room for two, that reports on itself.

`python watched_server.py PORT REPORT` keeps in the file REPORT what the server holds.
A link with the parameter `fail` makes the page fail, as a bug would.
"""

import gc
import json
import runpy
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))


def main(port, report):
    from streamlit.runtime import Runtime

    from core.data.source import Source
    from core.runtime import limits
    from core.study import link
    from pages.widgets import server

    limits.PUBLIC = replace(limits.PUBLIC, visitors=2, away_seconds=0.5)
    server.SWEEP_SECONDS = 0.2
    opening = link.from_params
    link.from_params = lambda params: {}["detail"] if "fail" in params else opening(params)
    sweep, spilled = server.sweep, []
    tempfile.SpooledTemporaryFile.rollover = lambda file: spilled.append(file)

    def sweep_and_report():
        sweep()
        if not (asked := Path(f"{report}.asked")).exists():
            return
        gc.unfreeze()  # Only to see every object: nothing is collected here.
        held = {
            "tables": [o.name for o in gc.get_objects() if type(o) is Source and not o.example],
            "uploads": sum(map(len, Runtime.instance().uploaded_file_mgr.file_storage.values())),
            "spilled": len(spilled),
        }
        gc.freeze()
        Path(report).write_text(json.dumps(held))
        asked.unlink()

    server.sweep = sweep_and_report
    sys.argv = ["streamlit", "run", str(ROOT / "app.py"), f"--server.port={port}"]
    runpy.run_module("streamlit", run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
