"""A score of a whole set: each video gives features, and a distance compares two sets of them."""

from abc import abstractmethod
from typing import Any, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from .evidence import Evidence
from .samples import VideoInfo
from .stages import Backend, Metric, Policy, Score

Matrix: TypeAlias = NDArray[np.float64]


@attrs.frozen(eq=False)
class Features(Evidence):
    """What a set metric keeps of one video."""

    vector: NDArray[Any]
    """Finite numbers, equally many for every video. The run keeps them as float32."""


class Distance(Policy[Features, None]):
    """Says how far a model's videos are from real ones. It takes the place of a policy."""

    @abstractmethod
    def between(self, videos: Matrix, real: Matrix) -> float:
        """Each has a row for each of at least two videos. Intervals take about a hundred calls."""

    def score(self, evidence: Features, request: None, video: VideoInfo) -> Score:
        raise NotImplementedError("a single video has no distance")


class KernelDistance(Distance):
    """The unbiased squared MMD of a kernel. Pairs of videos from one case are left out of it."""

    @abstractmethod
    def kernel(self, first: Matrix, second: Matrix) -> Matrix:
        """How alike each row of `first` is to each row of `second`. It must be symmetric."""

    def between(self, videos: Matrix, real: Matrix) -> float:
        raise NotImplementedError("a kernel distance is called through `kernel`")


@attrs.frozen(kw_only=True)
class SetMetric:
    """A metric of a whole set of videos. Lower is better, and it runs only when named."""

    name: str
    summary: str
    """One sentence on what it measures."""
    backend: type[Backend[Features]]
    distance: type[Distance]
    """The `metric` of both classes is this one's name."""
    title: str = ""
    """Plain words that head its column."""
    published: str = ""
    """The name that papers know. It takes the place of `title` if the weights are the published."""

    def as_metric(self) -> Metric:
        return Metric(
            name=self.name,
            summary=self.summary,
            title=self.title,
            published={self.backend.name: self.published} if self.published else {},
            evidence=Features,
            backends={"embedded": self.backend.name},
            policy=self.distance.name,
            unit="",
            lower_is_better=True,
            only_when_named=True,
            of_sets=True,
        )
