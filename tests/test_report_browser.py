"""The report in headless Chromium, opened from disk and from a server."""

import functools
import http.server
import json
import re
import shutil
import threading

import attrs
import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from report_runs import clip_run, model_pages, street, video_pages
from stored_runs import CONFORMANCE, aepe, failure, rows, trajan, video, write_run

import worldatlas_core
from worldatlas_core import report
from worldatlas_core.testing import render_clip, write_video

MARKUP = '"><img src=x onerror="document.title=1"></script><script>alert(1)</script>{{ 7*7 }}`a`'
REACHED_BY_TAB = """all => all.length && all.every(
    one => one.closest("[tabindex='0'][aria-label]")?.closest(".scroll, figure")
)"""
NONE_HIDDEN = "all => all.every(one => one.scrollWidth <= one.clientWidth)"
SETTLED = "[...document.querySelectorAll('video')].every(v => v.readyState >= 2 && !v.seeking)"
GREYS = """all => all.map(video => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.drawImage(video, 0, 0, 1, 1);
    return canvas.getImageData(0, 0, 1, 1).data[1];
})"""
GREY_STEP = 6


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        arguments = ["--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def origin(request, tmp_path):
    """The address of `tmp_path`: on disk, or on a server like `python -m http.server`."""
    if getattr(request, "param", "file") == "file":
        yield tmp_path.as_uri()
        return
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def page(browser, origin):
    """A page that may not err, open a dialog, or ask for anything outside the report."""
    page, problems = browser.new_page(offline=origin.startswith("file:")), []
    own = (f"{origin}/", "data:", "blob:")
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda r: r.url.startswith(own) or problems.append(r.url))
    yield page
    page.close()
    assert not problems


def open_video(page, address):
    page.goto(address)
    page.wait_for_function(SETTLED)


def test_sorting_and_tooltips(page, tmp_path):
    runs = [CONFORMANCE / name for name in ("steady", "erratic", "patchy", "archived")]
    page.goto(report(runs, tmp_path / "site", extremes=0, summary_scale="linear").as_uri())
    table = page.locator(".overview").first
    models = table.locator("tbody th")
    expect(models).to_have_text(["archived", "steady", "erratic", "patchy"])
    table.get_by_text("TRAJAN").first.click()
    expect(models).to_have_text(["patchy", "steady", "archived", "erratic"])
    page.keyboard.press("Enter")
    expect(models).to_have_text(["erratic", "archived", "steady", "patchy"])

    tooltip = page.get_by_role("tooltip")
    table.get_by_text("55.26").hover()
    expect(tooltip).to_contain_text("(1.192 - raw)")
    expect(tooltip).to_contain_text("3 of its 6 videos. 3 failed")
    table.locator("td", has_text="81.25").focus()
    expect(tooltip).to_contain_text("Historical")

    page.set_viewport_size({"width": 390, "height": 800})
    ranking = page.locator(".ranking").first
    ranking.get_by_text("Rank").click()
    expect(tooltip).to_be_hidden()
    expect(ranking.locator("td.rank:visible").last).to_have_text("1")
    expect(ranking.locator(".histogram").first).to_be_visible()


def test_a_models_videos_are_filtered_by_name_warning_and_failure(page, tmp_path):
    still = trajan(1, details={"warnings": ["barely_moves"]})
    run = write_run(tmp_path / "run", rows([trajan(0.5), still, failure("trajan", "no memory")]))
    page.goto(model_pages(report(run, tmp_path / "site", extremes=0))[0].as_uri())
    shown = page.locator(".videos tbody tr:visible th")
    for typed, name in {"V000": "v000", "barely_moves": "v001", "memory": "v002"}.items():
        page.get_by_role("searchbox").fill(typed)
        expect(shown).to_have_text([name])
    page.get_by_role("searchbox").clear()
    for label, name in {"Failed or missing (1)": "v002", "barely moves (1)": "v001"}.items():
        page.get_by_role("combobox").select_option(label=label)
        expect(shown).to_have_text([name])


