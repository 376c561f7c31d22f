"""What a sample knows of the table that it was drawn from.

It travels in the metadata of the Arrow file that holds the sample's rows, so that any copy of that
file is still a sample, with its weights. It says nothing of where the table is.
"""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import FiniteFloat, PositiveInt

from ..types import Floats, Frozen
from ..wording import listing

_SAMPLE_KEY, _STRATA_KEY = b"treelens.sample", b"treelens.strata"


class Draw(Frozen):
    """How to draw a sample. On the same table, it gives the same rows."""

    size: PositiveInt
    classes: tuple[str, ...] = ()
    """The columns whose rare values are drawn more often than their share."""
    above: FiniteFloat | None = None
    """If set, the classes of the first are its values above this, and the rest."""
    group: tuple[str, ...] = ()
    """Rows that are equal in these columns are drawn together."""


class Sample(Frozen):
    draw: Draw
    rows: PositiveInt
    all_rows: PositiveInt
    stands_for: tuple[FiniteFloat, ...]
    """For each stratum, the sampling weight: the table's rows for each row that was drawn."""

    @property
    def is_weighted(self) -> bool:
        return len(self.stands_for) > 1

    @property
    def note(self) -> str:
        text = f"These rows are a sample: {self.rows:,} of the table's {self.all_rows:,}."
        if self.is_weighted:
            text += (
                f" Rare classes of {listing(self.draw.classes)} were drawn more often, and rates "
                "and scores are weighted back."
            )
        return text


@dataclass(frozen=True, eq=False)
class Drawn:
    """A sample's description, together with its rows' strata."""

    sample: Sample
    strata: NDArray[np.uint8]
    """The stratum of each row."""

    def weights(self, rows: int) -> Floats | None:
        """Return the sampling weights of this many rows, or None if there is only one stratum.

        They average 1. Rows after the sample's own, from a test file, have a weight of 1.
        """
        if not self.sample.is_weighted:
            return None
        weights = np.take(self.sample.stands_for, self.strata)
        return np.append(weights / weights.mean(), np.ones(rows - len(weights)))

    @property
    def metadata(self) -> dict[bytes, bytes]:
        return {
            _SAMPLE_KEY: self.sample.key.encode(),
            _STRATA_KEY: b64encode(self.strata.tobytes()),
        }

    @staticmethod
    def of(file: BinaryIO) -> "Drawn | None":
        """Read the description from a file's metadata. Returns None if it is not a sample."""
        if file.read(6) != b"ARROW1":
            return None
        try:
            reader = pa.ipc.open_file(file)
            metadata = reader.schema.metadata or {}
            sample = Sample.model_validate_json(metadata[_SAMPLE_KEY])
            strata = np.frombuffer(b64decode(metadata[_STRATA_KEY]), np.uint8)
            # Another program may have kept the metadata, and changed the rows.
            rows = sum(len(reader.get_batch(n)) for n in range(reader.num_record_batches))
        except (KeyError, ValueError, OSError, pa.ArrowException):
            return None
        is_intact = len(strata) == sample.rows == rows and strata.max() < len(sample.stands_for)
        return Drawn(sample, strata) if is_intact else None
