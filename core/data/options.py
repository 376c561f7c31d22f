"""What a user can overrule about how a file is read. None leaves it to the reader."""

from core.types import Frozen


class ReadOptions(Frozen):
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
