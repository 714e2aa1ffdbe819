"""Which keys a camera obeyed, what it did instead, and how soon."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from worldatlas_core import Figure, Panel, Result, Scored, Table, Timeline

from .._policies.keys.accuracy import ACTION_ACCURACY
from .._policies.keys.latency import RELEASE
from .._requests.vocabulary import TOKENS
from .frames import fits_timeline
from .headlines import PHRASES

_ORDER = [*TOKENS, RELEASE]
_OBEYED = 0.95
"""The share of its time from which a key is not worth singling out."""


class KeysPanel(Panel):
    """The matrix of asked against done, and each key's delay, for a video or a whole model."""

    name = "keys"
    metric = ACTION_ACCURACY.name

    def headline(self, scored: Scored) -> str | None:
        details = scored.result.details
        if not (shares := details.get("per_move")):
            return None
        worst = min(shares, key=shares.get)
        if shares[worst] < _OBEYED:
            move = PHRASES.get(worst, worst)
            said = f"The least obeyed move is “{move}”: {shares[worst]:.0%} of the time."
        elif isinstance(scored.result.raw, float) and scored.result.raw < _OBEYED:
            said = "The camera made every move that was asked for, but others too."
        else:
            said = "The camera made every move that was asked for."
        if (frames := details["latency_frames"]) is not None:
            ms = "" if details["latency_ms"] is None else f" ({details['latency_ms']:.0f} ms)"
            said += (
                f" The delay after a change of key is {frames:.3g} frame{'s' * (frames != 1)}{ms}."
            )
        return said

    def figures(self, scored: Scored) -> Iterator[Figure]:
        controls = scored.array("controls")
        if controls is not None and fits_timeline(scored, controls.shape[1] + 1):
            done, asked = controls
            yield Timeline(
                title="Moves missed or made unasked",
                values=(done != asked).sum(axis=1).tolist(),
                value_range=(0, 3),
                caption="A frame is right only at 0.",
            )
        yield from self.overview([scored.result])

    def overview(self, results: Sequence[Result]) -> Iterator[Figure]:
        if results := [result for result in results if "done_steps" in result.details]:
            yield _matrix(results)
            yield _keys(results)


def _asked_steps(results: Sequence[Result]) -> dict[str, int]:
    total = sum((Counter(result.details["asked_steps"]) for result in results), Counter[str]())
    return {token: total[token] for token in _ORDER if total[token]}


def _matrix(results: Sequence[Result]) -> Table:
    asked = _asked_steps(results)
    done: dict[str, Counter[str]] = defaultdict(Counter)
    for result in results:
        for token, steps in result.details["done_steps"].items():
            done[token].update(steps)
    seen = set().union(*done.values()) | {token for token in asked if "orbit" not in token}
    columns = [token for token in _ORDER if token in seen]
    return Table(
        title="What was asked against what was done",
        columns=["Asked", *columns],
        rows=[
            [token, *(round(100 * done[token][key] / steps) for key in columns)]
            for token, steps in asked.items()
        ],
        caption="While the row's move was asked for, the camera made the column's move for this"
        " percentage of the time. Moves can be made together, so a row may add up to over 100.",
    )


def _keys(results: Sequence[Result]) -> Table:
    asked = _asked_steps(results)

    def gathered(field: str, token: str) -> list[float]:
        return [r.details[field][token] for r in results if token in r.details[field]]

    def delay(field: str, token: str) -> float | None:
        delays = gathered(field, token)
        return round(median(delays), 1) if delays else None

    def obeyed(token: str) -> float | None:
        pairs = zip(gathered("per_move", token), gathered("asked_steps", token), strict=True)
        return round(100 * sum(a * b for a, b in pairs) / asked[token]) if token in asked else None

    frames, ms = "latency_frames_per_move", "latency_ms_per_move"
    return Table(
        title="Accuracy and latency of each key",
        columns=["Key", "Obeyed (%)", "Latency (frames)", "Latency (ms)"],
        rows=[
            [token, obeyed(token), delay(frames, token), delay(ms, token)]
            for token in _ORDER
            if token in asked or gathered(frames, token)
        ],
        caption="Latency is the median delay until the camera reaches half its speed. A key has"
        " none if it was ignored, or held only from the first frame.",
    )
