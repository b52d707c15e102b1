# limen apply meets a fault at each of its steps: see apply_faults.py.
# bats file_tags=only:user
load helpers

inject() {
	need strace python3
	run -0 python3 "$BATS_TEST_DIRNAME/apply_faults.py" "$1"
	echo "# $output" >&3
}

@test "apply loses nothing to a full disk, at any step" {
	inject full
}

@test "apply loses nothing to an edit on the host, at any step" {
	inject conflict
}

@test "apply lands all or nothing on SIGTERM, at any step" {
	inject TERM
}

@test "apply loses nothing to SIGKILL, at any step" {
	inject KILL
}
