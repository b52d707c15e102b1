# Watching never changes a result.
load helpers

# The command must print the same and end the same inside as outside.
same_as_outside() {
	local outside inside

	outside=$("$@" 2>&1; echo "status $?")
	inside=$(traced --ro "$BATS_TEST_TMPDIR" --env LD_PRELOAD="${LD_PRELOAD-}" -- "$@" 2>&1; echo "status $?")
	same "$inside" "$outside"
	output=$inside
}

under_signals() {
	same_as_outside interrupted
	contains "$output" $'0 failed; interrupted\nlisted words'
	same_as_outside dash -c 'bad=0
		for job in $(seq 60); do
			true | true &
			for try in 1 2 3 4 5 6 7 8 9 10; do [ -f /etc/passwd ] || bad=$((bad + 1)); done
		done
		wait; echo "$bad wrong"'
	contains "$output" "0 wrong"
}
@test "signals do not make file calls fail" {
	each_sensor under_signals
}

reader_source() {
	cat <<'EOF'
#include <fcntl.h>
#include <stdio.h>
int main(void)
{
	int opened = 0;
	for (int i = 0; i < 20; i++)
		opened += open("/etc/passwd", O_RDONLY) >= 0 && fopen("/etc/group", "r");
	printf("%d opened\n", opened);
	return 3;
}
EOF
}

runs_reader() {
	same_as_outside "$BATS_TEST_TMPDIR/reader"
	same "$output" $'20 opened\nstatus 3'
	[[ $(report '[.accesses[] | select(.target == "/etc/passwd").count] | add') == 20 ]]
}

@test "an AddressSanitizer program runs as it does outside" {
	reader_source | gcc -fsanitize=address -x c -o "$BATS_TEST_TMPDIR/reader" -
	each_sensor runs_reader
}

@test "a musl program runs as it does outside" {
	need musl-gcc
	reader_source | musl-gcc -x c -o "$BATS_TEST_TMPDIR/reader" -
	each_sensor runs_reader
}

@test "a program with a loader but no libc, as Go builds them, runs" {
	need gcc
	echo 'void _exit(int); void _start(void) { _exit(7); }' |
		gcc -x c -nostdlib -fPIE -pie -o bare - -Wl,-Bstatic -lc
	run -7 ./bare
	run -7 limen ./bare
	run -7 limen --hermetic ./bare
}

own_preload() {
	LD_PRELOAD=$BATS_TEST_TMPDIR/own.so same_as_outside cat /fake
	contains "$output" root:
	same_as_outside sh -c 'LD_PRELOAD=$LD_PRELOAD:$0 cat /fake' "$BATS_TEST_TMPDIR/own.so"
	contains "$output" root:
}
@test "the user's own preload works, before the shim or after it" {
	gcc -shared -fPIC -x c -o "$BATS_TEST_TMPDIR/own.so" - <<'EOF'
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
int open(const char *path, int flags, int mode)
{
	int (*next)(const char *, int, ...) = dlsym(RTLD_NEXT, "open");
	return next(strcmp(path, "/fake") ? path : "/etc/group", flags, mode);
}
EOF
	each_sensor own_preload
}

resolves_alike() {
	mkdir -p dir/sub
	touch dir/file
	ln -s dir/sub link
	ln -s loop loop
	same_as_outside resolve /usr/lib /usr/bin /usr/share . .. / // "" dir dir/ dir/. dir/.. dir/file \
		dir/file/ dir/file/. dir/file/.. dir/file/x dir/gone dir/gone/x dir/gone/.. link link/.. \
		loop ./dir//sub/../file /../usr /usr/.. dir/... dir/..x
}
@test "the shim's realpath answers as libc's does" {
	each_sensor resolves_alike
}

refusals() {
	for probe in surface surface-32; do
		command -v "$probe" || continue
		same "$(traced -- "$probe" 2>&1)" "io_uring_setup ENOSYS
keyctl EPERM
TIOCSTI EPERM
TIOCSTI-high EPERM
TIOCLINUX EPERM
TIOCGWINSZ EBADF"
		same "$(findings)" ""
	done
}
@test "the filter refuses terminal injection and the keyring, and hides io_uring" {
	each_sensor refusals
}

node_falls_back() {
	echo text >file
	same "$(traced --env UV_USE_IO_URING=1 -- node -e \
		'fs.promises.readFile("file", "utf8").then(console.log)')" text
	same "$(findings)" ""
}
@test "Node works without io_uring" {
	need node
	each_sensor node_falls_back
}

@test "debuggers and nested user namespaces work" {
	need strace gdb
	contains "$(limen -- strace -e trace=execve true 2>&1)" "exited with 0"
	contains "$(limen --quiet -- gdb -nx -batch -ex run /bin/true 2>&1)" "exited normally"
	same "$(limen -- unshare --user id -u)" 65534
}
