# Names that move or vanish, and calls that few programs make.
load helpers

teardown() {
	[[ -z ${server-} ]] || kill "$server"
}

# Runs Python statements with os, libc and KEY at hand.
traced_python() {
	traced -- python3 -IS -c "import os, ctypes; libc = ctypes.CDLL(None); KEY = b'$KEY'
$1"
}

finds_key() {
	same "$(findings)" "alert denied read $KEY"
	same "$(report '.runs[0].blind_spots[].what')" ""
}

removed_directories() {
	echo text >twin
	run -1 traced -- sh -c 'mkdir d; cd d; rmdir ../d; cat ../twin ./../../.ssh/id_ed25519'
	contains "$output" text
	finds_key
	traced_python 'os.mkdir("d"); os.chdir("d"); libc.access(b"x", 0); os.rmdir("../d")
libc.open(b"../../.ssh/id_ed25519", 0)'
	finds_key
	traced_python 'os.mkdir("d"); libc.open(b"d/../../.ssh/id_ed25519", 0); os.rmdir("d")'
	finds_key
}
@test "a path may lead out of a directory that is removed, before or just after" {
	need python3
	each_sensor removed_directories
}

inherited_descriptors() {
	mkdir -p a/b/c
	echo marker >a/b/c/secret
	echo text >a/b/c/twin
	traced --hide a/b/c/secret -- python3 -IS -c 'import os
def down(fd, name): return os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=fd)
c = os.dup(down(down(down(None, "a"), "b"), "c"))
os.open("twin", 0, dir_fd=c)
try: os.open("secret", 0, dir_fd=c)
except PermissionError: pass
os.mkdir("d"); os.mkdir("d/e"); d = down(None, "d"); os.stat("e", dir_fd=d)
os.rename("d", "moved"); os.open("new", os.O_CREAT, dir_fd=down(d, "e"))'
	same "$(findings)" "notice denied read $PWD/a/b/c/secret"
	same "$(report '.accesses[].target | select(test("/(twin|new)$"))' | sort -u)" \
		"$PWD/a/b/c/twin"$'\n'"$PWD/moved/e/new"
}
@test "a descriptor that was opened from another, or copied, has its true path" {
	need python3
	each_sensor inherited_descriptors
}

moved_links() {
	traced_python 'os.symlink(KEY, "link"); open("file", "w")
assert libc.renameat2(-100, b"file", -100, b"link", 2) == 0
libc.open(b"file", 0); os.unlink("file"); os.unlink("link")'
	finds_key
	traced_python 'os.symlink(KEY, "link"); assert libc.link(b"link", b"second") == 0
os.unlink("link"); libc.open(b"second", 0); os.unlink("second")'
	finds_key
}
@test "a link is followed under the name that an exchange or a hard link gave it" {
	need python3
	each_sensor moved_links
}

only_real_changes() {
	traced_python 'fd = os.open("/tmp", os.O_TMPFILE | os.O_RDWR); os.fchmod(fd, 0o600)
os.mkdir("../cache"); os.rmdir("../cache"); os.mkdir("kept")'
	same "$(report '.accesses[].target | select(startswith("/tmp/"))')" ""
	same "$(limen report | grep ^Changed)" "Changed  1 added in the project: kept"
}
@test "neither a file without a name nor a deletion in the throwaway home is a change" {
	need python3
	each_sensor only_real_changes
}

removed_program() {
	cp /bin/sh shell
	run traced -- ./shell -c "rm shell; (read -r line <$KEY); true"
	same "$(report '.accesses[] | select(.level == "alert") | .exe')" "$PROJECT_DIR/shell"
}
@test "a program keeps its name when its file is removed" {
	each_sensor removed_program
}

nested_proc() {
	run -1 traced -- bwrap --ro-bind / / --dev /dev cat "$KEY"
	finds_key
}
@test "a nested sandbox's use of the /proc it left behind is no blind spot" {
	each_sensor nested_proc
}

