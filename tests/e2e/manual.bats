# --help, the manual pages and the shells' completions, against the program's own tables.
# bats file_tags=only:user
load helpers

MAN=/srv/limen/docs/man
COMPLETIONS=/srv/limen/supervisor/cli/completions

candidates() {
	limen --complete "$@" | tail -n +2 | cut -f 1
}

# The long options on the lines that match a pattern in limen(1).
documented() {
	grep -E "$1" $MAN/limen.1 | grep -oP ' \K-[a-z][a-z-]+' | sed 's/^/-/'
}

@test "--help fits a screen and names every subcommand" {
	run -0 limen --help
	(($(wc -l <<<"$output") <= 24 && $(wc -L <<<"$output") <= 80))
	for name in $(candidates ''); do
		contains "$(grep '^  limen' <<<"$output")" " $name "
	done
}

@test "help that cannot be written is an error" {
	run -125 sh -c 'limen --help >/dev/full'
	run -125 sh -c 'limen --version >/dev/full'
	run -125 sh -c 'limen exec --help >/dev/full' # its other statuses are the command's
	for name in $(candidates '' | grep -vx exec); do
		run -2 sh -c "limen $name --help >/dev/full"
	done
}

@test "subcommands that start programs work for a caller that ignores SIGCHLD" {
	env --ignore-signal=CHLD limen --cwd overlay -- sh -c 'echo new >made'
	contains "$(env --ignore-signal=CHLD limen changes)" +new
	contains "$(env --ignore-signal=CHLD limen --complete report --f)" --format
}

@test "allow --dry-run shows what waits, and approves nothing" {
	mkdir .limen
	echo 'env MODE=one' >.limen/config
	contains "$(limen allow --dry-run)" "Waiting for approval"
	run -125 limen -- true
	limen allow
	run -2 limen allow --revoke --dry-run
	limen -- true
}

@test "the manual pages are well formed, and list exactly the options that exist" {
	mandoc -T lint -W warning $MAN/*
	same "$({ documented '^\.It Fl' && sed -nE 's/^\.It Ic ([a-z-]+).*/--\1/p' $MAN/limen-policy.5; } | sort)" \
		"$(candidates -- | sort)"
	for name in $(candidates ''); do
		grep -qE "^\.It Cm $name( |$)" $MAN/limen.1
		same "$name: $(documented "^\.It Cm $name " | sort | xargs)" \
			"$name: $(limen "$name" --help | grep -oP '^ +(-\w, )?\K--[a-z-]+' |
				grep -vxE -- '--(help|workdir)' | sort | xargs)"
	done
}

# Each row: what is typed, then what Tab turns it into.
tab_cases() {
	cat <<-EOF
		limen doct|limen doctor
		limen --herm|limen --hermetic
		limen --profile lock|limen --profile locked
		limen --profile=lock|limen --profile=locked
		limen -q -p my-pre|limen -q -p my-preset
		limen --use cod|limen --use codex
		limen --ro some-f|limen --ro some-file
		limen --ro=some-f|limen --ro=some-file
		limen --env MY_VARI|limen --env MY_VARIABLE
		limen report --format sa|limen report --format sarif
		limen report --base|limen report --baseline
		limen diff last 2|limen diff last $RUN_ID
		limen modules cod|limen modules codex
		limen why --hid|limen why --hide
		limen with-listener-st|limen with-listener-static
		limen --net=a.b:1 -- with-listener-st|limen --net=a.b:1 -- with-listener-static
		limen -q limen --herm|limen -q limen --hermetic
	EOF
}

screen_shows() {
	tmux capture-pane -p | grep -qE -- "$1"
}

# Types each case into an interactive shell, whose startup code is the first argument.
press_tab() {
	local typed expected
	mkdir -p .limen/presets
	touch some-file .limen/presets/my-preset
	limen -- true
	RUN_ID=$(report '.runs[0].id')
	MY_VARIABLE=1 tmux -f /dev/null new-session -d -x 120 "${@:2}" 3>&-
	tmux send-keys "$1; echo READY\$HOME" Enter
	eventually screen_shows "READY$HOME"
	while IFS='|' read -r typed expected; do
		tmux send-keys C-u "$typed" Tab @
		eventually screen_shows "$expected ?@" || { tmux capture-pane -p && false; }
	done < <(tab_cases)
}

teardown() {
	tmux kill-server 2>/dev/null || true
}

@test "bash completes" {
	press_tab "source /usr/share/bash-completion/bash_completion; source $COMPLETIONS/limen.bash" bash --norc
}

@test "zsh completes" {
	mkdir ~/functions
	cp $COMPLETIONS/limen.zsh ~/functions/_limen
	press_tab "fpath+=(~/functions); autoload compinit; compinit -u" zsh -f
}

@test "fish completes" {
	press_tab "set fish_autosuggestion_enabled 0; source $COMPLETIONS/limen.fish" fish --no-config
}

@test "an option's values are offered" {
	same "$(candidates report --by '' | xargs)" "level command"
	same "$(candidates log --level '' | xargs)" "alert notice routine"
	same "$(candidates report --fail-on '' | xargs)" "alert notice any"
	same "$(candidates --keys '' | xargs)" "pass proxy"
	same "$(candidates import-agent cl)" claude
	same "$(MY_KEY=1 candidates --secret-from MY_)" MY_KEY
	same "$(limen --complete --http '')" nothing
}

@test "a hostile name is never offered to a shell" {
	mkdir -p .limen/presets
	touch .limen/presets/zz-fine ".limen/presets/zz\$(touch ran)" $'.limen/presets/zz\e[2J'
	same "$(candidates -p zz)" zz-fine
}
