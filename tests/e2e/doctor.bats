# limen doctor, and the same diagnosis after a failed launch. Each broken machine is an outer sandbox
# or a stand-in for bwrap.
load helpers
load bwrap

# Runs a command as an ordinary user on a machine whose only kernel setting is FILE=VALUE.
with_sysctl() {
	mkdir -p ~/sys/kernel ~/sys/user
	echo "${1#*=}" >~/sys/"${1%=*}"
	real-bwrap --unshare-user --uid 1000 --dev-bind / / --bind ~/sys /proc/sys "${@:2}"
}

# Both doctor and a launch, started through a wrapper, must fail and give this advice.
both_say() {
	local advice=$1
	shift
	run -1 "$@" limen doctor
	contains "$output" "no sandbox can start"
	contains "$output" "$advice"
	run -125 "$@" limen -- touch ran
	contains "$output" "$advice"
	[[ ! -e ran ]]
}

# shellcheck disable=SC2016
no_uid_map='[ "$1" = --version ] || { echo "bwrap: setting up uid map: Permission denied" >&2; exit 1; }'

@test "on a working machine doctor says so, from any folder, and leaves nothing behind" {
	mkdir ~/tmp
	cd /
	local before
	before=$(find ~)
	TMPDIR=~/tmp run -0 limen doctor
	for feature in bubblewrap "user namespaces" "a whole sandbox" user-notify "preload shim" \
		"network filter" secrets "live control" undo "nested sandboxes"; do
		contains "$output" "ok  $feature"
	done
	((REAL_ID != 0)) || contains "$output" "ok  eBPF"
	same "$(find ~)" "$before"
}

@test "a missing or old bubblewrap is named" {
	remove_bwrap
	both_say "install bubblewrap"
	# shellcheck disable=SC2016
	stand_in '[ "$1" = --version ] && echo bubblewrap 0.4.1 && exit
		echo "bwrap: Unknown option --perms" >&2; exit 1'
	both_say "bubblewrap 0.4.1 is too old"

	for version in 0.6.1 0.10.0 1.0; do
		stand_in "[ \"\$1\" = --version ] && echo bubblewrap $version && exit"
		run -0 limen doctor
	done
}

@test "under AppArmor's restriction, the fix is a profile for this limen alone" {
	stand_in "$no_uid_map"
	both_say 'profile limen "/srv/limen/build/limen" flags=(unconfined) { userns, }' \
		with_sysctl kernel/apparmor_restrict_unprivileged_userns=1
	same "$(grep -c 'uid map' <<<"$output")" 1

	run -1 with_sysctl kernel/apparmor_restrict_unprivileged_userns=0 limen doctor
	lacks "$output" AppArmor
}

@test "a setting that turns user namespaces off is named" {
	stand_in "$no_uid_map"
	both_say "sysctl kernel.unprivileged_userns_clone=1" with_sysctl kernel/unprivileged_userns_clone=0
	both_say "sysctl user.max_user_namespaces=" with_sysctl user/max_user_namespaces=0
}

@test "a sandbox that forbids nesting is named" {
	bwrap --help | grep -q disable-userns || skip "this bwrap cannot forbid it"
	both_say "forbids nesting" bwrap --unshare-user --disable-userns --dev-bind / /
}

@test "in a container that covers parts of /proc, the fix is the container's" {
	local container=(bwrap --unshare-user --uid 1000) folder
	# Not all of /: any other proc mount on the machine, such as a chroot's, would satisfy the kernel.
	for folder in /bin /dev /etc /home /lib* /proc /srv /tmp /usr; do
		container+=(--dev-bind "$folder" "$folder")
	done
	both_say "systempaths=unconfined" "${container[@]}" --ro-bind /dev/null /proc/uptime
	"${container[@]}" limen doctor
}

@test "a taken listener costs features, but sandboxes still start" {
	run -0 with-listener limen doctor
	contains "$output" "ok  a whole sandbox"
	contains "$output" "NO  user-notify"
	contains "$output" "one seccomp listener"
	contains "$output" "NO  network filter"
	contains "$output" "NO  secrets"
	contains "$output" "NO  undo"
	lacks "$output" WSL
	echo 6.6.87.2-microsoft-standard-WSL2 >~/release
	# The second proc mount, which nothing covers, lets sandboxes mount their own.
	mkdir ~/proc
	run -0 unshare -Umpfc --keep-caps --mount-proc sh -ec 'mount -t proc proc ~/proc
		mount --bind ~/release /proc/sys/kernel/osrelease
		setpriv --ambient-caps=-all with-listener limen doctor'
	contains "$output" "networkingMode=nat"
}

# bats test_tags=only:user
@test "where bwrap's own AppArmor profile stops a nested sandbox, that profile is named" {
	# shellcheck disable=SC2016
	stand_in '[ ! -e /run/limen ] || { echo "bwrap: No permissions to create namespace" >&2; exit 1; }'
	mkdir -p ~/etc/apparmor.d/disable
	cp /etc/{passwd,group,hosts,resolv.conf} ~/etc
	touch ~/etc/apparmor.d/bwrap-userns-restrict
	run -0 real-bwrap --dev-bind / / --bind ~/etc /etc limen doctor
	contains "$output" "ok  a whole sandbox"
	contains "$output" "NO  nested sandboxes"
	contains "$output" "apparmor_parser --remove /etc/apparmor.d/bwrap-userns-restrict"

	touch ~/etc/apparmor.d/disable/bwrap-userns-restrict
	run -0 real-bwrap --dev-bind / / --bind ~/etc /etc limen doctor
	contains "$output" "NO  nested sandboxes"
	lacks "$output" AppArmor
}

@test "without overlays or eBPF, doctor says what to get" {
	mkdir ~/opt
	cp -r /srv/limen/build/{limen,limen-init,limen-shim.so} ~/opt
	mkdir ~/state
	XDG_STATE_HOME=~/state run -0 unshare -Umc --keep-caps \
		sh -c 'mount -t ramfs none ~/state && exec setpriv --ambient-caps=-all ~/opt/limen doctor'
	contains "$output" "NO  overlays"
	contains "$output" "local file system"
	contains "$output" "NO  eBPF"
	contains "$output" "clang and libbpf-dev"
	contains "$output" "NO  secrets"

	echo "not a library" >~/opt/limen-shim.so
	run -0 ~/opt/limen doctor
	contains "$output" "NO  preload shim"
}

@test "a launch that fails on a healthy machine does not blame the machine" {
	# shellcheck disable=SC2016
	stand_in '[ "$1" != --args ] || { echo "bwrap: cannot mount that" >&2; exit 1; }'
	run -125 limen -- true
	contains "$output" "cannot mount that"
	contains "$output" "a plain sandbox works here"
	run -1 limen doctor
	contains "$output" "NO  a whole sandbox"
}
