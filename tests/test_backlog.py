"""A bad card costs no video, and a bad video costs no card. The workers here are mere names."""

from types import SimpleNamespace

import pytest

from worldatlas_core import Backlog, Health, Job, Lost


def play(tasks, seconds, fails, *, dies=False, wants_gpu=True):
    """Return the outcomes, the retired workers and the attempts. A failure takes one second."""
    worker = SimpleNamespace(wants_gpu=wants_gpu)
    backlog = Backlog(Job(worker=worker, tasks=tasks, workers=None, timeout=1, progress=None))
    busy, proven, outcomes, attempts = {}, set(), [], 0
    for now in range(10_000):
        for name in seconds:
            if given := backlog.take(name):
                attempts += 1
                failing = fails(name, given[1])
                busy[name] = now + (1 if failing else seconds[name]), failing
        for name, (end, failing) in list(busy.items()):
            if end == now:
                del busy[name]
                if failing and dies:
                    proven.discard(name)
                    backlog.lose(name, "died")
                    continue
                proven |= set() if failing else {name}
                health = Health("failed" if failing else None, name in proven)
                backlog.answer(name, "failed" if failing else "scored", health)
        outcomes += backlog.outcomes(seconds)
        if not backlog:
            assert sorted(index for index, _ in outcomes) == list(range(len(tasks)))
            return [outcome for _, outcome in sorted(outcomes)], backlog.retired, attempts
    raise AssertionError("the job never ended")


CARDS = {"a": 30, "b": 40, "c": 50, "d": 60}


@pytest.mark.parametrize("dies", [False, True])
@pytest.mark.parametrize("busy", ["a", "d", "ab", "bcd"])
@pytest.mark.parametrize("count", [4, 40])
def test_busy_cards_cost_no_video(busy, dies, count, caplog):
    found = play(range(count), CARDS, lambda name, _: name in busy, dies=dies)
    assert found == (["scored"] * count, set(busy), count + len(busy))
    assert caplog.text.count("Retired") == len(busy)


@pytest.mark.parametrize(("bad", "tries"), [(0, 2), (20, 1)])
def test_a_bad_video_costs_no_card(bad, tries):
    outcomes, retired, attempts = play(range(40), CARDS, lambda _, task: task == bad)
    assert [index for index, outcome in enumerate(outcomes) if outcome != "scored"] == [bad]
    assert (retired, attempts) == (set(), 39 + tries)


def test_a_bad_video_on_a_busy_card():
    outcomes, retired, _ = play(range(40), CARDS, lambda name, task: name == "a" or task == 0)
    assert (outcomes, retired) == (["failed"] + ["scored"] * 39, {"a"})


@pytest.mark.parametrize("cards", [CARDS, {"a": 1}])
def test_where_no_worker_can_load_each_video_fails_once_and_all_stay(cards):
    assert play(range(40), cards, lambda *_: True) == (["failed"] * 40, set(), 40)


def test_without_gpus_a_crash_is_not_repeated():
    found = play(range(4), CARDS, lambda _, task: task == 0, dies=True, wants_gpu=False)
    assert found == ([Lost("died"), *["scored"] * 3], set(), 4)
