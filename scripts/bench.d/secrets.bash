# What limen-proxy adds: to a request, to an event of a stream, to a large body and to a start.

# shellcheck source=../../tests/e2e/proxy/world.bash
source /srv/limen/tests/e2e/proxy/world.bash

by_route() {
	case $1 in
	direct) "${@:2}" ;;
	relayed) limen --quiet --net site.test --env KEY_1 -- "${@:2}" ;;
	opened) limen --quiet --secret 'KEY_1 site.test' --http '* site.test/*' -- "${@:2}" ;;
	esac
}

# usage: compare_opened TITLE COMMAND...
# The command prints its own microseconds, so that limen's start is left out.
compare_opened() {
	local rounds=${ROUNDS:-5} routes=(direct relayed opened) round route median more

	rm -f ./*.times
	for ((round = 0; round < rounds; round++)); do
		for route in "${routes[@]}"; do
			by_route "$route" "${@:2}" >>"$route.times"
		done
	done
	printf '\n%s (%d rounds)\n' "$1" "$rounds"
	for route in "${routes[@]}"; do
		read -r _ median _ < <(awk '{ print $1 / 1000 }' "$route.times" | quartiles)
		read -r _ more _ < <(paste {"$route",direct}.times | awk '{ print ($1 - $2) / 1000 }' | quartiles)
		printf '  %-24s %9.3f ms  %+8.3f ms\n' "$route" "$median" "$more"
	done
}

# Moves MIB each way, then prints the time that took and the most memory that the proxy ever had.
move_through_proxy() {
	local peak down up

	mkfifo moved measured
	# shellcheck disable=SC2016 # the shell inside expands these
	by_route opened sh -c 'curl() { command curl -sS -H "Authorization: $KEY_1" -o /dev/null -w "%{time_total} " "$@"; }
		curl "https://site.test/source?$0" >seconds
		head -c "$0"M /dev/zero | curl -T - https://site.test/sink >>seconds
		echo >moved; read -r _ <measured' "$1" &
	read -r <moved
	read -r _ peak _ < <(grep VmHWM "/proc/$(pgrep -f 'limen-proxy requests')/status")
	echo >measured
	wait $!
	rm moved measured
	read -r down up <<<"$(<seconds)"
	printf '  %4d MiB each way        down %6.2f s, up %6.2f s, at most %d KiB\n' "$1" "$down" "$up" "$peak"
}

bench_secrets() {
	local client=(python3 -IS "$PROXY_TESTS/client.py")

	export KEY_1=$VALUE
	start_world "$(mktemp -d)"
	compare_opened "A request on an open connection" "${client[@]}" latency 1000
	compare_opened "An event of a stream, and the request that asks for it" "${client[@]}" event_latency 300
	printf '\nThe memory of limen-proxy\n'
	move_through_proxy 1
	move_through_proxy 1024
	race "Starting and ending" 41 "a filter=limen --trace shim --net site.test -- true" \
		"keys proxy, and no key=limen --trace shim --net site.test --keys proxy -- true" \
		"a secret=limen --trace shim --secret 'KEY_1 site.test' -- true"
	race "The same with one request" 21 "a filter=limen --trace shim --net site.test -- curl https://site.test" \
		"a secret=limen --trace shim --secret 'KEY_1 site.test' -- curl https://site.test"
	stop_world
	unset KEY_1 SSL_CERT_FILE
}
