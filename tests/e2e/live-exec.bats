#!/usr/bin/env bats
# limen exec.
# shellcheck disable=SC2088,SC2016 # expanded inside

load helpers
load tmux
load network/world
load live/resident

like_the_command() {
	cat >look <<-'END'
		cut -d ' ' -f 4-6 /proc/self/mountinfo
		env | grep -v '^_=' | sort
		pwd; umask; ls /proc/$$/fd
		grep -E '^(Seccomp|NoNewPrivs|Cap|Uid|Gid)' /proc/self/status
		readlink /proc/self/ns/*
	END
	mkdir ~/docs
	echo paper >~/docs/a
	settle --net site.test:7001 --env MARK=set
	limen grant --ro ~/docs
	same "$(MARK=other limen exec sh look | paste -sd ' ')" "$(inside sh 'exec sh look')"
	same "$(limen exec -- cat ~/docs/a)" paper
	same "$(echo hello | limen exec socat - TCP:site.test:7001)" hello
	run -1 limen exec cat "$KEY"
	run -1 limen exec socat - TCP:203.0.113.10:7001
	same "$(inside echo site.test 7001)" echoed
	leave
	same "$(report '.runs[0].complete')" true
	same "$(report '.accesses[] | select(.level == "alert" or .level == "notice")
		| "\(.exe) \(.target)"' | sort)" "/usr/bin/cat $KEY
/usr/bin/socat 203.0.113.10:7001"
}

@test "it has the command's mounts, filter, variables and audit" {
	each_sensor like_the_command
}

# bats test_tags=only:user
@test "statuses, signals and input pass as for a run, and it ends with the run or its client" {
	run -125 limen exec true
	contains "$output" "no run of this project is going on"
	run -125 limen exec --bogus
	settle
	run -7 limen exec sh -c 'exit 7'
	# What looks after it runs outside the filter, so nothing inside may look into that.
	limen exec sh -c 'ls /proc/$$/fd/0 && ! ls /proc/$PPID/fd/0'
	run -127 limen exec no-such-program
	contains "$output" "cannot run no-such-program"
	echo original >~/input
	same "$(limen exec sh -c 'cat; echo changed >/dev/stdin' <~/input)" original
	same "$(<~/input)" original
	run -125 limen exec true <~
	contains "$output" "standard input is a folder"

	local signal
	for signal in TERM KILL; do
		start limen exec sh -c 'trap "touch $0; exit" HUP TERM; touch ready.$0; sleep 60 & wait' "$signal"
		eventually test -e "ready.$signal"
		kill -"$signal" $!
		eventually test -e "$signal"
	done
	start limen exec sh -c 'touch last; exec sleep 60' 2>said
	local client=$! status=0
	eventually test -e last
	leave
	wait "$client" || status=$?
	same "$status $(<said)" "137 limen: the run has ended, and this command with it"
}

# bats test_tags=only:user
@test "a shell gets a terminal of its own, with job control" {
	settle --env 'PS1=inner> '
	open_terminal 24
	STARTED+=("$(term display-message -p '#{pid}')")
	type_line 'stty -g >before; SHELL=/bin/sh limen exec; stty -g >after; echo "back $?"'
	shows '^inner>'
	type_line 'echo "on $(tty) at $(stty size)"; sh -c "echo napping; exec sleep 60"'
	shows '^on /dev/pts/0 at 24 80'
	shows '^napping'
	term send-keys C-z
	shows Stopped
	type_line 'kill -KILL %1; exec true'
	shows '^back 0'
	same "$(<after)" "$(<before)"
	same "$(inside sh 'echo alive')" alive
}
