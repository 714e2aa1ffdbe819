"""The report's figures: when, where and by how much the reconstruction missed."""

from collections.abc import Iterator

import numpy as np

from worldatlas_core import Figure, Panel, Picture, Scored, Table, Timeline

from .._protocol import METRIC

_TRAIL_FRAMES = 8


class TrackPanel(Panel):
    """Jaccard along the video and by tolerance, and the tracks on the worst frame."""

    name = "tracks"
    metric = METRIC

    def figures(self, scored: Scored) -> Iterator[Figure]:
        details = scored.result.details
        if per_frame := details.get("jaccard_per_frame"):
            yield Timeline(
                title="Jaccard per frame",
                values=per_frame,
                higher_is_better=True,
                caption="The share of held-out points that were reconstructed in place, averaged "
                "over five tolerances. The first frame is not counted.",
            )
            yield from _worst_frame(scored, per_frame)
        if by_threshold := details.get("jaccard_by_threshold"):
            yield Table(
                title="Jaccard by tolerance",
                columns=[f"{limit} px" for limit in by_threshold],
                rows=[list(by_threshold.values())],
                caption="Pixels of the video resized to 256 x 256. The score is the mean of these.",
            )


def _worst_frame(scored: Scored, per_frame: list[float | None]) -> Iterator[Picture]:
    counted = [(value, index) for index, value in enumerate(per_frame) if value is not None]
    tracks = scored.array("tracks")
    if not counted or tracks is None:
        return
    value, index = min(counted)
    frame = scored.frame(index)
    if frame is None:
        return
    from .drawing import draw_tracks

    source_index = scored.video.frame_indices[index] if scored.video else index
    trails = tracks[:, :, max(0, index - _TRAIL_FRAMES) : index + 1].astype(np.float32)
    yield Picture(
        title=f"Tracked against reconstructed, frame {source_index}",
        image=draw_tracks(frame, trails[0], trails[1]),
        caption=f"The worst frame (Jaccard {value:.2f}), with a sample of the held-out points and "
        f"their last {trails.shape[2] - 1} steps. Blue dots are tracked points, orange rings are "
        "their reconstructions, and a white line joins a pair that lies apart. A dot or ring alone "
        "is a point that only one of the two takes to be visible.",
    )
