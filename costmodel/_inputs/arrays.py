"""The types of the arrays that hold a value for each of many episodes, calls or points of a grid."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Numbers = float | Floats
"""One number for them all, or one for each."""
