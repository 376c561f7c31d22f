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

_ABOUT, _STRATA = b"treelens.sample", b"treelens.strata"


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
    """For each stratum, the table's rows for each row that was drawn."""

    @property
    def is_weighted(self) -> bool:
        return len(self.stands_for) > 1

    @property
    def note(self) -> str:
        said = f"These rows are a sample: {self.rows:,} of the table's {self.all_rows:,}."
        if self.is_weighted:
            said += (
                f" Rare classes of {listing(self.draw.classes)} were drawn more often, and rates "
                "and scores are weighted back."
            )
        return said


@dataclass(frozen=True, eq=False)
class Drawn:
    sample: Sample
    strata: NDArray[np.uint8]
    """Each row's."""

    def weights(self, rows: int) -> Floats | None:
        """They average 1, which is also the weight of any `rows` beyond the sample's own."""
        if not self.sample.is_weighted:
            return None
        own = np.take(self.sample.stands_for, self.strata)
        return np.append(own / own.mean(), np.ones(rows - len(own)))

    @property
    def metadata(self) -> dict[bytes, bytes]:
        return {_ABOUT: self.sample.key.encode(), _STRATA: b64encode(self.strata.tobytes())}

    @staticmethod
    def of(file: BinaryIO) -> "Drawn | None":
        """None for any file but a sample's."""
        if file.read(6) != b"ARROW1":
            return None
        try:
            reader = pa.ipc.open_file(file)
            found = reader.schema.metadata or {}
            sample = Sample.model_validate_json(found[_ABOUT])
            strata = np.frombuffer(b64decode(found[_STRATA]), np.uint8)
            # Another program may have kept the metadata, and changed the rows.
            rows = sum(len(reader.get_batch(n)) for n in range(reader.num_record_batches))
        except (KeyError, ValueError, OSError, pa.ArrowException):
            return None
        fits = len(strata) == sample.rows == rows and strata.max() < len(sample.stands_for)
        return Drawn(sample, strata) if fits else None
