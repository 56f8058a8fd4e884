"""Passes one process's requests on to MinIO. It reads no more of HTTP than it must, since it sees every request."""

import contextlib
import re
import socket
import socketserver
import threading
from dataclasses import dataclass
from urllib.parse import unquote

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_CHUNKED = re.compile(rb"\r\ntransfer-encoding: *chunked", re.IGNORECASE)


@dataclass(frozen=True)
class StoreRequest:
    sender: object
    method: str
    key: str
    """Empty for a listing."""
    body: bytes

    @property
    def is_write(self):
        return self.method in ("PUT", "DELETE") and bool(self.key)


def status_of(reply):
    return int(reply[9:12]) if reply else None


def error_reply(status, code):
    body = f"<Error><Code>{code}</Code><Message>Please reduce your request rate.</Message></Error>"
    return (
        f"HTTP/1.1 {status} No\r\nContent-Type: application/xml\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
    )


class StoreProxy(socketserver.ThreadingTCPServer):
    """Each process has its own, so the port tells who sent a request."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, minio_address, sender, serve):
        """`serve` takes a request, and a function that gets MinIO's reply. With None for a reply, the line drops."""
        super().__init__(("127.0.0.1", 0), _Connection)
        host, port = minio_address.split(":")
        self.minio, self.sender, self.serve = (host, int(port)), sender, serve
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.socket.shutdown(socket.SHUT_RDWR)  # Wakes its loop.
        self.shutdown()
        self.server_close()


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True
    _minio = None

    def handle(self):
        with contextlib.ExitStack() as self._closing, contextlib.suppress(OSError, EOFError):
            while True:
                head, body = _read_message(self.rfile)
                method, target, _ = head.decode("latin-1").split(" ", 2)
                key = unquote(target.partition("?")[0])[1:].partition("/")[2]
                self._message, self._wants_body = head + body, method != "HEAD"
                reply = self.server.serve(StoreRequest(self.server.sender, method, key, body), self._ask_minio)
                if reply is None:
                    return
                if not self._wants_body:
                    reply = reply[: reply.index(b"\r\n\r\n") + 4]
                self.wfile.write(reply)

    def _ask_minio(self):
        """Returns MinIO's reply, or None if it gave none."""
        try:
            if self._minio is None:
                self._minio = self._closing.enter_context(socket.create_connection(self.server.minio))
                self._replies = self._closing.enter_context(self._minio.makefile("rb"))
            self._minio.sendall(self._message)
            reply = b"".join(_read_message(self._replies, self._wants_body))
        except (OSError, EOFError):
            return None
        return reply if reply.startswith(b"HTTP/") else None  # A connection to a dead port can meet itself.


def _read_message(stream, with_body=True):
    """Returns the head and the body of a request or a reply, as they were sent. Raises EOFError if it breaks off."""
    head = _read_through(stream, b"\r\n\r\n")
    if with_body and _CHUNKED.search(head):
        return head, _read_through(stream, b"\r\n0\r\n\r\n")  # Only listings, which are XML.
    length = int(found[1]) if with_body and (found := _LENGTH.search(head)) else 0
    if len(body := stream.read(length)) < length:
        raise EOFError
    return head, body


def _read_through(stream, ending):
    data = bytearray()
    while not data.endswith(ending):
        if not (line := stream.readline()):
            raise EOFError
        data += line
    return bytes(data)
