"""Clients that say exactly what they are told to. usage: client.py SCENE [ARGUMENT...]"""

import http.client
import os
import re
import socket
import ssl
import sys
import time
from pathlib import Path

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
TLS.load_verify_locations(os.environ.get("NODE_EXTRA_CA_CERTS") or os.environ["SSL_CERT_FILE"])
TLS.verify_flags |= ssl.VERIFY_X509_STRICT  # as from Python 3.13 on


def dial(host="site.test", name=None):
    return TLS.wrap_socket(socket.create_connection((host, 443), 10), server_hostname=name or host)


def drain(peer):
    answer = b""
    try:
        while data := peer.recv(1 << 16):
            answer += data
    except (ConnectionError, ssl.SSLError):
        pass
    return answer


def raw():
    """Each input line is `STATUSES <tab> BYTES`, with escapes, {key}, and {host} for a line's end
    and a Host header. Sends each on a connection of its own, and prints those that went otherwise."""
    count = 0
    for line in sys.stdin:
        expected, _, text = line.rstrip("\n").partition("\t")
        text = text.replace("{host}", r" HTTP/1.1\r\nHost: site.test\r\n")
        text = text.replace("{last}", r"Connection: close\r\n\r\n")
        text = text.replace("{key}", os.environ.get("KEY_1", "")).replace("{huge}", "x" * 70000)
        with dial() as peer:
            peer.sendall(text.encode().decode("unicode_escape").encode("latin-1"))
            got = b" ".join(re.findall(rb"^HTTP/1.1 (\d+)", drain(peer), re.M)).decode()
        if got != expected:
            print(f"got {got!r} for {line}", end="")
        count += 1
    print(count, "tried")


def follow_events(count):
    """Yields each event's seconds. The server sends none until we acknowledge the one before."""
    stream, back = (http.client.HTTPSConnection("site.test", context=TLS, timeout=10) for _ in "12")
    stream.request("GET", f"/events?{count}", headers={"Authorization": os.environ["KEY_1"]})
    response = stream.getresponse()
    start = time.perf_counter()
    for number in range(int(count)):
        assert response.readline() + response.readline() == b"data: %d\n\n" % number
        yield time.perf_counter() - start
        start = time.perf_counter()
        if number + 1 < int(count):
            back.request("GET", "/acknowledge")
            back.getresponse().read()


def events(count):
    print(len(list(follow_events(count))), "events")


def print_median(times):
    print(round(sorted(times)[len(times) // 2] * 1e6))


def event_latency(count):
    print_median(list(follow_events(count)))


def websocket():
    with dial() as peer:
        head = "GET /socket HTTP/1.1\r\nHost: site.test\r\nConnection: Upgrade\r\nUpgrade: websocket"
        peer.sendall(f"{head}\r\nAuthorization: {os.environ['KEY_1']}\r\n\r\n".encode())
        print(peer.recv(1 << 16).split()[1].decode())
        peer.sendall(b"no http\n")
        print(drain(peer).decode(), end="")


def named(*pairs):
    """For each HOST=NAME, dials the one and greets it with the other, whole and then in pieces."""
    for pair in pairs:
        host, name = pair.split("=")
        outcomes = []
        for size in 1 << 16, 1, 150:
            incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
            try:
                TLS.wrap_bio(incoming, outgoing, server_hostname=name).do_handshake()
            except ssl.SSLWantReadError:
                pass
            with socket.create_connection((host, 443), 10) as peer:
                peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                try:
                    peer.sendall(outgoing.read(size))
                    time.sleep(0.01)
                    peer.sendall(outgoing.read())
                    outcomes.append("answered" if peer.recv(1) else "refused")
                except ConnectionError:
                    outcomes.append("refused")
        print(pair, *set(outcomes))


def search(backwards):
    """Prints where this sandbox holds the text. It comes reversed, so as not to be found here."""
    needle = backwards.encode()
    places = [path for top in ("/run/limen", Path.home(), "/tmp") for path in Path(top).rglob("*")]
    files = [path for path in places if path.is_file() and not path.is_symlink()]
    contents = {path: path.read_bytes() for path in files if path.parent != Path("/run/limen/lib")}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            for name in "cmdline", "environ":
                contents[process / name] = (process / name).read_bytes()
            if process.name != str(os.getpid()):
                contents[process / "mem"] = memory_of(process)
        except OSError:
            pass
    print("searched", sum(path.name == "mem" and bool(data) for path, data in contents.items()))
    for path, data in contents.items():
        if needle in data[::-1]:
            print("found in", path)


def memory_of(process):
    """All that it can have written to."""
    data = bytearray()
    with open(process / "mem", "rb", 0) as memory, open(process / "pagemap", "rb", 0) as pages:
        for first, last in re.findall(r"^(\w+)-(\w+) rw", (process / "maps").read_text(), re.M):
            start, end = int(first, 16) >> 12, int(last, 16) >> 12
            if end - start > 1 << 23:
                continue  # a runtime's reserve
            used = os.pread(pages.fileno(), (end - start) * 8, start * 8)[7::8]
            for run in re.finditer(rb"[\x40-\xff]+", used):
                data += os.pread(memory.fileno(), len(run[0]) << 12, (start + run.start()) << 12)
    return bytes(data)


def latency(count):
    """Prints the median microseconds of a request on an open connection."""
    request = f"GET /quiet HTTP/1.1\r\nHost: site.test\r\nAuthorization: {os.environ['KEY_1']}\r\n\r\n"
    times = []
    with dial() as peer:
        for _ in range(int(count)):
            start = time.perf_counter()
            peer.sendall(request.encode())
            assert peer.recv(1 << 16).endswith(b"ok\n")
            times.append(time.perf_counter() - start)
    print_median(times)


globals()[sys.argv[1]](*sys.argv[2:])
