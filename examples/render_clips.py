"""Render the clips in examples/clips: a clean camera move, a corrupted one and a frozen one."""

from pathlib import Path

from worldatlas_core.testing import render_clip, write_video

for kind in ("clean", "corrupted", "frozen"):
    frames = render_clip(kind, frames=32, width=384, height=256)
    print(write_video(Path(__file__).parent / "clips" / f"{kind}.mp4", frames, crf=23))
