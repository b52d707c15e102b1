#!/usr/bin/env bats
# The permits that a report prints work together as printed, and are no wider than they must be.
# policy_property.py tries single permits under random policies.
# bats file_tags=only:user
# shellcheck disable=SC2016,SC2088 # the sandbox's shell expands these

load helpers
load network/world

# usage: permits OPTIONS JOB EXPECTED
# The job must then succeed with no finding, under the permits and the options that they leave.
permits() {
	local options=$1 text printed

	echo "--- $1: $2"
	rm -rf ~/{src,docs} sub
	mkdir -p ~/src/a/b ~/docs sub
	touch ~/docs/{1..8} sub/{1..7}.txt
	eval "limen -q $options -- bash -c \"\$2\"" || true
	text=$(limen report)
	printed=$(sed -n 's/^ *permit  //p' <<<"$text" | awk '!seen[$0]++' | paste -sd ' ')
	same "$printed" "$3"
	[[ $text != *"in place of ${1//\'/}"$'\n'* ]] || options=
	eval "limen --fail-on notice $options $printed -- bash -c \"\$2\""
}

@test "a refused name gets the port that its command line gives, and else every port" {
	echo url=other.test:8080 >address
	permits '--net site.test' 'curl -sf http://other.test:8080/' '--net other.test:8080'
	permits '--net site.test' 'curl -sf --cacert cert.pem https://other.test' '--net other.test:443'
	permits '--net site.test' ': </dev/tcp/other.test/8080' '--net other.test:8080'
	permits '--net site.test' 'curl -sf site.test:8080' '--net site.test:8080'
	permits '--network off' 'curl -sf other.test:8080' '--network filter --net other.test:8080'
	permits '--net site.test' 'curl -sf other.test:80; curl -sf other.test:8080' "--net other.test:'*'"
	permits '--net site.test' 'curl -sf other.test:80; curl -sfK address' "--net other.test:'*'"
	permits '--net site.test' 'curl -sf -e another.test:80 -K address' "--net other.test:'*'"
}

@test "a refused write gets its own file or folder, and a look at the same path adds nothing" {
	permits '' 'mkdir -p ~/src/a/b; touch ~/src/a/b/{1..7}' '--rw ~/src/a/b'
	ls ~/src/a/b/7
	permits '' 'mkdir -p ~/src/a/b/c/d; touch ~/src/a/b/c/d/f' '$(mkdir -p ~/src/a/b/c) --rw ~/src/a/b/c'
	permits '--home read' 'touch ~/src/a/b/f' '--rw ~/src/a/b'
	permits '' 'ls ~/src/a; : >~/src/a/f' '--rw ~/src/a'
	permits '' 'rm ~/docs/1' '--rw ~/docs'
	permits '' 'ls ~/src/a; mkdir -p ~/src/a; : >~/src/a/f' '--rw ~/src/a'
	permits '' 'for n in 1 2 3 4; do : >>~/docs/$n; done' '--rw ~/docs/1 --rw ~/docs/2 --rw ~/docs/3 --rw ~/docs/4'
	permits '' 'cat ~/docs/{2..8}; : >>~/docs/1' '--ro ~/docs --rw ~/docs/1'
}

@test "a look at a folder on the way does not open that folder" {
	permits '' 'cd ~/src/a/b' '--ro ~/src/a/b'
	permits '' '[[ -d ~/docs ]]; : <~/docs/1' '--ro ~/docs/1'
	limen -q -- bash -c '[[ -d ~/docs ]]; : <~/docs/1; true'
	same "$(report '.accesses[].permit.option | values')" $'--ro ~/docs/1\n--ro ~/docs/1'
	permits '' 'cd ~/src/a/b; : >~/src/a/b/f' '--rw ~/src/a/b'
	permits '' 'ls ~/docs; cat ~/docs/1' '--ro ~/docs --ro ~/docs/1'
}

@test "a permit says which option it takes the place of" {
	permits '--ro sub' 'touch sub/new' '--rw ~/project/sub'
	permits '--cwd read' 'touch sub/new' '--cwd write'
	permits '--hide sub' 'cat sub/{1..7}.txt' '--ro ~/project/sub'
	permits "--hide 'sub/*.txt'" 'cat sub/1.txt' '--ro ~/project/sub/1.txt'
	permits '--ro ~/docs/1' 'rm -f ~/docs/1' '--rw ~/docs'
	permits '--ro sub' ': >>sub/1.txt' '--rw ~/project/sub/1.txt'
	limen -q --ro sub -- touch sub/1.txt || true
	lacks "$(limen report)" "in place of"
}
