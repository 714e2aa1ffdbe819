"""Finding and downloading checkpoints, against a server on this machine."""

import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from worldatlas_core import Unavailable
from worldatlas_trajan._backends.weights import files
from worldatlas_trajan._backends.weights.tensors import BadCheckpoint

CONTENT = b"weights" * 1000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        behaviour = self.server.behaviour
        if behaviour == "silent":
            self.server.closing.wait()
            return
        self.server.closing.wait(0.05)  # Long enough for a second job to arrive.
        body = b"<html>Sign in</html>" if behaviour == "portal" else CONTENT
        self.send_response(404 if behaviour == "missing" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if behaviour == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.behaviour, server.closing = 0, "sound", threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


def parse(path):
    if not path.read_bytes().startswith(b"weights"):
        raise BadCheckpoint("is not a checkpoint")


@pytest.fixture
def published(server, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    url = f"http://127.0.0.1:{server.server_port}/model.npy"
    return files.PublishedFile("tracker_checkpoint", url, parse)


def test_jobs_that_start_together_download_once(server, published, private_cache):
    with ThreadPoolExecutor() as pool:
        (found,) = set(pool.map(lambda _: published.find(None, download=True), range(3)))
    assert server.requests == 1
    assert found.from_source
    assert found.path.is_relative_to(private_cache)
    assert found.path.read_bytes() == CONTENT
    assert published.find(None, download=False) == found


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ("missing", "404"),
        ("cut", "IncompleteRead"),
        ("silent", "timed out"),
        ("portal", "is not a checkpoint"),
    ],
)
def test_a_failed_download_leaves_nothing_behind(
    server, published, private_cache, monkeypatch, behaviour, cause
):
    server.behaviour = behaviour
    with monkeypatch.context() as patch:
        if behaviour == "silent":
            patch.setattr(files, "_TIMEOUT_SECONDS", 0.1)
        with pytest.raises(Unavailable, match=f"{cause}.*trajan.tracker_checkpoint"):
            published.find(None, download=True)
    assert {path.suffix for path in private_cache.rglob("model*")} <= {".lock"}
    server.behaviour = "sound"
    assert published.find(None, download=True).path.read_bytes() == CONTENT


def test_nothing_is_fetched_unless_allowed(server, published, monkeypatch):
    with pytest.raises(Unavailable, match=r"model\.npy.*worldatlas weights"):
        published.find(None, download=False)
    monkeypatch.setenv("HF_HUB_OFFLINE", "true")
    with pytest.raises(Unavailable, match="HF_HUB_OFFLINE"):
        published.find(None, download=True)
    assert server.requests == 0


def test_a_given_file_is_never_replaced_by_a_download(server, published, tmp_path):
    with pytest.raises(Unavailable, match=r"no file .*own\.npy"):
        published.find(tmp_path / "own.npy", download=True)
    (tmp_path / "own.npy").touch()
    assert not published.find(tmp_path / "own.npy", download=True).from_source
    assert server.requests == 0
