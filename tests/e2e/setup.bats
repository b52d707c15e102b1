#!/usr/bin/env bats
# The modules `installations` and `settings`. tests/tools has the real package managers.
# shellcheck disable=SC2016,SC2088,SC2030,SC2031 # the sandbox's shell expands these
load helpers
load lived-in

teardown() {
	[[ ! ${REGISTRY_PID-} ]] || kill "$REGISTRY_PID"
}

# The files that can be read inside and hold a marker, and the variables that do.
markers_inside() {
	limen -q "$@" sh -c 'grep -rlsIE "(MARKER|PRIVATE KEY)" /home /run /tmp /var/tmp /dev/shm --exclude-dir=lib
		grep -lsa MARKER /proc/[0-9]*/environ; grep -rls MARKER /home --include="*.py"; echo searched'
}

# The option that the start's line about something gives.
option_for() {
	sed -n "s|^limen: withheld: .*$1.*; to bring it in: ||p" <<<"$output"
}

@test "environments, version managers, programs and the terminal are the same as outside" {
	lived_in_home
	environment .venv ~/xdg/data/uv/python/cpython-3/bin/python3
	alike $'active\nlint\n.venv\nnvm\ngoenv\nmise\ncba\ntext\n80' 'export PYTHONDONTWRITEBYTECODE=1
		python -c "import which"; lint; .venv/bin/python -c "import which"
		from-nvm; from-goenv; from-mise; echo abc | mirror; echo text | $EDITOR; tput cols'
	run ! limen touch "$VIRTUAL_ENV/bin/new"
	run -127 limen --drop installations sh -c 'lint || from-goenv || mirror || .venv/bin/python'
	run -127 limen --hermetic sh -c 'lint || from-goenv'
	run -127 limen --hide ~/managers sh -c from-goenv
}

@test "no secret of a lived-in home can be read, and each printed option brings its own in" {
	lived_in_home
	same "$(markers_inside)" searched
	same "$(markers_inside --profile strict)" searched
	run -0 limen true
	same "$(limen true 2>&1)" ""
	lacks "$output" MARKER
	same "$(limen --dry-run --format json | grep -o -e '[A-Z]*-MARKER' - ~/.local/state/limen/.runs/*)" ""
	for name in .npmrc .yarnrc.yml pip.conf uv.toml auth.toml .condarc .cargo/config.toml \
		credentials.toml go/env settings.xml .bundle/config https_proxy MAVEN_OPTS NPM_TOKEN; do
		echo "--- $name"
		option=()
		eval "option=($(option_for "$name"))"
		same "${#option[@]}" 2
		[ "$(markers_inside "${option[@]}")" != searched ]
	done
	echo '//other.test/:_authToken=NEW-MARKER' >>~/.npmrc
	same "$(limen true 2>&1)" "limen: withheld: ~/.npmrc: ${REGISTRY#http:}/private/:_authToken, \
//other.test/:_authToken; to bring it in: --ro ~/.npmrc"
}

# bats test_tags=only:user
@test "under a readable home, copies cover the settings that hold credentials" {
	lived_in_home
	run -0 limen -q --profile local sh -c 'cat ~/xdg/config/pip/pip.conf ~/.m2/settings.xml \
		~/.yarnrc.yml "$npm_config_userconfig" ~/.cargo/config.toml ~/.bundle/config \
		~/work/envs/active/bin/postactivate'
	same "$(grep -c "$REGISTRY" <<<"$output")" 6
	lacks "$output" MARKER
}

# bats test_tags=only:user
@test "the proxy, its authority and tools' variables arrive without credentials" {
	lived_in_home
	start_registry
	export PIP_INDEX_URL=$REGISTRY/other
	alike "proxied"$'\n'"corp.test $REGISTRY/other $HOME/xdg/config" \
		'curl -sS https://inner.test; echo $GOPRIVATE $PIP_INDEX_URL $XDG_CONFIG_HOME'
	same "$(limen -q printenv https_proxy)" "$REGISTRY"
	[[ $(limen -q printenv MAVEN_OPTS) == -Xmx256m* ]]
	same "$(limen -q --env GOPRIVATE=mine printenv GOPRIVATE)" mine
	run -1 limen -q --env-drop 'GO*' printenv GOPRIVATE
	run -1 limen -q --network off printenv https_proxy
	run -1 limen -q --drop settings printenv GOPRIVATE
	run -1 limen -q --hermetic printenv GOPRIVATE
	run ! limen -q --hide ~/company cat ~/company/ca.pem
	limen -q --persist .config/tool sh -c 'echo kept >$XDG_CONFIG_HOME/tool/file'
	same "$(limen -q --persist .config/tool cat ~/.config/tool/file)" kept
}

