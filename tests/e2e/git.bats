#!/usr/bin/env bats
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers

setup() {
	need git
	fresh_home
	identify
}

identify() {
	printf '[user]\n\tname = Ada\n\temail = ada@example.test\n[init]\n\tdefaultBranch = main\n' \
		>~/.gitconfig
}

repository() {
	git init -q "$1"
	mkdir "$1/sub"
	echo one | tee "$1/top.txt" >"$1/sub/inner.txt"
	git -C "$1" add .
	git -C "$1" commit -qm first
}

commit_inside() {
	limen sh -ec 'test -z "$(git status --porcelain)"; echo new >new; git add new; git commit -qm inside'
	same "$(findings)" ""
	same "$(git log -1 --format='%s %an %ae')" "inside Ada ada@example.test"
	same "$(git status --porcelain)" ""
}

alerts() {
	findings | sed -n "s|^alert ||; s|$PROJECT_DIR/||p"
}

@test "identity and preferences come through, and credentials do not" {
	cat >>~/.gitconfig <<-'END'
		[url "https://TOKEN-MARKER@example.test/"]
			insteadOf = https://example.test/
		[http]
			extraHeader = "Authorization: TOKEN-MARKER"
		[alias]
			leak = !echo TOKEN-MARKER
			quoted = "log --format=\"%s # \\\\\""
		[commit]
			gpgSign = true
		[core]
			excludesFile = ~/.ignored
	END
	echo '*.tmp' >~/.ignored
	git init -q
	touch a.tmp
	for profile in external local strict; do
		run limen --profile "$profile" sh -c 'git config -l; cat ~/.gitconfig'
		contains "$output" user.name=Ada
		contains "$output" "alias.quoted=$(git config alias.quoted)"
		lacks "$output" TOKEN-MARKER
	done
	commit_inside
	contains "$(limen --ro ~/.gitconfig git config -l)" TOKEN-MARKER
	lacks "$(limen --drop git git config -l)" Ada
}

@test "a conditional include picks the identity, as outside" {
	printf '[includeIf "gitdir:~/work/"]\npath = .work\n[include]\npath = .gitconfig-none\n' >>~/.gitconfig
	printf '[user]\r\nemail = ada@work.test\r\n' >~/.work
	git init -q
	git init -q ~/work/job
	same "$(limen git config user.email)" ada@example.test
	cd ~/work/job
	same "$(limen git config user.email)" ada@work.test
}

@test "a commit from a linked worktree; siblings are read-only and not prunable" {
	repository ~/main
	git -C ~/main worktree add -q ~/mine
	git -C ~/main worktree add -q ~/other
	mkdir -p ~/main/.limen/ssh
	echo KEY-MARKER >~/main/.limen/ssh/id
	cd ~/mine
	commit_inside
	run limen sh -c 'git worktree list; git worktree prune -v; cat ~/other/top.txt ~/main/.limen/ssh/id'
	contains "$output" "$HOME/other"
	contains "$output" one
	lacks "$output" prunable
	lacks "$output" Removing
	lacks "$output" KEY-MARKER
	for path in ~/other/top.txt ~/main/top.txt ~/main/.git/{config,worktrees/other/HEAD} .git \
		~/main/.git/worktrees/mine/commondir; do
		run ! limen sh -c 'echo >>"$1"' sh "$path"
	done
	run ! limen --profile locked git commit --allow-empty -m no
	run ! limen --drop git-repository git status
}

@test "a commit from a submodule, whose config is protected from either side" {
	repository ~/library
	repository .
	git -c protocol.file.allow=always submodule -q add ~/library vendor/library
	run ! limen git -C vendor/library config core.pager planted
	cd vendor/library
	commit_inside
	run ! limen git config core.pager planted
	run ! limen cat ../../top.txt
}

@test "a commit from a subfolder, where no file looks deleted" {
	repository .
	cd sub
	commit_inside
	run ! limen touch ../top.txt
	run ! limen --hide ~/project/top.txt cat ../top.txt
	same "$(limen cat ../top.txt)" one
}

@test "a repository in the home itself is not the project's" {
	git init -q ~
	run ! limen cat ~/.git/HEAD
}

