"""Scores each stored result again from its raw measurement, in one pass over a run."""

import contextlib
import gc
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import attrs

from .._contract.errors import UsageError, describe
from .._contract.results import Row
from .._contract.stages import Metric
from .._io.benchmark.suites import applies
from .._io.inputs.manifests import MAX_SAMPLES
from .._io.plain_data import is_finite
from .benchmark.rules import from_benchmark, pooled_status
from .comparability import Scale, Scales
from .model_runs import ModelRun
from .stored_motion import estimated_motion, measured_motion, too_little
from .strata import Strata
from .video_scores import Case, Estimate, Measurement, Omission, VideoScores

_ROUNDING = 1e-3
"""How far a stored score may lie from that of its `raw`, which some policies round."""
_FIRST_VERSION = "1"
"""Of a backend whose results name none, as those of release 1 do."""


@attrs.frozen(kw_only=True)
class Unscored:
    """A model, suite and metric that has no score, and why."""

    model: str
    suite: str
    metric: str | None
    """None if no row of the suite has a result."""
    reason: str


@attrs.frozen
class Collected:
    """What was found in some runs."""

    series: list[VideoScores] = attrs.Factory(list)
    unscored: list[Unscored] = attrs.Factory(list)
    warnings: list[str] = attrs.Factory(list)
    cases: dict[ModelRun, dict[str, list[Case]]] = attrs.Factory(dict)
    """Every row of each run, by suite."""


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Records by the million, none in a cycle, would be searched for cycles again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def collect(
    sources: Sequence[ModelRun], scales: Scales, *, ranges: bool = False, by: Sequence[str] = ()
) -> Collected:
    """Read every run, with the fields in `by`. With `ranges`, keep what calibration needs too."""
    reading = _Reading(scales, ranges, Strata(by))
    with contextlib.suppress(_MixedMotion):
        return _collect(sources, reading)
    return _collect(sources, attrs.evolve(reading, estimates_all=True))


class _MixedMotion(Exception):
    """Some rows have a measured motion and others an estimate. To compare, all need an estimate."""


@attrs.define
class _Reading:
    """What one pass over the runs keeps, and which kinds of motion it has met."""

    scales: Scales
    ranges: bool
    strata: Strata
    estimates_all: bool = False
    met_measured: bool = False
    met_estimated: bool = False


def _collect(sources: Sequence[ModelRun], reading: _Reading) -> Collected:
    found = Collected()
    missing: set[str] = set()
    for source in sources:
        found.warnings.extend(source.warnings())
        suites: dict[str, _Suite] = {}
        for line, row in source.rows():
            if row.suite not in suites:
                suites[row.suite] = _Suite(source, row.suite, reading)
            suites[row.suite].add(line, row)
        for name, expected in source.expected_counts().items():
            suites.setdefault(name, _Suite(source, name, reading))
            if lost := suites[name].pad(expected):
                found.warnings.append(
                    f"{source.model}: {lost} of the {expected} rows of {name} are missing from "
                    f"{source.rows_file or 'the run'}. Score it again to restore them."
                )
        found.cases[source] = {name: suite.cases for name, suite in suites.items()}
        before = len(found.series) + len(found.unscored)
        for suite in suites.values():
            found.series.extend(suite.series())
            found.unscored.extend(suite.unscored())
            missing |= suite.not_installed
        if len(found.series) + len(found.unscored) == before and source.summary_file is None:
            found.warnings.append(f"{source.model} has no results that can be shown.")
    reading.strata.check()
    found.warnings.extend(not_installed(missing))
    return found


def not_installed(names: set[str]) -> Iterator[str]:
    if names:
        yield f"Not shown, because no installed plugin provides them: {', '.join(sorted(names))}."


@attrs.define
class _Part:
    """Measurements of one status. They must agree in all else."""

    scale: Scale
    first: Case
    made_by: dict[str, object]
    measurements: dict[str, Measurement] = attrs.Factory(dict)
    backend_versions: set[str] = attrs.Factory(set)
    strays: int = 0
    rescaled: bool = False


