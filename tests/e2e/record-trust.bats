#!/usr/bin/env bats
# Records that were edited, that would hold a secret, that grow without end or lie where a run writes.
# shellcheck disable=SC2016,SC2088,SC2154 # the sandbox's shell expands these; bats sets stderr
load helpers

STORE=$HOME/.local/state/limen/.runs

# Writes a record's seals afresh, as anyone who can write the file can.
reseal() {
	python3 -c 'import hashlib, sys
text = b"".join(line for line in sys.stdin.buffer if not line.startswith(b"{\"type\":\"seal\""))
seal = b"{\"type\":\"seal\",\"sha256\":\"%s\"}\n" % hashlib.sha256(text).hexdigest().encode()
sys.stdout.buffer.write(text + seal)'
}

record_an_alert() {
	limen -q --hermetic --record ~/whole -- sh -c 'cat $0 2>/dev/null; true' "$KEY"
	run -1 limen report ~/whole --fail-on alert
}

@test "an edit of any kind makes the audit incomplete and fails the gate" {
	record_an_alert
	for edit in '' '/"level":"alert"/d' '3{h;d};4G' '$a{"type":"note"}' '/"type":"seal"/d' '$d' \
		's/\("seal"\),"sha256":"[0-9a-f]*"/\1/' '/"type":"end"/,$d' '1s/"default"\|"none"/"other"/'; do
		echo "edit: $edit"
		sed -e 's/"level":"alert"/"level":"routine"/' ~/whole >~/softened
		if [[ $edit ]]; then sed "$edit" ~/whole; else cat ~/softened; fi >~/edited
		run -1 cmp -s ~/whole ~/edited
		run -1 limen report ~/edited --fail-on alert
		contains "$output" "Audit    incomplete"
		run -1 limen verify ~/edited
	done
}

@test "every command that reads an edited record says so" {
	record_an_alert
	mkdir -p "$STORE"
	edited=$STORE/20200101-000000-0000.jsonl
	sed 's/"level":"alert"/"level":"routine"/' ~/whole >"$edited"
	for format in text json html sarif; do
		run --separate-stderr -1 limen report "$edited" --format $format --fail-on alert
		contains "$output" "hash chain is broken"
		lacks "$(limen report ~/whole --format $format)" "hash chain is broken"
	done
	for case in "0 log" "1 tighten" "1 replay --allow" "1 diff $edited" "2 report $HOME/whole --baseline"; do
		read -ra words <<<"$case"
		run "-${words[0]}" limen "${words[@]:1}" "$edited"
		contains "$output" "hash chain is broken"
		words=("${words[@]/$edited/$HOME/whole}")
		run -0 limen "${words[@]:1}" ~/whole
	done
	contains "$(limen runs)" "(audit incomplete)"
	run -125 limen --fail-on alert --baseline "$edited" -- touch ran
	[[ ! -e ran ]]
}

@test "converted line ends alone leave the audit complete" {
	record_an_alert
	sed '1s/^/\xef\xbb\xbf/; s/$/\r/' ~/whole >~/windows
	printf %s "$(<~/whole)" >~/trimmed
	for copy in ~/windows ~/trimmed; do
		run -0 limen report "$copy" --fail-on any --baseline "$copy"
		contains "$output" "Audit    complete"
		run -1 limen verify "$copy"
		contains "$output" "the text is as it was sealed"
	done
	sed -i 's/"level":"alert"/"level":"routine"/' ~/windows
	run -1 limen report ~/windows --fail-on alert
}

