"""usage: action.py FOLDER [INPUT=VALUE...]

Runs the steps of the composite action in FOLDER as GitHub's runner does, and writes its outputs to
$RUNNER_TEMP/outputs.json. It knows only the expressions that our action uses."""

import json
import os
import re
import subprocess
import sys

import yaml

folder, temp = sys.argv[1], os.environ["RUNNER_TEMP"]
with open(f"{folder}/action.yml") as file:
    action = yaml.safe_load(file)
known = {f"inputs.{name}": spec.get("default", "") for name, spec in action["inputs"].items()}
for name, value in (word.split("=", 1) for word in sys.argv[2:]):
    assert f"inputs.{name}" in known, name
    known[f"inputs.{name}"] = value


def expand(text):
    return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: known.get(found[1], ""), text)


def take(name):
    with open(f"{temp}/{name}", "r+") as file:
        lines = file.read().splitlines()
        file.truncate(0)
    return lines


files = {name: f"{temp}/{name}" for name in ("GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY")}
for path in files.values():
    open(path, "w").close()
environment = os.environ | files | {"GITHUB_ACTION_PATH": folder}
for step in action["runs"]["steps"]:
    assert step["shell"] == "bash" and "${{" not in step["run"], "an expression reaches a shell"
    status = subprocess.call(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=expand(step.get("working-directory", ".")),
        env=environment | {name: expand(value) for name, value in step.get("env", {}).items()},
    )
    environment["PATH"] = ":".join(take("GITHUB_PATH") + [environment["PATH"]])
    for name, value in (line.split("=", 1) for line in take("GITHUB_OUTPUT")):
        known[f"steps.{step['id']}.outputs.{name}"] = value
    if status:
        break
with open(f"{temp}/outputs.json", "w") as file:
    json.dump({name: expand(spec["value"]) for name, spec in action["outputs"].items()}, file)
sys.exit(status)
