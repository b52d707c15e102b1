#!/usr/bin/env bats
# What has been released keeps working. tests/fixtures/interface-VERSION.txt is what ./interface
# printed for that release; the other fixtures there are files that it stored.

# shellcheck disable=SC2016 # jq expands these
# bats file_tags=only:user
load helpers

FIXTURES=$BATS_TEST_DIRNAME/../fixtures
STATE=$HOME/.local/state/limen

@test "every released subcommand, option, directive, module, status and JSON field still exists" {
	"$BATS_TEST_DIRNAME/interface" >"$BATS_TEST_TMPDIR/now" 3>&-
	for released in "$FIXTURES"/interface-*.txt; do
		(($(wc -l <"$released") > 1000))
		same "$(grep -vxFf "$BATS_TEST_TMPDIR/now" "$released")" ""
	done
}

@test "released records open whole" {
	for record in "$FIXTURES"/{record-format-1,hermetic-record-1}.jsonl; do
		contains "$(limen verify "$record")" "intact: all $(wc -l <"$record") lines"
		limen report --all --format json "$record" >report.json
		same "$(jq '.runs[0].complete' report.json)" true
		same "$(jq -c '[.accesses[] | [.op, .target, .verdict]] | unique' report.json)" \
			"$(jq -sc 'map(select(.type == "access") | [.op, .target, .verdict]) | unique' "$record")"
		same "$(jq '[.accesses[].count] | add' report.json)" "$(jq -s '
			reduce .[] as $line ({}; if $line.type == "access" then .["\($line.id)"] = 1
				elif $line.type == "count" then .["\($line.access)"] = $line.count else . end)
			| add' "$record")"
	done
}

@test "a record of format 2 opens whole, and a damaged batch is named" {
	record=$FIXTURES/record-format-2.jsonl
	contains "$(limen verify "$record")" "intact: all $(wc -l <"$record") lines"
	limen report --all --format json "$record" >report.json
	# The batches, read as docs/record-format.md says.
	same "$(jq -c '[.accesses[] | [.op, .target]] | unique' report.json)" "$(jq -sc '
		{r: "read", w: "write", d: "delete", l: "list", x: "exec", p: "probe"} as $ops
		| [.[] | select(.type == "access") | [.op, .target]] + [.[] | select(.type == "allowed")
			| foreach (.items[] | strings | capture("^(?<op>.)(?<n>[0-9]+)[+/@]* (?<rest>.*)")) as $item ([];
				.[:$item.n | tonumber] + [$item.rest | splits("/")]; [$ops[$item.op], join("/")])]
		| unique' "$record")"
	same "$(jq -c '[.runs[0].complete, (.commands | length), .commands[5].package, [.changes[].change],
		.branches[].commits, [.accesses[] | select(.level == "alert" or .sensitive or .failed) | .name // .commands]]' report.json)" \
		'[true,7,"spy",["modified","deleted","added","renamed"],1,[[1,2],"localhost","localhost",[6]]]'

	line=$(grep -nm1 '"r[1-9] ' "$record" | cut -d: -f1)
	sed "${line}s/\"r[1-9] /\"r99 /" "$record" >damaged
	run -0 limen report --all damaged
	contains "$output" "line $line of the record is damaged"
	contains "$output" id_ed25519
	contains "$(limen report damaged)" "the record was changed"
}

@test "a released approval still covers its grant, and no other" {
	mkdir -p .limen ~/{wiki,other} "$STATE/.approvals"
	echo WIKI >~/wiki/page
	echo 'ro ~/wiki' >.limen/config
	run -125 limen true
	cp "$FIXTURES/approval-1.json" "$STATE/.approvals/$(printf %s "$PWD" | sha256sum | cut -d' ' -f1).json"
	same "$(limen cat ~/wiki/page)" WIKI
	echo 'ro ~/other' >>.limen/config
	run -125 limen true
}

@test "released held changes are listed and land whole" {
	mkdir -p "$STATE/.changes"
	cp -r "$FIXTURES/changes-1" "$STATE/.changes/20261225-150756-a1b2"
	echo old | tee edited removed >secret
	run -0 limen changes 20261225 --summary
	for name in added edited removed; do
		contains "$output" $name
	done
	limen apply 20261225 --force
	same "$(grep -r '' . | sort)" $'./added:new\n./edited:new\n./secret:old'
}

@test "a released note of where a repository stood decides how its held commits land" {
	export GIT_{AUTHOR,COMMITTER}_{DATE=2026-01-01T00:00:00Z,NAME=Ada,EMAIL=ada@example.test}
	for edit in '' s/15a0/0000/; do
		find . -mindepth 1 -delete
		echo one >a
		git init -q -b main
		git add a
		git commit -qm first
		limen -q --cwd overlay --env 'GIT_*' -- sh -c 'echo two >a; git commit -qam work'
		sed "$edit" "$FIXTURES/changes-1-git.json" >"$(echo "$STATE"/.changes/*/git.json)"
		run limen apply
		landed+=("$(git log -1 --format=%s main)")
	done
	same "${landed[*]}" "work first"
}

@test "a released mark still says that a run could write a folder" {
	mkdir -p ~/other/{bin,lib}
	touch ~/other/{pyvenv.cfg,lib/code}
	ln -s /usr/bin/python3 ~/other/bin/python
	ln -s ~/other .venv
	limen test -e ~/other/lib/code
	mkdir -p "$STATE/.written$HOME/other/.mark"
	run -1 limen test -e ~/other/lib/code
}
