#!/usr/bin/env bats
# The HTML report in a real browser, driven by page-driver.js.
# bats file_tags=only:user
# shellcheck disable=SC2016,SC2088 # text that must stay as it is

load helpers

# Prints, as JSON, what the driver saw on the report of a record. $2 is what it searches for.
browse() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update
		--user-data-dir="$BATS_TEST_TMPDIR/browser")

	limen report "$1" --format html -o page.html
	printf '<script>%s</script>' "$(<"$BATS_TEST_DIRNAME/page-driver.js")" >>page.html
	chromium "${flags[@]}" --dump-dom "file://$PWD/page.html?$2" 2>/dev/null |
		sed -n 's/.*<body>\(.*\)<\/body>.*/\1/p' | base64 -d
}

seen() {
	jq -r "$1" seen.json
}

@test "the page answers at the top, fills every view, filters, and keeps names as text" {
	need chromium
	name='<img src=x onerror=document.title=1><script>'
	touch ~/"$name"
	mkdir .git ~/out
	limen -q --network off --rw ~/out --record ~/record -- bash -c ': </dev/tcp/192.0.2.1/80
		mkdir src; touch .git/index src/made.txt ~/out/log; ls -d ~/.ssh
		cat ~/.ssh/id_ed25519 "$1"; : "</script>"' bash ~/"$name" 2>/dev/null
	browse ~/record ed25519 >seen.json
	same "$(seen .answer)" "1 alert and 2 notices"
	contains "$(seen '.cards[0]')" "~/.ssh/id_ed25519"
	same "$(seen '.cards[1]')" "Changed3 in the project4 pathssrcsrc/made.txt.git/index~/out/log"
	contains "$(limen report ~/record)" "3 paths in the project: src, src/made.txt, .git/index"
	contains "$(seen '.cards[3]')" Complete
	contains "$(seen .views.Findings)" "to permitro ~/.ssh/id_ed25519"
	contains "$(seen .views.Findings)" "~/$name"
	contains "$(seen .views.Timeline)" "~/project/src/made.txt"
	contains "$(seen .views.Processes)" "cat $KEY '$HOME/$name'"
	contains "$(seen .views.Files)" "id_ed25519read denied"
	lacks "$(seen .views.Files)" .sshprobe # a folder is there once, with its own accesses inside
	contains "$(seen .views.Files)" .probels
	contains "$(seen .views.Network)" 192.0.2.1:80
	contains "$(seen .views.Rules)" "cwd write"
	same "$(seen '[.rowsFound, .rowsWithoutAlerts, .foreign, .errors, .themes] | tojson')" \
		'[1,0,0,[],2]'
}

@test "100,000 rows are all searched, and few are drawn at a time" {
	need chromium
	awk -v events=100000 -v every=50 -f "$BATS_TEST_DIRNAME/../fixtures/large-record.awk" >large
	digest=$(sha256sum <large)
	echo "{\"type\":\"seal\",\"sha256\":\"${digest%% *}\"}" >>large
	browse large file99999.c >seen.json
	same "$(seen .answer)" "2,000 notices"
	same "$(seen '[.rowsFound, .errors] | tojson')" '[1,[]]'
	(($(seen .mostElements) < 20000))
}
