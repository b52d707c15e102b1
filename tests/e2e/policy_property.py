"""For random trees with links and random policies: what a probe can read, write and create in the
sandbox is what `limen why` predicts, and the audit's denials and the hints are about the rest. The
permit that each of them prints allows that access, and changes nothing outside what it names.

A long run: tests/e2e/run user --exec python3 policy_property.py --seed 7 --rounds 2000
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter, namedtuple
from pathlib import Path

HOME = Path.home()
PROJECT = HOME / "project"
ROOTS = [PROJECT, HOME / "data", Path("/tmp/property")]
NAMES = ["a", "b", "c d", ".env"]
# One process for each access, since a process gives few hints. A tab ends an access's output.
PROBE = """import os, sys
os.dup2(1, 2)
for op, path in zip(sys.argv[1::2], sys.argv[2::2]):
    if os.fork() == 0:
        try:
            if op == "read":
                assert os.read(os.open(path, os.O_RDONLY), 9) == b"marker\\n"
            else:
                os.close(os.open(path, os.O_WRONLY | (os.O_CREAT if op == "create" else 0)))
            os.write(1, b"ok")
        finally:
            os._exit(0)
    os.wait()
    os.write(1, b"\\t")"""
HINT = re.compile(r"limen: cannot .* sandbox rule '(.*)' \(.*\)\. Retrying will not help; "
                  r"the user can (create it if need be, and )?"
                  r"(?:run `limen grant .*` in another terminal, or )?start limen again with (.*)\n")
Access = namedtuple("Access", "op name")


def grow(rng, folder, depth, folders, files):
    folder.mkdir()
    folders.append(folder)
    for name in rng.sample(NAMES, rng.randint(1, 3)):
        if depth and rng.random() < 0.6:
            grow(rng, folder / name, depth - 1, folders, files)
        else:
            (folder / name).write_text("marker\n")
            files.append(folder / name)


def plant(rng):
    """Returns the paths that rules may name, and the accesses to try."""
    folders, files, links = [], [], []
    for root in ROOTS:
        shutil.rmtree(root, ignore_errors=True)
        grow(rng, root, 3, folders, files)
    for number in range(4):
        link = rng.choice(folders) / f"link{number}"
        target = rng.choice(folders + files + links)
        link.symlink_to(rng.choice([target, os.path.relpath(target, link.parent)]))
        links.append(link)
    aliases = [link / file.relative_to(link.resolve())
               for link in links for file in files if file.is_relative_to(link.resolve())]
    accesses = [Access(op, name) for op in ("read", "write") for name in files + aliases]
    accesses += [Access("create", folder / "new") for folder in [HOME, *rng.sample(folders, 3)]]
    return folders + files + links * 3, accesses


def draw_policy(rng, paths):
    options = ["--profile", rng.choice(["external", "local", "locked", "strict"])]
    if rng.random() < 0.3:
        options += ["--home", "read"]
    for layer in range(rng.randint(1, 3)):
        chosen = {path.resolve(): path for path in rng.sample(paths, 4)}
        lines = [f"{rng.choice(['ro', 'rw', 'hide'])} {path}" for path in chosen.values()]
        if rng.random() < 0.4:
            lines.append(f"hide {rng.choice(ROOTS)}/{rng.choice(['**/.env', '*/a', '**/b/*'])}")
        rng.shuffle(lines)
        file = HOME / f"layer{layer}"
        file.write_text("\n".join(lines))
        options += ["--policy", str(file)]
    return options


def limen(*words, statuses=(0,)):
    return shell(shlex.join(["limen", *map(str, words)]), statuses)


def shell(command, statuses=(0,)):
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, cwd=PROJECT,
                          stdin=subprocess.DEVNULL, check=False)
    assert done.returncode in statuses, f"{command[:300]} exited {done.returncode}: {done.stderr}"
    return done.stdout


def probe(options, accesses, permit=""):
    """Returns the accesses that reached the host's file, and what each access printed."""
    words = ["--", "python3", "-ISc", PROBE, *(str(word) for pair in accesses for word in pair)]
    printed = shell(f"limen -q --hints on {shlex.join(options)} {permit} {shlex.join(words)}")
    said = dict(zip(accesses, printed.split("\t")[:-1], strict=True))
    reached = {access for access in accesses if said[access] == "ok" and access.name.exists()}
    for op, name in accesses:
        if op == "create":
            name.unlink(missing_ok=True)
    return reached, said