# bats test_tags=only:user
@test "the dry run lists what is carried and what is withheld, with the option for each" {
	lived_in_home
	run -0 limen --dry-run
	contains "$output" '~/work/envs/active: virtual environment  [--hide ~/work/envs/active]'
	contains "$output" 'the variable GOPRIVATE  [--env-drop GOPRIVATE]'
	contains "$output" '~/.npmrc: registry, @corp:registry, ignore-scripts, audit, fund, update-notifier  [--hide ~/.npmrc]'
	contains "$output" '[--ro ~/.local/bin/deploy]'
	same "$(limen -q --hide ~/.npmrc npm config get ignore-scripts)" false
	contains "$(limen --dry-run --format json | jq -r '.withheld[].option')" '--ro ~/.cargo/credentials.toml'
}

@test "what a run plants in the project shows nothing but an installation" {
	environment ~/envs/real /usr/bin/python3
	mkdir -p ~/Documents/bin ~/other/{bin,node_modules/x,shims,versions} .venv/bin
	echo MARKER | tee ~/Documents/{letter,bin/python} ~/other/{package.json,node_modules/x/y} >~/envs/real/notes
	cp /usr/bin/true ~/Documents/bin/tool
	# A run in another project made that look like an environment.
	touch ~/other/pyvenv.cfg
	ln -s ~/Documents ~/other/lib
	PATH=$PWD/.venv/bin:$PWD/tools:$PATH
	for target in ~ ~/.ssh ~/Documents{,/bin,/bin/python,/bin/tool} ~/other{,/lib,/shims,/node_modules/x} ~/envs/real; do
		ln -sfn "$target" .venv/bin/python
		ln -sfn "$target" tools
		ln -sfn "$target" venv
		echo "home = $target" >.venv/pyvenv.cfg
		same "$target: $(markers_inside)" "$target: searched"
		limen -q test ! -e ~/Documents
	done
	same "$(limen -q sh -c '~/envs/real/bin/python -B -c "import which"')" real
}

# bats test_tags=only:user
@test "a script beside compiled programs stays hidden, and is named" {
	program ~/.local/bin/deploy '#!/bin/sh' 'echo deployed'
	cp /usr/bin/rev ~/.local/bin/tool0
	PATH=~/.local/bin:$PATH
	same "$(limen sh -c 'echo ab | tool0' 2>&1)" ba
	run -127 limen sh -c deploy
	contains "$output" '~/.local/bin/deploy'
	same "$(limen --ro ~/.local/bin/deploy sh -c deploy)" deployed

	# So many take one mount, and the script a mask.
	for n in 1 2 3 4 5 6; do
		cp /usr/bin/rev ~/.local/bin/tool$n
	done
	same "$(limen --dry-run --format json | jq '[.mounts[] | select(.path | test(".local/bin"))] | length')" 2
	run ! limen sh -c 'echo ab | tool6; cat ~/.local/bin/deploy'
	contains "$output" $'to bring it in: --ro ~/.local/bin/deploy\nba'
	same "$(limen --ro ~/.local/bin/deploy sh -c deploy)" deployed
}

# bats test_tags=only:user
@test "a hermetic run says that it leaves a toolchain out, and the option brings it" {
	program /tmp/opt/node/bin/node '#!/bin/sh' 'echo own'
	mkdir -p /tmp/opt/node/include/node
	PATH=/tmp/opt/node/bin:$PATH
	same "$(limen -q --profile strict sh -c 'node -v')" own
	run -0 limen --hermetic sh -c 'node -v'
	contains "$output" "/tmp/opt/node/bin is not on a hermetic PATH, so 'node' will be"
	same "$(limen -q --hermetic "$(option_for hermetic | tr ' ' =)" sh -c 'node -v')" own
}

# bats test_tags=only:user
@test "an installation's own settings lose their credentials, with or without the module" {
	environment ~/env /usr/bin/python3
	printf '[global]\nindex-url = https://ada:MARKER@index.test/simple\n' >~/env/pip.conf
	PATH=~/env/bin:$PATH
	same "$(limen -q cat ~/env/pip.conf)" $'[global]\nindex-url = https://index.test/simple'
	same "$(markers_inside --drop settings)" searched
}

