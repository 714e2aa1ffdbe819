"""Scores each stored result again from its raw measurement, in one pass over a run."""

import contextlib
import functools
import gc
import math
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import attrs

from ..._contract.errors import UsageError, describe
from ..._contract.results import Result, Row
from ..._contract.stages import Metric
from ..._engine.motion import BARELY_MOVES
from ..._io.benchmark.reports import from_benchmark, pooled_status
from ..._io.benchmark.suites import applies
from ..._io.cases import Stated
from ..._io.inputs.manifests import MAX_SAMPLES
from ..._io.plain_data import is_finite
from ..._io.runs.motion import a_second, motion_of
from .matching import Statements, matched_cases
from .model_runs import ModelRun
from .scales import Scale, Scales
from .strata import Strata
from .terms import Form, RowTerms
from .video_scores import Measurement, Omission, RowInfo, VideoScores

ROW_MISSING = "its row is missing"
_ROUNDING = 1e-3
"""How far a stored score may lie from that of its `raw`, which some policies round."""
_MADE_BY = ("backend", "policy", "variant", "implementation_revision")


@attrs.frozen
class Unscored:
    """A model, suite and metric that has no score, and why."""

    model: str
    suite: str
    metric: str | None
    """None if no row of the suite has a result."""
    reason: str
    failed: bool = True
    """False if the metric applies to none of the videos."""


@attrs.frozen
class Collected:
    """What was found in some runs."""

    series: list[VideoScores] = attrs.Factory(list)
    unscored: list[Unscored] = attrs.Factory(list)
    warnings: list[str] = attrs.Factory(list)
    metrics: set[str] = attrs.Factory(set)
    """Those that any row has a result for, measured or not."""
    rows: dict[ModelRun, dict[str, list[RowInfo]]] = attrs.Factory(dict)
    """Every row of each run, by suite."""
    case_of: dict[ModelRun, dict[str, Mapping[str, str]]] = attrs.Factory(dict)
    """In the same way, the case of each id."""


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Records by the million, none in a cycle, would be searched for cycles again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@collector_paused()
def collect(
    sources: Sequence[ModelRun], scales: Scales, *, ranges: bool = False, by: Sequence[str] = ()
) -> Collected:
    """Read every run, with the fields in `by`. With `ranges`, keep what calibration needs too."""
    found, strata, statements = Collected(), Strata(by), Statements()
    missing: set[str] = set()
    runs: dict[ModelRun, dict[str, _Suite]] = {source: {} for source in sources}
    for source, suites in runs.items():
        found.warnings.extend(source.warnings())
        for line, row in source.rows():
            if row.suite not in suites:
                suites[row.suite] = _Suite(source, row.suite, scales, strata, ranges)
            suites[row.suite].add(line, row, statements.of(row))
        for name, expected in source.expected_counts().items():
            suites.setdefault(name, _Suite(source, name, scales, strata, ranges))
            if lost := suites[name].pad(expected):
                found.warnings.append(
                    f"{source.model}: {lost} of the {expected} rows of {name} are missing from "
                    f"its folder. Score it again to restore them."
                )
    for name in {name for suites in runs.values() for name in suites}:
        alike = [suites[name] for suites in runs.values() if name in suites]
        for suite, case_of in zip(alike, matched_cases([one.stated for one in alike]), strict=True):
            suite.case_of = case_of
    for source, suites in runs.items():
        found.rows[source] = {name: suite.rows for name, suite in suites.items()}
        found.case_of[source] = {name: suite.case_of for name, suite in suites.items()}
        before = len(found.series) + len(found.unscored)
        for suite in suites.values():
            found.series.extend(suite.series())
            found.unscored.extend(suite.unscored())
            missing |= suite.not_installed
            found.metrics.update(suite.tallies)
        shown = source.summary_file or any(suite.has_sets for suite in suites.values())
        if len(found.series) + len(found.unscored) == before and not shown:
            found.warnings.append(f"{source.model} has no results that can be shown.")
    strata.check()
    found.warnings.extend(not_installed(missing))
    return found


def not_installed(names: set[str]) -> Iterator[str]:
    if names:
        yield f"Not shown, because no installed plugin provides them: {', '.join(sorted(names))}."


@attrs.define
class _Part:
    """Measurements of one status. They must agree in all else."""

    scale: Scale
    first: RowInfo
    made_by: tuple[object, ...]
    measurements: dict[str, Measurement] = attrs.Factory(dict)
    backend_versions: set[str] = attrs.Factory(set)
    motion_versions: set[object] = attrs.Factory(set)
    strays: int = 0
    rescaled: bool = False
    per_frame: bool = False


