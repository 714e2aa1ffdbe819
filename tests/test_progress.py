"""What a job says of its progress where there is no terminal."""

import re

from worldatlas_core._io import progress


def test_it_never_steps_back(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
    with progress.Progress(2, shown=True) as shown:
        for video, fraction in [(0, 0.8), (0, 0.5), (1, 0.2), (0, 0.9)]:
            shown.advance(video, fraction)
        shown.finish(0, reused=False)
    assert re.findall(r"(\d+)%", capsys.readouterr().err) == ["40", "40", "50", "55", "60"]
