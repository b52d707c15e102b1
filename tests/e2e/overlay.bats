# cwd overlay, overlay PATH, and limen changes, apply and discard.
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell
load helpers
load overlay

everything() {
	local script='echo more >>src/a; rm c; mkdir -p c/d; echo x >c/d/e; rm -r src/deep; mkdir src/deep
		echo new >src/deep/n; ln -s /etc/passwd link; chmod 755 src/a; mkdir empty; : <>same
		rm -r dir; echo f >dir'
	echo same >same
	mkdir -p dir/sub
	echo gone >dir/sub/g
	cp -a . ../expected
	(cd ../expected && sh -ec "$script")
	before=$(snapshot)
	run -0 aside "$script"
	contains "$output" "review with 'limen changes"
	same "$(jq -r .method ~/.local/state/limen/.changes/*/changes.json)" "$METHOD"
	same "$(snapshot)" "$before"
	run -0 limen changes
	contains "$output" "modified src/a  (mode 644 to 755)"
	contains "$output" "deleted  src/deep/b"
	contains "$output" "added    link -> /etc/passwd"
	contains "$output" $' one\n+more'
	lacks "$output" same
	run -0 limen apply
	same "$(snapshot)" "$(snapshot ../expected)"
	same "$(ls -A ~/.local/state/limen/.changes)" ""
}

@test "writes wait until apply lands exactly what the command would have done" {
	each_method everything
}

choosing() {
	aside 'mkdir -p n/m; echo 1 >n/m/f; echo 2 >n/g; echo 4 >c'
	(cd src && limen apply --workdir .. ../n/m/f)
	same "$(find n -type f; cat c)" $'n/m/f\nthree'
	echo edited >n/m/f
	run -0 limen changes --summary
	same "$output" $'modified c\nadded    n/g'
	run -2 limen apply typo
	run -0 limen discard
	run -2 limen changes
	same "$(cat c)" three
	run -0 aside 'cat c; : <>c'
	lacks "$output" review
	same "$(ls -A ~/.local/state/limen/.changes)" ""
}

@test "apply takes paths, discard drops the rest, and a run that changes nothing leaves nothing" {
	each_method choosing
}

meanwhile() {
	mkdir ../signals
	aside --rw ../signals 'echo theirs | tee c src/a new >free; rm -r src/deep; touch ../signals/wrote
		until [ -e ../signals/go ]; do sleep 0.02; done' 3>&- &
	eventually test -e ../signals/wrote
	run -2 limen apply
	contains "$output" "still going"
	echo mine >c
	echo mine >src/deep/added
	touch ../signals/go
	wait $!
	rm src/a
	echo mine >new
	run -1 limen apply
	same "$(grep -c conflict <<<"$output")" 3
	same "$(cat c new src/deep/added free)" $'mine\nmine\nmine\ntheirs'
	[[ ! -e src/a ]]
	contains "$output" "not deleted  src/deep/b  [waits for c]"
	run -0 limen apply src/deep/b
	[[ ! -e src/deep/b ]]
	run -0 limen apply --force c
	same "$(cat c new)" $'theirs\nmine'
}

@test "what the host changed during or after the run is refused" {
	each_method meanwhile
}

links() {
	mkdir ../outside
	echo safe >../outside/b
	ln -s ../outside/b pointer
	ln ../outside/b hard
	aside 'rm pointer; echo x | tee pointer hard src/deep/b >src/deep/n'
	rm -r src/deep
	ln -s ../../outside src/deep
	run -1 limen apply --force
	contains "$output" "hard  [waits for src/deep/n]"
	limen apply --force hard pointer
	same "$(ls ../outside; cat ../outside/b pointer hard)" $'b\nsafe\nx\nx'
}

@test "apply never writes through a link, even when forced" {
	each_method links
}

