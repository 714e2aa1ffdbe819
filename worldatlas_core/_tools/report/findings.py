"""The sentences that open a report: which model is better, and how sure that is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import attrs

from ..._analysis.motion import motion_text, moves_less
from ..._analysis.statistics import FEWEST_FOR_A_VERDICT
from . import wording
from .model_page import VideoTable
from .rankings import BARELY_MOVES, MOVES_LESS, Entry, Ranking
from .wording import counted, listed, named

_MOST_FIGURES = 3
"""A finding on more metrics than this leaves its numbers to the rankings."""
_MOSTLY = 0.5
"""A warning on this share of a model's videos bears on its score."""


@attrs.frozen
class Finding:
    """A conclusion, and what it rests on."""

    conclusion: str
    grounds: str = ""
    caution: bool = False
    link: tuple[str, str] | None = None
    """A text and where it leads."""


class _Contest(NamedTuple):
    """The best model of a ranking, and the one that comes nearest to it."""

    ranking: Ranking
    rival: Entry


def findings(rankings: Sequence[Ranking], tables: Sequence[VideoTable]) -> list[Finding]:
    """What to conclude on one suite, from its rankings and each model's videos."""
    models = {model for ranking in rankings for model in ranking.entries}
    return [
        *_stillness(rankings, tables, BARELY_MOVES),
        *_stillness(rankings, tables, MOVES_LESS),
        *(_lone_model(rankings) if len(models) == 1 else _contests(rankings)),
        *_some_still_videos(rankings, tables),
        *_common_warnings(rankings),
        *_failures(tables),
    ]


def _titles(rankings: Iterable[Ranking]) -> str:
    return listed(ranking.title for ranking in rankings)


def _set_aside(rankings: Sequence[Ranking], *reasons: str) -> list[str]:
    entries = (item for ranking in rankings for item in ranking.entries.items())
    return list(dict.fromkeys(model for model, one in entries if one.set_aside in reasons))


def _stillness(
    rankings: Sequence[Ranking], tables: Sequence[VideoTable], reason: str
) -> Iterator[Finding]:
    if not (models := _set_aside(rankings, reason)):
        return
    alone = len(models) == 1
    conclusion = (
        f"{listed(map(named, models))} {reason if alone else reason.replace('moves', 'move')}"
    )
    others = {model for ranking in rankings for model in ranking.entries} - set(models)
    if reason == MOVES_LESS:
        conclusion += f" than {named(*others) if len(others) == 1 else 'the rest'}"
    elif len(others) == 1 and {ranking.leader for ranking in rankings} == others:
        conclusion = f"Prefer {named(*others)}: {conclusion}"
    if led := [ranking for ranking in rankings if set(ranking.ahead_by_stillness) & set(models)]:
        conclusion += f", so {'its' if alone else 'their'} lead on {_titles(led)} does not count"
    counts = [
        f"{one.still_count:,} of {counted(len(one.lines), 'video')} of {named(one.model)} "
        f"barely {'moves' if one.still_count == 1 else 'move'}."
        for one in tables
        if one.model in models and one.still_count
    ]
    grounds = [*counts[:_MOST_FIGURES], *_amounts_of_motion(rankings), *_flattery(rankings)]
    if reason == MOVES_LESS:
        grounds.append("It may also be the calmer and better one, so watch the videos.")
    yield Finding(f"{conclusion}.", " ".join(grounds), caution=True)


def _amounts_of_motion(rankings: Sequence[Ranking]) -> Iterator[str]:
    """Those of the model that moves least and of the one that moves most."""
    amounts = {
        model: one.cell.motion
        for ranking in rankings
        for model, one in ranking.entries.items()
        if one.cell.motion is not None
    }
    if amounts:
        least, most = (pick(amounts, key=amounts.__getitem__) for pick in (min, max))
        other = f", and that of {named(most)} by {motion_text(amounts[most])}"
        yield (
            f"In a frame, the picture of {named(least)} moves by {motion_text(amounts[least])} "
            f"of its size{other * (least != most)}."
        )


def _flattery(rankings: Sequence[Ranking]) -> Iterator[str]:
    if flattered := [ranking for ranking in rankings if ranking.rewards_stillness]:
        yield f"A still picture scores well on {_titles(flattered)}."
        yield "For scores that doing less cannot earn, score again with `--policies strict`."


