# Every watched call, under every sensor.
load helpers

teardown() {
	[[ -z ${server-} ]] || kill "$server"
}

make_fixtures() {
	local directory name kind sockets=()

	for directory in "$PROJECT_DIR/open" ~/readable ~/hidden; do
		mkdir "$directory"
		while read -r name kind; do
			case $kind in
			directory) mkdir "$directory/$name" ;;
			socket) sockets+=("$directory/$name") ;;
			program) cp /bin/true "$directory/$name" ;;
			esac
		done < <("$1" names)
	done
	datagrams "${sockets[@]}" 3>&- &
	server=$!
	eventually test -S "${sockets[-1]}"
}

targets_in() {
	report --arg directory "$1/" --arg verdict "$2" '.accesses[] | select(.verdict == $verdict)
		| .target | select(startswith($directory)) | ltrimstr($directory) | rtrimstr(".new")' |
		LC_ALL=C sort -u
}

every_call() {
	local probe=$1 all sockets=() name

	make_fixtures "$probe"
	all=$("$probe" names | cut -d' ' -f1 | LC_ALL=C sort)
	for name in connect sendto sendmsg sendmmsg; do
		sockets+=(--socket "open/$name")
	done
	traced --ro ~/readable "${sockets[@]}" -- \
		sh -c "$probe make $PROJECT_DIR/open >open.txt; $probe make ~/readable; $probe make ~/hidden" \
		>"$BATS_TEST_TMPDIR/$SENSOR.results"
	kill "$server"
	server=

	# Older kernels have no fchmodat2, and the fixtures are no links.
	same "$(grep -vE ' ok$|^readlink(at)? EINVAL|^fchmodat2 ENOSYS' open.txt)" ""
	same "$(targets_in "$PROJECT_DIR/open" denied)" ""
	same "$(targets_in "$PROJECT_DIR/open" allowed | grep -v fchmodat2)" "$(grep -v fchmodat2 <<<"$all")"
	same "$(targets_in ~/hidden denied)" "$all"
	same "$(targets_in ~/readable denied | grep -v fchmodat2)" "$(sed -nE \
		'/^fchmodat2/d; 1,/^sendmmsg/ s/ (EROFS|EACCES)$//p' "$BATS_TEST_TMPDIR/$SENSOR.results" |
		LC_ALL=C sort)"

	report '.accesses[] | select(.verdict != "allowed" and .level != "routine")
		| "\(.level) \(.verdict) \(.op) \(.target) \(.count) \(.exe)"' |
		sort >"$BATS_TEST_TMPDIR/$SENSOR.denials"
	diff "$BATS_TEST_TMPDIR"/{shim,"$SENSOR"}.denials
	diff "$BATS_TEST_TMPDIR"/{shim,"$SENSOR"}.results
}

@test "the sensors agree on every call" {
	each_sensor every_call calls
}

@test "the sensors agree on every call of a static program" {
	each_sensor every_call calls-static
}

@test "the sensors agree on every call of a 32-bit program" {
	need calls-32
	each_sensor every_call calls-32
}

everyday_tools() {
	mkdir -p ~/notes/deep
	touch ~/notes/deep/file
	run traced -- sh -c 'ls -l ~/notes; cat ~/notes/deep/file; realpath ~/notes/deep; stat ~/notes
		cp /etc/passwd /etc/copy; ln -s x /usr/link; mv /etc/passwd .; chmod 600 /etc/passwd
		find ~/notes; cd ~/notes; mkdir ~/made; sed -i s/a/b/ /etc/group'
	findings | grep -v /etc/sed >"$BATS_TEST_TMPDIR/$SENSOR"
	contains "$(findings)" "denied delete /etc/passwd"
	diff "$BATS_TEST_TMPDIR"/{shim,"$SENSOR"}
}
@test "the sensors agree on everyday tools" {
	each_sensor everyday_tools
}

@test "trace off isolates and records nothing" {
	run -1 limen --quiet --trace off -- cat "$KEY"
	lacks "$output" KEY-MARKER
	same "$(report '[.runs[0].sensor, .runs[0].complete, (.accesses | length)] | @text')" \
		'["off",false,0]'
}

@test "a sensor that is named and unavailable stops the run; auto falls back" {
	mkdir ~/plain
	cp /srv/limen/build/limen{,-init,-shim.so} ~/plain
	run -125 ~/plain/limen --trace ebpf -- touch ran
	contains "$output" limen-trace
	[[ ! -e ran ]]
	~/plain/limen -- touch ran
	same "$(report '.runs[0].sensor')" shim
}

@test "where the seccomp listener is taken, limen isolates and says what it cannot do" {
	run -1 with-listener limen --quiet -- cat "$KEY"
	lacks "$output" KEY-MARKER
	contains "$output" "listener"
	same "$(report '.runs[0].blind_spots | length')" 1
	run -125 with-listener limen --trace shim -- true
	run -125 with-listener limen --net example.com -- true
	contains "$output" "--network off or on"
}

@test "limen inside limen never runs unconfined" {
	echo marker >token
	run limen --quiet -- limen --hide token --agent none --ssh-dir none -- cat token
	lacks "$output" marker
	if ((EUID == 0)); then
		# bwrap covers parts of /proc for root, and the kernel then allows no fresh one.
		same "$status" 125
	else
		contains "$output" "not audited"
		contains "$output" "token: Permission denied"
	fi
}
