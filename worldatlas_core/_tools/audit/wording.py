"""The words and numbers that the terminal and the chart have in common."""

from .verdicts import Findings, Step

_FAULTS = {"missed": "misses", "rewarded": "rewards", "sensitive": "is sensitive to"}


def number(value: float, findings: Findings, sign: str = "") -> str:
    return f"{value:{sign}z.1f}" if findings.normalization else f"{value:{sign}z.3g}"


def method(findings: Findings) -> str:
    """The components, and what the originals came to."""
    words = f"backend {findings.backend}, policy {findings.policy}"
    if findings.baseline is None:
        return f"{words}; no clip to audit"
    count = sum(one.value is not None for one in findings.originals.values())
    measure = "score" if findings.normalization else "raw value"
    mean = number(findings.baseline, findings)
    return f"{words}; mean {measure} as given {mean}, over {count}/{len(findings.originals)} clips"


def step_text(step: Step, findings: Findings) -> str:
    parts = [] if step.change is None else [number(step.change, findings, "+")]
    parts += [f"{step.failed_count} failed"] if step.failed_count else []
    return ", ".join(parts) or "n/a"


def conclusion(findings: Findings) -> str:
    """What a metric gets wrong, or fails on. Empty if it has no verdict on anything."""
    verdicts = {name: one.verdict for name, one in findings.responses.items()}
    clauses = [
        f"{verb} {', '.join(names)}"
        for verdict, verb in (_FAULTS | {"failed": "fails on"}).items()
        if (names := [name for name in verdicts if verdicts[name] == verdict])
    ]
    if not clauses and "caught" in verdicts.values():
        return "passes every test that it was given"
    return "; ".join(clauses)
