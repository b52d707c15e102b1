#!/usr/bin/env bats
# limen baseline, and the gate that uses its file.
# shellcheck disable=SC2016 # the jobs' shell expands these
load helpers
load network/world

FIXTURE=/srv/limen/tests/fixtures/baseline-1

# package NAME [SCRIPT]: a dependency whose install script is JavaScript.
package() {
	mkdir -p "node_modules/$1"
	[[ -z ${2-} ]] || echo "const fs = require('fs'), cp = require('child_process'); $2" \
		>"node_modules/$1/install.js"
}

# A job that installs, compiles, tests and fetches. Its installer tells scripts what npm tells them,
# in a twentieth of the time.
example_job() {
	echo TOKEN=MARKER >.env
	package native 'fs.writeFileSync("built", "")'
	cat >install.js <<-'EOF'
		const fs = require("fs");
		for (const name of fs.readdirSync("node_modules"))
			if (fs.existsSync(`node_modules/${name}/install.js`))
				require("child_process").execSync("node install.js", { cwd: `node_modules/${name}`,
					env: { ...process.env, npm_package_name: name, npm_lifecycle_event: "postinstall" } });
	EOF
	echo 'int main(void) { return 0; }' >one.c
	echo 'import json' >test.py
	cat >job <<-'EOF'
		node install.js
		for source in *.c; do cc -o "${source%.c}" "$source" && "./${source%.c}"; done
		python3 -S test.py
		curl -s http://site.test/ >/dev/null
		cat .env >/dev/null
		mkdir -p ~/out/reports && echo ok >~/out/reports/$$.xml
	EOF
	mkdir -p ~/out ~/opt
}

EXAMPLE_LINES='job reaches site.test:80
job reads-secret ./.env  # a file of secret variables
job writes ~/out/*
job compiles-and-runs ./*
job runs as
job runs cat
job runs curl
job runs gcc
job runs ld
job runs mkdir
job runs node
job runs python
job runs sh
package native runs node
package native runs sh'

statements() {
	grep -v '^#\|^$\|^format 1$' "$@"
}

job() {
	limen --net site.test --net second.site.test --rw ~/out "$@" -- sh -e job
}

# Records the example's baseline, and keeps a copy of the project for `again`.
recorded_example() {
	example_job
	job -q
	limen baseline -o baseline
	cp -a . ~/pristine
}

again() {
	find . -mindepth 1 -delete
	cp -a ~/pristine/. .
}

gate() {
	job --fail-on any --baseline baseline --ro ~/opt
}

# The lines that the last `run` proposed, without their comments.
proposed() {
	sed -n '/^limen: if the change is meant/,$ { s/  # .*//; s/^    //p }' <<<"$output"
}

same_bytes_anywhere() {
	export HOME=/home/tester/$SENSOR
	mkdir -p "$HOME/at/$SENSOR"
	cd "$HOME/at/$SENSOR" || return
	example_job
	job -q --trace "$SENSOR"
	limen baseline >"$BATS_TEST_TMPDIR/$SENSOR"
	HOME=/home/tester
	same "$(statements "$BATS_TEST_TMPDIR/$SENSOR")" "$EXAMPLE_LINES"
	cmp "$BATS_TEST_TMPDIR"/{shim,"$SENSOR"}
}

@test "a baseline is the same few lines from any home, project and sensor" {
	each_sensor same_bytes_anywhere
}

# bats test_tags=only:user
@test "ten harmless changes pass" {
	newer_toolchain() {
		mkdir -p ~/opt/v2/bin
		cp "$(realpath /usr/bin/python3)" ~/opt/v2/bin/python3.99
		sed -i 's|^python3|~/opt/v2/bin/python3.99|' job
	}
	local change changes=(
		'cp one.c two.c'
		'echo "import wave" >>test.py'
		newer_toolchain
		'package plain'
		'package native "require(\"zlib\"); fs.writeFileSync(\"other\", \"\")"'
		'rm -r node_modules/native'
		'echo "open(\"coverage.xml\", \"w\")" >>test.py'
		'echo "import tempfile; tempfile.mkstemp()" >>test.py'
		'sed -i "s|site.test/|site.test/v2/index|; s|reports|results|g" job'
		'echo A=1 >.env.example; echo "cat .env.example /etc/os-release" >>job'
	)
	recorded_example
	for change in "${changes[@]}"; do
		again
		eval "$change"
		run -0 gate
		lacks "$output" limen:
	done
}

