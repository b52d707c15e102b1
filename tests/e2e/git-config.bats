# git can save harmless settings in a protected config, and no others.
# shellcheck disable=SC2016 # the sandbox's shell expands these
load helpers

repository() {
	printf '[user]\n\tname = Ada\n\temail = ada@example.test\n[init]\n\tdefaultBranch = main\n' >~/.gitconfig
	git init -q
	git commit -q --allow-empty -m first
	git init -q --bare ~/remote.git
	git remote add origin ~/remote.git
}

saves_settings() {
	repository
	traced --rw ~/remote.git -- sh -ec 'git push -qu origin main; git branch -m main trunk
		git remote add up git@example.test:a/b; git remote rename origin o; git remote rename o origin
		git config pull.rebase true
		git sparse-checkout set docs; ! (echo "# planted" >>.git/config) 2>/dev/null'
	same "$(git config branch.trunk.remote; git config remote.up.url; git config core.sparseCheckout)" \
		$'origin\ngit@example.test:a/b\ntrue'
	same "$(find .git -name '*.lock')" ""
	same "$(findings)" "notice denied write $PWD/.git/config"
	same "$(report '.accesses[] | select(.op == "write" and .verdict == "allowed"
		and (.target | endswith(".git/config"))).exe')" /usr/bin/git

	traced -- git remote remove origin
	same "$(findings)" ""
	same "$(git remote)" up
	run ! traced -- git config core.fsmonitor planted
	same "$(findings)" "alert denied write $PWD/.git/config"
	contains "$(limen report)" "it changes core.fsmonitor"
	run -1 git config core.fsmonitor
}
@test "push -u, branch -m, remote add and sparse-checkout save their settings" {
	each_sensor saves_settings
	fresh_home
	repository
	limen --trace off git config pull.ff only
	same "$(git config pull.ff)" only
}

@test "no key that runs a program gets in, however it is written" {
	repository
	git config core.pager less
	git config core.pager cat --add
	cp .git/config ~/before
	mkdir evil.git
	local text
	for text in '[CoRe] FsMonitor = x' '[core]\n\tfsmonitor\n' '[alias]\nx = "!x"' '[include]\npath = ../x' \
		'[includeIf "gitdir:/"]\npath = x' '[user]\nname = a\\\\\n[core]\nfsmonitor = x' \
		'[user]\nname = a # \\\n[core]\nfsmonitor = x' '[user] name = "a" ; x \\\n[core] pager = x' \
		'[user]\nname = a\0\n[core]\npager = x' '[remote "a"]\nurl = ext::x' '[remote.a]\nurl = x://a' \
		'[remote "a"]\nurl = -oProxyCommand=x:a' '[remote "a"]\nurl = ssh://-oProxyCommand=x/a' \
		"[remote \"a\"]\nurl = $PWD/evil" '[remote "a"]\nurl = evil.git' '[branch "a"]\nremote = ext::x' \
		'[branch "a"]\npushRemote = evil.git' '[remote]\npushDefault = evil' \
		'[remote "a"]\nuploadpack = x' '[submodule "a"]\nupdate = !x' '[filter "lfs"]\nclean = x' \
		'[lfs "customtransfer.x"]\npath = x' '[core]\nworktree = /' '[core]\npager = less'; do
		printf '%b\n' "$text" | cat .git/config - >new
		run -1 limen -q -- sh -c 'cp new .git/config.lock; mv .git/config.lock .git/config'
		cmp .git/config ~/before
	done
	rm .git/config.lock
	run ! limen -q git config --unset core.pager cat
	run ! limen -q git config --file .git/config.worktree core.pager x
	[[ ! -e .git/config.worktree ]]

	printf '[UseR] NAME = "a\\\n b" # comment\r\n' | cat .git/config - >new
	limen -- sh -c 'cp new .git/config.lock; mv .git/config.lock .git/config'
	same "$(git config --local user.name)" "a b"
}

