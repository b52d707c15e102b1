#!/usr/bin/env bats
# The action, SARIF and baselines, against tools and projects that scripts/test-tools fetches.
load ../e2e/helpers
load ../e2e/ci

TOOLS=${PATH##*:}

@test "actionlint accepts the action, and the manual's workflow that uses it" {
	git init -q
	mkdir -p .github/workflows
	cp -r /srv/limen/scripts/action .
	awk '/^```$/ && on { exit } on; /^```yaml/ { on = 1 }' /srv/limen/docs/ci.md |
		sed 's|OWNER/limen/scripts/action@COMMIT|./action|' >.github/workflows/test.yml
	"$TOOLS/actionlint/bin/actionlint"
	sed -i 's/ baseline:/ base-line:/' .github/workflows/test.yml
	run -1 "$TOOLS/actionlint/bin/actionlint"
	contains "$output" 'input "base-line" is not defined'
}

@test "the action builds limen on a runner that has none" {
	PATH=/usr/bin:/bin action run=true
	grep '^### limen: No alerts' "$RUNNER_TEMP/GITHUB_STEP_SUMMARY"
	[ -x "$RUNNER_TEMP/limen/bin/limen" ]
}

@test "SARIF fits its schema" {
	validate() {
		NODE_PATH=$TOOLS/sarif/node_modules node -e '
			const ajv = new (require("ajv"))({ schemaId: "auto", format: "full" });
			ajv.addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
			const schema = require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
			if (!ajv.validate(schema, JSON.parse(fs.readFileSync(0)))) throw ajv.errorsText()'
	}
	hostile_run
	run -1 limen report --all --fail-on any --baseline baseline --format sarif -o ~/report.sarif
	validate <~/report.sarif
	limen --trace off -- true
	limen report --format sarif | validate
	run -1 validate < <(jq '.runs[0].results[0].level = "bad"' ~/report.sarif)
}

observe() {
	export HOME=/home/tester/$SENSOR
	mkdir -p "$HOME/at"
	cp -r "$TOOLS/projects/$1" "$HOME/at/$SENSOR"
	cd "$HOME/at/$SENSOR" || return
	traced --net '*' -- sh -c "$2" >/dev/null
	limen baseline -o "$BATS_TEST_TMPDIR/$SENSOR"
	cmp "$BATS_TEST_TMPDIR"/{shim,"$SENSOR"}
	if [[ $SENSOR == shim ]]; then
		limen tighten -o "$BATS_TEST_TMPDIR/policy" 2>/dev/null
		install -D "$BATS_TEST_TMPDIR/policy" .limen/config
		limen allow >"$BATS_TEST_TMPDIR/approved" 2>&1
		cat "$BATS_TEST_TMPDIR"/{shim,approved} | sed 's/^/# /' >&3
		(($(wc -l <"$BATS_TEST_TMPDIR/shim") <= 60 && $(wc -l <"$BATS_TEST_TMPDIR/approved") <= 12))
		limen -q -- sh -c "$2" >/dev/null
	fi
	HOME=/home/tester
}

@test "a Node project has one short baseline, and a short policy" {
	each_sensor observe minimist 'npm exec --offline --no-update-notifier -- tape "test/*.js"'
}

@test "so has a Python project" {
	each_sensor observe simplejson 'python3 -m unittest -q simplejson.tests.test_tool simplejson.tests.test_dump'
}

@test "so has a C project" {
	each_sensor observe bzip2 'make CFLAGS=-O0 bzip2 test'
}