value_is_left_out() {
	export TOKEN=Marker-0123 ODD_KEY=$'marker"\\\t\xff\xc3\xa9' SLASH_KEY=marker-one//marker-two
	echo 'FROM_FILE=marker-in-a-file' >~/variables
	mkdir "in-$TOKEN" ~/"ro-$TOKEN"
	touch ~/"hidden-$TOKEN"
	cd "in-$TOKEN" || return
	run -0 limen --trace "$SENSOR" --hermetic --hints off --network filter --env TOKEN --env ODD_KEY \
		--env SLASH_KEY --env-file ~/variables --ro ~/"ro-$TOKEN" --clock 2020-01-01 \
		--record ~/record -- bash -c 'exec 2>/dev/null
		touch f-$TOKEN "o-$ODD_KEY" e-$FROM_FILE /etc/$TOKEN; mkdir -p $SLASH_KEY; ln -s $TOKEN link
		cp /sbin/ldconfig p-$TOKEN; ./p-$TOKEN --version >/dev/null; getent hosts $TOKEN.test
		python3 -c "import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])" /tmp/s-$TOKEN
		cat $0/hidden-$TOKEN; true' "$HOME"
	contains "$output" "/etc/***"
	lacks "$(grep -v 'clock could not' <<<"${output,,}")" marker
	same "$(grep -aio '.\{0,60\}marker' ~/record)" ""
	for name in 'f-***"' 'o-***"' 'e-***"' 'p-***"' '"link":"***"' '"***.test' 's-***"' 'ro-***"'; do
		grep -qF "$name" ~/record
	done
	limen verify ~/record
	same "$(limen report ~/record --format json | jq '.accesses[] | select(.target == "/etc/***").permit')" null
}

@test "a passed value is in no line of the record, whatever is named after it" {
	each_sensor value_is_left_out
}

# bats test_tags=only:user
@test "nor is it in the name of a branch" {
	git init -q
	git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m first
	TOKEN=marker-0123 limen -q --env TOKEN --record ~/record -- sh -c 'git branch "b-$TOKEN"'
	same "$(jq -r 'select(.type == "branch").name' ~/record)" 'b-***'
	lacks "$(<~/record)" marker
}

@test "common values and paths leave the record's names alone" {
	mkdir -p ~/tools/python-environment
	touch production.json ~/tools/python-environment/f
	libc=$(realpath "$(ldd /bin/cat | grep -o '/[^ ]*libc\.so[^ ]*')")
	folder=${libc%/*}
	ONE=1 MODE=production KIND=external TRIPLE=${folder##*/} VENV=~/tools/python-environment \
		NAME=python-environment limen --env-all on --env PATH --ro ~/tools -- \
		cat production.json ~/tools/python-environment/f
	targets=$(report '.accesses[].target')
	contains "$targets" "$PWD/production.json"
	contains "$targets" "$libc"
	contains "$targets" "tools/***/f"
	VENV=~/tools/python-environment NAME=python-environment limen --env VENV --env NAME \
		--ro ~/tools/python-environment -- cat ~/tools/python-environment/f
	contains "$(report '.accesses[].target')" ~/tools/python-environment/f
	run -0 limen tighten
}

@test "tighten and replay do not take a blanked name for a real one" {
	export TOKEN=marker-0123
	mkdir -p ~/data/{"$TOKEN",'***'}
	touch ~/data/{"$TOKEN",'***'}/f
	limen --hermetic --env TOKEN -- sh -c 'touch f-$TOKEN /tmp/$TOKEN'
	run -0 limen replay
	run -0 limen tighten

	limen -q --env TOKEN --ro ~/data --hide "x-$TOKEN" --network off -- \
		sh -c 'cat ~/data/$TOKEN/f; touch /etc/$TOKEN; true' 2>/dev/null
	run --separate-stderr -1 limen tighten --add-denied
	contains "$stderr" "~/data/***/f held a variable's value"
	contains "$output" "# INCOMPLETE"
	same "$(grep '^[^#]*\(\*\*\*\|data\|rw /etc\)' <<<"$output")" ""
	run -2 limen replay
	contains "$output" "held a variable's value"
}

