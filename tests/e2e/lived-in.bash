# A home as a developer has it, and a runner that does a job outside, inside and outside again.
# Every secret and document in it holds the word MARKER.
# shellcheck disable=SC2016,SC2034,SC2154 # the files' readers expand these; bats sets its variables

REGISTRY=http://127.0.0.1:4873

put() {
	mkdir -p "${1%/*}"
	cat >"$1"
}

# program PATH LINE...
program() {
	printf '%s\n' "${@:2}" | put "$1"
	chmod +x "$1"
}

# A dotfile as stow leaves it: a link into ~/dotfiles.
dotfile() {
	put ~/dotfiles/"$1"
	mkdir -p "$(dirname ~/"$1")"
	ln -sfr ~/dotfiles/"$1" ~/"$1"
}

# environment FOLDER PYTHON: a virtual environment with a package that names it.
environment() {
	"$2" -m venv --without-pip "$1"
	echo "print('${1##*/}')" >"$(echo "$1"/lib/python3*)/site-packages/which.py"
}

# A Python of the user's own, as uv and pyenv install them.
own_python() {
	local real
	real=$(realpath /usr/bin/python3)
	mkdir -p "$1"/{bin,"lib/${real##*/}/site-packages"}
	cp "$real" "$1/bin/python3"
	ln -s "/usr/lib/${real##*/}"/* "$1/lib/${real##*/}"
}

private_files() {
	local file

	for file in .bashrc .profile .bash_logout .bash_history .zshrc .vimrc .inputrc .netrc \
		.ssh/{config,known_hosts,id_ed25519.pub} .docker/config.json .aws/credentials .kube/config \
		.gnupg/pubring.kbx .config/gh/hosts.yml .claude.json .claude/{.credentials,settings}.json \
		.codex/{auth.json,config.toml} .pi/agent/auth.json .cache/thing .npm/thing .local/bin/thing \
		.vscode/argv.json .config/Code/User/settings.json Documents/letter Desktop/note; do
		mkdir -p "$(dirname ~/"$file")"
		echo '# HOST-MARKER' >~/"$file"
	done
	put ~/.claude/CLAUDE.md <<<'Be brief.'
	dotfile .gitconfig <<<$'[user]\nname = Ada\nemail = ada@example.test\n[credential]\nhelper = store'
}

installed_tools() {
	local python=~/xdg/data/uv/python/cpython-3/bin/python3

	own_python "${python%/bin/*}"
	environment ~/work/envs/active "$python"
	environment ~/xdg/data/pipx/venvs/lint "$python"
	program ~/xdg/data/pipx/venvs/lint/bin/lint "#!$HOME/xdg/data/pipx/venvs/lint/bin/python" 'import which'
	echo 'export KEY=HOOK-MARKER' >~/work/envs/active/bin/postactivate
	ln -s ~/xdg/data/pipx/venvs/lint/bin/lint ~/.local/bin/lint
	cp /usr/bin/rev ~/.local/bin/mirror
	cp /usr/bin/cat ~/.local/bin/my-editor
	program ~/.local/bin/deploy '#!/bin/sh' 'TOKEN=SCRIPT-MARKER' 'echo deployed'

	program ~/.nvm/versions/node/v1/bin/from-nvm '#!/bin/sh' 'echo nvm'
	program ~/managers/goenv/versions/1/tool '#!/bin/sh' 'echo goenv'
	program ~/managers/goenv/shims/from-goenv '#!/bin/sh' 'exec "$GOENV_ROOT/versions/1/tool"'
	program ~/xdg/data/mise/installs/x/1/tool '#!/bin/sh' 'echo mise'
	program ~/xdg/data/mise/shims/from-mise '#!/bin/sh' 'exec "$XDG_DATA_HOME/mise/installs/x/1/tool"'
	touch ~/.nvm/nvm.sh
	mkdir -p ~/.terminfo/o
	cp "$(find /{usr/share,lib}/terminfo -name vt100 -print -quit)" ~/.terminfo/o/own-terminal

	export GOENV_ROOT=~/managers/goenv VIRTUAL_ENV=~/work/envs/active EDITOR=~/.local/bin/my-editor \
		TERM=own-terminal
	PATH=$VIRTUAL_ENV/bin:~/.local/bin:~/.nvm/versions/node/v1/bin:$GOENV_ROOT/shims:~/xdg/data/mise/shims:$PATH
}

