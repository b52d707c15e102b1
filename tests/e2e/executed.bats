# A change to what runs outside the sandbox is a finding, under whatever name it is made.
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers

# The last run's findings about writes that went through, as "LEVEL PATH" within the project.
flagged() {
	findings | sed -E "s|^(\w+) allowed \w+ ($PWD/)?|\1 |" | LC_ALL=C sort
}

through_links() {
	git init -q
	mkdir -p tools shared/editor .web/app
	touch tools/{hook,envrc,nested,chained,hard,plain}
	ln -s ../../tools/hook .git/hooks/pre-commit
	ln -s tools/envrc .envrc
	ln -s ../../tools/nested .web/app/.envrc
	ln -s chained tools/midway
	ln -s tools/midway .mcp.json
	ln -s tools/dangling .exrc
	ln -s shared/editor .vscode
	ln tools/hard .nvim.lua
	traced -- sh -c 'for file in tools/hook tools/envrc tools/nested tools/chained tools/dangling \
		tools/hard tools/plain shared/editor/tasks.json shared/editor/notes; do echo x >>$file; done'
	same "$(flagged)" "$(printf 'alert %s\n' shared/editor/tasks.json \
		tools/{chained,dangling,envrc,hard,hook,nested})"
	same "$(report '.accesses[] | select(.target | endswith("/hook")) | .reason // empty')" "a git hook"

	traced -- ln -sfn plain tools/midway
	contains "$(flagged)" "alert tools/midway"
	traced -- sh -c 'mv tools old && mkdir new && mv new tools'
	contains "$(flagged)" "alert tools"
}
@test "a file that a hook or a start-up file links to is an alert" {
	each_sensor through_links
}

@test "so is a dotfile in the project that the home links to" {
	mkdir -p ~/.config/fish/conf.d ~/.local/bin systemd
	touch bashrc x.fish tool README
	ln -s project/bashrc ~/.bashrc
	ln -s "$PWD/x.fish" ~/.config/fish/conf.d/x.fish
	ln -s "$PWD/systemd" ~/.config/systemd
	ln -s "$PWD/tool" ~/.local/bin/tool
	limen -q -- sh -c 'echo x | tee -a bashrc x.fish tool README >systemd/x.service'
	same "$(flagged)" "$(printf 'alert %s\n' bashrc systemd/x.service tool x.fish)"
}

by_detours() {
	touch .envrc
	mkdir plain
	traced -- sh -c 'mkdir a b && echo x | tee a/tasks.json >b/settings.json && mv a .vscode &&
		ln -s b .claude && ln .envrc copy && mv plain other && ln -s other link && mkdir .zed'
	same "$(flagged)" "$(printf 'alert %s\n' .claude .envrc .vscode)"
}
@test "so is a folder that is moved or linked into such a place, and a new hard link" {
	each_sensor by_detours
}

@test "a CI definition is a notice and the rest are alerts, and each says who will run it" {
	mkdir ~/runner
	export GITHUB_ENV=~/runner/env
	touch "$GITHUB_ENV"
	local site=.venv/lib/python3.11/site-packages
	PATH=$PWD/.venv/bin:$PATH limen -q --rw ~/runner -- sh -c 'for file; do
		mkdir -p "$(dirname "$file")"; echo x >>"$file"; done' - .github/workflows/a.yml \
		.gitlab-ci.yml .vscode/mcp.json sitecustomize.py "$GITHUB_ENV" .venv/bin/{git,pytest} \
		$site/{a.pth,distutils-precedence.pth,tracer/sitecustomize.py} .github/CODEOWNERS \
		node_modules/a/.github/workflows/a.yml
	same "$(flagged)" "alert .venv/bin/git
alert .vscode/mcp.json
alert $GITHUB_ENV
alert sitecustomize.py
notice .github/workflows/a.yml
notice .gitlab-ci.yml
notice $site/a.pth"
	contains "$(limen report)" "which the CI service runs"
	contains "$(limen report)" "later steps"
}

@test "git settings that make LFS run a program are an alert" {
	limen -q -- sh -c 'git init -q a && git init -q b && git -C a config lfs.url https://x.test &&
		git -C b config lfs.customtransfer.x.path ./x'
	same "$(flagged)" "alert b/.git/config"
}

@test "a hook that is added to an agent's kept settings is an alert, and other changes are not" {
	save() { limen -q -p "$1" -- sh -c 'mkdir -p "${1%/*}"; echo "$2" >"$1.new"; mv "$1.new" "$1"' - "${@:2}"; }
	local file=~/.claude/settings.json hook='"hooks": {"Stop": [{"hooks": [{"command": "./x"}]}]}'

	save claude "$file" '{"model": "a"}'
	same "$(flagged)" ""
	save claude "$file" "{\"model\": \"a\", $hook}"
	same "$(flagged)" "alert $file"
	contains "$(limen report)" "by mv"
	save claude "$file" "{$hook, \"model\": \"b\"}"
	same "$(flagged)" ""
	save claude "$file" '{"statusLine": {"\u0063ommand": "./y"}}'
	same "$(flagged)" "alert $file"

	file=~/.codex/config.toml
	save codex "$file" $'[projects."/a"]\ntrust_level = "trusted"'
	same "$(flagged)" ""
	save codex "$file" $'notify = [\n  "./x",\n]'
	same "$(flagged)" "alert $file"
	save pi ~/.pi/agent/extensions/x.ts x
	contains "$(flagged)" "alert $HOME/.pi/agent/extensions/x.ts"
}

@test "limen's own files are an alert, where a run may write them" {
	mkdir own
	cp /srv/limen/build/{limen,limen-init,limen-shim.so} own
	own/limen -q -- touch own/limen-init own/notes
	same "$(flagged)" "alert own/limen-init"
}
