# What the policy language grants and hides, seen from inside real sandboxes.
# shellcheck disable=SC2016,SC2088,SC2154 # the sandbox or limen expands these; bats sets stderr

load helpers

put() {
	mkdir -p "$(dirname "$1")"
	echo "${2:-MARKER}" >"$1"
}

# Prints rw, ro or -- for each file. The words before -- are limen's options.
rights() {
	split_words "$@"
	limen -q "${BEFORE[@]}" -- sh -c 'for f; do
		if ! grep -q MARKER "$f"; then printf -- "-- "
		elif true >>"$f"; then printf "rw "; else printf "ro "; fi; done 2>/dev/null' sh "${AFTER[@]}"
}

@test "the four profiles" {
	put file
	put ~/note
	put ~/.aws/credentials
	local files=(file ~/note ~/.aws/credentials "$KEY" /srv/limen/tests/e2e/policy.bats)
	same "$(rights -- "${files[@]}")" "rw -- -- -- ro "
	same "$(rights --profile local -- "${files[@]}")" "rw ro -- -- ro "
	same "$(rights --profile locked -- "${files[@]}")" "ro -- -- -- ro "
	same "$(rights --profile strict -- "${files[@]}")" "rw -- -- -- -- "
	same "$(rights --profile local --ro ~/.aws --cwd none -- "$PWD/file" ~/.aws/credentials)" "-- ro "
}

@test "nested rules give the same access in any line order, and the dry run agrees" {
	local files=(a/f a/b/f a/b/c/f a/b/c/d/f) file order
	for file in "${files[@]}"; do put "$file"; done
	printf '%s\n' 'ro a' 'hide a/b' 'rw a/b/c' 'hide a/b/c/d/f' >~/forward
	tac ~/forward >~/backward
	for order in forward backward; do
		same "$(rights --policy ~/$order -- "${files[@]}")" "ro -- rw -- "
		same "$(limen --policy ~/$order --dry-run --format json |
			jq -r --arg a "$PWD/a" '[.regions[] | select(.path | startswith($a)).right] | join(" ")')" \
			"read masked write masked"
	done
}

@test "a dotfile behind two links reads; dangling and looping ones warn" {
	put ~/store/real
	put ~/store/sibling
	mkdir ~/dotfiles
	ln -s ../store/real ~/dotfiles/rc
	ln -s dotfiles/rc ~/.rc
	ln -s nowhere ~/.dangling
	ln -s .loop ~/.loop
	run --separate-stderr rights --ro ~/.rc --ro ~/.dangling --ro ~/.loop -- ~/.rc ~/store/{real,sibling}
	same "$output" "ro ro -- "
	contains "$stderr" "'ro ~/.dangling' is skipped"
	contains "$stderr" "is a loop of links"
}

@test "a link that the sandbox planted widens nothing in the next run" {
	put ~/private/file
	put docs/file
	local options=(--rw docs --ssh-dir keys --persist .tool)
	same "$(rights "${options[@]}" -- docs/file)" "rw "
	limen -q -- sh -c 'for f in docs keys ~/.local/state/limen/default/.tool; do
		rm -r "$f" && ln -s ~/private "$f" || exit; done'
	run --separate-stderr rights "${options[@]}" -- docs/file ~/{.ssh,.tool,private}/file
	same "$output" "-- -- -- -- "
	same "$(grep -c 'a link that a sandbox could have made' <<<"$stderr")" 3

	mkdir .limen
	ln -s ~/private .limen/ssh
	same "$(rights --ssh-dir .limen/ssh -- ~/.ssh/file)" "-- "
	same "$(rights --ssh-dir ~/private -- ~/.ssh/file)" "rw "
	put ~/private/env TOKEN=MARKER
	ln -s ~/private/env .env
	run -125 limen --env-file .env true
	same "$(limen --env-file ~/private/env printenv TOKEN)" MARKER
}

@test "a hidden file's folder cannot be renamed away from the rule" {
	put conf/secret
	put other/file
	run ! limen -q --hide conf/secret mv conf moved
	limen -q --hide conf/secret mv other moved
	same "$(rights --hide conf/secret -- conf/secret moved/file)" "-- rw "
}

