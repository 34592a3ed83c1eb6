"""A loopback server that says exactly what a test tells it to, and ways to listen to it."""

import asyncio
import socketserver
import threading
from contextlib import suppress
from ipaddress import ip_network

from bridgebeats.radio.streams.http import Connector
from bridgebeats.radio.streams.reader import StationReader, read_metadata
from bridgebeats.radio.titles.types import Rules
from bridgebeats.simulator.stations_server import icy_block

LOOPBACK = (ip_network("127.0.0.1/32"),)
INTERVAL = 1000


class Scripted(socketserver.ThreadingTCPServer):
    """`routes` maps a path to the bytes of a reply, or to a function that is given the socket."""

    daemon_threads = True
    request_queue_size = 100

    def __init__(self, tls=None, host="127.0.0.1"):
        super().__init__((host, 0), None)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.url = f"http{'s' * bool(tls)}://{host}:{self.port}"
        self.routes, self.requests, self.paths = {}, [], []
        self.connections = 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def serve(self, path, reply):
        self.routes[path] = reply
        return self.url + path

    def finish_request(self, connection, address):
        self.connections += 1
        with suppress(OSError, IndexError):
            request = connection.recv(65536).decode()
            path = request.split()[1]
            self.requests.append(request)
            self.paths.append(path)
            reply = self.routes.get(path, b"HTTP/1.0 404 Not Found\r\n\r\n")
            reply(connection) if callable(reply) else connection.sendall(reply)


def hang(connection):
    connection.recv(1)


def then_hang(reply):
    return lambda connection: (connection.sendall(reply), hang(connection))


def icy_body(*blocks):
    """Each block is a title, the bytes of a whole block, or None for "unchanged"."""
    texts = [
        f"StreamTitle='{block}';".encode() if isinstance(block, str) else block or b"" for block in blocks
    ]
    return b"".join(b"\xff" * INTERVAL + icy_block(text) for text in texts)


def icy_head(*headers, status="ICY 200 OK"):
    return "\r\n".join([status, f"icy-metaint:{INTERVAL}", *headers, "", ""]).encode()


def icy(*blocks):
    return icy_head() + icy_body(*blocks)


def page(body, content_type="text/plain"):
    body = body.encode() if isinstance(body, str) else body
    return (
        f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        + body
    )


def redirect(location, status=302):
    return f"HTTP/1.1 {status} Moved\r\nLocation: {location}\r\n\r\n".encode()


def probe(url, *, timeout=30, linger=0, allowed=LOOPBACK):
    async def once():
        with StationReader(Connector(allowed), timeout) as reader:
            return await reader.probe(url, linger)

    return asyncio.run(once())


def song(result):
    assert result.status == "ok", result.detail
    return read_metadata(result, Rules()).parsed[1:]
