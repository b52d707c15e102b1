#!/usr/bin/env bats
# The package managers that Debian and npm give.
# shellcheck disable=SC2016 # the jobs' shell expands these
load ../e2e/helpers
load ../e2e/lived-in
load tools

@test "npm takes the registry and runs no script, and the private part needs the printed option" {
	node_project
	npm_package private @corp/secret
	alike one 'rm -rf node_modules; npm install one >&2; node -p "require(\"one\")"'
	[ ! -e script-ran ]
	run ! limen npm install @corp/secret
	contains "$output" '_authToken; to bring it in: --ro ~/.npmrc'
	limen --ro ~/.npmrc npm install @corp/secret
	npm rebuild --ignore-scripts=false
	[ -e script-ran ]
}

@test "pnpm 9" {
	pnpm_works pnpm9 --offline
}

@test "pnpm 10" {
	pnpm_works pnpm10 --offline
}

@test "Yarn 1" {
	use_tool yarn1/node_modules/.bin/yarn
	node_project
	add_in_turn yarn add
	alike two 'rm -rf node_modules; yarn install >&2; node -p "require(\"two\")"'
}

@test "Yarn 4, whose project points into its store" {
	use_tool yarn4/node_modules/.bin/yarn
	node_project
	yarn add one
	alike one 'yarn node -p "require(\"one\")"; yarn install >&2'
	same "$(limen -q sh -c 'yarn add two >&2; yarn node -p "require(\"two\")"')" two
	yarn install
	same "$(yarn node -p 'require("two")')" two
}

@test "pip in the project's environment" {
	python_package
	python3 -m venv --without-pip .venv
	cp /usr/share/python-wheels/pip-*.whl pip.zip
	alike thing '.venv/bin/python pip.zip/pip install --force-reinstall thing >&2
		.venv/bin/python -c "import thing"'
}

@test "cargo" {
	put vendor/thing/Cargo.toml <<<$'[package]\nname = "thing"\nversion = "1.0.0"'
	put vendor/thing/src/lib.rs <<<'pub const NAME: &str = "thing";'
	put vendor/thing/.cargo-checksum.json <<<'{"files": {}}'
	put ./Cargo.toml <<<$'[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\nthing = "1"'
	put src/main.rs <<<'fn main() { println!("{}", thing::NAME) } #[test] fn works() {}'
	export CARGO_INCREMENTAL=0
	alike thing 'rm -rf target; cargo test -q >&2; cargo run -q'
}

@test "go" {
	put /tmp/module/example.test/thing@v1.0.0/thing.go <<<$'package thing\nconst Name = "thing"'
	put /tmp/registry/go/example.test/thing/@v/v1.0.0.mod <<<'module example.test/thing'
	(cd /tmp/module && /usr/bin/python3 -c 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], "w").write(sys.argv[2])' \
		/tmp/registry/go/example.test/thing/@v/v1.0.0.zip example.test/thing@v1.0.0/thing.go)
	put ./go.mod <<<$'module app\ngo 1.19\nrequire example.test/thing v1.0.0'
	put ./main.go <<<$'package main\nimport "example.test/thing"\nfunc main() { println(thing.Name) }'
	alike thing 'go mod tidy >&2; go test >&2; go build; ./app 2>&1'
}

@test "Maven, also under the strict profile" {
	local compiler
	compiler=$(find /usr/share/maven-repo/org/apache/maven/plugins/maven-compiler-plugin/3* -prune | sort -V | tail -n1)
	put ./pom.xml <<<'<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>app</artifactId>
		<version>1</version><properties><maven.compiler.release>11</maven.compiler.release></properties></project>'
	put src/main/java/App.java <<<'class App { public static void main(String[] a) { System.out.println("built"); } }'
	MAVEN_OPTS+=' -XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
	alike built "rm -rf target; mvn -B -q org.apache.maven.plugins:maven-compiler-plugin:${compiler##*/}:compile >&2
		java -cp target/classes App"
	contains "$(limen -q --profile strict mvn -B -v)" "Apache Maven"
}

@test "Bundler" {
	put /tmp/gem/lib/thing.rb <<<'puts "thing"'
	put /tmp/gem/thing.gemspec <<<'Gem::Specification.new("thing", "1.0") { _1.files = ["lib/thing.rb"]; _1.summary = "x"; _1.authors = ["x"] }'
	mkdir -p /tmp/registry/gems/{gems,info}
	(cd /tmp/gem && gem build -q thing.gemspec -o /tmp/registry/gems/gems/thing-1.0.gem)
	printf -- '---\n1.0 |checksum:%s\n' "$(sha256sum </tmp/registry/gems/gems/thing-1.0.gem | cut -c-64)" >/tmp/registry/gems/info/thing
	printf -- '---\nthing 1.0 %s\n' "$(md5sum </tmp/registry/gems/info/thing | cut -c-32)" >/tmp/registry/gems/versions
	put ./Gemfile <<<$'source "https://rubygems.org"\ngem "thing"'
	alike thing 'rm -rf vendor; bundle install >&2; bundle exec ruby -e "require %(thing)"'
}

@test "husky's install, once it is set up, raises an alert only for a hook that differs" {
	use_tool husky/node_modules/.bin/husky
	git init -q
	run limen husky
	contains "$output" 'it changes core.hookspath'
	contains "$output" 'to permit: --git-config write'
	alike '' husky
	echo 'test ! -e bad' >.husky/pre-commit
	limen git commit -q --allow-empty -m good
	run -1 limen sh -c 'touch bad; git commit -q --allow-empty -m bad'
	limen -q sh -ec 'husky; cd .husky/_; echo : >>h; rm pre-push; touch new; chmod -x commit-msg
		mv post-merge /tmp; cp /tmp/post-merge ../../copy; ln -s ../../copy post-merge'
	same "$(findings | sed "s|$PWD/.husky/_/||")" \
		"$(printf 'alert allowed %s\n' 'delete pre-push' 'write '{commit-msg,h,new,post-merge})"
	limen -q sh -c 'echo : >>copy'
	same "$(findings)" "alert allowed write $PWD/.husky/_/post-merge"
}
