# Where secrets and request rules come from: `keys`, `secret-from`, projects and `tighten`.
# shellcheck disable=SC2016 # the shell inside expands these
load helpers
load proxy/world
load proxy/fixture

# bats test_tags=only:user
@test "keys proxy binds each module's key to that module's hosts, and to the user's own address" {
	export ANTHROPIC_API_KEY=sk-ant-api03-$VALUE OPENAI_API_KEY=OPENAI-MARKER ANTHROPIC_BASE_URL=https://site.test/v1
	run -0 script --use providers --keys proxy <<-'END'
		echo "$ANTHROPIC_API_KEY $OPENAI_API_KEY ${GROQ_API_KEY-unset}"
		curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" -H "Authorization: $OPENAI_API_KEY" https://site.test/
	END
	[[ ${lines[0]} == sk-ant-api03-limen_stand_in_*\ limen_stand_in_*\ unset ]]
	[[ $(seen '.headers | ."x-api-key" + " " + .authorization') == "$ANTHROPIC_API_KEY limen_stand_in_"* ]]
	contains "$(limen --dry-run --use providers --keys proxy -- true)" 'secret OPENAI_API_KEY api.openai.com  [module providers]'
	same "$(limen -q --use providers -- printenv OPENAI_API_KEY)" OPENAI-MARKER
	ANTHROPIC_BASE_URL=http://site.test run -0 limen -q --use providers --keys proxy -- true
	contains "$output" 'sends ANTHROPIC_API_KEY over HTTPS only'

	mkdir -p ~/.config/limen/modules
	printf '%s\n' 'env MY_TOKEN' 'net other.test' 'net *' >~/.config/limen/modules/mine
	MY_TOKEN=$VALUE script --use mine --keys proxy <<<'KEY_1=$MY_TOKEN; get https://{other,www.site}.test/mine'
	same "$(carried | grep mine)" '443 other.test GET /mine'
}

# bats test_tags=only:user
@test "secret-from runs the user's command, and nothing that a run could have planted" {
	unset KEY_1
	echo "$VALUE" >~/stored
	mkdir bin
	printf '#!/bin/sh\necho planted\n' | install /dev/stdin bin/cat
	PATH=$PWD/bin:$PATH with_secret --secret-from 'KEY_1 cat ~/stored' -- \
		sh -c 'curl -sS -H "Authorization: $KEY_1" https://site.test/from'
	same "$(carried)" '443 site.test GET /from'
	same "$(echo piped | with_secret --secret-from "KEY_1 sh -c 'cat; echo $VALUE'" -- cat - /run/limen/plan.json |
		grep -oE "piped|$VALUE")" piped
	run -1 grep -r "$VALUE" ~/.local/state

	while IFS='|' read -r command message; do
		run -125 with_secret --secret-from "KEY_1 $command" -- touch ran </dev/null
		contains "$output" "no value for the secret KEY_1: $message"
		lacks "$output" "$VALUE"
	done <<-END
		bin/cat|a run could have changed $PWD/bin/cat
		absent|there is no absent in
		sh -c 'echo $VALUE; exit 3'|sh failed with status 3
		true|true printed nothing
		yes|yes printed more than 16384 bytes
		printf '$VALUE\nmore'|it holds a line break
	END
	[[ ! -e ran ]]
	run -0 with_secret -- sh -c 'echo "${KEY_1-unset}"'
	contains "$output" $'has no value to send: set KEY_1, or add \'secret-from\'\nunset'
}

