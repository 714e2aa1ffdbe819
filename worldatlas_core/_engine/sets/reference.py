"""The real videos of a job: found once, measured once, and kept in the run of every model."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from ..._contract.errors import UsageError
from ..._contract.results import Row
from ..._contract.samples import Sample
from ..._io.inputs.gt_videos import gt_video, has_gt_video
from ..._io.inputs.selection import Inputs, as_list, collect
from ..._io.inputs.subsets import Shard
from ..._io.notices import log, some
from ..._io.plain_data import digest
from ..._io.runs.run import read_reference
from ..._io.runs.run_folder import RunFolder, earlier_info
from ..plans import MetricPlan
from ..sample import Outcome, Task


class Reference:
    """Making it changes nothing, and may refuse the job."""

    def __init__(
        self,
        given: Inputs | None,
        samples: Sequence[Sample],
        plans: Mapping[str, MetricPlan],
        resumed: Sequence[Path],
        shard: str | None,
    ) -> None:
        """`samples` are those of all models and shards. `resumed` are the run folders that stay."""
        self._names = [name for name, plan in plans.items() if plan.metric.of_sets]
        if given is not None and not self._names:
            raise UsageError(
                "--reference is for scores of a whole set, such as those of the plugin "
                "`distribution`. Name one with --metrics."
            )
        self._resumed = resumed if self._names else ()
        items = self._kept_inputs() if given is None else as_list(given)
        self._is_truth = given is None and not items
        if self._is_truth:
            whole = _true_videos(samples) if self._names else []
        else:
            whole = _collected(items)
        if not whole:
            self._refuse_loss()
        self._samples = Shard.parse(shard).take(whole) if shard else whole
        paths = [str(item) for item in items] if all(isinstance(i, Path) for i in items) else []
        ids = digest([sample.id for sample in whole])[:16]
        self.info: dict[str, Any] = {}
        """For `run.json`."""
        if whole:
            self.info["reference"] = {"inputs": paths, "ids": ids}
        self._earlier: dict[str, Row] = {}
        self._rows: list[Row] = []
        self._folder: RunFolder | None = None

    def _kept_inputs(self) -> list[Path | Sample]:
        stored = (earlier_info(folder).get("reference", {}) for folder in self._resumed)
        kept = {tuple(one["inputs"]) for one in stored if one.get("inputs")}
        if len(kept) > 1:
            raise UsageError("These runs were scored against different videos. Give --reference.")
        for paths in kept:
            log.warning("The run keeps its --reference: %s.", some(paths))
        return [Path(path) for paths in kept for path in paths]

    def _refuse_loss(self) -> None:
        for folder in self._resumed:
            stored = earlier_info(folder).get("methods", ())
            if lost := [name for name in stored if name in self._names]:
                raise UsageError(
                    f"{folder} has results of {lost[0]}, and this job has no reference for it. "
                    "Give the reference again, choose another --out, or pass --overwrite."
                )

    def enabling(self, plans: Mapping[str, MetricPlan]) -> dict[str, MetricPlan]:
        """The plans, told whether there are real videos."""
        return {n: attrs.evolve(plan, has_reference=bool(self.info)) for n, plan in plans.items()}

    def tasks(self, folder: RunFolder | None) -> list[Task]:
        """`folder` is given each row as it comes, so that a stopped job loses none."""
        self._folder, wanted = folder, {sample.id for sample in self._samples}
        for path in self._resumed:
            for row in read_reference(path) if wanted else ():
                if row.sample_id in wanted and row.metrics.keys() >= set(self._names):
                    self._earlier[row.sample_id] = row
            wanted -= self._earlier.keys()
        return [
            Task(sample, _finished(self._earlier.get(sample.id)), is_real=True)
            for sample in self._samples
        ]

    def add(self, outcome: Outcome) -> None:
        row = outcome.row
        if old := self._earlier.get(row.sample_id):
            results = {name: old.metrics[name] for name in self._names} | row.metrics
            row = attrs.evolve(row, video=row.video or old.video, metrics=results)
        if self._folder and outcome.arrays:
            self._folder.add_real(row)
        self._rows.append(row)
        if self.is_measured:
            self._warn_of_gaps()

    @property
    def is_measured(self) -> bool:
        return len(self._rows) == len(self._samples)

    def _warn_of_gaps(self) -> None:
        for name in self._names:
            gaps = {
                r.sample_id: r.metrics[name] for r in self._rows if not r.metrics[name].measured
            }
            if gaps:
                cause = Counter(one.error for one in gaps.values()).most_common(1)[0][0]
                log.warning(
                    "%s leaves out %d of the %d real videos (%s): %s",
                    *(name, len(gaps), len(self._rows), some(sorted(gaps)), cause),
                )

    def rows(self, folder: RunFolder | None, gone: Collection[str]) -> tuple[Row, ...]:
        """For the run in `folder`, which keeps the real videos of the metrics that it has besides.

        It also keeps the ground truth of the videos that are `gone` and whose results it keeps.
        """
        rows = {(row.sample_id, row.video_sha256 or ""): row for row in self._rows}
        for old in folder.real_rows() if folder else ():
            key = old.sample_id, old.video_sha256 or ""
            if self._is_truth and old.sample_id in gone:
                rows.setdefault(key, old)
            if others := {n: one for n, one in old.metrics.items() if n not in self._names}:
                new = rows.get(key) or attrs.evolve(old, metrics={})
                prints = old.fingerprints | new.fingerprints
                rows[key] = attrs.evolve(new, metrics=others | new.metrics, fingerprints=prints)
        return tuple(rows[key] for key in sorted(rows))


def _collected(items: Sequence[Path | Sample]) -> list[Sample]:
    try:
        return collect(items)[0]
    except UsageError as error:
        raise UsageError(f"--reference: {error}") from None


def _true_videos(samples: Sequence[Sample]) -> list[Sample]:
    """Each once, under the id of the first sample that it is the ground truth of."""
    found: dict[object, Sample] = {}
    for sample in filter(has_gt_video, samples):
        truth = gt_video(sample)
        own = attrs.evolve(truth, id=sample.id, suite=sample.suite)
        found.setdefault(truth.path or id(truth.frames), own)
    return list(found.values())


def _finished(row: Row | None) -> dict[str, str]:
    if row is None:
        return {}
    return {n: row.fingerprints.get(n, "") for n, one in row.metrics.items() if one.measured}
