# A package, a nested repository or a linked worktree keeps the limits of what it belongs to.
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers

setup() {
	fresh_home
	git init -q
	mkdir -p .limen web/{.limen,vendor} api
	printf 'hide **/.env\nnetwork off\n' >.limen/config
	echo 'timeout 1m' >web/.limen/config
	echo OPEN | tee web/open >api/open
	git add web api
	git -c user.name=A -c user.email=a@a.test commit -qm first
	echo MARKER | tee .env web/.env >api/.env
}

setting() {
	limen --dry-run --format json "${@:2}" | jq -r ".settings[\"$1\"]"
}

limits_hold() {
	run limen -q -- sh -c 'cat "$@"; grep -c : /proc/net/dev' - ../api/open "$@"
	contains "$output" OPEN
	lacks "$output" MARKER
	same "$(setting network)" off
}

@test "the top's limits hold in a package that has a config of its own" {
	cd web
	limits_hold .env ../.env ../api/.env
	same "$(setting timeout)" 1m
	same "$(setting network --config global)" on
	same "$(setting network --network on)" on
	same "$(cd .. && setting network --workdir web)" off
}

@test "they hold in a linked worktree, and over every checkout" {
	git worktree add -q ~/side
	echo MARKER | tee ~/side/.env >~/side/web/.env
	local all=(~/{project,side}/{,web/}.env) start
	for start in ~/side/web ~/side/api ~/project/api; do
		cd "$start"
		limits_hold "${all[@]}"
	done
}

@test "a run cannot shed them by cutting a worktree loose" {
	git worktree add -q ~/side
	echo MARKER >~/side/web/.env
	cd ~/side/web
	run -2 limen -q -- sh -c 'echo /nowhere >~/project/.git/worktrees/side/gitdir'
	limen -q -- git init -q
	same "$(setting network)" off
	run -1 limen -q -- cat .env
	rm -r .git ~/project/.git/worktrees
	same "$(setting network)" off
	run -1 limen -q -- cat .env
}

@test "an outer ro holds in a worktree and under a wider rw, and so do a module's limits" {
	mkdir -p ~/.config/limen/modules
	echo 'hide **/.env' >~/.config/limen/modules/base
	printf 'ro api\nuse base\n' >.limen/config
	git worktree add -q ~/side
	cd web
	run -1 limen -q -- cat .env
	run -1 limen -q --rw ~/project -- touch ../made ../api/made
	[[ -e ../made && ! -e ../api/made ]]
	limen -q --rw ../api -- touch ../api/made
	cd ~/side
	run -1 limen -q -- touch made api/made
	[[ -e made && ! -e api/made ]]
}

@test "a package needs approval to lift an outer limit" {
	echo 'network on' >web/.limen/config
	cd web
	run -125 limen true
	contains "$output" "network on"
	limen allow </dev/null
	limen true
	same "$(setting network)" on
}

@test "an outer project's grants stay its own" {
	mkdir ~/notes
	echo MARKER >~/notes/a
	printf 'profile local\nro ~/notes\nenv TOKEN\nro web/vendor\nhide gone\n' >.limen/config
	cd web
	TOKEN=MARKER run limen -q -- sh -c 'cat ~/notes/a; echo $TOKEN; touch vendor/new new'
	lacks "$output" MARKER
	lacks "$output" limen:
	[[ -e new && ! -e vendor/new ]]
}

@test "an outer profile holds as far as it narrows, and never loosens the user's" {
	printf 'profile locked\n' >.limen/config
	cd web
	same "$(setting cwd)" read
	printf 'profile locked\ncwd write\n' >../.limen/config
	same "$(setting cwd)" write
	mkdir -p ~/.config/limen
	printf 'cwd none\nnetwork off\n' >~/.config/limen/config
	printf 'cwd read\nnetwork filter\n' >../.limen/config
	same "$(setting cwd) $(setting network)" "none off"
}

@test "an outer config that cannot be read stops the run" {
	echo 'hdie .env' >.limen/config
	cd web
	run -125 limen true
	contains "$output" "/project/.limen/config:1: unknown directive"
}

@test "a tightened policy for a package loads, and the outer limits still hold" {
	cd web
	limen -- cat open
	limen tighten -o .limen/config
	same "$(limen --allow -- cat open)" OPEN
	run -1 limen -q --allow -- cat .env
}
