"""The installed `treelens` command, which run.py also starts."""

import sys
from pathlib import Path


def main() -> None:
    # The pages import the code as `core`, and must find the very modules that the command has.
    sys.path.insert(0, str(Path(__file__).parent))
    from core import cli

    cli.start()


if __name__ == "__main__":
    main()
