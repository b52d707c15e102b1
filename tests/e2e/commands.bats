#!/usr/bin/env bats
# Which command did what, and what the run changed in the end.
# shellcheck disable=SC2016 # the sandbox's shell, or jq, expands these
load helpers
load commands

HERE=/srv/limen/tests/e2e

# by FILTER: the accesses that it selects, as "NAME <- TEXT | TEXT".
by() {
	report '.commands as $all | .accesses[] | select('"$1"')
		| "\(.target | split("/")[-1]) <- \([$all[.commands[] - 1].text] | join(" | "))"' | sort
}

changes() {
	report '.commands as $all | .changes[] | [.fate, .change, (.from, .path | values | ltrimstr($ENV.HOME + "/")),
		"<-", $all[.commands[] - 1].text] | join(" ")' | sort
}

agree_with_strace() {
	git init -q
	marked_commands | sed 's/sleep 0.5/sleep 0.3/' >asked
	# shellcheck disable=SC2086 # several words
	traced -- $STRACE xargs -0 -n1 -P4 -a asked bash -c || true
	report . | python3 $HERE/commands_truth.py asked trace
}

# bats test_tags=only:user
@test "parallel and background commands get the files that strace saw them open" {
	need strace
	each_sensor agree_with_strace
}

share() {
	echo A=1 | tee .env .env.example >notes
	mkdir ~/.aws
	echo key >~/.aws/credentials
	traced --ro ~/.aws -- bash -c 'read -r <notes; sh -c "cat notes .env"; cat notes .env.example ~/.aws/credentials
		sh -c "cat ~/.ssh/id_ed25519"; bash -o pipefail -ec "sh -c \"cat ~/.ssh/id_ed25519 /proc/1/cmdline /proc/$$/environ\""
		exec head -c0 .env' >/dev/null
	same "$(by '.target | test("/(notes|id_ed25519)$")' | cut -c-75)" "id_ed25519 <- cat ~/.ssh/id_ed25519 | sh -c \"cat ~/.ssh/id_ed25519 /proc/1/
notes <- 
notes <- cat notes .env | cat notes .env.example $HOME/.aws/credenti"
	same "$(report '.accesses[] | select(.sensitive) | "\(.level) \(.commands) \(.sensitive)"' | sort)" \
		"none [1] a file of secret variables
none [2] cloud credentials
none [4] another process's environment
none [5] a file of secret variables"
}

@test "each command that makes an access is named, and reads of secrets stand out" {
	each_sensor share
}

edit() {
	git init -q -b main
	mkdir -p src/deep ~/cache
	echo one | tee edited gone same opened old src/deep/file >~/cache/entry
	git add .
	git -c user.name=A -c user.email=a@example.com commit -qm first
	git branch stale
	traced --overlay ~/cache "$@" -- sh -c 'for text; do sh -c "$text"; done' - 'sed -i s/one/two/ edited same' \
		'sed -i s/two/one/ same; : >>opened; touch /tmp/scratch /run/limen/state/kept draft; rm draft' 'rm gone' 'echo >new; mkdir empty' \
		'mv old older' 'mv src lib' 'rm ~/cache/entry' 'git branch -qD stale' \
		'git -c user.name=A -c user.email=a@example.com commit -qam second'
	same "$(changes | grep -v project/)" "discarded deleted cache/entry <- rm ~/cache/entry"
	same "$(changes | grep project/)" "$FATE added project/empty <- echo >new; mkdir empty
$FATE added project/new <- echo >new; mkdir empty
$FATE deleted project/gone <- rm gone
$FATE modified project/edited <- sed -i s/one/two/ edited same
$FATE renamed project/old project/older <- mv old older
$FATE renamed project/src/deep/file project/lib/deep/file <- mv src lib"
	same "$(report '.branches[] | "\(.fate) \(.change) \(.name) \(.commits) \(.commands)"' | sort)" \
		"$FATE deleted stale 0 [8]
$FATE modified main 1 [9]"
}

@test "changes are the net effect, with their commands, and git's files are commits and branches" {
	FATE=applied each_sensor edit
}

# bats test_tags=only:user
@test "a change goes to each who made it, the started program and a writer through a link included" {
	echo one | tee both >linked
	limen -q -- sh -c 'echo >>both; sed -i s/one/two/ both; ln linked twin; sh -c "echo >>twin"'
	same "$(limen report --by command | awk '/^#/ { id = $1 } / modified / { print id, $2 }')" \
		$'#0 both\n#1 both\n#2 linked\n#3 linked'
}

# bats test_tags=only:user
@test "a record without its end does not vouch for what was reached" {
	record=/srv/limen/tests/fixtures/record-format-2.jsonl
	lacks "$(limen report $record)" "count as reached"
	sed '/"type":"outcome"/,$d' $record >short
	contains "$(limen report short)" "count as reached"
}

# bats test_tags=only:user
@test "held changes are the same, and say so" {
	SENSOR=shim FATE=held edit --cwd overlay
}

# bats test_tags=only:user
@test "for random file operations, changes equal a comparison of the tree" {
	first=0
	for option in --trace={shim,seccomp,ebpf}; do
		[[ $option != *ebpf ]] || need_ebpf
		python3 -BS $HERE/changes_property.py check $((first += ${SEQUENCES:-40})) "${SEQUENCES:-40}" "$option"
	done
}

# bats test_tags=only:user
@test "a sandbox of the agent's own, with other names for the files, hides no change" {
	echo one | tee edited opened >gone
	sleep 0.02
	limen -q -- bwrap --ro-bind / / --bind . /mnt --chdir /mnt sh -c 'echo >>edited; : >>opened; rm gone; touch new'
	same "$(changes | cut -d' ' -f2,3)" $'added project/new\ndeleted project/gone\nmodified project/edited'
}
