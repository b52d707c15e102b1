# Slow work happens away from the thread that answers trapped calls.
# bats file_tags=only:user
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell
load helpers

teardown() {
	[[ ! -e ~/data/huge ]] || : >~/data/huge
}

# Hashing a terabyte lasts until we cut the file short. The first sleep lets the lane fall asleep.
answered_meanwhile() {
	mkdir ~/data
	truncate -s 1T ~/data/huge
	echo small >small
	traced --hermetic --rw ~/data -- bash -ec 'cat small; sleep 0.05; : <"$0/huge"; cat small
		{ echo asking; : >"$0/late"; } & sleep 0.1; cat small small; wait' ~/data >~/out 3>&- &
	eventually awk 'END { exit NR != 5 }' ~/out
	[[ $SENSOR == ebpf || ! -e ~/data/late ]]
	: >~/data/huge
	wait $!
	[[ -e ~/data/late ]]
}

@test "while a file is hashed, calls that read are answered and one that writes waits" {
	each_sensor answered_meanwhile
}

@test "an input is hashed as it was read, whichever call changes it next" {
	local sum
	sum=$(head -c 16M /dev/zero | sha256sum)
	mkdir ~/data
	for SENSOR in shim seccomp; do
		truncate -s 16M ~/data/{1..5}
		traced --hermetic --rw ~/data --record ~/"$SENSOR" -- bash -ec 'cd "$0"
			uses() { : <"$1"; /bin/true; }
			uses 1; echo new >1
			uses 2; cp 1 2
			uses 3; uses 4; uses 5; mv 1 4 & rm 5; wait; rm 2 3 4' ~/data
		same "$(jq -r 'select(.type == "input" and (.path | test("/data/"))).sha256' ~/"$SENSOR" |
			uniq -c | xargs)" "5 ${sum%% *}"
	done
}

@test "the answering thread neither moves a folder's files nor seals the record in mid-run" {
	need strace
	mkdir -p old/deep
	echo text >old/deep/file
	cp /srv/limen/build/probes/bare-rename .
	# Without -f, strace follows that thread alone.
	run -0 strace -y -o ~/calls -e trace=ioctl,write,/^rename limen -q --trace shim --hermetic \
		--record ~/record -- sh -c 'cat $0 2>&-; ./bare-rename old new && cat new/deep/file' "$KEY"
	same "$output" text
	grep -q SECCOMP_IOCTL_NOTIF_RECV ~/calls
	same "$(grep '^rename.*"file"' ~/calls)" ""
	same "$(grep -c "^write([0-9]*<$HOME/record>" ~/calls)" 2
	(($(grep -c '"type":"seal"' ~/record) > 2))
}

@test "a large request for randomness gets the bytes that small ones would" {
	need python3
	draw() {
		limen -q --hermetic --seed 1 -- python3 -c 'import hashlib, os
size = int(input())
data = b"".join(os.getrandom(size) for _ in range(2**20 // size))
print(len(data), hashlib.sha256(data + os.getrandom(8)).hexdigest())' <<<"$1"
	}
	contains "$(draw 524288)" "1048576 "
	same "$(draw 524288)" "$(draw 4096)"
}
