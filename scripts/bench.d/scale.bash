# A million distinct paths, and an idle command.

# usage: walk_tree SENSOR DIRECTORY FILES
# Prints the extra microseconds for each file, the supervisor's peak memory and what was recorded.
walk_tree() {
	local sensor=$1 directory=$2 files=$3 bare traced recorded

	read -r _ bare _ < <(for _ in 1 2 3; do microseconds "du -s $directory"; done | quartiles)
	read -r _ traced _ < <(for _ in 1 2 3; do
		microseconds "/usr/bin/time -f %M -o ~/peak limen -q --trace $sensor --record ~/walk.jsonl -- du -s $directory"
	done | quartiles)
	recorded=$(grep -o '[ /]file[0-9]*"' ~/walk.jsonl | wc -l)
	printf '  %-8s %8d paths  %5.2f us more each  %3d MB  %d recorded in %d kB, %d lost\n' "$sensor" "$files" \
		"$(((traced - bare) * 100 / files))e-2" $(($(<~/peak) / 1024)) "$recorded" $(($(stat -c %s ~/walk.jsonl) / 1000)) \
		"$(limen report ~/walk.jsonl --format json | jq '.runs[0].lost')"
	((recorded == files))
}

# usage: compare_sizes DIRECTORY
compare_sizes() {
	limen -q --trace shim --record ~/walk.jsonl -- du -s "$1" >/dev/null
	"$OLD_LIMEN" -q --trace shim --record ~/old.jsonl -- du -s "$1" >/dev/null
	printf '\nThe size of that record, to that of the old build; the target is 0.25 of format 1\n'
	stat -c %s ~/{walk,old}.jsonl | xargs | awk '{ printf "  %.1f MB / %.1f MB = %.3f\n", $1 / 1e6, $2 / 1e6, $1 / $2 }'
}

context_switches() {
	cat /proc/"$1"/task/*/status | awk '/ctxt_switches/ { sum += $2 } END { print sum }'
}

count_wakeups() {
	local supervisor before

	limen -q --trace "$1" --net example.com -- sh -c 'ls -R /etc >/dev/null 2>&1; exec sleep 4' &
	supervisor=$!
	sleep 1
	before=$(context_switches $supervisor)
	sleep 2
	printf '  %-8s %d\n' "$1" $(($(context_switches $supervisor) - before))
	wait $supervisor
}

bench_scale() {
	local sensor sensors=(shim seccomp) part

	! has_ebpf || sensors=(ebpf "${sensors[@]}")
	# Hard links, so that a million names take only a thousand inodes.
	mkdir -p tree/0/0
	touch tree/0/0/file{1..1000}
	for part in {1..99}; do cp -al tree/0/0 tree/0/"$part"; done
	for part in {1..9}; do cp -al tree/0 tree/"$part"; done

	printf '\nDistinct paths, through du (median of 3)\n'
	for sensor in "${sensors[@]}"; do
		walk_tree "$sensor" tree/0 100000
		walk_tree "$sensor" tree 1000000
	done
	[[ -z $OLD_LIMEN ]] || compare_sizes tree
	printf '\nWake-ups of the supervisor in two idle seconds\n'
	for sensor in "${sensors[@]}"; do
		count_wakeups "$sensor"
	done
}
