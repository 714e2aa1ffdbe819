"""A stand-in for `torch.distributed`."""

import sys
import types


def as_first_rank(monkeypatch, *runs):
    """Make this process the first rank of a group whose ranks have these runs."""
    group = types.SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        get_world_size=lambda group: len(runs),
        get_rank=lambda group: 0,
        all_gather_object=lambda parts, run, group: parts.__setitem__(slice(None), runs),
    )
    monkeypatch.setitem(sys.modules, "torch.distributed", group)
