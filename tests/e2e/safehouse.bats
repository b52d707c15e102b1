#!/usr/bin/env bats
# Agent Safehouse's files, variables and habits.
# shellcheck disable=SC2016,SC2088 # the sandbox's shell and limen expand these
# bats file_tags=only:user
load helpers

setup() {
	fresh_home
	mkdir ~/docs ~/"my wiki" ~/other
	echo DOCS >~/docs/file
	echo OTHER >~/other/file
}

@test "a .safehouse is ignored aloud until it is approved, and a new grant asks again" {
	printf '%s\r\n' '; shared' 'add-dirs-ro = "~/docs:."' 'add_dirs=~/my wiki' 'enable=gh, xcode' \
		'append-profile=rules.sb' >.safehouse
	echo '(deny file-read* (home-literal "/project/private"))' >rules.sb
	touch private
	run -1 limen -q cat private ~/docs/file
	same "${lines[0]}" "limen: .safehouse is ignored; approve it with 'limen allow', or pass --trust-workdir-config"
	lacks "$output" private
	contains "$(limen --trust-workdir-config cat ~/docs/file)" DOCS
	run -1 limen cat ~/docs/file

	contains "$(limen allow)" "rw $HOME/my wiki  [.safehouse:3]"
	run -0 limen sh -c 'cat ~/docs/file && touch made ~/"my wiki"/page && ! cat private'
	same "${lines[0]}" "limen: .safehouse:4: 'xcode' is skipped: it is for macOS"
	[ -e made ] && [ -e ~/"my wiki"/page ]
	run -1 limen --trust-workdir-config=false cat ~/docs/file
	run -1 limen --config global cat ~/docs/file
	run ! limen sh -c 'echo >>.safehouse || echo >>rules.sb'

	echo '(allow file-read* (home-subpath "/other"))' >>rules.sb
	run -125 limen cat ~/other/file
	contains "$output" "ro $HOME/other  [rules.sb:2]"
	limen allow --revoke
	run -1 limen cat ~/docs/file
}

@test "a run that writes a .safehouse raises an alert, and gains nothing" {
	limen sh -c 'echo add-dirs-ro=~/docs >.safehouse'
	same "$(findings)" "alert allowed write $PWD/.safehouse"
	run -1 limen cat ~/docs/file
	same "$(SAFEHOUSE_TRUST_WORKDIR_CONFIG=yes limen cat ~/docs/file)" DOCS
	ln -sf ~/other/file .safehouse
	run -125 limen --trust-workdir-config true
	contains "$output" ".safehouse is a symbolic link"
}

@test "a bad .safehouse names each line, and stops nothing while it is ignored" {
	printf '%s\n' 'add-dir=~/docs' 'ro ~/docs' >.safehouse
	limen true
	run -125 limen --trust-workdir-config true
	same "${lines[0]}" "limen: .safehouse:1: unknown key 'add-dir'; did you mean 'add-dirs'?"
	contains "${lines[1]}" ".safehouse:2: expected key=value"
}

@test "the SAFEHOUSE_ variables work, are announced, and yield to options" {
	export SAFEHOUSE_ADD_DIRS_RO=~/docs:~/other SAFEHOUSE_ADD_DIRS=~/other SAFEHOUSE_ENV_PASS='A, B' A=1 B=2 C=3
	run -0 limen sh -c 'touch ~/other/new && ! touch ~/docs/new 2>/dev/null && echo $A$B$C $(cat ~/docs/file)'
	contains "$output" "12 DOCS"
	same "$(grep -c '^limen: using SAFEHOUSE_' <<<"$output")" 3
	run -1 limen --ro ~/other touch ~/other/newer
	run -1 limen --hermetic cat ~/docs/file
	contains "$output" "--hermetic ignores SAFEHOUSE_ADD_DIRS_RO="
	same "$(SAFEHOUSE_WORKDIR=~/docs limen pwd)" ~/docs
	same "$(SAFEHOUSE_WORKDIR=~/docs limen --workdir . pwd)" "$PWD"
	same "$(SAFEHOUSE_WORKDIR='' limen pwd)" ~
	SAFEHOUSE_ENV_PASS='A;B' run -125 limen true
	contains "$output" "limen: SAFEHOUSE_ENV_PASS: "
	SAFEHOUSE_TRUST_WORKDIR_CONFIG=maybe run -125 limen true
}

@test "NAME=VALUE words after -- set variables, and the agent behind them is recognised" {
	same "$(limen -- A=1 'B=two words' sh -c 'echo $A $B $0' C=3)" '1 two words C=3'
	same "$(limen --dry-run --format json -- A=1 claude | jq -r .agent)" claude
}

@test "a missing path or a feature of macOS warns; a typo and a missing --rw do not run" {
	run -0 limen --add-dirs=/Volumes/x:~/docs --enable=macos-gui,all-agents,playwright-chrome,shell-init \
		touch ~/docs/new
	contains "$output" "'/Volumes/x' is skipped: it does not exist"
	contains "$output" "'macos-gui' is skipped: it is for macOS"
	[ -e ~/docs/new ]
	run -125 limen --enable dokcer true
	run -125 limen --rw /Volumes/x true
}

@test "Safehouse's --env is answered with the option that means it" {
	echo A=1 | tee agent.env >secrets
	for words in '--env claude --resume' '--env -- true'; do
		read -ra options <<<"$words"
		run -125 limen "${options[@]}"
		contains "$output" "write --env-all on"
	done
	run -125 limen --env=agent.env true
	contains "$output" "write --env-file agent.env"
	run -0 limen --env=secrets true
	contains "$output" "write --env-file secrets"
	same "$(claude=1 secrets=2 limen --env claude --env secrets sh -c 'echo $claude$secrets' 2>&1)" 12
}

@test "a .sb file that allows one file in ~/.ssh runs clean, and new keys are still kept" {
	echo PUBLIC >"$KEY.pub"
	cat >~/rules.sb <<-'END'
		(deny file-read* file-write* file-read-metadata (home-subpath "/other"))
		(allow file-read-metadata (home-literal "/.ssh"))
		(allow file-read-data (literal (string-append HOME_DIR "/.ssh/id_ed25519.pub")))
	END
	same "$(limen --append-profile ~/rules.sb sh -c 'cat ~/.ssh/*; echo host >~/.ssh/known_hosts' 2>&1)" PUBLIC
	same "$(ls -A ~/.local/share/limen/ssh)" known_hosts
	run -1 limen --append-profile ~/rules.sb cat "$KEY"
	echo '(deny file-write-unlink (home-subpath "/project"))' >>~/rules.sb
	run -125 limen --append-profile ~/rules.sb true
}

@test "denying writes to a key shows nothing of the host's, and protects the sandbox's own" {
	echo '(deny file-write* (home-literal "/.ssh/id_ed25519"))' >~/rules.sb
	run -1 limen --append-profile ~/rules.sb cat "$KEY"
	limen -q sh -c 'echo OWN >~/.ssh/id_ed25519'
	same "$(limen --append-profile ~/rules.sb sh -c 'echo x >~/.ssh/id_ed25519; cat ~/.ssh/id_ed25519')" OWN
}
