# What `secret` and `http` do to traffic, against the servers of proxy/servers.py.
# shellcheck disable=SC2016 # the shell inside expands these
load helpers
load proxy/world
load proxy/fixture

@test "the server gets the value, which is nowhere inside and in no record or report" {
	export COPY="before $VALUE after"
	scene='curl -sS -H "Authorization: Bearer $KEY_1" "https://site.test/echo?query-text"
		echo "$COPY $1"; sleep 60 & "${@:2}"; kill $!'
	run -0 with_secret --env COPY -- bash -c "$scene" - "$VALUE" "${CLIENT[@]}" search "$(rev <<<"$VALUE")"
	same "$(seen .headers.authorization)" "Bearer $VALUE"
	[[ ${lines[1]} =~ ^before\ (limen_stand_in_KEY_1_[0-9a-f]{16})\ after\ limen_stand_in ]]
	[[ ${lines[2]} == 'searched '[2-9] ]]
	lacks "$output" 'found in'
	lacks "$output" "$VALUE"
	for format in text json html sarif; do
		lacks "$(limen report --all --format $format)" "$VALUE"
	done
	lacks "$(limen log)$(with_secret --dry-run --format json -- echo "$VALUE")" "$VALUE"
	run -1 grep -r "$VALUE" ~

	run -0 limen -q --env KEY_1 -- bash -c 'sleep 60 & "$@"; kill $!' - "${CLIENT[@]}" search "$(rev <<<"$VALUE")"
	contains "$output" /environ
	contains "$output" /mem
}

# bats test_tags=only:user
@test "copies get the stand-in also in PATH, and where the variable is dropped or set anew" {
	mkdir .limen
	export COPY=$VALUE
	for line in 'env-drop KEY_1' 'env KEY_1=something-else'; do
		printf '%s\n' "$line" 'env PATH=/usr/bin:/$KEY_1' >.limen/config
		mkdir -p ~/.config/limen
		echo 'secret KEY_1 site.test' >~/.config/limen/config
		limen allow
		run -0 limen -q --env-all on -- sh -c 'env; cat ~/.profile /run/limen/plan.json; echo "$0"' "$VALUE"
		lacks "$output" "$VALUE"
		contains "$output" COPY=limen_stand_in_KEY_1_
		contains "$output" 'export PATH='
	done
	run -1 grep -r "$VALUE" ~
}

# bats test_tags=only:user
@test "limen exec gets the stand-in, and a grant opens a host but lifts no request rule" {
	mkfifo up down
	echo "$VALUE" >~/stored
	KEY_1='' with_secret --secret-from 'KEY_1 cat ~/stored' --http 'GET site.test/open/*' --net far.test -- \
		sh -c 'echo >up; read -r line <down' 3>&- &
	read -r <up
	codes() {
		limen exec -- curl -s -m 20 -w '%{http_code} ' -H "Authorization: $VALUE" \
			-o/dev/null{,,} https://site.test/{open/a,shut} https://other.test/ || true
	}
	before=$(codes)
	limen grant --net other.test --net site.test
	granted=$(codes)
	limen grant --net-deny site.test
	denied=$(codes)
	echo >down
	wait $!
	same "$before/$granted/$denied" '200 403 000 /200 403 200 /000 000 200 '
	same "$(carried | uniq -c | tr -s ' ')" ' 2 443 site.test GET /open/a'
	run -1 grep -r "$VALUE" ~/.local/state
}

