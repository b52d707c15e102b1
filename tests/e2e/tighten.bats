#!/usr/bin/env bats
# `limen tighten`: each test observes a job, tightens, and runs the job again under the result.
# shellcheck disable=SC2016,SC2088,SC2154 # the sandbox's shell expands these; bats sets stderr

load helpers

# Writes the policy to ~/tight and the account to ~/account.
tighten() {
	limen tighten -o ~/tight "$@" 2>~/account
}

tightly() {
	limen -q --config none --policy ~/tight "$@"
}

# The policy's lines that name the home, on one line.
home_lines() {
	grep '~/' ~/tight | paste -sd'|'
}

# Runs a job under the policy; it must pass, be refused nothing, and give the same policy again.
holds_for() {
	tightly "$@"
	same "$(findings)" ""
	same "$(limen tighten 2>/dev/null)" "$(<~/tight)"
}

@test "unused grants go, rw becomes ro, and folders narrow to the parts used" {
	mkdir -p ~/{unused,data/{in,other},out/{logs,old}}
	echo IN | tee ~/data/{in/a,in/b,other/c} ~/out/old/d ~/unused/e >/dev/null
	job=(-- sh -c 'cat ~/data/in/a ~/data/in/b >~/out/logs/today')
	limen --ro ~/unused --rw ~/data --rw ~/out "${job[@]}"
	tighten
	same "$(home_lines)" "rw ~/out/logs|ro ~/data/in"
	contains "$(<~/tight)" $'profile strict\ncwd read\n'
	contains "$(<~/tight)" "network off"
	grep 'ro ~/unused *dropped' ~/account
	holds_for "${job[@]}"
	for file in ~/{unused/e,data/other/c,out/old/d}; do
		run -1 tightly -- cat "$file"
	done
	run -1 tightly -- touch ~/data/in/a
}

@test "the policy works as .limen/config, and after the home and project move" {
	mkdir ~/data
	echo IN | tee ~/data/{a,b} >.env
	job=(-- sh -c 'cat ~/data/a >copy')
	limen --profile local --hide '**/.env' "${job[@]}"
	limen tighten -o .limen/config 2>/dev/null
	lacks "$(<.limen/config)" /home
	mkdir "$BATS_TEST_TMPDIR/moved"
	cp -a ~/data ~/project "$BATS_TEST_TMPDIR/moved"
	export HOME=$BATS_TEST_TMPDIR/moved
	cd ~/project
	rm copy
	limen --allow "${job[@]}"
	same "$(<copy)" IN
	run -1 limen --allow -- cat ~/data/b
	run -1 limen --allow -- cat .env
}

@test "a file made in the home and four read beside an untouched one widen nothing" {
	touch ~/{a,b,c,d,untouched}
	job=(-- sh -c 'cat ~/a ~/b ~/c ~/d; echo new >~/made')
	limen -q --rw ~ "${job[@]}"
	tighten
	same "$(home_lines)" "rw ~/made|ro ~/a|ro ~/b|ro ~/c|ro ~/d"
	holds_for "${job[@]}"
	run -1 tightly -- cat ~/untouched
}

@test "what a listing of the home or the root merely came across is not granted" {
	mkdir ~/empty
	touch ~/{read,diary}
	job=(-- sh -c 'ls -l / ~ >/dev/null; cat ~/read')
	limen -q --profile local "${job[@]}"
	tighten
	same "$(home_lines)" "ro ~/read"
	run -1 grep -E '^ro /[^/]*$' ~/tight
	tightly "${job[@]}"
	same "$(limen tighten 2>/dev/null)" "$(<~/tight)"

	limen -q --profile local -- sh -c 'ls -l ~; test -e ~/diary'
	tighten
	same "$(home_lines)" "ro ~/diary"
}

@test "too many files become their folder, and what else it holds is announced" {
	mkdir -p ~/tools/{lib,planted}
	touch ~/tools/lib/{{1..60},untouched} ~/tools/planted/file
	job=(-- sh -c 'for n in $(seq 60); do : <~/tools/lib/$n; done')
	limen --profile local "${job[@]}"
	tighten
	same "$(home_lines)" "ro ~/tools/lib"
	grep 'ro ~/tools/lib *also exposes untouched$' ~/account
	holds_for "${job[@]}"
}

@test "/proc/self, random names and a linked interpreter pass, and tighten to the same" {
	mkdir -p ~/{bin,scratch,shells/v1/{bin,planted}}
	cp /bin/sh ~/shells/v1/bin/real
	ln -s v1 ~/shells/current
	ln -s ../shells/current/bin/real ~/bin/shell
	printf '#!%s\n%s\n' ~/bin/shell 'set -e; cat /proc/self/status /proc/$$/stat >"$(mktemp)"
		rm "$(mktemp -p ~/scratch)" "$(mktemp -p .)"' >job
	chmod +x job
	for sensor in shim seccomp auto; do
		limen --trace $sensor --profile local --rw ~/scratch -- ./job
		tighten
		holds_for --trace $sensor -- ./job
		run -2 tightly -- ls ~/shells/v1/planted
	done
}

