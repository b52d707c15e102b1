# limen undo. UNDO_ROUNDS makes the property test go on for longer.
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers

TREE=(python3 -IS /srv/limen/tests/e2e/undo_property.py)
STORE=~/.local/state/limen/.undo

tree() {
	"${TREE[@]}" list
}

kept() {
	limen -q --undo on -- sh -ec "$1"
}

repository() {
	git init -q -b master
	git config user.name Ada
	git config user.email ada@example.test
	echo ignored >.gitignore
	echo one | tee tracked ignored >untracked
	git add .gitignore tracked
	git commit -qm first
}

@test "random changes are undone exactly, and so is the undo, under every sensor and with none" {
	local sensors=(shim seccomp off ebpf) seed before after
	need_ebpf
	for ((seed = 0; seed < ${UNDO_ROUNDS:-12}; seed++)); do
		echo "--- seed $seed under ${sensors[seed % 4]}"
		fresh_home
		"${TREE[@]}" fill $seed
		before=$(tree)
		limen -q --undo on --trace "${sensors[seed % 4]}" -- "${TREE[@]}" change $seed 150
		after=$(tree)
		[[ $after != "$before" ]]
		run -0 limen undo
		diff <(echo "$before") <(tree)
		limen undo "${lines[-1]##* }" >/dev/null
		diff <(echo "$after") <(tree)
	done
}

wiped() {
	repository
	local before
	before=$(tree)
	run traced --undo on -- sh -c 'echo two >tracked; git commit -qam second; git config pull.ff only
		bare-rename-static untracked moved; rm -rf .git/objects ignored'
	contains "$output" "damaged the git repository; 'limen undo"
	contains "$(findings)" "alert allowed delete $PWD/.git/objects"
	contains "$(limen changes last)" $'-one\n+two'
	run -0 limen undo --dry-run
	contains "$output" "restore  ignored"
	[[ ! -e ignored ]]
	limen undo
	diff <(echo "$before") <(tree)
	git fsck
	contains "$(limen undo)" "All is as it was"
}
@test "a wiped .git is an alert, and comes back with ignored and untracked files" {
	each_sensor wiped
}

scribbled() {
	local before odd=$'"odd\\\n\xff'
	echo old | tee mapped emptied >"$odd"
	before=$(tree | cat -v)
	traced --undo on -- scribble-static mapped emptied "$odd"
	same "$(cat -- *)" "#ld"
	limen undo
	same "$(tree | cat -v)" "$before"
}

@test "a static program's writes, also through mmap, are undone under every sensor and with none" {
	SENSOR=off scribbled
	each_sensor scribbled
}

# bats test_tags=only:user
@test "a program that makes the same folders again and again gets the same answers, and is undone" {
	local script='import os
def attempt(path):
    try: os.mkdir(path)
    except OSError as error: return error.errno
print([attempt(p) for _ in range(20) for p in ("d", "d/", "file", "file/", "file/x", "dangling", "dangling/", "a/b", "", "/")],
      attempt("new"), attempt("new/deep"), attempt("new"))'
	mkdir d
	touch file
	ln -s nowhere dangling
	cp -a . ../outside
	same "$(limen -q --undo on -- python3 -IS -c "$script")" "$(cd ../outside && python3 -IS -c "$script")"
	[[ -d new/deep ]]
	limen undo
	same "$(ls)" $'d\ndangling\nfile'
}

@test "no sandbox sees what is kept, even one that can write the home" {
	echo KEPT-MARKER | tee file >~/.local-twin
	kept 'rm file'
	grep -rq KEPT-MARKER "$STORE"
	for option in --profile=local --rw="$HOME"; do
		same "$(limen -q "$option" -- sh -c 'grep -rls KEPT-MARKER ~/.local*; rm -rf "$0"/* 2>&-; :' "$STORE")" ~/.local-twin
	done
	limen undo
	same "$(<file)" KEPT-MARKER
}

