# Servers for the proxy's tests and benchmark; see servers.py. Markers stand in for keys.

# shellcheck disable=SC2034 # the tests use it
VALUE=MARKER-0123456789-value
PROXY_TESTS=/srv/limen/tests/e2e/proxy

# certify NAME DAYS SUBJECT-NAMES [ISSUER]
certify() {
	openssl req -new -key key.pem -subj "/CN=$1" -addext "subjectAltName=$3" |
		openssl x509 -req -days "$2" -copy_extensions copy -CA "${4:-root}.pem" -CAkey root.key \
			-out "$1.pem"
}

make_certificates() (
	local names='DNS:site.test,DNS:*.site.test,DNS:other.test,DNS:far.test,DNS:localhost,IP:203.0.113.10'

	cd "$1" || return
	for name in root.key key.pem; do
		openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256 -out "$name"
	done
	for name in root stranger; do
		openssl req -x509 -key root.key -days 2 -subj "/CN=$name" -out "$name.pem" \
			-addext keyUsage=keyCertSign
	done
	certify good 1 "$names"
	certify unknown 1 "$names" stranger
	certify misnamed 1 DNS:other.test
	certify expired -1 "$names"
) 2>/dev/null

# Starts the servers in a folder, and has limen trust their authority.
start_world() {
	export WORLD=$1 SSL_CERT_FILE=$1/root.pem
	make_certificates "$WORLD"
	python3 $PROXY_TESTS/servers.py "$WORLD" >/dev/null 3>&- &
	echo $! >"$WORLD/pid"
	until [[ -e $WORLD/ready ]]; do
		kill -0 $! && sleep 0.02 || return
	done
}

stop_world() {
	kill "$(<"$WORLD/pid")"
	while [[ $(ss -Hltn 'sport = 9003') ]]; do
		sleep 0.02
	done
}

# Applies a jq filter to each request that the servers have seen.
seen() {
	jq -r "$@" "$WORLD/seen"
}
