# Starting and ending `true`, in a git project, with toolchains in the home.

# Sets BARE to a command line that gives bwrap the options and data files for all of a plan's mounts.
capture_mounts() {
	local file options

	mkdir ~/spy
	# shellcheck source=../../tests/e2e/bwrap.bash
	source /srv/limen/tests/e2e/bwrap.bash
	stand_in "for ((fd = 4; fd <= \$2; fd++)); do cat /dev/fd/\$fd >$HOME/spy/\$fd; done
		echo \$2 >$HOME/spy/options"
	with_bwrap_alone limen --quiet --trace shim -- true 2>/dev/null
	restore_bwrap
	options=$(<~/spy/options)
	BARE="bwrap --args $options /bin/true"
	for file in ~/spy/[0-9]*; do
		BARE+=" ${file##*/}<$file"
	done
}

# OLD_LIMEN, if set, is another build's limen to compare with. It must lie outside /home and /tmp.
start_in_lived_in_home() (
	local old=() home=$HOME/lived-in

	export HOME=$home PROJECT_DIR=$home/project
	mkdir -p ~/project
	cd ~/project || exit
	# shellcheck source=../../tests/e2e/lived-in.bash
	source /srv/limen/tests/e2e/lived-in.bash
	lived_in_home
	git init -q .
	[[ ! ${OLD_LIMEN-} ]] || old=("old build=$OLD_LIMEN --trace shim -- true")
	race "The same in a lived-in home" 101 "${old[@]}" "limen=limen --trace shim -- true" \
		"without its set-up=limen --trace shim --drop installations --drop settings -- true"
	rm -rf "$home"
)

# The old build's limen-trace must have its capabilities.
ebpf_against_old_build() {
	local round program sensor times

	times=$(mktemp)
	for ((round = 0; round <= ${ROUNDS:-51}; round++)); do
		for program in "$OLD_LIMEN" limen; do
			for sensor in ebpf shim; do
				microseconds "$program --trace $sensor -- true"
			done
		done | paste -s >>"$times"
	done
	printf '\nWhat eBPF adds to a rootless start (%d rounds)\n' $((round - 1))
	awk 'NR > 1 { print ($1 - $2) / 1000 }' "$times" | quartiles |
		awk '{ printf "  %-24s %9.1f ms\n", "old build", $2 }'
	paste <(awk 'NR > 1 { print ($3 - $4) / 1000 }' "$times" | quartiles) \
		<(awk 'NR > 1 { print ($3 - $4) / ($1 - $2) }' "$times" | quartiles) |
		awk '{ printf "  %-24s %9.1f ms  %6.2fx  (%.2f to %.2f)\n", "limen", $2, $5, $4, $6 }'
	rm "$times"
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
	race "Start and exit of true" 101 "bwrap, same mounts=$BARE" \
		"limen, rootless=limen --trace shim -- true" \
		"limen, network filter=limen --trace shim --net example.com -- true" "${others[@]}"
	if srt true 2>/dev/null; then
		race "The same with srt" 7 "bwrap, same mounts=$BARE" "srt=srt true"
	else
		echo "srt does not run here and is left out (npm install -g @anthropic-ai/sandbox-runtime)"
	fi
	if has_ebpf && [[ ${OLD_LIMEN-} ]]; then
		ebpf_against_old_build
	fi
	start_in_lived_in_home
	rm -r ~/{spy,.nvm,.pyenv,.rustup,.cargo,go,.gitconfig}
}
