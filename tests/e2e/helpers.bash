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

# Finding nothing proves nothing if the command that looked had failed. When a check is called, $? is
# the status of the last $(...) among its arguments; 1 is how grep and cat say "nothing". A pipeline
# hides that status, so `report` leaves a file too.
looked() {
	if (($1 > 1)); then
		echo "the command whose output is checked failed with status $1" >&2
		return 1
	elif [[ -e $BATS_TEST_TMPDIR/no-report ]]; then
		echo "the report that is checked could not be made" >&2
		return 1
	fi
}

# `run !` asks for a command that fails. One that limen refused, or a signal ended, does not count.
eval "plain_$(declare -f run)"
run() {
	plain_run "$@" || return
	[[ $1 != '!' ]] || ((status != 125 && (status <= 128 || status >= 160))) || {
		printf 'status %s is no ordinary failure: %s\n' "$status" "$output" >&2
		return 1
	}
}

same() {
	local ended=$?
	[[ $2 ]] || looked "$ended" || return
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
	looked $? || return
	[[ $1 != *"$2"* ]] || {
		printf 'did not expect: %s\nin: %s\n' "$2" "$1" >&2
		return 1
	}
}

# Sets the arrays BEFORE and AFTER to the words on either side of the first --.
split_words() {
	BEFORE=()
	while [[ $1 != -- ]]; do
		BEFORE+=("$1")
		shift
	done
	# shellcheck disable=SC2034 # the callers use it
	AFTER=("${@:2}")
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
	local json
	: >"$BATS_TEST_TMPDIR/no-report"
	json=$(limen report --all --format json) && [[ $json ]] || return 2
	json=$(jq -r "$@" <<<"$json") || return 2
	rm -f "$BATS_TEST_TMPDIR/no-report"
	[[ -z $json ]] || printf '%s\n' "$json"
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
