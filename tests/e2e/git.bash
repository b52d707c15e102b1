# A developer's git: settings, a server, and a repository with a worktree and a submodule.
# shellcheck disable=SC2034 # the tests use these

SERVER=git://127.0.0.1:9418

git_settings() {
	export XDG_CONFIG_HOME=~/xdg/config
	private_files
	put ~/xdg/config/git/ignore <<<'*.swp'
	put ~/dotfiles/message <<<'; Say why.'
	cat >>~/.gitconfig <<-END
		[init]
		defaultBranch = main
		[core]
		abbrev = 12
		commentChar = ";"
		editor = true
		untrackedCache = true
		[alias]
		st = status --short
		lg = log --graph --pretty=brief
		[pretty]
		brief = %h %s
		[url "$SERVER/"]
		insteadOf = corp:
		[url "https://ada:URL-MARKER@corp.test/"]
		insteadOf = https://corp.test/
		[blame]
		date = short
		[branch]
		sort = -refname
		[commit]
		template = ~/dotfiles/message
		[diff]
		algorithm = histogram
		mnemonicPrefix = true
		submodule = log
		[fetch]
		prune = true
		[format]
		signoff = true
		[gc]
		writeCommitGraph = false
		[grep]
		lineNumber = true
		[log]
		decorate = short
		[merge]
		conflictStyle = zdiff3
		[pull]
		rebase = true
		[push]
		autoSetupRemote = true
		[rebase]
		autoSquash = true
		[rerere]
		enabled = true
		[status]
		showStash = true
		branch = true
		[submodule]
		recurse = true
	END
	export GIT_AUTHOR_DATE="$EPOCHSECONDS +0000"
	export GIT_COMMITTER_DATE=$GIT_AUTHOR_DATE
}

# published NAME FILE...: a repository on the server, whose branch "theirs" changes the first file.
published() (
	git init -q ~/seed
	cd ~/seed || return
	for file in "${@:2}"; do
		put "./$file" <<<one
	done
	git add .
	git commit -qm first
	[[ ! -d ~/server/library ]] || git submodule -q add "$SERVER/library" vendor/library
	git commit -qm 'add the library' --allow-empty
	git switch -qc theirs
	echo theirs >>"$2"
	git commit -qam theirs
	git switch -q main
	git clone -q --bare . ~/server/"$1"
	rm -rf ~/seed
)

start_git_server() {
	env -C / "$(git --exec-path)/git-daemon" --listen=127.0.0.1 --reuseaddr --export-all --enable=receive-pack \
		--base-path="$HOME/server" ~/server &>/dev/null 3>&- &
	SERVER_PID=$!
	eventually git ls-remote "$SERVER/library" &>/dev/null
}
