"""How much one person may ask for, on their own machine and on a public server."""

import os
from dataclasses import dataclass

from ..errors import OverLimit

PUBLIC_VARIABLE = "TREELENS_PUBLIC"
LOOPBACK = "127.0.0.1"
MB = 1_000_000


@dataclass(frozen=True)
class Limits:
    file_bytes: int
    unpacked_bytes: int
    rows: int
    columns: int
    cells: int
    classes: int
    levels: int
    job_seconds: float | None
    cache_bytes: int
    """Memory for a visitor's earlier results, beyond the latest of each kind."""
    visitor_bytes: int | None
    """Memory for all of one visitor's results. A tree and those of its folds may take half."""
    server_bytes: int | None
    """Memory for all visitors' results together."""
    working_bytes: int | None
    """Memory for the large steps that are being computed at one time."""
    download_bytes: int | None
    visitors: int | None
    away_seconds: float
    """How long a visitor's data waits for a lost connection to come back."""


LOCAL = Limits(
    file_bytes=8_000 * MB,
    unpacked_bytes=8_000 * MB,
    rows=50_000_000,
    columns=5_000,
    cells=1_000_000_000,
    classes=200,
    levels=60_000,
    job_seconds=None,
    cache_bytes=1_000 * MB,
    visitor_bytes=None,
    server_bytes=None,
    working_bytes=None,
    download_bytes=None,
    visitors=None,
    away_seconds=300,
)
PUBLIC = Limits(
    file_bytes=20 * MB,
    unpacked_bytes=50 * MB,
    rows=100_000,
    columns=200,
    cells=3_000_000,
    classes=30,
    levels=5_000,
    job_seconds=60,
    cache_bytes=100 * MB,
    visitor_bytes=400 * MB,
    server_bytes=1_000 * MB,
    working_bytes=1_000 * MB,
    download_bytes=100 * MB,
    visitors=50,
    away_seconds=60,
)


def is_public() -> bool:
    """Whether this process is a public server."""
    return os.environ.get(PUBLIC_VARIABLE, "").lower() not in ("", "0", "false", "no")


def limits() -> Limits:
    """The limits in force in this process."""
    return PUBLIC if is_public() else LOCAL


def out_of_memory(advice: str) -> OverLimit:
    """The error for a result that exceeds a visitor's memory. `advice` is the first remedy."""
    megabytes = (limits().visitor_bytes or 0) // MB
    return OverLimit(
        f"This does not fit in the {megabytes:,} MB that this server gives a visitor. {advice}, "
        "or run Treelens on your own machine."
    )


def check_download_size(size: int, most_bytes: int | None) -> None:
    """Refuse a file of about `size` bytes, if that is over the limit."""
    if most_bytes is not None and size > most_bytes:
        raise OverLimit(
            f"The file would take about {size // MB:,} MB, and this server allows "
            f"{most_bytes // MB:,}. Use fewer rows or shorter names, or run Treelens on your own "
            "machine."
        )
