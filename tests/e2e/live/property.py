"""A live grant gives what the same option gives at the start, and one that is turned down gives
nothing. usage: property.py FIRST-SEED COUNT, in the project of a throwaway home.

Each case has a random policy and a few grants. A process in the sandbox tries every path and host,
after each grant, and in a new run that has all of them from the start."""

import collections
import os
import random
import shlex
import subprocess
import sys

HOME = os.environ["HOME"]
PROJECT = f"{HOME}/src/app"
RESIDENT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "resident.py")

FILES = [f"{HOME}/{name}" for name in """
    docs/a docs/deep/b docs/deep/.env docs/deep/er/c notes .aws/credentials .aws/config .netrc
    .config/plain .config/gh/hosts.yml .config/tool/x .config/limen/config dotfiles/npmrc
    dotfiles/vimrc .tool/settings .ssh/id_ed25519 src/lib/code src/lib/.env src/app/.env
    src/app/main src/app/vendor/v src/app/.limen/config .local/share/thing/y
""".split()] + ["/home/other/z", "/tmp/live-property/t"]
LINKS = {f"{HOME}/shortcut": "docs/deep", f"{HOME}/.pgpass": "dotfiles/npmrc",
         f"{HOME}/docs/keys": "../.aws", f"{HOME}/system": "/usr/share"}
FOLDERS = sorted({folder for path in FILES for depth in range(2, path.count("/") + 1)
                  if (folder := "/".join(path.split("/")[:depth]))} - {"/tmp"})
PLACES = FILES + FOLDERS + list(LINKS)
SEEN = PLACES + [f"{HOME}/shortcut/b", f"{HOME}/docs/keys/credentials", f"{PROJECT}/.git/hooks",
                 f"{HOME}/.local/state/limen/.runs", "../lib/code"]
HOSTS = ["site.test:7001", "www.site.test:7001", "other.test:7001", "203.0.113.10:7001",
         "127.0.0.1:7001"]
NETWORK = [("net", "site.test:7001"), ("net", "*.site.test:*"), ("net", "*:7001"),
           ("net", "203.0.113.0/24:7001"), ("net", "other.test"), ("net-deny", "www.site.test"),
           ("net-deny", "203.0.113.10"), ("host-port", "7001")]

# Why a grant may be turned down although a start would take it.
LIMITS = ["is writable in this run", "would hide", "cannot override", "could have made",
          "outranks it", "is skipped", "a link or a file of its own"]


def furnish():
    for path in FILES:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(f"# {path}")
    for path, target in LINKS.items():
        os.symlink(target, path)
    os.chdir(PROJECT)
    subprocess.run(["git", "init", "-q"], check=True)


def random_policy(dice):
    lines = ["network filter", "profile " + dice.choice(["external"] * 3 + ["local", "locked", "strict"])]
    lines += dice.sample(["hide ~/**/.env", "persist .tool", "persist .config/kept", "cwd overlay",
                          "host minimal"], dice.randrange(3))
    lines += [f"{dice.choice(['ro', 'rw', 'hide', 'hide'])} {place}"
              for place in dice.sample(FILES + FOLDERS, dice.randrange(4))]
    lines += [" ".join(rule) for rule in dice.sample(NETWORK, dice.randrange(2))]
    return "\n".join(lines) + "\n"


class Run:
    def __init__(self, *options):
        self.process = subprocess.Popen(
            ["limen", "-q", "--trace", "off", "--hints", "off", "--policy", "/tmp/live-policy", *options,
             "--", "python3", "-IS", "-c", SOURCE],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def look(self):
        """What the process can do; empty if limen refused to start."""
        try:
            self.process.stdin.write(f"survey {shlex.join(SEEN)}\nprobe {shlex.join(HOSTS)}\n")
            self.process.stdin.flush()
        except BrokenPipeError:
            return set()
        answers = [self.process.stdout.readline().strip() for _ in range(2)]
        return set("|".join(answers).split("|")) - {""}

    def end(self):
        return self.process.communicate()[1]


def compare(title, expected, found):
    if expected != found:
        sys.exit("\n".join([title, "expected:", *sorted(expected - found), "found:", *sorted(found - expected)]))


def check(seed, tally):
    dice = random.Random(seed)
    policy = random_policy(dice)
    with open("/tmp/live-policy", "w", encoding="utf-8") as file:
        file.write(policy)
    wishes = [(dice.choice(["ro", "rw"]), place) for place in dice.sample(PLACES, 3)]
    wishes.append(dice.choice(NETWORK))
    live, granted = Run(), []
    first = now = live.look()
    for name, operand in wishes if first else []:
        done = subprocess.run(["limen", "grant", f"--{name}", operand], capture_output=True,
                              text=True, check=False)
        before, now = now, live.look()
        title = f"seed {seed}: after {granted}, --{name} {operand}: {done.stderr}\n{policy}"
        if done.returncode == 0:
            granted += [f"--{name}", operand]
            tally["granted" if now != before else "granted, with nothing to see"] += 1
            continue
        compare(title, before, now)
        limit = next((limit for limit in LIMITS if limit in done.stderr), None)
        if not limit:
            sys.exit(title)
        tally[limit] += 1
    live.end()

    fresh = Run(*granted)
    expected = fresh.look()
    # At a start, a later `rw` also casts doubt on a link that an earlier grant went through.
    doubted = any("command line:" in line and "could have made" in line for line in fresh.end().splitlines())
    if first and expected and not doubted:
        compare(f"seed {seed}: {granted}\n{policy}", expected, now)
        tally["compared"] += 1


with open(RESIDENT, encoding="utf-8") as source:
    SOURCE = source.read()
furnish()
TALLY = collections.Counter()
START, COUNT = map(int, sys.argv[1:])
for number in range(START, START + COUNT):
    check(number, TALLY)
print(dict(TALLY))
assert TALLY["compared"] > COUNT * 0.7 and TALLY["granted"] > COUNT
