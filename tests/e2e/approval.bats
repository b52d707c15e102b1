# A project's policy files grant nothing until the user has approved them.
# shellcheck disable=SC2016,SC2088 # the sandbox or limen expands these

load helpers

setup() {
	fresh_home
	mkdir -p .limen/presets ~/wiki ~/other
	echo WIKI >~/wiki/page
}

# Runs limen at a terminal, and types the answer.
answer() {
	local reply=$1
	shift
	script -qec "limen $*" /dev/null <<<"$reply"
}

@test "a policy file that the agent wrote has no effect" {
	rm -r .limen
	limen -q -- sh -c 'mkdir .limen && echo "ro ~/wiki" >.limen/config'
	contains "$(findings)" "alert allowed write $PWD/.limen/config"
	run -125 limen cat ~/wiki/page
	contains "$output" "ro $HOME/wiki  [.limen/config:1]"
	lacks "$output" WIKI
	same "$(limen --allow cat ~/wiki/page)" WIKI
	run -125 limen true
	limen --config global true
}

@test "whatever is not stricter needs approval" {
	local line
	for line in 'routine ~/.ssh' 'agent claude' 'drop git' 'command sh' 'use pi' 'env TOKEN' \
		'net example.com' 'persist .x' 'profile local' 'trace seccomp'; do
		echo "$line" >.limen/config
		run -125 limen true
	done
	printf '%s\n' 'hide ~/wiki' 'net-deny example.com' 'env-drop LANG' 'profile strict' 'cwd read' \
		'agent none' 'ssh-dir none' 'timeout 1h' >.limen/config
	limen true
}

@test "a project cannot undo the user's own rules unasked" {
	mkdir -p ~/.config/limen
	echo 'profile locked' >~/.config/limen/config
	echo 'cwd write' >.limen/config
	run -125 limen true
	echo "ro $PWD" >~/.config/limen/config
	run -1 limen -q touch file
	echo 'net example.com' >~/.config/limen/config
	echo 'network on' >.limen/config
	run -125 limen true
	rm ~/.config/limen/config
	limen touch file
}

@test "a yes at the terminal is remembered; a no runs nothing" {
	need script
	echo 'ro ~/wiki' >.limen/config
	run -125 answer n touch ran
	[ ! -e ran ]
	run -0 answer y cat ~/wiki/page
	contains "$output" "ro $HOME/wiki"
	contains "$output" WIKI
	same "$(limen cat ~/wiki/page)" WIKI
}

@test "far-reaching grants need limen allow" {
	need script
	local line
	for line in 'home read' 'ro ~' 'ro ~/.ssh' 'rw /srv' 'device /dev/null' 'env-all on' 'env *' \
		'git-config write' 'trace off' 'ssh-dir ~/.ssh'; do
		echo "$line" >.limen/config
		run -125 script -qec 'limen true' /dev/null </dev/null
		lacks "$output" "Approve?"
		contains "$output" far-reaching
	done
	limen allow
	same "$(limen cat "$KEY")" KEY-MARKER
}

@test "an approval covers the resolved grants, in that folder" {
	ln -s wiki ~/link
	printf 'ro ~/link\nenv MODE=one\n' >.limen/config
	echo 'rw ~/other' >.limen/presets/more
	contains "$(limen allow --list)" "Waiting for approval"
	contains "$(limen allow)" "env MODE=one"
	limen -p more true
	printf '# tidied\nenv MODE=one\nhide .env\nro ~/wiki\n' >.limen/config
	limen true

	cp -r . ~/clone
	run -125 limen --workdir ~/clone true
	printf 'ro ~/link\nenv MODE=two\n' >.limen/config
	run -125 limen true
	echo 'ro ~/link' >.limen/config
	limen true
	ln -sfn other ~/link
	run -125 limen true
	limen allow --revoke
	run -125 limen -p more true
}

@test "an approval in the first stored format still counts" {
	echo 'ro ~/wiki' >.limen/config
	mkdir -p ~/.local/state/limen/.approvals
	cp "$BATS_TEST_DIRNAME/../fixtures/approval-1.json" \
		~/.local/state/limen/.approvals/"$(printf %s "$PWD" | sha256sum | cut -d' ' -f1)".json
	same "$(limen cat ~/wiki/page)" WIKI
}

@test "a pipe, link or huge file in place of the config is refused at once" {
	mkfifo .limen/config
	run -125 limen true
	contains "$output" ".limen/config is a pipe"
	rm .limen/config
	ln -s "$KEY" .limen/config
	run -125 limen true
	contains "$output" ".limen/config is a symbolic link"
	lacks "$output" KEY-MARKER
	rm .limen/config
	truncate -s 1G .limen/config
	run -125 limen true
	contains "$output" "larger than 1 MiB"
	seq -f 'hide f%g' 10001 >.limen/config
	run -125 limen true
	contains "$output" "more than 10000 rules"
}

@test "init writes a config that needs no approval, and keeps keys out of git" {
	need git
	rm -r .limen
	git init -q
	limen init
	limen --ssh-dir .limen/ssh-work -- sh -c 'echo key >~/.ssh/id'
	same "$(git status --porcelain -uall)" $'?? .limen/.gitignore\n?? .limen/config'
	sed -i 's/^#\([a-z]\)/\1/' .limen/config
	limen --dry-run >/dev/null
	cp .limen/config ~/before
	limen init
	cmp .limen/config ~/before
	same "$(cat .limen/.gitignore)" '/ssh*'
}
