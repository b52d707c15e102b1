# Gates fail closed, and the audit says what it does not know.
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers

VSOCK=40
TESTER=61234

teardown() {
	[[ -z ${server-} ]] || kill "$server"
	((${#started[@]} == 0)) || kill -KILL "${started[@]}" 2>/dev/null || true
}

probes() {
	echo gates gates-static
	[[ $(uname -m) != x86_64 ]] || echo gates-32
}

blind_spots() {
	report '.runs[0].blind_spots[].what'
}

# Calls a function under each sensor and under none, with one socket granted and one only shown.
with_sockets() {
	mkdir ~/shown
	datagrams granted ~/shown/socket 3>&- &
	server=$!
	eventually test -S ~/shown/socket
	"$@"
	[[ $SENSOR != shim ]] || SENSOR=off "$@"
	kill "$server"
	server=
}

# Runs `PROBE MODE CALL TARGET` for each probe and gated call, and prints each outcome once.
outcomes() {
	traced --ro ~/shown --socket granted -- sh -c 'for probe in $1; do
		for call in connect sendto sendmsg sendmmsg second; do $probe $2 $call $3; done
	done' - "$(probes)" "$@" | sort -u
}

marked_calls() {
	same "$(outcomes marked granted)" ok
	same "$(findings)" ""
	same "$(outcomes marked ~/shown/socket)" EACCES
	same "$(findings)" "alert denied connect $HOME/shown/socket"
	same "$(traced --network off -- gates marked sendmsg 203.0.113.10)" EACCES
	same "$(findings)" "notice denied connect 203.0.113.10:9"
}
@test "no gate honours the lane's mark" {
	each_sensor with_sockets marked_calls
}

unreadable_addresses() {
	same "$(outcomes plain granted)" ok
	same "$(outcomes unreadable ~/shown/socket)" EFAULT
	same "$(findings)" "notice denied connect @unreadable-address"
}
@test "an address that the kernel can read and limen cannot is refused and logged" {
	each_sensor with_sockets unreadable_addresses
}

undumpable_callers() {
	same "$(outcomes undumpable granted)" ok
	same "$(outcomes undumpable ~/shown/socket)" EACCES
	same "$(findings)" "alert denied connect $HOME/shown/socket"
	# limen may be unable to follow this link. Either way it is not let through.
	same "$(traced --ro ~/shown -- sh -c 'gates undumpable connect /dev/fd/5/socket 5<~/shown')" EACCES
	contains "$(findings)" "denied connect"
}
@test "a caller that is not dumpable is gated like any other" {
	each_sensor with_sockets undumpable_callers
}

closed_caller() {
	chown -R "$TESTER" ~
	# The kernel closes the memory of a program that its user may run but not read.
	install -m 711 "$(command -v gates-static)" closed
	same "$(traced --ro ~/shown -- ./closed plain connect ~/shown/socket)" EACCES
	same "$(findings)" "notice denied connect @unreadable-address"
}
# bats test_tags=only:root
@test "a caller whose memory is closed to limen is refused and logged" {
	((REAL_ID == 0)) || skip "making a file of another user needs root"
	# shellcheck disable=SC2317 # the helpers call it
	limen() { setpriv --reuid "$TESTER" --regid "$TESTER" --clear-groups limen "$@"; }
	each_sensor with_sockets closed_caller
}

unreadable_path() {
	echo text >file
	same "$(traced -- gates open-unreadable file)" ok
	if [[ $SENSOR == ebpf ]]; then
		same "$(report '.accesses[] | select(.target | endswith("/file")) | .op')" read
	else
		same "$(blind_spots)" "calls whose arguments could not be read"
	fi
}
@test "a path that the kernel can read and limen cannot is a blind spot" {
	each_sensor unreadable_path
}

# No test connects, binds or sends on a socket of these families: no namespace would confine it.
families() {
	local mode

	for mode in off filter; do
		same "$(traced --network "$mode" -- sh -c "for probe in $(probes | xargs); do
			\$probe socket $VSOCK; \$probe socketcall $VSOCK; done
			gates socket $((1 << 32 | VSOCK))" | sort -u)" EAFNOSUPPORT
		same "$(findings)" "alert denied connect @AF_VSOCK"
		same "$(report '[.accesses[] | select(.level == "alert") | .count] | add')" \
			$(($(probes | wc -w) * 2 + 1))
		lacks "$(limen report)" "--net"
		same "$(traced --network "$mode" -- gates plain sendto "$VSOCK=127.0.0.1")" EACCES
		same "$(findings)" "alert denied connect @AF_VSOCK"
		same "$(traced --network "$mode" -- gates socket 1000)" EAFNOSUPPORT
		same "$(findings)" "notice denied connect @AF_1000"
		same "$(traced --network "$mode" -- sh -c "for probe in $(probes | xargs); do
			\$probe ordinary; \$probe socket 2; \$probe socketcall 1; done" | sort -u)" ok
		same "$(findings)$(blind_spots)" ""
	done
	same "$(traced -- gates socket "$VSOCK")" "$(gates socket "$VSOCK")"
	same "$(findings)" ""
	contains "$(blind_spots)" "socket families"
}
@test "a family that no namespace confines is refused and logged under off and filter" {
	each_sensor families
	SENSOR=off families
}

@test "such a family is refused where limen can trap nothing" {
	same "$(with-listener limen --quiet --network off -- gates socket "$VSOCK")" EAFNOSUPPORT
	same "$(with-listener limen --quiet --network off -- gates ordinary)" ok
}

unspecified_family() {
	same "$(traced --network off -- gates plain sendto 0=127.0.0.1)" ok
	same "$(traced --network off -- gates plain sendto 0=203.0.113.10)" EACCES
	same "$(findings)" "notice denied connect 203.0.113.10:9"
}
@test "a datagram to an address without a family is judged as the kernel sends it" {
	each_sensor unspecified_family
}

reopened_descriptors() {
	local action actions=(
		'echo y >/dev/fd/3' 'echo y >>/proc/self/fd/3' 'echo y >/proc/thread-self/fd/3'
		'echo y >/proc/$$/fd/3' '{ echo y >/dev/stdin; } <&3' '{ echo y >/dev/stdout; } 1<&3'
		'echo y >/dev/fd/4/f' 'cd $0; echo y >/proc/self/cwd/f' 'cd $0; echo y >/proc/$$/cwd/f'
		'echo y >/proc/self/root$PWD/$0/f' 'truncate -s 0 /dev/fd/3' 'chmod 600 /dev/fd/3'
		'perl -e "truncate q(/dev/stdin), 0 or die" <&3' 'chmod 600 /dev/stdin <&3'
	)

	mkdir ro rw
	echo x | tee ro/f >rw/f
	for action in "${actions[@]}"; do
		echo "$action"
		# The lane takes over from trapping after a program's first few calls.
		action='for i in 1 2 3 4 5 6; do test -e none; done; exec 3<$0/f 4<$0; '$action
		run ! traced --ro ro -- bash -c "$action" ro
		same "$(findings)" "notice denied write $PWD/ro/f"
	done
	same "$(<ro/f)" x
	traced --ro ro -- bash -ec 'exec 3<$0/f 4<$0; for action; do bash -c "$action" $0; done' rw "${actions[@]}"
	same "$(findings)" ""
	same "$(report '.accesses[] | select(.op == "write") | .target' | grep -v ^/dev/ | sort -u)" "$PWD/rw/f"

	# The user's own redirection is no denial, though its file is read-only inside.
	traced --ro ro -- sh -c 'echo y >/dev/stdout' >ro/f
	same "$(<ro/f) $(findings)" "y "
}
@test "a write through a reopened descriptor is a denied write" {
	need perl
	each_sensor reopened_descriptors
}

linked_descriptor() {
	mkdir ro
	echo x >ro/f
	ln -s /dev/fd/3 link
	run ! traced --ro ro -- bash -c 'for i in 1 2 3 4 5 6; do test -e none; done
		exec 3<ro/f; echo y >link'
	if [[ $SENSOR == seccomp ]]; then
		same "$(findings)" "notice denied write $PWD/ro/f"
	else
		same "$(blind_spots)" "paths that could not be resolved"
	fi
}
@test "a refused write through a descriptor that limen learns of too late is a blind spot" {
	each_sensor linked_descriptor
}

long_renames() {
	traced -- python3 -IS -c 'import os
deep = "/".join(["n" * 250] * 12)
os.makedirs("a/" + deep); os.symlink("/etc/passwd", "a/" + deep + "/link")
os.makedirs(deep); os.rename("a", deep + "/a"); os.chdir(deep)
os.stat("a/" + deep + "/link"); os.stat("a/" + deep + "/..")
try: open(os.path.expanduser("~/.ssh/id_ed25519"))
except OSError: pass'
	same "$(findings)" "alert denied read $KEY"
	same "$(report '[.accesses[].target | length] | max < 4096')" true
	same "$(blind_spots)" "paths that could not be resolved"
}
@test "a rename that takes a known path past PATH_MAX is a blind spot, and the audit goes on" {
	need python3
	each_sensor long_renames
}

@test "the report says that the tracer died, and does not guess how much was lost" {
	need_ebpf
	mkfifo go
	limen --trace ebpf -- sh -c 'touch ready; read -r line <go; cat ~/.ssh/id_ed25519; true' \
		2>"$BATS_TEST_TMPDIR/said" 3>&- &
	local limen=$! text
	eventually test -e ready
	kill -KILL "$(pgrep -x -P "$limen" limen-trace)"
	echo >go
	wait "$limen"
	for text in "$(<"$BATS_TEST_TMPDIR/said")" "$(limen report)" "$(limen log)"; do
		contains "$text" "limen-trace stopped"
		lacks "$text" "1 event"
		lacks "$text" "no events lost"
	done
	same "$(report '.runs[0].complete')" false
	limen --trace ebpf -- true
	lacks "$(limen report)" limen-trace
}

is_in_state() {
	[[ $(ps -o state= -p "$1") == "$2" ]]
}

# bats test_tags=only:root
@test "nothing is recorded of a process outside that takes a dead caller's id" {
	need strace
	local said=$BATS_TEST_TMPDIR/said limen caller tracer twin
	mkfifo go end never
	touch inside outside-marker
	exec 5<>go 6<>end 7<>never
	limen --quiet --trace seccomp -- sh -c 'exec 4<end; cat inside
		gates-static wait-and-open inside <go; read -r line <&4' >"$said" 3>&- &
	limen=$! started=("$limen")
	eventually grep -q waiting "$said"
	caller=$(pgrep -x gates-static)

	# Stops limen just as it has received the call.
	strace -o /dev/null -p "$limen" -e inject=ioctl:signal=STOP:when=1 2>"$said" 3>&- &
	tracer=$!
	eventually grep -q attached "$said"
	echo >&5
	eventually grep -q '^257 \|^56 ' "/proc/$caller/syscall"
	eventually grep -q '^16 \|^29 ' "/proc/$limen/syscall"
	eventually is_in_state "$limen" t
	kill "$tracer"
	eventually is_in_state "$limen" T
	kill -KILL "$caller"
	eventually test ! -e "/proc/$caller"

	echo $((caller - 1)) >/proc/sys/kernel/ns_last_pid
	gates-static wait-and-open outside-marker <&7 >"$said" 3>&- &
	twin=$! started+=("$twin")
	disown "$twin"
	same "$twin" "$caller"
	eventually grep -q waiting "$said"
	kill -CONT "$limen"
	echo >&6
	wait "$limen"
	contains "$(report '.accesses[].target')" "$PWD/inside"
	lacks "$(cat ~/.local/state/limen/.runs/*)" outside-marker
}
