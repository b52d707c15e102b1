# A terminal for a test: a tmux of its own, with a shell at the prompt.

# open_terminal ROWS
open_terminal() {
	need tmux
	term new-session -d -x 80 -y "$1" "PS1='outer> ' bash --norc" 3>&-
	shows 'outer>'
}

close_terminal() {
	term capture-pane -p
	term kill-server
}

term() {
	tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@"
}

type_line() {
	term send-keys -l "$1"
	term send-keys Enter
}

on_screen() {
	term capture-pane -p | grep -qE -- "$1"
}

shows() {
	eventually on_screen "$1"
}
