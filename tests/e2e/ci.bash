# Shared by the tests of what CI services read.
# shellcheck disable=SC2016 # these are hostile names, and jq's variables

export RUNNER_TEMP=$BATS_TEST_TMPDIR

# action INPUT=VALUE...
action() {
	/usr/bin/python3 /srv/limen/tests/e2e/action.py /srv/limen/scripts/action "$@"
}

# A run with an alert, notices and changes, under names that would be markup; and a baseline.
hostile_run() {
	echo 'job runs sh' >baseline
	limen -q -- sh -c 'cat "$0"; for name; do : >"$name"; : >~/"$name"; done' "$KEY" \
		'<img src=x>EVIL' '`` [EVIL](x) `' $'\n```\n# EVIL' '@EVIL www.EVIL.test' '| ~~EVIL~~ \ {0}' 2>/dev/null
}

# What GitHub's "SARIF support for code scanning" asks of a file with results.
meets_github_rules() {
	jq -e '.["$schema"] and .version == "2.1.0" and (.runs | length) == 1 and (.runs[0]
		| .tool.driver.rules as $rules | .tool.driver.name and all(.invocations[]; .executionSuccessful)
		and all($rules[]; .id and .help.text
			and all(.shortDescription, .fullDescription; .text | length | . > 0 and . <= 1024))
		and (.results | length | . > 0 and . <= 25000)
		and (.results | map(.partialFingerprints.primaryLocationLineHash | strings) | unique | length) == (.results | length)
		and all(.results[]; $rules[.ruleIndex].id == .ruleId and .message.text and (.locations | length) == 1
			and (.locations[0].physicalLocation | (.artifactLocation.uri | test("^[^/:][^:]*$"))
				and all(.region | .startLine, .startColumn, .endLine, .endColumn; . >= 1))))' "$1"
}
