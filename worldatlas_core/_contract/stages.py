"""A metric and its five stages: preprocess, backend, policy, normalization, aggregation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from .components import Component
from .evidence import Evidence, EvidenceT
from .results import Raw, Result
from .samples import NO_BARS, Bars, Frame, Sample, VideoInfo

RequestT = TypeVar("RequestT")


@attrs.frozen
class WarningCode:
    """A code that results may carry in `warnings`, with plain words for it."""

    code: str
    meaning: str
    """One sentence on what was seen."""
    remedy: str
    """One sentence on what to do."""


@attrs.frozen(kw_only=True)
class Twins:
    """Two backends that should agree, for `worldatlas doctor --verify` to run side by side."""

    backends: tuple[str, str]
    tolerance: float
    """The largest difference in `raw` that counts as agreement."""
    settings: Mapping[str, Any] = attrs.Factory(dict)
    """Laid over the user's settings, to make the check quick."""


@attrs.frozen(kw_only=True)
class Kind:
    """A kind of evidence. It is measured once for a video, whichever metrics read it.

    Its name is that of its table of settings, and the `metric` of its backends.
    """

    name: str
    evidence: type[Evidence]
    backends: Mapping[str, str]
    """The default backend of each profile. One that is left out takes that of `embedded`."""
    defaults: Mapping[str, Any] = attrs.Factory(dict)
    """The protocol's values for settings of its backends and preprocessors."""


@attrs.frozen(kw_only=True)
class Metric:
    """A metric's name, and the defaults that choose among its components."""

    name: str
    summary: str
    """One sentence on what it measures."""
    evidence: type[Evidence] = Evidence
    backends: Mapping[str, str] = attrs.Factory(dict)
    """These two define a `Kind` with the metric's name, unless it has `evidence_from`."""
    policy: str
    defaults: Mapping[str, Any] = attrs.Factory(dict)
    """The protocol's values for settings of shared components, such as `error_range`."""
    aliases: Collection[str] = ()
    suites: Collection[str] | None = None
    """The benchmark suites that it is scored on, or None for all. Other suites never limit it."""
    evidence_from: str | None = None
    """The kind of evidence that it scores. Its policy may read others too."""
    ranked: bool = True
    """False for a merely informative metric: it has `raw`, and `normalized` is None."""
    twins: Twins | None = None
    title: str = ""
    """Plain words that head its column under any method, such as `Smoothness`."""
    published: Mapping[str, str] = attrs.Factory(dict)
    """The name that papers know, by backend: `{"alex": "LPIPS (AlexNet)"}`. It takes the place of
    `title` only with published weights, its own or a `reference` policy, and that one's scale."""
    backend_key: str = "backend"
    """The field's own word for its setting `backend`, such as `net`. Both are accepted."""
    only_when_named: bool = False
    """Whether it runs only if `--metrics` names it or says `all`."""
    unit: str | None = None
    """Give one to rank by `raw`, which must be one number. `normalized` is then None.
    It is empty for a pure number."""
    lower_is_better: bool = False
    """For a metric that has a `unit`."""
    relative: bool = False
    """Whether even a flawless video scores far below 1, so that no score is called low."""
    flattered_by_stillness: bool = False
    """Whether a frozen video scores well. Results then carry the amount of motion beside it."""
    of_sets: bool = False
    """Whether it stands for a `SetMetric`. Its results then have features, and no `raw`."""

    @property
    def scores(self) -> bool:
        """Whether it has a score from 0 to 1 without the user's choosing a normalization."""
        return self.ranked and self.unit is None


