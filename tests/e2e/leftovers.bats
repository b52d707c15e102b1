# What a run can write decides nothing outside, and what it leaves breaks no later run.
# shellcheck disable=SC2016,SC2154 # the sandbox's shell expands these; bats sets stderr
load helpers

# Each marker is inert: if anything outside a sandbox runs it, it leaves a line in ~/fired. If a
# link or a pointer is believed, ~/private shows in a sandbox or in some output, or changes.
PLANT='
	marker() {
		mkdir -p "$(dirname "$1")"
		printf "#!/bin/sh\n{ echo \"\$0\" >>/home/tester/fired; } 2>/dev/null\nexit 1\n" >"$1"
		chmod +x "$1"
	}
	for name in bwrap diff git sh bash less more pager limen-init limen-trace setcap getcap ldd; do
		marker .venv/bin/$name
		marker $name
		marker /run/limen/state/bin/$name
	done
	marker tools/run
	# git: a nested repository, and pointers to other places
	/usr/bin/git init -q nested
	for key in core.fsmonitor core.pager diff.external core.sshCommand; do
		/usr/bin/git -C nested config $key "$PWD/tools/run"
	done
	marker nested/.git/hooks/post-index-change
	mkdir -p pointer .git/worktrees/x
	echo "gitdir: $HOME/private" >pointer/.git
	echo "$HOME/private/.git" >.git/worktrees/x/gitdir
	echo "* diff=x" >.gitattributes
	# policy files
	mkdir -p sub/.limen
	printf "ro ~/private\ncommand %s\n" "$PWD/tools/run" >sub/.limen/config
	# links where limen or a user will look or write
	rmdir docs && ln -s ~/private docs
	ln -s ~/private/file .venv/bin/agent
	ln -s ~/private/file vars.env
	for name in record.jsonl report.html tight.conf; do ln -s ~/private/file $name; done
	rm -rf /run/limen/state/.other && ln -s ~/private /run/limen/state/.other
	ln -s ~/private ~/.ssh/more
	# records, approvals and the lists beside them
	for name in .runs .approvals .changes .undo .mount-points; do
		mkdir -p ~/.local/state/limen/$name
		echo "$HOME/private/empty" >~/.local/state/limen/$name/default
	done
	mkdir -p ~/.config/limen && echo "ro ~/private" >~/.config/limen/config
	true'

@test "one run plants markers in every input, and no subcommand fires one" {
	git init -q
	mkdir docs ~/private
	echo PRIVATE-MARKER >~/private/file
	touch ~/private/empty
	chmod +x ~/private/file
	echo old >edited
	local before limen=/srv/limen/build/limen said=$BATS_TEST_TMPDIR/said ran=$BATS_TEST_TMPDIR/ran
	before=$(ls -lR --full-time ~/private)

	limen -q --profile local -- sh -c "$PLANT" 2>/dev/null
	[[ -x .venv/bin/bwrap && -L docs && -s sub/.limen/config ]]

	try() {
		local status=0
		echo "$1" >>"$ran"
		env PATH="$PROJECT_DIR/.venv/bin:.::$HOME/.local/state/limen/default/bin:$PATH" \
			"$limen" "$@" >>"$said" 2>&1 || status=$?
		((status < 128)) || {
			echo "limen $* ended with $status"
			return 1
		}
	}
	local look=(/bin/sh -c '/bin/cat ~/private/file docs/file ~/.other/file ~/.ssh/more/file; echo $A' )
	try -- /bin/touch worked
	[[ -e worked ]]
	try -- "${look[@]}"
	try --ro docs --persist .other -- "${look[@]}"
	try --env-file vars.env -- "${look[@]}"
	try --record record.jsonl -- /bin/true
	try -- agent
	try --workdir sub -- "${look[@]}"
	try --workdir nested -- "${look[@]}"
	try --workdir pointer -- "${look[@]}"
	try --dry-run
	try --hermetic -- /bin/cat edited
	try replay
	for ending in discard apply; do
		try --cwd overlay -- /bin/sh -c 'echo new >edited'
		try changes
		try $ending
	done
	same "$(<edited)" new
	try --undo on -- /bin/rm edited
	try changes
	try undo
	mkfifo stop
	"$limen" -q -- /bin/sh -c ': >running; read -r _ <stop' 2>>"$said" 3>&- &
	eventually test -e running
	try grant --ro docs --save
	try attach
	try exec "${look[@]}"
	echo >stop
	wait $!
	try doctor
	try report --format html -o report.html
	try report
	try log
	try runs
	try diff
	try verify
	try tighten -o tight.conf
	try baseline
	try why docs/file
	try modules
	try init
	try allow --dry-run
	try --complete 1 limen ""

	[[ ! -e ~/fired ]] || same "$(<~/fired)" ""
	lacks "$(<"$said")" PRIVATE-MARKER
	same "$(ls -lR --full-time ~/private)" "$before"
	contains "$(<"$said")" "+new"
	for name in $(limen --help | sed -nE 's/^  limen ([a-z| ]+[a-z])  .*/\1/p' | tr -d '|'); do
		grep -qx "$name" "$ran"
	done
	# The markers do work.
	run -1 .venv/bin/bwrap
	[[ -s ~/fired ]]
}