# bats test_tags=only:user
@test "a settings file that cannot be read is said, and one that a run redirected is not read" {
	printf 'registry=x\n' | iconv -t UTF-16 >~/.npmrc
	put ~/.cargo/config.toml <<<$'[net]\noffline = true\nretry = "2'
	run -0 limen sh -c 'cat $CARGO_HOME/config.toml'
	contains "$output" '~/.npmrc: all, since it is not UTF-8 text'
	contains "$output" '~/.cargo/config.toml: what limen cannot read at line 3'
	contains "$output" $'[net]\noffline = true'
	echo 'GOFLAGS=MARKER' >~/other
	ln -s ~/other env
	same "$(GOENV=$PWD/env markers_inside)" searched
	npm_config_userconfig=$PWD/env run -0 limen true
	same "$(option_for 'behind a link')" '--ro ~/other'
	same "$(npm_config_userconfig=$PWD/env limen --ro ~/other sh -c 'cat $npm_config_userconfig')" GOFLAGS=MARKER
	mkfifo ~/.yarnrc
	contains "$(limen true 2>&1)" '~/.yarnrc: all, since it is a pipe'
}

# bats test_tags=only:user
@test "tighten keeps the installations that were used and the settings, and replay agrees" {
	lived_in_home
	job=(sh -c 'from-goenv; npm config get ignore-scripts')
	limen -q "${job[@]}"
	limen tighten >~/tight
	contains "$(<~/tight)" 'use installations'
	limen replay --allow
	limen replay --allow --policy ~/tight
	same "$(limen -q --policy ~/tight "${job[@]}")" $'goenv\ntrue'
}

# bats test_tags=only:user
@test "a store keeps its path, its writes stay apart, and tighten does not take it for the project" {
	put ~/.local/share/pnpm/store/hosts <<<''
	touch pnpm-lock.yaml
	job=(sh -ec 'touch ~/.local/share/pnpm/store/new; ls ~/.local/share/pnpm/store')
	same "$(limen -q "${job[@]}")" $'hosts\nnew'
	same "$(ls ~/.local/share/pnpm/store)" hosts
	limen tighten >~/tight
	contains "$(<~/tight)" 'cwd read'
	same "$(limen -q --policy ~/tight "${job[@]}")" $'hosts\nnew'
}

# bats test_tags=only:user
@test "token files are withheld in every installation of a tree, on PATH or not" {
	local file conda=~/tools/conda
	for file in $conda{,/envs/a}/conda-meta/history ~/miniconda3/conda-meta/history ~/.nvm/nvm.sh \
		~/.virtualenvs/b/{pyvenv.cfg,bin/python} ~/.pyenv/shims/x ~/.sdkman/bin/sdkman-init.sh; do
		put "$file" </dev/null
	done
	for file in $conda/envs/a/{conda-meta/state,etc/conda/activate.d/env_vars.sh} $conda/pkgs/urls.txt \
		~/miniconda3/conda-meta/state ~/.virtualenvs/b/bin/postactivate \
		~/.pyenv/versions/work/bin/postactivate ~/.claude/skills/s/.env; do
		put "$file" <<<'KEY=INNER-MARKER'
	done
	put ~/.nvm/versions/node/v9/etc/npmrc <<<'//r.test/:_authToken=INNER-MARKER'
	put ~/.sdkman/candidates/maven/3/conf/settings.xml \
		<<<'<settings><servers><server><password>INNER-MARKER</password></server></servers></settings>'
	put $conda/envs/a/bin/tool <<<'INNER-SHOWN'

	PATH=$conda/envs/a/bin:$PATH run --separate-stderr limen --use claude -- grep -rhs INNER- ~
	same "$output" INNER-SHOWN
	run -1 --separate-stderr limen --drop installations -- grep -rhs INNER- ~/{miniconda3,.virtualenvs,.pyenv,.nvm}
	same "$output" ""
}

# bats test_tags=only:user
@test "a project that an earlier run dressed up as an environment stays hidden" {
	dress='mkdir -p bin; touch pyvenv.cfg; ln -s /usr/bin/python3 bin/python'
	for folder in ~/{real,repository,plain,mono/api,granted,sibling/.venv}; do
		put "$folder/lib/app.rb" <<<'SOURCE'
	done
	(cd ~/real && sh -c "$dress")
	limen --rw ~/real true
	(cd ~/repository && sh -c "$dress" && git init -q)
	(cd ~/plain && limen sh -c "$dress")
	(cd ~/mono && limen sh -c "cd api; $dress")
	(cd ~/sibling && limen sh -c "cd .venv; $dress")
	limen --rw ~/granted sh -c "cd ~/granted; $dress"
	for folder in ~/{real,sibling/.venv}; do
		ln -sfn "$folder" .venv
		same "$(limen cat "$folder/lib/app.rb" 2>&1)" SOURCE
	done
	for folder in ~/{repository,plain,mono/api,granted}; do
		ln -sfn "$folder" .venv
		run ! limen cat "$folder/lib/app.rb"
	done
	same "$(option_for 'an earlier run')" '--ro ~/granted'
	same "$(limen --ro ~/granted cat .venv/lib/app.rb 2>&1)" SOURCE
}

