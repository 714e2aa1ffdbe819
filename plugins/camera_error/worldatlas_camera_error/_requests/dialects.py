"""Other projects' words for camera moves."""

from typing import Literal, TypeAlias

Dialect: TypeAlias = Literal["worldatlas", "vbench", "gameworld", "gamecraft", "worldplay"]
