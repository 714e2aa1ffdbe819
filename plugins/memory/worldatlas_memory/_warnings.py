"""Plain words for the warnings of `revisit`."""

from worldatlas_core import WarningCode

NO_RETURN = WarningCode(
    "no_return",
    "A return was asked for, but the video does not leave a view and come back to it.",
    "Watch the video: it stays still, stays away, or no longer shows the same place.",
)
SHORT_TRIP = WarningCode(
    "short_trip",
    "The camera turned away less, or came less of the way back, than was asked.",
    "Check the camera's control. details.likeness is the score without this penalty.",
)

WARNINGS = [NO_RETURN, SHORT_TRIP]
