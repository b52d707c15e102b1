#!/usr/bin/env bats
# Real jobs pass under their tightened policies, which are short and hide what the job left alone.

# bats file_tags=only:user
load helpers
load network/world

# Observes a command under a loose policy, then runs it under the tightened one.
passes_tightened() {
	mkdir ~/planted
	echo PLANTED >~/planted/file
	same "$(limen --profile local -- cat ~/planted/file)" PLANTED
	limen -q --profile local -- "$@"
	limen tighten -o ~/tight
	rm -rf build
	limen --config none --policy ~/tight --fail-on notice -- "$@"
	same "$(limen tighten 2>/dev/null)" "$(<~/tight)"
	(($(wc -l <~/tight) <= 40))
	run -1 limen --config none --policy ~/tight -- cat ~/planted/file
}

@test "part of limen's own build" {
	need make cc
	cp -r /srv/limen/{Makefile,bpf,common,policy,shim,supervisor,tests} .
	passes_tightened make -s build/obj/policy/{plan/access,advice/permit}.o
	[[ -s build/obj/policy/advice/permit.o ]]
}

@test "npm test, with a package from outside the project" {
	need npm
	mkdir -p test ~/node_modules/two
	echo 'module.exports = 2' >~/node_modules/two/index.js
	echo '{ "scripts": { "test": "node test/sum.js" } }' >package.json
	echo 'require("assert").equal(1 + 1, require("two"))' >test/sum.js
	passes_tightened npm --no-update-notifier test
}

@test "Python's unittest, in a virtual environment in the home" {
	need python3
	python3 -m venv --without-pip ~/venv
	echo 'TWO = 2' >"$(echo ~/venv/lib/python3*/site-packages)/two.py"
	printf '%s\n' 'import unittest, two' 'class Sum(unittest.TestCase):' \
		'    def test(self): self.assertEqual(1 + 1, two.TWO)' >test_sum.py
	passes_tightened ~/venv/bin/python -m unittest
	[[ -d __pycache__ ]] # which the first run wrote, and the second only read
}

@test "observed names become net lines, and a refused one is proposed only when asked" {
	fetch=(curl -sS --cacert cert.pem https://site.test/)
	limen --net '*' --net-deny ads.site.test -- "${fetch[@]}"
	limen tighten -o ~/tight
	same "$(grep ^net ~/tight | paste -sd'|')" "network filter|net site.test:443|net-deny ads.site.test"
	same "$(limen --policy ~/tight -- "${fetch[@]}")" "served by 203.0.113.10 port 443"
	same "$(limen tighten 2>/dev/null)" "$(<~/tight)"

	run -6 limen --policy ~/tight -- curl -sS http://other.test/
	lacks "$(limen tighten 2>/dev/null)" other.test
	limen tighten --add-denied -o ~/wider
	limen --policy ~/wider -- curl -sS http://other.test/
}

@test "a toolchain's module stays if its cache was used, and goes if nothing of it was" {
	mkdir -p ~/.nvm/versions
	touch ~/.nvm/versions/unused
	# shellcheck disable=SC2016 # the sandbox's shell expands it
	limen -- sh -c 'mkdir -p "$npm_config_cache" && touch "$npm_config_cache/index"'
	limen tighten -o ~/tight
	limen --policy ~/tight -- cat ~/.nvm/versions/unused
	limen -- true
	limen tighten -o ~/tight
	limen -- cat ~/.nvm/versions/unused
	run -1 limen --policy ~/tight -- cat ~/.nvm/versions/unused
}

@test "a commit from a linked worktree" {
	need git
	git config --global user.name Tester
	git config --global user.email tester@example.test
	git init -q ~/main
	git -C ~/main commit -q --allow-empty -m first
	git -C ~/main worktree add -q ~/linked
	cd ~/linked
	passes_tightened git commit -q --allow-empty -m again
	same "$(git log --format=%an | uniq -c | xargs)" "3 Tester"

	cd ~/main
	install -D /dev/null ~/.config/git/ignore
	limen -- git config user.name
	limen tighten -o ~/tight
	same "$(limen --policy ~/tight -- git config user.name)" Tester
	lacks "$(limen --policy ~/tight -- git worktree list)" prunable
}
