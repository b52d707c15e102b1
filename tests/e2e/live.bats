#!/usr/bin/env bats
# limen grant, and who may use it.
# shellcheck disable=SC2088,SC2016 # the resident expands ~ and $

load helpers
load network/world
load live/resident

from_host() {
	socat -u "TCP:127.0.0.1:$1" - 2>/dev/null
}

each_kind() {
	mkdir -p ~/docs ~/out ~/.config/gh
	echo paper >~/docs/a
	echo plain >~/.config/plain
	echo KEY-MARKER >~/.config/gh/hosts.yml
	settle --network filter
	same "$(inside serve 3000)" ok

	same "$(inside echo site.test 7001)" no-such-name
	same "$(inside echo 127.0.0.1 7001)" ECONNREFUSED
	same "$(inside read '~/docs/a')" ENOENT
	same "$(inside write '~/out/new')" ENOENT
	run ! from_host 3000

	run -0 limen grant --net site.test:7001
	same "${lines[1]}" "  net site.test:7001"
	same "$(inside echo site.test 7001)" echoed
	same "$(inside echo other.test 7001)" no-such-name
	limen grant --host-port 7001 --publish 3000
	same "$(inside echo 127.0.0.1 7001)" echoed
	same "$(from_host 3000)" served
	limen grant --ro ../docs --ro ~/.config
	same "$(inside read '~/docs/a')" paper
	same "$(inside write '~/docs/a')" EROFS
	same "$(inside read '~/.config/plain')" plain
	same "$(inside read '~/.config/gh/hosts.yml')" EACCES
	limen grant --rw ~/out
	same "$(inside write '~/out/new')" ok
	same "$(<~/out/new)" written
	leave

	same "$(grants | cut -d ' ' -f 3- | paste -sd ,)" \
		"net site.test:7001,host-port 7001,publish 3000,ro ~/docs,ro ~/.config,rw ~/out"
	[[ $SENSOR != off ]] || return 0
	same "$(report '.runs[0].complete')" true
	same "$(report '.changes[].path')" "$HOME/out/new"
	same "$(findings | grep ^alert)" "alert denied read $HOME/.config/gh/hosts.yml"
	# shellcheck disable=SC2016 # a jq variable
	same "$(report --arg path ~/docs/a '.accesses[] | select(.target == $path)
		| "\(.verdict) \(.op) \(.rule.text), \(.rule.source)"' | sort)" \
		"allowed read ro ~/docs, limen grant
denied read home hidden, profile external
denied write ro ~/docs, limen grant"
}

@test "a host, two folders and two ports are refused, granted, and then work in the same process" {
	each_sensor each_kind
	fresh_home
	SENSOR=off each_kind
}

# bats test_tags=only:user
@test "a live grant gives what the same option gives at the start" {
	python3 "$BATS_TEST_DIRNAME/live/property.py" 1 12
}

@test "a grant above the project leaves it as it is, held writes and all" {
	mkdir -p ~/src/{app,lib}
	echo library >~/src/lib/code
	cd ~/src/app
	echo SECRET >.env
	git init -q
	settle --cwd overlay --hide .env
	same "$(inside write held)" ok
	limen grant --rw ~/src
	same "$(inside read ../lib/code)" library
	same "$(inside write ../lib/code)" ok
	same "$(inside read '~/src/app/held')" written
	same "$(inside write '~/src/app/later')" ok
	same "$(inside read '~/src/app/.env')" EACCES
	run -2 limen grant --rw .
	contains "$output" "would hide the writes that are held aside"
	leave
	same "$(ls)" ""
	contains "$(limen changes)" later
}

@test "a read-only folder that a process is in becomes writable, with its guards" {
	git init -q
	mkdir .limen
	echo SECRET >.env
	settle --cwd read --hide .env
	same "$(inside write new)" EROFS
	limen grant --rw .
	same "$(inside write new) $(inside read .env)" "ok EACCES"
	same "$(inside write .git/hooks/pre-commit) $(inside write .limen/config)" "EROFS EROFS"
	contains "$(inside sh 'mv .git moved')" busy
	leave

	# What stands in for ~/.ssh must go on covering it for whoever has the old home open.
	settle --profile local
	same "$(inside enter '~')" ok
	limen grant --rw ~
	same "$(inside write new) $(inside read .ssh/id_ed25519) $(inside read "$KEY")" "ok ENOENT ENOENT"
}

