# The set-up and helpers that proxy.bats and proxy-policy.bats share.
# shellcheck disable=SC2016,SC2034 # the shell inside expands these; the tests use the variables

SERVED='{"login": "served"}'
CLIENT=(python3 -IS "$PROXY_TESTS/client.py")

setup_file() {
	start_world "$BATS_FILE_TMPDIR"
}

teardown_file() {
	stop_world
}

setup() {
	fresh_home
	truncate -s 0 "$WORLD"/{seen,tunnels}
	export KEY_1=$VALUE
}

# with_secret [LIMEN-OPTION...] -- COMMAND...
with_secret() {
	limen -q --secret 'KEY_1 site.test' "$@"
}

# script LIMEN-OPTION... <SCRIPT: there, `get` is curl with the key, and `code` prints its status.
# It reads the short list of authorities, which saves most of its time.
script() {
	limen -q "$@" -- bash -c 'get() {
			curl -sS -m 20 --cacert "$NODE_EXTRA_CA_CERTS" -H "Authorization: Bearer $KEY_1" "$@"
		}
		code() { get -o /dev/null -w "%{http_code} " "$@" 2>/dev/null || true; }
		'"$(cat)"
}

# The requests that had the value anywhere in them, as "PORT HOST LINE".
carried() {
	seen --arg value "$VALUE" 'select(tostring | contains($value))
		| "\(.port) \(.headers.host) \(.line | rtrimstr(" HTTP/1.1"))"'
}

reasons() {
	report '.accesses[] | select(.level == "notice") | "\(.target): \(.reason)"' | LC_ALL=C sort -u
}
