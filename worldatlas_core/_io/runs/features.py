"""A video's features as text in its result, so that they go wherever the row goes."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._contract.results import Result

KEY = "features"
"""In `details`: little-endian float32, in Base64."""
_STORED = np.dtype("<f4")


def as_text(vector: NDArray[Any]) -> str:
    """Raise `ValueError` for what `features_of` would refuse."""
    return base64.b64encode(_checked(np.asarray(vector, _STORED)).tobytes()).decode()


def features_of(result: Result) -> NDArray[np.float32]:
    """Raise `ValueError` if they are missing or damaged."""
    content = base64.b64decode(str(result.details.get(KEY, "")), validate=True)
    return _checked(np.frombuffer(content, _STORED))


def _checked(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    if vector.ndim != 1 or not vector.size or not np.isfinite(vector).all():
        raise ValueError("the features are not a row of finite numbers")
    return vector