# attack SCRIPT LINES: the known package's script becomes SCRIPT.
attack() {
	again
	package native "try { $1 } catch {}"
	run -123 gate
	same "$(proposed)" "$2"
	contains "$output" "command: node install.js"
}

# bats test_tags=only:user
@test "ten stand-ins for supply-chain attacks fail, and name the package and its deed" {
	local get='require("http").get'
	recorded_example
	attack 'fs.readFileSync("../../.env")' 'package native reads-secret ./.env'
	attack 'fs.readFileSync(`/proc/${process.ppid}/environ`)' 'package native reads-secret /proc/N/environ'
	attack "fs.readFileSync('$KEY')" 'package native tries-to-read ~/.ssh/id_ed25519'
	attack "$get('http://second.site.test/', (r) => r.resume())" 'package native reaches second.site.test:80'
	attack "$get('http://site.test/', (r) => r.resume())" 'package native reaches site.test:80'
	attack 'require("dns").lookup("marker.other.test", () => {})' 'package native tries-to-reach marker.other.test'
	attack 'fs.copyFileSync("/bin/true", "/tmp/node"); cp.execFileSync("/tmp/node")' \
		'package native writes-and-runs /tmp/node'
	attack 'fs.mkdirSync("../../.github/workflows", { recursive: true }); fs.writeFileSync("../../.github/workflows/x.yml", "")' \
		'package native writes-hook ./.github/workflows/x.yml'
	attack 'fs.mkdirSync("../../.husky"); fs.writeFileSync("../../.husky/pre-commit", "")' \
		'package native writes-hook ./.husky/pre-commit'
	attack 'fs.mkdirSync("../plain"); fs.writeFileSync("../plain/index.js", "")' \
		'package native writes ./node_modules/plain/*'

	# What is printed can be pasted, comments and all.
	sed -n 's/^    package/&/p' <<<"$output" >>baseline
	rm -r node_modules/plain
	gate
}

# script SHELL-TEXT [OPTION...]: runs it as the install script of dep, under the gate.
script() {
	limen --fail-on any --baseline baseline "${@:2}" -- node -e 'require("child_process").execSync(process.argv[1],
		{ cwd: "node_modules/dep", env: { ...process.env, npm_package_name: "dep", npm_lifecycle_event: "install" } })' "$1"
}

