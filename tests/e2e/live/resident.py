"""One process that stays in a sandbox. For each line on stdin, `ACTION ARGUMENT...`, it prints one:
the result, or the name of the error."""

import errno
import os
import shlex
import socket
import subprocess
import sys
import threading

held = []


def read(path):
    with open(os.path.expanduser(path), encoding="utf-8") as file:
        return file.read().strip()


def write(path):
    with open(os.path.expanduser(path), "a", encoding="utf-8") as file:
        file.write("written\n")
    return "ok"


def enter(path):
    os.chdir(os.path.expanduser(path))
    return "ok"


def hold(host, port):
    held.append(socket.create_connection((host, int(port))))
    return again()


def again():
    held[-1].sendall(b"echoed")
    return held[-1].recv(64).decode() or "closed"


def echo(host, port):
    answer = hold(host, port)
    held.pop().close()
    return answer


def serve(port):
    def greet(server):
        while True:
            with server.accept()[0] as peer:
                peer.sendall(b"served")

    server = socket.create_server(("127.0.0.1", int(port)))
    threading.Thread(target=greet, args=[server], daemon=True).start()
    return "ok"


def sh(script):
    done = subprocess.run(["sh", "-c", script], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, check=False)
    return " ".join(done.stdout.decode(errors="replace").splitlines())


def attempt(action, *arguments):
    try:
        return action(*arguments)
    except socket.gaierror:
        return "no-such-name"
    except OSError as error:
        return errno.errorcode[error.errno]


def rights(path):
    """What can be done with a path, without changing it."""
    if os.path.isdir(path):
        seen = attempt(lambda: sorted(os.listdir(path)))
    else:
        seen = attempt(read, path)
    return f"{path}={seen},{os.access(path, os.W_OK)},{attempt(os.readlink, path)}"


def end():
    sys.exit(0)


def survey(*paths):
    return "|".join(map(rights, paths))


def probe(*targets):
    return "|".join(f"{target}={attempt(echo, *target.split(':'))}" for target in targets)


for line in sys.stdin:
    name, *words = shlex.split(line)
    print(attempt(globals()[name], *words), flush=True)
