"""Asks a run for a folder as `limen grant` would, and prints how that ended.
usage: knock.py SOCKET FOLDER"""

import errno
import json
import socket
import sys

link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
try:
    link.connect(sys.argv[1])
except OSError as error:
    print(errno.errorcode[error.errno])
    sys.exit()
hello = json.loads(link.recv(4096))
try:
    link.send(json.dumps({"type": "grant", "grants": [{"name": "ro", "operand": sys.argv[2]}]}).encode())
    print(json.loads(link.recv(4096))["type"])
except (OSError, ValueError):
    print(hello["text"].partition(":")[0])
