#!/usr/bin/env bats
# use browser, with curl as the host's browser.
# shellcheck disable=SC2016 # expanded inside

load helpers
load network/world
load live/resident

LOGIN=$BATS_TEST_DIRNAME/live/login.py

stand_in_browser() {
	export BROWSER=$HOME/browser
	printf '#!/bin/sh\necho "$1 $PWD ${TOKEN-}" >>~/opened\ncurl -sL --cacert %s "$1"\n' \
		"$WORLD/cert.pem" >"$BROWSER"
	chmod +x "$BROWSER"
}

@test "a login goes through the host's browser and back, and then its port closes" {
	stand_in_browser
	start python3 "$LOGIN" provider "$WORLD"
	eventually listening 8443
	TOKEN=private settle --net site.test:8443 --use browser
	not_listening 1455
	same "$(inside sh "python3 -IS $LOGIN client https://site.test:8443")" "token for CODE"
	same "$(<~/opened)" \
		"https://site.test:8443/authorize?state=x&redirect_uri=http%3A%2F%2Flocalhost%3A1455%2Fback / "
	eventually not_listening 1455
	leave
	same "$(findings)" ""

	run -1 limen -q --net site.test:8443 -- python3 -IS "$LOGIN" client https://site.test:8443
	same "$output" "no browser"
}

# bats test_tags=only:user
@test "only plain https addresses of allowed hosts are opened, and few" {
	stand_in_browser
	settle --net site.test --use browser
	open() { inside sh "\$BROWSER ${1@Q}; echo \$?"; }

	local address
	for address in http://site.test/ file:///etc/passwd --help https://other.test@site.test/ \
		'https://site.test\@other.test/' https://site.test:443@other.test/ https://0x7f.1/ \
		https://a.localhost/ 'https://site.test/$(id)' 'https://site.test/a b' https://site.test:0/; do
		contains "$(open "$address")" "only https://NAME/"
	done
	contains "$(open "https://site.test/$(printf %09000d 0)")" "has under 8192 bytes"
	contains "$(open https://other.test/)" "the user can allow it with --net other.test:443 4"
	contains "$(open 'https://site.test/?redirect_uri=http://localhost:7001/')" "already uses that port"
	[[ ! -e ~/opened ]]
	limen grant --net other.test
	same "$(open https://other.test/)" 0
	eventually grep -q other.test ~/opened
	contains "$(inside sh 'for i in 1 2 3 4 5; do /run/limen/bin/xdg-open https://site.test/; done')" \
		"at most 5 pages a minute"
	leave
	same "$(findings)" "notice denied connect other.test:443"
}

# bats test_tags=only:user
@test "a browser that the sandbox could have written is not started" {
	stand_in_browser
	mv "$BROWSER" browser
	ln -s "$PWD/browser" "$BROWSER"
	run limen -q --net site.test --use browser -- limen-open https://site.test/
	lacks "$(pgrep -af "$BROWSER" || true)$(ls ~)" opened
	[[ $status == 4 ]] || command -v xdg-open
}
