"""Types that every layer uses."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

LARGEST_AXIS = 1e150
"""Charts leave out larger values: Plotly cannot lay out an axis that reaches much further."""


class Frozen(BaseModel):
    """An immutable, validated value that can be saved as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings")

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        return self.model_validate({**dict(self), **changes})

    @property
    def key(self) -> str:
        """Text that is equal for equal values, for use in cache keys."""
        return self.model_dump_json()
