# What a cloned repository or an earlier run might try in order to gain something unapproved.
# shellcheck disable=SC2016,SC2088,SC2154 # the sandbox or limen expands these; bats sets stderr

load helpers

setup() {
	fresh_home
	mkdir -p .limen/presets ~/.config/limen/{presets,modules}
}

@test "a project's hide does not lift the user's read-only rules" {
	mkdir vendor cache
	touch lock
	ln -s project ~/link
	printf 'ro ~/link/vendor\nro lock\noverlay cache\n' >~/.config/limen/config
	local line
	for line in 'hide ~' 'hide lock/..' $'hide ~\nhide lock/..'; do
		echo "$line" >.limen/config
		limen -q -- sh -c 'touch vendor/new cache/new; echo >>lock; touch free'
		same "$(find vendor cache lock -type f -printf '%p %s')" "lock 0"
		rm free
	done
	echo "ro $PWD" >~/.config/limen/config
	run -1 limen -q touch free
	limen -q --rw . touch free
}

@test "a project's hide does not swap a persisted folder for the host's" {
	mkdir ~/.tool
	echo PERSONAL | tee ~/.tool/notes >~/readable
	echo 'persist .tool' >~/.config/limen/config
	echo 'hide ~' >.limen/config
	same "$(limen -q --profile local -- grep -ls PERSONAL ~/.tool/notes ~/readable)" ~/readable
}

@test "a project's rule cannot carry a variable into the sandbox" {
	local line
	export TOKEN=dummy-value
	for line in 'hide /$TOKEN' 'net-deny ${TOKEN}.example' 'ro "/absent/$TOKEN"'; do
		echo "$line" >.limen/config
		run -125 limen cat /run/limen/plan.json
		contains "$output" "$line"
		lacks "$output" "$TOKEN"
	done
	lacks "$(limen allow && cat ~/.local/state/limen/.approvals/*)" "$TOKEN"
	limen true
	printf '%s\n' 'hide $HOME/x' "hide 'routes/\$id.tsx'" >.limen/config
	limen true
}

@test "a project's preset does not displace the user's module" {
	echo MARKER | tee mine theirs >free
	echo 'hide mine' >~/.config/limen/modules/careful
	echo 'hide theirs' >.limen/presets/careful
	same "$(limen -q -p careful grep -ls MARKER mine theirs free)" free
}

@test "in a dotfiles project, the user's policy can be neither edited nor started" {
	touch preset module free
	ln -s "$PWD/preset" ~/.config/limen/presets/unused
	ln -s "$PWD/module" ~/.config/limen/modules/unused
	local append=(sh -c 'for f; do echo "rw ~" | tee -a "$f"; done' sh)
	limen -q -- "${append[@]}" preset module free
	same "$(grep -l rw preset module free)" free

	rm -r ~/.config
	mkdir config
	ln -s project/config ~/.config
	limen -q -- "${append[@]}" config/{limen/config,other}
	run ! limen -q -- sh -c 'mkdir -p config/limen && touch config/limen/config || mv config moved'
	same "$(find config -type f)" config/other
}

@test "a subfolder that was made to look like a project does not shed the rules" {
	mkdir sub
	echo MARKER | tee sub/secret >sub/open
	echo 'hide sub/secret' >.limen/config
	cd sub
	local marker
	for marker in .limen .git; do
		mkdir $marker
		same "$(limen -q -- sh -c 'cat open; cat secret 2>&-; true' 2>&1)" MARKER
		rmdir $marker
	done
}

@test "a start-up file is far-reaching by its name as well as by its target" {
	touch ~/rc ~/note
	ln -s rc ~/.bashrc
	printf 'rw ~/.bashrc\nrw ~/note\n' >.limen/config
	run -125 limen true
	same "$(grep -o 'config:.]  far-reaching' <<<"$output")" "config:1]  far-reaching"
}

@test "a hide that hangs on a link which the sandbox could remove says so" {
	echo MARKER >.env.local
	ln -s .env.local .env
	run -1 limen -q --hide .env cat .env.local
	contains "$output" "holds only while the link $PWD/.env stays"
	run -0 limen --hide '.env*' true
	same "$output" ""
}

@test "a hide covers both names of a persisted folder and of the key folder" {
	local state=~/.local/state/limen/default/.tool name
	mkdir -p "$state" keys ~/dotfiles
	echo MARKER | tee "$state"/{token,free} >keys/token
	seen() {
		limen -q --persist .tool --ssh-dir keys --hide "$1" -- \
			grep -ls MARKER {~/.tool,"$state",~/.ssh,keys}/token ~/.tool/free | xargs
	}
	for name in ~/.tool/token ~/.tool/'t*' "$state/token"; do
		same "$(seen "$name")" "$HOME/.ssh/token keys/token $HOME/.tool/free"
	done
	for name in ~/.ssh/token keys/token '**/token'; do
		same "$(seen "$name")" "$HOME/.tool/token $state/token $HOME/.tool/free"
	done
	ln -s dotfiles ~/.tool
	same "$(seen ~/.tool/token)" "$HOME/.ssh/token keys/token $HOME/.tool/free"
}
