"""usage: files_truth.py TRACE <REPORT

Fails unless a JSON report has every file that `strace -f -y -z -e trace=%file,fchdir` saw in the same run:
those opened, run, changed or only asked about. Start it in a sandbox like that run's, where the links are
the same."""

import json
import os
import re
import sys
from collections import defaultdict
from pathlib import Path

CALL = re.compile(r"(\d+) +(\w+)\((.*)\) += \d+(?:<(.*)>)?$")
NAME = re.compile(r'(?:(\w+)<([^>]*)>, )?"([^"]*)"')
# What a program finds there is its own, and has no name that outlives it. The hints are limen's.
PASSING = re.compile(r"^(?!/)|^/(proc|dev)/|^/run/limen/hints$")
# How a call's name starts, and what the audit may call it. Any other call may be anything.
OPS = {"open": {"read", "list", "write"}, "exec": {"exec"}, "unlink": {"delete"}, "mkdir": {"write"}}


def seen():
    """Each call's name, with the paths that the audit may have for one of its files."""
    folder_of = defaultdict(os.getcwd)
    for line in Path(sys.argv[1]).read_text().splitlines():
        if not (found := CALL.match(line)) or found[2] == "getcwd":
            continue
        task, call, arguments, opened = found.groups()
        if call == "fchdir":
            folder_of[task] = arguments.partition("<")[2].removesuffix(">")
        names = NAME.findall(arguments)
        for descriptor, base, name in names[1:2] if call.startswith("symlink") else names[: 1 + ("rename" in call)]:
            if descriptor == "AT_FDCWD":
                folder_of[task] = base
            path = os.path.join(base or folder_of[task], name)
            if opened:
                yield "stat" if "O_PATH" in arguments else call, (opened,)
            elif name and not PASSING.search(path):
                folder, last = os.path.split(path)
                yield call, (os.path.realpath(path), os.path.join(os.path.realpath(folder), last))
            if call == "chdir":
                folder_of[task] = os.path.realpath(path)


ops_on = defaultdict(set)
for access in json.load(sys.stdin)["accesses"]:
    ops_on[access["target"]].add(access["op"])

files, missed = set(), set()
for call, paths in seen():
    if any(PASSING.search(path) for path in paths):
        continue
    audited = set().union(*(ops_on[path] for path in paths))
    wanted = next((ops for start, ops in OPS.items() if call.startswith(start)), audited)
    files.add(paths[0])
    if not audited & wanted:
        missed.add(f"{call} {paths[0]}")
assert files, "strace saw nothing"
print(f"{len(files)} files, {len(missed)} missed", *sorted(missed)[:20], sep="\n    ")
sys.exit(bool(missed))
