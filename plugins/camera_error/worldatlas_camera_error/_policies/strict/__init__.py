"""The default policies. docs/camera-error.md has their formulas."""

from typing import Any

from worldatlas_core import Policy

from .either import Strict
from .intent import StrictIntent
from .pose import StrictPose

STRICT_POLICIES: list[type[Policy[Any, Any]]] = [Strict, StrictIntent, StrictPose]
