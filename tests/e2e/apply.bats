# limen apply loses nothing, and nothing that a run wrote leads it out of the project.
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell
load helpers
load overlay

taken() {
	aside "$1"
	echo mine >b
	run -1 limen apply
	contains "$output" "[waits for b]"
	limen discard
	same "$(cat c b)" $'three\nmine'
}

@test "a moved file stays if the host took its new name" {
	each_method taken 'mv c b'
}

@test "so does one that was moved and then rewritten, or replaced" {
	each_method taken 'mv c b; sed -i s/three/3/ b'
	each_method taken 'mv c b; echo more >>b; echo fresh >c'
	each_method taken 'tr a-z A-Z <c >b; echo fresh >c'
	each_method taken 'mv c b; ln -s b c'
	each_method taken 'mv c b; mkdir c; echo x >c/x'
}

others_land() {
	aside 'mv c b; mv src/a moved; echo more >>src/deep/b'
	echo mine >b
	run -1 limen apply
	same "$(cat c moved src/deep/b; ls src)" $'three\none\ntwo\nmore\ndeep'
	run -0 limen apply --force
	same "$(cat b; ls)" $'three\nb\nmoved\nsrc'
}

@test "other moves and edits land whole meanwhile, and --force finishes" {
	each_method others_land
}

# usage: untouched SCRIPT HOST-SCRIPT [APPLY-ARGUMENT...]
untouched() {
	aside "$1"
	sh -ec "$2"
	before=$(snapshot)
	run -1 limen apply "${@:3}"
	limen discard
	same "$(snapshot)" "$before"
}

@test "a moved folder stays if the host took its new name, even with --force" {
	each_method untouched 'mv src lib' 'echo mine >lib'
	each_method untouched 'mv src lib' 'echo mine >lib' --force
	each_method untouched 'mv c b' 'mkdir b' --force
}

@test "a move does not land if the host changed the old name" {
	each_method untouched 'mv c b' 'echo more >>c'
}

@test "a folder becomes a file whole or not at all" {
	each_method untouched 'mv src/deep/b t; rmdir src/deep; mv t src/deep' 'touch src/deep/mine'
}

@test "two files trade names together or not at all" {
	each_method untouched 'mv c t; mv src/a c; mv t src/a' 'chmod 600 c'
}

@test "naming half of a move deletes and overwrites nothing" {
	each_method untouched 'mv c b' : c
	each_method untouched 'mv c b; echo more >>b' : c --force
	each_method untouched 'mv src lib' : src
	each_method untouched 'mv c t; mv src/a c; mv t src/a' : c
}

named() {
	aside 'mv c b; rm src/a; cp src/deep/b backup; echo more >>src/deep/b'
	run -0 limen apply src
	run -0 limen apply b c
	same "$(find . -type f | sort; cat b src/deep/b)" $'./b\n./src/deep/b\nthree\ntwo\nmore'
}

@test "a named deletion, a named edit and both names of a move do land" {
	each_method named
}

lookalike() {
	echo other >b
	touch -r c b
	untouched 'mv c b' 'echo mine >b'
}

@test "a move onto a file of the same size and time is still seen" {
	each_method lookalike
}

hard_links() {
	ln c d
	aside 'rm c d'
	run -0 limen apply
	same "$(ls)" src
}

@test "deleting one hard link makes no conflict of the other" {
	each_method hard_links
}

# bats test_tags=only:root
@test "a disk that really fills keeps the moved file" {
	mkdir ../small
	mount -t tmpfs -o size=1m tmpfs ../small
	cd ../small
	head -c 600K /dev/urandom | tee ../model >a
	aside 'mv a b'
	run -1 limen apply
	contains "$output" "cannot write b: No space left"
	same "$(ls -A)" a
	mount -o remount,size=2m .
	run -0 limen apply
	same "$(ls -A)" b
	cmp b ../model
}

teardown() {
	! mountpoint -q ~/small || umount -l ~/small
}

@test "discard refuses after half of a swap, unless forced" {
	need strace
	echo 1 >a
	echo 2 >b
	aside 'mv a t; mv b a; mv t b'
	run -137 strace -o /dev/null -e 'inject=/^rename:signal=KILL:when=2' limen apply
	run -2 limen discard
	contains "$output" "stopped half way"
	run -0 limen discard --force
	same "$(ls -A)" $'a\nb'
}

