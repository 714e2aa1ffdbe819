"""Writes the pages of a report, and the data files beside them."""

import datetime
import importlib.metadata
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath
from typing import Any, ClassVar

import jinja2
from jinja2.bccache import Bucket

from ..._analysis.benchmark.shortlist import shortlist
from ..._analysis.formats.csv import to_csv
from ..._analysis.reading.case_scores import Contrast
from ..._analysis.reading.choice import place_of
from ..._analysis.reading.model_runs import ModelRun
from ..._analysis.reading.video_scores import VideoKey
from ..._analysis.tables import words
from ..._analysis.tables.records import cell_records
from ..._analysis.verdicts.ranking import Standings
from ..._contract.samples import NO_SUITE
from ..._engine.motion import BARELY_MOVES
from ..._io.benchmark.reports import NOT_COMPARABLE
from ..._io.notices import log
from ..._io.plain_data import plain
from ..._io.sharing import shared_fields
from . import case_page, examples, matching, media, names, notices, wording
from .charts import Axis
from .contrasts import widest_contrasts
from .findings import findings
from .folder import BOARD, INDEX, file_stem, write_text
from .metric_cards import MOTION_BY_FRAME, metric_cards
from .model_page import ModelPage, VideoTable, model_page
from .rankings import Entry, Ranking, rankings_by_suite, tooltip, unflattered
from .videos import CaseKey, Video, case_key, choose, fetch, series_of

_PAGES_PER_NOTICE = 20
_MOST_THREADS = 8


def write_site(
    ranked: Standings, folder: Path, extremes: int | None, samples: Iterable[str]
) -> None:
    chosen = choose(ranked, extremes, samples)
    groups = sorted(ranked.groups.values(), key=lambda members: members[0].key[:2])
    shortlists = [shortlist(members) for members in groups]
    candidates = _videos_of(one.contrast for each in shortlists for one in each)
    rivals = (unflattered(one, ranked, 2) for one in ranked.contests)
    widest = widest_contrasts(filter(None, rivals)) if extremes != 0 else []
    chosen |= _videos_of(widest)
    fetched = fetch(ranked, chosen | candidates, folder / "media")
    verified = examples.verify(shortlists, fetched)
    chosen |= _videos_of(one.candidate.contrast for one in verified.shown)
    cases = {case_key(ranked, key) for key in chosen}

    site = _Site(ranked, folder, {key: one for key, one in fetched.items() if one.case in cases})
    site.write_cases()
    site.write_index(widest, verified, [site.write_model(source) for source in ranked.rows])
    _write_json(folder / examples.MANIFEST, examples.manifest(verified, ranked))
    _write_json(folder / BOARD, ranked.board.to_dict())
    write_text(folder / "leaderboard.csv", to_csv(cell_records(ranked.board)))


def _videos_of(contrasts: Iterable[Contrast]) -> set[VideoKey]:
    return {key for one in contrasts for _, _, key in one.shown}


def _write_json(path: Path, data: object) -> None:
    write_text(path, json.dumps(plain(data), indent=2) + "\n")