def check_agreement(options, accesses, counts):
    """Returns the accesses that succeed, and for each of the others who prints which permit."""
    answers = limen("why", "--format", "json", *options, *(name for _, name in accesses),
                    statuses=(0, 1)).splitlines()
    reached, said = probe(options, accesses)
    rows = json.loads(limen("report", "--format", "json"))["accesses"]
    alerts = {(row["op"], row["target"]) for row in rows if row["level"] == "alert"}
    audited = {(row["op"], row["target"]): row for row in rows
               if row["verdict"] != "allowed" and row["op"] in ("read", "write")
               and any(Path(row["target"]).is_relative_to(root) for root in [*ROOTS, HOME / "new"])}
    linked = [link.resolve() for root in ROOTS for link in root.rglob("link*")]
    expected, permits = set(), {}

    for access, answer in zip(accesses, map(json.loads, answers), strict=True):
        op = "read" if access.op == "read" else "write"
        hint = HINT.fullmatch(said[access])
        predicted = answer["access"] in ("write", op)
        if access in reached and any("nothing is there to mask" in n for n in answer["notes"]):
            assert ("write", answer["target"]) in alerts, f"{access}: no alert, but {answer}"
            continue
        assert (access in reached) == predicted, f"{access}: the sandbox disagrees with {answer}"
        if predicted:
            continue
        # A new file in /tmp is the sandbox's own, which is no refusal.
        if access.name.is_relative_to("/tmp") and said[access] == "ok":
            continue
        row = audited.get((op, answer["target"]))
        assert row, f"{access}: the audit missed it"
        assert row["rule"] == answer["rule"], f"{access}: the audit cites {row}, why {answer}"
        expected.add((op, answer["target"]))
        # Hiding a link puts it into the sandbox, and overriding that rule takes it out again.
        if re.match("hide .*/link", row["rule"]["text"]) and access.name != access.name.resolve():
            continue
        permits[access] = {"report": row["permit"]["option"]}
        if answer["access"] != "scratch":
            permits[access]["why"] = answer["options"][op]

        # Hints go by the name alone, are for calls that fail, and pass over what /tmp lacks.
        if access.name != access.name.resolve() or said[access] == "ok":
            continue
        # Their table must not tell what a glob found, so it lacks the targets of links.
        if "*" in row["rule"]["text"] and any(map(access.name.is_relative_to, linked)):
            continue
        assert hint or access.name.is_relative_to("/tmp"), f"{access}: no hint, but {answer}"
        if hint:
            cited = {hint[1], answer["rule"]["text"]}
            assert len(cited) == 1 or all(rule.startswith("hide ") for rule in cited), \
                f"{hint[0]} disagrees with {answer}"
            first = f"$(touch {access.name}) " if hint[2] else ""
            permits[access]["hint"] = first + hint[3]
            counts["hints"] += 1
    assert set(audited) == expected, f"the audit invented {set(audited) - expected}"
    counts.update(accesses=len(accesses), denials=len(permits))
    return reached, permits


def check_permit(options, accesses, before, access, source, permit):
    about = f"{access}: the permit of {source}, {permit},"
    reached, _ = probe(options, accesses, permit)
    if access not in reached:
        # No grant follows a link that a sandbox could have made, and limen says so.
        warned = shell(f"limen --dry-run {shlex.join(options)} {permit} -- true 2>&1")
        assert re.search("command line: .* a sandbox could have made", warned), \
            f"{about} does not allow it"
        return "permits stopped by a link"

    flag, operand = shlex.split(permit)[-2:]
    named = PROJECT if flag == "--cwd" else Path(operand).expanduser().resolve()
    real = access.name.resolve()
    # A new file takes its folder, and a hint does not know which files are new.
    takes_folder = access.op == "create" or (access.op, source) == ("write", "hint")
    assert named == real or flag == "--cwd" or (takes_folder and named == real.parent != HOME), \
        f"{about} is too wide"
    # A grant that leads through a link lapses once a sandbox could have made that link.
    lapses = access.op != "read" and any(path.is_symlink() for path in named.rglob("link*"))
    for other in reached - before if lapses else reached ^ before:
        # A link that comes with the grant is one more name for what could be reached anyway.
        if other in reached and Access(other.op, other.name.resolve()) in before:
            continue
        assert other.name.resolve().is_relative_to(named), f"{about} also changes {other}"
        assert other.op == "read" or access.op != "read" or other in before, \
            f"{about} also allows {other}"
    return "permits"


def check(rng, options, accesses, counts):
    reached, permits = check_agreement(options, accesses, counts)
    op = rng.choice(sorted({access.op for access in permits}) or [None])
    if op:
        access = rng.choice([access for access in permits if access.op == op])
        for permit, source in {permit: source for source, permit
                               in reversed(permits[access].items())}.items():
            counts[check_permit(options, accesses, reached, access, source, permit)] += 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=25)
    arguments = parser.parse_args()
    if HOME != Path("/home/tester"):
        sys.exit("start this with tests/e2e/run")

    counts = Counter()
    for seed in range(arguments.seed, arguments.seed + arguments.rounds):
        rng = random.Random(seed)
        paths, accesses = plant(rng)
        options = draw_policy(rng, paths)
        try:
            check(rng, options, accesses, counts)
        except AssertionError as error:
            subprocess.run(["find", *ROOTS, "-type", "l", "-printf", "%p -> %l\n"], check=False)
            subprocess.run(["tail", *(word for word in options if "/" in word)], check=False)
            sys.exit(f"\nseed {seed}, {options[:4]}: {error}")
    assert 0 < counts["denials"] < counts["accesses"] and counts["hints"] and counts["permits"]
    print(", ".join(f"{count} {name}" for name, count in sorted(counts.items())))


if __name__ == "__main__":
    main()