@test "a link that was followed to a refusal does not grant its target" {
	mkdir ~/data ~/private
	touch ~/data/{a,b} ~/private/x
	ln -s ~/private ~/data/link
	limen -q --ro ~/data -- sh -c 'cat ~/data/link/x; cat ~/data/a' 2>/dev/null
	tighten
	same "$(home_lines)" "ro ~/data/a"
}

@test "a rename between two folders still works" {
	mkdir -p ~/site/{{draft,live},other} ~/site/other/x
	job=(-- perl -e 'open F, ">", $ARGV[0] or die; rename $ARGV[0], $ARGV[1] or die $!' ~/site/{draft,live}/page)
	limen --rw ~/site "${job[@]}"
	tighten
	holds_for "${job[@]}"
	grep 'rw ~/site *also exposes other/' ~/account
}

@test "restrictions, variables and settings carry over; an unused module does not" {
	mkdir .limen conf
	install -D /dev/null ~/.config/git/ignore
	printf '%s\n' 'ro conf' 'env MODE=fast' 'timeout 5m' >.limen/config
	job=(-- sh -c 'echo "$MODE $TOKEN" >out')
	export TOKEN=dummy-token
	limen --allow --env TOKEN --env ONCE=dummy-value "${job[@]}"
	tighten
	for line in 'ro conf' 'env MODE=fast' 'env TOKEN' 'timeout 5m' 'drop git'; do
		grep -x "$line" ~/tight
	done
	lacks "$(cat ~/tight ~/account)" dummy-
	grep 'unless you add =VALUE: ONCE' ~/account
	holds_for "${job[@]}"
	same "$(<out)" "fast dummy-token"

	limen --allow -- cat ~/.config/git/ignore
	tighten
	grep -x 'use git' ~/tight
}

@test "a build that was up to date gives a read-only project, and a word of warning" {
	need make
	printf 'out:\n\ttouch out\n' >Makefile
	limen -- make
	tighten
	grep -x 'cwd write' ~/tight
	lacks "$(<~/account)" "clean checkout"
	limen -- make
	tighten
	grep -x 'cwd read' ~/tight
	contains "$(<~/account)" "add a run from a clean checkout"
}

@test "several runs add up" {
	touch ~/{a,b,c}
	limen --profile local -- cat ~/a
	limen --profile local -- cp ~/b .
	tighten --since 1h
	same "$(home_lines)" "ro ~/a|ro ~/b"
	grep -x 'cwd write' ~/tight
}

@test "addresses alone leave the network as it is" {
	run limen -- bash -c ': </dev/tcp/127.0.0.1/9'
	tighten
	grep -x 'network on' ~/tight
	contains "$(<~/account)" "--net '*'"
}

@test "--add-denied proposes the narrowest grants, and leaves alerts and hides to the user" {
	mkdir ~/docs
	touch ~/docs/{a,b} hidden
	job=(-- sh -c 'cat ~/.ssh/id_ed25519 hidden; touch /etc/x; echo >>~/.bashrc; cat ~/docs/a')
	run -1 limen --hide hidden "${job[@]}"
	tighten
	same "$(home_lines)" ""
	tighten --add-denied
	same "$(home_lines)" "ro ~/docs/a"
	lacks "$(<~/tight)" "rw /etc"
	for left in '~/.ssh/id_ed25519: an alert' '~/.bashrc: an alert' 'hidden: a rule' '/etc/x: the grant'; do
		contains "$(<~/account)" "$left"
	done
	run -0 tightly "${job[@]}"
	lacks "$output" KEY-MARKER
}

@test "a run that was cut short or lost events is said so, and overwrites nothing" {
	limen --record ~/whole -- true
	grep -v '"type":"end"' ~/whole >~/cut
	sed '2i{"type":"lost","count":7}' ~/whole >~/lossy
	echo 'ro ~/mine' >~/tight
	for case in "cut:cut short" "lossy:7 events were lost"; do
		run -2 limen tighten ~/"${case%:*}" -o ~/tight
		contains "$output" "${case#*:}"
		same "$(<~/tight)" 'ro ~/mine'
		run --separate-stderr -1 limen tighten ~/"${case%:*}"
		contains "${lines[0]}" "# INCOMPLETE"
	done
	tighten ~/whole
	contains "$(<~/tight)" "profile strict"
	limen --trace off -- true
	run -2 limen tighten
	contains "$output" "was not traced"
}

@test "odd names stay one operand each" {
	mkdir ~/odd
	names=($'a\nrw ~' $'\e[31m' '<script>' '$HOME' ' #x' $'\xff' '*' "it's" '"\n')
	names=("${names[@]/#/$HOME/odd/}")
	touch "${names[@]}" ~/odd/untouched
	limen --ro ~/odd -- cat "${names[@]}"
	tighten
	same "$(grep -c '~/odd' ~/tight)" "${#names[@]}"
	LC_ALL=C run -1 grep '[^[:print:]]' ~/tight ~/account
	holds_for -- cat "${names[@]}"
	run -1 tightly -- cat ~/odd/untouched
}
