"""Says before the first video how long a slow backend will take."""

from collections.abc import Mapping, Sequence

from .._io.notices import log
from .plans import MetricPlan
from .sample import Task


def announce_duration(plans: Mapping[str, MetricPlan], tasks: Sequence[Task]) -> None:
    for name, plan in plans.items():
        ready = [one.readiness for one in plan.evidence if one.readiness and not one.problem]
        seconds = sum(one.seconds or 0 for one in ready)
        own = (task for task in tasks if plan.metric.of_sets or not task.is_real)
        if seconds and (count := sum(name not in task.finished for task in own)):
            log.warning(
                "%s takes about %s on this machine's %s, for %d videos. Cached ones take no time.",
                *(name, _duration(count * seconds), ready[0].device.upper(), count),
            )


def _duration(seconds: float) -> str:
    for unit, length in (("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