@test "a bad or impossible grant changes nothing, and says why" {
	mkdir -p ~/docs ~/planted ~/private
	echo paper | tee ~/docs/a ~/planted/a >~/private/a
	printf 'hide ~/private\n' >last.limen
	settle --network filter --net-deny ads.site.test --append-profile last.limen
	inside sh 'ln -s ~/.ssh link; ln -s /tmp ~/planted'
	refused() {
		run -2 limen grant --ro ~/docs --net site.test:7001 --publish 3000 "${@:2}"
		contains "$output" "$1"
		not_listening 3000
	}
	refused "does not exist" --ro ~/missing
	refused "create it first" --rw ~/missing
	refused "the host already uses that port" --publish 7001
	refused "cannot override 'net-deny ads.site.test'" --net ads.site.test
	refused "a link that a sandbox could have made" --ro link
	refused "the run has put a link or a file of its own" --ro ~/planted
	refused "is writable in this run" --ro .
	refused "would hide what the run has written" --ro ~
	refused "the root cannot be replaced" --rw /
	refused "'hide ~/private' (last.limen:1) outranks it" --ro ~/private
	refused "--hide only works at the start" --hide x
	refused "-p only works at the start" -p node
	refused "limen grant: " --net 'not a host'
	refused "limen grant: " --host-port 99999
	refused "no run '1999' is going on; these are:" 1999
	same "$(inside read '~/docs/a') $(inside echo site.test 7001)" "ENOENT no-such-name"
	limen grant --ro ~/docs --net site.test:7001 --publish 3000
	same "$(inside read '~/docs/a') $(inside echo site.test 7001)" "paper echoed"
	leave
	same "$(grants | wc -l)" 3

	settle --network off
	run -2 limen grant --net site.test
	contains "$output" "start limen again with --network filter"
	leave
	settle
	run -2 limen grant --net-deny site.test
	contains "$output" "shares the host's network"
	leave
	run -2 limen grant --ro ~/docs
	contains "$output" "no run of this project is going on"
}

# bats test_tags=only:user
@test "a grant brings in no rule of the project's that was never approved" {
	mkdir -p .limen ~/data
	echo 'rw ~/data/late' >.limen/config
	settle
	mkdir ~/data/late
	run -2 limen grant --ro ~/data
	contains "$output" "would bring in 'rw $HOME/data/late'"
	rmdir ~/data/late
	limen grant --ro ~/data
}

