# Real package managers in a lived-in home, and packages for them in its registry. The last folder
# on PATH holds the tools that Debian does not give.
# shellcheck disable=SC2016 # the jobs' shell expands these

TOOLS=${PATH##*:}

setup() {
	fresh_home
	lived_in_home
	unset https_proxy
	start_registry
}

teardown() {
	kill "$REGISTRY_PID"
}

# Puts a tool of TOOLS on PATH as people do, by a link in ~/.local/bin.
use_tool() {
	[ -e "$TOOLS/$1" ] || skip "$1 is missing; scripts/test and scripts/test-tools fetch it"
	ln -sf "$TOOLS/$1" ~/.local/bin
}

# npm_package PLACE NAME: its install script would leave a file in the project.
npm_package() {
	local folder=/tmp/registry/$1 file=${2#*/}.tgz source=$BATS_TEST_TMPDIR/package

	put "$source/index.js" <<<"module.exports = '$2'"
	jq -n --arg name "$2" --arg script "touch $PROJECT_DIR/script-ran" \
		'{$name, version: "1.0.0", scripts: {postinstall: $script}}' >"$source/package.json"
	mkdir -p "$(dirname "$folder/$2")"
	tar -C "$BATS_TEST_TMPDIR" -czf "$folder/$file" package
	jq --arg tarball "$REGISTRY/$1/$file" --arg shasum "$(sha1sum <"$folder/$file" | cut -c-40)" \
		'{name, "dist-tags": {latest: .version}, time: {(.version): "2020-01-01T00:00:00Z"},
		versions: {(.version): (. + {dist: {$tarball, $shasum}})}}' "$source/package.json" >"$folder/$2.json"
}

node_project() {
	for name in one two three; do
		npm_package npm $name
	done
	echo '{"name": "app", "version": "1.0.0", "license": "MIT"}' >package.json
}

# add_in_turn TOOL...: adds a package on the host, one inside and one on the host again.
add_in_turn() {
	"$@" one
	limen -q "$@" two
	same "$(findings)" ""
	"$@" three
	[ ! -e script-ran ]
}

# pnpm_works FOLDER OPTION: the option is for installing again from the store.
pnpm_works() {
	use_tool "$1/node_modules/.bin/pnpm"
	node_project
	add_in_turn pnpm add
	alike 'one two three' "rm -rf node_modules; pnpm install $2 >&2"'
		node -p "[require(\"one\"), require(\"two\"), require(\"three\")].join(\" \")"'
	# The same where the project starts inside.
	rm -rf node_modules pnpm-lock.yaml
	limen -q pnpm add one
	pnpm add two
}

python_package() {
	local source=$BATS_TEST_TMPDIR/wheel

	put "$source/thing.py" <<<'print("thing")'
	put "$source/thing-1.0.dist-info/METADATA" <<<$'Metadata-Version: 2.1\nName: thing\nVersion: 1.0'
	put "$source/thing-1.0.dist-info/WHEEL" <<<$'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any'
	put "$source/thing-1.0.dist-info/RECORD" <<<$'thing.py,,\nthing-1.0.dist-info/METADATA,,\nthing-1.0.dist-info/WHEEL,,\nthing-1.0.dist-info/RECORD,,'
	mkdir -p /tmp/registry/simple/thing
	(cd "$source" && /usr/bin/python3 -m zipfile -c /tmp/registry/simple/thing/thing-1.0-py3-none-any.whl ./*)
}
