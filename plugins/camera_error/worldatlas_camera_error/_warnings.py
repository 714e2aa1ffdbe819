"""The warnings of the camera metrics. Each asks the user to do something."""

from worldatlas_core import WarningCode

WARNINGS = [
    WarningCode(
        "benchmark_quirk",
        "The camera did what was asked, but the benchmark's formula gives it a low score.",
        "Score with --policies strict.",
    ),
    WarningCode(
        "dropped_tokens",
        "The benchmark does not know some of the requested words, and scored only the others.",
        "Check the spelling of `details.dropped_tokens`, or score with --policies strict.",
    ),
    WarningCode(
        "frame_count_mismatch",
        "The frame counts do not fit the actions or the video, so the moves were spread over it.",
        "Give one count for each action, and make them add up to the video's frames.",
    ),
    WarningCode(
        "ignored_action_files",
        "An action file is missing or broken, or a line of the generation records is.",
        "Fix the file that `details.ignored_action_files` names.",
    ),
    WarningCode(
        "too_few_frames",
        "Some requested moves last less than a frame, and were not scored.",
        "Score more frames, or list fewer moves.",
    ),
    WarningCode(
        "unpaired_poses",
        "Over 10% of the frames lack a ground-truth or an estimated pose, and were not scored.",
        "Give poses for the whole video.",
    ),
    WarningCode(
        "provisional_ranges",
        "The benchmark's ranges for turning pose errors into a score are outdated.",
        "Do not publish this score. Report the raw errors, or run `worldatlas calibrate`.",
    ),
]
