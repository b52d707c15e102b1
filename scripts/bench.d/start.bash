# Starting and ending `true`, in a git project, with toolchains in the home.

# Keeps the options that limen gives bwrap in SAME_MOUNTS.
capture_mounts() {
	local word previous='' copy

	mkdir ~/spy
	cat >~/spy/bwrap <<EOF
#!/bin/bash
for fd in /dev/fd/*; do [[ -f \$fd ]] && cat "\$fd" >"$HOME/spy/\${fd##*/}"; done
cp "$HOME/spy/\$2" "$HOME/spy/options"
exec $(command -v bwrap) "\$@"
EOF
	chmod +x ~/spy/bwrap
	PATH=~/spy:$PATH limen --quiet --trace shim -- true
	SAME_MOUNTS=()
	while IFS= read -r -d '' word; do
		copy=$word
		[[ $word != --ro-bind-data ]] || copy=--ro-bind
		[[ $previous != --ro-bind-data ]] || copy=~/spy/$word
		[[ $word != --ro-bind-data || ${SAME_MOUNTS[-2]} != --perms ]] ||
			SAME_MOUNTS=("${SAME_MOUNTS[@]::${#SAME_MOUNTS[@]}-2}")
		SAME_MOUNTS+=("$copy")
		previous=$word
	done <~/spy/options
}

bench_start() {
	local others=()

	git init -q .
	mkdir -p ~/{.nvm,.pyenv,.rustup,.cargo/bin,go/bin}
	printf '[user]\nname = Tester\nemail = tester@example.com\n' >~/.gitconfig
	capture_mounts

	! has_ebpf || others+=("limen, eBPF=limen --trace ebpf -- true")
	# In a PID namespace firejail runs its command bare, unless it is told that this is a container.
	if [[ $(container=lxc firejail --quiet readlink /proc/self/ns/mnt) == mnt* ]] &&
		[[ $(container=lxc firejail --quiet readlink /proc/self/ns/mnt) != "$(readlink /proc/self/ns/mnt)" ]]; then
		others+=("firejail=container=lxc firejail --quiet true")
	else
		echo "firejail does not run here and is left out"
	fi
	# shellcheck disable=SC2016 # race expands it
	race "Start and exit of true" 101 'bwrap, same mounts=bwrap "${SAME_MOUNTS[@]}" /bin/true' \
		"limen, rootless=limen --trace shim -- true" \
		"limen, network filter=limen --trace shim --net example.com -- true" "${others[@]}"
	if srt true 2>/dev/null; then
		# shellcheck disable=SC2016
		race "The same with srt" 7 'bwrap, same mounts=bwrap "${SAME_MOUNTS[@]}" /bin/true' "srt=srt true"
	else
		echo "srt does not run here and is left out (npm install -g @anthropic-ai/sandbox-runtime)"
	fi
	rm -r ~/{spy,.nvm,.pyenv,.rustup,.cargo,go,.gitconfig}
}
