"""`python -m core` is the command line in a checkout."""

from .cli import start

start()
