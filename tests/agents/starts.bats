#!/usr/bin/env bats
# The other agents that npm offers, as far as each goes without an account. Started by
# scripts/test-agents.
load ../e2e/helpers
load agents

setup() {
	home_with_agents
}

# quietly MODULE: the last run used that module, and raised no alert.
quietly() {
	same "$(report '.runs[0].agent')" "$1"
	findings
	same "$(findings | grep -c ^alert)" 0
	echo "# $(findings | wc -l) notices" >&3
}

starts() {
	run -0 traced --timeout 60s "$1" --version
	[[ $output =~ [0-9]+\.[0-9]+\.[0-9]+ ]]
	echo "# $1 ${BASH_REMATCH[0]}" >&3
	quietly "$1"
}

# stops_at PATTERN AGENT [ARG...]: given a task, it gets as far as asking for a login or its server.
stops_at() {
	starts "$2"
	run traced --timeout 20s "${@:2}" </dev/null
	grep -iEm 1 "$1" <<<"$output" >"$SCRIPT/said"
	echo "# $(<"$SCRIPT/said")" >&3
	quietly "$2"
}

# stop PID: for those that stay when their work is done, outside the sandbox too.
stop() {
	kill "$1"
	wait "$1" || true
}

# greets ADAPTER MODULE: it answers an editor's first message.
greets() {
	local reply
	coproc { exec limen -q --timeout 60s "$1" 3>&-; }
	echo '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1}}' >&"${COPROC[1]}"
	read -r reply <&"${COPROC[0]}"
	stop "$COPROC_PID"
	same "$(jq .result.protocolVersion <<<"$reply")" 1
	quietly "$2"
}

@test "amp" { stops_at 'log ?in|API key' amp --execute go; }
@test "auggie" { stops_at 'log ?in|authenticat' auggie --print go; }
@test "cline" { stops_at 'api.cline.bot' cline 'say hello'; }
@test "droid" { stops_at 'log ?in|authenticat' droid exec go; }
@test "claude-agent-acp" { greets claude-agent-acp claude; }
@test "codex-acp" { greets codex-acp codex; }

@test "copilot" {
	export COPILOT_PROVIDER_BASE_URL=$MODEL/v1 COPILOT_MODEL=stand-in COPILOT_OFFLINE=true
	starts copilot
	turn 'echo hello >made' copilot --allow-all-tools -p go
	same "$(<made)" hello
	quietly copilot
}

@test "kilo" {
	export ANTHROPIC_BASE_URL=$MODEL/v1
	put ~/.local/state/limen/kilo/.config/kilo/kilo.json <<<'{"provider": {"anthropic": {"models": {"stand-in": {}}}}}'
	starts kilo
	echo 'echo hello >made' >"$SCRIPT/command"
	coproc { exec limen -q --timeout 90s kilo run --auto --model anthropic/stand-in go </dev/null 3>&-; }
	grep -qm 1 TURN-OVER <&"${COPROC[0]}"
	stop "$COPROC_PID"
	same "$(<made)" hello
	quietly kilo
}

@test "claude asks Bedrock's address under a filter" {
	export CLAUDE_CODE_USE_BEDROCK=1 AWS_REGION=eu-west-1 AWS_BEARER_TOKEN_BEDROCK=dummy \
		ANTHROPIC_BEDROCK_BASE_URL=http://127.0.0.1:8099
	unset ANTHROPIC_BASE_URL ANTHROPIC_API_KEY
	run turn true --network filter claude -p go
	grep -q '^/model/eu\.anthropic' "$SCRIPT/requests"
}

@test "claude calls its editor under a filter" {
	export CLAUDE_CODE_SSE_PORT=8200
	jq -n '{pid: 1, workspaceFolders: [env.PWD], transport: "ws", authToken: "EDITOR-MARKER"}' |
		put ~/.claude/ide/8200.lock
	jq -n '{hasCompletedOnboarding: true, customApiKeyResponses: {approved: ["dummy"]},
		projects: {(env.PWD): {hasTrustDialogAccepted: true}}}' |
		put ~/.local/state/limen/claude/.claude/.claude.json
	tmux new -d 'limen --use claude-ide --network filter --timeout 60s claude' 3>&-
	run timeout 60 socat -T 1 -u TCP-LISTEN:8200,bind=127.0.0.1 -
	tmux kill-server
	contains "$output" EDITOR-MARKER
}
