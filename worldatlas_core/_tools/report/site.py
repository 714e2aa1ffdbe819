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

from ..._analysis.benchmark.shortlist import shortlist
from ..._analysis.formats.csv import to_csv
from ..._analysis.means import motion
from ..._analysis.reading.model_runs import ModelRun
from ..._analysis.reading.video_scores import VideoKey
from ..._analysis.tables import words
from ..._analysis.tables.records import cell_records
from ..._analysis.verdicts.ranking import Standings
from ..._contract.samples import NO_SUITE
from ..._io.benchmark.reports import NOT_COMPARABLE
from ..._io.notices import log
from ..._io.plain_data import plain
from ..._io.runs.records import manifest_columns
from ..._io.sharing import shareable, without_folders
from . import examples, matching, media, wording
from .findings import findings
from .folder import BOARD, INDEX, file_stem, write_text
from .metric_cards import metric_cards, not_applicable
from .model_page import ModelPage, VideoTable, model_page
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
    site.write_index(verified, [site.write_model(source) for source in ranked.cases])
    _write_json(folder / examples.MANIFEST, examples.manifest(verified, ranked))
    _write_json(folder / BOARD, ranked.board.to_dict())
    write_text(folder / "leaderboard.csv", to_csv(cell_records(ranked.board)))


def _write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(shareable(plain(data)), indent=2) + "\n")


class _Site:
    """Fills the templates, which escape all that they are given."""

    def __init__(self, ranked: Standings, folder: Path, videos: Mapping[VideoKey, Video]) -> None:
        self._ranked, self._folder, self._videos = ranked, folder, videos
        self._suites = rankings_by_suite(ranked, videos)
        package, registry = Path(__file__).parent, ranked.config.registry
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(package / "templates"),
            autoescape=True,
            # Markup is a subclass, and is made of values that have been here already.
            finalize=lambda value: without_folders(value) if type(value) is str else value,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= {
            "amount": wording.amount,
            "counted": wording.counted,
            "field_text": wording.field_text,
            "file_name": lambda path: PureWindowsPath(path).name,
            "listed": wording.listed,
            "marks": words.marks,
            "metric_title": lambda metric: wording.title_of(metric, registry),
            "motion": lambda one: motion.motion_text(one.motion),
            "number": wording.number,
            "pieces": wording.pieces,
            "raw_text": words.raw_text,
            "span": wording.span,
            "stem": file_stem,
            "tooltip": tooltip,
            "unit_suffix": wording.unit_suffix,
        }
        self._templates.globals |= {
            "version": importlib.metadata.version("worldatlas-core"),
            "today": datetime.date.today().isoformat(),
            "direction": wording.direction,
            "metrics": registry.metrics,
            "motion_note": motion.MOTION_NOTE,
            "no_suite": NO_SUITE,
            "not_comparable": NOT_COMPARABLE,
            "warning_words": registry.warnings,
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
        series, columns = series_of(self._ranked, video.source), manifest_columns(video.row)
        self._write(
            video.page(),
            "video.html",
            video=video,
            has_input=given is not None,
            prompt=video.row.prompt_target or columns.get("prompt"),
            fields={name: columns.get(name) for name in ("camera_path", *self._ranked.fields)},
            cards=metric_cards(video, series, self._ranked.config.registry),
            not_applicable=not_applicable(video),
            alike=alike,
        )

    def write_model(self, source: ModelRun) -> ModelPage:
        page, model = model_page(self._ranked, source, self._folder / "media"), source.model
        places = [
            (ranking, ranking.entries[model])
            for rankings in self._suites.values()
            for ranking in rankings
            if model in ranking.entries
        ]
        notes = [(one.title, entry.cell.notes) for one, entry in places]
        self._write(
            f"models/{file_stem(model)}.html",
            "model.html",
            page=page,
            places=places,
            unscored=[gap for gap in self._ranked.board.unscored if gap.model == model],
            notices=[*words.shared_notes(notes), *source.warnings()],
            videos={key[1:]: video for key, video in self._videos.items() if key[0] is source},
        )
        return page

    def write_index(self, verified: examples.Examples, pages: Sequence[ModelPage]) -> None:
        tables: dict[str, list[VideoTable]] = {suite: [] for suite in self._suites}
        warned: dict[str, dict[str, int]] = {}
        for page in pages:
            for suite, table in page.tables.items():
                tables.setdefault(suite, []).append(table)
            for code, count in page.warning_counts.items():
                warned.setdefault(code, {})[page.model] = count
        self._write(
            INDEX,
            "index.html",
            board=self._ranked.board,
            findings={s: findings(self._suites.get(s, ()), own) for s, own in tables.items()},
            notices=wording.notices(self._ranked.board),
            row_counts={p.model: sum(len(t.lines) for t in p.tables.values()) for p in pages},
            suites=self._suites,
            warned=warned,
            examples=verified,
            manifest=examples.MANIFEST,
            least_inliers=matching.LEAST_INLIERS,
        )

    def _write(self, path: str, template: str, **context: Any) -> None:
        page = self._templates.get_template(template).render(
            root="../" * path.count("/"), **context
        )
        write_text(self._folder / path, page)