@test "locking a folder does not shake off a rule for what is in it" {
	put conf/.env
	chmod 0 conf
	local rule
	for rule in conf/.env '**/.env'; do
		run ! limen -q --hide "$rule" -- sh -c 'chmod 700 conf; cat conf/.env'
		lacks "$output" MARKER
	done
	same "$(limen -q -- sh -c 'chmod 700 conf; cat conf/.env')" MARKER
}

@test "the user's profile beats the project's, whose hide rules apply from a subfolder" {
	put sub/file
	put sub/secret
	put .limen/config $'cwd write\nhide sub/secret'
	cd sub
	same "$(rights --profile locked -- file secret)" "ro -- "
	same "$(rights -- file secret)" "rw -- "
	same "$(limen pwd)" "$PWD"
}

@test "a typo or a missing policy file runs nothing" {
	printf 'ro /usr\nhdie .env\nprofile lokced\n' >~/policy
	run -125 limen --policy ~/policy touch ran
	contains "$output" "~/policy:2: unknown directive 'hdie'; did you mean 'hide'?"
	contains "$output" "~/policy:3: 'profile' takes external|local|locked|strict, not 'lokced'; did you mean 'locked'?"
	run -125 limen --policy absent touch ran
	contains "$output" "the policy file 'absent' does not exist"
	run -125 limen --rw absent touch ran
	[ ! -e ran ]
}

@test "habits from shells, Windows and the web are named" {
	printf 'network false\nro\xc2\xa0/usr\n' >~/policy
	run -125 limen --policy ~/policy true
	contains "$output" "not 'false'; did you mean 'off'?"
	contains "$output" "~/policy:2: this line has a no-break space"
	printf '%s\n' 'hide .env .secrets' 'ro docs/*' 'hide conf\key' 'ro ~bob/x' >~/policy
	run -0 limen --policy ~/policy true
	contains "$output" ".env .secrets does not exist; if that is several paths"
	contains "$output" "docs/* does not exist; only 'hide' takes globs"
	contains "$output" "key does not exist; folders are separated by /"
	contains "$output" "~bob/x does not exist; write ~/ for your own home"
}

@test "a home that is a link, has odd characters or lies in /tmp" {
	local real="$BATS_TEST_TMPDIR/my home[1]" profile
	put "$real/project/file"
	put "$real/.aws/credentials"
	put "$real/note"
	ln -s "$real" ~/link
	export HOME=~/link
	cd ~/project
	for profile in external:-- local:ro strict:--; do
		limen -q --profile "${profile%:*}" --persist ~/.tool cp file ~/.tool/"$profile"
		same "$(rights --profile "${profile%:*}" -- file ~/.aws/credentials ~/note)" "rw -- ${profile#*:} "
	done
	same "$(rights --persist .tool --hide ~/.tool/'l*' -- ~/.tool/{local:ro,strict:--})" "-- rw "
}

@test "persist works under a readable home and leaves the real one alone" {
	put ~/note
	limen -q --profile local --persist .pi --persist .config/tool -- sh -c \
		'cat ~/note >~/.pi/state && cat ~/note >~/.config/tool/state'
	[ ! -e ~/.pi ]
	[ ! -e ~/.config ]
	same "$(rights --profile local --persist .pi -- ~/.pi/state ~/note)" "rw ro "
	same "$(rights --agent none --persist .pi -- ~/.pi/state)" "-- "
}

@test "one real key can be granted, and leaves nothing in the key folder" {
	put ~/.local/share/limen/ssh/own
	put ~/.ssh/other
	same "$(rights --ro "$KEY" -- "$KEY" ~/.ssh/{own,other})" "ro rw -- "
	same "$(ls ~/.local/share/limen/ssh)" own
}

