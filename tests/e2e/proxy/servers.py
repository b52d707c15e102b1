"""The outside world of the proxy's tests. usage: servers.py DIRECTORY

DIRECTORY holds key.pem and the certificates. It gets the file `ready`; `seen`, with a line of JSON
for each request; and `tunnels`, from the upstream proxy.
"""

import base64
import gzip
import json
import os
import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler
from urllib.parse import urlsplit

PUBLIC = "203.0.113.10"
MEGABYTE = (b"0123456789abcde\n") * (1 << 16)
acknowledged = threading.Semaphore(0)


def log(name, line):
    with open(name, "a", encoding="utf-8") as file:
        print(line, file=file)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def pieces(self):
        if self.headers["Transfer-Encoding"]:
            while size := int(self.rfile.readline(), 16):
                yield self.rfile.read(size)
                self.rfile.readline()
            self.rfile.readline()
        left = int(self.headers.get("Content-Length", 0))
        while left and (piece := self.rfile.read(min(left, 1 << 20))):
            left -= len(piece)
            yield piece

    def serve(self):
        self.url = urlsplit(self.path)
        route = getattr(self, "on_" + self.url.path.split("/")[1], self.on_anything)
        self.body = b"" if route == self.on_sink else b"".join(self.pieces())
        if route != self.on_quiet:
            entry = {"port": self.server.server_port, "line": self.requestline}
            entry |= {"headers": {name.lower(): value for name, value in self.headers.items()}}
            log("seen", json.dumps(entry | {"body": self.body[:200].decode("latin-1")}))
        route()

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_TRACE = serve

    def head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, body, status=200, **headers):
        self.head(status, {"Content-Length": len(body)} | headers)
        if self.command != "HEAD":
            self.wfile.write(body)

    def stream(self, pieces):
        self.head(200, {"Transfer-Encoding": "chunked", "Content-Type": "text/event-stream"})
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def credential(self):
        return f"[{self.headers['Authorization']}]\n".encode()

    def on_anything(self):
        self.reply(b'{"login": "served"}\n', **{"Content-Type": "application/json"})

    def on_quiet(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nok\n")

    def on_echo(self):
        if "gzip" in self.headers.get("Accept-Encoding", ""):
            self.reply(gzip.compress(self.credential()), **{"Content-Encoding": "gzip"})
        else:
            self.reply(self.credential(), Echo=self.headers["Authorization"])

    def on_dribble(self):
        self.stream(bytes([byte]) for byte in self.credential())

    def on_unframed(self):
        self.head(200, {"Connection": "close"})
        self.wfile.write(self.credential())

    def on_cut(self):
        self.head(200, {"Transfer-Encoding": "chunked", "Connection": "close"})
        self.wfile.write(b"5\r\nhalf\n\r\n")

    def on_twice(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\none\n" * 2)

    def on_redirect(self):
        self.reply(b"", 307, Location=self.url.query)

    def on_events(self):
        """Each event waits until the client has had the one before."""
        self.stream(
            b"data: %d\n\n" % n for n in range(int(self.url.query)) if not n or acknowledged.acquire()
        )

    def on_acknowledge(self):
        acknowledged.release()
        self.on_quiet()

    def on_source(self):
        self.head(200, {"Content-Length": int(self.url.query) << 20})
        for _ in range(int(self.url.query)):
            self.wfile.write(MEGABYTE)

    def on_sink(self):
        self.reply(b"%d\n" % sum(len(piece) for piece in self.pieces()))

    def on_socket(self):
        self.head(101, {"Upgrade": "websocket", "Connection": "Upgrade"})
        self.wfile.write(self.rfile.readline().upper() + self.credential())
        self.close_connection = True

    def on_git(self):
        if not self.headers["Authorization"]:
            self.reply(b"", 401, **{"WWW-Authenticate": "Basic"})
            return
        variables = {
            "GIT_PROJECT_ROOT": os.getcwd(),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "me",
            "PATH_INFO": self.url.path,
            "QUERY_STRING": self.url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        answer = subprocess.check_output(["git", "http-backend"], input=self.body, env=variables)
        head, _, body = answer.partition(b"\r\n\r\n")
        self.reply(body, **dict(line.split(": ", 1) for line in head.decode().splitlines()))

    def do_CONNECT(self):
        log("tunnels", self.path)
        if self.headers["Proxy-Authorization"] != "Basic " + base64.b64encode(b"me:pw").decode():
            self.reply(b"", 407)
            return
        with socket.create_connection((PUBLIC, int(self.path.rpartition(":")[2]))) as server:
            self.head(200, {})
            threading.Thread(target=copy, args=(self.connection, server), daemon=True).start()
            copy(server, self.connection)
        self.close_connection = True


def copy(source, target):
    while data := source.recv(1 << 16):
        target.sendall(data)
    target.shutdown(socket.SHUT_WR)


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, address, port, certificate=None):
        super().__init__((address, port), Handler)
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(f"{certificate}.pem", "key.pem")
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_):
        pass


class Greeter(StreamRequestHandler):
    """Speaks first, as SSH and SMTP do."""

    def handle(self):
        self.wfile.write(b"220 ready\n")
        self.wfile.write(self.rfile.readline())


os.chdir(sys.argv[1])
Server(PUBLIC, 2525).RequestHandlerClass = Greeter
for number in 80, 8080, 3128:
    Server(PUBLIC, number)
for place in (PUBLIC, 443), (PUBLIC, 8443), ("10.9.8.7", 443), ("127.0.0.1", 8443):
    Server(*place, "good")
for number, fault in enumerate(["unknown", "misnamed", "expired"], 9001):
    Server(PUBLIC, number, fault)
log("ready", "yes")
threading.Event().wait()
