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
	contains "${output%notices*}" "~/.ssh/id_ed25519"
	contains "$output" "and 15 more in ~/docs"
	contains "$output" $'permit  --ro ~/docs\n'
	contains "$output" "Changed  1 added in the project: made.txt"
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

# Writes a record of format 2 around the lines on stdin.
record_of() {
	local digest

	{
		echo '{"format":2,"type":"run","id":"'"$1"'","project":"/p","home":"/h","sensor":"shim"}'
		cat
		echo '{"type":"end","ms":9,"status":0}'
	} >"$1"
	digest=$(sha256sum <"$1")
	echo "{\"type\":\"seal\",\"sha256\":\"${digest%% *}\"}" >>"$1"
}

@test "a report and the log say which command did what" {
	touch .env
	limen -q -- sh -c "sh -c 'cat $KEY'; sh -c 'cat $KEY .env'; sh -c 'touch /etc/x'; true" 2>/dev/null
	same "$(report -c '[.accesses[] | select(.level != "none" or .sensitive) | .commands]')" '[[1,2],[3],[2]]'
	run -0 limen report
	same "${lines[0]}" "1 alert and 1 notice; 1 sensitive read"
	contains "$output" "command #1 cat $KEY"$'\n'"                   #2 cat $KEY .env"
	run -0 limen report --by command
	same "$(sed -n 's/  at .*//; /^#1/,$p' <<<"$output")" "#1    cat $KEY
      alert     cat tried to read ~/.ssh/id_ed25519 (an SSH key)
                permit  --ro ~/.ssh/id_ed25519
#2    cat $KEY .env
      alert     cat tried to read ~/.ssh/id_ed25519 (an SSH key)
                permit  --ro ~/.ssh/id_ed25519
      sensitive cat read ~/project/.env (a file of secret variables)
#3    touch /etc/x
      notice    touch tried to write /etc/x
                permit  --rw /etc"

	same "$(limen log --level alert | grep -o '#.*\|exit 0')" "#1 cat $KEY"$'\n'"#2 cat $KEY .env"$'\nexit 0'
	same "$(limen log --level notice | wc -l) $(limen log --level notice --command 3 | wc -l)" "4 2"
	run -0 limen log --command 2
	contains "$output" libc
	same "$(grep -o '#[0-9]*' <<<"$output" | sort -u)" "#2"
	run -2 limen log --command 4
	contains "$output" "has no command 4"
	run -2 limen log --command two
	run -2 limen log --level high
	run -2 limen report --by time
	lacks "$(limen report)" approximate
	contains "$(limen report /srv/limen/tests/fixtures/record-format-1.jsonl)" "commands are approximate"
}

@test "packages, changes, commits, names and failures reach the text and the JSON" {
	record_of run <<-'END'
		{"type":"command","id":1,"ms":1,"text":"npm ci"}
		{"type":"program","id":1,"exe":"/bin/npm","command":1}
		{"type":"command","id":2,"ms":2,"text":"node x.js","parent":1,"package":"evil"}
		{"type":"program","id":2,"parent":1,"exe":"/bin/node","command":2}
		{"type":"access","id":1,"program":2,"op":"read","target":"/p/.env","verdict":"allowed","level":"none","sensitive":"variables"}
		{"type":"access","id":2,"program":1,"op":"connect","target":"192.0.2.1:443","verdict":"allowed","level":"none","name":"a.test"}
		{"type":"access","id":3,"program":2,"op":"connect","target":"192.0.2.2:80","verdict":"allowed","level":"none"}
		{"type":"outcome","access":3,"failed":true}
		{"type":"change","path":"/p/b","from":"/p/a","change":"renamed","fate":"applied","commands":[2]}
		{"type":"change","path":"/p/c","change":"deleted","fate":"applied","commands":[1]}
		{"type":"change","path":"/h/d","change":"added","fate":"held","commands":[1]}
		{"type":"branch","repository":"/p/.git","name":"main","commits":2,"change":"modified","fate":"applied","commands":[1]}
		{"type":"compared"}
	END
	run -0 limen report ./run
	contains "$output" "command #2 node x.js  (install script of evil)"
	contains "$output" "Changed  1 deleted, 1 renamed, 2 commits in the project: b (from a), c, branch main (2 commits)
Held     1 added elsewhere: ~/d
Reached  1 destination: a.test:443 (192.0.2.1)
Failed   1 destination: 192.0.2.2:80"
	contains "$(limen report ./run --by command)" "from #1
      sensitive node read /p/.env (variables)
      renamed   b (from a)
      failed    192.0.2.2:80  by node"
	same "$(limen log ./run --command 1 | grep -c '#2')" 3
	same "$(limen report ./run --all --format json | jq -c '.commands[1], .changes[0], .branches[0].commits,
		[.accesses[] | [.name, .failed, .sensitive]]')" \
		'{"id":2,"run":"run","ms":2,"text":"node x.js","parent":1,"package":"evil"}
{"path":"/p/b","change":"renamed","from":"/p/a","fate":"applied","commands":[2]}
2
[["a.test",null,null],[null,true,null],[null,null,"variables"]]'
}

