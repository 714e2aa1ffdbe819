"""Gathers the features of a run into sets, and records their distances in it."""

import functools
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from ..._contract.errors import UsageError, describe
from ..._contract.results import Result, Row
from ..._contract.samples import NO_SUITE
from ..._contract.sets import Distance
from ..._io.cases import Stated, find_cases, stated_case
from ..._io.plain_data import digest, plain
from ..._io.runs.features import features_of
from ..._io.runs.run import Run
from ..registry import Registry
from ..settings.assignments import Setting
from ..settings.conversion import configure
from .estimates import Estimate, Floor, Points, estimate, floor, fold_count


@attrs.define(eq=False)
class _Found:
    """The videos of one suite that have features of one metric."""

    vectors: dict[str, NDArray[np.float32]] = attrs.Factory(dict)
    first: Result | None = None
    warnings: Counter[str] = attrs.Factory(Counter)
    left_out: dict[str, Result] = attrs.Factory(dict)

    def add(self, name: str, result: Result) -> None:
        if result.measured:
            try:
                self.vectors[name] = self._like_the_first(result)
                self.warnings.update(result.warnings)
                return
            except ValueError as error:
                result = attrs.evolve(result, eligibility_status="failed", error=str(error))
        self.left_out[name] = attrs.evolve(result, details={})

    def _like_the_first(self, result: Result) -> NDArray[np.float32]:
        vector = features_of(result)
        self.first = self.first or result
        size = len(next(iter(self.vectors.values()), vector))
        if (result.variant, len(vector)) != (self.first.variant, size):
            raise ValueError("its features were made in another way than the other videos'")
        return vector


@attrs.frozen(eq=False, kw_only=True, slots=False)
class VideoSet:
    """One model's features of one suite and metric, with those of its real videos."""

    suite: str
    metric: str
    distance: Distance
    result: Result | None
    """That of one of its videos, which says how they were measured."""
    ids: list[str]
    """In the order of `videos`."""
    videos: Points
    real: Points
    reference: str
    """A hash of the real videos, and of how they were measured."""
    warnings: Mapping[str, int]
    left_out: Mapping[str, Result]
    """The videos that have no features."""
    case_count: int
    """Of all its videos."""
    folds: int = 0
    """For its interval. 0 is as many as its cases allow."""

    def in_folds(self, count: int) -> Self:
        return self if count == fold_count(self.videos) else attrs.evolve(self, folds=count)

    @property
    def failed(self) -> int:
        return sum(result.eligibility_status == "failed" for result in self.left_out.values())

    def take(self, rows: list[int]) -> Self:
        if rows == list(range(len(self.ids))):
            return self
        return attrs.evolve(self, ids=[self.ids[r] for r in rows], videos=self.videos.take(rows))

    @functools.cached_property
    def estimate(self) -> Estimate:
        return estimate(self.distance, self.videos, self.real, self.folds)

    @functools.cached_property
    def floor(self) -> Floor | None:
        return floor(self.distance, self.videos, self.real)

    @functools.cached_property
    def problem(self) -> str | None:
        """Why it has no value."""
        if not self.ids:
            causes = Counter(str(result.error) for result in self.left_out.values())
            cause, count = causes.most_common(1)[0]
            return f"{cause} ({count} of {len(self.left_out)} videos)"
        if not len(self.real):
            return "no video of the reference could be measured"
        try:
            _ = self.estimate
        except Exception as error:
            return describe(error)
        return None


