"""A git and LFS server on https://site.test, which asks for a token.

usage: git_server.py FOLDER CERTIFICATE TOKEN
"""
import base64
import http.server
import json
import os
import ssl
import subprocess
import sys

FOLDER, CERTIFICATE, TOKEN = sys.argv[1:]


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self, status, headers=(), body=b''):
        self.send_response(status)
        for header in *headers, ('Content-Length', len(body)):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def batch(self, request):
        objects = [one | {'actions': {'upload': {'href': f'https://site.test/{one["oid"]}'}}}
                   for one in request['objects']]
        self.answer(200, [('Content-Type', 'application/vnd.git-lfs+json')],
                    json.dumps({'objects': objects}).encode())

    def backend(self, body):
        path, _, query = self.path.partition('?')
        output = subprocess.run(['git', 'http-backend'], input=body, capture_output=True, env={
            'GIT_PROJECT_ROOT': FOLDER, 'GIT_HTTP_EXPORT_ALL': '1', 'REMOTE_USER': 'ada',
            'PATH_INFO': path, 'QUERY_STRING': query, 'REQUEST_METHOD': self.command,
            'CONTENT_TYPE': self.headers.get('Content-Type', '')}).stdout
        head, _, body = output.partition(b'\r\n\r\n')
        self.answer(200, [line.split(': ', 1) for line in head.decode().splitlines()], body)

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get('Content-Length', 0)))
        login = base64.b64decode(self.headers.get('Authorization', '').removeprefix('Basic '))
        if not login.decode().endswith(':' + TOKEN):
            self.answer(401, [('WWW-Authenticate', 'Basic realm="git"')])
        elif self.path.endswith('/objects/batch'):
            self.batch(json.loads(body))
        elif '/info/lfs/' in self.path:
            self.answer(404)
        elif self.command == 'PUT':
            with open(os.path.join(FOLDER, os.path.basename(self.path)), 'wb') as file:
                file.write(body)
            self.answer(200)
        else:
            self.backend(body)

    do_POST = do_PUT = do_GET


server = http.server.ThreadingHTTPServer(('203.0.113.10', 443), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(CERTIFICATE)
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
