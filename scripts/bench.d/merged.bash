# A merged report of many similar runs: copies of real ones, each with a file of its own.
# shellcheck disable=SC2016 # the sandbox's shell expands these

bench_merged() {
	local job='for n in $(seq $1); do sh -c "ls /etc; echo >out$n"; done; cat ~/.ssh/id_ed25519
		python3 -c "import json"; touch only-NUMBER' kind options

	for kind in 0 1 2; do
		limen -q --record kind$kind -- sh -c "$job" sh $((18 + kind)) &>/dev/null
	done
	mkdir runs
	python3 - <<-'END'
		import hashlib, json
		kinds = [[line for line in open(f"kind{n}") if '"type":"seal"' not in line] for n in range(3)]
		for n in range(10000):
		    lines = kinds[n * n % 7 % 3]
		    text = "".join(lines).replace(json.loads(lines[0])["id"], str(n)).replace("NUMBER", str(n))
		    seal = {"type": "seal", "sha256": hashlib.sha256(text.encode()).hexdigest()}
		    with open(f"runs/{n:05}", "w") as file:
		        print(text + json.dumps(seal, separators=(",", ":")), file=file)
	END
	echo "10,000 runs of about 20 commands, $(du -sm runs | cut -f1) MB; the target is under 200 MB"
	for options in "" "--all --format json" "--format html"; do
		# shellcheck disable=SC2086 # several words
		/usr/bin/time -f '%M %e' -o peak limen report $options runs/* >/dev/null
		awk -v name="report $options" '{ printf "  %-28s %5d MB %6.1f s\n", name, $1 / 1024, $2 }' peak
	done
}
