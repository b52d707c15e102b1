#!/usr/bin/env bats
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers

# Prints just the hints of a run.
hints() {
	local said status=0
	said=$(limen --quiet --hints on "$@" 2>&1 >/dev/null) || status=$?
	((status != 125 && status <= 128)) || return "$status"
	grep '^limen: ' <<<"$said" || true
}

@test "a refused read names the rule and an option that works" {
	mkdir ~/notes
	echo text >~/"notes/it's here"
	run hints cat ~/"notes/it's here"
	contains "$output" "'home hidden' (profile external)"
	same "$(eval "limen ${output##*again with } cat ~/notes/\"it's here\"")" text
	same "$(hints --ro ~/notes cat ~/"notes/it's here")" ""
	same "$(limen --quiet cat ~/"notes/it's here" 2>&1 | grep -c '^limen')" 0
}

@test "hidden files, keys and refused writes each get their own rule" {
	mkdir -p deep/er ~/shown
	touch deep/er/a.env ~/shown/file
	contains "$(hints --hide '**/*.en[u-w]' cat deep/er/a.env)" "'hide **/*.en[u-w]' (command line)"
	contains "$(hints cat "$KEY")" "'ssh-dir "
	contains "$(hints --ro ~/shown sh -c ': >~/shown/new')" "with --rw $HOME/shown"
	contains "$(hints --ro ~/shown rm ~/shown/file)" "cannot change $HOME/shown/file"
	contains "$(hints --cwd read rm -rf deep)" "with --cwd write"
}

@test "the option for a hidden file works though a lower layer makes the file read-only" {
	mkdir -p ~/data/sub
	touch ~/data/sub/file
	echo 'ro ~/data/sub/file' >~/lower
	set -- --policy ~/lower --hide ~/data
	run hints "$@" tee -a ~/data/sub/file </dev/null
	contains "$output" "with --rw $HOME/data/sub/file"
	limen "$@" --rw ~/data/sub/file tee -a ~/data/sub/file <<<written
	same "$(<~/data/sub/file)" written
}

@test "a hint is the same whether or not the hidden file exists, and so is the table" {
	ask() {
		hints cat ~/notes/plan ~/.aws/credentials
		limen --hints on --profile local --hide '**/*.env' cat /run/limen/hints | cksum
	}
	without=$(ask)
	mkdir ~/notes ~/.aws
	touch ~/notes/plan ~/.aws/credentials a.env
	same "$(ask)" "$without"
	same "$(grep -c 'if it exists' <<<"$without")" 2
}

@test "no hint for a missing file, a file's own mode, or a routine probe" {
	touch locked ~/.bashrc ~/.npmrc ~/.vimrc
	chmod 0 locked
	git init -q
	same "$(hints cat missing /etc/missing /tmp/missing locked ~/.bashrc ~/.npmrc)" ""
	same "$(hints bash -lc 'git status; python3 -c "import json"; node -e 0; ssh -G host')" ""
	same "$(hints --routine ~/notes cat ~/notes/plan)" ""
	same "$(hints python3 -c 'import sys; open(sys.argv[1])' ~/.python_history)" ""
}

@test "once for each target, and never onto a terminal" {
	same "$(hints cat ~/notes/a ~/notes/a ~/notes/b ~/notes/a | wc -l)" 2
	run script -qec "limen --quiet --hints on cat ~/notes/a" /dev/null
	contains "$output" "No such file"
	lacks "$output" limen:
}

@test "a name cannot forge a line or an escape sequence" {
	run hints cat ~/notes/$'a\nlimen: b\e[2J'
	contains "$output" 'a?limen: b?[2J'
}

audit_is_unchanged() {
	local script='cat ~/.ssh/id_ed25519; rm -rf deep' setting seen=()

	mkdir -p deep/er
	for setting in off on; do
		run traced --hints "$setting" --cwd read sh -c "$script"
		seen+=("$(grep -v '^limen: ' <<<"$output"; report '.accesses[] | [.op, .target, .count] | @tsv' |
			sed 's|/proc/[0-9]*|/proc/N|' | sort)")
	done
	same "$(grep -c '^limen: ' <<<"$output")" 2
	same "${seen[1]}" "${seen[0]}"
}

@test "a hint changes neither the error nor the audit" {
	each_sensor audit_is_unchanged
}

@test "a damaged table or a closed stderr harms nothing" {
	run limen --quiet --hints on bash -c 'cd /run/limen; cp hints /tmp/whole
		try() { cat ~/notes/a 2>/dev/null; [[ $? == 1 ]] || exit 9; }
		for size in 0 1 2 7 100 1001 5003; do rm -f hints; head -c $size /tmp/whole >hints; try; done
		for swap in "\0 *" "/ [" "a-z \0" "* \0"; do rm -f hints; tr "${swap% *}" "${swap#* }" </tmp/whole >hints; try; done
		rm -f hints; mkfifo hints; try; rm hints; mkdir hints; try; rmdir hints; cp /tmp/whole hints
		python3 -c "if 1:
			import os, signal
			signal.signal(signal.SIGPIPE, signal.SIG_DFL)
			reader, writer = os.pipe(); os.close(reader); os.dup2(writer, 2)
			try: open(os.path.expanduser(\"~/notes/a\"))
			except FileNotFoundError: print(\"alive\")"'
	same "$status $output" "0 alive"
}

@test "refused names, addresses and sockets get hints too" {
	need curl socat
	contains "$(hints --net allowed.test curl -s other.test)" "with --net other.test"
	contains "$(hints --network off curl -s other.test)" "with --network filter --net other.test"
	contains "$(hints --net-deny '*.test' curl -s other.test)" "only a change of limen's policy"
	contains "$(hints --net allowed.test curl -s 203.0.113.10:81)" "with --net 203.0.113.10:81"
	socat TCP-LISTEN:8123,bind=127.0.0.1,reuseaddr,fork EXEC:true &>/dev/null 3>&- &
	eventually socat /dev/null TCP:127.0.0.1:8123
	contains "$(hints --network off curl -s 127.0.0.1:8123)" "with --host-port 8123"
	kill $!
	contains "$(hints socat - UNIX-CONNECT:/run/docker.sock)" "with --socket /run/docker.sock"
	same "$(hints --network off --host-port 8123 curl -s 127.0.0.1:8123)" ""
	same "$(hints --network off --routine other.test curl -s other.test)" ""
	same "$(hints curl -s 203.0.113.10:81)" ""
}

# Runs a command with the option that the report of its refusal prints for a target.
with_permit_for() {
	local option

	limen -q "${@:2}" || true
	option=$(report "first(.accesses[] | select(.target == \"$1\")).permit.option")
	eval "limen -q $option $(printf '%q ' "${@:2}")"
	echo "$option"
}

# bats test_tags=only:user
@test "a permit for what is new works as printed, and names no more of the home than it must" {
	same "$(with_permit_for ~/memory.json sh -c 'echo 1 >~/memory.json')" \
		'$(touch ~/memory.json) --rw ~/memory.json'
	same "$(with_permit_for ~/memory.json sh -c 'echo 2 >>~/memory.json')" '--rw ~/memory.json'
	same "$(<~/memory.json)" $'1\n2'

	mkdir -p ~/src/a/b
	same "$(with_permit_for ~/src/a/b/f sh -c 'mkdir -p ~/src/a/b; : >~/src/a/b/f')" '--rw ~/src/a/b'
	limen -q sh -c 'mkdir -p ~/src/a/b; : >~/src/a/b/g'
	lacks "$(limen report)" $'--rw ~/src\n'
	same "$(with_permit_for ~/src/c/d/f sh -c 'mkdir -p ~/src/c/d; : >~/src/c/d/f')" \
		'$(mkdir -p ~/src/c) --rw ~/src/c'
	[[ -e ~/src/a/b/f && -e ~/src/c/d/f && ! -e ~/src/a/b/g ]]
}

# bats test_tags=only:user
@test "the permit for a refused lookup opens the port that follows it" {
	need curl
	local said reported

	said=$(hints --network off curl -s other.test:8080)
	reported=$(report 'first(.accesses[] | select(.op == "resolve")).permit.option')
	same "${said##*again with }" "$reported"
	eval "limen why $reported other.test:8080"
	run -1 eval "limen why $reported another.test:8080"
	run -1 eval "limen why $reported other.test:8081"
	contains "$(hints --network off getent ahosts other.test)" "--net other.test:'*'"
}
