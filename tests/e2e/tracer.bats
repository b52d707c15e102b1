#!/usr/bin/env bats
# limen-trace on its own: whom it serves, what privilege it keeps, and what it reports.
# shellcheck disable=SC2016,SC2154 # the traced shells expand their own variables; bats sets stderr

load helpers

OWNER=61234
STRANGER=61235

setup() {
	need_ebpf
	fresh_home
	HELPER=$(command -v limen-trace)
	STARTED=()
	AS=()
}

teardown() {
	((${#STARTED[@]} == 0)) || kill -KILL "${STARTED[@]}" 2>/dev/null || true
}

# Sets AS to the words that run a command as that user. An ordinary user stays who they are.
become() {
	AS=()
	((EUID != 0)) || AS=(setpriv --reuid "$1" --regid "$1" --clear-groups)
}

# Starts a sleeper in a new PID namespace, by the given unshare command, and sets SLEEPER.
start_sleeper() {
	"$@" --pid --fork --kill-child sleep 60 >/dev/null 2>&1 3>&- &
	STARTED+=($!)
	eventually pgrep -x -P $! sleep >/dev/null
	SLEEPER=$(pgrep -P $!)
	disown
}

# Offers a file as the namespace. It goes by descriptor, since the user may be unable to open it.
offer() {
	run "${AS[@]}" trace-driver "$HELPER" offer /dev/fd/5 5<"$1" < <(:)
}

# Traces an ordinary user's sleeper into $LOG until stop_tracing. Sets DRIVER and TRACER.
start_tracing() {
	LOG=$BATS_TEST_TMPDIR/log
	become "$OWNER"
	start_sleeper "${AS[@]}" unshare --map-root-user
	mkfifo "$BATS_TEST_TMPDIR/input"
	"${AS[@]}" trace-driver "$HELPER" offer "/proc/$SLEEPER/ns/pid" \
		<"$BATS_TEST_TMPDIR/input" >"$LOG" 3>&- &
	DRIVER=$!
	STARTED+=("$DRIVER")
	exec 6>"$BATS_TEST_TMPDIR/input"
	eventually grep -q tracing "$LOG"
	TRACER=$(pgrep -P "$DRIVER")
}

stop_tracing() {
	exec 6>&-
	wait "$DRIVER"
}

inside() {
	"${AS[@]}" nsenter --target "$SLEEPER" --user --pid --preserve-credentials "$@"
}

trace() {
	run --separate-stderr trace-driver "$HELPER" run "$@"
	contains "${lines[-1]}" " 0 lost"
}

# The events of a tracer-calls mode, without process ids and with @ for the project.
probe() {
	trace tracer-calls-static "$1"
	output=$(sed -E "1,/begin/d; /(exited|lost)\$/d; s/^[0-9]+ //; s|$PROJECT_DIR|@|g
		/^became/q" <<<"$output")
}

ended() {
	[[ ! -e /proc/$1 || $(ps -o state= -p "$1") == Z ]]
}

# bats test_tags=only:root
@test "a namespace is traced for its owner, and for no other user, root included" {
	become "$OWNER"
	start_sleeper "${AS[@]}" unshare --map-root-user
	offer "/proc/$SLEEPER/ns/pid"
	same "$status" 0

	for user in "$STRANGER" 0; do
		become "$user"
		offer "/proc/$SLEEPER/ns/pid"
		same "$status: $output" "1: the PID namespace belongs to another user"
	done
}

# bats test_tags=only:root
@test "a namespace made without a user namespace is root's alone" {
	start_sleeper unshare
	become 0
	offer "/proc/$SLEEPER/ns/pid"
	same "$status" 0
	become "$OWNER"
	offer "/proc/$SLEEPER/ns/pid"
	same "$status: $output" "1: the PID namespace belongs to another user"
}

@test "the caller's own namespace, another kind of namespace and plain files are refused" {
	start_sleeper unshare --map-root-user
	offer "/proc/$SLEEPER/ns/pid"
	same "$status" 0
	offer "/proc/$$/ns/pid"
	same "$status: $output" "1: the PID namespace is not a sandbox below the caller's own"
	for file in "/proc/$SLEEPER/ns/user" "$KEY" /dev/null; do
		offer "$file"
		same "$status: $output" "1: the descriptor is not a PID namespace"
	done
}

@test "without its file capabilities, the fix is named" {
	become "$OWNER"
	cp "$HELPER" /tmp/plain-limen-trace
	run "${AS[@]}" trace-driver /tmp/plain-limen-trace count /usr/bin/true
	same "$status" 1
	contains "$output" "sudo setcap cap_bpf,cap_perfmon=ep /tmp/plain-limen-trace"
	run -0 "${AS[@]}" trace-driver "$HELPER" count /usr/bin/true
	run -1 "${AS[@]}" setpriv --no-new-privs trace-driver "$HELPER" count /usr/bin/true
	contains "$output" no_new_privs
	run -2 limen-trace </dev/null
	contains "$output" "limen starts this program itself"
}

@test "once attached it has no capability, is closed to its user, and ends with the supervisor" {
	start_tracing
	same "$(grep -cE '^Cap(Inh|Prm|Eff|Amb):\s0+$' "/proc/$TRACER/status")" 4
	run -0 "${AS[@]}" ls "/proc/$DRIVER/fd"
	run ! "${AS[@]}" ls "/proc/$TRACER/fd"
	lacks "$(ls -l "/proc/$DRIVER/fd")" bpf
	kill -KILL "$DRIVER"
	eventually ended "$TRACER"
}

@test "it sleeps while the sandbox does, and reports nothing from outside it" {
	start_tracing
	eventually grep -q 'State:.S' "/proc/$TRACER/status"
	sleep 0.05
	before=$(grep ^voluntary "/proc/$TRACER/status")
	run ! stat /from-the-host
	run ! "${AS[@]}" unshare --map-root-user --pid --fork stat /from-a-sibling
	same "$(grep ^voluntary "/proc/$TRACER/status")" "$before"
	run ! inside stat /from-inside
	run ! inside unshare --map-root-user --pid --fork stat /from-a-nested-one
	stop_tracing
	same "$(awk '$2 == "stat" && /from-/ { print $3 }' "$LOG" | xargs)" "/from-inside /from-a-nested-one"
}

# bats test_tags=only:root
@test "a process that joins with privileges of its own is not reported" {
	start_tracing
	run ! nsenter --target "$SLEEPER" --pid stat /by-root
	run ! inside stat /by-owner
	stop_tracing
	contains "$(<"$LOG")" "stat /by-owner = ENOENT"
	lacks "$(<"$LOG")" /by-root
}

@test "descriptors, and links to them, arrive as paths" {
	probe paths
	same "$output" "mkdir [@]dir = ok
open [@]dir = @/dir
open [@/dir]file = @/dir/file
modify [@/dir/file] = ok
modify [@/dir/file] = ok
rename [@/dir]file [@]moved = ok
symlink [@/dir]link /proc/self/cwd/text = ok
readlink /proc/self/fd/21 = ok
open [@/moved] = @/moved
open [@/dir]a = ENOENT
open [@]b = ENOENT
open /dev/fd/99/c = ENOENT
open /proc/self/fd/22 = ok
stat [@/dir]before = ENOENT
rename @/dir [@]renamed = ok
stat [@/renamed]after = ENOENT
stat [@]by-thread = ENOENT
open /usr/bin/true = /usr/bin/true
exec /usr/bin/true = /usr/bin/true
became /usr/bin/true: by-thread"
}

@test "every addressed socket call is reported" {
	probe sockets
	same "$output" "connect 127.0.0.1:1 = ECONNREFUSED
bind [@]socket = ok
sendto 127.0.0.1:2 = ok
sendmsg 127.0.0.1:3 = ok
sendmsg 127.0.0.1:4 = ok"
}

@test "32-bit calls are reported, socketcall included" {
	tracer-calls ia32 || skip "this machine makes no 32-bit x86 calls"
	probe ia32
	same "$output" "open [@]old = ENOENT
connect 127.0.0.1:1 = ECONNREFUSED
connect 127.0.0.1:2 = ECONNREFUSED
sendmsg 127.0.0.1:3 = ok"
}

@test "a script's fork, exec and exit come in order, with the supervisor's process ids" {
	printf '#!/usr/bin/true\n' >script
	chmod +x script
	trace /bin/sh -c './script one; exit'
	parent=${lines[0]#tracing }
	child=$(sed -n "s/^$parent forked //p" <<<"$output")
	same "$(grep -E "^$child (exec|became|exited)|^$parent exited" <<<"$output")" \
		"$child exec [$PROJECT_DIR]./script = ok
$child became /usr/bin/true: /usr/bin/true ./script one
$child exited
$parent exited"
}

@test "a base may be 200 levels and 4,000 bytes deep; past PATH_MAX it is unknown" {
	deep=$PROJECT_DIR$(printf '/nineteen-characters%.0s' {1..200})
	mkdir -p "$deep"
	cd "$deep"
	trace bash -c 'test -e near; mkdir "$1"; cd -P "$1"; test -e far' - "$(printf 'x%.0s' {1..200})"
	contains "$output" "stat [$deep]near = ENOENT"
	contains "$output" "stat [?]far = ENOENT"
}

@test "a supervisor that falls behind loses nothing" {
	run -0 trace-driver "$HELPER" stall tracer-calls-static flood 0
	overhead=${lines[-1]%% *}
	run -0 trace-driver "$HELPER" stall tracer-calls-static flood 400000
	same "${lines[-1]}" "$((overhead + 400000)) calls, 0 lost"
}

@test "what overflows the ring is counted" {
	start_tracing
	kill -STOP "$TRACER"
	inside tracer-calls-static flood 300000
	kill -CONT "$TRACER"
	stop_tracing
	read -r _ _ lost _ < <(tail -1 "$LOG")
	((lost > 0))
	same "$(($(grep -c missing- "$LOG") + lost))" 300001 # and the exit
}

@test "the death of limen-trace is told apart from a lost event" {
	start_tracing
	kill -KILL "$TRACER"
	stop_tracing
	same "$(tail -2 "$LOG")" $'stopped\n0 calls, 0 lost'
}