oddities() {
	aside 'mkfifo pipe; cp c suid; chmod 4755 suid; printf "\033[2J\n" >"$(printf -- "-a\n\033b\377")"
		mkdir shut; echo in >shut/f; chmod 0 shut/f shut'
	run -0 limen changes
	lacks "$output" $'\033'
	contains "$output" '-a\n\x1bb\xff'
	contains "$output" "pipe  [never applied"
	run -0 limen apply
	[[ ! -e pipe && -f $'-a\n\033b\377' ]]
	same "$(stat -c %a suid; cat shut/f)" $'755\nin'
	aside 'python3 -c "import os
for _ in range(150): os.mkdir(\"d\" * 40); os.chdir(\"d\" * 40)"'
	run -0 limen discard
	same "$(ls -A ~/.local/state/limen/.changes)" ""
}

@test "odd names stay text, special files and set-id bits do not land, and any depth is discarded" {
	each_method oddities
}

@test "git's hooks, config and pointers land only when named" {
	git init -q
	aside --git-config write 'echo x >.git/hooks/pre-commit; git config core.pager x; echo .. >.git/commondir
		echo x >.git/refs/heads/config; mkdir -p sub/.git/hooks p bare; echo x >sub/.git/hooks/h
		echo "gitdir: ../bare" >p/.git; echo x | tee bare/HEAD bare/config >config'
	run -0 limen apply .
	run -0 limen changes -s
	same "$(awk '{ print $2 }' <<<"$output" | xargs)" \
		".git/commondir .git/config .git/hooks/pre-commit bare/config p/.git sub/.git/hooks/h"
	[[ -e config && -e .git/refs/heads/config && ! -e .git/hooks/pre-commit ]]
	run -0 limen apply .git/hooks p/.git
	[[ -e .git/hooks/pre-commit && -e p/.git && ! -e .git/commondir ]]
}

guarded() {
	echo SECRET-MARKER >src/deep/secret
	cp /srv/limen/build/probes/bare-rename .
	run -0 aside --hide src/deep/secret --ro c 'echo x >c || echo refused; ./bare-rename src moved || :
		cat */deep/secret || echo hidden; echo x >free'
	contains "$output" refused
	contains "$output" hidden
	lacks "$output" SECRET-MARKER
	chmod -R u+rX ~/.local/state/limen/.changes
	same "$(grep -rls SECRET-MARKER ~/.local/state/limen/.changes)" ""
	run limen apply
	same "$(cat src/deep/secret c free)" $'SECRET-MARKER\nthree\nx'
}

@test "hidden and read-only paths hold, and apply leaves them alone" {
	each_method guarded
}

own_record() {
	run -0 aside --record run.jsonl 'echo x >>run.jsonl || echo refused; echo x >free'
	contains "$output" refused
	same "$(limen changes --summary run.jsonl)" "added    free"
}

@test "a record inside the project is out of reach, and names its run's changes" {
	each_method own_record
}

renames() {
	mkdir -p a/ro/x b c
	echo 1 | tee a/ro/x/f b/g >c/h
	chmod 555 a/ro
	git init -q
	git add .
	run -0 traced --cwd overlay -- sh -ec 'git mv a moved; bare-rename-static b/ moved/b
		bare-rename c moved exchange; stat -c %a c/ro; find c moved -type f | sort'
	contains "$output" $'555\nc/b/g\nc/ro/x/f\nmoved/h'
	chmod 755 a/ro
	run -0 limen apply --force
	same "$(find a b c moved -type f 2>/dev/null | sort)" $'c/b/g\nc/ro/x/f\nmoved/h'
}

@test "folders can be renamed under every sensor" {
	SENSOR=off renames
	each_sensor renames
}

@test "apply flushes once before it replaces files and once after, however many they are" {
	need strace
	touch {1..20}
	aside 'echo new | tee *'
	strace -o ../calls -e 'trace=/sync|rename' limen apply
	same "$(grep -oE '^[a-z]*sync[a-z]*|^rename' ../calls | uniq -c | xargs)" \
		"1 syncfs 20 rename 1 syncfs 1 rename"
}

@test "a second apply does not land an older run's changes" {
	aside 'touch older'
	aside 'touch newer'
	run -0 limen apply
	contains "$output" "still waiting"
	run -2 limen apply
	same "$(ls)" newer
	limen apply "${output##* }"
	same "$(ls)" $'newer\nolder'
}

@test "what a killed run wrote can still be applied" {
	limen --cwd overlay -- sh -c 'echo kept >f; echo ready; exec sleep 60' >../said 3>&- &
	eventually grep -q ready ../said
	kill -KILL $!
	eventually limen apply
	same "$(cat f)" kept
}

cache() {
	mkdir ~/cache
	echo old >~/cache/f
	CWD="write" run -0 aside --overlay ~/cache 'cat ~/cache/f; echo new >~/cache/f; cat ~/cache/f'
	contains "$output" $'old\nnew'
	same "$(cat ~/cache/f; ls -A ~/.local/state/limen/.changes)" old
}

@test "overlay PATH throws its writes away" {
	each_method cache
}

@test "changes stored in format 1 still open" {
	mkdir -p ~/.local/state/limen/.changes
	cp -r /srv/limen/tests/fixtures/changes-1 ~/.local/state/limen/.changes/20261225-150756-a1b2
	echo old | tee edited removed >secret
	run -0 limen apply 20261225 --force
	same "$(grep -r '' . | sort)" $'./added:new\n./edited:new\n./secret:old'
}

@test "each subcommand has help" {
	for word in changes apply discard replay; do
		contains "$(limen $word --help)" "usage: limen $word"
	done
}
