#!/usr/bin/env bats
# Finding, following, comparing and checking records, whole or not.
# shellcheck disable=SC2016,SC2088,SC2154 # the sandbox's shell expands these; bats sets stderr

load helpers

FIXTURE=$BATS_TEST_DIRNAME/../fixtures/record-format-1.jsonl
STORE=$HOME/.local/state/limen/.runs

last_command() {
	limen report "$@" --format json | jq -r '[.runs[].command[-1]] | join(" ")'
}

listed() {
	limen runs "$@" --format json | jq -r '[.runs[].command[-1]] | join(" ")'
}

# Puts the fixture in the store as a run of this project from long ago.
store_old_run() {
	mkdir -p "$STORE"
	jq -c 'if .format then .id = "20200101-000000-0000" | .started = "2020-01-01T00:00:00.000Z"
		| .command = ["old"] else . end' "$FIXTURE" >"$STORE/20200101-000000-0000.jsonl"
}

@test "a record of format 1 from another machine opens" {
	limen verify "$FIXTURE"
	run -0 limen report "$FIXTURE"
	contains "$output" " complete, sensor"
	contains "$output" "denied   read    ~/.ssh/id_ed25519  by cat, 3 times"
	contains "$(limen tighten "$FIXTURE" 2>/dev/null)" "profile strict"
}

@test "last is this project's newest run, else the newest of all" {
	run -2 limen report
	contains "$output" "no run is recorded yet"
	mkdir ~/other ~/unused .limen sub
	limen -- true one
	limen -- true two
	(cd ~/other && limen -- true three)
	same "$(last_command)" two
	same "$(cd sub && last_command last)" two
	same "$(cd ~/unused && last_command)" three
	same "$(listed)" "three two one"
}

@test "a run is named by its id, a unique prefix or a file" {
	store_old_run
	limen -- true one
	limen -- true two
	id=$(report '.runs[0].id')
	echo planted >"$id"
	same "$(last_command "$id" 2020 "$id")" "two old"
	same "$(last_command "$STORE/$id.jsonl")" two
	run -2 limen report 2
	contains "$output" "3 runs start with '2'"
	run -2 limen report 1999
	contains "$output" "no run or file is named '1999'"
}

@test "a stored file that cannot be read is not passed over in silence" {
	limen -- true
	: >"$STORE/29990101-000000-0000.jsonl"
	for command in report runs; do
		run -0 limen $command
		contains "$output" "29990101-000000-0000.jsonl' is empty"
	done
}

@test "--since, --agent and --touched select runs" {
	store_old_run
	mkdir docs
	limen --agent ann -- touch docs/one
	limen --agent bob -- touch docs-two
	same "$(last_command --since 1h)" "docs/one docs-two"
	same "$(last_command --agent ann)" docs/one
	same "$(listed --touched docs)" docs/one
	same "$(listed --touched /home/ci/.ssh)" old
	same "$(listed --touched example.test)" old
	same "$(listed --touched example.te)" ""
	run -2 limen report --agent eve
	run -2 limen runs --since soon
}

@test "--prune removes old records, but no newer one and none in use" {
	store_old_run
	limen -- true new
	run -0 flock "$STORE/20200101-000000-0000.jsonl" limen runs --prune 30d
	same "$output" "removed 0 runs"
	run -0 limen runs --prune 30d
	same "$output" "removed 1 run"
	same "$(listed)" new
}

@test "--prune dates an empty, cut or foreign file by its time, and spares changes that wait" {
	limen -q --cwd overlay -- touch waiting
	waiting=$(echo "$STORE"/*)
	: >"$waiting"
	touch "$STORE"/{empty,new,locked}.jsonl
	head -c 40 "$FIXTURE" >"$STORE/cut.jsonl"
	echo text >"$STORE/foreign.jsonl"
	touch -d 2020-01-01 "$STORE"/{empty,locked,cut,foreign}.jsonl "$waiting"
	run -0 flock "$STORE/locked.jsonl" limen runs --prune 30d
	contains "$output" "apply or discard its changes first"
	contains "$output" "removed 3 runs"
	same "$(cd "$STORE" && echo *)" "${waiting##*/} locked.jsonl new.jsonl"
}

