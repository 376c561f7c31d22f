"""`python -m core` is the command line in a checkout."""

from core.cli import start

start()
