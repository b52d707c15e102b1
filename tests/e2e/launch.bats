# Starting and ending: statuses, descriptors, variables, and what is left behind.
load helpers
load bwrap

statuses() {
	traced -- true
	run -7 traced -- sh -c 'exit 7'
	run -134 traced -- sh -c 'kill -ABRT $$'
	run -137 traced -- sh -c 'kill -KILL $$'
	same "$(report '.runs[0] | "\(.status) \(.complete)"')" "137 true"
	run -127 traced -- no-such-command
	contains "$output" "no-such-command: not found"
	run -126 traced -- /etc/passwd
}
@test "the exit status is the command's" {
	each_sensor statuses
}

no_sleeper() {
	! pgrep -fx 'sleep 4321' >/dev/null
}

nothing_survives() {
	# The substitution ends only when every holder of the pipe has.
	same "$(traced -- sh -c 'setsid sleep 4321 & echo done')" "done"
	no_sleeper

	limen --trace "$SENSOR" -- sh -c 'setsid sleep 4321 & cat ~/.ssh/id_ed25519; sleep 4321' 3>&- &
	eventually pgrep -fx 'sleep 4321'
	eventually grep -rq '"alert"' ~/.local/state/limen/.runs
	kill -KILL $!
	eventually no_sleeper
	same "$(report '.runs[0].complete')" false
	same "$(findings)" "alert denied read $KEY"
	contains "$(limen report)" incomplete
}
@test "nothing outlives the command or limen, and the record still opens" {
	each_sensor nothing_survives
}

broken_bwrap() {
	remove_bwrap
	run -125 traced -- touch ran
	contains "$output" "install bubblewrap"

	stand_in 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1'
	run -125 traced -- touch ran
	contains "$output" "setting up uid map"
	contains "$output" "nothing ran"
	[[ ! -e ran ]]
	same "$(ls ~/.local/state/limen/.runs)" ""
}
@test "without a working bwrap nothing runs" {
	each_sensor broken_bwrap
}

variables() {
	export WITHHELD=withheld-marker PASSED=passed-marker
	traced --env PASSED --env GIVEN=given-marker -- sh -c 'cat /proc/*/environ >environs
		env echo "$PASSED" "$GIVEN" >passed; touch started; until [ -e go ]; do sleep 0.01; done' &
	eventually test -e started
	# Only limen's own command line, which the user typed, can hold a value.
	same "$(pgrep -af -- '-marker' | grep -v ' limen ')" ""
	touch go
	wait $!
	same "$(<passed)" "passed-marker given-marker"
	contains "$(tr '\0' ' ' <environs)" passed-marker
	lacks "$(tr '\0' ' ' <environs)" withheld-marker
	lacks "$(cat ~/.local/state/limen/.runs/*)" -marker
}
@test "a variable goes in only if it is passed, and its value is not recorded" {
	each_sensor variables
}

bare_process() {
	same "$(traced -- sh -c 'ls /proc/$$/fd' 7</etc/passwd | xargs)" "0 1 2"
	same "$(traced -- grep -E '^(Cap(Prm|Eff|Bnd)|NoNewPrivs|Sig(Blk|Ign))' /proc/self/status | cut -f2 | xargs)" \
		"$(grep -E '^Sig(Blk|Ign)' /proc/self/status | cut -f2 | xargs) 0000000000000000 0000000000000000 0000000000000000 1"
	same "$(traced -- sh -c 'ulimit -n')" "$(ulimit -n)"
}
@test "the command gets no stray descriptor, capability or signal state" {
	each_sensor bare_process
}

@test "the command keeps the caller's name, and is never id 0" {
	same "$(limen -- id -un)" "$USER"
	same "$(limen -- id -u)" "$((EUID ? EUID : 65532))"
	limen -- sh -c 'touch made; tar --owner 1234 -cf made.tar made; tar -xf made.tar'
	same "$(stat -c %u made)" "$EUID"
}

@test "streams are passed on byte for byte, even closed ones" {
	head -c 1000000 /dev/urandom >~/data
	limen -- sh -c 'tee /dev/stderr' < <(cat ~/data) 2> >(cat >/dev/null) | cmp - ~/data
	limen -- sh -c 'ls /proc/$$/fd >fds' <&- >&- 2>&-
	same "$(report '.runs[0].complete')" true
}

@test "signals sent to limen reach the command" {
	for signal in TERM HUP USR1; do
		limen -- sh -c "trap 'exit 42' $signal; touch $signal; while :; do sleep 0.01; done" 3>&- &
		eventually test -e "$signal"
		kill -s "$signal" $!
		status=0
		wait $! || status=$?
		same "$status" 42
	done
}

@test "--record is private, out of the sandbox's reach, and replaces only a record" {
	run limen --record run.jsonl -- sh -c 'echo forged >>run.jsonl; rm -f run.jsonl; mv run.jsonl x'
	same "$(stat -c %a run.jsonl)" 600
	limen verify run.jsonl
	limen --record run.jsonl -- true
	same "$(grep -c '"format"' run.jsonl)" 1

	echo precious >notes
	run -125 limen --record notes -- true
	same "$(<notes)" precious
}

@test "a record that cannot grow is cut short aloud, and still opens" {
	# Long names fill it with few calls. Two folders take turns, so that no name shortens the next.
	deep=$(printf '%0250d/' {1..8})
	mkdir -p {a,b}/"$deep"
	echo "cat ~/.ssh/id_ed25519; seq 750 | sed 's|.*|a/$deep& b/$deep&|' | xargs touch; touch done" >job
	run bash -c 'ulimit -f 2100; limen -- sh job'
	[[ -e "done" ]]
	lacks "$(report '.accesses[].target')" "$PWD/done"
	contains "$output" "cut short"
	same "$(report '.runs[0].complete')" false
	contains "$(findings)" "alert denied read $KEY"
}
