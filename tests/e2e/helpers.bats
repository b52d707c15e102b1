#!/usr/bin/env bats
# The checks that other tests rely on can fail.
# shellcheck disable=SC2016 # each check is expanded in a test of its own

# bats file_tags=only:user
load helpers

# Runs a line as a test of its own, with a `limen` that is the given script. Prints "ok" or "not ok".
outcome() {
	mkdir -p ~/bin
	printf '#!/bin/sh\n%s\n' "$1" >~/bin/limen
	chmod +x ~/bin/limen
	printf '%s\n' "load $BATS_TEST_DIRNAME/helpers" 'setup() { :; }' '@test "t" {' "$2" '}' >~/one.bats
	env -i HOME="$HOME" PATH="$HOME/bin:/usr/local/bin:/usr/bin:/bin" bats --tap ~/one.bats 3>&- |
		sed -n 's/ 1 t$//p'
}

@test "a check that a report holds nothing fails if there is no report" {
	for check in 'same "$(findings)" ""' 'lacks "$(report ".accesses[]" | sort)" alert'; do
		same "$(outcome "echo '{\"accesses\": []}'" "$check")" ok
		same "$(outcome 'kill -SEGV $$' "$check")" "not ok"
		same "$(outcome 'exit 0' "$check")" "not ok"
	done
}

@test "a check that a command prints nothing, or fails, does not pass for a crash or a refusal" {
	for check in 'same "$(limen)" ""' 'lacks "$(limen)" MARKER' 'run ! limen'; do
		same "$(outcome 'exit 1' "$check")" ok
		same "$(outcome 'kill -SEGV $$' "$check")" "not ok"
		same "$(outcome 'exit 125' "$check")" "not ok"
	done
}

@test "a skipped test fails the suite in CI, and only there" {
	tally=(awk -f "$BATS_TEST_DIRNAME/../tally.awk")
	CI=true run -0 "${tally[@]}" <<<'ok 1 a'
	run -1 "${tally[@]}" <<<$'ok 1 a\nnot ok 2 b'
	run -0 "${tally[@]}" <<<$'ok 1 a\nok 2 b # skip no jq'
	CI=true run -1 "${tally[@]}" <<<$'ok 1 a\nok 2 b # skip no jq'
	contains "$output" "1 passed, 0 failed, 1 skipped"
}
