# For the tests of held changes.

# Calls a function with a kernel overlay, and again with a copy. Without a listener to repair
# renames, limen copies.
each_method() {
	for METHOD in overlay copy; do
		echo "--- with $METHOD"
		fresh_home
		mkdir -p src/deep
		echo one >src/a
		echo two >src/deep/b
		echo three >c
		"$@"
	done
}

aside() {
	local wrapper=()
	[[ ${METHOD-} != copy ]] || wrapper=(with-listener)
	"${wrapper[@]}" limen -q --cwd "${CWD-overlay}" "${@:1:$#-1}" -- sh -ec "${*: -1}"
}

# Every name, type, mode, link text and content beneath a folder.
snapshot() {
	(cd "${1-.}" && find . -printf '%p %y %m %l\n' | sort && find . -type f -exec cksum {} + | sort)
}
