"""Downloads from a stand-in for the Hub on this computer, which is also the proxy."""

import errno
import os
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants

from unvoxel import UnvoxelError
from unvoxel.core.progress import unwatched
from unvoxel.models.download import download

REVISION, WEIGHTS = "a" * 40, bytes(range(250)) * 4000


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.paths.append(self.path)
        self.send_response(self.server.status)
        headers = {"Content-Length": len(WEIGHTS), "ETag": "weights", "X-Repo-Commit": REVISION}
        xet = {"X-Xet-Hash": "b" * 64, "X-Xet-Refresh-Route": f"{constants.ENDPOINT}/xet"}
        for name, value in (headers | xet).items() if self.server.status == 200 else ():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.body)

    def do_CONNECT(self):
        self.do_HEAD()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.status, server.body, server.paths = 200, WEIGHTS, []
    server.address = f"127.0.0.1:{server.server_port}"
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 100_000)
    monkeypatch.setattr(time, "sleep", lambda _: None)  # Between the client's retries.
    point_at(monkeypatch, f"http://{server.address}")
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    huggingface_hub.close_session()  # A session reads the proxies when it begins.
    yield server
    huggingface_hub.close_session()
    server.shutdown()
    server.server_close()


def point_at(monkeypatch, endpoint):
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)


def fetch(progress=unwatched):
    return download("some/model", REVISION, ("weights",), 1, progress)


def complaint():
    with pytest.raises(UnvoxelError, match="Could not download some/model") as caught:
        fetch()
    return str(caught.value)


def test_the_pinned_revision_arrives_without_xet_and_shows_its_progress(hub):
    seen = []
    assert (fetch(lambda *step: seen.append(step)) / "weights").read_bytes() == WEIGHTS
    assert f"/some/model/resolve/{REVISION}/weights" in hub.paths and "/xet" not in hub.paths
    assert not constants.HF_HUB_DISABLE_XET
    stages, shares = zip(*seen, strict=True)
    assert set(stages) == {"Downloading some/model (1 MB)"}
    assert shares[0] == 0 and shares[-1] == 1 and any(0.2 < share < 0.8 for share in shares)


def test_cancelling_is_no_network_error(hub):
    def cancel(stage, done):
        if done > 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fetch(cancel)


def test_a_dropped_download_says_so_and_the_next_try_is_whole(hub):
    hub.body = WEIGHTS[:1000]
    assert "connection was lost" in complaint()
    hub.body = WEIGHTS
    assert (fetch() / "weights").read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("status", "cause"),
    [(503, "busy"), (429, "busy"), (401, "refused"), (403, "refused"), (404, "refused"), (204, "refused")],
)
def test_a_servers_refusal_is_named(hub, status, cause):
    hub.status = status
    assert cause in complaint()


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_password_is_named(hub, monkeypatch, scheme):
    hub.status = 407
    point_at(monkeypatch, f"{scheme}://{hub.address}")
    monkeypatch.setenv("ALL_PROXY", f"http://{hub.address}")
    assert "wants a name and a password" in complaint()


@pytest.mark.parametrize("proxy", ["socks://me:secret@{}", "http://me:secret/@{}"])
def test_a_miswritten_proxy_is_named_without_its_password(hub, monkeypatch, proxy):
    monkeypatch.setenv("ALL_PROXY", proxy.format(hub.address))
    assert "proxy cannot be used" in (said := complaint()) and "secret" not in said


def test_a_socks_proxy_works(hub, monkeypatch):
    def accept_then_serve(handler):
        for length, reply in ((3, b"\5\0"), (10, b"\5\0\0\1" + bytes(6))):
            handler.rfile.read(length)
            handler.wfile.write(reply)
        BaseHTTPRequestHandler.handle(handler)

    monkeypatch.setattr(Hub, "handle", accept_then_serve)
    monkeypatch.setenv("ALL_PROXY", f"socks5://{hub.address}")
    assert (fetch() / "weights").read_bytes() == WEIGHTS


def test_no_connection_is_named(hub, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_at(monkeypatch, f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "cannot be reached" in complaint()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in complaint()


def test_a_cache_that_takes_no_file_is_named(hub, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "cache").touch()
    assert "cache cannot be written to" in complaint()
    monkeypatch.setattr(os, "makedirs", full)
    assert "disk is full" in complaint()