# bats test_tags=only:user
@test "a project needs approval, and can neither rebind a secret nor name a command" {
	mkdir -p .limen ~/.config/limen
	for line in 'secret KEY_1 site.test' 'http GET site.test/*'; do
		echo "$line" >.limen/config
		run -125 limen -- true
		contains "$output" "$line"
		limen allow
		limen -- true
	done
	echo 'keys proxy' >.limen/config
	limen -- true

	echo 'secret-from KEY_1 touch ~/ran' >.limen/config
	run -2 limen allow
	contains "$output" "so a project cannot ask for it"
	for own in 'secret KEY_1 *.site.test' 'secret-from KEY_1 touch ~/ran'; do
		echo "$own" >~/.config/limen/config
		for host in other.test www.site.test:8443 site.test; do
			echo "secret KEY_1 $host" >.limen/config
			run -2 limen allow
			contains "$output" 'a project cannot send your secret KEY_1 to a host of its own'
		done
	done
	[[ ! -e ~/ran ]]
	echo 'secret KEY_1 *.site.test' >~/.config/limen/config
	printf '%s\n' 'secret KEY_1 www.site.test' 'env KEY_1' 'env COPY=$KEY_1' >.limen/config
	limen allow
	same "$(limen -- printenv KEY_1 COPY | grep -c ^limen_stand_in)" 2
	echo 'secret ALIAS other.test' >.limen/config
	ALIAS="Bearer $VALUE" run -2 limen allow
	contains "$output" 'a project cannot send your secret ALIAS to a host of its own'
	for text in 'hide /x/$KEY_1' 'net ${KEY_1}.test' 'env COPY=$KEY_1|secret COPY other.test'; do
		tr '|' '\n' <<<"$text" >.limen/config
		run -2 limen allow
		contains "$output" ':1: a project cannot put the value of the secret KEY_1 into a rule'
	done
	printf '%s\n' 'env OWN=$MINE' 'secret OWN other.test' >.limen/config
	MINE=OTHER-MARKER limen allow

	printf '%s\n' 'secret OPENAI_API_KEY site.test' 'use providers' >~/.config/limen/config
	echo 'keys proxy' >.limen/config
	OPENAI_API_KEY=$VALUE GROQ_API_KEY=OTHER-MARKER run -0 limen --dry-run -- true
	contains "$output" 'secret GROQ_API_KEY api.groq.com'
	lacks "$output" 'secret OPENAI_API_KEY api.openai.com'

	export ANTHROPIC_API_KEY=$VALUE
	printf '%s\n' 'keys proxy' 'use providers' >~/.config/limen/config
	echo 'secret ANTHROPIC_API_KEY site.test' >.limen/config
	run -2 limen allow
	echo 'keys pass' >.limen/config
	run -125 limen -- true
	contains "$output" 'your keys themselves'
	echo 'env ANTHROPIC_BASE_URL=https://site.test' >.limen/config
	limen allow
	same "$(script <<<'KEY_1=$ANTHROPIC_API_KEY get "$ANTHROPIC_BASE_URL"')$(carried)" "$SERVED"
}

# bats test_tags=only:user
@test "bad rules name the fix, and a rule that cannot work says so" {
	while IFS='|' read -r option operand message; do
		run -125 limen "--$option" "$operand" -- true </dev/null
		contains "$output" "$message"
		lacks "$output" "$VALUE"
	done <<-END
		secret|KEY_1|then the hosts that get its value
		secret|KEY_1=$VALUE site.test|takes a variable's name
		secret|KEY_1 *|too many hosts
		secret|KEY_1 *.com|too many hosts
		secret|KEY_1 10.0.0.0/8|too many hosts
		secret|KEY_1 localhost|name one port
		secret|KEY_1 https://site.test/v1|give only its host
		secret-from|KEY_1|then a command
		http|site.test/a|takes one method
		http|PSOT site.test/a|is not a method
		http|GET,POST site.test/a|more than one method
		http|GET site.test|write 'site.test/*'
		http|GET https://site.test/a|as in 'site.test/a'
		http|GET site.test/*/a|can only come last
		http|GET site.test/a?b|has a query
		http|GET site.test/a/../b|would match nothing
		keys|proxi|did you mean 'proxy'
	END
	long=$(printf '%060d.' 1 2 3 4)
	limen --policy <(seq -f "http GET h%g.${long}test/*" 256) -- true
	run -125 limen --policy <(seq -f 'http GET h%g.test/*' 257) -- true
	contains "$output" ":257: 'secret' and 'http' rules can name at most 256 hosts"
	run -125 with_secret --network on -- true
	contains "$output" "has no effect beside 'network on'"
	mkdir -p ~/.config/limen
	echo 'secret KEY_1 site.test' >~/.config/limen/config
	run -0 limen --network on -- printenv KEY_1
	[[ $output == *"leaves only a stand-in under 'network on'"*limen_stand_in_* ]]
	[[ $(limen --network off -- printenv KEY_1) == limen_stand_in_* ]]
	run -1 limen --env-drop 'KEY_*' -- printenv KEY_1
}

# bats test_tags=only:user
@test "tighten keeps the rules, why cites them, and held writes go with them" {
	rules=(--secret 'KEY_1 site.test' --http 'GET site.test/open/*')
	script "${rules[@]}" --cwd overlay <<<'env -i curl -sS https://site.test/open/1 >made'
	[[ ! -e made ]]
	limen tighten -o ~/tight
	same "$(script --policy ~/tight <<<'code https://site.test/open/2; code https://site.test/shut')" '200 403 '
	same "$(carried)" '443 site.test GET /open/2'
	contains "$(limen -q --net other.test "${rules[0]}" "${rules[1]}" -- limen why site.test:443)" 'secret KEY_1 site.test'
}
