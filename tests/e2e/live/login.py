"""A login with a callback, as agents have it.
usage: login.py provider FOLDER-WITH-CERTIFICATE | client ADDRESS"""

import http.server
import ssl
import sys
import urllib.parse
import urllib.request
import webbrowser


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        fields = dict(urllib.parse.parse_qsl(query))
        self.send_response(302 if path == "/authorize" else 200)
        if path == "/authorize":
            self.send_header("Location", fields["redirect_uri"] + "?code=CODE")
        self.end_headers()
        if path == "/token":
            self.wfile.write(f"token for {fields['code']}".encode())
        self.server.code = fields.get("code")

    def log_message(self, *_):
        pass


if sys.argv[1] == "provider":
    server = http.server.HTTPServer(("203.0.113.10", 8443), Handler)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(f"{sys.argv[2]}/cert.pem", f"{sys.argv[2]}/key.pem")
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()

with http.server.HTTPServer(("127.0.0.1", 1455), Handler) as server:
    back = urllib.parse.urlencode({"state": "x", "redirect_uri": "http://localhost:1455/back"})
    if not webbrowser.open(f"{sys.argv[2]}/authorize?{back}"):
        sys.exit("no browser")
    server.handle_request()
with urllib.request.urlopen(f"{sys.argv[2]}/token?code={server.code}",
                            context=ssl.create_default_context(cafile="cert.pem")) as reply:
    print(reply.read().decode())
