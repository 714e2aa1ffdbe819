"""Where the benchmark cuts a video into one segment for each requested move."""

import itertools
from collections.abc import Sequence


def equal_intervals(move_count: int, pose_count: int) -> list[int]:
    """The first pose of each segment, then the last pose. Early segments get the spare steps."""
    each, left_over = divmod(pose_count - 1, move_count)
    return [index * each + min(index, left_over) for index in range(move_count + 1)]


def by_frame_counts(counts: Sequence[int], pose_count: int) -> list[int]:
    """As `equal_intervals`, in proportion to the number of frames that each move was given."""
    total, ends = sum(counts), [0]
    for elapsed in itertools.accumulate(counts[:-1]):
        ends.append(min(max(round(elapsed / total * pose_count), ends[-1] + 1), pose_count - 1))
    return [max(end - 1, 0) for end in [*ends, pose_count]]
