"""The sentences that open a report: which model is better, and how sure that is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import attrs

from ..._analysis.means.statistics import FEWEST_FOR_A_VERDICT
from ..._analysis.verdicts.doing_less import MOVES_LESS, SHORTER
from ..._analysis.verdicts.paired import Verdict
from . import notices, wording
from .model_page import VideoTable
from .rankings import Entry, Ranking
from .wording import counted, listed, named

_MOST_FIGURES = 3
"""A finding on more metrics than this leaves its numbers to the rankings."""
_MOSTLY = 0.5
"""A warning on this share of a model's videos bears on its score."""
_DOUBTS: dict[Verdict, str] = {
    "better": "",
    "worse": "The order differs on the {0}s that both have.",
    "no clear difference": "That could be chance, and more {0}s would tell.",
    "incomplete": "But the leader lacks {0}s that could change the order.",
    "too few videos": f"A verdict needs at least {FEWEST_FOR_A_VERDICT} {{0}}s that both have.",
}
"""Any other verdict gives its own reason."""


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
        *_flattered(rankings),
        *_unlike(rankings),
        *(_lone_model(rankings) if len(models) == 1 else _contests(rankings)),
        *_common_warnings(rankings),
        *_failures(tables, rankings),
    ]


def _titles(rankings: Iterable[Ranking]) -> str:
    return listed(ranking.title for ranking in rankings)


