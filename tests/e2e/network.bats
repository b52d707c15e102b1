#!/usr/bin/env bats
# Which names and addresses can be reached, and what is logged.

load helpers
load network/world

@test "curl reaches an allowed name over TLS, and the log names program, rule and sizes" {
	run -0 limen --net site.test -- curl -sS --cacert cert.pem https://site.test/
	same "$output" "served by 203.0.113.10 port 443"
	same "$(findings)" ""
	same "$(report '.accesses[] | select(.target | startswith("site.test"))
		| "\(.op) \(.target) \(.exe) \(.rule.text)"' | sort)" \
		"connect site.test:443 /usr/bin/curl net site.test
resolve site.test /usr/bin/curl net site.test"
	[[ $(traffic) =~ ^"site.test:443 203.0.113.10:443 "[1-9][0-9]+\ [1-9][0-9]+$ ]]
}

@test "another name, another port and a bare address are refused and logged" {
	run -0 client --net site.test -- connect site.test:80 other.test:80 site.test:8080 203.0.113.10:80
	same "$output" "ok no-such-name EACCES EACCES"
	same "$(findings)" "notice denied connect 203.0.113.10:80
notice denied connect site.test:8080
notice denied resolve other.test"
	lacks "$(<"$WORLD/visits")" 8080
}

@test "Node's fetch and its c-ares resolver obey the rules" {
	need node
	run -0 limen -q --net site.test --env NODE_EXTRA_CA_CERTS=cert.pem -- node -e '
		const get = (url) => fetch(url).then((r) => r.text(), (e) => e.cause.code + "\n");
		(async () => {
			for (const url of ["https://site.test", "https://other.test", "http://site.test:8080"])
				process.stdout.write(await get(url));
			console.log(...await require("dns").promises.resolve4("site.test"));
		})()'
	same "$output" "served by 203.0.113.10 port 443
ENOTFOUND
EACCES
198.18.0.2"
}

@test "a static musl program obeys the rules" {
	need musl-gcc
	musl-gcc -static -o lookup "$BATS_TEST_DIRNAME/network/lookup.c"
	run -0 limen --net site.test -- ./lookup site.test
	contains "$output" "served by 203.0.113.10 port 80"
	run -2 limen --net site.test -- ./lookup other.test
	same "$(findings)" "notice denied resolve other.test"
}

@test "git clones over ssh once port 22 is allowed" {
	need git ssh sshd
	local as_tester=(unshare --map-user 61234 --map-group 61234)
	ssh-keygen -q -t ed25519 -N '' -f key
	git init -q "$HOME/origin"
	git -C "$HOME/origin" -c user.name=t -c user.email=t@site.test commit -q --allow-empty -m first
	start "${as_tester[@]}" "$(command -v sshd)" -D -f /dev/null -h "$PWD/key" -o PidFile=none \
		-o ListenAddress=203.0.113.10 -o StrictModes=no -o "AuthorizedKeysFile=$PWD/key.pub" \
		-o KexAlgorithms=curve25519-sha256
	eventually listening 22
	local clone=(git -c core.sshCommand='ssh -F none -i key -o StrictHostKeyChecking=no'
		clone -q "tester@site.test:$HOME/origin" copy)

	run -128 limen --net site.test -- "${clone[@]}"
	contains "$output" "--net site.test:22"
	run -0 limen --net site.test:22 -- "${clone[@]}"
	same "$(git -C copy log --format=%s)" first
}

@test "a name that is not allowed sends no query, and an allowed one that is missing is no denial" {
	run -0 client --net '*.site.test' -- connect secret.other.test:80 missing.site.test:80
	same "$output" "no-such-name no-such-name"
	same "$(sort -u "$WORLD/queries")" missing
	same "$(findings)" "notice denied resolve secret.other.test"
}

@test "network off names what was wanted, whatever the rules" {
	run -0 --separate-stderr client --network off --net site.test -- \
		connect site.test:80 203.0.113.10:80 '[2001:db8::10]:80'
	same "$output" "no-such-name EACCES EACCES"
	same "$(network_log denied)" "connect 203.0.113.10:80
connect [2001:db8::10]:80
resolve site.test"
	same "$(cat "$WORLD"/{queries,visits})" ""
}

# For root, bwrap covers parts of /proc, and then a nested sandbox can mount no new one.
# bats test_tags=only:user
@test "network off holds inside another limen" {
	run -0 --separate-stderr limen -q -- limen -q --network off -- \
		python3 -IS "$CLIENT" connect site.test:80 203.0.113.10:80
	same "$output" "no-such-name ENETUNREACH"
	run -125 limen -q -- limen -q --net site.test -- true
}

