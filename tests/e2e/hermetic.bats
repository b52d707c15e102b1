# --hermetic, clock, seed and timeout.
# shellcheck disable=SC2016 # the scripts are for the sandbox's shell
load helpers

CLOCK=(--clock 2001-02-03T04:05:06Z)

probes() {
	(cd /srv/limen/build/probes && cp "$@" "$PROJECT_DIR")
}

# bats test_tags=only:user
@test "ten runs give the same bytes, whoever calls" {
	need python3 node gcc
	cat >main.c <<-'EOF'
		#include <stdio.h>
		int main(void) { int x; printf("%s %s %p\n", __DATE__, __TIME__, (void *)&x); }
	EOF
	printf 'main: main.c\n\tcc -g -o $@ $<\n' >Makefile
	cat >job <<-'EOF'
		date; hostname; umask; env; ls -A ~; grep SigIgn /proc/self/status
		python3 -c 'import random, uuid, time; print(random.random(), uuid.uuid4(), {"a", "b", "c"}, time.time())'
		node -p '[Math.random(), new Date()].join()'
		make && ./main && make && tar cf out.tar main main.c && sha256sum main out.tar
	EOF
	local zones=(UTC Asia/Tokyo America/Lima) masks=(022 077 002 027)
	for i in {0..9}; do
		mkdir -p ~/"home$i/clutter$i"
		(
			umask "${masks[i % 4]}"
			((i % 2)) || trap '' USR1
			env HOME=~/"home$i" "NOISE$i=$i" TZ="${zones[i % 3]}" LANG="x$i" USER="u$i" \
				TERM="t$i" limen -q --hermetic "${CLOCK[@]}" --seed 7 -- sh -e job >../"out$i" 2>&1
		)
		diff ../out0 ../"out$i"
	done
	contains "$(<../out0)" $'Sat Feb  3 04:05:06 UTC 2001\nlocalhost\n0022'
	contains "$(<../out0)" "Feb  3 2001 04:05:06"
	contains "$(<../out0)" "'main' is up to date"
	contains "$(<../out0)" " out.tar"
	lacks "$(<../out0)" future
	same "$(ls)" $'Makefile\njob\nmain.c'
}

@test "eight runs at once bind one port, write one file, and leave the project as it was" {
	mkdir ../meet
	echo original >f
	cat >job.py <<-'EOF'
		import os, socket, sys, time
		server = socket.create_server(("127.0.0.1", 8000))
		open("f", "w").write(sys.argv[1])
		os.mkdir("../meet/" + sys.argv[1])
		while len(os.listdir("../meet")) < 8:
		    time.sleep(0.02)
		assert open("f").read() == sys.argv[1]
	EOF
	local pids=()
	for i in {1..8}; do
		limen --hermetic --timeout 60s --rw ../meet -- python3 job.py "$i" 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	same "$(cat f; ls -A . ~/.local/state/limen/.changes)" \
		$'original\n.:\nf\njob.py\n\n'"$HOME/.local/state/limen/.changes:"
}

seeded() {
	probes entropy entropy-static
	local job='./entropy; ./entropy-static; dd if=/dev/urandom bs=1M count=1 status=none | cksum'
	first=$(traced --hermetic --seed 1 -- sh -ec "$job")
	same "$(traced --hermetic --seed 1 -- sh -ec "$job")" "$first"
	contains "$first" " 1048576"
	same "$(grep -v stack <<<"$first" | cut -d' ' -f2 | sort -u | wc -l)" 13
	other=$(traced --hermetic --seed 2 -- sh -ec "$job")
	same "$(grep -Fxf <(echo "$first") <<<"$other" | grep -vc stack)" 0
}

@test "a seed fixes every source, under every sensor, and another seed changes them" {
	SENSOR=off seeded
	each_sensor seeded
}

@test "parallel jobs draw the same numbers in whichever order they start" {
	probes entropy
	printf 'include order\na b:\n\t@./entropy $@ >$@\n' >Makefile
	draw() {
		echo "all: $1" >order
		limen --hermetic --seed 1 -- sh -ec 'make -s -j2 all; cat a b'
	}
	same "$(draw 'a b')" "$(draw 'b a')"
	same "$(draw 'a b' | grep libc | sort -u | wc -l)" 2
}

@test "a seed warns, and is refused with an open network" {
	run -125 limen --seed 1 -- touch ran
	contains "$output" "--network off"
	[[ ! -e ran ]]
	run -0 limen --seed 1 --network off -- true
	contains "$output" predictable
}

@test "waits take their real time under a clock in the past or the future" {
	probes deadlines
	for time in 2001-02-03 2100-01-01; do
		run -0 limen --hermetic --timeout 20s --clock $time -- ./deadlines
		same "$(uniq -c <<<"$output" | xargs)" "8 waited"
	done
	run -0 limen --hermetic --timeout 20s "${CLOCK[@]}" -- python3 -c 'import threading, time
began = time.monotonic(); time.sleep(0.05); threading.Event().wait(0.05)
print(time.monotonic() - began >= 0.1, time.time())'
	same "$output" "True 981173106.0"
	run -0 limen --hermetic --timeout 20s "${CLOCK[@]}" -- node -e \
		'setTimeout(() => console.log(Date.now(), +fs.statSync(".").mtime < 981173107e3), 50)'
	same "$output" "981173106000 true"
}

@test "a ticking clock goes on from one process to the next, and stamps files" {
	run -0 limen --hermetic "${CLOCK[@]}" tick -- sh -c 'sleep 0.2; echo >f; date +%s%3N; stat -c %.3Y f'
	((lines[0] >= 981173106200 && lines[0] < 981173166000))
	((${lines[1]/./} > 981173106100 && ${lines[1]/./} <= lines[0]))
}

@test "make still sees which of the project's files is stale" {
	printf 'out: in\n\t@echo rebuilt\n' >Makefile
	touch -d '-1 minute' out
	touch in
	same "$(limen --hermetic "${CLOCK[@]}" -- make 2>&1)" rebuilt
	touch -d '-2 minutes' in
	contains "$(limen --hermetic "${CLOCK[@]}" -- make)" "up to date"
}

unreached() {
	probes entropy-static
	traced --hermetic "${CLOCK[@]}" -- sh -c './entropy-static; env -i /bin/date; ls'
	run -0 limen report
	contains "$output" "could not reach $PROJECT_DIR/entropy-static, /usr/bin/date"
	lacks "$output" /usr/bin/ls
}

@test "the report names the programs that the clock could not reach" {
	each_sensor unreached
}

@test "a timeout sends SIGTERM, then SIGKILL, and leaves a complete record" {
	run -124 limen --hermetic --timeout 0.5s -- sh -c 'trap "echo term" TERM; while :; do sleep 9; done'
	contains "$output" term
	same "$(report '.runs[0] | "\(.status) \(.complete)"')" "124 true"
	limen verify
	run -3 limen --timeout 1m -- sh -c 'exit 3'
}

@test "output keeps its order, and a reader that leaves ends the writer" {
	run -0 limen --hermetic -- sh -c 'for i in $(seq 100); do echo $i; echo $i >&2; done'
	same "$output" "$(seq 100 | sed p)"
	limen --hermetic -- yes | head -1
	same "${PIPESTATUS[0]}" 141
	run -1 sh -c 'limen --hermetic -- echo x >/dev/full'
	contains "$output" "No space left"
}