@test "a record goes when it has outlived the present keep-records and its own; format 1 stays" {
	# store NAME DAYS FORMAT [PERIOD]
	store() {
		local id
		id=$(date -ud "-$2 days" +%Y%m%d-%H%M%S)-$1
		jq -cn --arg id "$id" --arg at "$(date -ud "-$2 days" +%FT%TZ)" --arg period "${4-}" \
			"{format: $3"', type: "run", id: $id, started: $at, policy: {settings:
			(if $period == "" then {} else {"keep-records": $period} end)}}' >"$STORE/$id.jsonl"
	}
	# Prints what is left after a run, as if a day had passed.
	left_by() {
		touch -d '-25 hours' "$STORE/.swept"
		limen -q "$@" -- true
		find "$STORE" -name '*-x*' | sed 's/.*-x//; s/.jsonl//' | sort | xargs
	}

	limen -q --keep-records 7d -- true
	same "$(head -1 "$STORE"/*.jsonl | jq -r '.policy.settings["keep-records"]')" 7d
	store xfirst 900 1
	store xforever 900 2 forever
	store xold 91 2
	store xshort 40 2 7d
	store xyoung 89 2
	same "$(left_by --keep-records forever)" "first forever old short young"
	same "$(left_by --hermetic)" "first forever old short young"
	same "$(left_by)" "first forever short young"
	limen -q --keep-records 1d -- true # on the same day
	ls "$STORE"/*xshort*
	same "$(left_by --keep-records 1d)" "first forever young"
	run -125 limen --keep-records 0d -- true
	contains "$output" "such as 30d, or forever"
}

@test "log --follow prints events while the run goes, and ends with it" {
	mkfifo go
	limen -q -- sh -c 'cat ~/.ssh/id_ed25519; read -r _ <go; touch late' 2>/dev/null 3>&- &
	eventually limen report
	contains "$(limen report)" "the run is still going"
	limen log --follow >~/log 3>&- &
	follower=$!
	eventually grep -q 'denied *read *~/.ssh/id_ed25519' ~/log
	lacks "$(<~/log)" project/late
	echo >go
	wait $follower
	contains "$(<~/log)" "~/project/late"
	contains "$(tail -1 ~/log)" "exit 0"
}

@test "diff is blind to pids, temporary names and the project's place" {
	job='cat /proc/self/status /proc/$$/stat >/dev/null; rm "$(mktemp)" "$(mktemp -p . XXXXXX)"
		mktemp -p /etc; echo >out; cat "$@" /dev/null'
	mkdir -p ~/deep/other
	limen -q --record ~/one -- sh -c "$job" 2>/dev/null
	cd ~/deep/other
	limen -q --record ~/two -- sh -c "(:); (:); $job" 2>/dev/null
	run -1 limen -q --record ~/three -- sh -c "$job" sh "$KEY"
	run -0 limen diff ~/one ~/two
	run -1 limen diff ~/one ~/three
	same "${lines[*]:1}" "+ denied   read    ~/.ssh/id_ed25519  by cat (alert)"
	same "$(limen diff ~/three ~/one --format json | jq -c '[.removed[].shape, .added]')" \
		'["~/.ssh/id_ed25519",[]]'
}

@test "verify finds a changed, removed, added or missing line" {
	run -0 limen verify "$FIXTURE"
	contains "$output" "not a signature"
	for edit in 's/"denied"/"allowed"/' 3d '$a{"type":"lost","count":0}' '$d' 's/$/\r/'; do
		sed "$edit" "$FIXTURE" >edited
		run -1 limen verify edited
		lacks "$output" intact
	done
}

@test "a cut, damaged or newer record says so, shows the rest and fails the gate" {
	head -c -150 "$FIXTURE" | grep -v '"type":"end"' >cut.jsonl
	sed '3s/.*/\x00garbage/' "$FIXTURE" >damaged.jsonl
	sed '1s/"format":1/"format":3/' "$FIXTURE" >newer.jsonl
	sed '1s/.\{20\}$//' "$FIXTURE" >headless.jsonl
	for case in "cut:cut short" "damaged:line 3 " "newer:upgrade limen" "headless:line 1 "; do
		run -0 limen report "${case%:*}.jsonl"
		contains "$output" "${case#*:}"
		contains "$output" .ssh/id_ed25519
		run --separate-stderr -1 limen report "${case%:*}.jsonl" --format json \
			--fail-on alert --baseline "$FIXTURE"
		same "$(jq '.runs[0].complete' <<<"$output")" false
		contains "$stderr" "${case#*:}"
	done
}

@test "a foreign file is named, and the records beside it are still shown" {
	: >empty
	gzip <"$FIXTURE" >packed
	limen report "$FIXTURE" --format json | jq -c . >report.json
	for file in empty packed report.json /etc/passwd /dev/zero /etc; do
		run --separate-stderr -2 limen report "$file" "$FIXTURE"
		contains "$stderr" "'$file'"
		contains "$output" "~/.ssh/id_ed25519"
	done
}

@test "a record reads the same from a pipe, or with a BOM and CRLF" {
	expected=$(limen report --all "$FIXTURE")
	same "$(limen report --all <(cat "$FIXTURE"))" "$expected"
	sed '1s/^/\xef\xbb\xbf/; s/$/\r/' "$FIXTURE" >windows
	same "$(limen report --all windows)" "$expected"
}