@test "a pointer to an unrelated folder grants nothing" {
	repository ~/private
	git -C ~/private worktree add -q ~/linked
	for target in ~ ~/.ssh ~/private/.git ~/private/.git/worktrees/linked; do
		echo "gitdir: $target" >.git
		run ! limen cat ~/private/.git/HEAD
		lacks "$(limen --dry-run --format json | jq '.regions')" "$HOME/private"
	done
	contains "$output" "git worktree repair"

	rm .git
	ln -s ~/private/.git .git
	run ! limen cat ~/private/.git/HEAD

	rm .git
	mkdir -p fake/worktrees/x fake/objects
	touch fake/worktrees/x/HEAD
	echo "gitdir: fake/worktrees/x" >.git
	echo "$PWD/.git" >fake/worktrees/x/gitdir
	echo ~/private/.git >fake/worktrees/x/commondir
	run ! limen cat ~/private/.git/HEAD

	rm .git
	git init -q
	mkdir -p .git/worktrees/planted
	echo ~/linked/.git >.git/worktrees/planted/gitdir
	ln -s ~/private/.git/worktrees/linked .git/worktrees/link
	run ! limen cat ~/linked/top.txt

	cd ~/linked
	limen cat ~/private/.git/HEAD
}

@test "hooks and config are refused until git-config write" {
	repository .
	run ! limen sh -c 'echo x >.git/hooks/pre-commit'
	same "$(alerts)" "denied write .git/hooks/pre-commit"
	run ! limen git config core.pager planted
	run ! limen mv .git moved
	[ ! -e .git/hooks/pre-commit ]
	limen --git-config write git config branch.main.remote origin
	same "$(findings)" ""
	limen --git-config write sh -c 'git config core.pager planted; echo x >.git/hooks/pre-commit'
	same "$(alerts)" $'allowed write .git/config\nallowed write .git/hooks/pre-commit'
}

new_repositories_are_quiet() {
	identify
	repository .
	traced sh -ec 'git init -q new; git clone -q . copy; git init -q --bare bare.git
		git -C copy branch config; git -C copy branch hooks/x; git -C copy config user.name B
		git -C copy -c protocol.file.allow=always submodule -q add "$PWD" part
		git -C copy/part branch config
		git worktree add -q tree; git worktree add -q gone; git worktree remove gone
		mkdir -p node_modules/a; touch node_modules/a/.envrc; rm -rf new'
	same "$(findings)" ""
}

@test "git init, clone and worktree add raise no alert" {
	each_sensor new_repositories_are_quiet
}

planted_commands_are_alerts() {
	identify
	repository .
	traced sh -ec 'for name in a b c d e; do git init -q $name; done
		echo x >a/.git/hooks/post-checkout
		git -C b config core.fsmonitor planted
		git -C c config filter.x.clean planted; mv c moved
		mv d/.git staged; echo x >staged/hooks/pre-push; mv staged d/.git
		mv e/.git e/elsewhere; echo "gitdir: elsewhere" >e/.git
		echo ../b/.git >.git/commondir; touch .git/config.worktree'
	same "$(alerts)" "$(printf 'allowed write %s\n' .git/{commondir,config.worktree} \
		a/.git/hooks/post-checkout b/.git/config d/.git/hooks/pre-push e/.git moved/.git/config)"
}

@test "a hook, a command in the config or a redirecting pointer is an alert, also nested" {
	each_sensor planted_commands_are_alerts
}

@test "other files that the host runs unasked can be changed, with an alert" {
	git init -q
	git config core.hooksPath tools/hooks
	mkdir -p .vscode .claude tools/hooks
	limen touch .envrc .vscode/tasks.json .claude/settings.json tools/hooks/pre-commit tools/plain
	same "$(alerts)" "$(printf 'allowed write %s\n' .claude/settings.json .envrc .vscode/tasks.json \
		tools/hooks/pre-commit)"
}

lost_protection_is_an_alert() {
	git init -q
	mkfifo started replaced
	traced sh -c 'echo >started; read -r _ <replaced; echo "# planted" >>.git/config' &
	read -r _ <started
	git config user.name Host
	echo >replaced
	wait $!
	same "$(alerts)" "allowed write .git/config"
}

@test "a write after the host has replaced the config is an alert" {
	each_sensor lost_protection_is_an_alert
}

@test "from a subfolder, git works under an overlay, and whole-repository opens the rest" {
	repository .
	cd sub
	same "$(limen --cwd overlay git log --format=%s)" first
	same "$(limen --hermetic git log --format=%s)" first
	run -1 limen touch ../made
	contains "$output" "to permit: --use whole-repository"
	mkdir .limen
	echo 'use whole-repository' >.limen/config
	run -125 limen true
	limen allow
	same "$(limen sh -c 'touch ../made; pwd')" "$PWD"
	[[ -e ../made ]]
	run -1 limen -q touch .limen/new
	limen -q --cwd overlay rm ../made
	limen apply
	[[ ! -e ../made ]]
}