def _flattered(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    """A finding for each way of doing less."""
    marked: dict[str, dict[str, list[Ranking]]] = {}
    for ranking in rankings:
        for model, one in ranking.entries.items():
            if one.cell.flattered:
                marked.setdefault(one.cell.flattered, {}).setdefault(model, []).append(ranking)
    everyone = {model for ranking in rankings for model in ranking.entries}
    for way, models in marked.items():
        alone, others = len(models) == 1, everyone - models.keys()
        conclusion = f"{'' if alone else 'Each of '}{listed(map(named, models))} {way}"
        if way in (MOVES_LESS, SHORTER):
            conclusion += f" than {named(*others) if len(others) == 1 else 'the rest'}"
        elif len(others) == 1 and all(r.first.cell.best and r.leader in others for r in rankings):
            conclusion = f"Prefer {named(*others)}: {conclusion}"
        if led := [
            one for model in models for one in models[model] if model in one.flattered_ahead
        ]:
            conclusion += (
                f", so {'its' if alone else 'their'} lead on {_titles(led)} does not count"
            )
        elif others:
            conclusion += f", so {'it is' if alone else 'they are'} never called the best"
        grounds = [
            _about(own[0].entries[model].why_flattered, model) for model, own in models.items()
        ]
        if way == SHORTER:
            grounds.append("A short video has less time to go wrong.")
        elif rewarding := [r for own in models.values() for r in own if r.rewards_stillness]:
            grounds.append(f"A still picture scores well on {_titles(rewarding)}.")
        if way == MOVES_LESS:
            grounds.append("It may also be the calmer and better one, so watch the videos.")
        yield Finding(f"{conclusion}.", " ".join(grounds), caution=True)


def _about(why: str, model: str) -> str:
    """A reason from the analysis as a sentence, with the name that begins it marked."""
    rest = why.removeprefix(f"{model} ")
    return f"{why if rest == why else f'{named(model)} {rest}'}".rstrip(".") + "."


def _unlike(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    if unlike := [one for one in rankings if not one.first.cell.comparable]:
        yield Finding(
            f"The models are not comparable on {_titles(unlike)}.",
            "They were not measured under the same conditions.",
            caution=True,
            link=("Read why.", "#warnings"),
        )


def _lone_model(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    scores = [
        f"{wording.amount(one.first.cell.score, one.unit)} on {one.title}"
        for one in rankings[:_MOST_FIGURES]
    ]
    yield Finding(
        f"{named(rankings[0].leader)} scores {listed(scores)}.",
        "A score means most beside another model's, and this report has only one.",
    )
    absolute = (one for one in rankings if one.unit is None and not one.relative)
    lows = [(*one.worst[0], one) for one in absolute if one.worst]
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
            doubt = "" if ranking.first.cell.clearly_best else _doubt(rival)
            group = unsure.setdefault(doubt, []) if doubt else won.setdefault(ranking.leader, [])
            group.append(_Contest(ranking, rival))
    if len(won) > 1:
        yield Finding("No model is the best at everything.", "Choose by the metric that you need.")
    for model, contests in sorted(won.items(), key=lambda item: -len(item[1])):
        own = [contest.ranking for contest in contests]
        among = " of the rest" * any(ranking.flattered_ahead for ranking in own)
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
    first, *others = ranking.entries.values()
    if first.cell.clearly_best:
        return next(one for one in others if not _doubt(one))
    rivals = (one for one in others if one.cell.rank and not one.cell.flattered)
    if first.cell.best:
        return next(filter(_doubt, rivals), None)
    withheld = ("less motion", "not comparable", "too few videos")
    leads = (one for one in rivals if one.lead and one.lead.verdict in withheld)
    return next(leads, None) if first.cell.comparable else None


def _doubt(rival: Entry) -> str:
    """Why the best model has not clearly beaten a rival. Empty if it has."""
    if rival.lead is None:
        return "A verdict needs the scores of videos that both have."
    if rival.lead.verdict in _DOUBTS:
        return _DOUBTS[rival.lead.verdict].format(rival.lead.noun)
    return _about(notices.split(rival.lead.notes[0]).plain, rival.lead.model)


def _leads(contests: Sequence[_Contest], *, clear: bool) -> str:
    if len(contests) <= (_MOST_FIGURES if clear else 1):
        text = " ".join(_lead(*contest) for contest in contests)
    elif clear:
        text = "On each, its lead is more than chance."
    else:
        leaders = Counter(contest.ranking.leader for contest in contests).most_common()
        firsts = (f"{named(m)} is first on {n if leaders[1:] else 'each'}" for m, n in leaders)
        text = f"{listed(firsts)} of them."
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
        f"{wording.amount(abs(lead), unit, 2)}{' points' * (unit is None)}"
    )
    if gap is None:
        return f"{text}."
    text += f" over {counted(gap.common_count, f'shared {gap.noun}')}"
    if gap.interval:
        ends = sorted((sign if lead >= 0 else -sign) * end for end in gap.interval)
        text += f" (95% interval {wording.span(ends, unit)})"
    return f"{text}."


def _common_warnings(rankings: Sequence[Ranking]) -> Iterator[Finding]:
    warned = [
        (ranking, model)
        for ranking in rankings
        for model, one in ranking.entries.items()
        if not one.cell.flattered and one.cell.warning_counts
        if max(one.cell.warning_counts.values()) >= _MOSTLY * (one.cell.numeric_count or 0)
    ]
    if warned:
        yield Finding(
            f"Check the scores on {_titles(ranking for ranking, _ in warned)} before you use them.",
            f"At least half of the videos of {listed(named(model) for _, model in warned)} carry "
            "a warning.",
            caution=True,
            link=("Read it.", "#warnings"),
        )


def _failures(tables: Sequence[VideoTable], rankings: Sequence[Ranking]) -> Iterator[Finding]:
    lost = [(one.shares_lost, one.model) for one in tables]
    if shares := [f"{listed(own)} for {named(model)}" for own, model in lost if own]:
        costs = (
            "A distance between sets ranks only the models that lack no video."
            if ranking.of_sets
            else "A case that has a score only for other models counts as the worst in the ranks."
            for ranking in rankings
            if any(e.cell.lost_count for e in ranking.entries.values())
            if ranking.of_sets or ranking.first.cell.rank
        )
        grounds = " ".join([*dict.fromkeys(costs), "Each model's page gives the reasons."])
        yield Finding(f"Some scores are missing: {'; '.join(shares)}.", grounds, caution=True)