# bats test_tags=only:user
@test "curl, git, gh, Node and Python need no setting of their own" {
	need gh
	git init -q --bare "$WORLD/git/repository"
	GH_ENTERPRISE_TOKEN=$VALUE run -0 script --secret 'KEY_1 site.test' --secret 'GH_ENTERPRISE_TOKEN site.test' <<-'END'
		set -e
		curl -sS -H "Authorization: token $KEY_1" https://site.test/curl
		env -i curl -sS -H "x-api-key: $KEY_1" https://site.test/system-bundle
		node -e 'fetch("https://site.test/node", { headers: { "x-goog-api-key": process.env.KEY_1 } })
			.then(response => response.text()).then(text => process.stdout.write(text))'
		python3 -IS -c 'import os, urllib.request as web
		print(web.urlopen(web.Request("https://site.test/python", None, {"Api-Key": os.environ["KEY_1"]})).read().decode(), end="")'
		GH_HOST=site.test gh api user
		git clone -q "https://me:$KEY_1@site.test/git/repository" 2>/dev/null
		git -C repository -c user.name=Ada -c user.email=a@b commit -q --allow-empty -m pushed
		git -C repository push -q origin HEAD:main
	END
	same "$(uniq -c <<<"$output" | tr -s ' ')" " 5 $SERVED"
	same "$(carried | cut -d ' ' -f 4 | xargs)" '/curl /system-bundle /node /python /api/v3/user'
	same "$(git -C "$WORLD/git/repository" log --format=%s main)" pushed
	same "$(seen 'select(.line | contains("/git/")).headers.authorization // empty' | sort -u)" \
		"Basic $(printf %s "me:$VALUE" | base64)"
	same "$(findings | grep -v ' /')" ""
}

# bats test_tags=only:user
@test "an authority in a tool's own settings stays trusted, and the run's is trusted beside it" {
	cp "$WORLD/stranger.pem" ~/company.pem
	echo "cafile=$HOME/company.pem" >~/.npmrc
	run -0 script --secret 'KEY_1 site.test' --net other.test:9001 <<-'END'
		curl -sS --cacert "$PIP_CERT" https://other.test:9001/
		npm ping --silent --no-update-notifier --fetch-retries 0 --registry https://site.test "--//site.test/:_authToken=$KEY_1"
	END
	same "$output" "$SERVED"
	contains "$(carried)" '443 site.test GET /-/ping'
}

# bats test_tags=only:user
@test "a static Go program needs no setting either" {
	need go
	go build -ldflags '-s -linkmode external -extldflags -static' -o fetch "$PROXY_TESTS/fetch.go" 2>/dev/null
	run ! ldd fetch
	same "$(with_secret -- ./fetch https://site.test/go)" "$SERVED"
	same "$(carried)" '443 site.test GET /go'
}

@test "the value goes to no other host, port or name, nor in plain text, a body or an address" {
	OTHER=OTHER-MARKER run -0 script --secret 'KEY_1 site.test site.test:8080' --secret 'OTHER www.site.test' <<-'END'
		code https://site.test/allowed
		code https://other.test/unopened
		code https://www.site.test/opened-for-another
		code https://site.test:8443/port
		code https://203.0.113.10/number
		code http://site.test/plain
		code http://site.test:8080/plain-on-its-port
		code -X TRACE https://site.test/trace
		for place in https://other.test https://www.site.test https://site.test:8443 http://site.test; do
			code --location-trusted "https://site.test/redirect?$place/led"
		done
		code -H 'Host: other.test' https://site.test/host
		code -H 'Host: site.test:8443' https://site.test/host-port
		code --request-target https://other.test/absolute https://site.test
		code -k --connect-to other.test:443:www.site.test:443 -H 'Host: www.site.test' https://other.test/name
		code --connect-to site.test:443:other.test:443 https://site.test/dialled-another
		curl -so /dev/null -d "$KEY_1" -H "Cookie: $KEY_1" -H "Idempotency-Key: $KEY_1" -A "$KEY_1" \
			-H "Proxy-Authorization: $KEY_1" "https://site.test/$KEY_1?$KEY_1"
	END
	same "$output" '200 200 200 200 200 200 200 200 200 200 200 200 403 403 403 000 200 '
	same "$(carried | sed 's/?.*//' | uniq -c | tr -s ' ')" ' 1 443 site.test GET /allowed
 4 443 site.test GET /redirect'
	same "$(seen .line | grep -c /led\ )" 8
	contains "$(seen 'select(.line | startswith("POST")).body')" limen_stand_in
	same "$(reasons)" 'site.test:443: a request for another host than the one dialled
www.site.test:443: a TLS name that is not the one dialled'
}

