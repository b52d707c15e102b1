"""Scenes that the network tests play inside a sandbox. usage: client.py SCENE [ARGUMENT...]"""

import errno
import os
import select
import signal
import socket
import struct
import sys
import threading
import time

NAME_SERVER = ("198.18.0.1", 53)


def address(target):
    host, _, port = target.rpartition(":")
    return host.strip("[]"), int(port)


def dial(target):
    return socket.create_connection(address(target))


def outcome(work, *arguments):
    try:
        work(*arguments)
    except socket.gaierror as error:
        return "no-such-name" if error.errno == socket.EAI_NONAME else "lookup-failed"
    except OSError as error:
        return errno.errorcode[error.errno]
    return "ok"


def read_all(peer):
    return b"".join(iter(lambda: peer.recv(1 << 16), b""))


def wait_for(path):
    while not os.path.exists(path):
        time.sleep(0.01)


def dns_over_tcp(*names):
    """Asks for all the names at once, in two pieces, and closes its side before any answer."""
    peer, queries = socket.create_connection(NAME_SERVER), b""
    for number, name in enumerate(names):
        labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
        query = struct.pack("!6H", number, 0x100, 1, 0, 0, 0) + labels + b"\0\0\1\0\1"
        queries += struct.pack("!H", len(query)) + query
    peer.sendall(queries[:1])
    peer.sendall(queries[1:])
    peer.shutdown(socket.SHUT_WR)
    replies, answers = read_all(peer), {}
    while replies:
        size, number, flags = struct.unpack("!3H", replies[:6])
        reply, replies = replies[: size + 2], replies[size + 2 :]
        answers[number] = "no-such-name" if flags & 15 == 3 else socket.inet_ntoa(reply[-4:])
    print(*(answers[number] for number in sorted(answers)))


def ping(*hosts):
    def once(host):
        peer = socket.socket(socket.AF_INET, socket.SOCK_DGRAM, socket.IPPROTO_ICMP)
        peer.sendto(b"\10" + bytes(7), (host, 0))
        peer.recv(64)

    print(*(outcome(once, host) for host in hosts))


def connect(*targets):
    print(*(outcome(dial, target) for target in targets))


def connect_without_blocking(target):
    peer = socket.socket()
    peer.setblocking(False)
    result = peer.connect_ex(address(target))
    if result == errno.EINPROGRESS:
        select.select([], [peer], [])
        result = peer.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
    print(errno.errorcode.get(result, "ok"))


def connect_until_alarm(target):
    signal.signal(signal.SIGALRM, lambda *_: sys.exit(7))
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    dial(target)
    signal.pause()


def fail_late(target):
    peer = socket.create_connection(address(target), timeout=30)
    open("connected", "x", encoding="utf-8").close()
    print(outcome(peer.recv, 1))


def other_sockets(target):
    """An IPv6 socket with a mapped address, as Java makes, and TCP Fast Open."""
    host, port = address(target)
    host = socket.gethostbyname(host)
    mapped = socket.socket(socket.AF_INET6)
    mapped.connect(("::ffff:" + host, port))
    mapped.sendall(b"mapped")
    fast = socket.socket()
    fast.sendto(b"fast", socket.MSG_FASTOPEN, (host, port))
    print(mapped.recv(9).decode(), fast.recv(9).decode(), fast.getpeername()[0] == host)


def udp(how, target):
    peer = socket.socket(socket.AF_INET6 if "[" in target else socket.AF_INET, socket.SOCK_DGRAM)
    if how == "sendto":
        print(outcome(peer.sendto, b"hello", address(target)))
        return
    peer.connect(address(target))
    if how == "send":
        peer.send(b"hello")
        print(outcome(peer.recv, 1))


def echo_many(target, count):
    where = socket.gethostbyname(address(target)[0]), address(target)[1]
    for number in range(int(count)):
        with socket.socket() as peer:
            peer.connect(where)
            peer.sendall(b"%d" % number)
            assert peer.recv(9) == b"%d" % number


def echo_bulk(target, streams):
    """Each stream is read late, so that the relay has to hold some of all of them."""
    peers = [dial(target) for _ in range(int(streams))]
    payloads = [os.urandom(12 << 20) for _ in peers]

    def send(peer, data):
        peer.sendall(data)
        peer.shutdown(socket.SHUT_WR)

    for pair in zip(peers, payloads):
        threading.Thread(target=send, args=pair, daemon=True).start()
    time.sleep(0.1)
    print(*(read_all(peer) == data for peer, data in zip(peers, payloads)))


def upload(target, size, then):
    peer = dial(target)
    peer.sendall(bytes(int(size)))
    if then == "listen":
        peer.shutdown(socket.SHUT_WR)
        print(read_all(peer).decode(), end="")


def urgent(target):
    peer = dial(target)
    peer.sendall(b"abc")
    peer.send(b"!", socket.MSG_OOB)
    peer.sendall(b"def")
    peer.shutdown(socket.SHUT_WR)
    print(read_all(peer).decode())


def hear_out(target):
    peer = dial(target)
    peer.sendall(b"x")
    print(peer.recv(99).decode().strip(), outcome(peer.recv, 1))


def stall(target, other):
    open("started", "x", encoding="utf-8").close()
    wait_for("measured")
    with dial(target):
        time.sleep(0.4)
        echo_many(other, 10)
        open("stalled", "x", encoding="utf-8").close()
        wait_for("done")


def hoard(target):
    peers = []
    while (result := outcome(lambda: peers.append(dial(target)))) == "ok":
        pass
    for peer in peers:
        peer.shutdown(socket.SHUT_WR)
        read_all(peer)
    print(result, outcome(echo_many, target, 1))


def listen_to(target, times="1"):
    print(*{outcome(lambda: dial(target).recv(1)) for _ in range(int(times))})


def question(name):
    labels = b"".join(bytes([len(part)]) + part for part in name.encode().split(b"."))
    return struct.pack(">6H", 1, 0x100, 1, 0, 0, 0) + labels + b"\0\0\1\0\1"


def ask_many(pattern, count):
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.connect(NAME_SERVER)
    codes = set()
    for number in range(int(count)):
        server.send(question(pattern % number))
        codes.add(server.recv(512)[3] & 15)
    print(*codes)


def ask_badly(name):
    server = socket.socket(type=socket.SOCK_DGRAM)
    good = question(name)
    for packet in b"", good[:5], good[:-3], good[:12] + b"\xc0\x0c\0\1\0\1", b"\xff" * 4000:
        server.sendto(packet, NAME_SERVER)
    print(outcome(socket.gethostbyname, name))


def ask_and_leave(pattern, count, other):
    server = socket.socket(type=socket.SOCK_DGRAM)
    for number in range(int(count)):
        server.sendto(question(pattern % number), NAME_SERVER)
    connect(other)


def beside_own_server(target):
    port = address(target)[1]
    own = socket.create_server(("", port))
    remote, local = dial(target), dial(f"localhost:{port}")
    own.accept()[0].sendall(b"own")
    remote.sendall(b"remote")
    print(local.recv(9).decode(), remote.recv(9).decode(), select.select([own], [], [], 0)[0])


def unix(*paths):
    def reach(path):
        socket.socket(socket.AF_UNIX).connect(path.replace("@", "\0"))

    print(*(outcome(reach, path) for path in paths))


def own_unix(*paths):
    servers = [socket.socket(socket.AF_UNIX) for _ in paths]
    for server, path in zip(servers, paths):
        server.bind(path.replace("@", "\0"))
        server.listen()
    unix(*paths)


def unix_datagram(path):
    print(outcome(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto, b"hello\n", path))


globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