def test_a_click_on_a_spike_shows_that_frame_of_the_source(page, tmp_path):
    """Frame 25 is the only white one, and the eighth of the frame window."""
    clip = np.zeros((40, 48, 64, 3), np.uint8)
    clip[25] = 255
    row = {
        "prediction_path": str(write_video(tmp_path / "clip.mov", clip, 29.97, lossless=True)),
        "video": video(fps=29.97, frames=12, source_frame_count=40, first_frame=4, stride=3),
    }
    errors = [0.1] * 7 + [2.0] + [0.1] * 3
    run = write_run(tmp_path / "run", rows([aepe(0.3, details={"pair_errors": errors})], **row))
    report(run, tmp_path / "site")
    shutil.make_archive(tmp_path / "sent", "zip", tmp_path / "site")
    shutil.unpack_archive(tmp_path / "sent.zip", tmp_path / "elsewhere #1")
    shutil.rmtree(tmp_path / "site")
    (path,) = video_pages(tmp_path / "elsewhere #1" / "index.html")
    open_video(page, path.as_uri())

    def shown():
        page.wait_for_function(SETTLED)
        shot = cv2.imdecode(np.frombuffer(page.locator("video").screenshot(), np.uint8), 0)
        return "white" if shot[20, shot.shape[1] // 2] > 128 else "black"

    frame = page.locator(".clip output")
    page.locator(".timeline .worst").click(force=True)
    expect(frame).to_have_text("frame 25")
    assert shown() == "white"
    page.keyboard.press("ArrowRight")
    expect(frame).to_have_text("frame 26")
    assert shown() == "black"
    page.get_by_role("button", name="Highest: 2 px at frame 25").click()
    expect(frame).to_have_text("frame 25")


def counting(path, count, fps):
    """A video whose grey level gives the number of each frame."""
    levels = GREY_STEP * np.arange(count, dtype=np.uint8)
    return str(write_video(path, np.tile(levels[:, None, None, None], (32, 32, 3)), fps))


def frames_shown(page):
    page.wait_for_function(SETTLED)
    return [round(grey / GREY_STEP) for grey in page.locator("video").evaluate_all(GREYS)]


@pytest.mark.parametrize("origin", ["http"], indirect=True)
def test_videos_of_any_rate_and_length_share_one_clock(page, origin, tmp_path):
    runs = []
    for name, count, fps in [("slow", 20, 10), ("fast", 36, 30)]:
        result = aepe(0.3, details={"worst_moment": {"frame": 9}})
        path, info = counting(tmp_path / f"{name}.mp4", count, fps), video(fps=fps, frames=count)
        runs.append(write_run(tmp_path / name, rows([result], prediction_path=path, video=info)))
    (path,) = video_pages(report(runs, tmp_path / "site"))
    open_video(page, path.as_uri().replace(tmp_path.as_uri(), origin))

    page.get_by_role("button", name="Worst moment: 0.90 s").click()
    assert frames_shown(page) == [9, 27]
    page.get_by_role("button", name="Previous frame").click()
    assert frames_shown(page) == [8, 26]
    for _ in range(2):
        page.get_by_role("slider").press("End")
        assert frames_shown(page) == [19, 35]
    page.get_by_role("button", name="Next frame").click()
    assert frames_shown(page) == [19, 35]

    page.get_by_role("slider").press("Home")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function(
        "[...document.querySelectorAll('video')].every(v => v.currentTime > 0.2)"
    )
    page.get_by_role("button", name="Pause").click()
    slow, fast = frames_shown(page)
    assert slow == fast // 3 or fast == 35
    assert page.locator("video").evaluate_all("all => all.every(video => video.paused)")


@pytest.mark.parametrize("origin", ["http"], indirect=True)
def test_the_true_video_plays_in_step(page, origin, tmp_path):
    counting(tmp_path / "truth" / "v000.mp4", 30, 10)
    runs = []
    for name, start in [("bare", 0), ("conditioned", 3)]:
        row = {
            "prediction_path": counting(tmp_path / f"{name}.mp4", 8, 10),
            "video": video(fps=10, frames=8 - start, source_frame_count=8, first_frame=start),
            "fields": {"gt_video": "truth/v000.mp4"},
        }
        runs.append(write_run(tmp_path / name, rows([trajan(0.5)], **row)))
        job = {"inputs": [str(tmp_path / "clips.csv")]}
        info = {"format_version": 1, "job": job, "frames": {"start": start, "gt_start": 10}}
        (runs[-1] / "run.json").write_text(json.dumps(info))
    (path,) = video_pages(report(runs, tmp_path / "site"))
    open_video(page, path.as_uri().replace(tmp_path.as_uri(), origin))
    assert frames_shown(page) == [0, 0, 7]
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    assert frames_shown(page) == [1, 4, 11]
    page.get_by_role("slider").press("End")
    assert frames_shown(page) == [7, 7, 17]


def test_every_panel_fits_a_phone_and_is_within_reach_of_the_keyboard(page, tmp_path):
    clip = write_video(tmp_path / "clip.mp4", render_clip("corrupted", 6, 128, 96))
    poses = np.tile(np.eye(4), (6, 1, 1))
    poses[:, 0, 3] = np.linspace(0, 1, 6)
    np.save(tmp_path / "poses.npy", poses)
    fields = {"poses": tmp_path / "poses.npy", "camera_path": ["move_right", "push_in"]}
    run = worldatlas_core.score(
        worldatlas_core.Sample("clip", clip, fields=fields),
        metrics=["optical_flow_aepe", "trajan", "camera_error", "drift"],
        settings={"camera_error.backend": "file", "camera_error.pose_scale": 1},
        out=tmp_path / "run",
    )
    index = report([run, attrs.evolve(run, model="a_long_name_" * 5)], tmp_path / "site")
    open_video(page, video_pages(index)[0].as_uri())
    flow, tracks, camera = (
        page.locator(f".result[id^={name}]").first for name in ("optical_flow", "trajan", "camera")
    )
    for card in (flow, tracks):
        expect(card.locator(".timeline").first).to_be_visible()
        assert card.locator("img").first.evaluate("image => image.naturalWidth") > 0
    expect(camera.locator(".headline")).to_contain_text(re.compile("asked to push in", re.I))
    expect(camera.locator(".plot").first).to_be_visible()

    page.set_viewport_size({"width": 390, "height": 800})
    for chart in page.locator(".result:first-child svg").all():
        page.get_by_role("slider").press("Home")
        box = chart.bounding_box()
        chart.click(position={"x": box["width"] - 5, "y": box["height"] / 2})
        expect(page.locator(".clip output").first).not_to_have_text("frame 0")
        expect(page.locator("video").last).to_be_in_viewport(ratio=1)

    for path in (video_pages(index)[0], model_pages(index)[0], index):
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(path.as_uri())
        assert page.locator("table, svg:not([aria-hidden])").evaluate_all(REACHED_BY_TAB)
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.locator(".scroll").evaluate_all(NONE_HIDDEN)


def test_long_names_and_the_way_from_a_contrast_to_its_fault(page, tmp_path):
    clip, runs = counting(tmp_path / "clip.mp4", 10, 10), []
    for step in range(1, 6):
        name = f"wan2.2-14b-i2v-lora-rank64-lr1e-4-cosine-step-{step}000-ema-cfg7.5-shift5-final"
        errors = {"worst_moment": {"frame": step}, "pair_errors": [0.1] * 9}
        results = trajan(0.05) | aepe(step / 10, details=errors)
        content = rows([results], prediction_path=clip, video=video(fps=10, frames=10))
        runs.append(write_run(tmp_path / name, content))
    page.goto(report(runs, tmp_path / "site").as_uri())
    assert page.locator(".scroll").evaluate_all(NONE_HIDDEN)

    page.set_viewport_size({"width": 390, "height": 800})
    page.locator(".contrast").click()
    card = page.locator(".result:target .value")
    expect(card).to_have_text("58.1")
    expect(card).to_be_in_viewport()
    stage = page.locator(".stage").bounding_box()
    assert card.bounding_box()["y"] >= stage["y"] + stage["height"]
    expect(page.locator(".meant output")).to_have_text("frame 5")
    captions = page.locator(".clip button")
    expect(captions).to_have_text([f"…step-{step}000-ema…" for step in range(1, 6)])
    assert page.locator(".screens, .clip figcaption").evaluate_all(NONE_HIDDEN)

    captions.nth(1).press("Enter")
    expect(page.locator("video:visible")).to_have_count(1)
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".alone output")).to_have_text("frame 4")
    page.keyboard.press("Escape")
    expect(page.locator("video:visible")).to_have_count(5)


def test_users_text_stays_text(page, tmp_path):
    clip = street(0)
    texts = dict.fromkeys(["sample_id", "suite", "style", "prompt_target"], MARKUP)
    runs = []
    for name, error, frames in [("good", 0.1, clip), ("poor", 0.9, clip[:-1])]:
        details = {"warnings": [MARKUP], MARKUP: MARKUP}
        metrics = aepe(error, details=details, variant=MARKUP) | failure("trajan", MARKUP)
        folder = clip_run(tmp_path / name, error, frames, clip[0], metrics=metrics, **texts)
        runs.append(attrs.evolve(worldatlas_core.read_run(folder), model=f"{name}{MARKUP}"))
    index = report(runs, tmp_path / "site", by="style")
    for path in [*index.parent.glob("*/*.html"), index]:
        page.goto(path.as_uri())
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("img[src=x], body script")).to_have_count(0)
