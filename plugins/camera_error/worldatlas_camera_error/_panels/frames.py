"""Numbers poses as the player numbers frames: by their place in the source video."""

from collections.abc import Sequence
from typing import Self

import attrs

from worldatlas_core import Scored


@attrs.frozen
class Numbering:
    """What to call each pose of a path."""

    numbers: Sequence[int]
    noun: str
    """`frame`, or `pose` if there is no video or its frames do not match the poses."""
    frame_count: int

    @classmethod
    def of(cls, scored: Scored, pose_count: int) -> Self:
        if scored.video and scored.video.frame_count == pose_count:
            return cls(scored.video.frame_indices, "frame", pose_count)
        frame_count = scored.video.frame_count if scored.video else pose_count
        return cls(range(pose_count), "pose", frame_count)

    def frames(self, first: int, count: int) -> list[int]:
        """The frame inside the window of each of some poses, which span the video evenly."""
        scale = (self.frame_count - 1) / max(len(self.numbers) - 1, 1)
        return [round(scale * pose) for pose in range(first, first + count)]

    def span(self, first: int, last: int) -> str:
        return f"{self.numbers[first]}\N{EN DASH}{self.numbers[last]}"


def fits_timeline(scored: Scored, pose_count: int) -> bool:
    """Whether a value for each pose can be laid along the player's frames."""
    return scored.video is None or scored.video.frame_count == pose_count
