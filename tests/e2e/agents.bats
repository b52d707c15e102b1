#!/usr/bin/env bats
# Agents' installers, names and variables, with scripts in their place. tests/agents has real ones.
# shellcheck disable=SC2016 # the sandbox's shell expands these
# bats file_tags=only:user
load helpers

stand_in() {
	mkdir -p "${1%/*}" ~/.local/bin
	printf '#!/bin/sh\neval "$1"\n' >"$1"
	chmod +x "$1"
	PATH=~/.local/bin:$PATH
}

agent_of() {
	limen --dry-run --format json --trace off -- "$@" | jq -r .agent
}

@test "an agent starts from inside its own kept folder, whose login stays out" {
	local release=~/.codex/packages/standalone/releases/1
	stand_in "$release/bin/codex"
	echo helper >"$release/resource"
	ln -s "$release" ~/.codex/packages/standalone/current
	ln -s ~/.codex/packages/standalone/current/bin/codex ~/.local/bin
	echo MARKER >~/.codex/auth.json
	same "$(limen codex "cat $release/resource; ls ~/.codex; touch ~/.codex/own")" $'helper\npackages'
	same "$(ls -A ~/.local/state/limen/codex/.codex)" own

	stand_in ~/.amp/bin/amp
	ln -s ~/.amp/bin/amp ~/.local/bin
	stand_in ~/.tool/versions/2/tool
	ln -s 2 ~/.tool/versions/current
	echo MARKER | tee ~/.amp/oauth >~/.tool/login
	same "$(limen amp 'ls ~/.amp')" bin
	same "$(limen --persist .tool ~/.tool/versions/current/tool 'ls ~/.tool')" versions
}

@test "adapters and renamed packages load their agent's module; only Cursor's agent is Cursor's" {
	same "$(agent_of claude-agent-acp) $(agent_of codex-acp)" 'claude codex'
	same "$(agent_of npx @ampcode/cli) $(agent_of npx @earendil-works/pi-coding-agent@1)" 'amp pi'
	stand_in ~/.local/share/cursor-agent/versions/1/cursor-agent
	ln -s ~/.local/share/cursor-agent/versions/1/cursor-agent ~/.local/bin/agent
	same "$(limen agent 'echo started') $(agent_of agent)" 'started cursor-agent'
	stand_in ~/bin/agent
	same "$(agent_of ~/bin/agent)" default
}

@test "Bedrock's and Vertex's settings are carried and their hosts allowed; credentials are named" {
	export AWS_REGION=eu-west-1 AWS_ACCESS_KEY_ID=MARKER CLOUD_ML_REGION=europe-west1
	local host=bedrock-runtime.eu-west-1.amazonaws.com:443
	CLAUDE_CODE_USE_BEDROCK=0 run -1 limen why -p claude --network filter "$host"
	export CLAUDE_CODE_USE_BEDROCK=1
	limen why -p claude --network filter "$host"
	run -1 limen why -p codex --network filter "$host"
	run -0 limen -p claude sh -c 'echo $CLAUDE_CODE_USE_BEDROCK $AWS_REGION $AWS_ACCESS_KEY_ID'
	same "${lines[1]}" '1 eu-west-1'
	contains "${lines[0]}" "your AWS credentials, which Bedrock needs; to bring it in: --use cloud-credentials"
	same "$(limen -p claude --use cloud-credentials printenv AWS_ACCESS_KEY_ID 2>&1)" MARKER
	CLAUDE_CODE_USE_VERTEX=1 limen why -p claude --network filter europe-west1-aiplatform.googleapis.com:443
	export GOOGLE_GENAI_USE_VERTEXAI=true GOOGLE_CLOUD_LOCATION=asia-east1 GOOGLE_CLOUD_PROJECT_ID=p
	limen why -p gemini --network filter asia-east1-aiplatform.googleapis.com:443
	same "$(limen -p gemini printenv GOOGLE_CLOUD_PROJECT_ID GOOGLE_GENAI_USE_VERTEXAI)" $'p\ntrue'
}

serve() {
	python3 -m http.server -b 0.0.0.0 8131 &>/dev/null 3>&- &
	SERVER=$!
	eventually curl -so /dev/null 127.0.0.1:8131
}

teardown() {
	[[ ! ${SERVER-} ]] || kill "$SERVER"
}

@test "a filter allows the user's base URL, but not a project's, and off stays off" {
	local ask=(sh -c 'curl -so /dev/null $ANTHROPIC_BASE_URL')
	serve
	for url in http://site.test:8131/v1 http://me:x@localhost:8131; do
		export ANTHROPIC_BASE_URL=$url
		limen -p claude --network filter "${ask[@]}"
		run ! limen -p claude --network off "${ask[@]}"
		run ! limen --env ANTHROPIC_BASE_URL --network filter "${ask[@]}"
	done
	limen -p pi --network filter --env ANTHROPIC_BASE_URL=http://other.test:8131 "${ask[@]}"
	run ! limen -p pi --net-deny other.test --env ANTHROPIC_BASE_URL=http://other.test:8131 "${ask[@]}"
	unset ANTHROPIC_BASE_URL
	mkdir .limen
	echo 'env ANTHROPIC_BASE_URL=http://other.test:8131' >.limen/config
	run ! limen -p claude --allow --network filter "${ask[@]}"
}

@test "in an editor's terminal, Claude's first start names the module that reaches the editor" {
	local ask=(sh -c 'cat ~/.claude/ide/8131.lock && curl -so /dev/null localhost:$CLAUDE_CODE_SSE_PORT')
	mkdir -p ~/.claude/ide
	echo LOCK >~/.claude/ide/8131.lock
	serve
	export CLAUDE_CODE_SSE_PORT=8131
	run -1 limen -p claude --network filter "${ask[@]}"
	contains "$output" "your editor; to bring it in: --use claude-ide"
	same "$(limen -p claude true 2>&1)" ""
	same "$(limen -p claude --use claude-ide --network filter "${ask[@]}")" LOCK
}

@test "a skill that is a link into dotfiles is shown, and no other link is" {
	mkdir -p ~/.claude/skills ~/dotfiles/{review,private}
	echo SKILL >~/dotfiles/review/SKILL.md
	echo MARKER >~/dotfiles/private/notes
	ln -s ~/dotfiles/{review,private} ~/.claude/skills
	same "$(limen -q -p claude sh -c 'cat ~/.claude/skills/*/*')" SKILL
}
