# Servers for the network tests; see servers.py, and pretend_internet in tests/e2e/run.

WORLD=$BATS_FILE_TMPDIR
CLIENT=$BATS_TEST_DIRNAME/network/client.py

setup_file() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
		-subj /CN=site.test -addext 'subjectAltName=DNS:site.test,DNS:other.test,DNS:far.test' \
		-keyout "$WORLD/key.pem" -out "$WORLD/cert.pem" 2>/dev/null
	python3 "$BATS_TEST_DIRNAME/network/servers.py" "$WORLD" >/dev/null 3>&- &
	echo $! >"$WORLD/pid"
	eventually test -e "$WORLD/ready"
}

teardown_file() {
	kill "$(<"$WORLD/pid")"
	eventually not_listening 7005
}

setup() {
	fresh_home
	cp "$WORLD/cert.pem" .
	truncate -s 0 "$WORLD"/{queries,tunnels,visits}
	STARTED=()
}

teardown() {
	((${#STARTED[@]} == 0)) || kill "${STARTED[@]}" 2>/dev/null || true
}

# Runs a command in the background until the test ends.
start() {
	"$@" 3>&- &
	STARTED+=($!)
}

listening() {
	[[ $(ss -Hltn "sport = $1") ]]
}

not_listening() {
	! listening "$1"
}

# client LIMEN-OPTION... -- SCENE [ARGUMENT...]: plays a scene of client.py in a sandbox.
client() {
	split_words "$@"
	limen -q "${BEFORE[@]}" -- python3 -IS "$CLIENT" "${AFTER[@]}"
}

# The last run's network accesses of one verdict, sorted, as "OP TARGET".
network_log() {
	# shellcheck disable=SC2016 # a jq variable
	report --arg verdict "$1" '.accesses[] | select(.verdict == $verdict)
		| select(.target | startswith("/") | not) | "\(.op) \(.target)"' | LC_ALL=C sort -u
}

blind_spots() {
	report '.runs[0].blind_spots[] | "\(.count) \(.what)"'
}

# The last run's connections, as "TARGET ADDRESS SENT RECEIVED".
traffic() {
	local id
	id=$(report '.runs[0].id')
	jq -r 'select(.type == "traffic") | "\(.target) \(.address) \(.sent) \(.received)"' \
		"$HOME/.local/state/limen/.runs/$id.jsonl"
}