@test "what the user changed afterwards is spared, and so are the objects that their commit needs" {
	repository
	kept 'echo two | tee tracked ignored >untracked; git commit -qam second; mkdir new; touch new/a'
	echo mine | tee untracked >new/mine
	rm ignored
	git branch mine
	run -1 limen undo
	contains "$output" "left     untracked  [changed since the run]"
	same "$(cat tracked untracked; ls . new)" $'one\nmine\n.:\nnew\ntracked\nuntracked\n\nnew:\nmine'
	contains "$output" "its commits and branches stay"
	same "$(git log --format=%s)" $'second\nfirst'
	limen undo --force .git
	same "$(git log --format=%s; git log --format=%s mine)" $'first\nsecond\nfirst'
	git fsck

	limen undo --force untracked
	same "$(cat untracked)" one
	[[ ! -e ignored ]]
	run -2 limen undo nothing
	contains "$output" "changed nothing at 'nothing'"
}

@test "a repository goes back whole, or stays whole if git was used during the run or after it" {
	repository
	kept 'echo two >tracked; git commit -qam second'
	touch -d yesterday .gitignore
	git status >/dev/null
	contains "$(limen changes -s)" $'1 commit on master: second\nmodified tracked\nand '
	limen undo
	same "$(git log --format=%s; git status --short)" $'first\n?? untracked'

	mkfifo ~/project/go
	kept 'git commit -q --allow-empty -m during; echo >go; read -r _ <go' 3>&- &
	read -r _ <go
	git branch beside
	echo >go
	wait $!
	run -1 limen undo
	git fsck
	same "$(git log -1 --format=%s beside)" during

	kept 'git gc -q; git clone -q . copy'
	for folder in . copy; do
		git -C $folder -c user.name=A -c user.email=a@a.test commit -q --allow-empty -m mine
		git -C $folder gc -q
	done
	run -1 limen undo
	same "$(git log -1 --format=%s; git -C copy log -1 --format=%s)" $'mine\nmine'
	git fsck
}

@test "a git folder is known whatever it is called, and a branch is no object whatever it is called" {
	local bare
	repository
	for bare in ~/one/.bare ~/two.git; do
		git clone -q --bare -c user.name=A -c user.email=a@a.test ~/project "$bare"
		git -C "$bare" worktree add -q -b objects-fix "${bare%/.bare}/work"
		cd "${bare%/.bare}/work"
		git branch with-a-log
		kept 'echo two >tracked; git commit -qam second'
		echo mine >mine
		limen undo
		same "$(git log --format=%s; git status --short)" $'first\n?? mine'

		kept 'echo two >tracked; git commit -qam second'
		git branch beside
		run -1 limen undo
		git fsck
		same "$(<tracked) $(git log -1 --format=%s)" "one second"
		eval "${lines[-1]##*: }"
		git fsck
		same "$(git log -1 --format=%s; git log -1 --format=%s beside)" $'first\nsecond'
	done
}

@test "what git gc tidied after the run is no obstacle, and a repository made anew is damage" {
	repository
	mkdir folder
	echo kept >folder/file
	git branch topic/a
	kept 'git branch -qD topic/a; rm folder/file; git hash-object -w tracked; echo two >tracked'
	rmdir folder
	git gc -q
	run -1 limen undo
	lacks "$output" objects
	limen undo --force .git
	same "$(<folder/file) $(git log --format=%s topic/a) $(git log --format=%s)" "kept first first"
	git fsck

	git branch -qD topic/a
	kept 'echo two >tracked; git commit -qam second; echo /tmp >.git/commondir'
	touch .git/hooks/pre-push
	git fetch -q .
	limen undo
	same "$(git log --format=%s)" first

	lacks "$(kept 'git gc -q' 2>&1)" damaged
	for part in refs/heads objects/pack; do
		contains "$(kept "rm -r .git/$part" 2>&1)" "damaged the git repository; 'limen undo"
		limen undo
	done
	git fsck
	run -0 kept 'rm -rf .git 2>/dev/null || git init -q'
	contains "$output" "damaged the git repository; 'limen undo"
}

@test "programs see no second link to a file that they have moved" {
	mkdir folder
	seq 9 | tee file >folder/file
	kept 'mv file moved; mv folder other; gzip moved other/file'
}

@test "runs are undone in turn, from a subfolder too, and only those with undo on" {
	repository
	run -2 limen undo
	contains "$output" "takes 'undo on'"
	mkdir sub
	cd sub
	limen -q -p pi -- sh -c 'echo 1 >file; git add file; git commit -qm second'
	local first
	first=$(report '.runs[0].id')
	kept 'echo 2 >file'
	limen undo
	same "$(<file)" 1
	contains "$(limen undo)" "limen undo $first"
	limen undo "$first"
	same "$(ls; git log --format=%s)" first
	run ! limen -q --profile local -- ls "$STORE"
}

