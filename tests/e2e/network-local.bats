#!/usr/bin/env bats
# Loopback on both sides, and Unix sockets.

load helpers
load network/world

serve_unix() {
	start socat "$1,fork" SYSTEM:true
	eventually socat -u /dev/null "${1/LISTEN/CONNECT}" 2>/dev/null
}

@test "host-port opens one of the host's servers; the other is refused, logged and never touched" {
	run -0 client --network off --host-port 7001 -- echo-bulk localhost:7001 1
	same "$output" True
	run -0 client --network off --host-port 7001 -- connect 127.0.0.1:7001 '[::1]:7001' 127.0.0.1:8080
	same "$output" "ok ok ECONNREFUSED"
	same "$(findings)" "notice denied connect 127.0.0.1:8080"
	same "$(<"$WORLD/visits")" ""
}

@test "a loopback port where nobody listens is no denial, and the relay's is closed" {
	run -0 client --network off --host-port 7998 -- connect localhost:7999 localhost:7998
	same "$output$(findings)" "ECONNREFUSED ECONNREFUSED"
	run -0 client --network off -- connect 127.0.0.1:1009 198.18.0.1:1009
	same "$output$(findings)" "ECONNREFUSED ECONNREFUSED"
}

@test "the machine's own name and names under localhost mean loopback" {
	run -0 limen --network off -- getent ahostsv4 "$(uname -n)" app.localhost
	same "$(cut -d ' ' -f 1 <<<"$output" | uniq)$(findings)" 127.0.0.1
}

@test "a server inside keeps its traffic, though a remote one and the host's use its port" {
	run -0 client --net site.test:7001 -- beside-own-server site.test:7001
	same "$output$(findings)" "own remote []"
	run -0 client --net site.test:7001 --host-port 7001 -- beside-own-server site.test:7001
	same "$output" "own remote []"
}

@test "publish shows one listener, only on the host's loopback, until the end" {
	start limen --network off --publish 3000 -- sh -c '
		socat TCP4-LISTEN:3001,fork SYSTEM:"echo private" &
		socat TCP4-LISTEN:3000,bind=127.0.0.1,fork SYSTEM:"echo published" &
		until [ -e done ]; do sleep 0.02; done'
	answers() { [[ $(socat -u "TCP:$1" - 2>/dev/null) == published ]]; }
	eventually answers 127.0.0.1:3000
	answers '[::1]:3000'
	run -1 answers 203.0.113.10:3000
	not_listening 3001
	touch 'done'
	wait "${STARTED[0]}"
	not_listening 3000
	same "$(report '.accesses[] | select(.target == "127.0.0.1:3000") | "\(.op) \(.rule.text)"')" \
		"listen publish 3000"
}

@test "the closing lines name a server that nobody published, and a stand-in that nobody dialled" {
	local serve='import socket; socket.create_server(("127.0.0.1", 3000))'
	run -0 limen --net site.test -- python3 -ISc "$serve; socket.gethostbyname('site.test')"
	contains "$output" "to let it: --publish 3000"
	contains "$output" "site.test was looked up but never dialled"
	run -0 limen --net site.test --publish 3000 -- \
		python3 -ISc "$serve; socket.create_connection(('site.test', 80))"
	same "$output" ""
	run -0 limen -q --network off -- python3 -ISc "$serve"
	same "$output" ""
}

@test "ping reaches loopback and nothing else" {
	run -0 client --net site.test -- ping 127.0.0.1 site.test
	same "$output" "ok EACCES"
}

@test "names are served and judged over TCP too" {
	run -0 client --net site.test -- dns-over-tcp site.test other.test
	same "$output $(findings)" "198.18.0.2 no-such-name notice denied resolve other.test"
	run -0 limen -q --net site.test --env RES_OPTIONS=use-vc -- curl -s http://site.test
	contains "$output" "served by 203.0.113.10"
	run -0 limen -q --timeout 30s --net site.test -- bash -c 'exec 3<>/dev/tcp/198.18.0.1/53
		printf "\377\377" >&3; cat <&3'
	same "$(blind_spots)" "1 malformed DNS queries"
}

@test "a granted socket is reached after its server restarts, but not through a link" {
	local socket=$HOME/service
	serve_unix "UNIX-LISTEN:$socket"
	# shellcheck disable=SC2016
	start limen -q --socket "$socket" -- sh -c 'for turn in 1 2 3; do
		until [ -e go-$turn ]; do sleep 0.02; done
		python3 -IS "$0" unix "$1" >said; mv said said-$turn; done' "$CLIENT" "$socket"
	turn() { touch "go-$1" && eventually test -e "said-$1"; }
	turn 1
	kill "${STARTED[0]}"
	wait "${STARTED[0]}" || true
	serve_unix "UNIX-LISTEN:$socket"
	turn 2
	mv "$socket" ~/other
	ln -s ~/other "$socket"
	turn 3
	wait "${STARTED[1]}"
	same "$(cat said-{1,2,3} | xargs)" "ok ok ECONNREFUSED"
}

@test "nothing runs if a published port is taken" {
	run -125 limen --network off --publish 8080 -- touch ran
	contains "$output" "publish 8080: the host already uses that port"
	[[ ! -e ran ]]
}

@test "a rule for loopback points to host-port" {
	run -125 limen --net localhost:11434 -- true
	contains "$output" "host-port 11434"
	run -125 limen --net 127.0.0.1:11434 -- true
	contains "$output" "host-port 11434"
	run -0 limen --net-deny 127.0.0.0/8 -- true
}

@test "a socket in a read-only grant is refused and logged until granted, in every mode" {
	mkdir "$HOME/shared"
	local mode socket=$HOME/shared/service
	serve_unix "UNIX-LISTEN:$socket"
	ln -s "$socket" link
	for mode in on off filter; do
		run -0 client --network "$mode" --ro "$HOME/shared" -- unix "$socket" link ../shared/service
		same "$output" "EACCES EACCES EACCES"
		same "$(findings)" "alert denied connect $socket"
		run -0 client --network "$mode" --socket "$socket" -- unix "$socket"
		same "$output$(findings)" ok
	done
}

@test "a datagram to a socket in a read-only grant is refused too" {
	mkdir "$HOME/shared"
	local socket=$HOME/shared/log
	start socat -u "UNIX-RECV:$socket" "CREATE:$HOME/received"
	eventually test -S "$socket"
	run -0 client --ro "$HOME/shared" -- unix-datagram "$socket"
	same "$output $(findings)" "EACCES alert denied connect $socket"
	run -0 client --socket "$socket" -- unix-datagram "$socket"
	eventually grep -q hello "$HOME/received"
	same "$(<"$HOME/received")" hello
}

@test "an abstract socket of the host is refused and logged, or declared a blind spot" {
	serve_unix ABSTRACT-LISTEN:limen-test-service
	run -0 client -- unix @limen-test-service
	if [[ $output == ok ]]; then
		contains "$(blind_spots)" abstract
	else
		same "$(findings)" "alert denied connect @limen-test-service"
	fi
	run -0 client --network off -- unix @limen-test-service
	lacks "$output" ok
}

@test "sockets made inside work and are no finding" {
	local mode
	for mode in on off; do
		run -0 client --network "$mode" -- own-unix /tmp/own "own-$mode" @limen-test-own
		same "$output$(findings)" "ok ok ok"
	done
}
