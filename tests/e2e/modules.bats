#!/usr/bin/env bats
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers
load lived-in

agent_of() {
	limen --dry-run --format json --trace off -- "$@" | jq -r .agent
}

@test "every module is listed, says what it exposes, and runs" {
	run limen modules
	for file in /srv/limen/policy/data/modules/*; do
		contains "$output" "$(printf '  %-18s %s' "${file##*/}" "$(sed -n '1s/^# //p' "$file")")"
		all+=(--use "${file##*/}")
	done
	limen "${all[@]}" -- true
	contains "$(limen --help)" "limen modules"
	same "$(limen modules gh)" "$(cat /srv/limen/policy/data/modules/gh)"
	run -2 limen modules nothing
}

@test "a module of the user's is listed and used" {
	mkdir -p ~/.config/limen/modules ~/wiki
	printf '# My wiki.\r\nro ~/wiki\r\n' >~/.config/limen/modules/wiki
	contains "$(limen modules)" "My wiki."
	limen --use wiki ls ~/wiki
	run ! limen ls ~/wiki
}

@test "the agent is detected by name, also behind a package runner" {
	for name in aider amp auggie claude cline codex copilot cursor-agent droid gemini goose kilo \
		opencode pi; do
		same "$(agent_of "/opt/bin/$name")" "$name"
	done
	same "$(agent_of npx -y @anthropic-ai/claude-code@latest)" claude
	same "$(agent_of uvx --from aider-chat aider)" aider
	same "$(agent_of npx prettier claude)" default
}

@test "an agent gets its own key and state, and not the host's or another's" {
	program ~/bin/codex '#!/bin/sh' 'eval "$1"'
	cp ~/bin/codex ~/bin/claude
	mkdir ~/.codex ~/.agents
	echo HOST-LOGIN >~/.codex/auth.json
	echo shared >~/.agents/skill
	export OPENAI_API_KEY=dummy-openai ANTHROPIC_API_KEY=dummy-anthropic
	same "$(limen ~/bin/codex 'echo $OPENAI_API_KEY$ANTHROPIC_API_KEY')" dummy-openai
	same "$(limen ~/bin/claude 'echo $OPENAI_API_KEY$ANTHROPIC_API_KEY')" dummy-anthropic
	same "$(limen ~/bin/codex 'ls -A ~/.codex; echo own >~/.codex/auth.json; cat ~/.agents/skill')" shared
	same "$(limen ~/bin/codex 'cat ~/.codex/auth.json')" own
	same "$(cat ~/.codex/auth.json)" HOST-LOGIN
	run ! limen ~/bin/claude 'cat ~/.codex/auth.json || cat ~/.local/state/limen/codex/.codex/auth.json'
}

@test "making ~/.config on the way is routine, and what is put there is not" {
	limen mkdir ~/.config ~/.config/tool
	same "$(findings)" "notice diverted write $HOME/.config/tool"
}

@test "a config saved by lock and rename from two runs at once is whole in the next" {
	save='cd "$CLAUDE_CONFIG_DIR"; for i in 1 2 3 4 5 6 7 8 9 10; do
		until mkdir lock 2>/dev/null; do sleep 0.01; done
		{ cat .claude.json 2>/dev/null; echo $i; } >new && mv new .claude.json; rmdir lock; done'
	limen -p claude sh -c "$save" &
	limen -p claude sh -c "$save"
	wait $!
	same "$(limen -p claude sh -c 'wc -l <~/.claude/.claude.json')" 20
	[ ! -e ~/.claude ]
}

@test "a command, its interpreter and its package run from the hidden home; neighbours stay hidden" {
	modules=~/.prefix/lib/node_modules
	program ~/runtime/bin/lang '#!/bin/sh' '. ~/runtime/lib/start'
	program ~/runtime/lib/start 'echo runtime; . "$1"'
	program "$modules/@scope/tool/bin/cli" '#!/usr/bin/env -S lang' "cat $modules/@scope/tool/data" \
		'for file in $2; do cat $file 2>/dev/null; done; true'
	echo package >"$modules/@scope/tool/data"
	neighbours=("$modules/@scope/other/data" ~/.prefix/bin/other ~/runtime/notes ~/runtime/bin/other)
	for file in "${neighbours[@]}"; do
		program "$file" NEIGHBOUR
	done
	ln -s ../lib/node_modules/@scope/tool/bin/cli ~/.prefix/bin/tool
	PATH=~/.prefix/bin:~/runtime/bin:$PATH
	for option in --profile={external,strict} --hermetic; do
		same "$(limen -q "$option" --env PATH tool "${neighbours[*]}")" $'runtime\npackage'
	done
	run ! limen --hide ~/.prefix tool
}

@test "a virtual environment in the hidden home brings its packages" {
	need python3
	python3 -m venv --without-pip ~/tools/venv
	echo 'print("found")' >"$(echo ~/tools/venv/lib/python3*)/site-packages/thing.py"
	program ~/tools/venv/bin/thing "#!$HOME/tools/venv/bin/python" 'import thing'
	mkdir -p ~/.local/bin
	ln -s ~/tools/venv/bin/thing ~/.local/bin/thing
	same "$(limen ~/.local/bin/thing)" found
	same "$(limen ~/tools/venv/bin/python -c 'import thing')" found
}

