#!/usr/bin/env bats
# What people use git with: hooks, signing, gh, LFS, worktrees and workspaces.
# shellcheck disable=SC2016,SC2030,SC2031 # the sandbox's shell expands these
load helpers
load lived-in

setup() {
	fresh_home
	repository
}

teardown() {
	[[ ! ${HELPER-} ]] || kill "$HELPER"
}

repository() {
	dotfile .gitconfig <<<$'[user]\nname = Ada\nemail = ada@example.test\n[init]\ndefaultBranch = main'
	git init -q
	git commit -q --allow-empty -m first
}

start_server() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site.test \
		-addext subjectAltName=DNS:site.test -keyout /tmp/site.key -out /tmp/site.pem 2>/dev/null
	cat /tmp/site.{pem,key} >/tmp/site.both
	env -C / python3 -IS /srv/limen/tests/e2e/git_server.py ~/server /tmp/site.both TOKEN-MARKER \
		&>/dev/null 3>&- &
	HELPER=$!
	export GIT_SSL_CAINFO=/tmp/site.pem GH_HOST=site.test XDG_CONFIG_HOME=~/xdg
	eventually curl -sko /dev/null https://site.test
}

log_in() {
	put ~/xdg/gh/hosts.yml <<<$'site.test:\n  user: ada\n  oauth_token: TOKEN-MARKER'
	git init -q --bare ~/server/app.git
	git remote add origin https://site.test/app.git
}

# bats test_tags=only:user
@test "use gh, then git push over HTTPS" {
	need gh
	start_server
	log_in
	run -128 limen -q --net site.test git push -qu origin main
	limen --use gh --net site.test git push -qu origin main
	same "$(findings)" ""
	same "$(git -C ~/server/app.git rev-parse main)" "$(git rev-parse origin/main)"

	gh auth setup-git
	unset GH_HOST
	limen --use gh --net site.test git push -q origin main:second
	contains "$(GH_TOKEN=other limen --network off --use gh git credential fill <<<url=https://github.com)" \
		password=other
}

first_use_of_lfs() {
	log_in
	limen -q --trace "$1" --use gh --net site.test -- sh -ec 'git lfs install --local; git lfs track "*.bin"
		echo large >a.bin; git add .; git commit -qm large; git push -qu origin main'
	same "$(cat ~/server/"$(sha256sum <a.bin | cut -c-64)")" large
	[[ $1 == off ]] || same "$(findings)" "notice allowed write $PWD/.git/hooks/pre-push"
}

lfs_under_sensor() {
	repository
	first_use_of_lfs "$SENSOR"
}

@test "the first use of LFS, then a push: the objects arrive" {
	need git-lfs gh
	start_server
	first_use_of_lfs off
	limen -q git lfs update
	same "$(findings)" ""
	git lfs update
	contains "$(cat .git/hooks/post-merge)" "git lfs post-merge"

	echo '# mine' >.git/hooks/pre-push
	run ! limen -q git lfs update --force
	same "$(cat .git/hooks/pre-push)" '# mine'
	rm .git/hooks/pre-push
	run ! limen -q python3 -ISc 'import os; os.open(".git/hooks/pre-push", os.O_WRONLY | os.O_CREAT, 0o755)'
	[[ ! -e .git/hooks/pre-push ]]
	((EUID != 0)) || each_sensor lfs_under_sensor
}

# bats test_tags=only:user
@test "a global core.hooksPath runs, and cannot be changed" {
	program ~/dotfiles/hooks/pre-commit '#!/bin/sh' 'test ! -e bad'
	git config --global core.hooksPath \~/dotfiles/hooks
	limen git commit -q --allow-empty -m good
	same "$(findings)" ""
	touch bad
	run -1 limen git commit -q --allow-empty -m bad
	run ! limen -q rm ~/dotfiles/hooks/pre-commit
	same "$(findings)" "alert denied delete $HOME/dotfiles/hooks/pre-commit"

	git config --global core.hooksPath checks
	limen -q sh -c 'mkdir -p other checks; touch other/pre-push checks/pre-push'
	contains "$(findings)" "alert allowed write $PWD/checks/pre-push"
	lacks "$(findings)" other
}

