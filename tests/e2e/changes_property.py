"""usage: changes_property.py check FIRST COUNT OPTION... | act FIRST COUNT

Random sequences of file operations, each in a folder of its own and a hundred to a run of limen. The
report's `changes` must equal a comparison of the tree before and after, made by the run itself."""

import json
import os
import shutil
import stat
import subprocess
import sys
from collections import Counter

import undo_property

STEPS = 60
# Each ends where it began, or nearly.
RETURNING = [
    lambda path, chance: os.close(os.open(path, os.O_RDWR | os.O_NONBLOCK)),
    lambda path, chance: (os.rename(path, path + "~"), os.rename(path + "~", path)),
    lambda path, chance: stat.S_ISREG(os.lstat(path).st_mode) and os.rename(shutil.copy(path, path + "~"), path),
    lambda path, chance: (os.close(os.open(path + "~", os.O_CREAT | os.O_NONBLOCK)), os.unlink(path + "~")),
    lambda path, chance: os.rename(path, path + "+"),
]


def each(seeds, actions, salt, steps):
    top = os.getcwd()
    for seed in seeds:
        os.chdir(os.path.join(top, str(seed)))
        undo_property.act(actions, f"{salt}{seed}", steps)
        os.closerange(3, 3 + steps)
    os.chdir(top)


def snapshot(folder, tree):
    for entry in os.scandir(folder):
        mode = entry.stat(follow_symlinks=False).st_mode
        tree[entry.path] = [mode, os.readlink(entry.path) if stat.S_ISLNK(mode) else ""]
        locked = not stat.S_ISLNK(mode) and ~mode & (0o500 if stat.S_ISDIR(mode) else 0o400)
        if locked:
            os.chmod(entry.path, mode | 0o500)
        if stat.S_ISREG(mode):
            with open(entry.path, "rb") as file:
                tree[entry.path][1] = file.read().hex()
        if stat.S_ISDIR(mode):
            snapshot(entry.path, tree)
        if locked:
            os.chmod(entry.path, mode)
    return tree


def difference(before, after):
    found = {
        path: "added" if path not in before else "deleted" if path not in after else "modified"
        for path in before.keys() | after.keys()
        if before.get(path) != after.get(path)
    }
    folders = {path[:at] for path in found for at, letter in enumerate(path) if letter == "/"}
    return {path: change for path, change in found.items() if change == "modified" or path not in folders}


def check(seeds, options, totals):
    for seed in seeds:
        os.mkdir(str(seed))
    each(seeds, undo_property.MAKING, "fill", 30)
    before = snapshot(os.getcwd(), {})
    command = ["limen", "-q", *options, "--", "python3", "-BS", __file__, "act", str(seeds[0]), str(len(seeds))]
    expected = difference(before, json.loads(subprocess.check_output(command)))
    report = json.loads(subprocess.check_output(["limen", "report", "--format", "json"]))
    reported = {}
    for change in report["changes"]:
        assert change["path"] not in reported and change.get("from") not in reported, change
        assert change["fate"] == ("held" if "--cwd=overlay" in options else "applied"), change
        reported[change["path"]] = change["change"]
        if change["change"] == "renamed":
            reported.update({change["path"]: "added", change["from"]: "deleted"})
        totals[change["change"]] += 1
    assert reported == expected, f"{options}: {sorted(reported.items() ^ expected.items())}"
    subprocess.run(["chmod", "-R", "u+rwX", "."], check=True)
    for seed in seeds:
        shutil.rmtree(str(seed))


first, count = map(int, sys.argv[2:4])
if sys.argv[1] == "act":
    each(range(first, first + count), undo_property.CHANGING + RETURNING, "act", STEPS)
    json.dump(snapshot(os.getcwd(), {}), sys.stdout)
else:
    totals = Counter()
    for start in range(first, first + count, 100):
        check(range(start, min(start + 100, first + count)), sys.argv[4:], totals)
    assert len(totals) == 4, totals
    print(count, "sequences:", dict(totals))
