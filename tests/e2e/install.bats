# make install and uninstall, from the build that the other tests use.
load helpers

make_goal() {
	make --silent --directory /srv/limen --assume-old all "$@"
}

@test "installed in the hidden home, limen audits a run and uninstalls without a trace" {
	# shellcheck disable=SC2088 # as zsh and dash pass it
	make_goal install PREFIX='~/.local'
	echo neighbour >~/.local/libexec/other
	PATH=~/.local/bin:/usr/bin:/bin

	run -1 limen --trace shim -- cat "$KEY"
	same "$(findings)" "alert denied read $KEY"
	contains "$(limen -- cat /proc/self/maps)" limen-shim.so
	same "$(limen -- limen --version)" "$(limen --version)"
	run -1 limen -- cat ~/.local/libexec/other

	make_goal uninstall PREFIX="$HOME/.local"
	same "$(find ~/.local/{bin,libexec,share} ! -type d)" "$HOME/.local/libexec/other"
}

@test "a tree staged under DESTDIR works wherever it is put, whatever the umask and the name" {
	umask 077
	make_goal install DESTDIR="$HOME/it's staged" PREFIX=/usr
	same "$(find ~/"it's staged"/usr ! -perm -004)" ""
	mv ~/"it's staged"/usr ~/moved
	same "$(~/moved/bin/limen -- echo ran)" ran
}

# bats test_tags=only:root
@test "the command that limen prints turns on eBPF" {
	need_ebpf
	local as_user=(setpriv --reuid tester --regid 61234 --clear-groups)

	make_goal install PREFIX="$HOME/opt"
	chown -R tester "$HOME"
	run -125 "${as_user[@]}" ~/opt/bin/limen --trace ebpf -- true
	eval "${output#*run: sudo }"
	run -1 "${as_user[@]}" ~/opt/bin/limen -- cat "$KEY"
	same "$(report '.runs[0].sensor')" ebpf
	same "$(findings)" "alert denied read $KEY"
}
