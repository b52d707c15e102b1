"""model.py as https://site.test: secure_model.py CERTIFICATES FOLDER

FOLDER/keys gets the key of each request.
"""

import ssl
import sys
from http.server import ThreadingHTTPServer
from pathlib import Path

from model import Model


class SecureModel(Model):
    def do_POST(self) -> None:
        with Path(sys.argv[2], "keys").open("a") as keys:
            print(self.headers["x-api-key"] or self.headers["Authorization"], file=keys)
        super().do_POST()


tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(Path(sys.argv[1], "good.pem"), Path(sys.argv[1], "key.pem"))
server = ThreadingHTTPServer(("203.0.113.10", 443), SecureModel)
server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
server.serve_forever()
