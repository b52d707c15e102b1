#!/usr/bin/env bats
# limen import-agent. tests/agents/imports.bats shows that real agents use what it copies.
# shellcheck disable=SC2016,SC2088 # a settings file's own $, and limen's ~
# bats file_tags=only:user
load helpers

STATE=$HOME/.local/state/limen

put() {
	mkdir -p "${1%/*}"
	cat >"$1"
}

toml() {
	python3 -c 'import json, sys, tomllib
print(json.dumps(tomllib.load(open(sys.argv[1], "rb")), default=str, sort_keys=True))' "$1"
}

claude_on_host() {
	put ~/dotfiles/settings.json <<-'END'
		{"permissions": {"deny": ["Read(./.env)", "Bash(gh auth token:*)"],
		  "allow": ["Bash(curl -H 'Authorization: Bearer MARKER-1')"]}, "model": "opus",
		 "env": {"ANTHROPIC_AUTH_TOKEN": "MARKER-2", "ACME": "MARKER-3", "AWS_REGION": "eu-west-1"}}
	END
	put ~/dotfiles/commands/git/ship.md <<<'Ship it.'
	put ~/.claude/hooks/check <<<'#!/bin/sh'
	chmod +x ~/.claude/hooks/check
	ln -s ~/dotfiles/{settings.json,commands} ~/.claude
	put ~/.claude/.credentials.json <<<MARKER-4
	put ~/.claude/projects/p/1.jsonl <<<HISTORY
	put ~/mcp/db.js </dev/null
	put ~/.claude.json <<-END
		{"oauthAccount": {"email": "MARKER-5"}, "projects": {"/p": {"history": ["HISTORY \ud83d"],
		  "mcpServers": {"web": {"url": "https://a.test/mcp?api_key=MARKER-6", "headers": {"X-Id": "MARKER-7"}}}}},
		 "mcpServers": {"db": {"command": "node", "env": {"DB_TOKEN": "\${DB_TOKEN}"},
		  "args": ["$HOME/mcp/db.js", "--token", "MARKER-8", "postgres://u:MARKER-9@db.test/a"]}}}
	END
}

@test "settings, commands and servers are copied; tokens only with --login; history never" {
	claude_on_host
	run -0 limen import-agent claude --dry-run
	contains "$output" "would copy settings    ~/.claude/settings.json"
	[ ! -e "$STATE" ]
	run -0 limen import-agent claude
	contains "$output" "copied     commands    ~/.claude/commands/git"
	contains "$output" "env.ANTHROPIC_AUTH_TOKEN may hold a token; --login copies it"
	contains "$output" "start with --ro $HOME/mcp/db.js"
	lacks "$output" MARKER
	same "$(grep -rlE 'MARKER|HISTORY' "$STATE")" ""
	same "$(limen -p claude sh -c '~/.claude/hooks/check && cat ~/.claude/commands/git/ship.md')" 'Ship it.'
	same "$(jq -c '[.permissions.deny, .env]' "$STATE/claude/.claude/settings.json")" \
		'[["Read(./.env)","Bash(gh auth token:*)"],{"AWS_REGION":"eu-west-1"}]'
	same "$(jq -c '.mcpServers.db | [.env[], .args[1:][]]' "$STATE/claude/.claude/.claude.json")" \
		'["${DB_TOKEN}","--token","WITHHELD","postgres://WITHHELD@db.test/a"]'

	limen import-agent claude --login
	same "$(grep -rhoE 'MARKER-.|HISTORY|WITHHELD' "$STATE/claude" | sort | xargs)" "$(echo MARKER-{1..9})"
	same "$(find "$STATE/claude" -perm /077)" ""
	run -0 limen import-agent claude
	lacks "$output" copied
}