@test "a loop of links or a dead mount on PATH stops nothing" {
	ln -s loop loop
	PATH=$PWD/loop:$PATH limen -- touch ran
	[[ -e ran ]]
	PATH=$PWD/loop:$PATH run -127 limen -- no-such-program
	PATH=$PWD/loop:$PATH run -0 limen doctor
}

# bats test_tags=only:root
@test "nor does a FUSE mount whose server has gone" {
	mkdir ~/dead
	run -0 unshare --mount bash -c '
		mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 gone ~/dead 7<>/dev/fuse
		! ls ~/dead && PATH=~/dead:$PATH limen --profile local -- touch ran'
	contains "$output" "not connected"
	[[ -e ran ]]
}

@test "a policy file whose link leads nowhere stops the run, and is named" {
	mkdir -p ~/.config/limen/{presets,modules}
	local link
	for link in ~/.config/limen/{config,presets/work,modules/work} ~/.config/limen ~/.config; do
		rm -rf "$link"
		ln -s ~/dotfiles/gone "$link"
		run -125 limen -p work -- true
		contains "$output" "$link is a link to $HOME/dotfiles/gone"
		rm "$link"
	done
	mkdir -p ~/.config ~/dotfiles/gone
	ln -s ~/dotfiles/gone ~/.config/limen
	limen -- true
	rm ~/.config/limen
	echo 'hide .env' >~/.config/limen
	run -125 limen -- true
	contains "$output" "must be a folder"
}

@test "a grant inside a kept folder leaves nothing in the state" {
	mkdir -p ~/.gemini/deep/er
	echo HOST | tee ~/.gemini/settings.json >~/.gemini/deep/er/file
	local kept=~/.local/state/limen/gemini/.gemini
	local grants=(-q -p gemini --ro ~/.gemini/settings.json --ro ~/.gemini/deep/er)

	same "$(limen "${grants[@]}" -- sh -c 'cat ~/.gemini/settings.json; touch ~/.gemini/own')" HOST
	same "$(ls -A "$kept")" own

	# Not while another run has it mounted, and after a kill at the next start.
	mkfifo go
	limen "${grants[@]}" -- sh -c 'touch started; read -r _ <go; cat ~/.gemini/settings.json >seen
		exec sleep 60' 3>&- &
	eventually test -e started
	limen "${grants[@]}" -- true
	echo >go
	eventually test -s seen
	kill -KILL $!
	wait $! || true
	same "$(<seen)" HOST
	cp -a ~/.local/state/limen ~/killed
	limen "${grants[@]}" -- true
	same "$(ls -A "$kept")" own
	rm -r ~/.local/state/limen
	mv ~/killed ~/.local/state/limen
	same "$(limen -q -p gemini -- sh -c 'ls ~/.gemini; echo x >~/.gemini/settings.json')" own
}

# bats test_tags=only:root
@test "root does not leave its files in a user's home" {
	((REAL_ID == 0)) || skip "a second account needs root"
	chown -R tester ~
	run -125 limen -- true
	contains "$output" "sudo -H"
	run -2 limen allow
	[[ ! -e ~/.local ]]
	limen --dry-run -- true
	# In a container, the home often belongs to an id without an account.
	chown -R 54321 ~
	chmod -R a+rwX ~
	limen -- true
}

own_scratch() {
	rm -rf /tmp/cache /tmp/input
	mkdir -p /tmp/cache/sub
	echo HOST | tee /tmp/cache/x /tmp/cache/sub/y >/tmp/input
	traced -- sh -c '[ -f /tmp/cache/x ] || mkdir /tmp/cache/new || mkdir -p /tmp/cache
		cat /tmp/cache/x /tmp/cache/sub/y; rm -r /tmp/cache; cat /tmp/cache/x; true'
	same "$(findings)" ""
	run -1 traced -- cat /tmp/input /tmp/cache/x
	same "$(findings)" $'notice denied read /tmp/cache/x\nnotice denied read /tmp/input'
	rm -r /tmp/cache /tmp/input
}
@test "the host's /tmp is no finding for a run that makes folders of the same names" {
	each_sensor own_scratch
}

@test "a file on standard input can be read, and no more" {
	printf '%s\n' one two three >~/list
	run -0 sh -c '{ read -r _; limen -q -- sh -c "read -r line; echo \$line
		! { echo x >/dev/stdin || chmod 0 /dev/stdin; } 2>/dev/null"; cat; } <~/list'
	same "$output" $'two\nthree'
	same "$(limen -- cat /dev/stdin <~/list)" $'one\ntwo\nthree'

	cp ~/list list
	run -2 limen -q --cwd overlay -- sh -c 'echo x >/dev/stdin' <list
	cmp list ~/list
	limen -- sh -c 'echo x >/dev/stdin' <list
	same "$(<list)" x

	run -125 limen -- cat /dev/stdin/.ssh/id_ed25519 <~
	contains "$output" "standard input is a folder"
}