# Prints a script that goes down that many folders of 200 bytes, and there runs some Python.
down() {
	echo "python3 -c 'import os
for _ in range($1): os.makedirs(\"d\" * 200, exist_ok=True); os.chdir(\"d\" * 200)
$2'"
}

long_paths() {
	aside "$(down 30 'print("first", file=open("f", "w")); open("g", "w")')"
	run -0 limen apply
	same "$(find d* -name f -execdir cat {} +)" first
	aside "$(down 30 'print("second", file=open("f", "a")); os.remove("g")')"
	run -0 limen changes
	contains "$output" $' first\n+second'
	run -0 limen apply
	same "$(find d* -type f -execdir cat {} + -printf '%f\n' | sort | xargs)" "f first second"
}

@test "paths longer than PATH_MAX land" {
	each_method long_paths
}

too_deep() {
	run -0 aside "echo x >free; $(down 90 'os.rename(os.environ["HOME"] + "/project/c", "c")')"
	contains "$output" "over 16000 bytes cannot be applied: ddd"
	run -1 limen changes
	contains "$output" "[never applied: its path is over 16000 bytes]"
	run -1 limen apply
	contains "$output" "[never applied: its path is over 16000 bytes]"
	same "$(cat c free)" $'three\nx'
	run -0 limen discard
}

@test "a path too long to land is named, with status 1" {
	each_method too_deep
}

sparse() {
	local script='truncate -s 20M new; echo x >>new; truncate -s 40M new; echo y >>old'
	truncate -s 40M old
	cp -a . ../expected
	(cd ../expected && sh -ec "$script")
	aside "$script"
	run -0 limen apply
	same "$(snapshot)" "$(snapshot ../expected)"
	(($(du -sk . | cut -f1) < 1024))
}

@test "sparse files stay sparse" {
	each_method sparse
}

@test "changes never runs a diff from PATH" {
	mkdir -p .venv/bin
	limen -q -- sh -c 'printf "#!/bin/sh\n: >$HOME/fired\n" >.venv/bin/diff; chmod +x .venv/bin/diff'
	aside 'echo new >f'
	PATH=$PWD/.venv/bin:$PATH run -0 limen changes
	[[ ! -e ~/fired ]]
	contains "$output" +new
	.venv/bin/diff
	[[ -e ~/fired ]]
}

planted() {
	mkdir -p ../outside/deep
	echo OUTSIDE-MARKER | tee ../outside/{a,c} >../outside/deep/b
	chmod 500 ../outside/deep
	before=$(snapshot ../outside)
	aside 'ln -s ~/outside out; ln -s ~/outside/c peek; rm -r src/deep; echo x | tee src/a src/n >c
		mkdir new; echo x >new/a; ln -s ~/outside/deep new/shut; chmod 0 new
		for name in applied drafts half-applied changes.json; do ln -s ~/outside/c $name; done
		python3 -c "import os; os.setxattr(\"src\", \"user.overlay.redirect\", b\"/../outside\")" || :'
	limen -q -- sh -ec 'rm -r src c; ln -s ~/outside src; ln -s ~/outside new; ln -s ~/outside/c c'
	run -0 limen changes
	lacks "$output" OUTSIDE-MARKER
	run -1 limen apply --force
	run -0 limen discard
	same "$(snapshot ../outside)" "$before"
	same "$(cat c; readlink out)" $'x\n'"$HOME/outside"
}

@test "links that runs plant lead changes, apply and discard nowhere" {
	each_method planted
}

@test "a link in the place of a draft is removed, not followed" {
	need strace
	mkdir ../outside
	echo safe >../outside/f
	aside 'mkdir new; echo x >new/f'
	run -137 strace -o /dev/null -e 'inject=/^rename:signal=KILL:when=1' limen apply
	limen -q -- sh -ec 'for d in .limen-apply-*; do rm -r "$d"; ln -s ~/outside "$d"; done'
	run -0 limen apply
	same "$(ls -A; cat new/f ../outside/f)" $'new\nx\nsafe'
}

@test "a file named like a draft is a file like any other" {
	aside 'echo x >z'
	run=$(ls ~/.local/state/limen/.changes)
	echo mine >".limen-apply-$run"
	run -0 limen apply
	same "$(cat z ".limen-apply-$run")" $'x\nmine'
}
