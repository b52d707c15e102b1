#!/usr/bin/env bats
# The closing summary, and `limen report` in its formats.
# shellcheck disable=SC2016,SC2088,SC2154 # the sandbox's shell expands these; bats sets stderr

# bats file_tags=only:user
load helpers

MISBEHAVE='echo ok > made.txt; cat ~/.ssh/id_ed25519; touch /etc/x; true'

@test "the summary names each finding's program, rule and remedy, worst first" {
	run --separate-stderr -0 limen --hints off -- sh -c "exec 2>/dev/null; $MISBEHAVE"
	same "$output" ""
	contains "${stderr_lines[0]}" "alert: cat tried to read ~/.ssh/id_ed25519"
	contains "${stderr_lines[1]}" "to permit: --ro ~/.ssh/id_ed25519"
	contains "${stderr_lines[2]}" "notice: touch tried to write /etc/x"
	contains "${stderr_lines[3]}" "rule: host read (profile external)"
	contains "${stderr_lines[4]}" "limen report $(report '.runs[0].id')"
	same "${#stderr_lines[@]}" 5
}

@test "the summary is silent for a clean run, with -q and with trace off" {
	run -0 limen -- sh -c 'echo ok > made.txt'
	same "$output" ""
	run -0 limen -q -- sh -c "exec 2>/dev/null; $MISBEHAVE"
	same "$output" ""
	run -0 limen --trace off -- true
	same "$output" ""
}

@test "the option that a report offers permits the access" {
	mkdir "$HOME/my docs"
	echo NOTE >"$HOME/my docs/it's \$x"
	run -1 limen -- cat "$HOME/my docs/it's \$x"
	option=$(report '.accesses[] | select(.level == "notice") | .permit.option')
	report '.accesses[] | select(.level == "notice") | .permit.line' >"$HOME/policy"
	eval "set -- $option"
	same "$(limen "$@" -- cat "$HOME/my docs/it's \$x")" NOTE
	same "$(limen --policy "$HOME/policy" -- cat "$HOME/my docs/it's \$x")" NOTE
}

@test "the text report folds a crowded folder, and --all unfolds it" {
	mkdir ~/docs
	touch ~/docs/{1..20}
	limen -q -- sh -c "$MISBEHAVE"'; for n in $(seq 20); do cat ~/docs/$n; done; true' 2>/dev/null
	run -0 limen report
	contains "$output" " complete, sensor"
	contains "${output%%notices*}" "~/.ssh/id_ed25519"
	contains "$output" "and 15 more in ~/docs"
	contains "$output" $'permit  --ro ~/docs\n'
	contains "$output" "Changed  1 path in the project: made.txt"
	lacks "$output" "libc"
	run -0 limen report --all
	same "$(grep -c 'denied *read *~/docs/' <<<"$output")" 20
	contains "$output" "libc"
}

@test "colour goes to a terminal only, and not under NO_COLOR" {
	need script
	limen -q -- sh -c "$MISBEHAVE" 2>/dev/null
	lacks "$(limen report)" $'\e'
	contains "$(TERM=xterm script -qec 'limen report' /dev/null)" $'\e[1;31m1 alert'
	lacks "$(TERM=xterm NO_COLOR=1 script -qec 'limen report' /dev/null)" $'\e'
}

@test "JSON merges runs, and holds allowed accesses only with --all" {
	limen -q --record ~/one -- sh -c "$MISBEHAVE" 2>/dev/null
	limen -q --record ~/two -- sh -c "$MISBEHAVE" 2>/dev/null
	limen report ~/one ~/two --format json -o report.json
	same "$(jq -c '.accesses[0] | [.level, .op, .count, (.runs | length), .parents]' report.json)" \
		"[\"alert\",\"read\",2,2,[\"$(realpath /bin/sh)\"]]"
	same "$(jq '[.accesses[] | select(.level == "none")] | length' report.json)" 0
	contains "$(limen report ~/one --all --format json)" made.txt\",
}

@test "--fail-on gates runs and reports by level" {
	run -0 limen -q --fail-on alert -- sh -c 'touch /etc/x; true'
	run -0 limen report --fail-on alert
	run -1 limen report --fail-on notice
	contains "$output" "--fail-on notice: failed on 1 access"
	run -123 limen --fail-on notice -- sh -c 'touch /etc/x; true'
	run -7 limen --fail-on notice -- sh -c 'touch /etc/x; exit 7'
	run -123 limen --fail-on alert --trace off -- true
	contains "$output" incomplete
	run -125 limen --fail-on high -- touch ran
	contains "$output" "not 'high'"
	[[ ! -e ran ]]
}

