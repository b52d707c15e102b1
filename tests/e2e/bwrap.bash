# Stand-ins for bwrap, in the place where limen looks for it. tests/e2e/run has put a copy there.

BWRAP=$(command -v bwrap)
REAL_BWRAP=/srv/limen/build/real-bwrap

restore_bwrap() {
	chmod +x "$BWRAP"
	cmp -s "$REAL_BWRAP" "$BWRAP" || cat "$REAL_BWRAP" >"$BWRAP"
}

teardown() {
	restore_bwrap
}

# From now on bwrap runs this shell code, and then the real one.
stand_in() {
	printf '#!/bin/bash\n%s\nexec %s "$@"\n' "$1" "$REAL_BWRAP" >"$BWRAP"
	chmod +x "$BWRAP"
}

# Runs limen as on a kernel before 5.12, where bwrap has to make every mount.
with_bwrap_alone() {
	strace -f -b execve -qq -o /dev/null -e trace=mount_setattr -e inject=mount_setattr:error=ENOSYS \
		"$@"
}

remove_bwrap() {
	chmod -x "$BWRAP"
}