@test "a link that is planted after the run leads no write out of the project" {
	mkdir folder ~/outside
	echo old >folder/file
	kept 'rm folder/file'
	rmdir folder
	ln -s ~/outside folder
	run -1 limen undo --force
	same "$(ls ~/outside)" ""
}

@test "a killed run can be undone" {
	echo old >file
	limen -q --undo on -- sh -c 'echo new >file; mkdir made; touch ~/project/made/done; sleep 60' 3>&- &
	eventually test -e made/done
	run -2 limen undo
	contains "$output" "still running"
	kill -KILL $!
	wait $! || true
	limen undo
	same "$(cat file; ls)" $'old\nfile'
}

# bats test_tags=only:user
@test "a run is undone wherever limen is killed while it keeps a file or closes the journal" {
	need strace
	local before call step killed=0
	for call in linkat sendfile renameat; do
		for ((step = 1; ; step++)); do
			fresh_home
			echo old | tee first edited removed >replaced
			before=$(tree)
			strace -f -b execve -o /dev/null -e "inject=$call:signal=KILL:when=$step" \
				limen -q --trace shim --undo on -- sh -c 'touch made; echo new >edited; rm first removed; mv made replaced' && break
			((++killed))
			eventually limen undo
			diff <(echo "$before") <(tree)
		done
	done
	((killed >= 5))
}

# bats test_tags=only:user
@test "an undo that is killed at any step finishes when run again" {
	need strace
	local before call step killed=0
	for call in mkdirat linkat unlinkat renameat symlinkat chmod fchmod utimensat; do
		for ((step = 1; ; step++)); do
			fresh_home
			mkdir -p locked gone/deep
			echo old | tee edited replaced locked/a >gone/deep/b
			ln -s edited link
			chmod 555 locked
			before=$(tree)
			kept 'echo new >edited; rm -r gone link replaced; mkdir replaced; echo >gone; echo >replaced/x
				chmod 755 locked; rm locked/a; chmod 500 locked'
			strace -o /dev/null -e "inject=$call:signal=KILL:when=$step" limen undo >/dev/null && break
			((++killed))
			limen undo >/dev/null
			diff <(echo "$before") <(tree)
		done
	done
	((killed > 25))
}

# bats test_tags=only:user
@test "past the cap, and on a full disk, the run goes on and says what is lost" {
	fallocate -l 1100M huge
	echo old >small
	run -0 kept 'rm huge small'
	contains "$output" "1 of the run's changes cannot be undone: they are past the limit"
	run -1 limen undo
	contains "$output" "huge  [its old contents were not kept]"
	same "$(<small)" old

	head -c 1M /dev/urandom >large
	run -0 bwrap --dev-bind / / --size $((256 << 10)) --tmpfs "$STORE" sh -c '
		limen -q --undo on -- sh -c "echo new | tee large >small"; ! limen undo'
	contains "$output" "cannot be undone: No space left"
	same "$(cat large small)" $'new\nold'
}

@test "many deletions are said, a move is not, and old journals go" {
	mkdir many
	touch many/{1..30}
	same "$(kept 'mv many other' 2>&1)" ""
	touch -d '15 days ago' "$STORE"/*
	contains "$(kept 'rm -r other' 2>&1)" "deleted many files; 'limen undo"
	same "$(find "$STORE" -name journal | wc -l)" 1
	mkdir "$STORE"/20260101-000000-{100..220}
	kept 'touch newest'
	same "$(find "$STORE" -mindepth 1 -maxdepth 1 | wc -l)" 100
	limen undo
	[[ ! -e newest ]]
}

@test "a journal of format 1 opens whole, and a damaged one says so" {
	mkdir -p "$STORE"
	cp -r /srv/limen/tests/fixtures/undo-1 "$STORE/20260101-000000-0001"
	mkdir -m 755 made
	limen undo
	same "$(ls; cat link)" $'deleted\nlink\nold'
	printf '\n{"path"' >>"$STORE/20260101-000000-0001/journal"
	run -1 limen undo
	contains "$output" "is damaged"
	echo '{"format":2}' >"$STORE/20260101-000000-0001/journal"
	run -2 limen undo 20260101
	contains "$output" "from a newer limen"
}