@test "globs hide at any depth, and a match made later is an alert" {
	put .env
	put a/b/.env
	put a/b/plain
	put 'app/[id]/key.pem'
	same "$(rights --hide '**/.env' --hide 'app/[id]/*.pem' -- .env a/b/{.env,plain} app/*/key.pem)" "-- -- rw -- "
	echo 'hide **/.env' >~/glob
	same "$(rights --hide '**/.env' --ro .env -- .env)" "-- "
	same "$(rights --policy ~/glob --ro .env -- .env a/b/.env)" "ro -- "
	limen -q --hide '**/.env' touch a/.env a/fine
	same "$(findings)" "alert allowed write $PWD/a/.env"
}

@test "all globs share one walk, and without a glob only the nearest folders are read" {
	need strace
	mkdir -p tree/{1..20}/a/deep
	walks() {
		strace -o ~/trace -e trace=openat limen --trace off --dry-run "$@" >/dev/null
		grep -c '/deep"' ~/trace || true
	}
	same "$(walks --hide tree/1)" 0
	same "$(walks --hide '**/.env' --hide '**/*.pem' --hide 'tree/**/key')" 20
	mkdir -p wide/{1..1000}
	walks >/dev/null
	(($(grep -c '/project/.*O_DIRECTORY' ~/trace) <= 256))
}

@test "nothing appears in a clean repository, even if the run is killed" {
	need git
	git init -q
	mkfifo ~/started
	local earlier
	earlier=$(find . -printf '%p %C@\n')
	limen -q --hide .env --hide '**/*.pem' --ro absent --persist project/x -- \
		sh -c 'echo; exec sleep 30' >~/started 2>/dev/null 3>&- &
	read -r <~/started
	kill -KILL $!
	wait $! || true
	same "$(find . -printf '%p %C@\n')" "$earlier"
}

@test "links and PATH entries that lead into /run work, and the rest of it stays hidden" {
	cat >~/script <<'SCRIPT'
set -e
mount -t tmpfs tmpfs /run
cp -a /etc /run/etc 2>/dev/null || true
mkdir -p /run/resolve /run/system/bin
echo 'nameserver 192.0.2.1' >/run/resolve/stub
echo MARKER >/run/resolve/other
printf '#!/bin/sh\necho started\n' >/run/system/bin/tool
chmod +x /run/system/bin/tool
ln -s system /run/current
ln -sf ../run/resolve/stub /run/etc/resolv.conf
mount --bind /run/etc /etc
for profile in external strict; do
	PATH=/run/current/bin:$PATH limen -q --profile $profile -- sh -c 'cat /etc/resolv.conf; tool; ls /run/resolve'
done
limen -q --network off grep nameserver /etc/resolv.conf
SCRIPT
	local each=$'nameserver 192.0.2.1\nstarted\nstub\n'
	same "$(unshare --map-root-user --mount bash ~/script)" "$each${each}nameserver 198.18.0.1"
}

@test "compilers, interpreters, git and TLS roots work under strict" {
	need cc python3 node git
	echo 'int main(void) { return 0; }' >main.c
	limen -q --profile strict -- sh -ec 'cc main.c; ./a.out; node -e "require(\"tls\")"
		python3 -c "import ssl; assert ssl.create_default_context().get_ca_certs()"
		git init -q; git add main.c; git -c user.name=a -c user.email=a@b commit -qm first
		test ! -e /etc/fstab'
}

@test "policy files, records and approvals are out of the sandbox's reach" {
	put .limen/config '# MARKER'
	put .limen/presets/unused '# MARKER'
	put extra '# MARKER'
	put ~/.config/limen/config '# MARKER'
	put ~/.config/other
	put ~/.local/state/limen/.approvals/file
	same "$(rights --policy extra --rw ~ -- .limen/{config,presets/unused} extra \
		~/.config/{limen/config,other} ~/.local/state/limen/.approvals/file)" "ro ro ro ro rw -- "
	run ! limen -q --record run.jsonl -- sh -c 'echo >>run.jsonl || rm run.jsonl'
	limen verify run.jsonl
}

