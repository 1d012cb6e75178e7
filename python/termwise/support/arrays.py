"""Array types used across the package."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Codes = NDArray[np.int32]
Mask = NDArray[np.bool_]
Column = NDArray[Any]
