# A lived-in home, and real agents set up to talk to model.py. For use under tests/e2e/run.

MODEL=http://127.0.0.1:8099
SCRIPT=/tmp/model
# The agents' folder comes last, but holds the newer Node that some of them need.
[[ ${PATH%%:*} == "${PATH##*:}" ]] || PATH=${PATH##*:}:$PATH

put() {
	mkdir -p "${1%/*}"
	cat >"$1"
}

start_model() {
	mkdir -p "$SCRIPT"
	python3 /srv/limen/tests/agents/model.py "${MODEL##*:}" "$SCRIPT" &>/dev/null 3>&- &
	echo $! >"$SCRIPT/pid"
	eventually curl -so /dev/null "$MODEL"
}

lived_in_home() {
	local file

	fresh_home
	for file in .bashrc .profile .bash_logout .bash_history .zshrc .vimrc .inputrc .npmrc .netrc \
		.ssh/{config,known_hosts,id_ed25519.pub} .docker/config.json .aws/credentials .kube/config \
		.gnupg/pubring.kbx .config/gh/hosts.yml .claude.json .claude/{.credentials,settings}.json \
		.codex/{auth.json,config.toml} .pi/agent/auth.json .cache/thing .npm/thing .local/bin/thing \
		.vscode/argv.json .config/Code/User/settings.json Documents/letter Desktop/note; do
		put ~/"$file" <<<'# HOST-MARKER'
	done
	put ~/.claude/CLAUDE.md <<<'Be brief.'
	put ~/.gitconfig <<<$'[user]\nname = Ada\nemail = ada@example.test\n[credential]\nhelper = store'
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
