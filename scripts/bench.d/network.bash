# The relay of `network filter` against a direct connection and a socat relay, all on loopback.

# Prints how many microseconds COUNT connections of BYTES each take. The client times itself, so
# that limen's start is left out.
time_route() {
	local route=$1 count=$2 bytes=$3

	case $route in
	direct) tcp send 203.0.113.10 7100 "$count" "$bytes" ;;
	socat) tcp send 203.0.113.10 7101 "$count" "$bytes" ;;
	limen) limen --quiet --net 203.0.113.10:7100 -- tcp send 203.0.113.10 7100 "$count" "$bytes" ;;
	esac
}

# usage: compare_routes TITLE COUNT BYTES UNIT FIGURE
# FIGURE is an awk expression of the time t. A ratio is to the direct time in the same round.
compare_routes() {
	local title=$1 count=$2 bytes=$3 unit=$4 figure=$5 rounds=${ROUNDS:-9}
	local routes=(direct limen socat) round turn route median low middle high

	rm -f ./*.times
	for ((round = 0; round < rounds; round++)); do
		for turn in "${!routes[@]}"; do
			route=${routes[(round + turn) % ${#routes[@]}]}
			time_route "$route" "$count" "$bytes" >>"$route.times"
		done
	done
	printf '\n%s (%d rounds)\n' "$title" "$rounds"
	for route in "${routes[@]}"; do
		read -r _ median _ < <(awk "{ t = \$1; print $figure }" "$route.times" | quartiles)
		read -r low middle high < <(paste {"$route",direct}.times | awk '{ print $1 / $2 }' | quartiles)
		printf '  %-24s %9.2f %-4s %6.2fx the time  (%.2f to %.2f)\n' \
			"$route" "$median" "$unit" "$middle" "$low" "$high"
	done
}

bench_network() {
	local servers=() bytes=$((1 << 30)) count=1000

	tcp serve 203.0.113.10 7100 &
	servers+=($!)
	socat TCP4-LISTEN:7101,fork,reuseaddr TCP4:203.0.113.10:7100 &
	servers+=($!)
	for _ in {1..100}; do
		time_route socat 1 1 >/dev/null 2>&1 && break
		sleep 0.05
	done
	compare_routes "One connection carrying 1 GiB" 1 "$bytes" GB/s "$bytes / t / 1000"
	compare_routes "Connect, exchange a byte, close" "$count" 1 ms "t / $count / 1000"
	kill "${servers[@]}"
}
