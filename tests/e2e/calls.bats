# The table of watched calls, held against lists that are not made from it. That each watched call
# is really seen is for sensors.bats.
load helpers

# Prints those of the names on stdin that the probe does not make and that have no excuse.
unaccounted() {
	comm -23 <(sort -u) <({
		"$1" names | cut -d' ' -f1
		sed -n 's/^[^#].*: //p' "$BATS_TEST_DIRNAME/unwatched-calls.txt" | tr ' ' '\n'
	} | sort -u)
}

# The running kernel's calls that take text, an address or a message, by their public names.
kernel_calls() {
	mkdir tracefs
	unshare --mount sh -c 'mount -t tracefs -o ro tracefs tracefs && cd tracefs/events/syscalls &&
		grep -lE "field:.*(char|sockaddr|msghdr) \*" sys_enter_*/format' |
		sed -E 's/^sys_enter_(.*)\/format/\1/; s/^new(l?stat)$/\1/; s/^umount$/umount2/'
}

header_calls() {
	sed -n 's/^#define __NR_\([a-z0-9_]*\) .*/\1/p' "/usr/include/x86_64-linux-gnu/asm/$1" | sort
}

# bats test_tags=only:root
@test "every call of this kernel that takes a path is watched, or excused by name" {
	((REAL_ID == 0)) || skip "reading tracefs needs root"
	local names
	names=$(kernel_calls)
	same "$(grep -cxE 'openat|connect|sendmmsg|umount2' <<<"$names")" 4
	same "$(unaccounted calls <<<"$names"$'\n'a_new_call)" a_new_call
}

# bats test_tags=only:user
@test "every call that only 32-bit x86 has is watched, or excused by name" {
	need calls-32
	local names
	names=$(comm -23 <(header_calls unistd_32.h) <(header_calls unistd_64.h))
	contains "$names" stat64
	same "$(unaccounted calls-32 <<<"$names"$'\n'a_new_call)" a_new_call
}

times_and_owners() {
	mkdir ro
	touch ro/{utime,utimes,futimesat,fchown}
	traced --ro ro -- calls make ro >/dev/null
	same "$(findings | grep -E '/(utimes?|futimesat|fchown)$' | cut -d' ' -f2,3 | uniq -c | xargs)" \
		"$(calls names | grep -cE '^(utimes?|futimesat|fchown) ') denied write"
	contains "$(findings)" "denied write $PWD/ro/fchown"
}
@test "the older ways to change times and owners are denied writes" {
	each_sensor times_and_owners
}
