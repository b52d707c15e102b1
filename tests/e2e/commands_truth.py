"""usage: commands_truth.py ASKED TRACE <REPORT

Holds a JSON report to what `strace -f -y -e trace=%process,open,openat` saw of the same run. ASKED has
the commands, with a NUL between them, and each holds its own mark: @0@, @1@ and so on. Every one must be
listed once, word for word, with exactly the files that it and its descendants opened."""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

asked = Path(sys.argv[1]).read_text().split("\0")
report = json.load(sys.stdin)

SHELL = re.compile(r'execve\("[^"]*/(?:ba|da|z)?sh", \[(?:"[^"]*", )+?"-l?c", "(?!__CODEX_SNAPSHOT).*?@(\d+)@')
# What a program finds there is its own, and has no name that outlives it. The hints are limen's.
PASSING = re.compile(r"^(?!/)|^/(proc|dev)/|^/run/limen/hints$|\(deleted\)$")


def calls():
    """Each call, whole, in the order in which it began."""
    found, unfinished = [], {}
    for line in Path(sys.argv[2]).read_text(errors="replace").splitlines():
        task, text = line.split(None, 1)
        if text.startswith("<... "):
            unfinished.pop(task, [task, ""])[1] += text.partition(" resumed>")[2]
            continue
        found.append([task, text.removesuffix(" <unfinished ...>")])
        if text.endswith("<unfinished ...>"):
            unfinished[task] = found[-1]
    return found


def traced():
    command_of, opened = {}, defaultdict(set)
    for task, text in calls():
        mine = command_of.get(task)
        # In a PID namespace of the agent's own, strace adds the number that it knows.
        if child := re.match(r"(?:clone3?|v?fork)\(.* = (?:\d+ /\* )?(\d+)(?: in strace's PID NS \*/)?$", text):
            command_of[child[1]] = mine
        elif mine is None and (mark := SHELL.match(text)) and text.endswith(" = 0"):
            command_of[task] = int(mark[1])
        elif (file := re.match(r"open.* = \d+<(.*)>$", text)) and "O_PATH" not in text:
            opened[mine].add((file[1], bool(re.search(r"O_WRONLY|O_RDWR|O_CREAT", text))))
    return opened


opened, checked = traced(), 0
for number, text in enumerate(asked):
    listed = [command for command in report["commands"] if f"@{number}@" in command["text"]]
    assert [command["text"] for command in listed] == [text], f"{text!r} is listed as {listed}"
    assert "parent" not in listed[0], listed
    own = [
        access
        for access in report["accesses"]
        if listed[0]["id"] in access["commands"] and access["verdict"] != "denied"
    ]
    truth = {(path, writes) for path, writes in opened[number] if not PASSING.search(path)}
    reads = {a["target"] for a in own if a["op"] in ("read", "list") and not PASSING.search(a["target"])}
    writes = {a["target"] for a in own if a["op"] == "write"}
    assert truth, f"strace saw nothing of {text!r}"
    assert not (differ := reads ^ {path for path, w in truth if not w}), f"{text!r} reads: {differ}"
    assert not (missed := {path for path, w in truth if w} - writes), f"{text!r} writes: {missed}"
    checked += len(truth)
print(f"{len(asked)} commands, {checked} opened files")
