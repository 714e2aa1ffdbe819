"""What is scored: a sample, and what decoding found out about its video."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import attrs
import numpy as np
from attrs.validators import and_, ge, gt, lt, optional
from numpy.typing import ArrayLike, NDArray

from .errors import SampleError

Frame: TypeAlias = NDArray[np.uint8]
"""Height x width x RGB, upright. Read-only, because every metric is given the same array."""

Crop: TypeAlias = tuple[int, int, int, int]
"""x, y, width and height, in pixels from the top left."""

Bars: TypeAlias = tuple[int, int, int, int]
"""Pixels at the left, top, right and bottom."""

NO_BARS: Bars = (0, 0, 0, 0)
NO_SUITE = "custom"
GROUND_TRUTH = "ground_truth"
"""The key of `details` that says which frames of the true video, and which part, were compared."""
USUAL_FPS = 16.0
"""Frames a second of a video that does not say, such as an array: the rate of Wan's models."""

STILL_WORDS = frozenset(
    {"fixed", "static", "still", "stationary", "stay", "hold", "idle", "stop"}
    | {"none", "noop", "no_op"}
)
"""The moves that ask the camera to stand still."""


@attrs.frozen(eq=False)
class Sample:
    """One video, and what its manifest says about it."""

    id: str
    path: Path | None = attrs.field(default=None, converter=attrs.converters.optional(Path))
    """A video, an image, or a folder or pattern of frames. None if it is missing or in `frames`."""
    frames: ArrayLike | None = attrs.field(default=None, kw_only=True, repr=False)
    """Frames in memory: time x height x width x RGB, uint8."""
    suite: str = attrs.field(default=NO_SUITE, kw_only=True)
    fields: Mapping[str, Any] = attrs.field(factory=dict, kw_only=True)
    """Manifest fields. From a CSV file they are text, unless written as a JSON list or object."""
    folder: Path = attrs.field(default=Path(), kw_only=True)
    """What paths in `fields` are relative to."""

    def file(self, field: str) -> Path | None:
        """Return the path that `field` names, or None if the field is absent or blank."""
        value = self.fields.get(field)
        if value is None or (isinstance(value, str) and not value.strip()):
            return None
        if not isinstance(value, str | Path):
            raise SampleError(f"`{field}` must be the path of a file, not {value!r}")
        return locate(value, self.folder)

    def items(self, field: str) -> list[Any]:
        """Return `field` as a list, whether it is one or text such as `push_in, pan_left`."""
        value = self.fields.get(field)
        if value is None:
            return []
        if isinstance(value, str):
            parts = re.split("[,;|\r\n]", value.strip().strip("[]()"))
            return [item for part in parts if (item := part.strip().strip("'\"").strip())]
        return list(value) if isinstance(value, list | tuple | np.ndarray) else [value]

    @property
    def fps(self) -> float | None:
        """The frame rate in its field `fps`, such as 16, `29.97` or `30000/1001`.

        In the benchmark's manifests that field is the rate of the model's input, and is not used.
        """
        is_benchmark = self.fields.keys() >= {"modality", "prediction_stem"}
        value = None if is_benchmark else self.fields.get("fps")
        if value is None or not (text := str(value).lower().removesuffix("fps").strip()):
            return None
        try:
            if (rate := float(Fraction(text) if "/" in text else text)) > 0 and rate < math.inf:
                return rate
        except (ValueError, ArithmeticError):
            pass
        raise SampleError(f"`fps` must be a number of frames a second, not {value!r}")

    @property
    def asks_for_fixed(self) -> bool:
        """Whether its `camera_path` asks for a camera that stands still throughout."""
        moves = {re.sub("[ -]", "_", str(one).strip().lower()) for one in self.items("camera_path")}
        return bool(moves) and moves <= STILL_WORDS


def locate(typed: str | Path, folder: Path) -> Path:
    """Resolve a path from a user's file against `folder`. Backslashes may separate folders."""
    text = str(typed).strip()
    path = (Path(text).expanduser() if text.startswith("~/") else folder / text).absolute()
    if "\\" in text and not path.exists():
        return locate(text.replace("\\", "/"), folder)
    return path


