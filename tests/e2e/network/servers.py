"""The outside world of the network tests. usage: servers.py DIRECTORY

DIRECTORY holds cert.pem and key.pem. It gets the file `ready`, and a log for each of the name
server (`queries`), the proxy (`tunnels`) and all the rest (`visits`).
"""

import base64
import os
import socket
import ssl
import struct
import sys
import threading
import time

PUBLIC = "203.0.113.10"


def log(name, line):
    with open(name, "a", encoding="utf-8") as file:
        print(line, file=file)


def background(work, *arguments):
    def quietly():
        try:
            work(*arguments)
        except OSError:
            pass

    threading.Thread(target=quietly, daemon=True).start()


def serve(host, port, handler):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=1024)

    def handle(peer):
        with peer:
            handler(peer)

    def accept():
        while True:
            background(handle, listener.accept()[0])

    background(accept)


def read_head(peer):
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := peer.recv(1)):
        head += byte
    return head.decode()


def web(peer):
    host, port = peer.getsockname()[:2]
    log("visits", f"{host} {port}")
    read_head(peer)
    body = f"served by {host} port {port}\n"
    peer.sendall(f"HTTP/1.0 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())


def secure_web(peer):
    with TLS.wrap_socket(peer, server_side=True) as secured:
        web(secured)


def copy(source, target):
    while data := source.recv(1 << 16):
        target.sendall(data)
    target.shutdown(socket.SHUT_WR)


def echo(peer):
    copy(peer, peer)


def count(peer):
    """Reads slowly enough to lag behind, and answers only after the end of the request."""
    time.sleep(0.1)
    total = 0
    while data := peer.recv(1 << 16):
        total += len(data)
    log("visits", f"counted {total}")
    peer.sendall(b"%d\n" % total)


def flood(peer):
    while True:
        peer.sendall(bytes(1 << 16))


def hang_up(peer):
    peer.recv(1)
    peer.sendall(b"go away\n")
    slam(peer)


def slam(peer):
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def proxy(peer):
    head = read_head(peer)
    target = head.split()[1]
    log("tunnels", target)
    if base64.b64encode(b"me:p@ss").decode() not in head:
        peer.sendall(b"HTTP/1.1 407 Who?\r\n\r\n")
        return
    with socket.create_connection((PUBLIC, int(target.rpartition(":")[2]))) as server:
        peer.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        background(copy, peer, server)
        copy(server, peer)


def name_server(server):
    """Knows no name, and never answers for one that starts with `silent`."""
    while True:
        query, asker = server.recvfrom(512)
        label = query[13 : 13 + query[12]].decode()
        log("queries", label)
        if not label.startswith("silent"):
            server.sendto(query[:2] + b"\x81\x83" + query[4:], asker)


def datagram_log(server):
    while True:
        log("visits", f"datagram {server.recv(512).decode()}")


def serve_udp(host, port, handler):
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind((host, port))
    background(handler, server)


os.chdir(sys.argv[1])
TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
TLS.load_cert_chain("cert.pem", "key.pem")

for address in PUBLIC, "203.0.113.11", "10.9.8.7", "127.0.0.1":
    serve(address, 80, web)
    serve(address, 8080, web)
if os.path.exists("/proc/net/if_inet6"):
    serve("2001:db8::10", 80, web)
serve(PUBLIC, 443, secure_web)
serve(PUBLIC, 7001, echo)
serve("127.0.0.1", 7001, echo)
serve(PUBLIC, 7002, count)
serve(PUBLIC, 7003, flood)
serve(PUBLIC, 7004, hang_up)
serve(PUBLIC, 7007, slam)
serve(PUBLIC, 3128, proxy)
serve_udp("203.0.113.53", 53, name_server)
serve_udp(PUBLIC, 7001, datagram_log)

# With its queue full, this listener ignores every new connection.
silent = socket.create_server((PUBLIC, 7005), backlog=0)
filler = socket.create_connection((PUBLIC, 7005))

log("ready", "yes")
threading.Event().wait()
