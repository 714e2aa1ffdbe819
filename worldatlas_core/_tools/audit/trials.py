"""`audit`: clips in, each metric's response to each change out."""

import contextlib
import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

import attrs

from ..._analysis.means.statistics import FEWEST_FOR_A_VERDICT
from ..._contract.errors import UsageError
from ..._contract.executors import Executor
from ..._contract.samples import Sample
from ..._engine.job import run_tasks
from ..._engine.plans import MetricPlan, set_up
from ..._engine.settings import Config, Workers
from ..._engine.stages.normalize import normalizes
from ..._io.benchmark.predictions import check_bindings
from ..._io.benchmark.reports import NOT_COMPARABLE
from ..._io.files import read_text, write_atomically
from ..._io.inputs.selection import Inputs, collect, requesting
from ..._io.inputs.subsets import limited
from ..._io.notices import log
from ..._io.progress import Progress
from ..._io.sharing import shared_row
from .changes import CHANGES, VARIANTS, Variant
from .chart import TITLE, draw
from .variants import Trial, TrialScorer, VariantMeasurer
from .verdicts import MARGIN, Audit, Failure, Findings, Reading, Response, Step, verdict

CHART_FILE = "audit.svg"
JSON_FILE = "audit.json"

_Readings: TypeAlias = dict[Variant | None, dict[str, Reading]]
"""One metric's readings, by variant and sample id. The originals are under None."""


def audit(
    inputs: Inputs,
    *,
    out: Path | str | None = None,
    metrics: Sequence[str] | str | None = None,
    profile: str | None = None,
    policies: str | None = None,
    config: Path | str | None = None,
    settings: Mapping[str, Any] | None = None,
    camera_path: Sequence[str] | str | None = None,
    predictions: Path | str | None = None,
    limit: int | None = None,
    workers: Workers = None,
    seed: int = 0,
    progress: bool = False,
) -> Audit:
    """Score clips as they are, with graded faults and with harmless changes, and compare.

    The arguments are those of `score`. `seed` draws the faults, and the folder `out` is given a
    chart and the findings as JSON. Raises `UsageError` if the job cannot start.
    """
    configuration = Config(profile, config, settings, policies, workers)
    plans, _ = configuration.plans(metrics)
    executor = configuration.executor()
    samples, _ = collect(inputs, predictions=predictions)
    samples = requesting(limited(samples, limit), camera_path)
    check_bindings(samples)
    if out is not None:
        _check_writable(Path(out))

    plans = set_up(plans, samples, remote=executor.remote)
    scorer = TrialScorer(plans, VariantMeasurer(configuration.run.cache_bytes, seed=seed))
    readings = _read(executor, configuration, scorer, samples, progress)
    findings = {name: _findings(plan, readings[name]) for name, plan in plans.items()}
    result = Audit(
        sample_ids=tuple(sample.id for sample in samples),
        seed=seed,
        frames=attrs.asdict(configuration.frames),
        metrics=findings,
        failures=tuple(one for name in plans for one in _failures(name, findings[name])),
    )
    if out is not None:
        write_atomically(Path(out, JSON_FILE), json.dumps(result.to_dict(), indent=2).encode())
        write_atomically(Path(out, CHART_FILE), draw(result))
    return result


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"Cannot write to the folder {folder}: {error.strerror}.") from None
    for name, sign in {JSON_FILE: '"sample_ids"', CHART_FILE: TITLE}.items():
        if (folder / name).exists() and sign not in read_text(folder / name):
            raise UsageError(f"{folder / name} is not an audit's. Choose another folder.")