# bats test_tags=only:user
@test "a connection that reaches the relay untrapped is reset" {
	run -0 --separate-stderr limen -q -- limen -q --network off -- \
		python3 -IS "$CLIENT" listen-to 127.0.0.1:1009
	same "$output" ECONNRESET
}

@test "network on logs by address" {
	run -0 client -- connect site.test:80
	same "$output" ok
	same "$(network_log allowed)" "connect 203.0.113.10:80"
}

@test "a wildcard stops at loopback and private addresses, and an exact name does not" {
	local targets=(www.site.test:80 loop.site.test:80 private.site.test:80)
	run -0 client --net '*.site.test' -- connect "${targets[@]}"
	same "$output" "ok EACCES EACCES"
	same "$(network_log denied)" "connect loop.site.test:80
connect private.site.test:80"
	run -0 client --net '*' --net loop.site.test --net private.site.test -- connect "${targets[@]}" 10.9.8.7:80
	same "$output" "ok ok ok EACCES"
}

@test "net-deny beats a name, and the address that a name resolves to" {
	run -0 client --net '*' --net-deny ads.site.test --net-deny 203.0.113.11 -- \
		connect www.site.test:80 ads.site.test:80 second.site.test:80
	same "$output" "ok no-such-name EACCES"
	same "$(report '.accesses[] | select(.target == "second.site.test:80") | .rule.text')" \
		"net-deny 203.0.113.11"
}

@test "ranges serve programs that dial numbers" {
	run -0 client --net 203.0.113.10/31:8080 -- connect 203.0.113.11:8080 203.0.113.11:80 10.9.8.7:8080
	same "$output" "ok EACCES EACCES"
	same "$(network_log denied)" "connect 10.9.8.7:8080
connect 203.0.113.11:80"
}

@test "IPv6 servers are reached by name and number, and a dead family is passed over" {
	[[ -e /proc/net/if_inet6 ]] || skip "this kernel has no IPv6"
	run -0 limen --net '*.site.test' --net 2001:db8::/32 -- \
		curl -sS six.site.test '[2001:db8::10]' both.site.test
	same "$output" "served by 2001:db8::10 port 80
served by 2001:db8::10 port 80
served by 203.0.113.11 port 80"
	run -0 client --net site.test:7001 -- other-sockets site.test:7001
	same "$output" "mapped fast True"
}

@test "UDP is refused and logged when it is sent, not when it is connected" {
	run -0 client --net 'site.test:*' -- udp connect site.test:7001
	same "$(network_log denied)" ""
	run -0 client --net 'site.test:*' -- udp send site.test:7001
	same "$output $(findings)" "ECONNREFUSED notice denied connect site.test:7001"
	run -0 client --net '203.0.113.10:*' -- udp sendto 203.0.113.10:7001
	same "$output $(findings)" "EACCES notice denied connect 203.0.113.10:7001"
	run -0 client --network off -- udp send '[2001:db8::10]:7001'
	same "$output $(findings)" "ECONNREFUSED notice denied connect [2001:db8::10]:7001"
	same "$(<"$WORLD/visits")" ""
	run -0 client -- udp sendto 203.0.113.10:7001
	eventually grep -q "datagram hello" "$WORLD/visits"
}

@test "the host's proxy carries what NO_PROXY does not name, and the rules still hold" {
	export HTTPS_PROXY=http://me:p%40ss@proxy.test:3128 NO_PROXY=other.test
	run -0 limen --net far.test --net other.test -- curl -sS --cacert cert.pem https://{far,other}.test
	same "${lines[*]}" "served by 203.0.113.10 port 443 served by 203.0.113.10 port 443"
	run -0 client --net '*.site.test' -- connect private.site.test:80 far.test:80
	same "$output" "EACCES no-such-name"
	same "$(<"$WORLD/tunnels")" far.test:443
}

@test "a proxy that refuses or cannot be used is named" {
	HTTPS_PROXY=203.0.113.10:3128 run -0 --separate-stderr client --net site.test -- connect site.test:443
	same "$output" ECONNREFUSED
	# shellcheck disable=SC2154 # bats sets it
	contains "$stderr" "HTTPS_PROXY lacked the right password"
	contains "$(blind_spots)" "HTTPS_PROXY lacked the right password"
	HTTPS_PROXY=socks5://proxy.test:1080 run -125 limen --net site.test -- touch ran
	contains "$output" "can only use an http:// one"
	[[ ! -e ran ]]
}

@test "a network namespace made inside is not judged" {
	run -0 limen -q --net site.test -- bwrap --dev-bind / / --unshare-user --unshare-net \
		python3 -IS "$CLIENT" connect 203.0.113.10:80 127.0.0.1:8080
	same "$output" "ENETUNREACH ECONNREFUSED"
	same "$(network_log denied)" ""
}