# bats test_tags=only:user
@test "a flood stops at the record's limit, the run goes on, and no alert is lost unnoticed" {
	# Six bytes in the record for each of these, so that few calls fill it. The flood goes to and
	# fro, since a folder that two accesses in a row share is written once.
	deep=$(python3 -c 'print("/".join(["\1" * 250] * 15))')
	mkdir -p {0,1}/"$deep" ~/.ssh/{0,1}/"$deep"
	run -123 limen --fail-on alert --hints off --record ~/record -- sh -c '
		flood() { python3 -c "import os, sys
for n in range(int(sys.argv[2])):
    try: os.close(os.open(sys.argv[1] % (n % 2) + str(n), os.O_CREAT | os.O_WRONLY))
    except OSError: pass" "$@"; }
		exec 2>/dev/null
		flood "%d/$0/" 24000; cat ~/.ssh/id_ed25519; flood ~/.ssh/"%d/$0/" 2500; touch finished' "$deep"
	[[ -e finished ]]
	(($(stat -c %s ~/record) <= 512 << 20))
	[[ $output =~ "limit of 512 MiB; left out: "[1-9][0-9]*" alerts" ]]
	contains "$output" "cat tried to read ~/.ssh/id_ed25519"
	contains "$(tail -n 2 ~/record)" '"type":"end"'
	contains "$(limen verify ~/record)" intact
	rm ~/record
}

@test "a pipe planted at a record, a baseline or -o is refused at once" {
	limen -q --record ~/record -- sh -c 'mkfifo pipe; ln -s pipe link; ln -s /dev/stdin input'
	mkfifo ~/open
	exec 8<>~/open
	for file in pipe link input; do
		for command in report log verify tighten replay "diff $HOME/record" "report $HOME/record --baseline"; do
			# shellcheck disable=SC2086 # several words
			run -2 timeout 10 limen $command ./$file <&8
			contains "$output" "not a regular file"
		done
		run -125 timeout 10 limen --fail-on any --baseline $file -- true <&8
		run -125 timeout 10 limen --record $file -- true <&8
	done
	for command in report tighten; do
		run -2 timeout 10 limen $command ~/record -o pipe
		contains "$output" "named pipe"
	done
	contains "$(limen report /dev/stdin < <(cat ~/record))" " complete"
	contains "$(limen report ~/record -o /dev/stdout | cat)" Audit
	contains "$(limen report ~/record -o >(cat))" Audit
}

@test "a link planted on the way to --record or -o redirects nothing" {
	mkdir ~/elsewhere
	limen -q --record ~/record -- sh -c 'ln -s ~/elsewhere out; ln -s ~/elsewhere .limen
		touch first; ln first second'
	run -2 limen report ~/record -o out/report
	contains "$output" "if you mean $HOME/elsewhere/report, name that"
	run -2 limen tighten ~/record -o .limen/config
	rm .limen
	run -125 limen --record out/record -- true
	run -2 limen replay --allow --record out/record ~/record
	same "$(ls -A ~/elsewhere)" ""
	run -125 limen --record first -- sh -c 'echo forged >>second'
	contains "$output" "hard link"

	ln -s elsewhere ~/mine
	limen --record ~/mine/record -- true
	limen report ~/record -o ~/mine/report
	same "$(ls ~/elsewhere)" $'record\nreport'
}

@test "a link into the store does not lend a stored run's grants to a replay" {
	limen -q --network off --ro "$KEY" -- cat "$KEY"
	stored=$(echo "$STORE"/*)
	limen -q -- ln -s "$stored" baseline.jsonl
	run -2 limen replay baseline.jsonl
	lacks "$output" KEY-MARKER
	run -0 limen replay "$stored"
	contains "$output" KEY-MARKER
}

@test "no field of a well-sealed record makes a reader run or write anything" {
	limen -q --hermetic --record ~/record -- sh -c 'cat $0 2>/dev/null; touch made' "$KEY"
	install /dev/stdin ~/planted <<<$'#!/bin/sh\ntouch ~/fired'
	mkdir ~/victim
	before=$(find ~ -path ~/.cache -prune -o -print | sort)
	for text in "$HOME/planted" "\$($HOME/planted)" "$HOME/victim" ../../../../victim/f; do
		for field in .id .cwd .project .home .agent .sensor '.command[]?' .exe .target .path \
			'.policy?.directives[]?.operand' '.policy?.rules[]?[]' '.policy?.regions[]?.path'; do
			jq -c --arg text "$text" "($field | strings) = \$text" ~/record | reseal >/tmp/forged
			for command in report "diff $HOME/record" tighten verify replay; do
				# shellcheck disable=SC2086 # several words
				run limen $command /tmp/forged
				((status <= 2))
				[[ $command != verify ]] || contains "$output" intact
				lacks "$output" KEY-MARKER
			done
		done
	done
	same "$(find ~ -path ~/.cache -prune -o -path ~/.local -prune -o -print | sort)" \
		"$(grep -v "^$HOME/.local" <<<"$before")"
}
