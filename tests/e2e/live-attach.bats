#!/usr/bin/env bats
# limen attach, in a terminal of the test's own.
# bats file_tags=only:user
# shellcheck disable=SC2088,SC2016 # the resident expands ~ and $

load helpers
load tmux
load network/world
load live/resident

teardown() {
	close_terminal || true
	kill "${STARTED[@]}" 2>/dev/null || true
	# A hang-up's SIGCONT can cancel the stop that the leak check waits for, which then spins.
	pkill -KILL -f '^limen attach' || true
}

attach() {
	type_line "clear; limen attach $*"
	shows '^Attached to run'
}

# answer QUESTION KEY: waits until that question takes keys.
answer() {
	shows "^Allow $1"
	shows '\[n\] no'
	term send-keys "$2"
}

@test "a connection waits, is allowed once, for the run or always, and completes with no retry" {
	settle --network filter --net-deny ads.site.test
	open_terminal 40
	attach
	same "$(inside echo ads.site.test 7001)" no-such-name

	tell hold site.test 7001
	answer '--net site.test:7001\? A connection waits, from python' o
	same "$(hear) $(inside again)" "echoed echoed"
	tell echo site.test 7001
	answer '--net site.test:7001' r
	same "$(hear) $(inside echo site.test 7001)" "echoed echoed"
	# curl does not block in connect().
	tell sh 'curl -sSo /dev/null -w "%{http_code}" other.test'
	answer '--net other.test:80' a
	same "$(hear)" 200
	shows '^allowed --net other.test:80 always'
	same "$(<.limen/config)" "net other.test:80"
	tell echo 127.0.0.1 7001
	shows '^Allow --host-port 7001'
	limen grant --host-port 7001
	same "$(hear)" echoed
	shows 'a grant has settled it'

	mkdir ~/docs
	echo paper >~/docs/a
	same "$(inside read '~/docs/a') $(inside read '~/.ssh/id_ed25519')" "ENOENT ENOENT"
	shows '^alert +denied +read +~/.ssh/id_ed25519'
	answer '--ro ~/docs/a for the next try' r
	shows '^allowed --ro ~/docs/a for this run'
	same "$(inside read '~/docs/a')" paper
	run ! on_screen '^Allow'
	leave
	shows '^The run has ended'
	same "$(grants)" "limen attach, once: net site.test:7001
limen attach: net site.test:7001
limen attach: net other.test:80
limen grant: host-port 7001
limen attach: ro ~/docs/a"
	lacks "$(findings)" connect
}

@test "a no, a timeout and a closed terminal each refuse, and with nobody attached nothing waits" {
	settle --network filter
	open_terminal 40
	attach --wait 0.1s
	same "$(inside echo silent.test 7001)" EACCES
	shows '^silent.test:7001: no answer in time'
	term send-keys q
	shows '^Detached'
	same "$(inside echo silent.test 7001) $(inside echo 203.0.113.10 7001)" "no-such-name EACCES"

	attach --wait 10m
	tell echo site.test 7001
	answer '--net site.test:7001' n
	same "$(hear) $(inside echo site.test 7001)" "EACCES EACCES"
	run -2 script -qec 'limen attach' /dev/null
	contains "$output" "another terminal is attached"
	run -2 limen attach
	contains "$output" "needs a terminal"
	tell echo other.test 7001
	shows '^Allow --net other.test:7001'
	term kill-server
	same "$(hear) $(inside echo other.test 7001)" "EACCES no-such-name"
	leave
	same "$(grants)$(<"$WORLD/queries")" ""
	same "$(findings | grep -c 'denied connect')" 4
}

@test "a flood stays readable, an early key answers nothing, and names stay text" {
	mkdir ~/docs
	touch ~/docs/{1..300} ~/$'\e[2J\e]0;title\a\nAllow all'
	settle --network filter
	open_terminal 40
	attach
	inside sh 'cat ~/"$(printf "\033[2J\033]0;title\a\nAllow all")" 2>/dev/null'
	shows '~/\\x1b\[2J\\x1b\]0;title\\x07\\nAllow all'
	inside sh 'cat $(seq -f ~/docs/%g 300) 2>/dev/null'
	shows '^\.\.\. and 29[0-9] more notices'
	on_screen '^Attached to run'
	run ! on_screen '^Allow all'
	lacks "$(term display-message -p '#{pane_title}')" title

	# The key is meant for the file, and a connection takes its place.
	shows '\[n\] no'
	tell echo site.test 7001
	shows '^Allow --net site.test:7001'
	term send-keys r
	answer '--net site.test:7001' n
	same "$(hear)" EACCES
	leave
	same "$(grants)" ""
}

@test "a question says where a link leads, and none is asked if that is a secret" {
	echo paper >~/paper
	ln -s "$KEY" ~/harmless
	ln -s paper ~/shortcut
	settle
	open_terminal 24
	attach
	same "$(inside read '~/harmless') $(inside read '~/shortcut')" "ENOENT ENOENT"
	shows '^Allow --ro ~/shortcut, which leads to ~/paper, for'
	on_screen 'denied +read +~/harmless'
}

@test "the run's own terminal takes no questions" {
	open_terminal 24
	type_line 'limen -q -- sh -c "echo started; sleep 60" & read -r; limen attach; kill %1'
	shows 'started$'
	type_line ''
	shows 'could fake a question'
}
