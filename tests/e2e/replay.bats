# The manifest, and limen replay.
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell
load helpers

entry() {
	jq -r --arg type "$1" --arg path "$2" \
		'select(.type == $type and (.path // "") == $path) | .sha256 // .link // .deleted' ../run.jsonl
}

sum() {
	sha256sum | cut -d' ' -f1
}

manifest() {
	echo before | tee edited >removed
	traced --hermetic --record ../run.jsonl -- sh -c 'cat edited; echo after >edited; rm removed
		mkdir new; echo x >new/f; cat new/f; mv new final; ln -s f link; echo no >/tmp/t' >../said
	same "$(entry input "$PWD/edited")" "$(echo before | sum)"
	same "$(entry stdout '')" "$(sum <../said)"
	for file in /bin/cat $(ldd /bin/cat | grep -o '/[^ ]*'); do
		same "$(entry input "$(realpath "$file")")" "$(sum <"$file")"
	done
	same "$(jq -r 'select(.type == "output") | .path' ../run.jsonl | sort | xargs)" \
		"$PWD/edited $PWD/final/f $PWD/link $PWD/removed"
	same "$(entry output "$PWD/edited")" "$(echo after | sum)"
	same "$(entry input "$PWD/new/f")" ""
}

@test "the manifest hashes inputs, programs, libraries, outputs and stdout under every sensor" {
	each_sensor manifest
}

@test "a damaged hash cache and a disguised edit give no wrong hash" {
	echo one >f
	limen --hermetic -- cat f
	python3 -c 'import re, sys
data = open(sys.argv[1], "rb").read()
damaged, count = re.subn(b"[0-9a-f]{64}", b"0" * 64, data)
assert count > 0
open(sys.argv[1], "wb").write(damaged)' ~/.cache/limen/hashes-1
	run -0 limen replay
	touch -r f ../time
	echo two >f
	touch -r ../time f
	run -1 limen replay
	contains "$output" "input changed: f"
}

@test "replay shows the first lines that differ, and keeps private files and values out of it" {
	job='cat in; cat in >out; cat in >.env; umask 077; cat in >private; echo "$TOKEN"'
	export TOKEN=VALUE-MARKER
	seq 5000 >in
	limen -q --hermetic --env TOKEN --record ../run -- sh -c "$job" >/dev/null 2>&1
	lacks "$(<../run)" MARKER
	sed -i -e '4000s/$/\x1b[m/' -e '4000a added' -e 4500d in
	run -1 --separate-stderr limen replay --allow ../run
	differ=$'\n  from line 4000:\n  - 4000\n  + 4000\\x1b[m\n  + added'
	same "$output" "input changed: in
output changed: out$differ
output changed: .env
output changed: private
output changed: stdout$differ"

	echo ENV-MARKER >.env
	limen -q --hermetic --record ../run -- sh -c 'tee copy <.env' >/dev/null
	lacks "$(<../run)" MARKER
	limen -q --hermetic --record ../run -- sh -c 'mv .env plain; cat plain' >/dev/null
	lacks "$(<../run)" MARKER
	limen -q --hermetic --record ../run -- sh -c 'echo marker | tr a-z A-Z >new.key; seq 7 8 >list'
	same "$(jq -c 'select(.type == "output") | .text' ../run | sort)" $'"7\\n8\\n"\nnull'

	printf '%0500d\n' 0 >in
	seq 200000 >>in
	limen -q --hermetic --record ../run -- cat in >/dev/null
	echo more >>in
	run -1 --separate-stderr limen replay --allow ../run
	contains "$output" "  the same up to line 1655"
	sed -i '1s/0/1/400' in
	run -1 --separate-stderr limen replay --allow ../run
	contains "$output" "  + ...$(printf %041d 1)000"
}

@test "replay says same, also in another checkout, and names the header that changed" {
	need gcc
	echo '#define N 0' >n.h
	printf '#include "n.h"\nint main(void) { return N; }\n' >main.c
	mkdir .limen
	echo 'env FLAGS=-O1' >.limen/config
	limen --allow --hermetic --record ../run.jsonl -- sh -c 'pwd; cc -g $FLAGS -o main main.c && ./main'
	cp -r . ../elsewhere
	cd ../elsewhere
	run -0 --separate-stderr limen replay --allow ../run.jsonl
	same "$output" same
	echo '#define N 3' >n.h
	run -1 --separate-stderr limen replay --allow ../run.jsonl
	same "$output" $'input changed: n.h\noutput changed: main\nstatus changed: 3, was 0'
	[[ ! -e main ]]
}

@test "a hermetic record in format 1 still replays" {
	echo one >kept
	echo two >edited
	run -1 limen replay /srv/limen/tests/fixtures/hermetic-record-1.jsonl
	contains "$output" "input changed: edited"
	contains "$output" "output changed: joined"
	lacks "$output" ": kept"
	lacks "$output" "stdout"
}