def _lone_model(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    scores = [
        f"{wording.amount(one.first.cell.score, one.unit)} on {one.title}"
        for one in rankings[:_MOST_FIGURES]
    ]
    yield Finding(
        f"{named(rankings[0].leader)} scores {listed(scores)}.",
        "A score means most beside another model's: give `worldatlas report` both runs.",
    )
    lows = [(*one.worst[0], one) for one in rankings if one.unit is None and one.worst]
    if lows:
        score, video, ranking = min(lows, key=lambda low: low[0])
        yield Finding(
            f"Its weakest result is {score:.1f} on {ranking.title}, for "
            f"{named(video.row.sample_id)}.",
            link=("See why.", video.page(ranking.metric)),
        )


def _contests(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    """A finding for each clear winner, then one for each reason why there is none."""
    won: dict[str, list[_Contest]] = {}
    unsure: dict[str, list[_Contest]] = {}
    for ranking in rankings:
        if rival := _nearest_rival(ranking):
            doubt = _doubt(ranking, rival)
            group = unsure.setdefault(doubt, []) if doubt else won.setdefault(ranking.leader, [])
            group.append(_Contest(ranking, rival))
    if len(won) > 1:
        yield Finding("No model is the best at everything.", "Choose by the metric that you need.")
    for model, contests in sorted(won.items(), key=lambda item: -len(item[1])):
        own = [contest.ranking for contest in contests]
        among = " of the rest" * any(ranking.ahead_by_stillness for ranking in own)
        conclusion = f"{named(model)} is clearly the best{among} on {_titles(own)}."
        yield Finding(conclusion, _leads(contests, clear=True))
    for doubt, contests in unsure.items():
        conclusion = f"There is no clear winner on {_titles(one.ranking for one in contests)}."
        yield Finding(conclusion, f"{_leads(contests, clear=False)} {doubt}")
    if rankings and all(len(ranking.entries) == 1 for ranking in rankings):
        grounds = "No metric was measured in the same way for two of them."
        yield Finding("The models cannot be compared.", grounds, caution=True)


def _nearest_rival(ranking: Ranking) -> Entry | None:
    """The first model that the best one has not clearly beaten, or else the runner-up."""
    if not ranking.first.best:
        return None
    others = [one for one in ranking.entries.values() if one is not ranking.first and one.cell.rank]
    doubted = (one for one in others if _doubt(ranking, one) and not one.set_aside)
    return next(doubted, None) or next((one for one in others if not _doubt(ranking, one)), None)


def _doubt(ranking: Ranking, rival: Entry) -> str:
    """Why the best model has not clearly beaten a rival. Empty if it has."""
    gap = rival.gap
    if gap is None:
        return "A verdict needs the scores of videos that both have."
    if gap.verdict == "too few videos":
        return f"A verdict needs at least {FEWEST_FOR_A_VERDICT} videos that both have."
    if gap.verdict == "better":
        return "The order differs on the videos that both have: add `--common` to rank only those."
    if gap.verdict != "worse":
        return "That could be chance, and more videos would tell."
    if ranking.rewards_stillness and gap.motion_ratio and moves_less(1 / gap.motion_ratio):
        return "But the leader moves under half as much, and a still picture scores well here."
    return ""


def _leads(contests: Sequence[_Contest], *, clear: bool) -> str:
    if len(contests) <= _MOST_FIGURES:
        text = " ".join(_lead(*contest) for contest in contests)
    elif clear:
        text = "On each, its lead is more than chance: the 95% interval excludes zero."
    else:
        leaders = Counter(contest.ranking.leader for contest in contests).most_common()
        text = f"The first place goes to {listed(f'{named(m)} on {n}' for m, n in leaders)}."
    blind = [one for one, rival in contests if rival.gap and rival.gap.motion_unknown]
    if clear and blind:
        text += (
            " But how much the models move is unknown, and a still picture scores well on "
            f"{_titles(blind)}. Scoring the videos again measures it."
        )
    return text


def _lead(ranking: Ranking, rival: Entry) -> str:
    first, gap, unit = ranking.first.cell, rival.gap, ranking.unit
    leader, other = named(first.model), named(rival.cell.model)
    if rival.cell.rank == first.rank:
        return f"On {ranking.title}, {leader} and {other} are level."
    sign = 1 if ranking.lower_is_better else -1
    lead = sign * (gap.difference if gap else rival.cell.score - first.score)
    text = (
        f"On {ranking.title}, {leader} {'leads' if lead >= 0 else 'trails'} {other} by "
        f"{wording.number(abs(lead), unit, 2)} {unit or 'points'}"
    )
    if gap is None:
        return f"{text}."
    text += f" over {counted(gap.common_count, 'shared video')}"
    if gap.interval and gap.verdict != "too few videos":
        ends = sorted((sign if lead >= 0 else -sign) * end for end in gap.interval)
        text += f" (95% interval {wording.span(ends, unit)})"
    return f"{text}."


def _shares(counts: Iterable[tuple[VideoTable, int]]) -> list[str]:
    return [f"{n:,} of {len(one.lines):,} for {named(one.model)}" for one, n in counts if n]


def _some_still_videos(
    rankings: Sequence[Ranking], tables: Sequence[VideoTable]
) -> Iterator[Finding]:
    """Too few to set a model aside, they still raise its score."""
    aside = _set_aside(rankings, BARELY_MOVES, MOVES_LESS)
    if shares := _shares((one, one.still_count) for one in tables if one.model not in aside):
        grounds = "" if aside else " ".join(_flattery(rankings))
        yield Finding(f"Some videos barely move: {listed(shares)}.", grounds, caution=True)


def _common_warnings(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    warned = [
        (ranking, model)
        for ranking in rankings
        for model, one in ranking.entries.items()
        if not one.set_aside and one.cell.warning_counts
        if max(one.cell.warning_counts.values()) >= _MOSTLY * (one.cell.numeric_count or 0)
    ]
    if warned:
        yield Finding(
            f"Check the scores on {_titles(ranking for ranking, _ in warned)} before you use them.",
            f"At least half of the videos of {listed(named(model) for _, model in warned)} carry "
            "a warning.",
            caution=True,
            link=("Read what to do.", "#warnings"),
        )


def _failures(tables: Sequence[VideoTable]) -> Iterator[Finding]:
    if shares := _shares((one, one.failed_count) for one in tables):
        yield Finding(
            f"Some videos could not be scored: {listed(shares)}.",
            "They are left out, which may flatter a model. Each model's page gives the reasons.",
            caution=True,
        )
