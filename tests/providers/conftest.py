import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from bridgebeats.simulator.credentials import environment


class Replay(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        self.answer(*self.server.reply)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.endswith("/token"):
            return self.do_GET()
        return self.answer(200, b'{"access_token": "token", "expires_in": 3600}', {})

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class ReplayServer(ThreadingHTTPServer):
    """Answers every call with one given reply."""

    def serving(self, client, body, status=200, headers=None):
        self.reply = status, body if isinstance(body, bytes) else json.dumps(body).encode(), headers or {}
        self.requests = []
        return client(environment(f"http://127.0.0.1:{self.server_port}"))


@pytest.fixture(scope="session")
def replay():
    with ReplayServer(("127.0.0.1", 0), Replay) as server:
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()
