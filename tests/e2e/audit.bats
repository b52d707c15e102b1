# What counts as a denial, and who is blamed, under every sensor.
load helpers

# The key's rows as "OP COUNT PROGRAM".
key_rows() {
	report --arg key "$KEY" '.accesses[] | select(.target == $key)
		| "\(.op) \(.count) \(.exe | sub(".*/"; ""))"'
}

first_example() {
	run --separate-stderr limen --trace "$SENSOR" -- \
		sh -c 'echo ok > made.txt; cat ~/.ssh/id_ed25519; touch /etc/x'
	same "$status" 1
	same "$output" ""
	same "$(<made.txt)" ok
	same "$(findings)" "alert denied read $KEY
notice denied write /etc/x"
	same "$(report '.runs[0] | "\(.sensor) \(.complete) \(.lost) \(.blind_spots | length)"')" \
		"$SENSOR true 0 0"
	# shellcheck disable=SC2154,SC2088
	for text in "$stderr" "$(limen report)"; do
		contains "$text" id_ed25519
		contains "$text" ssh-dir
		contains "$text" alert
	done
}
@test "a run closes with its alerts and notices, and the report repeats them" {
	each_sensor first_example
}

only_policy_denies() {
	echo marker | tee ~/hidden readable locked
	chmod 000 locked
	run traced -- cat ~/hidden ~/missing missing locked readable
	same "$(grep -c marker <<<"$output")" 1
	same "$(findings)" "notice denied read $HOME/hidden"
	same "$(report '.accesses[] | select(.target | test("/project/")) | "\(.verdict) \(.target)"')" \
		"allowed $PROJECT_DIR/readable"
}
@test "a hidden file is a denial; a missing one and one of mode 000 are not" {
	each_sensor only_policy_denies
}

# Runs a command on a readable file and then on the key, where it must be logged once.
logged_once_by() {
	local program=$1
	shift
	echo text >twin
	traced -- "$@" "$PROJECT_DIR/twin"
	same "$(findings)" ""
	run -1 traced -- "$@" "$KEY"
	same "$(key_rows)" "read 1 $program"
}

unusual_callers() {
	logged_once_by reach-static reach-static plain
	logged_once_by cat env -i /bin/cat
	for way in raw thread orphan handler closefrom long; do
		logged_once_by reach reach "$way"
	done
}
@test "static programs, raw calls, threads, orphans and cleared environments are all seen" {
	each_sensor unusual_callers
}

nested_sandbox() {
	logged_once_by cat bwrap --ro-bind / / --unshare-all --dev /dev cat

	# The inner sandbox has another name for the home.
	run -1 traced -- bwrap --ro-bind / / --tmpfs /mnt --bind ~ /mnt/h reach plain /mnt/h/.ssh/id_ed25519
	same "$(key_rows)" "read 1 reach"

	# It makes the project read-only and hides /usr/share, which limen does not.
	run traced -- bwrap --ro-bind / / --tmpfs /usr/share sh -c 'touch new; ls /usr/share/doc'
	contains "$output" "Read-only file system"
	contains "$output" "No such file"
	same "$(findings)" ""
	same "$(report '.accesses[] | select(.target | endswith("/new"))')" ""
}
@test "a nested sandbox's accesses have their outer names, and its refusals are not ours" {
	each_sensor nested_sandbox
}

indirect_paths() {
	logged_once_by reach reach renamed
	run -1 traced -- cat ../project/../.ssh/./id_ed25519
	same "$(key_rows)" "read 1 cat"
	for way in descriptor proc vfork undumpable; do
		traced -- reach "$way" . twin
		run -1 traced -- reach "$way" ~ .ssh/id_ed25519
		same "$(key_rows)" "read 1 reach"
	done
	for program in reach reach-static; do
		run -1 traced -- "$program" link "$KEY"
		same "$(key_rows)" "read 300 $program"
	done
}
@test "a path through .., a descriptor, /proc or a short-lived link is logged under its real name" {
	each_sensor indirect_paths
}

