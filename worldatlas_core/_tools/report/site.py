"""Writes the pages of a report, and the data files beside them."""

import datetime
import importlib.metadata
import json
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath
from typing import Any

import jinja2

from ..._analysis import text_tables
from ..._analysis.benchmark.rules import NOT_COMPARABLE
from ..._analysis.benchmark.shortlist import shortlist
from ..._analysis.formats import to_csv
from ..._analysis.leaderboard import Standings
from ..._analysis.model_runs import ModelRun
from ..._analysis.video_scores import VideoKey
from ..._io.benchmark.suites import STRATA
from ..._io.notices import log
from ..._io.plain_data import plain
from . import examples, matching, media
from .folder import BOARD, INDEX, file_stem, write_text
from .metric_cards import findings
from .rankings import rankings_by_suite, tooltip
from .videos import Video, choose, fetch, series_of

_PAGES_PER_NOTICE = 20
_MOST_THREADS = 8


def write_site(
    ranked: Standings, folder: Path, extremes: int | None, samples: Iterable[str]
) -> None:
    chosen = choose(ranked, extremes, samples)
    groups = sorted(ranked.groups.values(), key=lambda members: members[0].key[:2])
    shortlists = [shortlist(members) for members in groups]
    candidates = {c.key(side) for each in shortlists for c in each for side in (c.high, c.low)}
    fetched = fetch(list(ranked.cases), chosen | candidates, folder / "media")
    verified = examples.verify(shortlists, fetched)
    chosen |= {e.candidate.key(side.series) for e in verified.shown for side in (e.high, e.low)}

    site = _Site(ranked, folder, {key: video for key, video in fetched.items() if key in chosen})
    site.write_videos()
    for source in ranked.cases:
        site.write_model(source)
    site.write_index(verified)
    _write_json(folder / examples.MANIFEST, examples.manifest(verified, ranked))
    _write_json(folder / BOARD, ranked.board.to_dict())
    write_text(folder / "leaderboard.csv", to_csv(ranked.board))


def _write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(plain(data), indent=2) + "\n")


class _Site:
    """Fills the templates, which escape all that they are given."""

    def __init__(self, ranked: Standings, folder: Path, videos: Mapping[VideoKey, Video]) -> None:
        self._ranked, self._folder, self._videos = ranked, folder, videos
        package = Path(__file__).parent
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(package / "templates"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= {
            "counts": text_tables.counts_text,
            "file_name": lambda path: PureWindowsPath(path).name,
            "marks": text_tables.marks,
            "raw_text": text_tables.raw_text,
            "span": text_tables.span,
            "stem": file_stem,
            "tooltip": tooltip,
        }
        self._templates.globals |= {
            "version": importlib.metadata.version("worldatlas-core"),
            "today": datetime.date.today().isoformat(),
            "not_comparable": NOT_COMPARABLE,
        }
        for name in ("media", "videos", "static"):
            (folder / name).mkdir(exist_ok=True)
        for file in (package / "static").iterdir():
            shutil.copyfile(file, folder / "static" / file.name)

    def write_videos(self) -> None:
        alike: dict[tuple[str, str], list[Video]] = {}
        for key, video in self._videos.items():
            alike.setdefault(key[1:], []).append(video)
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            # Previews are made ahead in threads. Panels, which are plugins' code, are not.
            previews = pool.map(lambda video: video.preview, self._videos.values())
            for done, ((key, video), _) in enumerate(
                zip(self._videos.items(), previews, strict=True), start=1
            ):
                self._write_video(video, alike[key[1:]])
                if done % _PAGES_PER_NOTICE == 0:
                    log.info("Wrote the pages of %d of %d videos.", done, len(self._videos))
        finally:
            pool.shutdown(cancel_futures=True)
        if lost := [v for v in self._videos.values() if v.row.prediction_path and not v.plays]:
            log.warning(
                "%d of the pages have numbers but no preview. For `%s` of %s, %s.",
                *(len(lost), lost[0].row.sample_id, lost[0].source.model, lost[0].preview),
            )

    def _write_video(self, video: Video, alike: Sequence[Video]) -> None:
        given = media.input_image(video.row, video.source.folder)
        if given:
            media.write_jpeg(video.input_asset, given[1])
        series = series_of(self._ranked, video.source)
        self._write(
            f"videos/{video.stem}.html",
            "video.html",
            video=video,
            has_input=given is not None,
            strata=STRATA,
            findings=findings(video, series, self._ranked.config.registry),
            alike=alike,
        )

    def write_model(self, source: ModelRun) -> None:
        board, series = self._ranked.board, series_of(self._ranked, source)
        cells = [cell for cell in board.cells if cell.model == source.model]
        self._write(
            f"models/{file_stem(source.model)}.html",
            "model.html",
            model=source.model,
            cells=cells,
            unscored=[gap for gap in board.unscored if gap.model == source.model],
            notices=[
                *text_tables.shared_notes((c.metric, c.notes) for c in cells),
                *source.warnings(),
            ],
            videos={key[1:]: video for key, video in self._videos.items() if key[0] is source},
            suites={
                suite: (
                    list(dict.fromkeys(case.id for case in cases)),
                    [
                        (one, {omission.case.id: omission for omission in one.omissions})
                        for one in series
                        if one.suite == suite
                    ],
                )
                for suite, cases in self._ranked.cases[source].items()
            },
        )

    def write_index(self, verified: examples.Examples) -> None:
        ranked = self._ranked
        self._write(
            INDEX,
            "index.html",
            board=ranked.board,
            row_counts={s.model: sum(map(len, own.values())) for s, own in ranked.cases.items()},
            suites=rankings_by_suite(ranked, self._videos),
            unranked=list(text_tables.unranked_tables(ranked.board)),
            examples=verified,
            manifest=examples.MANIFEST,
            least_inliers=matching.LEAST_INLIERS,
        )

    def _write(self, path: str, template: str, **context: Any) -> None:
        page = self._templates.get_template(template).render(
            root="../" * path.count("/"), **context
        )
        write_text(self._folder / path, page)