@test "a project's script or link cannot bring a hidden file in" {
	program ~/private/tool '#!/bin/sh' 'echo PRIVATE'
	program ./script "#!$HOME/private/tool"
	ln -s ~/private/tool link
	run -127 limen ./script
	run -127 limen ./link
	same "$(limen ~/private/tool)" PRIVATE
}

@test "a toolchain in the home gives the same version as outside, read-only and without tokens" {
	program ~/.pyenv/shims/python3 '#!/bin/sh' 'echo 9.9'
	program ~/.cargo/bin/cargo '#!/bin/sh' 'echo 8.8'
	mkdir ~/.rustup
	echo TOKEN-MARKER >~/.cargo/credentials.toml
	PATH=~/.pyenv/shims:~/.cargo/bin:$PATH
	same "$(limen bash -lc 'python3; cargo' 2>&1)" $'9.9\n8.8'
	same "$(limen --hermetic sh -c 'python3; cargo' 2>&1)" $'9.9\n8.8'
	run ! limen cat ~/.cargo/credentials.toml
	run ! limen touch ~/.pyenv/new
	run ! limen --drop rust sh -c 'test -e ~/.cargo/bin'
	limen sh -c 'mkdir -p $CARGO_HOME'
	limen sh -c 'test -d $CARGO_HOME'
	run -1 limen --hermetic sh -c 'test -d $CARGO_HOME'
}

@test "a hidden folder on PATH is announced if another program would stand in" {
	program ~/mine/only-here '#!/bin/sh'
	PATH=~/mine:$PATH
	same "$(limen true 2>&1)" ""
	program ~/mine/sed '#!/bin/sh'
	contains "$(limen true 2>&1)" "/mine is on PATH but hidden, so 'sed' will be /usr/bin/sed"
	same "$(limen --ro ~/mine true 2>&1)" ""
	same "$(limen --hide ~/mine true 2>&1)" ""
}

@test "a second install comes from a private cache, and the host's is untouched" {
	need npm python3
	mkdir -p ~/site/package ~/.npm
	echo '{"name": "thing", "version": "1.0.0"}' >~/site/package/package.json
	tar -C ~/site -czf ~/site/thing.tgz package
	python3 -m http.server -b 127.0.0.1 -d ~/site 8124 &>/dev/null 3>&- &
	eventually curl -sfo /dev/null 127.0.0.1:8124/thing.tgz
	echo '{}' >package.json
	echo 'init-author-name=TOKEN-MARKER' >~/.npmrc
	limen npm install --no-audit --no-update-notifier http://127.0.0.1:8124/thing.tgz
	same "$(findings)" ""
	kill $!
	rm -r node_modules
	limen --network off npm ci --offline --no-audit
	[ -e node_modules/thing/package.json ]
	same "$(ls -A ~/.npm)" ""
}

@test "npm leaves a hidden ~/.npmrc alone, so a script that reads it stands out" {
	need npm
	echo 'init-author-name=Granted' >~/.npmrc
	same "$(limen --ro ~/.npmrc npm config get init-author-name)" Granted
	run ! limen node -e 'fs.readFileSync(process.env.HOME + "/.npmrc")'
	same "$(findings)" "alert denied read $HOME/.npmrc"
}

@test "ssh takes the ssh-dir's config, also with a file of root's in ssh_config.d" {
	need ssh
	[ -e /etc/ssh/ssh_config.d/test.conf ] || skip "this system has no ssh_config.d"
	mkdir -p ~/.local/share/limen/ssh
	printf 'Host name\nPort 2201\n' >~/.local/share/limen/ssh/config
	printf 'Host name\nPort 2202\n' >~/.ssh/config
	run -0 limen ssh -G name
	contains "$output" "port 2201"
	contains "$output" "serveralivecountmax 7"
}

@test "headless Chromium renders a page with its own sandbox on" {
	need chromium
	echo '<script>document.write(6 * 7)</script>' >page.html
	run -0 limen --use chromium --timeout 60s chromium --headless --dump-dom "file://$PWD/page.html"
	contains "$output" "<body>42"
	same "$(findings)" ""

	mkdir -p ~/.config/chromium/{Default,'Crash Reports/pending'}
	echo COOKIE-MARKER >~/.config/chromium/Default/Cookies
	run -0 limen --timeout 60s chromium --headless --dump-dom "file://$PWD/page.html"
	contains "$output" "<body>42"
	same "$(findings)" ""
	cp /bin/cat chromium
	run -1 limen ./chromium ~/.config/chromium/Default/Cookies
	contains "$(findings)" "alert denied read"
}

@test "an integration opens its socket only when asked" {
	need ssh-agent
	export SSH_AUTH_SOCK=/tmp/agent.sock
	ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null 3>&- &
	eventually test -S "$SSH_AUTH_SOCK"
	run -2 limen ssh-add -l
	run -1 limen --enable ssh ssh-add -l
	kill $!
	contains "$output" "no identities"
}