class _Compiled(jinja2.BytecodeCache):
    """Compiling the templates is most of a small report's time, so a process does it once."""

    _code: ClassVar[dict[str, bytes]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


class _Site:
    """Fills the templates, which escape all that they are given."""

    def __init__(self, ranked: Standings, folder: Path, videos: Mapping[VideoKey, Video]) -> None:
        self._ranked, self._folder, self._videos = ranked, folder, videos
        self._suites = rankings_by_suite(ranked, videos)
        self._registry = registry = ranked.config.registry
        package = Path(__file__).parent
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(package / "templates"),
            bytecode_cache=_Compiled(),
            autoescape=True,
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
            "notes": lambda cells: words.shared_notes((c.model, c.notes) for c in cells),
            "marks": words.marks,
            "metric_title": lambda metric: wording.title_of(metric, ranked.board, registry),
            "motion": lambda one: words.motion_text(one.motion),
            "number": wording.number,
            "pieces": wording.pieces,
            "plain": notices.split,
            "shared": shared_fields,
            "span": wording.span,
            "stem": file_stem,
            "tooltip": tooltip,
            "unit_suffix": wording.unit_suffix,
        }
        short = names.shortened(ranked.board.models, names.IN_A_CAPTION)
        self._templates.globals |= {
            "version": importlib.metadata.version("worldatlas-core"),
            "today": datetime.date.today().isoformat(),
            "Axis": Axis,
            "in_a_caption": short,
            "in_a_table": {m: short[m] if len(m) > names.WHOLE_IN_A_TABLE else m for m in short},
            "direction": wording.direction,
            "intervals": ranked.board.intervals,
            "has_seeds": words.has_seeds,
            "metrics": registry.metrics,
            "motion_note": words.MOTION_NOTE,
            "no_suite": NO_SUITE,
            "not_comparable": NOT_COMPARABLE,
        }
        for name in ("media", "videos", "static"):
            (folder / name).mkdir(exist_ok=True)
        for file in (package / "static").iterdir():
            shutil.copyfile(file, folder / "static" / file.name)

    def write_cases(self) -> None:
        cases: dict[CaseKey, list[Video]] = {}
        for video in self._videos.values():
            cases.setdefault(video.case, []).append(video)
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            # Previews are made ahead in threads. Panels, which are plugins' code, are not.
            for done, clips in enumerate(pool.map(case_page.clips, cases.values()), start=1):
                self._write_case(clips)
                if done % _PAGES_PER_NOTICE == 0:
                    log.info("Wrote the pages of %d of %d cases.", done, len(cases))
        finally:
            pool.shutdown(cancel_futures=True)
        if lost := [v for v in self._videos.values() if v.row.prediction_path and not v.plays]:
            log.warning(
                "%d of the videos have no preview. For `%s` of %s, %s.",
                *(len(lost), lost[0].row.sample_id, lost[0].source.model, lost[0].preview),
            )

    def _write_case(self, clips: Sequence[case_page.Clip]) -> None:
        videos, registry = [clip.video for clip in clips if clip.video], self._registry
        inputs = (media.input_image(one.row, one.source.folder) for one in videos)
        input_name = f"{videos[0].stem}-input.jpg"
        if given := next(filter(None, inputs), None):
            media.write_jpeg(self._folder / "media" / input_name, given[1])
        cards = [
            card
            for video in videos
            for card in metric_cards(video, series_of(self._ranked, video.source), registry)
        ]
        board, models = self._ranked.board, case_page.entrants(self._ranked, videos)
        self._write(
            videos[0].page(),
            "case.html",
            clips=clips,
            videos=videos,
            models=models,
            layout=case_page.layout(models, clips),
            input_name=input_name if given else None,
            asked=case_page.asked(videos, self._ranked.fields),
            cards=cards,
            sections=case_page.by_metric(cards, board.metrics),
            notices=notices.gathered(case_page.remarks(cards, board, registry)),
            unscored=notices.gathered(case_page.unscored(videos, board, registry)),
        )

    def write_model(self, source: ModelRun) -> ModelPage:
        page, model = model_page(self._ranked, source, self._folder / "media"), source.model
        self._write(
            f"models/{file_stem(model)}.html",
            "model.html",
            page=page,
            places=self._places(model),
            unscored=[gap for gap in self._ranked.board.unscored if gap.model == model],
            run_warnings=list(source.warnings()),
            notices=notices.gathered(self._remarks(page)),
            videos={key[1:]: video for key, video in self._videos.items() if key[0] is source},
            pages={video.case: video.page() for video in self._videos.values()},
        )
        return page

    def _places(self, model: str) -> list[tuple[Ranking, Entry]]:
        rankings = (one for own in self._suites.values() for one in own)
        return [(one, one.entries[model]) for one in rankings if model in one.entries]

    def _remarks(self, page: ModelPage) -> Iterator[notices.Sighting]:
        """A model's notes, and its warnings. That it barely moves is said once."""
        said = ""
        for ranking, entry in self._places(page.model):
            said += f" {entry.cell.flattered} {entry.cell.notes}"
            beside_its_floor = ranking.of_sets and entry.cell.comparable
            for note in () if beside_its_floor else words.own_notes(entry.cell.notes):
                yield notices.split(note), page.model, ranking.title
        for code, count in page.warning_counts.most_common():
            if code != BARELY_MOVES.code or "barely moves" not in said:
                notice = notices.of_warning(code, self._registry.warnings)
                yield notice, page.model, wording.counted(count, "video")

    def write_index(
        self, widest: Sequence[Contrast], verified: examples.Examples, pages: Sequence[ModelPage]
    ) -> None:
        board = self._ranked.board
        tables: dict[str, list[VideoTable]] = {suite: [] for suite in self._suites}
        for page in pages:
            for suite, table in page.tables.items():
                tables.setdefault(suite, []).append(table)
        raw_means = sorted(board.raw_means, key=lambda mean: place_of(mean.metric, board.metrics))
        if any(cell.motion is not None for cell in board.cells) and not board.metrics:
            raw_means = [mean for mean in raw_means if mean.metric != MOTION_BY_FRAME]
        self._write(
            INDEX,
            "index.html",
            board=board,
            raw_means=raw_means,
            findings={s: findings(self._suites.get(s, ()), own) for s, own in tables.items()},
            run_warnings=wording.board_warnings(board),
            notices=notices.gathered(one for page in pages for one in self._remarks(page)),
            row_counts={p.model: sum(len(t.lines) for t in p.tables.values()) for p in pages},
            suites=self._suites,
            contrasts=widest,
            videos=self._videos,
            examples=verified,
            manifest=examples.MANIFEST,
            least_inliers=matching.LEAST_INLIERS,
        )

    def _write(self, path: str, template: str, **context: Any) -> None:
        page = self._templates.get_template(template).render(
            root="../" * path.count("/"), **context
        )
        write_text(self._folder / path, page)
