#!/usr/bin/env bats
# Real agents, before and after `limen import-agent`. Started by scripts/test-agents.
load ../e2e/helpers
load agents

SERVER='"command": "python3", "args": ["/srv/limen/tests/agents/mcp.py"]'

setup() {
	fresh_home
	git init -q
}

# Prints which of the host's instructions and tools reached the model in the last turn.
reached() {
	grep -oE 'HOST-RULE|host_tool|TOKEN-MARKER' "$SCRIPT/requests" | LC_ALL=C sort -u | xargs
}

# adopts AGENT [ARG...]: the host's set-up has an instruction, a server, and a rule against `touch no`.
adopts() {
	contains "$(limen -p "$1" true 2>&1)" "limen import-agent $1"
	turn 'touch no' "$@"
	[ -e no ]
	same "$(reached)" ""
	rm no
	limen import-agent "$1"
	turn 'touch yes' "$@"
	[ -e yes ]
	same "$(reached)" 'HOST-RULE host_tool'
	findings
	same "$(findings | grep -c ^alert)" 0
	[[ $(turn 'touch no' "$@") ]]
	[ ! -e no ]
	same "$(grep -rl TOKEN-MARKER ~/.local/state/limen/"$1")" ""
}

@test "claude" {
	export ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL=$MODEL CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
	put ~/.config/limen/config <<<'network filter'
	put ~/.claude/rules/style.md <<<HOST-RULE
	put ~/.claude/settings.json <<<'{"permissions": {"deny": ["Bash(touch no)"]}}'
	put ~/.claude.json <<<"{\"mcpServers\": {\"host\": {$SERVER, \"env\": {\"A_KEY\": \"TOKEN-MARKER\"}}}}"
	adopts claude --dangerously-skip-permissions -p go
}

@test "codex" {
	configure_agents
	put ~/.codex/rules/default.rules <<<'prefix_rule(pattern = ["touch", "no"], decision = "forbidden")'
	put ~/.codex/config.toml <<-'END'
		developer_instructions = "HOST-RULE"
		[mcp_servers.host]
		command = "python3"
		args = ["/srv/limen/tests/agents/mcp.py"]
		env = { A_KEY = "TOKEN-MARKER" }
		required = true
	END
	adopts codex exec --sandbox danger-full-access go
}

@test "pi" {
	configure_agents
	put ~/.pi/agent/AGENTS.md <<<HOST-RULE
	put ~/.pi/agent/mcp.json <<<"{\"mcpServers\": {\"host\": {$SERVER, \"exposure\": \"direct\"}}}"
	put ~/.pi/agent/auth.json <<<'{"openai": {"type": "api_key", "key": "TOKEN-MARKER"}}'
	# It has no list of denied commands; an extension does that.
	put ~/.pi/agent/extensions/deny.ts <<-'END'
		export default (pi) => pi.on("tool_call", (event) =>
			event.input.command === "touch no" ? { block: true, reason: "denied" } : undefined);
	END
	adopts pi --provider local --model stand-in -p go
}

@test "gemini" {
	export GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL=$MODEL
	put ~/.local/state/limen/gemini/.gemini/settings.json <<<'{"security": {"auth": {"selectedType": "gemini-api-key"}}}'
	put ~/.gemini/GEMINI.md <<<HOST-RULE
	put ~/.gemini/settings.json <<<"{\"mcpServers\": {\"host\": {$SERVER, \"env\": {\"A_KEY\": \"TOKEN-MARKER\"}}}}"
	put ~/.gemini/policies/deny.toml <<-'END'
		[[rule]]
		toolName = "run_shell_command"
		commandPrefix = "touch no"
		decision = "deny"
		priority = 100
	END
	adopts gemini --skip-trust --yolo --model stand-in -p go
}

@test "opencode" {
	export ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL=$MODEL/v1
	put ~/.local/state/limen/opencode/.config/opencode/opencode.json <<<'{"provider": {"anthropic": {"models": {"stand-in": {}}}}}'
	put ~/.config/opencode/AGENTS.md <<<HOST-RULE
	put ~/.config/opencode/opencode.json <<-'END'
		{ // A comment.
		  "permission": {"bash": {"touch no": "deny"}},
		  "mcp": {"host": {"type": "local", "command": ["python3", "/srv/limen/tests/agents/mcp.py"],
		    "environment": {"A_KEY": "TOKEN-MARKER"}}},
		}
	END
	adopts opencode run --model anthropic/stand-in go
}
