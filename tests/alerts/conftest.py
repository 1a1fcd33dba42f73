import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.cli.program import run

__all__ = ["run"]

TOKEN = "s3cret-t0ken"


class Phone(HTTPServer):
    """Takes apprise's json:// messages on loopback, unless it `is_off`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"json://user:{TOKEN}@127.0.0.1:{self.server_port}/{TOKEN}"
        self.is_off = False
        self.inbox = queue.Queue()

    def news(self):
        return [self.inbox.get() for _ in range(self.inbox.qsize())]

    def titles(self):
        return [message["title"].partition(": ")[2] for message in self.news()]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.server.is_off:
            self.server.inbox.put(message)
        self.send_response(500 if self.server.is_off else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def make_phone(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    made = []

    def make():
        made.append(phone := Phone())
        threading.Thread(target=phone.serve_forever, args=(0.01,), daemon=True).start()
        return phone

    yield make
    for phone in made:
        phone.shutdown()
        phone.server_close()


@pytest.fixture
def phone(make_phone):
    return make_phone()
