"""Plain words for the warnings of the camera metrics."""

from worldatlas_core import WarningCode

AMBIGUOUS_ACTION = WarningCode(
    "ambiguous_action",
    "The request has words that other projects read differently, such as `left` beside a key.",
    "Write `move_left` or `pan_left`, or set camera_error.action_dialect.",
)
BENCHMARK_QUIRK = WarningCode(
    "benchmark_quirk",
    "The camera did what was asked, but the benchmark's formula gives it a low score.",
    "Score with --policies strict.",
)
CONVENTION_SUSPECT = WarningCode(
    "convention_suspect",
    "The camera's path fits badly as its pose file was read, and well in another convention.",
    "Use the settings in `details.suggested_settings`, unless the camera did go the wrong way.",
)
INTRINSICS_SUSPECT = WarningCode(
    "intrinsics_suspect",
    "The `intrinsics` put the lens's centre far from the middle of the picture.",
    "Scale them as the video was scaled, or leave them out.",
)
POSE_COUNT_MISMATCH = WarningCode(
    "pose_count_mismatch",
    "A pose file has more or fewer poses than the video has frames.",
    "If true pose i belongs to frame i, set camera_error.gt_pairing=per_frame.",
)

WARNINGS = [
    AMBIGUOUS_ACTION,
    BENCHMARK_QUIRK,
    CONVENTION_SUSPECT,
    INTRINSICS_SUSPECT,
    POSE_COUNT_MISMATCH,
    WarningCode(
        "dropped_tokens",
        "The benchmark does not know some of the requested moves, and scored only the others.",
        "Set camera_error.action_dialect, or score with --policies strict, which knows more.",
    ),
    WarningCode(
        "ignored_action_files",
        "An action file, or a line of the generation records, is not a JSON object.",
        "Mend the file that `details.ignored_action_files` names.",
    ),
    WarningCode(
        "no_motion",
        "The camera stood still, although it was asked to move.",
        "Watch the video. If its poses come from a file, check camera_error.pose_scale.",
    ),
    WarningCode(
        "too_few_frames",
        "Some requested moves last less than a frame, and were not judged.",
        "Score more frames, or list fewer moves.",
    ),
    WarningCode(
        "pose_scale_unset",
        "The poses are in an unknown unit, and the score depends on how far the camera went.",
        "Set camera_error.pose_scale to 1 / (2 x the distance of the nearest surfaces).",
    ),
    WarningCode(
        "unpaired_poses",
        "The true poses cover only a part of the video, and the rest was left out.",
        "Give true poses for the whole video.",
    ),
    WarningCode(
        "provisional_ranges",
        "The ranges that turn pose errors into a score are outdated ones of the benchmark.",
        "Do not publish this score. Report the raw errors, or run `worldatlas calibrate`.",
    ),
    WarningCode(
        "unreliable",
        "The camera's path could not be recovered with confidence in some frames.",
        "Watch those frames. The report, and `details.unreliable_causes`, say why.",
    ),
]
