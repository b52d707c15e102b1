# A lived-in home, and real agents set up to talk to model.py. For use under tests/e2e/run.

MODEL=http://127.0.0.1:8099
SCRIPT=/tmp/model
export SENSOR=auto
# The agents' folder comes last, but holds the newer Node that some of them need.
[[ ${PATH%%:*} == "${PATH##*:}" ]] || PATH=${PATH##*:}:$PATH

# shellcheck source=../e2e/lived-in.bash
source /srv/limen/tests/e2e/lived-in.bash

setup_file() {
	mkdir -p "$SCRIPT"
	python3 /srv/limen/tests/agents/model.py "${MODEL##*:}" "$SCRIPT" &>/dev/null 3>&- &
	echo $! >"$SCRIPT/pid"
	eventually curl -so /dev/null "$MODEL"
}

teardown_file() {
	kill "$(<"$SCRIPT/pid")"
}

home_with_agents() {
	fresh_home
	private_files
	echo '# HOST-MARKER' >~/.npmrc
	git init -q -b main
	git commit -q --allow-empty -m first
	configure_agents
}

configure_agents() {
	local state=~/.local/state/limen

	export OPENAI_API_KEY=dummy ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL=$MODEL
	put "$state/codex/.codex/config.toml" <<-END
		model = "stand-in"
		model_provider = "local"
		check_for_update_on_startup = false
		analytics.enabled = false
		features = { plugins = false, remote_plugin = false, apps = false }
		[model_providers.local]
		name = "local"
		base_url = "$MODEL/v1"
		env_key = "OPENAI_API_KEY"
		wire_api = "responses"
	END
	jq -n --arg url "$MODEL/v1" '.providers.local = {baseUrl: $url, api: "openai-completions",
		apiKey: "dummy", models: [{id: "stand-in"}]}' | put "$state/pi/.pi/agent/models.json"
	put ~/.config/limen/config <<<$'env PI_OFFLINE=1\nenv CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1'
}

# turn COMMAND AGENT...: has the agent run one shell command, and prints what the model got back.
turn() {
	printf %s "$1" >"$SCRIPT/command"
	truncate -s 0 "$SCRIPT"/{results,requests}
	traced --timeout 60s "${@:2}" </dev/null >&2
	cat "$SCRIPT/results"
}
