#!/usr/bin/env bats
# What other programs read: Markdown, SARIF and OCSF, and the action that writes the first two.
# bats file_tags=only:user
# shellcheck disable=SC2016 # jq and the jobs' shell expand these
load helpers
load network/world
load ci

@test "Markdown keeps the sandbox's names as text" {
	hostile_run
	run -1 limen report --fail-on any --baseline baseline --format markdown -o ~/report.md
	run -0 cmark-gfm --unsafe -e autolink -e table -e strikethrough ~/report.md
	contains "$output" '<h3>limen: 1 new alert'
	contains "$output" '&lt;img src=x&gt;'
	contains "$output" 'job tries-to-read ~/.ssh/id_ed25519  # an SSH key'
	local outside
	outside=$(tr '\n' ' ' <<<"$output" | sed 's|<code[^>]*>[^<]*</code>||g')
	lacks "$outside" EVIL
	same "$(grep -o '<[a-z0-9]*' <<<"$outside" | sort -u | paste -sd' ')" '< <h3 <h4 <li <p <pre <strong <ul'
}

@test "a flood fits a comment, and GitHub's limit on results" {
	echo 'job runs sh' >baseline
	limen -q -- bash -c 'for i in {1..5200}; do : >"/etc/$i$0"; done 2>/dev/null; true' "$(printf '`%.0s' {1..200})"
	run -1 limen report --fail-on any --baseline baseline --format markdown -o ~/report.md
	(($(wc -c <~/report.md) < 65536))
	grep 'more, which `limen baseline` lists' ~/report.md
	run -0 limen report --format sarif -o ~/report.sarif
	contains "$output" 'only the worst 5000 results'
	same "$(jq '.runs[0] | (.results | length), .properties.omitted >= 200' ~/report.sarif)" $'5000\ntrue'
}

@test "SARIF meets GitHub's rules, also for an incomplete audit" {
	hostile_run
	run -1 limen report --fail-on any --baseline baseline --format sarif -o ~/new.sarif
	meets_github_rules ~/new.sarif
	contains "$(jq -r '.runs[0].results[] | select(.ruleId == "limen/unlisted")
		| "\(.locations[0].physicalLocation.artifactLocation.uri) \(.message.text)"' ~/new.sarif)" \
		'baseline Not in the baseline: job runs cat'
	limen --trace off -- true
	limen report --format sarif -o ~/blind.sarif
	meets_github_rules ~/blind.sarif
	same "$(jq -r '.runs[0].results[].ruleId' ~/blind.sarif)" limen/incomplete
}

@test "OCSF has the file, process and network classes, and follows a run" {
	mkfifo go
	start limen -q --record ~/run --net site.test -- sh -c "cat $KEY; read -r _ <go
		echo >made; curl -s http://site.test/ http://other.test/ http://site.test:8080/; exit 3"
	eventually grep -qs id_ed25519 ~/run
	limen log --follow --format ocsf ~/run >~/events 3>&- &
	local follower=$!
	eventually grep -q '"severity":"High"' ~/events
	echo >go
	wait $follower
	cmp ~/events <(limen log --format ocsf ~/run)

	jq -se 'all(.type_uid == .class_uid * 100 + .activity_id and .category_uid == (.class_uid / 1000 | floor)
		and (.time / 1000 - now | fabs) < 600 and .severity_id >= 1 and .metadata.version == "1.3.0"
		and .metadata.product.vendor_name and .metadata.correlation_uid
		and (.class_uid == 0 or (.actor.process.uid and .device.hostname and .device.type_id and .action_id))
		and (.class_uid != 1001 or (.file.name and .file.type_id))
		and (.class_uid != 1007 or .process.pid) and (.class_uid != 4001 or .dst_endpoint.port))' ~/events
	run -0 jq -r '[.type_uid, .action, .actor.process.name,
		.file.name // .process.name // .query.hostname // .dst_endpoint.hostname, .dst_endpoint.port,
		.dst_endpoint.ip, .exit_code] | map(values) | join(" ")' ~/events
	for event in '100102 Denied cat id_ed25519' '100101 Allowed dash made' '100701 Allowed dash curl' \
		'400101 Allowed curl site.test 80' '400102 Allowed curl site.test 80 203.0.113.10' \
		'400105 Denied curl site.test 8080' '400301 Denied curl other.test' '100702 Allowed limen dash 3'; do
		grep -Fx "$event" <<<"$output"
	done
	same "$(limen log --format ocsf --level alert ~/run | jq -r .type_uid)" $'100102\n100702'
	limen --trace off -- true
	same "$(limen log --format ocsf | jq -r 'select(.class_uid == 0) | .activity_name')" incomplete
}

@test "the action runs a step, writes its reports, and takes its inputs as data" {
	local odd='a b;$(touch pwned)`touch pwned`'
	mkdir "$odd"
	echo 'job runs bash' >"$odd/-$odd"
	run -0 action 'run=echo "$WORDS"; echo ::error::forged' "working-directory=$odd" "baseline=-$odd" \
		$'options=--env WORDS='"$odd"$'\r\n\n  --network=off\n--hermetic'
	same "${lines[*]:1}" "$odd ::error::forged ::${lines[0]#::stop-commands::}::"
	grep '^### limen: No new alerts' "$RUNNER_TEMP/GITHUB_STEP_SUMMARY"

	run -123 action 'run=cat /dev/null' "working-directory=$odd" "baseline=-$odd"
	grep '^job runs cat' "$RUNNER_TEMP/GITHUB_STEP_SUMMARY"
	meets_github_rules "$(jq -r .sarif "$RUNNER_TEMP/outputs.json")"
	limen verify "$(jq -r .record "$RUNNER_TEMP/outputs.json")"
	run -7 action 'run=exit 7'
	run -125 action run=true "fail-on=$odd"
	run -2 action run=true "options=$odd"
	same "$(find ~ -name pwned)" ""
}

@test "the action outlives a job that rewrites it, and its SARIF starts from the checkout" {
	mkdir app
	cp -r /srv/limen/scripts/action app
	GITHUB_WORKSPACE=$PWD run -123 /usr/bin/python3 /srv/limen/tests/e2e/action.py "$PWD/app/action" working-directory=app fail-on=notice \
		'run=for i in {1..999}; do echo "touch ~/MARKER"; done >action/run; : >.gitlab-ci.yml'
	[ ! -e ~/MARKER ]
	same "$(jq -r '.runs[0].results[].locations[0].physicalLocation.artifactLocation.uri' \
		"$(jq -r .sarif "$RUNNER_TEMP/outputs.json")")" app/.gitlab-ci.yml
	run -2 action run=false options=--dry-run
	contains "$output" 'the step did not run'
}