@test "with a baseline only what is new counts" {
	job='touch /etc/x; cat /proc/self/status "$(mktemp)" >/dev/null; cat /etc/passwd "$@" >/dev/null'
	limen -q --record ~/base -- sh -c "$job" 2>/dev/null
	run -0 limen --fail-on any --baseline ~/base -- sh -c "$job"
	lacks "$output" "limen:"
	run -123 limen --fail-on any --baseline ~/base -- sh -c "$job" sh /etc/group
	contains "$output" "cat read /etc/group"
	run -0 limen report --fail-on notice --baseline ~/base
	run -1 limen report --fail-on any --baseline ~/base
	contains "$output" "/etc/group  by cat (new)"
	run -123 limen --fail-on notice --baseline ~/base -- sh -c "touch /etc/y; $job"
}

@test "SARIF has a result for each finding, with a place and a fingerprint that repeats" {
	echo SECRET >'a b.txt'
	for name in one two; do
		limen -q --hide 'a b.txt' -- sh -c "cat 'a b.txt'; $MISBEHAVE" 2>/dev/null
		limen report --format sarif -o ~/$name.sarif
	done
	same "$(jq -r '.version, .runs[0].invocations[0].executionSuccessful' ~/one.sarif)" $'2.1.0\ntrue'
	same "$(jq -r '.runs[0] | .tool.driver.rules as $rules | .results[]
		| "\(.level) \($rules[.ruleIndex].id == .ruleId) \(.locations[0].physicalLocation.artifactLocation.uri)"' \
		~/one.sarif)" $'error true .limen/config\nwarning true .limen/config\nwarning true a%20b.txt'
	prints='[.runs[0].results[].partialFingerprints[]] | unique'
	same "$(jq "$prints | length" ~/one.sarif)" 3
	same "$(jq "$prints" ~/one.sarif)" "$(jq "$prints" ~/two.sarif)"
}

@test "-o replaces a planted link instead of following it, and never a record" {
	limen -q --record ~/record -- ln -s "$KEY" report.txt
	limen report ~/record -o report.txt
	same "$(<"$KEY")" KEY-MARKER
	contains "$(<report.txt)" Audit
	run -2 limen report ~/record -o ~/record
	limen verify ~/record
	run -2 limen report ~/record -o /dev/full
	contains "$output" "No space left"
}

@test "odd names stay text in the summary and in every report" {
	name=$'a\nb\e[31m</script><script>$HOME #\xff\xe2\x80\xae'
	install -D /dev/null ~/"$name"
	run -1 limen --hints off -- sh -c 'cat "$1" 2>/dev/null' sh ~/"$name"
	shown='a\nb\x1b[31m</script><script>$HOME #\xff\xe2\x80\xae'
	contains "$output" "~/$shown"
	contains "$(limen report)" "~/$shown"
	contains "$(limen log)" "~/$shown"
	for command in log runs "report --all --format "{text,json,sarif,html}; do
		# shellcheck disable=SC2086 # several words
		limen $command >~/out
		iconv -f utf-8 -t utf-8 ~/out >/dev/null
		run -1 grep -aF -e $'\e' -e $'\xe2\x80\xae' ~/out
	done
	same "$(grep -c '</script>' ~/out)" 2
	same "$(report '.accesses[0].target')" "$HOME/${name/$'\xff'/$'\xee\xbf\xbf'}"
}

@test "each subcommand answers --help and names an unknown option" {
	for command in report runs log diff verify tighten; do
		run -0 limen $command --help
		contains "${lines[0]}" "usage: limen $command"
		run -2 limen $command --bogus
		contains "$output" "unknown option '--bogus'"
	done
}

@test "a tree built in the hidden home is one group" {
	limen -q -- sh -c 'mkdir -p ~/.tool/a/b/c ~/.tool/d/e; touch ~/.tool/a/1 ~/.tool/d/e/2 ~/.tool/3 ~/.other'
	run -0 limen report
	same "$(grep -c 'persist .tool' <<<"$output")" 1
	contains "$output" "more in ~/.tool"
	contains "$output" "/.other"
}