def video_sets(
    rows: Iterable[Row],
    reference: Iterable[Row],
    info: Mapping[str, Any],
    registry: Registry,
    chosen: Collection[str] = (),
) -> Iterator[VideoSet]:
    """A run's sets of the `chosen` metrics, or else of all. Without any, no row is read."""
    settings = info.get("settings", {})
    names = [n for n, metric in registry.metrics.items() if metric.of_sets and n in settings]
    if not (names := [name for name in names if name in chosen or not chosen]):
        return
    found: dict[tuple[str, str], _Found] = {}
    stated, contents = {}, {}
    for row in rows:
        stated[row.sample_id], contents[row.video_sha256] = stated_case(row), row.sample_id
        gap = Result(backend="", eligibility_status="failed", error=row.error or "not scored")
        for name in names:
            found.setdefault((row.suite, name), _Found()).add(
                row.sample_id, row.metrics.get(name, gap)
            )
    cases = find_cases(stated)
    real = _Real(names, reference)
    real_cases = real.cases(cases, contents)
    for suite, name in list(found):
        own, (theirs, prints) = found.pop((suite, name)), real.of(suite, name)
        ids, keys = sorted(own.vectors), sorted(theirs)
        yield VideoSet(
            suite=suite,
            metric=name,
            distance=_distance(name, settings[name], registry),
            result=own.first,
            ids=ids,
            videos=Points(np.array([own.vectors.pop(n) for n in ids]), [cases[n] for n in ids]),
            real=Points(np.array([theirs[key] for key in keys]), [real_cases[k] for k in keys]),
            reference=digest([prints[key] for key in keys])[:12],
            warnings=dict(sorted(own.warnings.items())),
            left_out=own.left_out,
            case_count=len({cases[n] for n in (*ids, *own.left_out)}),
        )


class _Real:
    """The real videos by their content, so that one that stands for several seeds counts once."""

    def __init__(self, names: Iterable[str], rows: Iterable[Row]) -> None:
        self._found = {name: _Found() for name in names}
        self._prints: dict[str, dict[str, str]] = {name: {} for name in names}
        self._suites: dict[str, set[str]] = {}
        self._ids: dict[str, set[str]] = {}
        self._stated: dict[str, Stated | None] = {}
        for row in rows:
            key = str(row.video_sha256)
            self._suites.setdefault(row.suite, set()).add(key)
            self._ids.setdefault(key, set()).add(row.sample_id)
            self._stated[row.sample_id] = stated_case(row)
            for name in self._found.keys() & row.metrics.keys():
                self._found[name].add(key, row.metrics[name])
                self._prints[name][key] = row.fingerprints.get(name, "")

    def of(self, suite: str, name: str) -> tuple[dict[str, NDArray[np.float32]], dict[str, str]]:
        """The features of the suite's own real videos, or else of all, and their fingerprints."""
        vectors = self._found[name].vectors
        own = vectors.keys() & self._suites.get(suite, ()) if suite != NO_SUITE else ()
        return {key: vectors[key] for key in own or vectors}, self._prints[name]

    def cases(self, model: Mapping[str, str], contents: Mapping[str | None, str]) -> dict[str, str]:
        """A real video takes the case of the model's video that has its content or its id."""
        own, found = find_cases(self._stated), {}
        for key, ids in self._ids.items():
            twin = contents.get(key) or min((name for name in ids if name in model), default=None)
            found[key] = own[min(ids)] if twin is None else model[twin]
        return found


def _distance(name: str, stored: Mapping[str, Any], registry: Registry) -> Distance:
    cls = registry.component("policy", stored.get("policy", registry.metrics[name].policy), name)
    distance = configure(cls, name, {key: Setting(value) for key, value in stored.items()})
    if not isinstance(distance, Distance):
        raise UsageError(f"The policy `{cls.name}` of {name} is not a distance.")
    return distance


def with_distances(run: Run, registry: Registry) -> Run:
    """The run with the entry `distances` of its `run.json`. A shard's would mean nothing."""
    found: dict[str, dict[str, Any]] = {}
    rows = () if run.info["job"].get("shard") else run.rows
    for one in video_sets(rows, run.reference, run.info, registry):
        if one.ids:
            found.setdefault(one.suite, {})[one.metric] = _record(one)
    info = {key: value for key, value in run.info.items() if key != "distances"}
    return attrs.evolve(run, info=info | ({"distances": plain(found)} if found else {}))


def _record(one: VideoSet) -> dict[str, Any]:
    counts = {"videos": len(one.ids), "real_videos": len(one.real)}
    if one.problem:
        return {"value": None, **counts, "error": one.problem}
    return {
        "value": one.estimate.value,
        "interval": one.estimate.interval(),
        **counts,
        "floor": one.floor and one.floor._asdict(),
    }