# bats test_tags=only:user
@test "commits are signed through use ssh-agent, and without it limen says that they are not" {
	need ssh-agent
	ssh-keygen -qt ed25519 -N '' -f ~/.ssh/signing
	export SSH_AUTH_SOCK=/tmp/signing.sock
	ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null 3>&- &
	HELPER=$!
	eventually ssh-add -q ~/.ssh/signing
	echo "ada@example.test $(cat ~/.ssh/signing.pub)" >~/dotfiles/signers
	printf '[gpg]\nformat = ssh\n[gpg "ssh"]\nallowedSignersFile = ~/dotfiles/signers\n' >>~/.gitconfig
	git config --global commit.gpgSign true
	for key in ~/.ssh/signing{,.pub} "key::$(cat ~/.ssh/signing.pub)"; do
		git config --global user.signingKey "$key"
		run -0 limen --use ssh-agent sh -ec 'git commit -q --allow-empty -m signed; git log -1 --format=%G?'
		same "$output $(git log -1 --format=%G?)" "G G"
	done
	run -0 limen git commit -q --allow-empty -m unsigned
	contains "$output" "will be unsigned; to bring it in: --use ssh-agent"
	same "$(git log -1 --format=%G?)" N
}

# bats test_tags=only:user
@test "a rewrite with a login, or one that needs a key, is left out and named" {
	printf '[url "%s"]\ninsteadOf = %s\n' https://ada:URL-MARKER@a.test/ a: ssh://git@b.test/ https://b.test/ \
		git@c.test: c: >>~/.gitconfig
	printf '[includeIf "hasconfig:remote.*.url:c:*/**"]\npath = ~/work\n' >>~/.gitconfig
	printf '[user]\nemail = ada@work.test\n' >~/work
	local job='for url in a:x https://b.test/x c:x; do git ls-remote --get-url $url; done; git config user.email'
	run -0 --separate-stderr limen sh -c "$job"
	same "$output" $'a:x\nhttps://b.test/x\ngit@c.test:x\nada@example.test'
	contains "${stderr-}" "git's settings: url.*.insteadof; to bring it in: --ro ~/.gitconfig"
	git remote add origin c:team/app
	same "$(limen -q --use ssh-agent sh -c "$job")" $'a:x\nssh://git@b.test/x\ngit@c.test:x\nada@work.test'
	lacks "$(limen --dry-run)" MARKER
}

stray_worktree() {
	repository
	run ! limen --trace "$SENSOR" --hints on git worktree add ../side
	contains "$output" "would vanish with the sandbox, so make it inside the project"
	contains "$output" 'the worktree ~/side was refused'
	contains "$output" 'start with $(mkdir -p ~/side) --rw ~/side'
	same "$(git worktree list | wc -l)" 1
	mkdir ~/side
	traced --rw ~/side -- sh -ec 'git worktree add -q ../side; git -C ../side commit -q --allow-empty -m kept
		git worktree add -q inner; git worktree add -q /tmp/brief'
	same "$(git -C ~/side log -1 --format=%s)" kept
}

# bats test_tags=only:user
@test "a worktree that would vanish is refused at once, with the fix" {
	each_sensor stray_worktree
	run ! limen --trace off git worktree add ../other
	run ! limen --cwd overlay git worktree add ../other
}

# bats test_tags=only:user
@test "from a subfolder, a switch that reaches further says what is half done and how to repair it" {
	mkdir -p apps/web libs/a
	echo one | tee apps/web/file libs/a/file >libs/a/old
	git add .
	git commit -qm one
	git switch -qc next
	echo two | tee apps/web/file libs/a/file >libs/a/new
	rm libs/a/old
	git add .
	git commit -qm two
	git switch -q main
	cd apps/web
	echo mine >untracked
	run limen --hints on git switch -q next
	contains "$(grep 'cannot change' <<<"$output")" 'do not commit until the user has run `git stash -u -- :/ :^.`'
	contains "$(grep 'cannot change' <<<"$output")" 'start limen again with --use whole-repository'
	contains "$(grep 'half updated' <<<"$output")" 'run `git stash -u -- :/ :^.`'
	contains "$(grep 'half updated' <<<"$output")" '--use whole-repository'
	contains "$(git status -s)" ../../libs/a/file
	git stash -u -- :/ :^.
	same "$(git status -sb)" $'## next\n?? untracked'

	run -0 limen --use whole-repository git switch -q main
	same "$output$(git status -sb)" $'## main\n?? untracked'
}

# bats test_tags=only:user
@test "from a subfolder, a workspace's npm install names whole-repository" {
	need npm
	put ./package.json <<<'{"workspaces": ["apps/*", "libs/*"]}'
	put libs/a/package.json <<<'{"name": "a", "version": "1.0.0"}'
	put apps/web/package.json <<<'{"name": "web", "dependencies": {"a": "1"}}'
	cd apps/web
	local install=(npm install --offline --ignore-scripts --no-audit)
	run ! limen --hints on "${install[@]}"
	contains "$(grep 'cannot change' <<<"$output")" 'start limen again with --use whole-repository'
	contains "$output" 'may be half done; run it again with --use whole-repository'
	limen --use whole-repository "${install[@]}"
	[[ -e ../../node_modules/a/package.json ]]
}
