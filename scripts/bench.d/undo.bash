# What `undo on` adds to the start in a large project, to a C build and to an npm install.

# usage: race_undo TITLE ROUNDS JOB
race_undo() {
	local sensor

	for sensor in shim $(has_ebpf && echo ebpf); do
		race "$1, $sensor" "$2" "undo off=limen -q --trace $sensor -- sh -c '$3'" \
			"undo on=limen -q --trace $sensor --undo on -- sh -c '$3'"
	done
}

bench_undo() {
	cp -r /srv/limen/{Makefile,common} .
	echo '{}' >package.json
	# npm itself, with its dependencies, is a package of some two thousand files.
	tar -czhf npm.tgz --transform 's,^\.,package,' -C "$(dirname "$(realpath "$(command -v npm)")")/.." .

	race_undo "C build" 9 "rm -rf build; make -s -j2 CFLAGS=-O2 $(echo build/obj/common/base/{alloc,error,file,json,path,text}.o)"
	race_undo "npm install" 5 "rm -rf node_modules; npm install --offline --silent --no-audit --no-save --ignore-scripts ./npm.tgz"
	mkdir -p tree/{1..1000}
	printf '%s\n' tree/{1..1000}/{1..50} | xargs touch
	race_undo "Start among 50,000 files" 31 true
}
