# Commits among held changes, and --continue.
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell
# bats file_tags=only:user
load helpers
load overlay

WORK='echo run >>src/a; git rm -q c; mkdir -p new/deep; echo n >new/deep/n; ln -s a src/link
	git add .; git commit -qm work; echo loose >untracked'

repository() {
	git config --global user.name Ada
	git config --global user.email ada@example.test
	git init -q -b main "$@"
	git add .
	git commit -qm first
}

subjects() {
	git log --format=%s "$@" | xargs
}

held_id() {
	ls ~/.local/state/limen/.changes
}

# The repository is sound, nothing is held any more, and this is all that `git status` has to say.
settled() {
	git fsck --no-dangling
	same "$(held_id; git status --short)" "$1"
}

whole() {
	repository
	echo staged >staged
	git add staged
	run -0 aside "git gc -q; $WORK"
	contains "$output" "8 changes are held"
	touch -d yesterday src/deep/b
	git status >/dev/null
	run -0 limen changes
	same "${lines[0]}" "1 commit on main: work"
	lacks "$output" .git
	contains "$(limen changes -s .git)" "modified .git/index"
	limen apply untracked
	same "$(subjects)" first
	limen apply .git/refs
	same "$(subjects)" "work first"
	settled "?? untracked"
	run -0 aside 'touch -c src/nothing; git status'
	lacks "$output" review
}

@test "a commit is shown as one, and lands whole after git status" {
	each_method whole
}

moved() {
	local id
	repository "$@"
	aside "$WORK; git tag v1; git branch side; echo more >>new/deep/n"
	id=$(held_id)
	echo mine >>src/a
	git commit -qam mine
	git tag v1
	git gc -q
	contains "$(limen changes)" "work  [lands as the branch limen/$id: the host's branch has moved]"
	limen apply src/link
	rm src/link
	limen apply --force
	same "$(subjects); $(subjects v1)" "mine first; mine first"
	same "$(subjects "limen/$id"); $(subjects side); $(subjects "limen/$id-v1")" \
		"work first; work first; work first"
	same "$(cat src/a c new/deep/n)" $'one\nmine\nthree\nn\nmore'
	settled $'?? new/\n?? untracked'
}

@test "where the host has committed, it lands as a branch, even with --force" {
	each_method moved
	fresh_home
	mkdir src
	echo one >src/a
	echo three >c
	moved --object-format=sha256
}

@test "it lands whole beside the host's other refs, and as a branch beside its staged or edited files" {
	local meanwhile before
	for meanwhile in 'git branch other; git update-ref refs/remotes/o/main HEAD; git gc -q' \
		'echo mine >mine; git add mine' 'echo mine >src/a' 'git switch -qc other' \
		'git checkout -q --detach' 'git branch limen; git commit -q --amend -m first -a --date=2001-01-01T00:00'; do
		echo "--- $meanwhile"
		fresh_home
		mkdir src
		echo one | tee c >src/a
		repository
		aside "$WORK"
		eval "$meanwhile"
		before=$(git rev-parse HEAD; git status --short; cat src/a)
		limen apply
		rm untracked
		if [[ $meanwhile == *remotes* ]]; then
			same "$(subjects); $(subjects other)" "work first; first"
			settled ""
		else
			same "$(git rev-parse HEAD; git status --short; cat src/a)" "$before"
			same "$(subjects --branches | xargs -n1 | sort -u | xargs; held_id)" "first work"
		fi
	done
}

@test "a commit waits while one of its files cannot land" {
	mkdir src
	echo one | tee c >src/a
	repository
	aside "$WORK"
	chmod 555 src
	run -1 limen apply
	contains "$output" "Not landed"
	same "$(subjects)" first
	chmod 755 src
	echo mine >src/a
	limen apply --force
	same "$(subjects)" "work first"
	settled "?? untracked"
}

@test "a run that removes objects, a branch or the repository takes none of the host's commits" {
	echo one >c
	repository
	git branch old
	aside 'git branch -qD old; rm -r .git/objects/??'
	git update-ref refs/heads/old "$(git commit-tree -m mine -p HEAD 'HEAD^{tree}')"
	contains "$(limen apply --force)" "deleted branch old  [left out"
	same "$(subjects old)" "mine first"
	aside 'rm -r .git/objects .git/refs .git/HEAD'
	git commit -q --allow-empty -m later
	run -1 limen apply --force
	limen discard
	same "$(subjects)" "later first"
	settled ""
}

@test "no entry that the run stashed is lost, whatever the host does to its stash" {
	local meanwhile stashed
	for meanwhile in 'git gc -q' 'git stash drop -q stash@{1}' 'echo 3 >c; git stash -qm host -- c'; do
		fresh_home
		echo 0 | tee b >c
		repository
		for stashed in 1 2; do
			echo $stashed >c
			git stash -qm "old$stashed"
		done
		echo mine >b
		aside 'git stash -qm mine; echo run >b; git stash -qm run'
		eval "$meanwhile"
		stashed=$(git stash list --format=%s | sed 's/.*: //' | xargs)
		run -0 limen apply
		if [[ $meanwhile == *gc* ]]; then
			stashed="run mine $stashed"
		else
			contains "$output" "-stash-1: the host has moved"
			same "$(git for-each-ref --format='%(subject)' refs/heads/limen | xargs)" \
				"On main: run On main: mine"
		fi
		same "$(git stash list --format=%s | sed 's/.*: //' | xargs)" "$stashed"
		same "$(git rev-parse stash)" "$(git stash list -1 --format=%H)"
		settled ""
	done
}