@attrs.define
class _Tally:
    """One metric's results in one suite."""

    parts: dict[str, _Part] = attrs.Factory(dict)
    omissions: list[Omission] = attrs.Factory(list)


class _Suite:
    """Gathers the rows of one suite of one run."""

    def __init__(self, source: ModelRun, name: str, reading: _Reading) -> None:
        self._source, self._name, self._reading = source, name, reading
        self._scales = reading.scales
        self._metrics = self._scales.config.registry.metrics
        self.cases: list[Case] = []
        self._unread: list[Omission] = []
        self._tallies: dict[str, _Tally] = {}
        self.not_installed: set[str] = set()

    def add(self, line: int | None, row: Row) -> None:
        motion, fixed = measured_motion(row, self._scales)
        case = _case(line, row, self._reading.strata.of(row), fixed)
        self.cases.append(case)
        if row.error is not None and not row.metrics:
            self._unread.append(Omission(case, True, row.error))
        for name, result in row.metrics.items():
            metric = self._metrics.get(name)
            if metric is None:
                self.not_installed.add(name)
                continue
            tally = self._tallies.get(name) or self._tallies.setdefault(name, _Tally())
            has_value = result.normalized is not None or not metric.scores
            if result.measured and result.raw is not None and has_value:
                self._keep(tally, metric, case, row, motion)
            else:
                failed = result.eligibility_status != "not_applicable"
                tally.omissions.append(Omission(case, failed, result.error or "no value"))

    def pad(self, expected: int) -> int:
        """Count the rows that were cut from the file as failures. Return how many those are."""
        lost = range(len(self.cases), min(expected, MAX_SAMPLES))
        for number in lost:
            self.add(None, Row(sample_id=f"(row {number + 1})", error="its row is missing"))
        return len(lost)

    def series(self) -> Iterator[VideoScores]:
        for tally in self._tallies.values():
            for stored_status, part in tally.parts.items():
                all_stray = part.strays == len(part.measurements)
                backend, _, variant, revision = part.made_by.values()
                status = "diagnostic" if all_stray else stored_status
                yield VideoScores(
                    source=self._source,
                    suite=self._name,
                    scale=part.scale,
                    method=part.scale.method(str(backend), str(variant), status),
                    measurements=part.measurements,
                    omissions=tally.omissions + self._unread,
                    cases=self.cases,
                    revision=None if revision is None else str(revision),
                    backend_versions=frozenset(part.backend_versions),
                    notes=tuple(_notes(part)),
                )

    def unscored(self) -> Iterator[Unscored]:
        empty: dict[str | None, list[Omission]] = {
            name: tally.omissions
            for name, tally in self._tallies.items()
            if tally.omissions and not tally.parts and applies(self._metrics[name], self._name)
        }
        if self._unread and not self._tallies:
            empty[None] = []
        for name, omissions in empty.items():
            reasons = Counter(omission.reason for omission in omissions + self._unread)
            reason, count = reasons.most_common(1)[0]
            yield Unscored(
                model=self._source.model,
                suite=self._name,
                metric=name,
                reason=f"{reason} ({count} of {len(self.cases)} videos)",
            )

    def _keep(
        self, tally: _Tally, metric: Metric, case: Case, row: Row, motion: float | None
    ) -> None:
        result = row.metrics[metric.name]
        policy = self._scales.policy_name(metric, result)
        if policy is None:
            raise self._refusal(case, f"no installed policy of {metric.name} made this result")
        made_by = {
            "backend": result.backend,
            "policy": policy,
            "variant": result.variant,
            "implementation_revision": result.details.get("implementation_revision"),
        }
        status = pooled_status(result)
        part = tally.parts.get(status)
        if part is None:
            scale = self._scales.find(metric, policy)
            if scale is None:
                self.not_installed.add(f"the policy {policy} of {metric.name}")
                return
            for other in tally.parts.values():
                self._check_alike(other, case, made_by, ("backend", "policy"))
            part = tally.parts[status] = _Part(scale, case, made_by)
        elif made_by != part.made_by:
            self._check_alike(part, case, made_by, made_by)
        if not case.id.strip():
            raise self._refusal(case, "a measured result has an empty `sample_id`")
        for other in tally.parts.values():
            if case.id in other.measurements:
                raise self._refusal(case, f"`{case.id}` has a second {metric.name} result")
        measurement = part.measurements[case.id] = self._measure(part.scale, case, row, motion)
        if from_benchmark(result):
            part.strays += result.eligibility_status == "diagnostic"
            return
        part.backend_versions.add(str(result.details.get("backend_version", _FIRST_VERSION)))
        if result.normalized is not None:
            part.rescaled |= abs(result.normalized - measurement.score) > _ROUNDING

    def _check_alike(
        self, part: _Part, case: Case, made_by: dict[str, object], keys: Iterable[str]
    ) -> None:
        for key in keys:
            if made_by[key] != part.made_by[key]:
                raise self._refusal(
                    case,
                    f"this {part.scale.metric.name} result has the {key} `{made_by[key]}` and that "
                    f"of `{part.first.id}` has `{part.made_by[key]}`, so they cannot be averaged. "
                    "Keep them in separate runs",
                )

    def _measure(self, scale: Scale, case: Case, row: Row, motion: float | None) -> Measurement:
        name, score, ranged = scale.metric.name, math.nan, None
        result = row.metrics[name]
        raw = result.raw
        if raw is None or not _is_measurement(raw):
            raise self._refusal(case, f"`raw` of {name} is not a finite number: {raw!r}")
        if scale.unit is not None:
            if isinstance(raw, dict):
                raise self._refusal(case, f"`raw` of {name} must be one number")
            score = raw
        elif scale.normalizes:
            try:
                score = scale.normalization.normalize(raw, result.details)
                if self._reading.ranges:
                    ranged = scale.normalization.ranged_values(raw, result.details)
            except Exception as error:
                raise self._refusal(case, f"{name} cannot be scored: {describe(error)}") from error
            if not 0 <= score <= 1:
                raise self._refusal(case, f"{name} scores {score}, which is not within 0 to 1")
        warnings = result.warnings
        if warnings:
            warnings = tuple(
                sys.intern(w) for w in map(str, warnings) if w not in scale.caveat_codes
            )
        count = result.details.get("frame_count") if scale.metric.sums_frames else None
        kept = (case, score, raw, warnings, ranged, count if isinstance(count, int) else None)
        if not scale.metric.flattered_by_stillness:
            return Measurement(*kept)
        estimate = self._estimate(row, name, motion)
        amount = estimate.amount if motion is None and estimate else motion
        still = amount is not None and not case.fixed_asked and too_little(amount, row)
        return Measurement(*kept, motion, estimate, still)

    def _estimate(self, row: Row, name: str, measured: float | None) -> Estimate | None:
        reading, estimate = self._reading, None
        if measured is None or reading.estimates_all:
            estimate = estimated_motion(row, name, self._source, self._scales)
        reading.met_measured |= measured is not None
        reading.met_estimated |= estimate is not None
        if reading.met_measured and reading.met_estimated and not reading.estimates_all:
            raise _MixedMotion
        return estimate

    def _refusal(self, case: Case, cause: str) -> UsageError:
        return UsageError(f"{self._source.where(case.line, case.id)}: {cause.rstrip('.')}.")


def _case(line: int | None, row: Row, strata: tuple[str | None, ...], fixed_asked: bool) -> Case:
    """Texts that every model repeats are interned, so that they are held once."""
    video, input_path = row.video, row.reference_path or row.path
    return Case(
        sys.intern(row.sample_id),
        line,
        strata,
        (video.width, video.height) if video else None,
        video.fps if video else None,
        input_path and sys.intern(input_path),
        row.video_sha256,
        fixed_asked,
    )


def _is_measurement(raw: object) -> bool:
    if isinstance(raw, dict):
        return all(value is None or is_finite(value) for value in raw.values())
    return is_finite(raw)


def _notes(part: _Part) -> Iterator[str]:
    if 0 < part.strays < len(part.measurements):
        yield f"Results marked diagnostic ({part.strays}) are counted, as the benchmark does."
    if part.rescaled:
        yield (
            "The run stores its scores under another normalization or other ranges. To see "
            "those, give the settings that it was scored with."
        )
