"""The errors that users are meant to see."""

import re

_PASSWORD = re.compile(
    r"(password=)(?:'[^']*+'|[^\s&]++)|(\w://?[^\s/:@]{0,99}+:)\S{0,200}(?=@)", re.I
)


class UserError(ValueError):
    """Bad input. The message is one plain line that names the cause and says what to do."""


class OverLimit(UserError):
    """A computation needs more time or memory than the server allows. Trying again is no use."""


def without_passwords(message: str) -> str:
    """For words that may quote a database's address."""
    return _PASSWORD.sub(r"\1\2…", message)