pruned() {
	repository
	aside "$WORK"
	git commit -q --amend -m amended
	contains "$(limen changes -s)" "lands as the branch"
	git reflog expire --expire=now --all
	git gc -q --prune=now
	run -1 limen apply
	contains "$output" "the host has pruned commits"
	git fsck
	same "$(subjects --all) $(<new/deep/n)" "amended n"
}

@test "commits whose parents the host has pruned stay out, and their files land" {
	each_method pruned
}

@test "from a subfolder, a commit is held with whole-repository, and no repair is asked for without" {
	mkdir src
	echo one >src/a
	repository
	cd src
	run ! limen --cwd overlay -- git commit --allow-empty -m work
	lacks "$output" "half updated"
	contains "$output" "run it again with --use whole-repository"
	limen --cwd overlay --use whole-repository -- git commit --allow-empty -m work
	limen apply
	same "$(subjects)" "work first"
}

@test "new repositories, submodules and detached commits" {
	mkdir ../library
	(cd ../library && echo one >l && repository)
	echo one >c
	repository
	git -c protocol.file.allow=always submodule -q add ../library
	git commit -qm library
	aside 'git init -q -b main fresh; git -C fresh commit -q --allow-empty -m born
		cd library; git checkout -q --detach; echo run >l; git commit -qam inner'
	git -C library commit -q --allow-empty -m mine
	run -0 limen apply
	contains "$output" "fresh: 1 commit on main: born"
	same "$(cd library && subjects --branches='limen/*' && subjects && git status --short)" \
		$'inner first\nmine first'
	same "$(cd fresh && subjects)" born
}

@test "an apply that is killed at any step lands the commit when run again" {
	need strace
	local meanwhile step killed=0
	mkdir src
	echo one | tee c >src/a
	repository
	aside 'echo run >src/a; git commit -qam work'
	chmod -R u+rwX ~/.local/state/limen/.changes
	cp -a ~/.local/state/limen/.changes ../held
	cp -a .git ../git
	for meanwhile in : 'git tag other'; do
		for ((step = 1; ; step++)); do
			rm -rf .git ~/.local/state/limen/.changes
			cp -a ../git .git
			cp -a ../held ~/.local/state/limen/.changes
			echo one >src/a
			$meanwhile
			strace -o /dev/null -e "inject=renameat,renameat2:signal=KILL:when=$step" \
				limen apply --force >/dev/null && break
			((++killed))
			limen apply --force >/dev/null
			same "$(subjects; held_id; git status --short; find . -name '*.lock' -o -name '.limen*')" "work first"
		done
	done
	((killed > 8))
}

without_bases() {
	repository
	aside "$WORK"
	rm ~/.local/state/limen/.changes/*/git.json
	touch -d yesterday src/deep/b
	git status >/dev/null
	[[ $METHOD == overlay ]] || git commit -q --allow-empty -m mine
	limen apply --force
	[[ $METHOD == overlay ]] || same "$(subjects); $(subjects --branches='limen*')" "mine first; work first"
	[[ $METHOD == copy ]] || same "$(subjects)" "work first"
	settled "?? untracked"
}

@test "commits that were held without a note of where the repository stood" {
	each_method without_bases
}

continued() {
	repository
	aside "$WORK; touch -d 2001-01-01 untracked; echo run >shared"
	echo mine | tee shared later >gone
	limen apply new/deep/n
	limen -q --continue "$(held_id)" -- sh -ec '[ ! -e c ]; [ "$(date -r untracked +%Y)" = 2001 ]
		rm gone untracked; echo two | tee -a later >>new/deep/n; git commit -qam second'
	aside --continue last 'mv src/deep moved; git add -A src moved; git commit -qm third'
	same "$(held_id | wc -l; cat later)" $'1\nmine'
	run -1 limen apply
	contains "$output" "shared  [conflict"
	limen apply --force
	same "$(subjects; cat later new/deep/n moved/b)" $'third second work first\nmine\ntwo\nn\ntwo\ntwo'
	settled $'?? later\n?? shared'
}

@test "--continue takes over the changes of one run after another" {
	each_method continued
}

@test "--continue keeps the host's commit, and loses nothing when it is refused" {
	mkdir src
	echo one | tee c >src/a
	repository
	run -125 limen --continue last -- true
	contains "$output" "no changes are waiting"
	aside "$WORK"
	run -125 limen --continue last --cwd write -- true
	run -125 limen --continue last --hide src/a -- true
	contains "$output" "it changed src/a"
	git commit -q --allow-empty -m mine
	aside --continue last 'git commit -q --allow-empty -m second'
	limen apply --force
	same "$(subjects); $(subjects --branches='limen*')" "mine first; second work first"
	settled "?? untracked"
}
