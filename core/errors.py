"""The one kind of error that users are meant to see."""


class UserError(ValueError):
    """Bad input. The message is one plain line that names the cause and says what to do."""
