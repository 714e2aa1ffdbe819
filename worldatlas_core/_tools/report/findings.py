"""The sentences that open a report: which model is better, and how sure that is."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import attrs

from ..._analysis.statistics import FEWEST_FOR_A_VERDICT
from . import wording
from .rankings import BARELY_MOVES, MOVES_LESS, Entry, Ranking
from .wording import counted, listed

_MOST_FIGURES = 3
"""A finding on more metrics than this leaves its numbers to the rankings."""


@attrs.frozen
class Finding:
    """A conclusion, and what it rests on."""

    conclusion: str
    grounds: str
    caution: bool = False
    link: tuple[str, str] | None = None
    """A text and where it leads."""


def findings(rankings: Sequence[Ranking], failed: Mapping[str, tuple[int, int]]) -> list[Finding]:
    """What to conclude on one suite. `failed` counts, by model, the failed videos and all."""
    models = {model for ranking in rankings for model in ranking.entries}
    return [
        *_stillness(rankings, BARELY_MOVES),
        *_stillness(rankings, MOVES_LESS),
        *(_lone_model(rankings) if len(models) == 1 else _contests(rankings)),
        *_failures(failed),
    ]


def _stillness(rankings: Sequence[Ranking], reason: str) -> Iterator[Finding]:
    aside = [(r, one) for r in rankings for one in r.entries.values() if one.set_aside == reason]
    if not aside:
        return
    models = list(dict.fromkeys(one.cell.model for _, one in aside))
    conclusion = (
        f"{listed(models)} {reason if len(models) == 1 else reason.replace('moves', 'move')}"
    )
    if reason == MOVES_LESS:
        conclusion += " than the rest"
    grounds = [_amounts_of_motion(rankings)]
    ahead = [r for r, one in aside if _outranks_the_leader(one, r)]
    if ahead:
        conclusion += f", so the lead on {listed(r.title for r in ahead)} does not count"
    flattered = [r for r, _ in aside if r.flattered and r.method.policy != "strict"]
    if flattered:
        grounds += [
            f"A still picture scores well on {listed(r.title for r in flattered)}.",
            "For scores that doing less cannot earn, score again with `--policies strict`.",
        ]
    moving = {r.leader for r in rankings if not r.entries[r.leader].set_aside}
    others = {model for r in rankings for model in r.entries} - set(models)
    if reason == BARELY_MOVES and len(others) == 1 and moving == others:
        conclusion = f"Prefer {listed(others)}: {conclusion}"
    yield Finding(f"{conclusion}.", " ".join(filter(None, grounds)), caution=True)


def _outranks_the_leader(entry: Entry, ranking: Ranking) -> bool:
    leader = ranking.entries[ranking.leader]
    return not leader.set_aside and (entry.cell.rank or 0) <= (leader.cell.rank or 0)


def _amounts_of_motion(rankings: Sequence[Ranking]) -> str:
    """Those of the model that moves least and of the one that moves most."""
    amounts = {
        model: one.cell.motion
        for ranking in rankings
        for model, one in ranking.entries.items()
        if one.cell.motion is not None
    }
    if not amounts:
        return ""
    least, most = (pick(amounts, key=amounts.__getitem__) for pick in (min, max))
    text = f"The picture of {least} moves by {wording.motion(amounts[least])} of its size a frame"
    return text + (
        "." if least == most else f", that of {most} by {wording.motion(amounts[most])}."
    )


def _lone_model(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    shown = rankings[:_MOST_FIGURES]
    cells = [ranking.entries[ranking.leader].cell for ranking in shown]
    scores = [
        f"{wording.amount(cell.score, cell.unit)} on {ranking.title}"
        for ranking, cell in zip(shown, cells, strict=True)
    ]
    yield Finding(
        f"{cells[0].model} scores {listed(scores)}.",
        "A score means most beside another model's: give `worldatlas report` both runs.",
    )
    lows = [(*r.worst[0], r) for r in rankings if r.unit is None and len(r.worst) > 1]
    if lows:
        score, video, ranking = min(lows, key=lambda low: low[0])
        yield Finding(
            f"Its weakest result is {score:.1f} on {ranking.title}, for {video.row.sample_id}.",
            "",
            link=("See why.", f"videos/{video.stem}.html"),
        )


def _contests(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    """A finding for each clear winner, then one for each reason why there is none."""
    won: dict[str, list[tuple[Ranking, Entry]]] = {}
    unsure: dict[str, list[tuple[Ranking, Entry]]] = {}
    for ranking in rankings:
        if rival := _nearest_rival(ranking):
            verdict = rival.gap.verdict if rival.gap else "unpaired"
            if verdict == "worse":
                won.setdefault(ranking.leader, []).append((ranking, rival))
            else:
                reason = _DOUBTS.get(verdict, _DOUBTS["no clear difference"])
                unsure.setdefault(reason, []).append((ranking, rival))
    if len(won) > 1:
        yield Finding("No model is the best at everything.", "Choose by the metric that you need.")
    for model, contests in sorted(won.items(), key=lambda item: -len(item[1])):
        titles = listed(ranking.title for ranking, _ in contests)
        among = " of the rest" * any(
            one.set_aside and _outranks_the_leader(one, ranking)
            for ranking, _ in contests
            for one in ranking.entries.values()
        )
        yield Finding(f"{model} is clearly the best{among} on {titles}.", _leads(contests))
    for reason, contests in unsure.items():
        titles = listed(ranking.title for ranking, _ in contests)
        yield Finding(f"There is no clear winner on {titles}.", f"{_leads(contests)} {reason}")
    if rankings and all(len(ranking.entries) == 1 for ranking in rankings):
        yield Finding(
            "The models cannot be compared.",
            "No metric was measured in the same way for two of them.",
            caution=True,
        )


_DOUBTS = {
    "no clear difference": "That could be chance, and more videos would tell.",
    "too few videos": f"A verdict needs at least {FEWEST_FOR_A_VERDICT} videos that both have.",
    "unpaired": "A verdict needs the scores of videos that both have.",
}


def _nearest_rival(ranking: Ranking) -> Entry | None:
    """The first model that the best one has not clearly beaten, or else the runner-up."""
    if not ranking.entries[ranking.leader].best:
        return None
    others = [one for m, one in ranking.entries.items() if m != ranking.leader and one.cell.rank]
    unbeaten = [one for one in others if not (one.gap and one.gap.verdict == "worse")]
    beaten = [one for one in others if one.gap and one.gap.verdict == "worse"]
    in_order = [one for one in unbeaten if not one.set_aside] + beaten
    return in_order[0] if in_order else None


def _leads(contests: Sequence[tuple[Ranking, Entry]]) -> str:
    if len(contests) > _MOST_FIGURES:
        leaders = Counter(ranking.leader for ranking, _ in contests)
        if all(rival.gap and rival.gap.verdict == "worse" for _, rival in contests):
            return "On each, the 95% interval of its lead over every other model excludes zero."
        return f"The first place goes to {listed(f'{m} on {n}' for m, n in leaders.most_common())}."
    return " ".join(_lead(ranking, rival) for ranking, rival in contests)


def _lead(ranking: Ranking, rival: Entry) -> str:
    leader, gap, unit = ranking.entries[ranking.leader].cell, rival.gap, ranking.unit
    sign = 1 if ranking.lower_is_better else -1
    lead = sign * (gap.difference if gap else rival.cell.score - leader.score)
    if rival.cell.rank == leader.rank:
        return f"On {ranking.title}, {leader.model} and {rival.cell.model} are level."
    text = (
        f"On {ranking.title}, {leader.model} {'leads' if lead >= 0 else 'trails'} "
        f"{rival.cell.model} by {wording.number(abs(lead), unit)} {unit or 'points'}"
    )
    if gap is None:
        return f"{text}."
    text += f" over {counted(gap.common_count, 'shared video')}"
    if gap.interval and gap.verdict != "too few videos":
        ends = sorted((sign if lead >= 0 else -sign) * end for end in gap.interval)
        text += f" (95% interval {wording.span(ends, unit, 1)})"
    return f"{text}."


def _failures(failed: Mapping[str, tuple[int, int]]) -> Iterator[Finding]:
    shares = [f"{count:,} of {total:,} for {m}" for m, (count, total) in failed.items() if count]
    if shares:
        yield Finding(
            f"Some videos could not be scored: {listed(shares)}.",
            "They are left out, which may flatter a model. Each model's page gives the reasons.",
            caution=True,
        )
