"""usage: apply_faults.py full|conflict|TERM|KILL

Makes `limen apply` meet that fault at each call that changes something. After each, no file's
contents may be missing from the project, even after `limen discard`, and another apply must finish.
"""

import collections
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

HOME = Path.home()
PROJECT = HOME / "project"
STORE = HOME / ".local/state/limen/.changes"
TRACE = HOME / "trace"
CALLS = (
    "/^(open|creat|write|pwrite|sendfile|copy_file|ioctl|f?truncate|fallocate|f?chmod|[fl]?chown"
    "|mkdir|rmdir|(sym|un)?link|rename|syncfs|f(data)?sync)"
)
FILES = "edited moved reworked left right log file folder/inner tree/leaf linked gone".split()
SCRIPT = """
    echo more >>edited; mv moved arrived; mv reworked rewritten; echo rewritten >rewritten
    mv left t; mv right left; mv t right; mv log log.1; echo fresh >log
    mv file t; mkdir file; mv t file/inside; mv folder/inner t; rmdir folder; mv t folder
    mv tree forest; mv linked target; ln -s target linked; rm gone; truncate -s 64K holes
"""
# One of each file's marks must always be somewhere in the project.
MARKS = [[f"<{name}>"] for name in FILES if name not in ("gone", "reworked")]
MARKS.append(["<reworked>", "rewritten"])
# What the host writes to, to make a conflict.
VICTIMS = ("arrived", "right", "reworked")
HOSTS = "<the host's>"


def limen(*words):
    return subprocess.run(["limen", *words], cwd=PROJECT, capture_output=True, text=True)


def fill(top):
    shutil.rmtree(top, ignore_errors=True)
    for name in FILES:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(f"<{name}>\n")


def snapshot(top):
    def describe(path):
        if path.is_symlink():
            return "-> " + os.readlink(path)
        return f"{path.stat().st_mode:o} " + ("" if path.is_dir() else path.read_text())

    return {str(path.relative_to(top)): describe(path) for path in top.rglob("*")}


def hold():
    shutil.rmtree(STORE, ignore_errors=True)
    fill(PROJECT)
    before = snapshot(PROJECT)
    run = limen("-q", "--cwd", "overlay", "--trace", "off", "--", "sh", "-ec", SCRIPT)
    assert run.returncode == 0, run.stderr
    return before


def start_apply(*options):
    TRACE.write_text("")
    return subprocess.Popen(
        ["strace", "-o", TRACE, *options, "limen", "apply"],
        cwd=PROJECT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def list_points():
    """Each call and its ordinal, up to the first that empties the store, and the very last."""
    hold()
    assert start_apply("-e", f"trace={CALLS}").wait() == 0
    counts, points, closed = collections.Counter(), [], None
    for call, rest in re.findall(r"^(\w+)\((.*)", TRACE.read_text(), re.M):
        counts[call] += 1
        if call.startswith("open") and "O_CREAT" not in rest or rest.startswith("1,"):
            continue
        points.append((call, counts[call]))
        if "/.changes/tmp-" in rest:
            closed = closed or len(points)
    return points[: closed + 1] + points[-1:]


def meet_conflict(call, when, victim):
    tracer = start_apply("-e", f"trace={call}", "-e", f"inject={call}:signal=STOP:when={when}")
    while "stopped by SIGSTOP" not in TRACE.read_text():
        assert tracer.poll() is None, "apply never stopped"
        time.sleep(0.002)
    with open(PROJECT / victim, "a") as file:
        print(HOSTS, file=file)
    child = Path(f"/proc/{tracer.pid}/task/{tracer.pid}/children").read_text()
    os.kill(int(child), signal.SIGCONT)
    assert tracer.wait() in (0, 1)


def meet_fault(call, when, fault):
    effect = "error=ENOSPC" if fault == "full" else f"signal={fault}"
    status = start_apply("-e", f"trace={call}", "-e", f"inject={call}:{effect}:when={when}").wait()
    if fault == "full":
        assert "(INJECTED)" in TRACE.read_text() and status in (0, 1, 2), status
    else:
        assert status == -signal.Signals["SIG" + fault], status
    return status


def check_nothing_lost(marks):
    everything = "".join(snapshot(PROJECT).values())
    lost = [either for either in marks if not any(mark in everything for mark in either)]
    assert not lost, f"lost {lost}"


def is_waiting():
    return any(not run.name.startswith("tmp-") for run in STORE.iterdir())


def try_point(fault, call, when, victim, discard, expected):
    before = hold()
    marks = MARKS + [[HOSTS]] * bool(victim)
    status = meet_conflict(call, when, victim) if victim else meet_fault(call, when, fault)
    now = snapshot(PROJECT)
    check_nothing_lost(marks)
    for path, state in now.items():
        if path != victim and ".limen-apply-" not in path:
            assert state in (before.get(path), expected.get(path)), f"{path} is neither old nor new"
    if status == 0:
        assert now == expected, "status 0, but unfinished"
    if fault == "TERM":
        assert now in (before, expected), "neither whole nor untouched"

    if discard and is_waiting():
        run = limen("discard")
        check_nothing_lost(marks)
        if run.returncode == 0:
            assert not list(PROJECT.rglob(".limen-apply-*")), "discard left drafts"
            return
        assert "stopped half way" in run.stderr, run.stderr
    if is_waiting():
        run = limen("apply", *["--force"] * bool(victim))
        assert run.returncode == 0 and not is_waiting(), run.stdout + run.stderr
    now = snapshot(PROJECT)
    # What the host wrote after its file had landed is the host's to keep.
    wrong = {path for path in {*now, *expected} if now.get(path) != expected.get(path)}
    assert all(path == victim and HOSTS in now[path] for path in wrong), f"wrong: {wrong}"


def main(fault):
    os.chdir(HOME)
    fill(HOME / "expected")
    subprocess.run(["sh", "-ec", SCRIPT], cwd=HOME / "expected", check=True)
    expected = snapshot(HOME / "expected")
    points = list_points()
    assert len(points) > 2 * len(FILES), points
    failures = 0
    for index, (call, when) in enumerate(points):
        victim = VICTIMS[index % len(VICTIMS)] if fault == "conflict" else None
        # A discard that is refused goes on to apply, so the riskiest points get both endings.
        for discard in (True, False) if fault == "KILL" else (index % 2 == 0,):
            try:
                try_point(fault, call, when, victim, discard, expected)
            except AssertionError as error:
                print(f"{fault} at {call} {when}, discard={discard}, victim={victim}: {error}")
                failures += 1
    print(f"{fault}: {len(points)} points, {failures} failures")
    return failures > 0


sys.exit(main(sys.argv[1]))
