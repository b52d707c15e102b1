# The text report of a million distinct accesses, against `jq -c .` on the same file.

bench_report() {
	local generate=/srv/limen/tests/fixtures/large-record.awk file

	awk -v events=250000 -v every=1000 -f $generate >quarter
	awk -v events=1000000 -v every=1000 -f $generate >usual
	awk -v events=1000000 -v every=1 -f $generate >denied
	race "A record of a million accesses; the target is at most 1x" 3 \
		'jq -c .=jq -c . usual >/dev/null' \
		'report=limen report usual' \
		'report, a quarter of it=limen report quarter' \
		'report, all denied=limen report denied' \
		'report --all=limen report --all usual >/dev/null'
	echo "  peak memory; the target is under 300 MB"
	for file in quarter usual denied; do
		/usr/bin/time -f %M -o peak limen report $file >/dev/null
		printf '  %-24s %9d MB\n' $file $(($(<peak) / 1024))
	done
}
