# Shared by the end-to-end tests, which tests/e2e/run starts.
# shellcheck disable=SC2154 # bats sets status and output

bats_require_minimum_version 1.8.0

KEY=$HOME/.ssh/id_ed25519
PROJECT_DIR=$HOME/project

# An empty home with a marker in place of a key, and a project to start in.
fresh_home() {
	[[ $HOME == /home/tester ]] || {
		echo "start these tests with tests/e2e/run" >&2
		return 1
	}
	chown "$EUID" "$HOME"
	chmod -R u+rwX "$HOME"
	find "$HOME" -mindepth 1 -delete
	mkdir -p "$HOME/.ssh" "$PROJECT_DIR"
	echo KEY-MARKER >"$KEY"
	cd "$PROJECT_DIR" || return
}

setup() {
	fresh_home
}

same() {
	[[ $1 == "$2" ]] || {
		printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2
		return 1
	}
}

contains() {
	[[ $1 == *"$2"* ]] || {
		printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
		return 1
	}
}

lacks() {
	[[ $1 != *"$2"* ]] || {
		printf 'did not expect: %s\nin: %s\n' "$2" "$1" >&2
		return 1
	}
}

need() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

need_ebpf() {
	((REAL_ID == 0)) || skip "giving limen-trace its capabilities needs root"
	need limen-trace
}

# Waits up to ten seconds for a command to succeed.
eventually() {
	local try
	for ((try = 0; try < 500; try++)); do
		"$@" && return
		sleep 0.02
	done
	echo "never succeeded: $*" >&2
	return 1
}

# Applies a jq filter to the last run's report, allowed accesses included.
report() {
	limen report --all --format json | jq -r "$@"
}

# The last run's alerts and notices, sorted, as "LEVEL VERDICT OP TARGET".
findings() {
	report '.accesses[] | select(.level == "alert" or .level == "notice")
		| "\(.level) \(.verdict) \(.op) \(.target)"' | LC_ALL=C sort -u
}

# Calls a function once for each sensor, in a fresh home, with SENSOR set. `traced` uses it.
each_sensor() {
	for SENSOR in shim seccomp ebpf; do
		[[ $SENSOR != ebpf ]] || need_ebpf
		echo "--- under $SENSOR"
		fresh_home
		"$@"
	done
}

traced() {
	limen --quiet --trace "$SENSOR" "$@"
}