# The registry's public part asks for no login, and its private part for the token in ~/.npmrc.
tool_settings() {
	local login=${REGISTRY/:\/\//://ada:URL-MARKER@}

	dotfile .npmrc <<-END
		; was _authToken=OLD-MARKER
		registry=$REGISTRY/npm/
		@corp:registry=$REGISTRY/private/
		${REGISTRY#http:}/private/:_authToken=NPM-MARKER
		ignore-scripts=true
		audit=false
		fund=false
		update-notifier=false
	END
	put ~/.yarnrc <<<"registry \"$REGISTRY/npm/\""$'\nignore-scripts true\ndisable-self-update-check true'
	put ~/.yarnrc.yml <<-END
		npmRegistryServer: "$REGISTRY/npm"
		enableScripts: false
		enableTelemetry: false
		unsafeHttpWhitelist:
		  - 127.0.0.1
		npmScopes:
		  corp:
		    npmRegistryServer: "$REGISTRY/private"
		    npmAuthToken: YARN-MARKER
	END
	put ~/xdg/config/pnpm/config.yaml <<<$'ignoreScripts: true\nupdateNotifier: false'
	dotfile xdg/config/pip/pip.conf <<-END
		[global]
		index-url = $login/simple
		trusted-host = 127.0.0.1
		disable-pip-version-check = true
	END
	put ~/xdg/config/uv/uv.toml <<<$'[[index]]\n'"url = \"$login/simple\""$'\ndefault = true # not OLD-MARKER'
	put ~/xdg/config/pypoetry/config.toml <<<$'[keyring]\nenabled = false'
	put ~/xdg/config/pypoetry/auth.toml <<<$'[http-basic.corp]\nusername = "ada"\npassword = "POETRY-MARKER"'
	put ~/.condarc <<<$'channels:\n  - '"$REGISTRY/t/CONDA-MARKER/conda"$'\nnumber_channel_notices: 0\nnotify_outdated_conda: false'
	put ~/.cargo/config.toml <<-END
		[source.crates-io]
		replace-with = "own"
		[source.own]
		directory = "$PROJECT_DIR/vendor"
		[registries.corp]
		index = "$login/index"
		token = "CARGO-MARKER"
	END
	put ~/.cargo/credentials.toml <<<$'[registry]\ntoken = "CARGO-MARKER"'
	put ~/xdg/config/go/env <<<"GOPROXY=$REGISTRY/go,$login/private"$'\nGOSUMDB=off\nGOFLAGS=-modcacherw'
	put ~/.m2/settings.xml <<-END
		<?xml version="1.0" encoding="UTF-8"?>
		<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
		  <!-- <password>OLD-MARKER</password> -->
		  <servers><server><id>corp</id><username>ada</username><password>MAVEN-MARKER</password></server></servers>
		  <mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>$REGISTRY/maven</url></mirror></mirrors>
		</settings>
	END
	put ~/.bundle/config <<-END
		---
		BUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: "$REGISTRY/gems"
		BUNDLE_PATH: "vendor/bundle"
		BUNDLE_GEMS__CORP__TEST: "ada:BUNDLE-MARKER"
	END
}

# The proxy's authority, in one file with its key.
company_network() {
	mkdir -p ~/company
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=inner.test \
		-addext subjectAltName=DNS:inner.test -keyout ~/company/key -out ~/company/ca.pem 2>/dev/null
	cat ~/company/key - <<<KEY-MARKER >>~/company/ca.pem
	export https_proxy=${REGISTRY/:\/\//://ada:PROXY-MARKER@} CURL_CA_BUNDLE=~/company/ca.pem \
		NODE_EXTRA_CA_CERTS=~/company/ca.pem GOPRIVATE=corp.test NPM_TOKEN=VARIABLE-MARKER \
		MAVEN_OPTS='-Xmx256m -Dhttps.proxyPassword=OPTION-MARKER'
}

lived_in_home() {
	export XDG_CONFIG_HOME=~/xdg/config XDG_DATA_HOME=~/xdg/data XDG_CACHE_HOME=~/xdg/cache
	private_files
	installed_tools
	tool_settings
	company_network
}

# Serves /tmp/registry, and is a proxy for inner.test.
start_registry() {
	mkdir -p /tmp/registry
	cp ~/company/ca.pem /tmp/registry.pem
	/usr/bin/python3 /srv/limen/tests/e2e/registry.py /tmp/registry /tmp/registry.pem &>/dev/null 3>&- &
	REGISTRY_PID=$!
	eventually curl -so /dev/null "$REGISTRY"
}

# Every file of the host's home with its size and time, but for the project and limen's own.
home_files() {
	find ~ \( -path "$PROJECT_DIR" -o -path ~/.local/state -o -name limen \) -prune -o \
		! -type d -printf '%p %s %T@\n' | LC_ALL=C sort
}

project_files() {
	(cd "$PROJECT_DIR" && find . -name __pycache__ -prune -o ! -type d -printf '%p %l\n') | LC_ALL=C sort
}

# alike EXPECTED JOB [OPTION...]
# Does a shell job outside, inside, then outside again. Each time it must succeed and print EXPECTED.
# Inside it must leave the project with the same files, the rest of the home untouched, and no finding.
alike() {
	local expected=$1 job=$2 home project outcome
	shift 2

	outcome=$(sh -ec "$job")
	same "outside: $outcome" "outside: $expected"
	home=$(home_files) project=$(project_files)
	outcome=$(limen --quiet "$@" -- sh -ec "$job")
	same "inside: $outcome" "inside: $expected"
	diff <(echo "$home") - <<<"$(home_files)"
	diff <(echo "$project") - <<<"$(project_files)"
	same "$(findings)" ""
	outcome=$(sh -ec "$job")
	same "outside again: $outcome" "outside again: $expected"
}
