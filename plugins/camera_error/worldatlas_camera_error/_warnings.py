"""Plain words for the warnings of the camera metrics."""

from worldatlas_core import WarningCode

WARNINGS: list[WarningCode] = []
