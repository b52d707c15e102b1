# How the benchmark's sections time things.

has_ebpf() {
	((REAL_ID == 0)) && command -v limen-trace >/dev/null
}

# Prints how many microseconds a shell command took. If its first line of output is "started" and
# an $EPOCHREALTIME, the time counts from then. A failure ends the benchmark.
microseconds() {
	local start=$EPOCHREALTIME end word stamp

	eval "$1" >"$HOME/.bench-output" 2>&1 || {
		echo "failed: $1" >&2
		tail "$HOME/.bench-output" >&2
		exit 1
	}
	end=$EPOCHREALTIME
	if read -r word stamp <"$HOME/.bench-output" && [[ $word == started ]]; then
		start=$stamp
	fi
	echo $((${end/./} - ${start/./}))
}

# Prints the lower quartile, the median and the upper quartile of the numbers on stdin.
quartiles() {
	sort -g | awk '{ v[NR] = $1 } END { print v[int((NR + 3) / 4)], v[int((NR + 1) / 2)], v[NR + 1 - int((NR + 3) / 4)] }'
}

# usage: race TITLE ROUNDS NAME=COMMAND...
# After one round to warm up, runs every command once a round, each round starting with another.
# A ratio is to the first command's time in the same round.
race() {
	local title=$1 rounds=${ROUNDS:-$2} round turn entry median low middle high times
	shift 2
	local entries=("$@")

	times=$(mktemp -d)
	for ((round = 0; round <= rounds; round++)); do
		for ((turn = 0; turn < $#; turn++)); do
			entry=$(((round + turn) % $#))
			microseconds "${entries[entry]#*=}" >>"$times/$entry"
		done
	done
	printf '\n%s (%d rounds)\n' "$title" "$rounds"
	for entry in "${!entries[@]}"; do
		read -r _ median _ < <(sed 1d "$times/$entry" | quartiles)
		read -r low middle high < <(paste "$times"/{"$entry",0} | awk 'NR > 1 { print $1 / $2 }' | quartiles)
		printf '  %-24s %9.1f ms  %6.2fx  (%.2f to %.2f)\n' "${entries[entry]%%=*}" "${median}e-3" \
			"$middle" "$low" "$high"
	done
	rm -r "$times"
}
