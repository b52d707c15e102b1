# Ten times as many commands, each of which reads the same files and writes one of its own.

bench_commands() {
	local count format entries=()

	for count in 100 1000; do
		seq -f 'cat /etc/passwd >out%g' $count >"list$count"
		entries+=("$count=rm -f out*; limen -q --trace shim --record ~/$count.jsonl -- xargs -a list$count -d '\n' -n1 sh -c")
	done
	race "A run of so many commands; here and below, the target is about 10x" 3 "${entries[@]}"
	for format in '--by command' '--format json --all' '--format html'; do
		race "report $format" 5 "100=limen report $format ~/100.jsonl" "1000=limen report $format ~/1000.jsonl"
	done
	stat -c %s ~/{1000,100}.jsonl | xargs | awk '{ printf "\nThe record: %d kB / %d kB = %.1f\n", $1 / 1e3, $2 / 1e3, $1 / $2 }'
}