def _read(
    executor: Executor, config: Config, scorer: TrialScorer, samples: Sequence[Sample], shown: bool
) -> dict[str, _Readings]:
    """Run every trial, and keep of each result only its numbers."""
    versions = [None, *VARIANTS]
    trials = [Trial(sample, variant=variant) for sample in samples for variant in versions]
    log.info("Each clip is scored %d times. --limit and frames.count shorten that.", len(versions))
    found: dict[int, dict[str, Reading]] = {}
    with (
        Progress(len(trials), shown=shown) as bar,
        contextlib.closing(run_tasks(executor, config, scorer, trials, bar)) as outcomes,
    ):
        for index, outcome in outcomes:
            results = shared_row(outcome.row, {}).metrics
            found[index] = {name: Reading.of(one) for name, one in results.items()}
    readings: dict[str, _Readings] = {name: {v: {} for v in versions} for name in scorer.plans}
    for index, trial in enumerate(trials):
        for name, reading in found.pop(index).items():
            readings[name][trial.variant][trial.sample.id] = reading
    return readings


def _findings(plan: MetricPlan, readings: _Readings) -> Findings:
    originals = readings[None]
    ranked = normalizes(plan.metric, plan.policy.normalization, plan.normalization)
    values = [one.value for one in originals.values() if one.value is not None]
    responses = {}
    for name, change in CHANGES.items() if values else ():
        steps = tuple(Step.of(a, originals, readings[Variant(name, a)]) for a in change.amounts)
        judged = verdict(steps, harmless=change.harmless) if ranked else None
        responses[name] = Response(harmless=change.harmless, verdict=judged, steps=steps)
    return Findings(
        backend=plan.backend.name,
        policy=plan.policy.name,
        normalization=plan.normalization.name if ranked else None,
        baseline=fmean(values) if values else None,
        originals=originals,
        responses=responses,
        notes=(*_notes(originals, values, ranked), *_left_out(originals, responses)),
    )


def _notes(originals: Mapping[str, Reading], values: list[float], ranked: bool) -> Iterator[str]:
    if not ranked and values:
        yield "Not ranked by a score out of 100: the numbers are raw values, and get no verdict."
    elif not ranked and any(one.raw is not None for one in originals.values()):
        yield "Left out: it is not ranked, and its raw value is not one number."
    if any(one.status == "diagnostic" for one in originals.values()):
        yield NOT_COMPARABLE
    if ranked and 0 < len(values) < FEWEST_FOR_A_VERDICT:
        yield f"Under {FEWEST_FOR_A_VERDICT} clips: the verdicts may not hold for others."
    if ranked and (floored := sum(value < MARGIN for value in values)):
        yield f"{_clips(floored)} scored under {MARGIN:g} as given, so the score cannot fall there."


def _left_out(originals: Mapping[str, Reading], responses: Mapping[str, Response]) -> Iterator[str]:
    """Say to which clips the metric, or some changes, did not apply."""

    def reasons(readings: Mapping[str, Reading]) -> Counter[str | None]:
        return Counter(one.error for one in readings.values() if one.status == "not_applicable")

    for reason, count in reasons(originals).items():
        yield f"Does not apply to {_clips(count)}: {reason}."
    changes: dict[tuple[str | None, int], list[str]] = {}
    for name, response in responses.items():
        for entry in reasons(response.steps[-1].readings).items():
            changes.setdefault(entry, []).append(name)
    for (reason, count), names in changes.items():
        what = "No change was" if len(names) == len(responses) else f"{', '.join(names)}: not"
        yield f"{what} tried on {_clips(count)}: {reason}."


def _clips(count: int) -> str:
    return f"{count} clip{'s' * (count != 1)}"


def _failures(metric: str, findings: Findings) -> Iterator[Failure]:
    """A clip whose original failed is listed once, since its variants were compared with none."""
    groups: list[tuple[str | None, float | None, Mapping[str, Reading]]]
    groups = [(None, None, findings.originals)]
    for name, response in findings.responses.items():
        groups += [(name, step.amount, step.readings) for step in response.steps]
    for change, amount, readings in groups:
        for clip, one in readings.items():
            if one.status == "failed":
                yield Failure(
                    sample_id=clip,
                    metric=metric,
                    change=change,
                    amount=amount,
                    error=str(one.error),
                )
