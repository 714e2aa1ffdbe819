"""Why a pose may be wrong, in the words that a result carries."""

from enum import StrEnum


class Cause(StrEnum):
    """Listed in `details.unreliable_causes`."""

    LOST = "The picture was cut, or too little of it could be followed as a solid scene."
    DISSOLVE = "One picture fades into another."
    ZOOM = "The picture grows with no sign of depth, so a zoom cannot be told from a push."
    SKY = "Nearly all texture is far away, so travel may be missed."
    SCALE = "Nothing near stayed in view, so lengths before and after may differ in scale."
    LONG_LENS = "A much longer lens fits better, and gives another turn. Give `intrinsics`."
    SUBJECT = "One object alone suggests travel, and it may be moving by itself."
    TWO_SCENES = "Two large parts of the picture move differently. If one is a border, crop it."
