"""For random trees with links and random policies: what a probe can read and write in the sandbox
is what `limen why` predicts, and the audit's denials are exactly the rest.

A long run: tests/e2e/run user --exec python3 policy_property.py --seed 7 --rounds 2000
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

HOME = Path.home()
PROJECT = HOME / "project"
ROOTS = [PROJECT, HOME / "data", Path("/tmp/property")]
NAMES = ["a", "b", "c d", ".env"]
PROBE = """for f; do
    if read -r text <"$f" && [ "$text" = marker ]; then printf r; fi
    echo
done 2>/dev/null"""
WRITER = """import os, sys
for path in sys.argv[1:]:
    try:
        os.close(os.open(path, os.O_WRONLY))
        print("w")
    except OSError:
        print()"""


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
    """Returns the paths that rules may name, and every name of a file to try."""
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
    return folders + files + links * 3, files + aliases


def draw_policy(rng, paths):
    options = ["--profile", rng.choice(["external", "local", "locked", "strict"])]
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
    done = subprocess.run(["limen", *map(str, words)], capture_output=True, text=True, cwd=PROJECT,
                          stdin=subprocess.DEVNULL, check=False)
    if done.returncode not in statuses:
        raise AssertionError(f"limen {words[0]} exited {done.returncode}: {done.stderr}")
    return done.stdout


def check(options, names):
    answers = [json.loads(line) for line in
               limen("why", "--format", "json", *options, *names, statuses=(0, 1)).splitlines()]
    lines = limen("-q", *options, "--", "sh", "-c", f'{PROBE}; python3 -ISc "$0" "$@"', WRITER,
                  *names).split("\n")
    assert len(answers) == len(names) and len(lines) == 2 * len(names) + 1

    expected = set()
    for index, (name, answer) in enumerate(zip(names, answers)):
        real = lines[index] + lines[len(names) + index]
        predicted = {"write": "rw", "read": "r", "hidden": ""}[answer["access"]]
        assert real == predicted, f"{name}: the probe got '{real}', but why says {answer}"
        expected |= {(op, answer["target"]) for op in ("read", "write") if op[0] not in real}

    accesses = json.loads(limen("report", "--format", "json"))["accesses"]
    audited = {(access["op"], access["target"]) for access in accesses
               if access["verdict"] == "denied" and access["op"] in ("read", "write")
               and any(Path(access["target"]).is_relative_to(root) for root in ROOTS)}
    assert audited == expected, f"missed {expected - audited}, invented {audited - expected}"
    return len(expected)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=25)
    arguments = parser.parse_args()
    if HOME != Path("/home/tester"):
        sys.exit("start this with tests/e2e/run")

    tried = denied = 0
    for seed in range(arguments.seed, arguments.seed + arguments.rounds):
        rng = random.Random(seed)
        paths, names = plant(rng)
        options = draw_policy(rng, paths)
        try:
            denied += check(options, names)
        except AssertionError as error:
            subprocess.run(["find", *ROOTS, "-type", "l", "-printf", "%p -> %l\n"], check=False)
            subprocess.run(["tail", *options[3::2]], check=False)
            sys.exit(f"\nseed {seed}, profile {options[1]}: {error}")
        tried += 2 * len(names)
    assert 0 < denied < tried
    print(f"{tried} accesses, {denied} distinct denials")


if __name__ == "__main__":
    main()
