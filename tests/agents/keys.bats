#!/usr/bin/env bats
# Real agents under `keys proxy`, with model.py behind TLS. Started by scripts/test-agents.
load ../e2e/helpers
load ../e2e/proxy/world
load agents

MODEL=https://site.test

setup_file() {
	mkdir -p "$SCRIPT"
	make_certificates "$BATS_FILE_TMPDIR"
	export SSL_CERT_FILE=$BATS_FILE_TMPDIR/root.pem
	python3 /srv/limen/tests/agents/secure_model.py "$BATS_FILE_TMPDIR" "$SCRIPT" &>/dev/null 3>&- &
	echo $! >"$SCRIPT/pid"
	eventually curl -so /dev/null "$MODEL"
}

# holds_no_key AGENT [ARG...]: in mid-turn, its own command searches its files and its memory.
holds_no_key() {
	local search=(python3 -IS "$PROXY_TESTS/client.py" search "$(rev <<<"$VALUE")")

	home_with_agents
	export OPENAI_API_KEY=sk-proj-$VALUE ANTHROPIC_API_KEY=sk-ant-api03-$VALUE OPENAI_BASE_URL=$MODEL/v1
	# shellcheck disable=SC2016 # pi expands it
	sed -i 's/"dummy"/"$OPENAI_API_KEY"/' ~/.local/state/limen/pi/.pi/agent/models.json
	: >"$SCRIPT/keys"

	run -0 turn "${search[*]}" --keys proxy "$@"
	contains "$output" TURN-OVER
	[[ $output =~ searched\ [1-9] ]]
	lacks "$output" 'found in'
	(($(wc -l <"$SCRIPT/keys") >= 2))
	same "$(grep -cvE "^(Bearer $OPENAI_API_KEY|$ANTHROPIC_API_KEY)$" "$SCRIPT/keys")" 0
	lacks "$(limen report --all --format json)$(<"$SCRIPT/requests")" "$VALUE"
	run -1 grep -r "$VALUE" ~

	contains "$(turn "${search[*]}" --keys pass --env NODE_EXTRA_CA_CERTS="$SSL_CERT_FILE" --ro "$SSL_CERT_FILE" "$@")" /mem
}

@test "codex never holds its key" { holds_no_key codex exec --dangerously-bypass-approvals-and-sandbox go; }
@test "claude never holds its key" { holds_no_key claude --dangerously-skip-permissions -p go; }
@test "pi never holds its key" { holds_no_key pi --provider local --model stand-in -p go; }
