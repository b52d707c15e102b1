# A run that stays, with resident.py as its command. Load after network/world.

RESIDENT=$BATS_TEST_DIRNAME/live/resident.py
SENSOR=auto

# settle LIMEN-OPTION...: starts it, and sets RUN_PID.
settle() {
	local pipes
	pipes=$(mktemp -d "$BATS_TEST_TMPDIR/pipes.XXXXXX")
	mkfifo "$pipes"/{in,out}
	limen -q --trace "$SENSOR" "$@" -- python3 -IS "$RESIDENT" \
		<"$pipes/in" >"$pipes/out" 2>>"$BATS_TEST_TMPDIR/said" 3>&- &
	RUN_PID=$!
	STARTED+=("$RUN_PID")
	exec {TO_RUN}>"$pipes/in" {FROM_RUN}<"$pipes/out"
	inside survey / >/dev/null
}

tell() {
	echo "${*@Q}" >&"$TO_RUN"
}

hear() {
	local line
	IFS= read -r -t $((BATS_TEST_TIMEOUT / 6)) -u "$FROM_RUN" line || {
		cat "$BATS_TEST_TMPDIR/said" >&2
		return 2
	}
	printf '%s\n' "$line"
}

# inside ACTION ARGUMENT...: has the resident do something, and prints the result.
inside() {
	tell "$@"
	hear
}

# Ends the run, and waits until its record is whole.
leave() {
	tell end
	exec {TO_RUN}>&- {FROM_RUN}<&-
	wait "$RUN_PID"
}

# The last run's grants, as "SOURCE: TEXT".
grants() {
	report '.runs[0].grants[] | "\(.source): \(.text)"'
}
