"""A small HTTP server on loopback, for services that cannot be called in a test."""

import contextlib
import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    whole: bool = True
    """Otherwise the connection closes halfway through the body."""


DROP = Reply()
"""Close the connection without a word."""


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Tests kill clients on purpose."""


class StandIn:
    address = ("127.0.0.1", 0)

    def respond(self, method, path, headers, body):
        raise NotImplementedError

    def __enter__(self):
        standin = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def serve(self):
                length = int(self.headers.get("Content-Length", 0))
                body = self.rfile.read(length)
                if len(body) < length:  # Its sender died. A cut PDF still opens, and would be billed as another file.
                    self.close_connection = True
                    return
                reply = standin.respond(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
                if reply is DROP:
                    self.close_connection = True
                    return
                content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                self.send_response(reply.status)
                for name, value in (
                    {"Content-Type": "application/json", "Content-Length": len(content)} | reply.headers
                ).items():
                    self.send_header(name, str(value))
                self.end_headers()
                if not reply.whole:
                    content, self.close_connection = content[: len(content) // 2], True
                if self.command != "HEAD":
                    self.wfile.write(content)

            do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = serve

            def log_message(self, *arguments):
                pass

        self._server = _Server(self.address, Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *error):
        with contextlib.suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_RDWR)  # Wakes its loop, which so need not poll often.
        self._server.shutdown()
        self._server.server_close()