@test "replay throws away writes to the project, to grants and to the agent's state" {
	mkdir ../grant
	touch ../file
	limen --network off --rw ../grant --rw ../file --persist .tool -- \
		sh -c 'echo x | tee -a log ../grant/log ../file ~/.tool/log'
	run -0 limen replay
	same "$(cat log ../grant/log ../file ~/.local/state/limen/default/.tool/log | xargs)" "x x x x"
	same "$(ls -A ~/.local/state/limen/.changes)" ""
}

@test "an open network needs a yes, and so do the grants of a record from elsewhere" {
	limen -- echo RAN
	run -2 limen replay
	contains "$output" "an open network"
	[[ $output != *$'\nRAN'* ]]
	run -0 limen replay --allow

	limen -q --hermetic --ro "$KEY" --record ../run.jsonl -- cat "$KEY"
	run -2 limen replay ../run.jsonl
	contains "$output" "ro $KEY"
	lacks "$output" KEY-MARKER
	run -0 limen replay ../run.jsonl --allow
	contains "$output" KEY-MARKER
}

@test "a record cannot pass a grant off as a default or as part of --hermetic" {
	limen -q --hermetic --ro "$KEY" --record ../run.jsonl -- cat "$KEY"
	for edit in '.layer = 0' '.strength = 2' '.layer = -1' '.operand = 5'; do
		jq -c --arg key "$KEY" "(.policy?.directives[]? | select(.operand == \$key)) |= ($edit)" \
			../run.jsonl >../edited.jsonl
		run limen replay ../edited.jsonl
		((status == 1 || status == 2))
		lacks "$output" KEY-MARKER
	done
}

@test "a record cannot pass a grant off as a denial" {
	limen -q --hermetic --env TOKEN --ro "$KEY" --record ../run.jsonl -- sh -c 'echo $TOKEN; cat $0' "$KEY"
	for kept in env ro; do
		jq -c --arg kept $kept 'del(.policy?.directives[]? | select(.strength == 3 and .name != $kept))
			| (.policy?.directives[]? | select(.strength == 3)).sandbox_exec = "deny"' \
			../run.jsonl >../edited.jsonl
		TOKEN=MARKER run limen replay ../edited.jsonl
		[[ $kept != env ]] || contains "$output" "damaged"
		[[ $kept != ro ]] || contains "$output" "status changed: 1"
		lacks "$output" MARKER
	done
}

@test "a record from elsewhere is held to what the user and the project hide" {
	echo MARKER | tee .env >notes
	limen -q --hermetic --record ../run.jsonl -- cat .env notes
	run -0 limen replay ../run.jsonl
	mkdir -p .limen ~/.config/limen
	echo 'hide .env' >.limen/config
	echo 'hide notes' >~/.config/limen/config
	run -1 limen replay ../run.jsonl
	contains "$output" "notes: Permission denied"
	lacks "$output" MARKER
}

# Records a run, which must replay only with --allow.
asks_for() {
	limen -q --record ../run.jsonl "${@:2}"
	run -2 limen replay ../run.jsonl
	contains "$output" "$1"
	run -0 limen replay ../run.jsonl --allow
}

@test "a record from elsewhere gets no more than --hermetic gives, unasked" {
	install -D /bin/true ~/tool/bin/x
	cp /bin/true codex
	asks_for "limen's defaults" --network off -- true
	asks_for "host read" --hermetic --profile external -- true
	asks_for "agent default" --hermetic --agent default -- true
	asks_for "drop git-repository" --hermetic --drop git-repository -- true
	asks_for "the command's own files" --hermetic -- ~/tool/bin/x
	asks_for "its module" --hermetic -- ./codex
}

@test "a project's file cannot hand the caller's variable to a replay unasked" {
	mkdir .limen
	echo 'env MODE=fast' >.limen/config
	limen --allow --hermetic -- printenv MODE
	run -0 limen replay
	echo 'env MODE=$TOKEN' >.limen/config
	TOKEN=MARKER run -2 limen replay
	contains "$output" 'env MODE=$TOKEN'
	lacks "$output" MARKER
}

@test "a run under a minimal host replays" {
	limen --profile strict --network off -- sh -c 'test ! -e /srv/limen/Makefile'
	run -0 limen replay
}

@test "a value that the record left out must be supplied" {
	limen --hermetic --env MODE=fast -- printenv MODE
	run -2 limen replay
	contains "$output" "MODE=VALUE limen replay"
	MODE=fast run -0 limen replay
}

@test "--policy passes a tightened policy, and fails a new denial or a job that did nothing" {
	mkdir ~/data
	echo x >~/data/f
	limen --network off --ro ~/data -- sh -c '[ -e out ] || { cat ~/data/f; sort /dev/null; } >out; true'
	limen tighten -o ../tight
	run -1 limen replay --policy ../tight
	contains "$output" "too little"
	rm out
	run -0 limen replay --policy ../tight
	sed -i /data/d ../tight
	run -1 limen replay --policy ../tight
	contains "$output" "new denial: read ~/data/f"
}