@test "a branch of another repository is named with it, and shared commits are not added up" {
	record_of run <<-'END'
		{"type":"branch","repository":"/p/.git","name":"main","commits":3,"change":"modified","fate":"applied"}
		{"type":"branch","repository":"/p/.git","name":"topic","commits":2,"change":"added","fate":"applied"}
		{"type":"branch","repository":"/p/lib/.git","name":"main","change":"deleted","fate":"applied"}
		{"type":"branch","repository":"/h/other/.git","name":"main","commits":1,"change":"modified","fate":"applied"}
		{"type":"compared"}
	END
	same "$(limen report ./run | grep ^Changed)" \
		"Changed  commits on 2 branches, 1 branch in the project: branch main (3 commits), branch topic (2 commits), branch main of lib
Changed  1 commit elsewhere: branch main of ~/other (1 commit)"
}

@test "a list of changes that was cut short is not mixed with the guesses" {
	record_of run <<-'END'
		{"type":"access","id":1,"op":"write","target":"/p/a","verdict":"allowed","level":"none"}
		{"type":"change","path":"/p/a","change":"added","fate":"applied"}
	END
	contains "$(limen report ./run)" "Changed  1 path in the project: a"
	same "$(limen report ./run --format json | jq -c '[.runs[0].exact_changes, .changes]')" '[false,[]]'
}

@test "a report of many runs is the sum of reports of a few" {
	job='cat ~/.ssh/id_ed25519; mkdir d; touch d/$1 kept; rm -r d; cat /etc/passwd'
	for n in 1 2 3 4; do
		limen -q --record ~/kind$n -- sh -c "$job; true" sh $n &>/dev/null
		job+="; touch /etc/x$n"
	done
	# The last kind comes only among the runs that are thinned.
	for n in {10..39}; do
		sed "1s/\"id\":\"[^\"]*/\"id\":\"$n/" ~/kind$((n < 36 ? n % 3 + 1 : 4)) >~/"run$n"
	done
	facts='.commands as $commands | def asked: [.commands[] | $commands[. - 1] | "\(.run) \(.text) \(.ms)"];
		[(.accesses[] | {key: [.op, .target, .verdict, .exe, .level, .rule, .permit], count, runs, by: asked}),
		 (.changes[] | {key: [.path, .change], count: 0, runs: [], by: asked})]'
	total='add | group_by(.key) | map([.[0].key, (map(.count) | add), (map(.runs) | add), (map(.by) | add)])'
	facts_of() {
		limen report --all --format json "$@" 2>/dev/null | jq "$facts"
	}
	allowed_in() {
		limen report "$@" | sed -n 's/^Allowed  //p' | tr -dc 0-9
	}

	whole=$(facts_of ~/run* | jq -s "$total")
	contains "$whole" '"39 touch /etc/x3'
	same "$whole" "$({ facts_of ~/run[12]* && facts_of ~/run3*; } | jq -s "$total")"
	same "$(allowed_in ~/run*)" $(($(allowed_in ~/run[12]*) + $(allowed_in ~/run3*)))

	# A run that brings nothing new costs a few kilobytes.
	peak_of() {
		python3 -c 'import os, subprocess, sys
print(os.wait4(subprocess.Popen(sys.argv[1:], stdout=-3, stderr=-3).pid, 0)[2].ru_maxrss)' \
			limen report --format html "$@"
	}
	tee ~/copy{1..200} <~/kind4 >/dev/null
	(($(peak_of ~/run* ~/copy*) - $(peak_of ~/run*) < 200 * 15))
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
	prints='[.runs[0].results[].partialFingerprints.primaryLocationLineHash] | unique'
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