no_false_alarms() {
	traced -- sh -c 'mkdir /usr; echo >/dev/null; echo Permission denied >/dev/stderr
		rm /etc/no-such-file; mkdir -p /tmp/a/b; mv /tmp/a /tmp/c; rm -r /tmp/c; ls ~; true' 2>~/log
	contains "$(<~/log)" "Permission denied"
	same "$(findings)" ""
	run --separate-stderr limen --trace "$SENSOR" -- true
	same "$stderr" ""
}
@test "failures that the policy had no part in are no denials" {
	each_sensor no_false_alarms
}

missing_parents() {
	mkdir -p ~/.tool/logs ~/.ssh/sockets ~/notes
	traced --persist .tool -- sh -c 'mkdir a/b /usr/a/b ~/a/b ~/.tool/logs/new ~/.ssh/sockets/new
		mkdir ~/.tool/logs ~/.tool/logs/new'
	same "$(findings)" ""

	# Outside, this one would have worked.
	run -1 traced -- mkdir ~/notes/new
	same "$(findings)" "notice denied write $HOME/notes/new"
}
@test "a mkdir without its parent is a denial only if the policy hides that parent" {
	each_sensor missing_parents
}

repeats() {
	run -1 traced -- reach repeat "$KEY"
	same "$(key_rows)" "read 10000 reach"
	same "$(cat ~/.local/state/limen/.runs/* | grep -c '"type":"access".*id_ed25519')" 1
}
@test "one denial ten thousand times is one row" {
	each_sensor repeats
}

diverted_write() {
	echo original >~/.bashrc
	traced -- sh -c 'echo more >>~/.bashrc; echo fine >>/tmp/scratch'
	same "$(<~/.bashrc)" original
	same "$(findings)" "alert diverted write $HOME/.bashrc"
}
@test "a write to the hidden home is diverted" {
	each_sensor diverted_write
}

under_hide() {
	mkdir private public
	echo marker >token
	run traced --hide private --hide token -- sh -c 'cat token; echo >private/new; echo >public/new'
	lacks "$output" marker
	contains "$output" "token: Permission denied"
	same "$(find private public -type f)" public/new
	same "$(findings | cut -d' ' -f2-)" "denied read $PROJECT_DIR/token
denied write $PROJECT_DIR/private/new"
}
@test "nothing is read or created under hide" {
	each_sensor under_hide
}

hidden_interpreter() {
	cp /bin/sh ~/shell
	printf '#!%s\n' ~/shell >script
	chmod +x script
	traced --ro ~/shell -- ./script
	run -127 traced -- ./script
	contains "$(findings)" "denied exec $HOME/shell"
}
@test "a script whose interpreter is hidden names the interpreter" {
	each_sensor hidden_interpreter
}

fallen_mask() {
	echo old >token
	traced --hide token -- sh -c 'touch started; until [ -e go ]; do sleep 0.01; done; cat token' &
	eventually test -e started
	echo new >token.new
	mv token.new token
	touch go
	wait $!
	contains "$(findings)" "alert allowed read $PROJECT_DIR/token"
}
@test "reading a hidden file that the host has replaced is an alert" {
	each_sensor fallen_mask
}

separate_records() {
	local jobs=()

	touch ~/{one,two,host}
	reach repeat ~/host &
	jobs+=($!)
	for name in one two; do
		traced --record ~/"$name.jsonl" -- reach repeat ~/"$name" &
		jobs+=($!)
	done
	wait "${jobs[@]}" || true
	for name in one two; do
		same "$(limen report ~/"$name.jsonl" --all --format json |
			jq -r '.accesses[] | select(.target | test("/(one|two|host)$")) | "\(.count) \(.target)"')" \
			"10000 $HOME/$name"
	done
}
@test "runs beside each other and a busy host keep their own events" {
	each_sensor separate_records
}

parent_chain() {
	run traced -- bash -c 'env sh -c "cat ~/.ssh/id_ed25519; true"; true'
	same "$(jq -rs '[.[] | select(.type == "program")] as $all
		| first(.[] | select(.type == "access" and .level == "alert")).program
		| [recurse($all[. - 1].parent; . > 0) | $all[. - 1].argv[0]] | join(" ")' \
		~/.local/state/limen/.runs/*)" "cat sh env bash"
}
@test "an access leads back through the programs that started it" {
	each_sensor parent_chain
}