@test "nothing is sent to a server that fails verification" {
	run -0 script --secret 'KEY_1 site.test:*' <<-'END'
		for port in 9001 9002 9003 8080 8443; do get -k "https://site.test:$port/"; done
	END
	contains "${lines[0]}" 'failed verification (unable to get local issuer certificate)'
	contains "${lines[1]}" 'failed verification (hostname mismatch)'
	contains "${lines[2]}" 'failed verification (certificate has expired)'
	contains "${lines[3]}" 'no TLS with the server'
	same "$(seen .port)" 8443
	same "$(reasons | grep -c ':900.: a server that failed verification')" 3

	cp "$SSL_CERT_FILE" root.pem
	SSL_CERT_FILE=$PWD/root.pem run -0 script --secret 'KEY_1 site.test' <<<'code https://site.test/'
	contains "$output" $'does not trust SSL_CERT_FILE, which a run can write; move it, or add --ro ~/project/root.pem\n502'
	SSL_CERT_FILE=$PWD/root.pem run -0 script --secret 'KEY_1 site.test' --ro root.pem <<<'code https://site.test/'
	same "$output" '200 '
}

# bats test_tags=only:user
@test "a value that the server repeats is masked, and responses stream both ways" {
	stars=${VALUE//?/*}
	run -0 script --secret 'KEY_1 site.test' <<-END
		get --compressed -i https://site.test/echo | tr -d '\r' | grep Bearer
		get https://site.test/dribble
		get https://site.test/unframed
		for user in a ab abc; do curl -sS -u "\$user:\$KEY_1" https://site.test/dribble; done
		${CLIENT[*]} websocket
		${CLIENT[*]} events 5
		get https://site.test/source?8 | tee >(md5sum >sum) | get -T - https://site.test/sink
		get -I https://site.test/one https://site.test/two | grep -c ' 200 '
		get https://site.test/cut 2>/dev/null || echo \$?
	END
	same "$(sed -E 's/Basic .*[*]{25}.*/Basic]/' <<<"$output")" "Echo: Bearer $stars
[Bearer $stars]
[Bearer $stars]
[Bearer $stars]
[Basic]
[Basic]
[Basic]
101
NO HTTP
[$stars]
5 events
$((8 << 20))
2
half
18"
	same "$(<sum)" "$(curl -s https://site.test/source?8 | md5sum)"
}

# bats test_tags=only:user
@test "a secret's hosts are never asked to compress, but others may be" {
	script --secret 'KEY_1 site.test' --http 'GET other.test/*' <<-'END'
		curl -sS -H 'Accept-Encoding: gzip' -H 'Sec-WebSocket-Extensions: permessage-deflate' https://{site,other}.test/
	END
	same "$(seen '.headers | "\(.host) \(."accept-encoding") \(."sec-websocket-extensions")"')" 'site.test identity null
other.test gzip permessage-deflate'
}

# bats test_tags=only:user
@test "a server may speak first and a greeting may lack a name; where requests are read, that is said" {
	run -0 script --http 'GET site.test/*' <<-'END'
		for host in other.test 203.0.113.10 site.test; do
			exec 3<>/dev/tcp/$host/2525
			read -r banner <&3 && echo 'HELO' >&3 && read -r answer <&3 && echo "$host $banner $answer"
		done
		for name in -noservername '-servername OTHER.test.' '-servername other.test:8443'; do
			openssl s_client -brief -no-CAfile -connect other.test:8443 $name </dev/null 2>&1 | grep -c ESTABLISHED
		done
	END
	same "$output" $'other.test 220 ready HELO\n203.0.113.10 220 ready HELO\n1\n1\n1'
	same "$(reasons)" 'site.test:2525: another protocol than HTTP, where limen reads requests'
	contains "$(limen why --http 'GET site.test/*' site.test:2525)" 'only requests that an http rule allows'
	lacks "$(limen why --http 'GET site.test/*' --net site.test:2525 site.test:2525)" 'only requests'
}

# bats test_tags=only:user
@test "http rules hold against odd paths, second requests and ambiguous framing" {
	run -0 with_secret --http 'GET site.test/open/*' --http 'post site.test/open/post' \
		--http 'GET site.test/twice' -- "${CLIENT[@]}" raw <<-'END'
			200	GET /open/a?/../../shut{host}{last}
			200	GET /%6fpen/@scope%2fname/v1..2/.hidden/%C3%A9{host}{last}
			200 200	GET /open/1{host}\r\nGET /open/2{host}{last}
			200	POST /open/post{host}Transfer-Encoding: Chunked\r\n{last}1;x=y\r\na\r\n0\r\nTrailer: shut\r\n\r\n
			100 200	POST /open/post{host}Expect: 100-continue\r\nContent-Length: 01\r\n{last}b
			200	GET /open/h2c{host}Connection: Upgrade\r\nUpgrade: h2c\r\n{last}
			200	GET /open/body{host}Content-Length: 1\r\n\r\ncGET /open/never{host}\r\n
			200	GET /twice{host}\r\nGET /open/never{host}\r\n
			403	GET /shut{host}\r\n
			403	GET /open{host}\r\n
			403	GET /OPEN/a{host}\r\n
			403	DELETE /open/a{host}\r\n
			403	POST /open/post/more{host}\r\n
			403	GET /open/../shut{host}\r\n
			403	GET /open/..{host}\r\n
			403	GET /open/./a{host}\r\n
			403	GET /open/%2e%2E/shut{host}\r\n
			403	GET /open/..%2fshut{host}\r\n
			403	GET /open/%252e%252e%252fshut{host}\r\n
			403	GET /open/..;/shut{host}\r\n
			403	GET /open/..%20/shut{host}\r\n
			403	GET /open/..%00/shut{host}\r\n
			403	GET /open/%c0%ae%c0%ae/shut{host}\r\n
			403	GET /open/%u002e%u002e/shut{host}\r\n
			403	GET /open/..\\shut{host}\r\n
			403	GET /open/..%5cshut{host}\r\n
			403	GET /open%2fa{host}\r\n
			403	GET /open//shut{host}\r\n
			403	GET //open/a{host}\r\n
			403	GET /shut#/open/a{host}\r\n
			403	GET /open/a\tb{host}\r\n
			403	GET https://site.test/shut{host}\r\n
			403	CONNECT other.test:443{host}\r\n
			403	GET /open/a{host}X_HTTP_Method_Override: DELETE\r\n\r\n
			403	GET /open/a{host}Host: other.test\r\n\r\n
			403	GET /open/a HTTP/1.1\r\n\r\n
			403	GET /open/a\r\n\r\n
			403	PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n
			200 403	GET /open/3{host}\r\nGET /shut{host}\r\nGET /open/never{host}\r\n
			200 403	GET /open/4{host}Connection: Upgrade\r\nUpgrade: websocket\r\n\r\nGET /shut{host}\r\n
			403	POST /open/post{host}Content-Length: 4\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\nGET /shut{host}\r\n
			403	POST /open/post{host}Content-Length: 0\r\nContent-Length: 44\r\n\r\nGET /shut{host}\r\n
			403	POST /open/post{host}Content-Length: +0\r\n\r\n
			403	POST /open/post{host}Content-Length: 1 0\r\n\r\n
			403	POST /open/post{host}Content-Length : 44\r\n\r\nGET /shut{host}\r\n
			403	POST /open/post{host}Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n
			403	POST /open/post{host}Transfer-Encoding: chunked\r\nTransfer-Encoding: x\r\n\r\n0\r\n\r\n
			403	POST /open/post{host}Transfer-Encoding: xchunked\r\n\r\n0\r\n\r\n
			403	POST /open/post{host}Transfer-Encoding:\x0bchunked\r\n\r\n0\r\n\r\n
			403	POST /open/post{host}A: b\rContent-Length: 9\r\n\r\n
			403	POST /open/post HTTP/1.0\r\nHost: site.test\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n
			431	GET /open/a{host}Big: {huge}
			431	GET /open/{huge}
		END
	same "$output" '53 tried'
	same "$(seen '.line + " " + .body' | cut -d ' ' -f 2,4 | xargs)" \
		'/open/a?/../../shut /%6fpen/@scope%2fname/v1..2/.hidden/%C3%A9 /open/1 /open/2 /open/post a /open/post b /open/h2c /open/body c /twice /open/3 /open/4'
	same "$(seen '.headers.upgrade // empty')" websocket
}

# bats test_tags=only:user
@test "a refusal names the rule and is a finding, and no other port, name or number gets round it" {
	rules=(--http 'GET site.test/open/*' --net '*:*' --net site.test:8443)
	run -0 script "${rules[@]}" <<-'END'
		get -X PUT 'https://site.test/shut?query-text'
		code https://site.test/open/a
		code http://site.test/open/a
		code http://site.test/shut
		code http://site.test:8080/open/a
		code --connect-to ::other.test: https://site.test/shut
		code --connect-to ::203.0.113.10: https://site.test/shut
		code https://site.test:8443/set-apart
		code https://other.test/unruled
	END
	same "$output" "limen: the sandbox's policy refused a request that no http rule allows.
The rules for site.test:
  http GET site.test/open/*  [command line]
200 200 403 403 000 000 200 200 "
	lacks "$(seen .line)" shut
	same "$(report '.accesses[] | select(.target == "site.test:443 PUT /shut")
		| "\(.level) \(.verdict) \(.exe) \(.rule.text)"')" 'notice denied /usr/bin/curl http GET site.test/open/*'
	contains "$(limen report)" "--http 'PUT site.test:443/shut'"
	run -123 limen -q "${rules[@]}" --fail-on notice -- curl -s https://site.test/shut
	limen -q "${rules[@]}" --http 'PUT site.test:443/shut' --fail-on notice -- curl -sf -X PUT https://site.test/shut
}

@test "other hosts are not opened, and must be greeted by a name that the policy allows" {
	issuer='curl -sv https://$0/ 2>&1 | grep -o "issuer: CN=[a-z]*"'
	same "$(with_secret -- sh -c "$issuer" other.test)" 'issuer: CN=root'
	same "$(with_secret -- sh -c "$issuer" site.test)" 'issuer: CN=limen'

	run -0 limen -q --net other.test --net www.site.test --net 203.0.113.10 --net-deny ads.site.test -- \
		"${CLIENT[@]}" named other.test={other,www.site,site,ads.site}.test 203.0.113.10={site,ads.site}.test
	same "$output" 'other.test=other.test answered
other.test=www.site.test answered
other.test=site.test refused
other.test=ads.site.test refused
203.0.113.10=site.test answered
203.0.113.10=ads.site.test refused'
	same "$(reasons)" 'ads.site.test:443: a TLS name sent to another host
site.test:443: a TLS name sent to another host'
}

@test "the proxy is a confined process, and without it its hosts fail closed" {
	mkfifo asked killed
	script --secret 'KEY_1 site.test' >codes 2>said 3>&- <<-'END' &
		code https://site.test/before; code https://other.test/before
		echo >asked; read <killed
		code https://site.test/after; code https://other.test/after
	END
	read -r <asked
	limen=$(pgrep -x limen) proxies=$(pgrep -P "$limen" -x limen-proxy)
	same "$(wc -w <<<"$proxies")" 2
	for pid in $proxies; do
		same "$(grep -E '^(Seccomp|NoNewPrivs):' "/proc/$pid/status" | xargs)" 'NoNewPrivs: 1 Seccomp: 2'
		if ((EUID == 0)); then
			same "$(readlink "/proc/$pid"/fd/* | grep -vE '^(socket|pipe|anon_inode):' | sort -u)" /dev/null
		else
			run ! cat "/proc/$pid/environ"
		fi
		kill -KILL "$pid"
		eventually test ! -e "/proc/$pid"
	done
	lacks "$(<"/proc/$limen/maps")" libssl
	echo >killed
	wait $!
	same "$(<codes)" '200 200 000 200 '
	same "$(carried)" '443 site.test GET /before'
	contains "$(<said)" 'limen-proxy had stopped'
	same "$(reasons)" 'site.test:443: limen-proxy had stopped'
}

# bats test_tags=only:user
@test "a run that can write limen's own folder cannot have its own proxy started" {
	mkdir own
	cp -a /srv/limen/build/{limen,limen-init,limen-proxy,*.so} own
	run -0 own/limen -q --trace shim --net other.test -- sh -c 'rm own/limen-proxy
		printf "#!/bin/sh\ntouch $PWD/ran\n" | install /dev/stdin own/limen-proxy
		curl -sS https://other.test/'
	contains "$output" "$SERVED"
	[[ ! -e ran ]]
}

# bats test_tags=only:user
@test "each request is in the report and the log, with its command and without its query" {
	for _ in 1 2; do
		with_secret --http 'GET site.test/open/*' -- bash -c 'for path in open/a?query-text shut open/a; do
			sh -c "curl -so /dev/null -H \"Authorization: \$KEY_1\" https://site.test/$path"; done
			curl -so /dev/null https://site.test/open/b https://site.test/open/b https://other.test/unopened; true'
	done
	same "$(report -c '.commands as $all | .requests[] | .commands |= map($all[. - 1].text | sub(".*site.test"; ""))')" \
		'{"host":"site.test","port":443,"method":"GET","path":"/open/a","status":200,"verdict":"allowed","secrets":["KEY_1"],"count":2,"commands":["/open/a?query-text","/open/a"]}
{"host":"site.test","port":443,"method":"GET","path":"/shut","status":403,"verdict":"denied","secrets":[],"count":1,"commands":["/shut"]}
{"host":"site.test","port":443,"method":"GET","path":"/open/b","status":200,"verdict":"allowed","secrets":[],"count":2,"commands":["/open/b https://other.test/unopened"]}'
	contains "$(limen log --command 1)" 'request  GET site.test/open/a: 200, with KEY_1  by curl'
	lacks "$(limen log --command 1)" 'site.test/shut'
	contains "$(limen report --by command | grep -A 3 '^#1 ')" 'request   GET site.test/open/a: 200, with KEY_1'
	# So many records are thinned as they are read.
	for copy in {1..22}; do
		cp "$(limen runs --format json | jq -r '.. | .record? // empty' | head -1)" "$copy.jsonl"
	done
	same "$(limen report --format json ./*.jsonl | jq -c '[.requests[] | .count, (.commands | length)]')" '[44,44,22,22,44,22]'
}

# bats test_tags=only:user
@test "a run without such rules starts no proxy and reads no certificate" {
	unset SSL_CERT_FILE
	for options in '--net site.test' '--keys proxy' '--secret=KEY_1\ site.test'; do
		eval "strace -fqq -e trace=execve,openat -o trace limen -q --trace off $options -- true"
		grep -cE 'limen-proxy|libssl|ca-certificates' trace >>counts || true
	done
	[[ $(xargs <counts) == '0 0 '[1-9]* ]]
}

# bats test_tags=only:user
@test "it works behind an upstream proxy, for every kind of host, and under a frozen clock" {
	https_proxy=http://me:pw@proxy.test:3128 run -0 script --secret 'KEY_1 far.test' <<<'code https://far.test/far'
	same "$output$(<"$WORLD/tunnels")" '200 far.test:443'
	run -0 script --secret 'KEY_1 *.site.test private.site.test localhost:8443 203.0.113.10' --net other.test \
		--clock 2001-02-03 <<-'END'
			for host in www.site.test private.site.test localhost:8443 203.0.113.10 site.test; do code "https://$host/"; done
			openssl x509 -in "$NODE_EXTRA_CA_CERTS" -noout -ext nameConstraints | xargs
		END
	same "$output" '200 200 200 200 000 X509v3 Name Constraints: critical Permitted: DNS:site.test DNS:private.site.test DNS:localhost IP:203.0.113.10/255.255.255.255'
	same "$(carried | cut -d ' ' -f 2 | xargs)" 'far.test www.site.test private.site.test localhost:8443 203.0.113.10'
}