batches() {
	mkdir ~/shown
	datagrams granted ~/shown/socket 3>&- &
	server=$!
	eventually test -S ~/shown/socket
	traced --ro ~/shown --socket granted -- batch granted granted
	run -1 traced --ro ~/shown --socket granted -- batch granted ~/shown/socket
	contains "$output" "Permission denied"
	same "$(findings)" "alert denied connect $HOME/shown/socket"
	kill "$server"
	server=

	traced -- batch 203.0.113.10 203.0.113.11
	same "$(report '[.accesses[] | select(.op == "connect") | .target] | sort | @text')" \
		'["203.0.113.10:9","203.0.113.11:9"]'
	run traced --net 203.0.113.11:9 -- batch 127.0.0.1 203.0.113.11
	same "$(findings)" "notice denied connect 203.0.113.11:9"
}
@test "every address of a sendmmsg is gated and logged" {
	each_sensor batches
}

@test "a passed value is kept out of the record when another is a part of it" {
	A=someone B=db://someone:marker@host C=db://someone limen --env A --env B --env C -- \
		true "to db://someone:marker@host and someone" last
	same "$(report '.runs[0].command[1]')" "to *** and ***"
	lacks "$(cat ~/.local/state/limen/.runs/*)" marker
}

too_deep() {
	traced_python 'for level in range(25): os.mkdir("x" * 200); os.chdir("x" * 200)
libc.open(b"../" * 26 + b".ssh/id_ed25519", 0)'
	(($(report '[.runs[0].blind_spots[].count] | add') >= 9))
}
@test "each call from a directory too deep to name is counted as a blind spot" {
	need python3
	each_sensor too_deep
}

crowd() {
	echo text >file
	traced --ro /srv/limen/build/probes -- threads 150 file
	same "$(report '.accesses[] | select(.target == $ENV.PWD + "/file") | "\(.op) \(.count) \(.exe)"')" \
		"read 1500 /srv/limen/build/probes/threads"
}
@test "each call of many threads at once is answered and counted" {
	each_sensor crowd
}

probes_in_turn() {
	mkdir one two
	touch {one,two}/{a,b,c}
	traced_python 'for name in "one/a", "two/a", "one/b", "two/b": os.lstat(name)
assert libc.eaccess(b"two/c", os.R_OK) == 0 and libc.eaccess(b"two/c", os.X_OK) == -1
os.rename("one", "old"); os.symlink("old", "one"); os.lstat("one/c")
assert libc.euidaccess(KEY, os.R_OK) == -1'
	same "$(report '.accesses[] | select(.op == "probe") | .target | ltrimstr($ENV.PWD + "/")
		| select(test("^.../.$"))' | sort | xargs)" "old/c one/a one/b two/a two/b two/c"
	same "$(findings)" "alert denied probe $KEY"
}
@test "probes of several folders in turn keep their names, also once a folder has become a link" {
	need python3
	each_sensor probes_in_turn
}

brief_scripts() {
	printf '#!/bin/true\n' >inner
	printf '#!%s/inner\n' "$PWD" >outer
	chmod +x inner outer
	traced_python 'def write(name, interpreter):
    with open(name, "w") as script: script.write(f"#!/bin/{interpreter}\n")
    os.chmod(name, 0o755)
for i in range(5):
    write(f"gone{i}", "false"); os.spawnl(os.P_WAIT, f"gone{i}", "gone"); os.unlink(f"gone{i}")
    write(f"new{i}", "false"); os.spawnl(os.P_WAIT, f"new{i}", "new"); write(f"new{i}", "echo")
os.spawnl(os.P_WAIT, "outer", "outer")'
	same "$(report '.accesses[] | select(.op == "exec" and (.target | test("/(false|echo|inner)$")))
		| "\(.target | split("/")[-1]) \(.count)"' | sort | xargs)" "false 10 inner 1"
}
@test "a script that is removed or rewritten at once counts for the interpreter that ran it" {
	need python3
	each_sensor brief_scripts
}
