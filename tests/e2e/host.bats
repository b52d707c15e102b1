# What a lived-in host has: watchers, running servers, accounts from a directory, old programs.
# shellcheck disable=SC2016
load helpers

teardown() {
	[[ -z ${SERVER-} ]] || kill "$SERVER" 2>/dev/null || true
}

@test "a hidden file never looks changed, and refuses even the root of a nested sandbox" {
	echo ENV-MARKER >.env
	echo plain >plain
	run -0 limen -q --hide .env -- python3 -ISc 'import ctypes, os, select
libc = ctypes.CDLL(None)
for name in ".env", "plain":
    watch = libc.inotify_init()
    assert libc.inotify_add_watch(watch, name.encode(), 2 | 4) > 0  # IN_MODIFY, IN_ATTRIB
    os.system("exec 2>/dev/null; for f in /dev/null /dev/zero /dev/full .env plain; do echo x >$f; done")
    print(name, len(select.select([watch], [], [], 0)[0]))'
	same "$output" $'.env 0\nplain 1'
	run -1 limen -q --hide .env -- unshare -Ur cat plain .env
	same "$output" $'x\ncat: .env: Permission denied'
}

# bats test_tags=only:user
@test "git never stages the mask of a tracked file, and works once told to skip it" {
	git init -q
	git config user.name Tester
	git config user.email tester@example.test
	echo ENV-MARKER | tee .env >plain
	git add -A
	git commit -qm first
	echo more >>plain
	run limen -q --hide .env -- sh -c 'git add -A; git add .env; git stash; git commit -am second'
	same "$(git show :.env HEAD:.env | uniq) $(<.env)" "ENV-MARKER ENV-MARKER"

	git update-index --skip-worktree .env
	run -0 limen -q --hide .env -- sh -ec 'git status -s; git diff --name-only
		git stash -q; git stash pop -q; git add -A; git commit -qm third'
	same "$output" $' M plain\nplain'
	same "$(git show HEAD:.env)" ENV-MARKER
}

@test "the pid file of a server on the host cannot be replaced, and a stale one can" {
	mkdir -p tmp/pids
	sleep 100 3>&- &
	SERVER=$!
	echo "$SERVER" | tee tmp/pids/server.pid >earlier.pid
	touch -d '1 hour ago' earlier.pid # from before this process, so its number was reused
	run -1 limen -q -- sh -c 'rm earlier.pid tmp/pids/server.pid || mv tmp/pids tmp/old'
	same "$(<tmp/pids/server.pid)" "$SERVER"
	[[ ! -e earlier.pid ]]
	contains "$(findings)" "alert denied delete $PWD/tmp/pids/server.pid"
	lacks "$(findings)" earlier

	mkdir -p a/b/c/d/e # past the search at the start
	cp tmp/pids/server.pid a/b/c/d/e
	run -0 limen -q --trace shim -- rm a/b/c/d/e/server.pid
	same "$(findings)" "alert allowed delete $PWD/a/b/c/d/e/server.pid"

	kill "$SERVER"
	wait "$SERVER" || true
	run -0 limen -q -- rm tmp/pids/server.pid
	same "$(findings)" ""
}

# bats test_tags=only:user
@test "an account that only a directory service knows has its names" {
	mkdir ~/nss
	gcc -shared -fPIC -o ~/nss/libnss_directory.so.2 "$BATS_TEST_DIRNAME/host/directory.c"
	printf '%s: files directory\n' passwd group >~/nsswitch.conf
	local account=(bwrap --unshare-user --uid 70001 --gid 70002 --dev-bind / /
		--ro-bind ~/nsswitch.conf /etc/nsswitch.conf --setenv LD_LIBRARY_PATH ~/nss)
	run -0 "${account[@]}" limen -q -- sh -c 'id -un; id -gn; getent passwd ada root | cut -d: -f1,2,5'
	same "$output" $'ada\ndomain users\nada:x:Ada L\nroot:x:root'
}

# bats test_tags=only:user
@test "the preloaded libraries need nothing that glibc 2.17 keeps outside libc" {
	local old='__errno_location|environ|fdopendir|getauxval|getenv|program_invocation_short_name'
	run -0 nm -Du /srv/limen/build/limen-{shim,repeat}.so
	contains "$output" "U getenv"
	same "$(grep ' U ' <<<"$output" | grep -vE " U ($old|mem[a-z]+|st[rp][a-z]+)$")" ""
}
