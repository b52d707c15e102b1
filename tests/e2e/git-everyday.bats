#!/usr/bin/env bats
# The same work with git outside and inside, from each kind of place in a repository.
# bats file_tags=only:user
load helpers
load lived-in
load git

setup_file() {
	fresh_home
	git_settings
	published library notes
	start_git_server
	export SERVER_PID
	published app apps/web/notes notes libs/a/notes
	git clone -q --recurse-submodules "$SERVER/app" .
	git -C vendor/library switch -q main
	git worktree add -q ~/linked
	git -C ~/linked submodule -q update --init
	git worktree add -q ~/sibling
	cp -a ~ "$BATS_FILE_TMPDIR/home"
	cd /
}

teardown_file() {
	kill "$SERVER_PID"
}

setup() {
	cd /
}

# What the host's git finds afterwards.
state() {
	git for-each-ref
	git config --local --list
	git status --porcelain --ignored
	git -C ~/sibling status --porcelain
	git fsck --no-dangling
	git -C ~/server/app for-each-ref
	git -C ~/server/library for-each-ref
	find "$PROJECT_DIR" -name '*.lock' -o -name gc.log
}

restore_home() {
	cd /
	find ~ -mindepth 1 -delete
	cp -a "$BATS_FILE_TMPDIR/home/." ~
}

# day_in FOLDER [COMMAND...]
day_in() {
	restore_home
	cd "$1" || return
	[[ ! ${LOCAL_SETTING-} ]] || git config "${LOCAL_SETTING[@]}"
	"${@:2}" /srv/limen/tests/e2e/git-operations "$SERVER"
	state 2>&1 || echo "status $?"
}

# same_day_in FOLDER [OPTION...]
same_day_in() {
	cd "$BATS_TEST_TMPDIR" || return
	(day_in "$1") >outside
	same "$(grep -B6 '^status [^0]' outside)" ""
	(($(grep -c '^status 0' outside) >= 70))
	(day_in "$1" limen -q --host-port 9418 "${@:2}" --) >inside
	diff -U2 -F '^\$' outside inside
	cd "$1" || return
	same "$(findings)" ""
}

@test "from a checkout" {
	same_day_in "$PROJECT_DIR" --undo on --hints on
}

@test "from a subfolder" {
	# Updating a submodule outside the project needs whole-repository.
	LOCAL_SETTING=(submodule.recurse false)
	same_day_in "$PROJECT_DIR/apps/web"
}

@test "from a linked worktree" {
	same_day_in ~/linked
}

@test "from a submodule" {
	same_day_in "$PROJECT_DIR/vendor/library"
}

# refused FOLDER FIX COMMAND...: it fails and names the option with which it works.
refused() {
	restore_home
	cd "$1" || return
	run ! limen -- "${@:3}"
	contains "$output" "to permit: $2"
	restore_home
	cd "$1" || return
	# shellcheck disable=SC2086 # an option and its operand
	limen -q $2 -- "${@:3}"
}

@test "what is refused names its fix" {
	refused "$PROJECT_DIR" '--git-config write' git reflog expire --expire=now --all
	refused "$PROJECT_DIR/vendor/library" '--git-config write' git sparse-checkout set docs
	limen git status
	refused "$PROJECT_DIR/apps/web" '--use whole-repository' git reset --hard
}

@test "the config of a linked worktree's submodule is guarded too" {
	restore_home
	cd ~/linked
	run ! limen -q git -C vendor/library config core.fsmonitor planted
	limen -q git -C vendor/library config pull.ff only
	limen -q --git-config write git -C vendor/library config core.fsmonitor planted
	same "$(findings)" "alert allowed write $PROJECT_DIR/.git/worktrees/linked/modules/vendor/library/config"
}