# bats test_tags=only:user
@test "a project whose bin is on PATH cannot be passed off as an installation, nor lead to one" {
	put ~/tools/notes <<<MARKER
	put ~/web/node_modules/private/index.js <<<MARKER
	(cd ~/tools && limen sh -c 'mkdir -p bin shims versions; ln -s ~/web/node_modules/private/index.js bin/x')
	PATH=~/tools/bin:$PATH
	same "$(markers_inside)" searched
	environment ~/app/env /usr/bin/python3
	(cd ~/app && limen true)
	PATH=~/app/env/bin:$PATH run ! limen test -e ~/app/env
	VIRTUAL_ENV=~/app/env limen test -e ~/app/env
	rm -r ~/.local/state/limen/.written
	[ "$(markers_inside)" != searched ]
}

# bats test_tags=only:user
@test "a program that is linked from a checkout shows none of its source" {
	mkdir -p ~/.local/bin ~/src/tool/{bin,share/man}
	put ~/src/tool/lib/main.c <<<MARKER
	cp /usr/bin/rev ~/src/tool/bin/tool
	ln -s ~/src/tool/bin/tool ~/.local/bin
	PATH=~/.local/bin:$PATH
	limen test -e ~/src/tool/lib/main.c
	git init -q ~/src/tool
	limen test ! -e ~/src/tool/lib/main.c
	same "$(limen sh -c 'echo ab | tool')" ba
}

# bats test_tags=only:user
@test "a link that a run left in its state makes no secret of its target" {
	put ~/notes/a <<<text
	limen --use claude sh -c 'mkdir -p "$CLAUDE_CONFIG_DIR"; ln -s ~/notes "$CLAUDE_CONFIG_DIR/x"'
	same "$(limen --profile local cat ~/notes/a 2>&1)" text
}

@test "a key alone on a line of .npmrc is carried, and a stray word is neither carried nor named" {
	printf 'ignore-scripts\nMARKER-token\n' >~/.npmrc
	same "$(limen -q sh -c 'cat "$npm_config_userconfig"')" ignore-scripts
	lacks "$(limen --dry-run true 2>&1)" MARKER
}

# bats test_tags=only:user
@test "variables that only look like logins arrive whole, and nothing is said" {
	export PKG_CONFIG_PATH=/a:/opt/openssl@3/lib LS_COLORS='di=34:*passwd=0;38' UV_THREADPOOL_SIZE=8 \
		CONDA_MKL_INTERFACE_LAYER_BACKUP=
	job=(printenv PKG_CONFIG_PATH LS_COLORS UV_THREADPOOL_SIZE)
	same "$(limen "${job[@]}" 2>&1)" "$("${job[@]}")"
}

# bats test_tags=only:user
@test "a variable that a carried setting uses is named, unless it arrives" {
	export MIRROR=https://mirror.test/ CI=1
	printf '%s\n' 'registry=${MIRROR}' 'cafile=${HOME}/${USER}/${CI}/${UNSET}' >~/.npmrc
	same "$(limen true 2>&1)" \
		"limen: withheld: the variable MIRROR, which a settings file uses; to bring it in: --env MIRROR"
	same "$(limen --env MIRROR npm config get registry 2>&1)" "$MIRROR"
}

@test "a tool's variable that is not carried is named, unless the tool set it" {
	echo '{"scripts": {"go": "limen true"}}' >package.json
	same "$(npm run --silent go 2>&1)" ""
	export PIP_NO_DEPS=1 UV_NO_DEV=1 npm_config_tag=next PIP_CONFIG_FILE=~/pip.conf
	printf '[global]\nretries=1\n' >~/pip.conf
	run -0 limen true
	for name in PIP_NO_DEPS UV_NO_DEV npm_config_tag; do
		contains "$output" "--env $name"
	done
	lacks "$output" "--env PIP_CONFIG_FILE"
	same "$(limen -q --env PIP_NO_DEPS sh -c 'echo "$PIP_NO_DEPS,$UV_NO_DEV"')" 1,
}