# bats test_tags=only:user
@test "of all the keys that git knows, none that runs a program is saved" {
	repository
	git help --config | grep '\.' | grep -v ' ' >~/project/keys
	limen -q -- python3 -IS -c '
import fnmatch, os, re
old, saved = open(".git/config").read(), []
rows = open("/srv/limen/policy/data/catalogue/git-commands").read().splitlines()[1:]
keys = open("keys").read().split() + rows + ["rebase.instructionFormat", "branch.*.mergeOptions"]
for key in {re.sub(r"<.*?>|\*", word, key).lower() for key in keys for word in ("x", "autosetup", "http")}:
    section, *middle, name = key.split(".")
    header = section + (" \"%s\"" % ".".join(middle) if middle else "")
    with open(".git/config.lock", "w") as lock: lock.write(f"{old}[{header}]\n{name} = !x\n")
    try: os.rename(".git/config.lock", ".git/config"); saved.append(key)
    except OSError: pass
patterns = rows + ["*.instructionformat", "*.mergeoptions", "*cmd", "*command", "*program", "*.*hook", "*tool"]
bad = [key for key in saved for row in patterns if fnmatch.fnmatch(key, row) and not key.startswith("advice.")]
assert not bad, bad
assert "pull.rebase" in saved and len(keys) > 500, len(keys)
'
}

# bats test_tags=only:user
@test "only a plain lock file, renamed in the plain way, is taken" {
	repository
	cp .git/config ~/before
	printf '[core]\npager = x\n' | cat .git/config - >bad
	printf '[pull]\nff = only\n' | cat .git/config - >good
	limen -q -- sh -ec 'cd .git
		refused() { if "$@"; then exit 1; fi; rm -rf config.lock; }
		ln -s ../good config.lock; refused mv -T config.lock config
		mkfifo config.lock; refused mv -T config.lock config
		cp ../bad other; refused mv other config
		mkdir sub; cp ../bad sub/config.lock; refused mv sub/config.lock config
		cp ../good config.lock
		refused python3 -ISc "import ctypes, sys; sys.exit(ctypes.CDLL(None).renameat2(-100, b\"config.lock\", -100, b\"config\", 2) != 0)"
		refused ln config ../second-name'
	cmp .git/config ~/before

	# What is saved is a copy, so a second name for the lock file leads nowhere.
	limen -q -- sh -ec 'cd .git; cp ../good twin; ln twin config.lock; mv config.lock config; cat ../bad >twin'
	same "$(git config pull.ff; git config core.pager)" only
}

@test "a hook in a bare repository is an alert, whatever its folder is called" {
	limen -q -- sh -c 'git init -q --bare origin; mkdir -p src/hooks; echo x | tee src/config src/hooks/use \
		>origin/hooks/pre-receive'
	same "$(findings)" "alert allowed write $PWD/origin/hooks/pre-receive"
}

@test "a thread that rewrites the lock file during the check gains nothing" {
	repository
	run -0 limen -q -- python3 -IS -c '
import os, threading
old = open(".git/config").read()
good, bad = ((old + line).encode() for line in ("[user]\nemail=x\n", "[core]\npager=x\n"))
fd, saved, refused = -1, 0, 0
def flip():
    while True:
        for text in bad, good:
            try: os.pwrite(fd, text, 0)
            except OSError: pass
threading.Thread(target=flip, daemon=True).start()
while min(saved, refused) < 20:
    previous, fd = fd, os.open(".git/config.lock", os.O_WRONLY | os.O_CREAT)
    os.pwrite(fd, good if (saved + refused) % 2 else bad, 0)
    try: os.rename(".git/config.lock", ".git/config"); saved += 1
    except OSError: refused += 1
    assert "pager" not in open(".git/config").read()
    if previous >= 0: os.close(previous)
'
	run -1 git config core.pager
}

# bats test_tags=only:user
@test "limen reads random configs as git does, so git finds no new command in one that was saved" {
	repository
	limen -q -- python3 -IS /srv/limen/tests/e2e/git_config_property.py "${GIT_CONFIG_ROUNDS:-600}"
}

# bats test_tags=only:user
@test "a pointer or a worktree's config that the run made is out of git's way afterwards" {
	git init -q .
	git config extensions.worktreeConfig true
	run -0 limen --trace off sh -ec 'printf "[core]\nsparseCheckout = true\n" >.git/config.worktree'
	same "$(git config core.sparseCheckout)" true
	rm .git/config.worktree
	run -0 limen --trace off sh -ec 'git config --file .git/x core.pager planted; cp .git/x .git/config.worktree
		git init -q --bare evil; cp .git/x evil/config; echo ../evil >.git/commondir'
	contains "$output" "the new $PWD/.git/commondir would steer the host's git, so it is now in"
	run -1 git config core.pager
	same "$(cat .git/commondir.refused-*/commondir)" ../evil
	cmp .git/x .git/config.worktree.refused-*/config.worktree
}
