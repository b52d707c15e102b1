#!/usr/bin/env bats
# How relayed connections behave, also under strain.

load helpers
load network/world

ALLOW=(--net 'site.test:*')

@test "a server that is down looks down, and is no denial" {
	run -0 client "${ALLOW[@]}" -- connect site.test:7001 site.test:7999
	same "$output" "ok ECONNREFUSED"
	same "$(findings)" ""
	run -0 client "${ALLOW[@]}" -- connect-without-blocking site.test:7999
	same "$output" ECONNREFUSED
}

@test "a caller that waits for a silent server still gets its signals" {
	run -7 client "${ALLOW[@]}" -- connect-until-alarm site.test:7005
}

@test "a failure that comes after a non-blocking caller was let go is a reset" {
	start python3 -IS -c 'if True:
		import os, socket, time
		full = socket.create_server(("203.0.113.10", 7006), backlog=0)
		filler = socket.create_connection(("203.0.113.10", 7006))
		open("full", "x")
		while not os.path.exists("connected"): time.sleep(0.01)'
	eventually test -e full
	run -0 client "${ALLOW[@]}" -- fail-late site.test:7006
	same "$output" ECONNRESET
}

@test "half-close: the answer comes after the request has ended, and both are counted" {
	run -0 client "${ALLOW[@]}" -- upload site.test:7002 1000000 listen
	same "$output" 1000000
	same "$(traffic)" "site.test:7002 203.0.113.10:7002 1000000 8"
}

@test "what was written just before the command ended still arrives" {
	run -0 client "${ALLOW[@]}" -- upload site.test:7002 5000000 leave
	eventually grep -qx "counted 5000000" "$WORLD/visits"
}

@test "a server's last words come before its reset" {
	run -0 client "${ALLOW[@]}" -- hear-out site.test:7004
	same "$output" "go away ECONNRESET"
}

@test "a reset never turns into a clean end, however soon it comes" {
	run -0 client "${ALLOW[@]}" -- listen-to site.test:7007 200
	same "$output" ECONNRESET
}

@test "urgent data does not end or stall a stream" {
	run -0 client "${ALLOW[@]}" -- urgent site.test:7001
	same "$output" abcdef
}

@test "streams that back up at once arrive whole and apart" {
	run -0 client "${ALLOW[@]}" -- echo-bulk site.test:7001 3
	same "$output" "True True True"
}

# bats test_tags=only:user
@test "5,000 quick connections all succeed" {
	run -0 client "${ALLOW[@]}" -- echo-many site.test:7001 5000
	same "$(report '.accesses[] | select(.target == "site.test:7001") | .count')" 5000
	same "$(traffic | wc -l)" 5000
}

@test "a reader that stalls costs no memory and holds up nobody" {
	resident() { awk '/^RssAnon/ { print $2 }' "/proc/${STARTED[0]}/status"; }
	start limen "${ALLOW[@]}" -- python3 -IS "$CLIENT" stall site.test:7003 site.test:7001
	eventually test -e started
	local before
	before=$(resident)
	touch measured
	eventually test -e stalled
	(($(resident) - before < 2048))
	touch 'done'
	wait "${STARTED[0]}"
}

@test "connections past the descriptor limit are refused and counted, and the run goes on" {
	ulimit -n 200
	run -0 client "${ALLOW[@]}" -- hoard site.test:7001
	same "$output" "ENOBUFS ok"
	contains "$(blind_spots)" "1 connections refused because too many were open"
}

@test "malformed queries are counted, and the next lookup works" {
	run -0 client "${ALLOW[@]}" -- ask-badly site.test
	same "$output" ok
	contains "$(blind_spots)" "5 malformed DNS queries"
}

@test "10,000 distinct names are each refused and logged" {
	run -0 client "${ALLOW[@]}" -- ask-many 'n%d.other.test' 10000
	same "$output" 3
	same "$(network_log denied | wc -l)" 10000
	same "$(<"$WORLD/queries")" ""
}

@test "a full lookup queue opens nothing, and does not delay the end" {
	SECONDS=0
	run -0 client --net '*.site.test' -- ask-and-leave 'silent%d.site.test' 1100 203.0.113.10:80
	same "$output" EACCES
	((SECONDS < 9)) # the resolver gives up after ten
	contains "$(blind_spots)" "76 lookups refused because too many were waiting"
}

@test "killing limen ends its connections and the sandbox" {
	start limen "${ALLOW[@]}" -- bash -c 'exec 3<>/dev/tcp/site.test/7001; touch open; exec sleep 4321'
	eventually test -e open
	connected() { [[ $(ss -Htn state established 'dport = 7001') ]]; }
	gone() { ! connected && ! pgrep -xf 'sleep 4321'; }
	connected
	kill -KILL "${STARTED[0]}"
	eventually gone
}