@attrs.define
class _Tally:
    """One metric's results in one suite."""

    parts: dict[str, _Part] = attrs.Factory(dict)
    omissions: list[Omission] = attrs.Factory(list)


class _Suite:
    """Gathers the rows of one suite of one run."""

    def __init__(
        self, source: ModelRun, name: str, scales: Scales, strata: Strata, ranges: bool
    ) -> None:
        self._source, self._name = source, name
        self._scales, self._strata, self._ranges = scales, strata, ranges
        self._metrics = self._scales.config.registry.metrics
        self.rows: list[RowInfo] = []
        self.stated: dict[str, Stated | None] = {}
        self.case_of: Mapping[str, str] = {}
        self._unread: list[Omission] = []
        self.tallies: dict[str, _Tally] = {}
        self.not_installed: set[str] = set()
        self.has_sets = False

    def add(self, line: int | None, row: Row, stated: Stated | None = None) -> None:
        terms = RowTerms(row)
        info = _info(line, row, self._strata.of(row), terms.form)
        self.rows.append(info)
        self.stated[info.id] = stated
        if row.error is not None and not row.metrics:
            self._unread.append(Omission(info, True, row.error))
        for name, result in row.metrics.items():
            metric = self._metrics.get(name)
            if metric is None:
                self.not_installed.add(name)
                continue
            tally = self.tallies.get(name) or self.tallies.setdefault(name, _Tally())
            if metric.of_sets:  # `verdicts.sets` reads those.
                self.has_sets = True
                continue
            has_value = result.normalized is not None or not metric.scores
            if result.measured and result.raw is not None and has_value:
                self._keep(tally, metric, info, result, terms)
            else:
                failed = result.eligibility_status != "not_applicable"
                tally.omissions.append(Omission(info, failed, result.error or "no value"))

    def pad(self, expected: int) -> int:
        """Count the rows that were cut from the file as failures. Return how many those are."""
        lost = range(len(self.rows), min(expected, MAX_SAMPLES))
        for number in lost:
            self.add(None, Row(sample_id=f"(row {number + 1})", error=ROW_MISSING))
        return len(lost)

    def series(self) -> Iterator[VideoScores]:
        for tally in self.tallies.values():
            for stored_status, part in tally.parts.items():
                all_stray = part.strays == len(part.measurements)
                backend, _, variant, revision = part.made_by
                status = "diagnostic" if all_stray else stored_status
                method = part.scale.method(str(backend), str(variant), status)
                yield VideoScores(
                    source=self._source,
                    suite=self._name,
                    scale=part.scale,
                    method=method.titled(part.scale.metric, self._scales.config.registry),
                    measurements=part.measurements,
                    omissions=tally.omissions + self._unread,
                    rows=self.rows,
                    case_of=self.case_of,
                    revision=None if revision is None else str(revision),
                    backend_versions=frozenset(part.backend_versions),
                    motion_versions=frozenset(part.motion_versions),
                    notes=tuple(_notes(part)),
                    per_frame=part.per_frame,
                )

    def unscored(self) -> Iterator[Unscored]:
        empty: dict[str | None, list[Omission]] = {
            name: tally.omissions
            for name, tally in self.tallies.items()
            if tally.omissions and not tally.parts and applies(self._metrics[name], self._name)
        }
        if self._unread and not self.tallies:
            empty[None] = []
        for name, omissions in empty.items():
            reasons = Counter(omission.reason for omission in omissions + self._unread)
            reason, count = reasons.most_common(1)[0]
            share = f"{count} of {len(self.rows)} videos"
            failed = any(omission.failed for omission in omissions) or not omissions
            yield Unscored(self._source.model, self._name, name, f"{reason} ({share})", failed)

    def _keep(
        self, tally: _Tally, metric: Metric, info: RowInfo, result: Result, terms: RowTerms
    ) -> None:
        policy = result.policy or self._scales.recognized_policy(metric, result)
        if policy is None:
            raise self._refusal(info, f"no installed policy of {metric.name} made this result")
        details = result.details
        made_by = (result.backend, policy, result.variant, details.get("implementation_revision"))
        status = pooled_status(result)
        part = tally.parts.get(status)
        if part is None:
            scale = self._scales.find(metric, policy, self._source)
            if scale is None:
                self.not_installed.add(f"the policy {policy} of {metric.name}")
                return
            for other in tally.parts.values():
                self._check_alike(other, info, made_by[:2])
            part = tally.parts[status] = _Part(scale, info, made_by)
        elif made_by != part.made_by:
            self._check_alike(part, info, made_by)
        if not info.id.strip():
            raise self._refusal(info, "a measured result has an empty `sample_id`")
        for other in tally.parts.values():
            if info.id in other.measurements:
                raise self._refusal(info, f"`{info.id}` has a second {metric.name} result")
        measurement = part.measurements[info.id] = self._measure(part.scale, info, result, terms)
        if measurement.motion is not None:
            part.motion_versions.add(str(details.get("motion_version")))
        part.per_frame |= "per_frame" in details
        if from_benchmark(result):
            part.strays += result.eligibility_status == "diagnostic"
            return
        part.backend_versions.add(str(details.get("backend_version", "1")))
        if result.normalized is not None:
            part.rescaled |= abs(result.normalized - measurement.score) > _ROUNDING

    def _check_alike(self, part: _Part, info: RowInfo, made_by: tuple[object, ...]) -> None:
        for key, own, first in zip(_MADE_BY, made_by, part.made_by, strict=False):
            if own != first:
                raise self._refusal(
                    info,
                    f"this {part.scale.metric.name} result has the {key} `{own}` and that of "
                    f"`{part.first.id}` has `{first}`, so they cannot be averaged. Keep them in "
                    "separate runs",
                )

    def _measure(self, scale: Scale, info: RowInfo, result: Result, row: RowTerms) -> Measurement:
        name, score, ranged = scale.metric.name, math.nan, None
        raw = result.raw
        if raw is None or not (is_finite(raw) or _are_measurements(raw)):
            raise self._refusal(info, f"`raw` of {name} is not a finite number: {raw!r}")
        if scale.unit is not None:
            if isinstance(raw, dict):
                raise self._refusal(info, f"`raw` of {name} must be one number")
            score = raw
        elif scale.normalizes:
            try:
                score = scale.normalization.normalize(raw, result.details)
                if self._ranges:
                    ranged = scale.normalization.ranged_values(raw, result.details)
            except Exception as error:
                raise self._refusal(info, f"{name} cannot be scored: {describe(error)}") from error
            if not 0 <= score <= 1:
                raise self._refusal(info, f"{name} scores {score}, which is not within 0 to 1")
        details = result.details
        codes = details.get("warnings")
        warnings = _without(scale.caveat_codes, *map(str, codes)) if codes else ()
        said = details.get("flattered") or (BARELY_MOVES.code in warnings and "barely moves")
        flattered = sys.intern(str(said)) if said else None
        motion, asked, terms = None, math.inf, row.of(result, scale)
        if scale.metric.flattered_by_stillness:
            motion = a_second(details.get("motion"), info.video)
            if "true_motion" in details:
                true = a_second(details["true_motion"], info.video)
                asked = asked if true is None else true
        return Measurement(info, score, raw, warnings, ranged, terms, motion, asked, flattered)

    def _refusal(self, info: RowInfo, cause: str) -> UsageError:
        return UsageError(f"{self._source.where(info.line, info.id)}: {cause.rstrip('.')}.")


def _info(line: int | None, row: Row, strata: tuple[str | None, ...], form: Form) -> RowInfo:
    """Texts that every model repeats are interned, so that they are held once."""
    input_path = row.reference_path or row.path
    return RowInfo(
        sys.intern(row.sample_id),
        line,
        strata,
        row.video,
        form,
        input_path and sys.intern(input_path),
        row.video_sha256,
        motion_of(row),
    )


@functools.lru_cache
def _without(unwanted: frozenset[str], *codes: str) -> tuple[str, ...]:
    """Cached, so that results with the same warnings share them."""
    return tuple(code for code in codes if code not in unwanted)


def _are_measurements(raw: object) -> bool:
    return isinstance(raw, dict) and all(one is None or is_finite(one) for one in raw.values())


def _notes(part: _Part) -> Iterator[str]:
    if 0 < part.strays < len(part.measurements):
        yield f"Results marked diagnostic ({part.strays}) are counted, as the benchmark does."
    if part.rescaled:
        yield (
            "The run stores its scores under another normalization or other ranges. To see "
            "those, give the settings that it was scored with."
        )
