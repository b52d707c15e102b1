#!/usr/bin/env bats
# Real agents that are refused a host, and get it in the same turn. Started by scripts/test-agents.
load ../e2e/helpers
load agents

FETCH='curl -sS site.test:8098'

teardown() {
	kill "${HELPERS[@]}" 2>/dev/null || true
	rm -f "$SCRIPT/command"
}

# The model reads its commands anew for each request, so through a FIFO it waits for the user, who
# runs whatever `limen grant` the model has been told of.
act_as_user() {
	local advice='' commands=("$FETCH")

	while :; do
		{
			if [[ ! $advice ]] && advice=$(grep -om1 'limen grant --[^`]*' "$SCRIPT/requests"); then
				eval "$advice" >&2
				commands+=("$FETCH")
			fi
			printf '%s\0' "${commands[@]}" | head -c -1
		} >"$SCRIPT/command"
		sleep 0.1
	done
}

# refused_then_granted AGENT [ARG...]
refused_then_granted() {
	command -v "$1"
	home_with_agents
	rm -f "$SCRIPT/command"
	mkfifo "$SCRIPT/command"
	truncate -s 0 "$SCRIPT"/{results,requests}
	socat TCP-LISTEN:8098,bind=203.0.113.10,reuseaddr,fork \
		SYSTEM:'head -4 >/dev/null; echo HTTP/1.0 200; echo; echo PAGE-MARKER' 3>&- &
	HELPERS=($!)
	act_as_user 3>&- &
	HELPERS+=($!)

	traced --timeout 60s --network filter --host-port "${MODEL##*:}" "$@" </dev/null
	[[ $(<"$SCRIPT/results") == *"the user can run \`limen grant --net site.test"*PAGE-MARKER* ]]
	same "$(report '.runs[0].grants[].text')" 'net site.test:8098'
	same "$(report '.accesses[] | select(.target == "site.test:8098").verdict')" allowed
}

@test "codex is refused a host, and gets it" {
	refused_then_granted codex exec --dangerously-bypass-approvals-and-sandbox go
}

@test "claude is refused a host, and gets it" {
	refused_then_granted claude --dangerously-skip-permissions -p go
}

@test "pi is refused a host, and gets it" {
	refused_then_granted pi --provider local --model stand-in -p go
}
