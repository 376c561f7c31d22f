"""The installed `treelens` command, which run.py also starts."""

import sys
from pathlib import Path


def main() -> None:
    # As under `streamlit run`, the code is imported as `core`, the name in the kernels' cache.
    sys.path.insert(0, str(Path(__file__).parent))
    from core import cli

    cli.start()


if __name__ == "__main__":
    main()
