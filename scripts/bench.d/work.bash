# Everyday work under each sensor. Every job runs twice with a read of the key in between, which
# each sensor must report. The clock runs from the job's first command until limen has exited, so
# start-up is left out, but not the time that limen needs to catch up and close its record.
# Afterwards the job runs once more under each sensor, with strace inside as the truth.

planted_read_was_reported() {
	limen report "$1" --format json | jq -e '.runs[0].complete and any(.accesses[];
		.level == "alert" and (.target | endswith("id_ed25519")))' >/dev/null
}

# usage: compare_with_strace SENSOR JOB
compare_with_strace() {
	local check=/srv/limen/tests/e2e/files_truth.py
	local strace='strace -f -y -z -e trace=%file,fchdir -o trace'

	microseconds "limen -q --trace $1 --record ~/truth.jsonl -- $strace bash -c ${2@Q}" >/dev/null
	printf '  %-24s ' "$1"
	limen report ~/truth.jsonl --all --format json |
		limen -q --trace off --ro "$check" -- python3 "$check" trace
}

# usage: race_job TITLE ROUNDS JOB [NAME=COMMAND...]
# shellcheck disable=SC2016 # race expands $script
race_job() {
	local sensor sensors=(shim) entries=() old=()
	local script='echo started $EPOCHREALTIME; set -e;'

	[[ $1 =~ ${ONLY-} ]] || return 0
	script+="{ $3; } >/dev/null; cat ~/.ssh/id_ed25519 || true; { $3; } >/dev/null"
	! has_ebpf || sensors=(ebpf "${sensors[@]}")
	for sensor in "${sensors[@]}" seccomp; do
		entries+=("$sensor=limen -q --trace $sensor --record ~/$sensor.jsonl -- bash -c \"\$script\"")
	done
	for sensor in ${OLD_LIMEN:+"${sensors[@]}"}; do
		old+=("old build, $sensor=$OLD_LIMEN -q --trace $sensor --record ~/old.jsonl -- bash -c \"\$script\"")
	done
	race "$1" "$2" 'no sandbox=bash -c "$script"' "${entries[@]::${#sensors[@]}}" "${old[@]}" "${@:4}"
	race "The same, stopped at every call" 3 'no sandbox=bash -c "$script"' "${entries[-1]}" \
		'strace=strace -f --seccomp-bpf -e trace=%file,%network -o /dev/null bash -c "$script"'
	printf '\nFiles that strace -f saw in that job\n'
	for sensor in "${sensors[@]}" seccomp; do
		compare_with_strace "$sensor" "$3"
		planted_read_was_reported ~/"$sensor.jsonl" || {
			echo "$sensor missed the planted read" >&2
			exit 1
		}
	done
}

make_repository() {
	local directory

	mkdir repository
	for directory in repository/{0..9}{0..9}/{0..9}; do
		mkdir -p "$directory"
		touch "$directory"/file{1..50}.c
	done
	git -C repository init -q
	git -C repository add .
	git -C repository -c user.name=Tester -c user.email=tester@example.com -c gc.auto=0 commit -qm all
	sleep 1 # files as new as the index would be read again by every status
	git -C repository status >/dev/null
}

# A test that loads some hundreds of real modules: npm's own.
make_package() {
	local npm
	npm=$(dirname "$(dirname "$(realpath "$(command -v npm)")")")

	mkdir package
	echo '{"name": "package", "scripts": {"test": "node --test"}}' >package/package.json
	echo "require('node:test')('loads', () => { require('$npm/lib/commands/install.js'); });" \
		>package/load.test.js
}

bench_work() {
	# shellcheck disable=SC2016 # race expands $script
	local floor='the trapping floor=trap-floor bash -c "$script"'

	cp -r /srv/limen/{Makefile,common} .
	make_repository
	make_package
	printf 'all: %s\n%%.step:\n\t@cat /etc/passwd\n' "$(echo {1..400}.step)" >short.mk

	race_job "C build" 9 "rm -rf build; make -s -j2 CFLAGS=-O2 $(echo build/obj/common/base/{alloc,error,file,json,path,text}.o)"
	race_job "Python imports" 21 "python3 -c 'import asyncio, unittest, email.mime.text, http.server, xml.dom.minidom, sqlite3, decimal, argparse'"
	race_job "npm test" 11 "npm --prefix package --no-update-notifier test"
	race_job "git status, 50,000 files" 21 "git -C repository status"
	race_job "grep -r /usr/include" 21 "grep -rc zzzz /usr/include || true"
	race_job "find /usr/include" 21 "find /usr/include -name '*.h'"
	race_job "make -j8, 400 short processes" 15 "make -s -j8 -f short.mk" "$floor"
	race_job "make -j8, the same with no locale files" 15 "LC_ALL=C make -s -j8 -f short.mk" "$floor"
}
