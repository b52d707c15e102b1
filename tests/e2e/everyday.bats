# Whole set-ups as people use them, Agent Safehouse's spellings included.
# shellcheck disable=SC2016,SC2088,SC2154 # the sandbox or limen expands these; bats sets stderr

load helpers

# Stand-ins for the agents, which print their arguments and the key that they see.
setup() {
	fresh_home
	local bin=~/.local/share/limen/tools/bin agent
	mkdir -p "$bin" ~/.config/limen/presets
	for agent in codex pi claude; do
		printf '#!/bin/sh\necho %s "$@"\n' $agent >"$bin/$agent"
		chmod +x "$bin/$agent"
	done
}

@test "a web project with references, a wiki, its own keys and lasting state" {
	mkdir -p .limen ~/referenzen/webapp ~/wiki ~/.pi
	echo DOCS >~/referenzen/webapp/api
	echo PERSONAL >~/.pi/settings
	cat >.limen/config <<'CONFIG'
# .limen/config

profile external

# Edit the project
cwd write
home hidden
ro ~/referenzen/webapp
rw ~/wiki
ssh-dir .limen/ssh
persist .pi
CONFIG
	limen allow
	limen -q -- sh -ec 'cat ~/referenzen/webapp/api >feature; echo note >~/wiki/note
		echo own >~/.ssh/key; echo state >~/.pi/state
		test ! -e ~/.pi/settings; test ! -e ~/.ssh/id_ed25519'
	same "$(cat feature ~/wiki/note .limen/ssh/key)" $'DOCS\nnote\nown'
	same "$(stat -c %a .limen/ssh)" 700
	same "$(limen -q cat ~/.pi/state)" state
	same "$(ls ~/.pi)" settings
	run ! limen -q touch ~/referenzen/webapp/api
}

@test "-p finds a preset, or else the module" {
	same "$(limen -p codex -- codex --dangerously-bypass-approvals-and-sandbox)" \
		"codex --dangerously-bypass-approvals-and-sandbox"
	same "$(limen -p pi -- pi)" pi
	echo 'command pi --model "a b"' >~/.config/limen/presets/pi
	same "$(limen -p pi)" "pi --model a b"
	[ -d ~/.local/state/limen/pi/.pi ]
}

@test "the dry run shows both names of a linked grant, and every mount's source" {
	mkdir -p .limen ~/wiki ~/agents
	ln -s ~/wiki ~/agents/wiki
	echo 'rw ~/agents/wiki' >.limen/config
	SHELL=bash run -0 limen --dry-run
	local line
	for line in $'limen dry run\n\nCommand:\n  bash\n' 'profile: external' 'agent: default' \
		'network: enabled' 'host root: read' "working directory: $PWD" \
		"home: hidden behind tmpfs at $HOME" "$HOME/.local/share/limen/ssh -> $HOME/.ssh" \
		"$HOME/wiki -> $HOME/wiki" "$HOME/wiki -> $HOME/agents/wiki" 'Writable scratch:' \
		'1. ro / -> /' "[.limen/config:1: rw ~/agents/wiki; target of $HOME/agents/wiki; covers " \
		'What stays exposed:' 'a run needs approval first'; do
		contains "$output" "$line"
	done
	run --separate-stderr limen --allow --explain -- sh -c 'echo x >~/agents/wiki/page; cat ~/wiki/page'
	same "$output" x
	contains "$stderr" "Mount order"
}

@test "two presets for one agent keep their keys and state apart" {
	echo DIARY >~/diary
	printf 'profile local\nagent pi-local\nssh-dir ~/keys/local\npersist .pi\n' >~/.config/limen/presets/local
	printf 'agent pi-cloud\nssh-dir ~/keys/cloud\npersist .pi\n' >~/.config/limen/presets/cloud
	local name
	for name in local cloud; do
		limen -q -p $name -- sh -ec 'echo "key-$0" >~/.ssh/id; echo "state-$0" >~/.pi/id' $name
	done
	everything() {
		limen -q -p "$1" -- sh -c 'cat ~/diary ~/.ssh/id* ~/.pi/id ~/keys/local/id ~/keys/cloud/id \
			~/.local/state/limen/pi-local/.pi/id ~/.local/state/limen/pi-cloud/.pi/id' 2>/dev/null |
			LC_ALL=C sort -u | xargs
	}
	same "$(everything local)" "DIARY key-local state-local"
	same "$(everything cloud)" "key-cloud state-cloud"
}

@test "a stranger's repository is opened read-only, with a folder for the report" {
	mkdir .limen ~/out
	echo code >main.c
	echo 'rw ~' >.limen/config
	local review=(limen -q --config global --profile locked --network off --rw ~/out)
	"${review[@]}" -- sh -c 'wc -l <main.c >~/out/report'
	same "$(cat ~/out/report)" 1
	run ! "${review[@]}" rm main.c
	same "$(findings)" "notice denied delete $PWD/main.c"
}

@test "a Safehouse shell wrapper and its overrides file work as written" {
	mkdir -p ~/server ~/.config/agent-safehouse "$HOME/Library/Application Support/CleanShot/media"
	echo SERVER >~/server/file
	echo IGNORE >~/.gitignore_global
	echo SHOT >"$HOME/Library/Application Support/CleanShot/media/shot"
	echo SECRET >~/secret.txt
	export SAFEHOUSE_APPEND_PROFILE="$HOME/.config/agent-safehouse/local-overrides.sb"
	cat >"$SAFEHOUSE_APPEND_PROFILE" <<'RULES'
;; Exceptions for this machine.
(allow file-read*
  (home-literal "/.gitignore_global")
  (home-subpath "/Library/Application Support/CleanShot/media")
  (subpath "/Volumes/Shared/Engineering")
)
RULES
	safe() {
		limen --add-dirs-ro="$HOME/server" --append-profile="$SAFEHOUSE_APPEND_PROFILE" "$@"
	}
	same "$(safe claude --dangerously-skip-permissions)" "claude --dangerously-skip-permissions"
	same "$(safe sh -c 'cat ~/server/file ~/.gitignore_global ~/Library/*/*/media/shot')" $'SERVER\nIGNORE\nSHOT'
	safe stat "$HOME"
	run ! safe cat ~/secret.txt
	lacks "$(safe ls "$HOME")" secret.txt

	echo '(deny file-read* (home-subpath "/server")) (deny file-write* (home-subpath "/"))' >>"$SAFEHOUSE_APPEND_PROFILE"
	run ! safe cat ~/server/file
	run ! safe touch file
	run ! safe cat ~/secret.txt
	same "$(safe cat ~/.gitignore_global)" IGNORE
}

@test "Safehouse's list flags" {
	mkdir ~/a ~/b
	A=1 B=2 limen --add-dirs ~/a:"$HOME/b" --env-pass A,B --enable git,pi --trust-workdir-config \
		-- sh -c 'echo $A >~/a/f; echo $B >~/b/f'
	same "$(cat ~/a/f ~/b/f)" $'1\n2'
}
