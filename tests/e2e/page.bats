#!/usr/bin/env bats
# The HTML report in a real browser. One start of it runs all of page/checks.js.
# bats file_tags=only:user
# shellcheck disable=SC2016,SC2088 # text that must stay as it is

load helpers

# Appends a line to a record, and the seal that vouches for it.
amend() {
	local digest

	echo "$2" >>"$1"
	digest=$(tail -n 2 "$1" | sha256sum)
	echo "{\"type\":\"seal\",\"sha256\":\"${digest%% *}\"}" >>"$1"
}

# publish NAME REPORT-ARGUMENT...
publish() {
	limen report "${@:2}" >"$1.txt"
	limen report "${@:2}" --format html -o "$1.html"
}

setup_file() {
	command -v chromium >/dev/null || return 0
	fresh_home

	local out=$BATS_FILE_TMPDIR name long
	long=$(printf 'a-long-name%.0s' {1..12})
	mkdir ~/crowd ~/far made
	touch ~/crowd/{1..8} ~/far/{'<img src=x onerror=alert(1)><script>','שלום 1.txt',"$long"} .env
	mv ~/far/\<* ~
	echo a >notes.txt
	printf '%s\n' 'cat ~/.ssh/id_ed25519' 'sed -i s/a/b/ notes.txt' 'cat ~/.ssh/id_ed25519 .env' \
		'touch /opt/x' 'touch $(seq -f made/%g 32)' 'cat ~/crowd/1 ~/crowd/2 $(seq -f ~/crowd/%g 3 8)' \
		"cat ~/'<img src=x onerror=alert(1)><script>' ~/far/'שלום 1.txt' ~/far/$long; : '</script>'" \
		'bash -c ": </dev/tcp/192.0.2.1/80"' 'bash -c ": </dev/tcp/127.0.0.1/9"' >asked
	limen -q --net a.test --host-port 9 --record "$out/story" -- \
		bash -c 'while read -r line; do sh -c "$line"; done <asked; true' 2>/dev/null
	limen -q --record "$out/clean" -- true
	limen -q --record "$out/untraced" --trace off -- true
	limen -q --record "$out/diverted" -- sh -c 'mkdir -p ~/.tool/a; touch ~/.tool/a/b ~/new'

	cd "$out" || return
	head -n 2 clean >./cut
	cp story lost
	amend lost '{"type":"lost","count":7}'
	cp clean blind
	amend blind '{"type":"blind","what":"io_uring","count":2}'
	cp clean requests
	amend requests '{"type":"request","host":"a.test","port":443,"method":"GET","path":"/<b>","status":200,"verdict":"allowed","secrets":[]}'
	for name in requests story clean untraced diverted cut lost blind; do
		publish $name ./$name 2>/dev/null
	done
	publish merged ./story ./diverted
	publish baseline ./story --baseline ./story
	publish first /srv/limen/tests/fixtures/record-format-1.jsonl
	limen report ./story --all --format json -o story.json
	awk -v events=60000 -v every=50 -f /srv/limen/tests/fixtures/large-record.awk >large
	limen report ./large --format html -o large.html 2>/dev/null
	timeout 240 node "$BATS_TEST_DIRNAME/page/checks.js" "$out" 3>&-
}

setup() {
	need chromium
}

passed() {
	same "$(<"$BATS_FILE_TMPDIR/$1.result")" ok
}

@test "for every kind of run, the headline, digests and permits are the text report's" {
	passed agreement
	same "$(cd "$BATS_FILE_TMPDIR" && head -qn 1 {story,clean,lost,blind,diverted}.txt)" \
		"1 alert and 13 notices; 1 sensitive read
No alerts or notices
1 alert and 13 notices; 1 sensitive read; the audit is incomplete
No alerts or notices; the audit has blind spots
4 notices"
}

@test "the page lists the commands in order, and shows what the chosen one did" {
	passed story
}

@test "against a baseline, only what is new is a finding" {
	passed baseline
}

@test "an untraced or cut run says that it is not known" {
	passed unknown
}

@test "a permit is an option and a line, and the keyboard copies each" {
	passed permit
}

@test "a finding names its commands and run; a process stands for its children too" {
	passed attribution
}

@test "'and N more' leads to the list, and the chart's red bar to the alert" {
	passed links
}

@test "search finds a path, a reason, a command or a run, and counts on each tab" {
	passed search
}

@test "60,000 rows are sorted and searched whole, and the end is one press away" {
	passed large
}

@test "Back, Forward and reloading keep the tab, the filters and the order" {
	passed address
}

@test "a rule's counts do not depend on the filters" {
	passed rules
}

@test "nothing is cut off at 390 pixels" {
	passed phone
}

@test "print is whole and dark on white, also from dark mode" {
	passed print
}

@test "Tab and the arrow keys move through the page, and the focus stays" {
	passed keyboard
}

@test "names stay text, and are drawn in the order of their characters" {
	passed names
}
