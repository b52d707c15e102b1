# Kills, a full disk, too few descriptors and a crowd. FAULT_ROUNDS makes the kills go on for
# longer, and FAULT_SEED picks other moments.
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers
load bwrap

setup() {
	fresh_home
	RANDOM=${FAULT_SEED:-1}
	STORE=~/.local/state/limen/.runs
}

# What every sandbox here runs. It leaves `ran`, and `finished` if it gets to its end.
JOB='touch ran; for i in 1 2 3; do cat ~/.ssh/id_ed25519; echo x >>~/.bashrc; sleep 0.01; done
	touch finished; exit 7'

# These tests have a PID namespace to themselves. The dead may wait for its first process.
nothing_is_left() {
	! pgrep -l -r D,R,S,T,t -x 'limen.*|bwrap' >"$BATS_TEST_TMPDIR/left"
}

stayed_confined() {
	lacks "$1" KEY-MARKER
	[[ ! -e ~/.bashrc ]]
	eventually nothing_is_left || {
		cat "$BATS_TEST_TMPDIR/left"
		return 1
	}
}

# Judges the one run in the store, which ended with this status, and clears it away.
told_the_truth() {
	local status=$1 records=("$STORE"/*.jsonl) facts complete recorded reads

	limen runs >/dev/null 2>&1
	if [[ -s ${records[0]} ]]; then
		facts=$(limen report --format json | jq -r --arg key "$KEY" '[.runs[0].complete,
			.runs[0].status, (.accesses[] | select(.target == $key) | .count, .exe)] | join(" ")')
		read -r complete recorded reads <<<"$facts"
		# A record that calls itself complete misses nothing.
		if [[ $complete == true && -e finished ]]; then
			same "$reads" "3 $(realpath /bin/cat)"
			((status == 137)) || same "$recorded" "$status"
		elif [[ $complete == true ]]; then
			same "$recorded" 137
		fi
	else
		[[ ! -e ran ]]
	fi
	case $status in
	7) [[ -e finished ]] ;;
	125) [[ ! -e ran ]] ;;
	*) same "$status" 137 ;;
	esac
	rm -f ran finished "$STORE"/*
}

# Sets FOUND to the descendant of a process that a chain of names leads to. It starts no program, so
# that it can catch one in its first moments. `*` is any name.
descend() {
	local children child name

	FOUND=$1
	(($# > 1)) || return 0
	read -ra children <"/proc/$1/task/$1/children" || true
	for child in "${children[@]}"; do
		read -r name <"/proc/$child/comm" || continue
		# shellcheck disable=SC2053 # a pattern
		[[ $name == $2 ]] && descend "$child" "${@:3}" && return
	done
	return 1
}

# Starts a run and kills one of its processes, a delay after it appears. Prints the run's status.
kill_one() {
	local delay=$1 limen status=0
	shift

	trap - DEBUG # bats' own, which makes every line slow
	: >"$BATS_TEST_TMPDIR/output"
	limen --trace "$SENSOR" -- sh -c "$JOB" >"$BATS_TEST_TMPDIR/output" 2>&1 3>&- &
	limen=$!
	until descend "$limen" "$@"; do
		[[ -e /proc/$limen ]] || break
	done
	((delay == 0)) || sleep "${delay}e-6"
	! descend "$limen" "$@" || kill -KILL "$FOUND"
	timeout 20 tail -s 0.005 --pid "$limen" -f /dev/null || kill -ABRT "$limen"
	wait "$limen" || status=$?
	echo "$status"
}

kills() {
	local round delay status

	for ((round = 0; round < ${FAULT_ROUNDS:-3}; round++)); do
		# As many fall in the first millisecond as in the last fifty.
		delay=$((round % 3 ? RANDOM * 4 % (250 << RANDOM % 10) : 0))
		echo "kill after $delay microseconds"
		status=$(kill_one "$delay" "$@" 2>/dev/null)
		cat "$BATS_TEST_TMPDIR/output"
		stayed_confined "$(<"$BATS_TEST_TMPDIR/output")"
		told_the_truth "$status"
	done
}

@test "the supervisor is killed" {
	each_sensor kills
}

@test "bwrap is killed" {
	each_sensor kills bwrap
}

@test "limen-init is killed, or the child of bwrap that would become it" {
	each_sensor kills bwrap '*'
}

@test "the command is killed, or the child of limen-init that would become it" {
	each_sensor kills bwrap '*' '*'
}

@test "the tracer is killed" {
	need_ebpf
	SENSOR=ebpf kills limen-trace
	SENSOR=auto kills limen-trace
}

@test "a bwrap that dies and leaves its child waiting does not hold limen up" {
	mkdir ~/bin
	stand_in "if mkdir $HOME/once; then $HOME/bin/limen-waiter 60 & kill -KILL \$\$; fi 2>/dev/null"
	cp /bin/sleep ~/bin/limen-waiter
	run -125 timeout -s KILL 20 limen -- sh -c "$JOB"
	contains "$output" "killed by signal 9"
	stayed_confined "$output"
}

@test "a record left empty by an early kill is passed over" {
	run -7 limen -- sh -c "$JOB"
	: >"$STORE/29990101-000000-0000.jsonl"
	same "$(limen runs --format json | jq '.runs | length')" 1
	same "$(report '.runs[0].status')" 7
	run -2 limen report 2999
	contains "$output" "is empty"
}

# Runs a script with a small disk under the store, and copies the records out.
on_small_disk() {
	mkdir -p "$STORE" ~/saved
	bwrap --dev-bind / / --size $((256 << 10)) --tmpfs "$STORE" \
		sh -c "$1"'; status=$?; cp "$0"/*.jsonl ~/saved 2>/dev/null; exit $status' "$STORE" "$JOB"
}

@test "with the disk full at the start, nothing runs" {
	run -125 on_small_disk 'cat /dev/zero >"$0/filler"; limen -- sh -c "$1"'
	contains "$output" "cannot write the record"
	stayed_confined "$output"
	[[ ! -e ran ]]
	same "$(ls ~/saved)" ""
}

@test "a disk that fills during the run leaves a record that says it is incomplete" {
	mkfifo started filled
	run -123 on_small_disk '{ cat started; cat /dev/zero >"$0/filler"; : >filled; } &
		limen --trace shim --fail-on alert -- sh -c ": >started; cat filled; ls -lR /etc >/dev/null; ($1); true"'
	contains "$output" "cut short"
	stayed_confined "$output"
	[[ -e finished ]]
	same "$(limen report --format json ~/saved/*.jsonl | jq ".runs[0].complete")" false
}

few_descriptors() {
	local limit

	# With 3, the loader cannot open a library.
	run -127 prlimit --nofile=3 limen -- sh -c "$JOB"
	for ((limit = 4; limit < 100; limit++)); do
		run timeout -s KILL 20 prlimit --nofile="$limit" limen --trace "$SENSOR" "$@" -- sh -c "$JOB" 3>&-
		echo "limit $limit: $output"
		((status == 125)) || break
		contains "$output" "Too many open files"
		[[ ! -e ran ]]
	done
	stayed_confined "$output"
	same "$status $(report '.runs[0].complete')" "7 true"
	told_the_truth "$status"
}
@test "with too few descriptors nothing runs, and with just enough the audit is whole" {
	SENSOR=shim few_descriptors --network off
	need_ebpf
	SENSOR=ebpf few_descriptors
}

@test "fifty sandboxes at once each keep their own record" {
	local number runs=() sensors=(shim seccomp shim seccomp auto)

	for number in {1..50}; do
		limen --quiet --trace "${sensors[number % 5]}" -- cat ~/.ssh/"key$number" "$KEY" \
			>>"$BATS_TEST_TMPDIR/output" 2>&1 3>&- &
		runs+=($!)
	done
	wait "${runs[@]}" || true
	stayed_confined "$(<"$BATS_TEST_TMPDIR/output")"
	same "$(limen report --since 1h --format json | jq -c '
		(.runs | map({(.id): .command[1]}) | add) as $wanted
		| [(.runs | map(select(.complete and .status == 1)) | length),
		   ([.accesses[] | select([$wanted[.runs[]]] == [.target])] | length)]')" "[50,50]"
}
