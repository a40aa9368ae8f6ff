"""With no cached model, and a hub on loopback that refuses, hangs or works."""

import os
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from skillbook import Book
from skillbook.recall.search.model_files import DEFAULT_MODEL, find_model

REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        self.server.on_request()
        file = self.server.files.get(self.path.rpartition("/")[2])
        self.send_response(200)
        self.send_header("Content-Length", str(file.stat().st_size if file else 0))
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", f'"{file and file.suffix[1:]}"')
        self.end_headers()
        if file and self.command == "GET":
            self.wfile.write(file.read_bytes())

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {file.name: file for file in find_model(DEFAULT_MODEL)}
        server.paths, server.on_request = [], lambda: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(program, book, tmp_path):
    book.add("Pin versions.", name="pin")
    book.reject(book.add("Warm the cache before the first request.").id, reason="Wrong.")

    def call(port, *arguments):
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        env |= {"HF_HOME": str(tmp_path / "hf"), "HF_ENDPOINT": f"http://127.0.0.1:{port}"}
        env |= {"HF_HUB_ETAG_TIMEOUT": "100000", "HF_HUB_DOWNLOAD_TIMEOUT": "100000"}
        command = [*program, *arguments]
        return subprocess.run(
            command, cwd=book.path, env=env, capture_output=True, text=True, timeout=100
        )

    return call


def test_a_hub_that_hangs_is_asked_once(run, hub):
    over = threading.Event()
    hub.on_request = over.wait
    searches = [run(hub.server_port, "search", "pin versions") for _ in range(2)]
    over.set()
    assert len(hub.paths) == 1
    for search in searches:
        assert "Pin versions" in search.stdout
        assert "not tried again" in search.stderr


def test_doctor_tells_of_a_failed_download_and_starts_none(run):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        assert "not downloaded yet" in run(port, "doctor").stdout
        run(port, "search", "pin versions")
        assert "the download failed" in run(port, "doctor").stdout


def test_a_write_fetches_the_pinned_revision_while_others_can_write(run, hub, book):
    votes = []
    hub.on_request = lambda: votes.append(Book.open(book.path).vote("pin", "helpful").outcome)
    added = run(hub.server_port, "add", "Preload cached entries ahead of incoming traffic.")
    assert "close to the tombstone" in added.stdout + added.stderr
    assert len(votes) == len(hub.paths)
    assert f"/{DEFAULT_MODEL}/resolve/{REVISION}/onnx/model.onnx" in hub.paths


def test_a_main_branch_that_an_earlier_release_cached_is_used(run, hub, tmp_path):
    repository = tmp_path / "hf/hub" / f"models--{DEFAULT_MODEL.replace('/', '--')}"
    for folder in ("refs", "snapshots/older"):
        (repository / folder).mkdir(parents=True)
    (repository / "refs/main").write_text("older")
    for name, file in hub.files.items():
        (repository / "snapshots/older" / name).write_bytes(file.read_bytes())
    assert "Cannot load" not in run(hub.server_port, "search", "pin versions").stderr
    assert hub.paths == []