@attrs.frozen
class FrameWindow:
    """The table `frames`: every metric sees `frames[start::stride][:count]`."""

    start: int = attrs.field(default=0, validator=ge(0))
    stride: int = attrs.field(default=1, validator=ge(1))
    count: int | None = attrs.field(default=None, validator=optional(ge(2)))
    gt_start: int | None = attrs.field(default=None, validator=optional(ge(0)))
    """The frame of the true video that belongs to `start`."""
    crop: Crop | None = attrs.field(default=None)
    fps: float | None = attrs.field(default=None, validator=optional(and_(gt(0.0), lt(math.inf))))
    """The frame rate, whatever the file says. A sample's own field `fps` outranks it."""
    gt_stride: int | None = attrs.field(default=None, validator=optional(ge(1)))
    gt_crop: Crop | None = attrs.field(default=None)
    gt_fit: Literal["stretch", "center_crop"] | None = None
    """How a true video of another shape is fitted to the prediction."""

    @gt_crop.validator
    @crop.validator
    def _is_a_rectangle(self, _: object, crop: Crop | None) -> None:
        if crop and (min(crop[:2]) < 0 or min(crop[2:]) < 1):
            raise ValueError("it must be x, y, width and height, in pixels from the top left")

    @property
    def true_start(self) -> int:
        """The true frame that belongs to `start`, if the two videos have one rate."""
        usual = round(self.start * (self.gt_stride or self.stride) / self.stride)
        return usual if self.gt_start is None else self.gt_start

    def true_settings(self) -> dict[str, Any]:
        """The keys that only the true video reads, where they are set, as they are stored."""
        own = {key: value for key, value in self.table().items() if key.startswith("gt_")}
        return own | ({"gt_crop": list(self.gt_crop)} if self.gt_crop else {})

    def of_truth(self) -> "FrameWindow":
        """The window of real videos that are read on their own."""
        stride = self.gt_stride or self.stride
        return FrameWindow(self.true_start, stride, self.count, crop=self.gt_crop)

    def unpaired(self) -> Self:
        return attrs.evolve(self, gt_start=None, gt_stride=None, gt_crop=None, gt_fit=None)

    def table(self) -> dict[str, Any]:
        """As it is stored and hashed: all but the first three only where they are set."""
        always = ("start", "stride", "count")
        return attrs.asdict(self, filter=lambda key, value: key.name in always or value is not None)

    def gave(self, video: "VideoInfo", details: Mapping[str, Any], *, own_fps: bool) -> bool:
        """Whether a result may have been measured through it. `own_fps` if its sample had one."""
        crop = None if any(video.bars) else video.crop
        settings = details.get(GROUND_TRUTH, {}).get("settings", self.true_settings())
        same_rate = own_fps or self.fps in (None, video.fps)
        same_part = (video.first_frame, crop) == (self.start, self.crop)
        return same_rate and same_part and settings == self.true_settings()

    def holds(self, index: int) -> bool:
        position, off_stride = divmod(index - self.start, self.stride)
        return position >= 0 and not off_stride and (self.count is None or position < self.count)


@attrs.frozen
class VideoInfo:
    """What is scored of a video: when each frame is shown, and which part of it.

    Frames are numbered on a steady clock, on which one that the file holds for longer repeats.
    """

    width: int
    height: int
    frame_count: int
    """Frames inside the frame window: those that a preprocessor is given."""
    source_frame_count: int
    fps: float | None = None
    """None if neither the file, the field `fps` nor `frames.fps` states it."""
    first_frame: int = 0
    stride: int = attrs.field(default=1, validator=ge(1))
    warnings: tuple[str, ...] = ()
    crop: Crop | None = None
    """The part of the file's frames that was scored, if it was not the whole."""
    bars: Bars = NO_BARS
    """The flat bars that were left out. `crop` is then what lies between them."""
    holds: tuple[int, ...] = ()
    """For each frame that the file stores, the frames that it lasts. Empty if each lasts one."""

    @property
    def rate(self) -> float:
        """Frames a second inside the window."""
        return (self.fps or USUAL_FPS) / self.stride

    @property
    def frame_indices(self) -> range:
        """The position in the source of each frame inside the window."""
        return range(self.first_frame, self.source_frame_count, self.stride)[: self.frame_count]

    def stored_at(self, count: float) -> NDArray[np.float64] | None:
        """Where each stored frame begins, if they are `count` and not the source's frames.

        That places a list with one entry for each of them. One too brief to show lies in between.
        """
        if count != len(self.holds) or count in (0, 1, self.source_frame_count):
            return None
        shows = np.flatnonzero(self.holds)
        return np.interp(range(len(self.holds)), shows, np.cumsum([0, *self.holds])[shows])