@test "the environment starts short, and later layers win" {
	export TOKEN=one AWS_A=two AWS_B=three
	show() { limen "$@" -- sh -c 'echo "${TOKEN-} ${AWS_A-} ${AWS_B-}"'; }
	same "$(show)" "  "
	same "$(show --env-drop AWS_B --env 'AWS_*' --env TOKEN=set)" "set two "
	put ~/.config/limen/config 'env-drop AWS_*'
	same "$(show --env-all on --env AWS_B)" "one  three"
	lacks "$(limen --env AWS_B --env TOKEN=literal --dry-run --format json)" literal
	lacks "$(limen --env AWS_B --dry-run)" three
}

@test "the home and what is above it are refused as a project" {
	cd ~
	run -125 limen true
	contains "$output" "--workdir DIR, or pass --cwd none"
	run -125 limen --workdir /proc true
	contains "$output" "the sandbox has its own"
	run -0 limen --workdir /tmp true
	contains "$output" "shares all of /tmp"
	same "$(limen --cwd none pwd)" "$HOME"
	same "$(limen --workdir project pwd)" "$PROJECT_DIR"
	run env PROJECT="$PROJECT_DIR" limen pwd
	same "$output" "limen: the project is $PROJECT_DIR, from \$PROJECT"$'\n'"$PROJECT_DIR"
}

@test "a dry run creates nothing anywhere" {
	put .limen/config $'ssh-dir .limen/ssh\npersist .pi'
	local earlier
	earlier=$(find ~ /tmp -path "$BATS_RUN_TMPDIR" -prune -o -printf '%p %C@\n')
	limen --dry-run --record run.jsonl --profile local -- touch ran >/dev/null
	limen why file >/dev/null 2>&1
	same "$(find ~ /tmp -path "$BATS_RUN_TMPDIR" -prune -o -printf '%p %C@\n')" "$earlier"
}

@test "why answers alike inside and outside, and inside does not tell what exists" {
	put ~/note
	put a/.env
	run -1 limen why ~/note
	contains "$output" "home hidden  [profile external]"
	contains "$output" "--ro ~/note"
	run -0 limen why ~/note --ro ~/note
	run -1 limen why --net example.com example.org:443
	contains "$output" "--net example.org:443"
	run -0 limen why --net example.com example.com:443

	ask() {
		limen --hints on --hide '**/.env' --profile "$1" -- sh -c \
			'limen why a/.env ~/note ~/.aws/credentials; cat /run/limen/plan.json' 2>&1
	}
	put ~/.aws/credentials
	local hidden readable
	hidden=$(ask external)
	readable=$(ask local)
	contains "$hidden" "~/project/a/.env: hidden"
	contains "$readable" "~/.aws/credentials: hidden"
	rm -r a/.env ~/.aws
	same "$(ask local)" "$readable"
	rm ~/note
	same "$(ask external)" "$hidden"
}

@test "why gives no advice that cannot work" {
	put .limen/config '# empty'
	put locked
	chmod 0 locked
	contains "$(limen why --cwd read absent)" "to write:"
	run -0 limen why .limen/config
	contains "$output" "edit it outside the sandbox"
	lacks "$output" "to write:"
	contains "$(limen why example.com)" "add its port: example.com:443"
	# Root outside reads it all the same.
	run -0 limen why locked
	[[ -r locked ]] || contains "$output" "its own permissions keep you out"
}

@test "more mounts than bubblewrap takes are refused at once" {
	mkdir keys
	touch keys/{1..2900}
	run -125 limen --hide 'keys/*' true
	contains "$output" "hide or grant whole folders"
	limen --hide keys true
}

@test "planning looks at a shared folder once" {
	need strace
	mkdir -p ~/a/b/{1..20}
	seq -f 'ro ~/a/b/%g' 20 >~/policy
	strace -o ~/trace -e trace=%%stat limen --policy ~/policy --dry-run >/dev/null
	same "$(grep -c '/a/b"' ~/trace)" 1
}

@test "random policies: the sandbox, why and the audit agree" {
	need python3
	python3 "$BATS_TEST_DIRNAME/policy_property.py" --seed 1 --rounds 15
}
