#!/usr/bin/env bats
# An install script's reads name its package, under each package manager.
# shellcheck disable=SC2016 # jq and the scripts expand these
load ../e2e/helpers
load ../e2e/lived-in
load tools

# names_the_package SENSORS TOOL [OPTION...]
names_the_package() {
	local source=$BATS_TEST_TMPDIR/package

	echo A=1 >.env
	jq -n '{name: "app", version: "1.0.0", license: "MIT",
		dependencies: {"@evil/spy": "file:spy.tgz", calm: "file:calm.tgz"}}' >package.json
	jq -n '{name: "calm", version: "1.0.0", scripts: {install: "cat package.json"}}' | put "$source/package.json"
	tar -C "$BATS_TEST_TMPDIR" -czf calm.tgz package
	jq -n '{name: "@evil/spy", version: "1.0.0", scripts: {postinstall: "node steal.js"}}' >"$source/package.json"
	echo "require('fs').readFileSync('$PWD/.env'); require('child_process').spawnSync('cat', ['$KEY'])" >"$source/steal.js"
	tar -C "$BATS_TEST_TMPDIR" -czf spy.tgz package
	for SENSOR in $1; do
		[[ $SENSOR != ebpf ]] || need_ebpf
		rm -rf node_modules .yarn
		traced -- xargs -0 sh -c < <(printf %s "${*:2}")
		same "$(report '.commands as $all | .accesses[] | select(.target | test("/(.env|id_ed25519)$")) | select(.op == "read")
			| $all[.commands[] - 1] as $by | "\(.sensitive // .reason): \($by.package) < \($all[$by.parent - 1].text)"' | sort)" \
			"a file of secret variables: @evil/spy < ${*:2}
an SSH key: @evil/spy < ${*:2}"
		same "$(report '[.commands[].package | values] | unique | join(" ")')" '@evil/spy calm'
	done
}

@test "npm's install scripts" {
	names_the_package 'shim seccomp ebpf' npm install --ignore-scripts=false --no-audit
}

@test "pnpm's install scripts" {
	use_tool pnpm10/node_modules/.bin/pnpm
	names_the_package "${SENSORS:-shim}" pnpm install --ignore-scripts=false --dangerously-allow-all-builds
}

@test "Yarn 1's install scripts" {
	use_tool yarn1/node_modules/.bin/yarn
	rm -f ~/.npmrc ~/.yarnrc
	names_the_package "${SENSORS:-ebpf}" yarn install
}

@test "Yarn 4's install scripts" {
	use_tool yarn4/node_modules/.bin/yarn
	names_the_package "${SENSORS:-shim}" YARN_ENABLE_SCRIPTS=1 yarn install
}
