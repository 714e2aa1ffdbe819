"""Why a pose may be wrong, in the words that a result carries."""

from enum import StrEnum


class Cause(StrEnum):
    """Listed in `details.unreliable_causes`."""

    LOST = "The video has a cut, or too few points could be tracked as one rigid scene."
    DISSOLVE = "One picture fades into another."
    ZOOM = "The picture grows with no parallax, so a zoom cannot be told from a push."
    SKY = "Nearly all texture is far away, so translation may be missed."
    SCALE = "Nothing near stayed in view, so the scale may change along the path."
    SUBJECT = "Only one object shows parallax, and it may be moving by itself."
    LENS = "The video does not fit its `intrinsics`. Correct them, or leave them out."
    TWO_SCENES = "Two large parts of the picture move differently. If one is a border, crop it."
