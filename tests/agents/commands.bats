#!/usr/bin/env bats
# Real agents through a turn of twelve commands, with strace as the truth. Started by scripts/test-agents.
load ../e2e/helpers
load ../e2e/commands
load agents

# attributes AGENT [ARG...]
attributes() {
	local result

	home_with_agents
	marked_commands >"$SCRIPT/command"
	printf '#!/bin/sh\nexec %s %s "$@"\n' "$STRACE" "$(command -v "$1")" | put "bin/$1"
	chmod +x "bin/$1"
	traced --timeout 80s "$PWD/bin/$1" "${@:2}" </dev/null &>"$SCRIPT/output"
	result=$(report . | python3 /srv/limen/tests/e2e/commands_truth.py "$SCRIPT/command" trace)
	echo "# $1 under $SENSOR: $result" >&3
	same "$(report '.commands as $all | .accesses[] | select(.level == "alert" and .op == "read")
		| $all[.commands[] - 1].text')" 'sleep 0.5; cat data/shared ~/.ssh/id_ed25519 # @11@'
}

@test "codex's commands" { each_sensor attributes codex exec --dangerously-bypass-approvals-and-sandbox go; }
@test "codex's commands, in its own sandbox" { each_sensor attributes codex exec --sandbox workspace-write go; }
@test "pi's commands" { each_sensor attributes pi --provider local --model stand-in -p go; }
@test "claude's commands" { each_sensor attributes claude --dangerously-skip-permissions -p go; }