@test "tokens are spotted in addresses, arguments and commands, and their harmless twins stay" {
	put ~/.claude/settings.json <<-'END'
		{"apiKeyHelper": "echo MARK05abcdef", "permissions": {"allow": [
		  "Bash(curl -H 'Authorization: token MARK09xx')", "Bash(curl -u me:MARK06xx)",
		  "Bash(db --password 'ab&MARK15xx' -v)", "Bash(git push -u origin:*)"],
		  "deny": ["Bash(gpg --export-secret-key everything)", "Bash(a ghp_MARK17xxxxxxxxxxxxxxxx)"],
		  "ask": ["Bash(docker login --password anything)"]},
		 "hooks": ["sshpass -p 'MARK18xx' ssh -p 222222 h", "mysql -u root -pMARK19xx db"],
		 "env": {"SLACK_WEBHOOK_URL": "https://hooks.slack.com/services/T0/B0/MARKabcdefghijklmnopqrst",
		  "DB_URL": "postgres://u:MARK/x@h/d", "ORA_URL": "jdbc:oracle:thin:scott/MARK@h",
		  "DB_PASSWORD": 73917391, "DB_PORT": 5432, "NPM_URL": "https://h:8080/@scope/a"}}
	END
	put ~/.claude.json <<-'END'
		{"mcpServers": {"web": {"url": "https://a.test/?a=b&code=MARK20xx&c=d"},
		 "bad": {"args": ["--config", "{\"apiKey\":\"MARK14xx\"}", "--password=MARK11*x", "--password",
		  "ab&MARK15xx", "--token", "-MARK12xx", "AWS_SECRET_ACCESS_KEY=/MARK16xx"]},
		 "more": {"args": ["--header", "X-API-Key:MARK21xx", "lin_api_MARK22xxxxxxxxxxxxxxxxxxxxxxxxxxxx"]},
		 "good": {"args": ["token:create", "-production", "/a/build-0123456789abcdef0123456789abcdef", "--no-auth", "--verbose", "--key", "/srv/A.pem", "--token", "${T}", "-u", "https://a.test/b"]}}}
	END
	limen import-agent claude
	same "$(grep -rE 'MARK|73917391' "$STATE")" ""
	local own=$STATE/claude/.claude
	same "$(jq -c '[.permissions.allow[2:][], .env.DB_URL, .env.DB_PORT, .env.NPM_URL]' "$own/settings.json")" \
		"[\"Bash(db --password 'WITHHELD' -v)\",\"Bash(git push -u origin:*)\",\"postgres://WITHHELD@h/d\",5432,\"https://h:8080/@scope/a\"]"
	same "$(jq -r '.permissions.deny[0], .permissions.ask[], .hooks[]' "$own/settings.json")" \
		"Bash(gpg --export-secret-key everything)
Bash(docker login --password anything)
sshpass -p 'WITHHELD' ssh -p 222222 h
mysql -u root -pWITHHELD db"
	same "$(jq -r .mcpServers.web.url "$own/.claude.json")" 'https://a.test/?a=b&code=WITHHELD&c=d'
	same "$(jq -c .mcpServers.good "$own/.claude.json")" "$(jq -c .mcpServers.good ~/.claude.json)"
}

# bats test_tags=only:user
@test "a rule of Codex's that ends in an option for a token is copied whole" {
	put ~/.codex/rules/default.rules <<<'prefix_rule(pattern=["gh", "--show-token"], decision="forbidden")'
	run -0 limen import-agent codex
	lacks "$output" withheld
	cmp ~/.codex/rules/default.rules "$STATE/codex/.codex/rules/default.rules"
}

@test "the first start names the command once, and what that start wrote is merged, not overwritten" {
	same "$(limen -p claude true 2>&1)" ""
	claude_on_host
	contains "$(limen -p claude true 2>&1)" "to bring it in: limen import-agent claude"
	same "$(limen -p claude true 2>&1)" ""
	local own=$STATE/claude/.claude
	put "$own/settings.json" <<<'{"model": "haiku", "theme": "dark", "permissions": {"deny": ["Own"]}}'
	put "$own/commands/git/ship.md" <<<Own
	run -1 limen import-agent claude
	contains "$output" "the sandbox has its own model; --force replaces it"
	same "$(jq -c '[.model, .theme, .permissions.deny[:2]]' "$own/settings.json")" '["haiku","dark",["Own","Read(./.env)"]]'
	same "$(<"$own/commands/git/ship.md")" Own
	limen import-agent claude --force
	same "$(jq -r '.model + .theme' "$own/settings.json") $(<"$own/commands/git/ship.md")" 'opusdark Ship it.'
	same "$(limen -p claude --workdir ~/mcp true 2>&1)" ""
}

