"""The errors that users are meant to see."""


class UserError(ValueError):
    """Bad input. The message is one plain line that names the cause and says what to do."""


class OverLimit(UserError):
    """A computation needs more time or memory than the server allows. Trying again is no use."""
