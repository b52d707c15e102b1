# What limen needs from Debian or Ubuntu, and how to get it. Sourced by the other scripts.
# shellcheck disable=SC2034 # the lists are used there

BUILD_PACKAGES=(
	gcc make libc6-dev bubblewrap
	libcap-dev libevent-dev libjansson-dev nettle-dev libseccomp-dev libxxhash-dev uthash-dev
	libssl-dev libhttp-parser-dev
)
EBPF_PACKAGES=(clang libbpf-dev libcap2-bin)
LINT_PACKAGES=(clang-format clang-tidy shellcheck git node-typescript)
TEST_PACKAGES=(
	bats libcmocka-dev jq util-linux mount iproute2 netbase procps musl-tools strace gdb tmux
	curl openssl openssh-client openssh-server socat python3 nodejs npm
	git git-lfs gh bash-completion zsh fish mandoc vim less cmark-gfm python3-yaml
)
# For tests/tools. Each of npm's is FOLDER=PACKAGE.
TOOL_PACKAGES=(
	cargo golang-go ruby ruby-bundler python3-venv
	maven default-jdk-headless libmaven-compiler-plugin-java junit5
)
NPM_TOOLS=(pnpm9=pnpm@9 pnpm10=pnpm@10 yarn1=yarn@1 yarn4=@yarnpkg/cli-dist@4 husky=husky@9)
BENCH_PACKAGES=(firejail ripgrep time) # srt needs ripgrep
VM_PACKAGES=(qemu-system-x86 e2fsprogs)
DEB_PACKAGES=(dpkg-dev binutils)
# Ubuntu has it only as a snap, which does not start in the tests' namespaces. Its tests then skip.
grep -qs ubuntu /etc/os-release || TEST_PACKAGES+=(chromium)
# For 32-bit probes. gcc-multilib suits any gcc, but conflicts with cross compilers.
if [[ $(uname -m) == x86_64 ]] && command -v gcc >/dev/null; then
	TEST_PACKAGES+=(libc6-dev-i386 "lib32gcc-$(gcc -dumpversion)-dev")
elif [[ $(uname -m) == x86_64 ]]; then
	TEST_PACKAGES+=(gcc-multilib)
fi

# Installs those of the named packages that are missing, after saying so.
install_packages() {
	local package present missing=() as_root=()

	if ! command -v apt-get >/dev/null; then
		echo "This is not Debian or Ubuntu. Going on; these must be installed: $*" >&2
		return
	fi
	# Another package may provide one: NodeSource's nodejs provides npm, and conflicts with it.
	present=$(dpkg-query -W -f '${db:Status-Abbrev} ${Package} ${Provides} \n' | grep '^.i' | tr , ' ')
	for package; do
		[[ $present == *" $package "* ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "Installing with apt-get: ${missing[*]}" >&2
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >/dev/null
}

# install_npm_tools FOLDER NAME=PACKAGE...
install_npm_tools() {
	local tool

	for tool in "${@:2}"; do
		[[ -e $1/${tool%%=*}/node_modules/.bin ]] ||
			npm install --prefix "$1/${tool%%=*}" --silent --no-audit --no-fund --ignore-scripts "${tool#*=}"
	done
	chmod -R a+rX "$1"
}
