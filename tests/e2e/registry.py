"""usage: registry.py FOLDER CERTIFICATE

Serves a folder as a package registry, and as a proxy that answers every tunnel itself."""

import http.server
import os
import ssl
import sys
import urllib.parse

folder, certificate = sys.argv[1:]


class Handler(http.server.SimpleHTTPRequestHandler):
    def translate_path(self, path):
        path = urllib.parse.unquote(path.split("?")[0]).replace("/t/CONDA-MARKER", "")
        if path.startswith("/maven/"):
            return "/usr/share/maven-repo" + path.removeprefix("/maven")
        return folder + path + (".json" if os.path.exists(folder + path + ".json") else "")

    def do_GET(self):
        if self.path.startswith("/private/") and "MARKER" not in self.headers.get("Authorization", ""):
            self.send_error(401)
        else:
            super().do_GET()

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        with context.wrap_socket(self.connection, server_side=True) as tunnel:
            tunnel.recv(65536)
            tunnel.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 8\r\n\r\nproxied\n")


http.server.ThreadingHTTPServer(("127.0.0.1", 4873), Handler).serve_forever()
