# What `undo on` adds to the start in a large project, to a C build and to an npm install.

# usage: race_undo TITLE ROUNDS JOB
race_undo() {
	local sensor

	for sensor in shim $(has_ebpf && echo ebpf); do
		[[ "$1, $sensor" =~ $ONLY ]] || continue
		race "$1, $sensor" "$2" "undo off=limen -q --trace $sensor -- sh -c '$3'" \
			"undo on=limen -q --trace $sensor --undo on -- sh -c '$3'"
	done
}

bench_undo() {
	cp -r /srv/limen/{Makefile,common} .
	echo '{}' >package.json
	# npm itself, with its dependencies, is a package of some two thousand files.
	tar -czhf npm.tgz --transform 's,^\.,package,' -C "$(dirname "$(realpath "$(command -v npm)")")/.." .

	race_undo "C build" 21 "rm -rf build; make -s -j2 CFLAGS=-O2 $(echo build/obj/common/base/{alloc,error,file,json,path,text}.o)"
	race_undo "npm install" 5 "rm -rf node_modules; npm install --offline --silent --no-audit --no-save --ignore-scripts ./npm.tgz"
	# Without a lock file npm unpacks that three times, twice in its cache. With one, and a package
	# that bundles nothing, each file is written once, as from a registry.
	mkdir -p locked/package
	tar -xzf npm.tgz -C locked/package --strip-components 1 --transform s/node_modules/modules/g
	echo '{"name": "many", "version": "1.0.0"}' >locked/package/package.json
	echo '{"dependencies": {"many": "file:many.tgz"}}' >locked/package.json
	(cd locked && tar -czf many.tgz package && npm install --offline --silent --no-audit --package-lock-only)
	race_undo "npm ci" 5 "cd locked; npm ci --offline --silent --no-audit --ignore-scripts"
	mkdir -p tree/{1..1000}
	printf '%s\n' tree/{1..1000}/{1..50} | xargs touch
	race_undo "Start among 50,000 files" 31 true
}