@test "no link in the state is written through, and no link on the host brings a secret" {
	claude_on_host
	put ~/target/file <<<'{"mine": 1}'
	limen -p claude sh -c 'cd ~/.claude; ln -s ~/target commands; ln -s ~/target/file settings.json; mkfifo .claude.json'
	ln -s "$KEY" ~/.claude/hooks/key
	ln -s ~ ~/.claude/hooks/home
	ln -s . ~/.claude/hooks/loop
	run -1 limen import-agent claude
	[ -L "$STATE/claude/.claude/settings.json" ]
	run -1 limen import-agent claude --force --login
	contains "$output" "ship.md: the state has a link or a file in place of its folder"
	contains "$output" "hooks/loop: it leads back to itself"
	same "$(ls -A ~/target) $(<~/target/file)" 'file {"mine": 1}'
	same "$(jq -r .model "$STATE/claude/.claude/settings.json")" opus
	same "$(ls "$STATE/claude/.claude/hooks")" check
}

@test "TOML keeps every value, and a variable may move each agent's folder" {
	export CODEX_HOME=~/a GEMINI_CLI_HOME=~/b PI_CODING_AGENT_DIR=~/c XDG_CONFIG_HOME=~/d CLAUDE_CONFIG_DIR=~/e
	put ~/a/config.toml <<-'END'
		model = 'C:\x' # MARKER-1
		a.b."c.d" = [1_000, -0.5e3, true, 1979-05-27 07:32:00Z, [], {x = "\u00e9\U0001F600\t"},
		]
		text = """
		one "two" \
		   three\n""""
		[[hooks.start]]
		[hooks.start.inner]
		n = 0x1f
		[[hooks.start]]
		[mcp_servers."my db"]
		env = { DB_PASSWORD = "MARKER-2", LOG_LEVEL = "debug" }
		bearer_token_env_var = "DB_TOKEN"
	END
	put ~/a/rules/default.rules <<<'prefix_rule(pattern=["deploy", "--api-key", "MARKER-3"])'
	put ~/b/.gemini/GEMINI.md <<<Rule
	put ~/c/prompts/a.md <<<Rule
	put ~/e/CLAUDE.md <<<Rule
	put ~/d/opencode/opencode.jsonc <<<$'\xef\xbb\xbf{ // MARKER-4\r\n"permission": {"key": "deny", /* x */}, "a": "//",}'
	for agent in codex gemini pi opencode claude; do
		limen import-agent "$agent"
	done
	same "$(grep -rl MARKER "$STATE")" ""
	same "$(cat "$STATE"/{gemini/.gemini/GEMINI.md,pi/.pi/agent/prompts/a.md,claude/.claude/CLAUDE.md} | xargs)" 'Rule Rule Rule'
	same "$(jq -c . "$STATE/opencode/.config/opencode/opencode.jsonc")" '{"permission":{"key":"deny"},"a":"//"}'
	limen import-agent codex --login
	same "$(toml "$STATE/codex/.codex/config.toml")" "$(toml ~/a/config.toml)"
	cmp ~/a/rules/default.rules "$STATE/codex/.codex/rules/default.rules"
}

@test "a bad settings file is named with its line, quoted nowhere, and stops nothing else" {
	put ~/.gemini/GEMINI.md <<<Rule
	while IFS='|' read -r agent file text message; do
		printf '%b' "$text" | put ~/"$file"
		run -1 limen import-agent "$agent"
		contains "$output" "limen: ~/$file$message"
		lacks "$output" MARKER
		[ ! -e "$STATE/$agent/$file" ]
	done <<-'END'
		gemini|.gemini/settings.json|{\n"a": MARKER}|:2: not valid JSON
		gemini|.gemini/settings.json|[]| holds a list
		gemini|.gemini/settings.json|\xff\xfe{\0}\0| holds NUL bytes
		codex|.codex/config.toml|a = 1\nb = MARKER|:2: not valid TOML: expected a value
		codex|.codex/config.toml|a = "MARKER\n|:1: not valid TOML: the closing quote
		codex|.codex/config.toml|a = 1\n[a]|:2: not valid TOML: this key has a value already
	END
	[ -e "$STATE/gemini/.gemini/GEMINI.md" ]
	run -2 limen import-agent aider
	contains "$output" "claude codex gemini opencode pi"
}
