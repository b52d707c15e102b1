#!/usr/bin/env bats
# The name behind an address, and connections that never came about.
# shellcheck disable=SC2016 # the sandbox's shell expands these
# bats file_tags=only:user
load helpers
load network/world

connections() {
	report '.accesses[] | select(.op == "connect" and .verdict == "allowed" and (.target | test("^/|:53$") | not))
		| "\(.exe | capture("(?<n>[a-z]+)[0-9.]*$").n) \(.target) \(.name // "-") \(.failed // false)"' | sort
}

# A listener whose queue is full answers nothing more, as a firewall would.
CLIENT_CODE='import socket, subprocess
def attempt(port):
    try: return socket.create_connection(("127.0.0.1", port), 0.05)
    except OSError: pass
servers = [socket.create_server(("127.0.0.1", port), backlog=0) for port in (7101, 7103)]
subprocess.run(["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/7103"])
assert attempt(7101) and not attempt(7101) and not attempt(7103)
assert socket.socket().connect_ex(("127.0.0.1", 7102))
socket.create_connection((socket.gethostbyname("other.test"), 80))'

tell() {
	traced --network on -- bash -c 'curl -s http://Site.Test/ http://203.0.113.10:8080/ http://site.test:9/ >/dev/null
		python3 -ISc "$0"; exec 3<>/dev/tcp/203.0.113.10/80' "$CLIENT_CODE"
	same "$(connections)" "bash 127.0.0.1:7103 - false
bash 203.0.113.10:80 - false
curl 203.0.113.10:80 site.test false
curl 203.0.113.10:8080 site.test false
curl 203.0.113.10:9 site.test true
python 127.0.0.1:7101 - false
python 127.0.0.1:7102 - true
python 127.0.0.1:7103 - true
python 203.0.113.10:80 other.test false"
}

@test "under network on, an address has the name that its program looked up, and a failure is one" {
	each_sensor tell
}

@test "a relayed connection fails in the record if the host could not make it" {
	run limen -q --net site.test:'*' -- curl -so /dev/null http://site.test/ http://site.test:9/
	same "$(connections)" $'curl site.test:80 - false\ncurl site.test:9 - true'
}
