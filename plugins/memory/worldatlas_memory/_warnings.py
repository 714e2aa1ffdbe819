"""Plain words for the warnings of `revisit` and `drift`."""

from worldatlas_core import WarningCode

NO_RETURN = WarningCode(
    "no_return",
    "A return was asked for, but the camera never left a view and came back to it.",
    "Watch the video. If it does come back, check the camera's path in the report.",
)
SHORT_TRIP = WarningCode(
    "short_trip",
    "The camera turned away less, or came less of the way back, than was asked.",
    "Read details.likeness for the score before this was taken off.",
)
BLANK_FRAMES = WarningCode(
    "blank_frames",
    "Some frames are all of one colour, which counts as decay.",
    "If it fades in or out by design, leave that part out with frames.start or frames.count.",
)
NOT_FOLLOWED = WarningCode(
    "not_followed",
    "Many frames share nothing with the next, so changes of colour and contrast may be missed.",
    "Watch the video for noise or cuts, and lower frames.stride if you raised it.",
)
STANDS_STILL = WarningCode(
    "stands_still",
    "The picture stands still for part of the video, and that part earns nothing.",
    "If a pause was wanted, put `fixed` at that place in the sample's camera_path.",
)

WARNINGS = [NO_RETURN, SHORT_TRIP, BLANK_FRAMES, NOT_FOLLOWED, STANDS_STILL]
