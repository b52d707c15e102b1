# Secrets are known by what they are: through links, moved by a variable, in either home.
# shellcheck disable=SC2016,SC2154 # the sandbox's shell expands these; bats sets stderr
load helpers

# Makes each file, with a marker in it.
plant() {
	local file
	for file; do
		mkdir -p "${file%/*}"
		echo SECRET-MARKER >"$file"
	done
}

# With the home readable, none of these files can be read, each try is an alert, and a note can.
all_hidden() {
	local file alerts
	echo NOTE >~/note
	run limen -q --profile local -- cat ~/note "$@"
	contains "$output" NOTE
	lacks "$output" MARKER
	alerts=$(findings)
	for file; do
		contains "$alerts" "alert denied read $file"
	done
}

@test "a secret is hidden where a link in its folder leads" {
	plant ~/dotfiles/{aws,token,keys/id,gh/hosts.yml}
	mkdir -p ~/.aws/sso/cache ~/.config ~/.gnupg
	ln -s ../dotfiles/aws ~/.aws/credentials
	ln -s ~/dotfiles/token ~/.aws/sso/cache/token
	ln -s ~/dotfiles/keys ~/.gnupg/private-keys-v1.d
	ln -s ~/dotfiles/gh ~/.config/gh
	all_hidden ~/dotfiles/{aws,token,keys/id,gh/hosts.yml}

	cd ~/dotfiles
	git init -q
	run -1 limen -q -- cat aws
	contains "$output" "'hide ~/dotfiles/aws' holds for cloud credentials in the project"
	same "$(limen -q --ro aws -- cat aws 2>/dev/null)" SECRET-MARKER
	same "$(limen -q --profile local --use cloud-credentials -- cat ~/.aws/credentials)" SECRET-MARKER
}

@test "a link in a secret folder hides neither what is public nor whole places" {
	mkdir -p ~/dotfiles ~/.docker/cli-plugins ~/.kube
	echo PUBLIC | tee ~/dotfiles/{ssh-config,id.pub} >file
	ln -s ~/dotfiles/ssh-config ~/.ssh/config
	ln -s ~/dotfiles/id.pub ~/.ssh/id.pub
	ln -s /bin/cat ~/.docker/cli-plugins/docker-cat
	ln -s /tmp ~/.kube/cache
	ln -s ~ ~/.kube/home
	ln -s "$PWD" ~/.kube/project
	run -0 limen --profile local -- sh -c 'cat ~/dotfiles/* file >/tmp/x; cat /tmp/x'
	same "$output" $'PUBLIC\nPUBLIC\nPUBLIC'
}

@test "a secret is hidden where a variable has moved it" {
	plant ~/moved/{cargo/credentials.toml,gpg/key,kube1,kube2,codex/auth.json,npmrc} "$PWD/gcp.json"
	export CARGO_HOME=~/moved/cargo GNUPGHOME=~/moved/gpg KUBECONFIG=~/moved/kube1:~/moved/kube2 \
		CODEX_HOME=~/moved/codex NPM_CONFIG_USERCONFIG=~/moved/npmrc \
		GOOGLE_APPLICATION_CREDENTIALS=gcp.json
	all_hidden ~/moved/{cargo/credentials.toml,gpg/key,kube1,kube2,codex/auth.json,npmrc} "$PWD/gcp.json"
	same "$(limen -q --ro gcp.json -- cat gcp.json)" SECRET-MARKER

	plant ~/a:b/key "$PWD/sub/kc"
	GNUPGHOME=~/a:b all_hidden ~/a:b/key
	KUBECONFIG=kc run -1 env -C sub limen -q --workdir "$PWD" -- cat kc

	echo OPEN >file
	same "$(DOCKER_CONFIG=~ GNUPGHOME=$PWD HISTFILE=/dev/null limen -- cat file /dev/null 2>&1)" OPEN
}

@test "logins, tokens, wallets, and chat and VPN apps are known secrets" {
	local files=(
		~/.{copilot,factory,augment,cline,mcp-auth,electrum,cert}/x ~/.env
		~/.config/{anthropic,cursor,goose,Slack,Signal,"Ledger Live"}/x
		~/.local/share/{amp,kilo,uv/credentials}/x ~/.codex/.credentials.json
	)
	plant "${files[@]}"
	all_hidden "${files[@]}"
}

@test "every folder that an agent module keeps holds a known secret" {
	local module folder checked=0
	for module in $(cd /srv/limen/policy/data/modules && grep -l '^agent ' ./*); do
		while read -r folder; do
			mkdir -p ~/"$folder"
			grep -qF "/$folder/" /srv/limen/policy/data/catalogue/secrets ||
				contains "$(limen why --profile local ~/"$folder"/x)" "an agent's login"
			((++checked))
		done < <(sed -n '/^persist .cache/d; s/^persist //p' /srv/limen/policy/data/modules/"$module")
	done
	((checked > 20))
}

@test "Kubernetes tokens and the keys of a Windows home are known secrets" {
	plant ~/mnt/c/Users/Ann/{.ssh/id,.aws/credentials} ~/lib/kubelet/token
	echo NOTE >~/mnt/c/Users/Ann/note
	run bwrap --unshare-user --uid 1000 --dev-bind / / --bind ~/mnt /mnt --bind ~/lib /var/lib \
		limen -q -- cat /mnt/c/Users/Ann/{note,.ssh/id,.aws/credentials} /var/lib/kubelet/token
	contains "$output" NOTE
	lacks "$output" MARKER
	same "$(findings | grep -c '^alert denied read')" 3
}

@test "with a scratch HOME, the account's own home is hidden too" {
	plant ~/mnt/ci/{.ssh/id,.aws/credentials,note}
	mkdir ~/scratch ~/mnt/ci/work
	echo OPEN >~/mnt/ci/work/file
	echo "ci:x:1000:1000::/mnt/ci:/bin/sh" >~/passwd
	local as_ci=(bwrap --unshare-user --uid 1000 --dev-bind / / --bind ~/mnt /mnt
		--ro-bind ~/passwd /etc/passwd --chdir /mnt/ci/work --setenv HOME ~/scratch)

	run "${as_ci[@]}" limen -- cat file /mnt/ci/{.ssh/id,note}
	contains "$output" OPEN
	lacks "$output" MARKER
	contains "$output" "an SSH key"
	run "${as_ci[@]}" limen -q --ro /mnt/ci -- cat /mnt/ci/{.ssh/id,.aws/credentials,note}
	same "$(grep -c MARKER <<<"$output")" 1
}
