"""Set up Treelens in .venv, then run it or its tests. Needs only Python and, once, a network.

python3 run.py [ARGUMENTS]        the dashboard, or any `treelens` command
python3 run.py test [ARGUMENTS]   the tests, with any arguments for pytest
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = Path(os.environ.get("TREELENS_VENV", ROOT / ".venv")).absolute()
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALLED = VENV / "treelens-installed.txt"


def requirements(*, testing: bool) -> list[str]:
    import tomllib  # Here, so that an older Python gets as far as being told so.

    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extra = project["optional-dependencies"]["test"] if testing else []
    return [line for line in lines + extra if line.strip() and not line.startswith("#")]


def step(title: str, advice: str, *command: str | Path) -> None:
    """Talks on standard error, as standard output may be a command's CSV or JSON."""
    print(title, file=sys.stderr, flush=True)
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=False).returncode:
        sys.exit(f"That failed. {advice}")


def install(wanted: list[str]) -> None:
    """Install what has not been installed yet. A start that needs nothing new needs no network."""
    if not (PYTHON.exists() and INSTALLED.exists()):
        advice = "On Debian and Ubuntu, install python3-venv first."
        step(f"Making {VENV}", advice, sys.executable, "-m", "venv", VENV)
        INSTALLED.write_text("", encoding="utf-8")
    if not set(wanted) <= set(INSTALLED.read_text(encoding="utf-8").splitlines()):
        pip = (PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
        title = "Installing the libraries. This happens once, and takes a minute or two."
        advice = (
            "If pip could not connect, check the network and run this again. If it found no "
            "version, or tried to compile one, see the platforms in docs/hosting.md."
        )
        step(title, advice, *pip, "--prefer-binary", *wanted)
        INSTALLED.write_text("\n".join(wanted), encoding="utf-8")


def become(*arguments: str | Path) -> None:
    """Hand over to the environment's Python, so that signals and the exit status are its own."""
    command = [str(part) for part in (PYTHON, *arguments)]
    if os.name == "nt":  # There, exec would give the prompt back while the command still runs.
        child = subprocess.Popen(command)
        # Ctrl+C reaches the child too, which then stops in its own way.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(child.wait())
    os.execv(PYTHON, command)


def main(arguments: list[str]) -> None:
    if not (3, 11) <= sys.version_info < (3, 15):
        sys.exit(f"Treelens needs Python 3.11 to 3.14, and this is {sys.version.split()[0]}.")
    if sysconfig.get_platform() == "win-arm64":
        sys.exit("Some of the libraries are not made for Windows on ARM. Use the x64 Python there.")
    testing = arguments[:1] == ["test"]
    install(requirements(testing=testing))
    if testing:
        # Otherwise each of pytest's workers would compile the same kernels.
        warm_up = "from core.study.link import warm_up; warm_up()"
        step("Compiling the tree engine", "See the error above.", PYTHON, "-c", warm_up)
        os.chdir(ROOT)
        workers = min(4, (os.cpu_count() or 1) + 1)  # One of them mostly waits for a browser.
        by_file = ("--dist=loadfile", "--no-loadscope-reorder")
        become("-m", "pytest", f"-n={workers}", *by_file, *arguments[1:])
    else:
        become(ROOT / "launch.py", *arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