# bats test_tags=only:user
@test "a run with a secret keeps its certificates and its stand-in" {
	TOKEN=real-value-of-the-token settle --secret 'TOKEN site.test' --host minimal --ro "$RESIDENT"
	local look='echo $TOKEN; cksum /etc/ssl/certs/ca-certificates.crt' before
	before=$(inside sh "$look")
	limen grant --ro /etc --net other.test:7001
	same "$(inside sh "$look") $(inside echo other.test 7001)" "$before echoed"
	same "$(limen exec sh -c "$look" | paste -sd ' ')" "$before"
	lacks "$before" real-value
	limen grant --rw /etc/ssl
	limen grant --rw /etc
	same "$(inside sh "$look")" "$before"
	contains "$(limen why /etc/ssl/certs/ca-certificates.crt)" read-only
	leave

	TOKEN=real-value-of-the-token settle --secret 'TOKEN site.test' --hide /etc/ssl
	limen grant --ro /etc/ssl
	same "$(inside sh "${look#*;}")" "$(sh -c "${look#*;}")"
}

# bats test_tags=only:user
@test "what a grant makes writable is distrusted, kept for undo and watched, as at a start" {
	git init -q
	git config core.hooksPath .husky/_
	mkdir -p ~/granted/lib vendor .husky/_
	touch .husky/_/husky.sh
	echo SOURCE | tee vendor/code >~/granted/lib/app.rb
	settle --ro vendor --ro .husky --undo on
	limen grant --rw ~/granted --rw vendor --rw .husky
	inside sh 'rm vendor/code; echo x >.husky/_/pre-commit; ln -s ~/granted .venv; cd ~/granted;'\
' mkdir bin; touch pyvenv.cfg; ln -s /usr/bin/python3 bin/python'
	leave
	contains "$(findings)" "alert allowed write $PWD/.husky/_/pre-commit"
	limen undo last vendor/code
	same "$(<vendor/code)" SOURCE
	run ! limen cat ~/granted/lib/app.rb
	rm -r ~/.local/state/limen/.written
	same "$(limen -q cat ~/granted/lib/app.rb)" SOURCE
}

# bats test_tags=only:user
@test "net-deny holds at once, for open connections too" {
	settle --net '*.test:7001'
	same "$(inside hold other.test 7001) $(inside hold site.test 7001)" "echoed echoed"
	limen grant --net-deny other.test
	same "$(inside again) $(inside echo other.test 7001)" "echoed no-such-name"
	limen grant --net-deny site.test
	same "$(inside again)" ECONNRESET
}

# bats test_tags=only:user
@test "hints, why, reports, tighten and --save all know of a grant" {
	mkdir ~/docs
	echo paper >~/docs/a
	settle --network filter --hints on
	contains "$(inside sh 'cat ~/docs/a')" "the user can run \`limen grant --ro $HOME/docs/a\`"
	contains "$(inside sh 'curl -s site.test')" "\`limen grant --net site.test:80\`"
	same "$(inside read '~/docs/a')" ENOENT
	limen grant --ro ~/docs --net site.test:7001 --save
	same "$(<.limen/config)" $'ro ~/docs\nnet site.test:7001'
	contains "$(inside sh 'echo >~/docs/a')" "rule 'ro ~/docs' (limen grant)"
	: >"$BATS_TEST_TMPDIR/said"
	same "$(inside read '~/docs/missing') $(<"$BATS_TEST_TMPDIR/said")" "ENOENT "

	local asked='limen why --format json ~/docs/a site.test:7001 other.test:443 2>/dev/null'
	same "$(inside sh "$asked")" "$(sh -c "$asked" | paste -sd ' ')"
	contains "$(limen why ~/docs/a)" "ro ~/docs  [limen grant]"
	contains "$(limen why --config none ~/docs/a)" "hidden"
	same "$(inside read '~/docs/a') $(inside echo site.test 7001)" "paper echoed"
	leave

	limen verify
	contains "$(limen report)" "ro ~/docs"
	limen log | grep -E 'grant +net site.test:7001'
	same "$(report '.runs[0] | .grants[0].ms > 0')" true
	limen tighten -o tight.limen
	grep -x 'net site.test:7001' tight.limen
	same "$(limen -q --config none --policy tight.limen -- cat ~/docs/a)" paper
	same "$(limen -q -- cat ~/docs/a </dev/null)" paper
}

# bats test_tags=only:user
@test "--save approves only its own lines, and follows no link" {
	mkdir ~/docs ~/elsewhere
	settle
	inside sh 'ln -s ~/elsewhere .limen'
	run -1 limen grant --ro ~/docs --save
	contains "$output" "holds for this run, but is not saved"
	same "$(ls ~/elsewhere)" ""
	inside sh 'rm .limen; mkdir .limen; printf "ro ~/docs\nro ~/elsewhere" >.limen/config'
	limen grant --rw ~/docs --save
	same "$(<.limen/config)" $'rw ~/docs\nro ~/elsewhere'
	run -0 limen allow --list
	[[ $output == *Approved*"rw $HOME/docs"*Waiting*"ro $HOME/elsewhere"* ]]
}

# bats test_tags=only:user
@test "--save approves no place that the run has chosen" {
	mkdir -p ~/out/sub ~/private
	settle
	limen grant --rw ~/out --rw ~/private
	inside sh 'ln -s ~/private ~/out/link'
	run -2 limen grant --rw ~/out/link --save
	contains "$output" "a link that a sandbox could have made"

	# A full pipe holds it up between granting and saving, where it prints a note.
	local pipe status=0
	mkfifo ~/pipe
	exec {pipe}<>~/pipe
	dd if=/dev/zero of=~/pipe oflag=nonblock bs=4k 2>/dev/null || true
	start limen grant --rw ~/out/sub --save 2>~/pipe
	eventually grep -qsrF "rw ~/out/sub" ~/.local/state/limen/.runs
	inside sh 'rmdir ~/out/sub; ln -s ~/private ~/out/sub'
	head -c 8k <&"$pipe" >/dev/null
	wait $! || status=$?
	same "$status $(ls .limen)" "1 "
	lacks "$(limen allow --list)" private
}

# bats test_tags=only:user
@test "with several runs one has to be named, and a killed one is none" {
	mkdir ~/docs
	export XDG_STATE_HOME=$HOME/a-state-folder-whose-path-is-too-long/for-the-address/of-a-unix-socket
	settle
	local first=$RUN_PID id
	settle
	run -2 limen grant --ro ~/docs
	contains "${lines[0]}" "2 runs are going on; name one"
	id=$(cut -d ' ' -f 4 <<<"${lines[1]}")
	contains "$(limen grant "$id" --ro ~/docs)" "Granted to run $id"
	kill -KILL "$first"
	wait "$first" || true
	limen grant --ro ~/docs
}

knock() {
	limen -q "$@" python3 -IS "$BATS_TEST_DIRNAME/live/knock.py" "$SOCKET" ~/docs 2>&1
}

@test "nothing inside this or another sandbox can grant, attach or answer" {
	mkdir ~/docs
	echo paper >~/docs/a
	settle
	SOCKET=$(echo ~/.local/state/limen/.live/*)
	local script="python3 -IS $BATS_TEST_DIRNAME/live/knock.py $SOCKET ~/docs"

	same "$(inside sh "$script")" ENOENT
	for subcommand in 'grant --ro ~/docs' attach 'exec true'; do
		contains "$(inside sh "limen $subcommand")" "only the user can do that"
	done
	[[ $(knock --network on --profile local --) == @(ENOENT|EACCES) ]]
	[[ $(knock --rw ~ --) == @(ENOENT|EACCES) ]]
	same "$(knock --rw ~/.local/state/limen --)" refused
	same "$(knock --rw ~/.local/state/limen --socket "$SOCKET" --)" refused
	same "$(knock --rw ~/.local/state/limen --socket "$SOCKET" -- \
		real-bwrap --unshare-user --dev-bind / /)" refused
	# shellcheck disable=SC2086 # the words are meant
	same "$(real-bwrap --unshare-user --dev-bind / / sh -c "$script")" refused
	same "$(inside read '~/docs/a')" ENOENT

	same "$(sh -c "$script")" granted
	same "$(inside read '~/docs/a')" paper
}

# bats test_tags=only:user
@test "killing either side in mid-grant gives all of it, on record, or nothing" {
	mkdir -p ~/area/{1..12}/{a,b}
	settle --hide '~/area/*/*/secret'
	local round seen whole=0
	for round in {1..12}; do
		echo SECRET | tee ~/area/"$round"/{a,b}/{secret,open} >/dev/null
		timeout -s KILL "$((round == 12 ? 60 : 0)).$(printf %04d $((round ** 2 * 5)))" \
			limen grant --ro ~/area/"$round"/a --ro ~/area/"$round"/b >/dev/null || true
		# Grants are made in order, so after this one the other is settled.
		limen grant --ro /usr &>/dev/null
		seen=$(inside sh "cat ~/area/$round/[ab]/* 2>/dev/null")
		[[ ! $seen ]] || same "$seen" "SECRET SECRET"
		[[ ! $seen ]] || whole=$((whole + 1))
	done
	((whole > 0))
	limen grant --rw ~/area &>/dev/null 3>&- &
	kill -KILL "$RUN_PID"
	wait "$RUN_PID" $! || true
	run ! read -r -t 10 -u "$FROM_RUN"
	same "$status" 1
	same "$(grants | grep -c 'ro ~/area')" $((whole * 2))
}