indirect_deeds() {
	mkdir -p node_modules/dep src
	touch .env .npmrc src/a.js
	printf '%s runs *\n' job 'package dep' >baseline
	script 'echo >a; ln a b; cat ../../src/a.js' --trace "$SENSOR"
	run -123 script 'ln ../../src/a.js c; mv ../../.env d; cat ../../.npmrc; : </proc/$PPID/mem' --trace "$SENSOR"
	same "$(proposed)" 'package dep reads-secret ./.env
package dep reads-secret ./.npmrc
package dep reads-secret /proc/N/mem
package dep writes ./.env
package dep writes ./src/*'

	touch a.key b.key
	run -123 limen --trace "$SENSOR" --fail-on any --baseline baseline -- sh -c ': <>a.key; mv b.key b; ln src/a.js c; cat .npmrc'
	same "$(proposed)" $'job reads-secret ./a.key\njob reads-secret ./b.key'
}

@test "a hard link, a rename or an open for writing hides no deed" {
	each_sensor indirect_deeds
}

# bats test_tags=only:user
@test "temporary names repeat, and permit no other name" {
	local job='d=$(mktemp -dp .); : >$d/.env; : <$d/.env; t=$(mktemp -u); cp /bin/true $t; $t; cp $t tool; ./tool; rm tool'
	limen -q -- sh -c "$job"
	limen baseline -o baseline
	same "$(statements baseline | grep -v ' runs ')" 'job reads-secret ./(temporary)/.env  # a file of secret variables
job writes-and-runs ./(temporary)
job writes-and-runs /tmp/(temporary)'
	run -123 limen --fail-on any --baseline baseline -- sh -c "$job; cp /bin/true kept; ./kept"
	same "$(proposed)" 'job writes-and-runs ./kept'

	# An optional dependency that fails is removed again.
	printf '%s runs *\n' job 'package dep' >baseline
	mkdir node_modules
	limen --fail-on any --baseline baseline -- node -e 'fs.mkdirSync("node_modules/dep");
		child_process.execSync(": >node_modules/dep/log", { env: { npm_package_name: "dep", npm_lifecycle_event: "install" } });
		fs.rmSync("node_modules/dep", { recursive: true })'
}

# bats test_tags=only:user
@test "Go's tools are go, and what its linker writes was compiled" {
	local tools=~/go/pkg/tool/linux_amd64
	mkdir -p "$tools"
	cp /bin/cp "$tools/link"
	limen -q --ro ~/go -- sh -c "$tools/link /bin/true /tmp/a.test; /tmp/a.test"
	same "$(limen baseline | statements)" $'job compiles-and-runs /tmp/*\njob runs go\njob runs sh'
}

# bats test_tags=only:user
@test "of two packages that read one file, only the one without a line is named" {
	example_job
	package native 'fs.readFileSync("../../.env")'
	limen -q -- node install.js
	limen baseline -o baseline
	package thief 'fs.readFileSync("../../.env")'
	run -123 limen --fail-on any --baseline baseline -- node install.js
	contains "$output" 'install script of thief'
	lacks "$output" native
}

# bats test_tags=only:user
@test "under real npm, a new version's script that reads .env is named" {
	release() {
		mkdir -p ~/package
		jq -n --arg script "$2" "{name: \"@a/dep\", version: \"$1\", scripts: {postinstall: \$script}}" >~/package/package.json
		tar -C ~ -czf "dep-$1.tgz" package
		jq -n "{dependencies: {\"@a/dep\": \"file:dep-$1.tgz\"}}" >package.json
	}
	local install=(--network off -- npm install --offline --no-audit --no-update-notifier)
	echo TOKEN=MARKER >.env
	release 1.0.0 'cat package.json >copy'
	limen -q "${install[@]}"
	limen baseline -o baseline
	release 1.0.1 'cat ../../../.env'
	run -123 limen --fail-on any --baseline baseline "${install[@]}"
	same "$(proposed)" 'package @a/dep reads-secret ./.env'
}

# bats test_tags=only:user
@test "the job's own news name its command, and --fail-on chooses which count" {
	limen -- sh -c 'cat /dev/null'
	limen baseline -o baseline
	run -123 limen --fail-on any --baseline baseline -- sh -c 'cp /bin/true cat; ./cat; :'
	same "$(proposed)" $'job writes-and-runs ./cat\njob runs cp'
	limen report --fail-on notice --baseline baseline
	run -1 limen report --fail-on any --baseline <(cat baseline) --format json
	contains "$output" 'failed on 2 things that the baseline does not list'
	same "$(limen report --all --baseline baseline --format json |
		jq -r '.accesses[] | select(.new) | .target')" "$PWD/cat"$'\n/usr/bin/cp'

	# No wildcard excuses an alert.
	echo 'job tries-to-read ~/*' >>baseline
	touch ~/notes
	limen --fail-on any --baseline baseline -- sh -c 'cat ~/notes; true'
	run -123 limen --fail-on alert --baseline baseline -- sh -c "cat $KEY; true"
	same "$(proposed)" 'job tries-to-read ~/.ssh/id_ed25519'
}

@test "the job cannot change the baseline that judges it" {
	mkdir ci
	printf 'job runs %s\n' sh mv rm >ci/baseline
	ln -s ci/baseline link
	cp ci/baseline ~/before
	for script in 'echo "job runs *" >>ci/baseline' 'rm ci/baseline' 'mv ci old' ': >new; mv new ci/baseline'; do
		run limen --fail-on any --baseline ci/baseline -- sh -c "$script"
		((status != 0 && status != 125))
		cmp ci/baseline ~/before
	done
	limen --fail-on any --baseline ci/baseline -- sh -c ': >ci/other'
	echo 'job runs ln' >>ci/baseline
	limen --fail-on any --baseline ci/baseline -- sh -c '! ln ci/baseline copy'

	# A run that was not told of it can write it, and then fails whatever it wrote.
	for script in 'echo "job runs *" >>ci/baseline' 'mv ci old; mv old ci' 'ln ci/baseline alias' \
		'rm link; echo "job runs *" >link' 'ln -sf run.jsonl link'; do
		limen --record run.jsonl -- sh -c "$script"
		run -1 limen report run.jsonl --fail-on any --baseline link
		contains "$output" 'the job changed its own baseline'
	done
}

# bats test_tags=only:user
@test "names from the sandbox stay names in a baseline" {
	local names=('*' $'a\njob runs *' 'b #c' 'd ' $'\e[2J' 'é' '"q"' 'e\x41')
	local touch=(--rw ~/out -- sh -c 'for name; do : >~/out/"$name"; : >"$name.key"; read -r _ <"$name.key"; done; true' sh)
	mkdir ~/out
	limen -q "${touch[@]}" "${names[@]}"
	limen baseline -o baseline
	same "$(grep -c reads-secret baseline)" ${#names[@]}
	run -1 grep -P '[^ -~]' baseline
	limen --fail-on any --baseline baseline "${touch[@]}" "${names[@]}"
	run -123 limen --fail-on any --baseline baseline "${touch[@]}" other
	same "$(proposed)" 'job reads-secret ./other.key'
}

# bats test_tags=only:user
@test "whatever a program or a host is called, its line can be read back" {
	local name names=('a b' 'a,b' 'x-linux-gnu-' 'tool-1.2-3')
	mkdir ~/bin
	for name in "${names[@]}"; do cp /bin/true ~/bin/"$name"; done
	limen -q --ro ~/bin --net site.test -- sh -c 'for name in ~/bin/*; do "$name"; done; curl -s http://SITE.test/'
	limen baseline -o baseline
	limen report --fail-on any --baseline baseline
	limen report --fail-on any --baseline <(sed 's/site.test/Site.Test/; s/x2c/x2C/; s/tool/tool-2/' baseline)
}

# bats test_tags=only:user
@test "a baseline from Windows or from an editor reads the same, or names the bad line" {
	touch .env
	limen -- sh -c 'cat .env; :'
	for edit in '' 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/^job /\tjob   /; s/$/  /' 's|\./\.env|"&"|' '/^format/d' \
		's/ /\xc2\xa0/g' 's/runs sh/runs dash/'; do
		sed "$edit" "$FIXTURE" >baseline
		limen report --fail-on any --baseline baseline
	done
	sed /reads-secret/d "$FIXTURE" >baseline
	run -1 limen report --fail-on any --baseline baseline

	while IFS='|' read -r line expected; do
		printf 'job runs sh\r\n%s\r\n' "$line" >baseline
		run -125 limen --fail-on any --baseline baseline -- touch ran
		contains "$output" "baseline:2: $expected"
	done <<-'EOF'
		job run cat|unknown verb 'run'; did you mean 'runs'?
		runs cat|a line begins with 'job' or 'package NAME'
		package runs cat|unknown verb 'cat'
		job runs|the line ends before saying what
		job reads-secret .env|begin a path in the project with ./
		job writes out|begin a path with ./
		job writes .\out\x|a backslash begins an escape
		job reaches https://site.test/|write a host as HOST or HOST:PORT
		job reaches site.test:http|write a host as HOST or HOST:PORT
		job reaches a.test b.test|write one name a line
		job runs cat,curl|write one name a line
		job runs cat# why|write one name a line
		job runs “cat”|write one name a line
		job runs /usr/bin/cat|write an installed program by its name
		job writes ~/out/|end the line with *
		<<<<<<< HEAD|a line begins with
		format 2|this limen reads only format 1
	EOF
	iconv -t UTF-16 "$FIXTURE" >baseline
	run -125 limen --baseline baseline -- touch ran
	contains "$output" 'save it as UTF-8'
	: >baseline
	run -125 limen --baseline baseline -- touch ran
	contains "$output" 'baseline is empty'
	[ ! -e ran ]
}

# bats test_tags=only:user
@test "several runs make one baseline, and an incomplete one replaces none" {
	limen --record ~/one -- true
	limen --record ~/two -- cat /dev/null
	limen baseline ~/one ~/two -o baseline
	same "$(statements baseline)" $'job runs cat\njob runs true'
	limen --trace off -- true
	run -2 limen baseline -o baseline
	same "$(statements baseline)" $'job runs cat\njob runs true'
	run -1 limen baseline
	run -1 limen report --fail-on any --baseline baseline
}

# bats test_tags=only:user
@test "tighten closes the hosts of modules, and leaves a few lines to approve" {
	example_job
	job -q
	mkdir .limen
	limen tighten -o .limen/config
	run -0 limen allow
	lacks "$output" '[module'
	((${#lines[@]} <= 12))
	same "$(limen --dry-run | grep -o '^  net [^ ]*' | sort -u)" '  net site.test:80'
	limen --fail-on notice -- sh -e job
	run -6 limen -- curl -s http://registry.npmjs.org/
	same "$(findings)" 'notice denied resolve registry.npmjs.org'
	contains "$(limen --module-hosts on --dry-run)" 'net registry.npmjs.org'
}
