# The supervisor's CPU time for a program whose threads all make calls at once.

cpu_ns() {
	cat /proc/"$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

# usage: serving_us THREADS SUPERVISOR...
serving_us() {
	local before pid

	coproc { exec "${@:2}" bash -c "echo; read; threads $1 /etc/passwd && echo && read"; }
	pid=$COPROC_PID
	read -ru "${COPROC[0]}"
	before=$(cpu_ns "$pid")
	echo >&"${COPROC[1]}"
	read -ru "${COPROC[0]}"
	echo $((($(cpu_ns "$pid") - before) / 1000))
	echo >&"${COPROC[1]}"
	wait "$pid"
}

# usage: compare_threads NAME SUPERVISOR...
compare_threads() {
	local round few many

	for ((round = 0; round < ${ROUNDS:-5}; round++)); do
		serving_us 200 "${@:2}" >&3
		serving_us 2000 "${@:2}" >&4
	done 3>few 4>many
	read -r _ few _ < <(quartiles <few)
	read -r _ many _ < <(quartiles <many)
	printf '  %-24s %9.1f ms %9.1f ms  %6.1fx\n' "$1" "${few}e-3" "${many}e-3" "$((many * 10 / few))e-1"
}

bench_threads() {
	local sensor sensors=(shim) options=(-q --ro /srv/limen/build/probes)

	! has_ebpf || sensors=(ebpf "${sensors[@]}")
	printf '\nCPU time of the supervisor for 200 and 2,000 threads, of ten opens each (%d rounds)\n' "${ROUNDS:-5}"
	for sensor in "${sensors[@]}"; do
		compare_threads "$sensor" limen "${options[@]}" --trace "$sensor" --
	done
	[[ -z $OLD_LIMEN ]] || compare_threads "old build, shim" "$OLD_LIMEN" "${options[@]}" --trace shim --
	compare_threads "the trapping floor" trap-floor
}
