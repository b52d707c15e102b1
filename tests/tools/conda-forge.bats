#!/usr/bin/env bats
# The package managers that scripts/test-tools takes from conda-forge, or that need its newer Node.
# shellcheck disable=SC2016,SC2030,SC2031 # the jobs' shell expands these
load ../e2e/helpers
load ../e2e/lived-in
load tools

@test "pnpm 11" {
	PATH=$TOOLS/node/bin:$PATH
	# It checks the lock file against a cache of the registry's answers, and caches are private.
	pnpm_works pnpm11 --prefer-offline
}

@test "uv runs in the project's environment, whose interpreter is in the home" {
	use_tool conda/bin/uv
	python_package
	own_python ~/pythons/3
	unset VIRTUAL_ENV
	PATH=${PATH#*:}
	put ./pyproject.toml <<<$'[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = ["thing"]'
	uv venv --python ~/pythons/3/bin/python3
	touch .venv/the-hosts
	alike thing 'uv sync --reinstall >&2; uv run python -c "import thing"'
	[ -e .venv/the-hosts ]
	same "$(readlink .venv/bin/python)" ~/pythons/3/bin/python3
}

@test "poetry finds the project's environment in its cache" {
	use_tool conda/bin/poetry
	python_package
	unset VIRTUAL_ENV
	PATH=${PATH#*:}
	put ./pyproject.toml <<-END
		[tool.poetry]
		package-mode = false
		dependencies = { python = "^3.8", thing = "*" }
		source = [{ name = "own", url = "$REGISTRY/simple" }]
	END
	poetry install
	alike "thing"$'\n'"$(poetry env info --path)" 'poetry run python -c "import thing"; poetry env info --path
		poetry run pip uninstall -qy thing; poetry install >&2'
}

@test "conda installs from the user's channel, and an activated environment works" {
	use_tool conda/bin/conda
	program /tmp/package/bin/thing '#!/bin/sh' 'echo thing'
	put /tmp/package/info/files <<<bin/thing
	put /tmp/package/info/index.json <<<'{"name": "thing", "version": "1", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch", "noarch": "generic"}'
	mkdir -p /tmp/registry/conda/noarch
	tar -C /tmp/package -cjf /tmp/registry/conda/noarch/thing-1-0.tar.bz2 bin/thing info/{files,index.json}
	jq --argjson size "$(stat -c %s /tmp/registry/conda/noarch/*.bz2)" \
		'{packages: {"thing-1-0.tar.bz2": (. + {$size})}}' /tmp/package/info/index.json >/tmp/registry/conda/noarch/repodata.json
	alike thing 'rm -rf env; conda create -qy -p ./env thing >&2; env/bin/thing'
	conda create -qy -p ~/projects/environment thing
	conda env config vars set -p ~/projects/environment KEY=STATE-MARKER
	export CONDA_PREFIX=~/projects/environment
	PATH=$CONDA_PREFIX/bin:$PATH
	alike thing thing
	run -1 limen -q grep -rs MARKER "$CONDA_PREFIX"
}

@test "jj has your name and the repository's settings, and pushes" {
	use_tool jj/bin/jj
	jj config set --user user.name Ada
	jj config set --user user.email ada@example.test
	git init -q --bare /tmp/registry/app.git
	jj git init --colocate
	jj git remote add origin /tmp/registry/app.git
	jj config set --repo aliases.who '["log", "--no-graph", "-r@-", "-Tauthor"]'
	jj bookmark create main
	jj bookmark track main --remote origin
	local job='date +%N >file; jj commit -m change; jj bookmark set main -r @-; jj git push -b main; jj who'
	same "$(sh -ec "$job")" 'Ada <ada@example.test>'
	same "$(limen --rw /tmp/registry/app.git -- sh -ec "$job")" 'Ada <ada@example.test>'
	same "$(findings)" ""
	same "$(git -C /tmp/registry/app.git log --format=%an main)" $'Ada\nAda'

	# It writes git's config in place, where limen cannot check it first.
	run ! limen jj git remote add other https://site.test/app
	contains "$output" 'to permit: --git-config write'
	limen git remote add other https://site.test/app
	contains "$(limen jj git remote list)" other
}
