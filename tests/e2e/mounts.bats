# limen makes most mounts itself, and leaves them to bwrap where the kernel is too old for that.
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers
load bwrap
load lived-in

# Each mount with its flags and source, then each file that was made for the sandbox.
SURVEY='awk "{ print \$5, \$6, \$4 ~ /bindfile|texts/ ? \"text\" : \$4 }" /proc/self/mountinfo | sort
	find /home /run /tmp ~ ~/.ssh -xdev ! -name .runs -printf "%p %.4M %u %l\n" 2>/dev/null | sort
	stat -c %a /tmp ~ ~/.profile; cat ~/.profile ~/.gitconfig; pwd; ulimit -n; umask'

@test "the sandbox is the same whoever mounts it" {
	lived_in_home
	git init -q .
	mkdir -p ~/notes/private/open
	touch .env
	ulimit -Sn 500
	umask 027
	stand_in "echo >>/tmp/starts"
	for options in "" "--profile local" "--profile strict" "--hide .env --use claude" \
		"--ro $HOME/notes --hide $HOME/notes/private --ro $HOME/notes/private/open"; do
		: >/tmp/starts
		# shellcheck disable=SC2086 # several words
		own=$(limen --quiet $options -- sh -c "$SURVEY")
		same "$(wc -l </tmp/starts)" 1
		# shellcheck disable=SC2086
		bwraps=$(with_bwrap_alone limen --quiet $options -- sh -c "$SURVEY")
		same "$(wc -l </tmp/starts)" 3
		contains "$own" "$PROJECT_DIR rw,nosuid,nodev"
		diff <(echo "$own") <(echo "$bwraps")
	done
}

@test "a sandbox that was begun on a wrong guess at the plan is not used" {
	git init -q .
	touch notes
	stand_in "echo >>/tmp/starts"
	: >/tmp/starts
	limen --quiet -- sh -c 'echo more >>/proc/self/fd/0' <notes
	same "$(wc -l </tmp/starts) $(<notes)" "1 more"
	# Only the full plan knows that this file is read-only.
	ulimit -Sn 500
	run ! limen --quiet -- sh -c 'ulimit -n; echo planted >>/proc/self/fd/0' <.git/config
	same "$(wc -l </tmp/starts) ${lines[0]}" "3 500"
	run -1 grep planted .git/config
}