class Preprocessor(Component, ABC):
    """Turns decoded frames into the frames that a backend wants."""

    @abstractmethod
    def process(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """Yield frames one by one. Stopping early is fine; collecting them all is not."""


@attrs.frozen
class Checkpoint:
    """A file or folder of weights. Its hash goes into the cache key and `run.json`."""

    name: str
    path: Path
    from_source: bool = attrs.field(default=False, kw_only=True)
    """Whether it was fetched from its publisher."""
    published_sha256: Collection[str] = attrs.field(default=(), kw_only=True)
    """Hashes by which a user's own copy is known to be the published file."""


@attrs.frozen
class Readiness:
    """A backend's answer that it can run."""

    device: str = "cpu"
    """`cpu`, or an accelerator such as `cuda`. Say `cuda:1` only if the user chose that card:
    workers then see all cards, rather than one each."""
    notice: str | None = None
    """Something to tell the user before the job starts, such as that it will be slow."""
    seconds: float | None = None
    """How long one video takes, if that is long. The job then says how long it will take."""


@attrs.frozen(kw_only=True)
class Context:
    """All that a backend may know of a sample besides its frames."""

    inputs: Mapping[str, Any] = attrs.Factory(dict)
    """What `Backend.inputs` returned."""
    progress: Callable[[float], None] = lambda fraction: None
    """Report the share of the work that is done. Call it every few seconds during a long step:
    a silent worker is taken to hang, and the call raises when the job is being stopped."""
    log_file: Path | None = None
    """A file that outlives the job, for the output of subprocesses. Create its folder to use it."""
    fps: float | None = None
    """Frames a second of what the preprocessor is given. None if the video does not say."""
    bars: Bars = NO_BARS
    """What was cut from each side of the file's frames: left, top, right and bottom."""
    conditioning: Frame | None = None
    """For a `PairedBackend`, the last frame that the model was given, if there is one."""
    cache_bytes: float = 0
    """The limit of the cache. With 0 the user has turned it off, and nothing is to be kept."""
    frame_count: int = 0
    """How many frames the preprocessor is given, going by the header. It may be wrong, or 0."""
    again: Callable[[], Iterator[Frame]] = lambda: iter(())
    """Decodes the same frames once more, for a backend that has read them all and missed some."""


class Backend(Component, ABC, Generic[EvidenceT]):
    """Turns frames into evidence. One instance serves a whole job in each worker."""

    preprocess: ClassVar[str] = "native"
    """The default preprocessor."""
    official: ClassVar[bool] = False
    """Whether it is the benchmark's own method."""
    colours: ClassVar[Literal["tagged", "opencv_4"]] = "tagged"
    """How video becomes RGB: as its tags say, or as OpenCV 4 does it, which ignores them."""
    needs_gpu: ClassVar[bool | None] = None
    """Whether a cluster must give its workers a GPU. None stands for the value of `official`."""
    memory_gb: ClassVar[float | None] = None
    """The most main memory that it takes, apart from its checkpoints, which the core counts. No
    more workers start than fit. None stands for 2 if it loads a model, and otherwise for 0."""

    def check(self) -> Readiness:
        """Say on which device it would run, or raise `Unavailable`. Leave weights to the next."""
        return Readiness()

    def on(self, device: str) -> Self:
        """A copy that runs on `device`, with the settings that depend on the device decided.

        It is given the answer of `check` before the cache key is made. The process that loads it
        calls it again with the card's number: `cuda:1`, which means one card in every thread.
        """
        return self

    def checkpoints(self, *, download: bool) -> Sequence[Checkpoint]:
        """Find its weights, fetching them if need be and allowed, or raise `Unavailable`."""
        return ()

    def load(self) -> None:
        """Load the model, say into a `functools.cached_property`. Called once, before `measure`."""

    def close(self) -> None:
        """Release what `load` took. Called when the job ends, however it ends.

        A backend without this method stays loaded for the next job, until `free_models`.
        """

    @staticmethod
    def free_memory() -> None:
        """Return what its library keeps for reuse. `free_models` calls it after dropping it."""

    def inputs(self, sample: Sample) -> Mapping[str, Any]:
        """Return what it reads of the sample, or raise `NotApplicable`.

        The values join the cache key: plain data, arrays, attrs records, or a `Path`, which
        stands for the content of the file or folder.
        """
        return {}

    def frames_without_video(self, inputs: Mapping[str, Any]) -> int | None:
        """If it needs only `inputs`, how many frames they describe. `measure` then gets none."""
        return None

    @abstractmethod
    def measure(self, frames: Iterator[Frame], context: Context) -> EvidenceT:
        """Measure at least two frames of one size, or raise `SampleError`.

        It runs in a thread of its own while the video is decoded once for all backends.
        """


class PairedBackend(Backend[EvidenceT]):
    """Compares a video with the true one, which the core finds, decodes and keeps in step.

    A sample without a true video is not applicable, and a job without any leaves the metric out
    unless it is named. The true video joins the cache key and each result's `asked`.
    """

    @abstractmethod
    def compare(self, pairs: Iterator[tuple[Frame, Frame]], context: Context) -> EvidenceT:
        """As `measure`, but each frame comes with its true frame, resized to the same size."""

    def measure(self, frames: Iterator[Frame], context: Context) -> EvidenceT:
        raise NotImplementedError("a paired backend is called through `compare`")


@attrs.frozen(eq=False)
class Score:
    """A policy's verdict on one video."""

    raw: Raw
    details: Mapping[str, Any] = attrs.field(factory=dict, kw_only=True)
    """Plain data; NumPy values are converted, and a number that is not finite becomes null."""
    warnings: Sequence[str] = attrs.field(default=(), kw_only=True)
    arrays: Mapping[str, NDArray[Any]] = attrs.field(factory=dict, kw_only=True)
    """Small arrays to keep in the run folder. `details["<key>_file"]` names each `.npy`."""
    official: bool = attrs.field(default=True, kw_only=True)
    """False if the benchmark would not score this evidence in this way."""
    advice: Sequence[str] = attrs.field(default=(), kw_only=True)
    """Sentences such as the setting to try. Each is printed once, at the end of the job."""
    worst_frame: int | None = attrs.field(default=None, kw_only=True)
    """The frame at which the video did worst, counted inside the frame window."""
    asked: Any = attrs.field(default=None, kw_only=True)
    """What the video was judged against, as plain data or arrays that are equal however that was
    written down. Two models compare only on videos for which it is equal."""
    flattered: str | None = attrs.field(default=None, kw_only=True)
    """Set if `raw` looks good only because the video did less: `barely moves`, say. A model that
    is so flattered is marked, and is never the best."""


class Policy(Component, ABC, Generic[EvidenceT, RequestT]):
    """Turns evidence, and what the video was asked to do, into a raw measurement."""

    normalization: ClassVar[str] = "identity"
    """The default normalization: the one that gives the leaderboard's score."""
    reference: ClassVar[bool] = False
    """Whether it is the benchmark's own way of scoring."""
    depends_on: ClassVar[Collection[str]] = ()
    """Which of a video's `size`, `rate` and `length` change `raw`, though its content is the same.
    Models that differ in those are not compared."""
    aliases: ClassVar[Collection[str]] = ()
    also_reads: ClassVar[Mapping[str, str]] = {}
    """The other kinds of evidence that it reads, each with the package that provides it.
    `score` is then given an `EvidenceSet`."""
    inherits: ClassVar[Collection[str]] = ()
    """Its settings that follow the tables of the kinds of evidence that it reads."""

    def request(self, sample: Sample) -> RequestT:
        """Read what was asked of the video, or raise `NotApplicable`, before any backend runs.

        Return data as for `Backend.inputs`: a resumed job scores again when it changes.
        """
        return None  # type: ignore[return-value]

    @abstractmethod
    def score(self, evidence: EvidenceT, request: RequestT, video: VideoInfo) -> Score:
        """Score the evidence, or raise `SampleError`."""

    @classmethod
    def recognizes(cls, result: Result) -> bool:
        """Whether it made this result of the upstream benchmark, which names no policy."""
        return cls.reference


class Normalization(Component, ABC):
    """Maps a raw measurement to a score from 0 to 1, higher being better."""

    formula: ClassVar[str] = ""
    """Shown beside scores. `{key}` stands for a setting, as in `str.format`."""

    @abstractmethod
    def normalize(self, raw: Raw, details: Mapping[str, Any]) -> float:
        """Return the score, or raise `SampleError` if the measurement is not of its kind."""

    @classmethod
    def fits(cls, policy: type[Policy[Any, Any]], metric: Metric) -> bool:
        """Whether it can read the raw values of this policy."""
        return True

    def ranged_values(self, raw: Raw, details: Mapping[str, Any]) -> Mapping[str, float]:
        """For calibration: each setting that is a (low, high) range, with the value it clips."""
        return {}

    def caveats(self) -> Mapping[str, str]:
        """Reasons why its scores are provisional, each under the warning code that results get."""
        return {}


class Aggregation(Component, ABC):
    """Turns the scores of a model's videos into one."""

    @abstractmethod
    def aggregate(self, scores: NDArray[np.float64]) -> float:
        """Combine one or more scores. The bootstrap calls it many times, so use NumPy."""
