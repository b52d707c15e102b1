# The examples in README.md and docs/*.md.
#
#   ```console   Each "$ " line is run, a page's lines in order in one home. It must exit 0, or N if
#                it ends in "# exits N", and print the lines below it, where ... matches anything.
#   ```limen     Must load as a policy.
#
# In any other example, the options of a line that starts with "limen" must exist.
# shellcheck disable=SC2016 # backquotes are Markdown's
load helpers

PAGES=(/srv/limen/README.md /srv/limen/docs/*.md)

# Prints a page's blocks of one kind, each followed by a NUL.
blocks() {
	awk -v start="\`\`\`$1" '/^```$/ && on { on = 0; printf "%c", 0 } on; $0 == start { on = 1 }' "$2"
}

example_project() {
	fresh_home
	printf 'test:\n\t@echo passed\n' >Makefile
}

run_session() {
	local line expected
	while IFS= read -r -u 4 line; do
		if [[ $line == '$ '* ]]; then
			echo "$line"
			expected=0
			[[ ! $line =~ \#\ exits\ ([0-9]+)$ ]] || expected=${BASH_REMATCH[1]}
			run "-$expected" bash -c "${line#'$ '}"
		else
			while [[ $line ]]; do
				contains "$output" "${line%%...*}"
				[[ $line == *...* ]] || break
				line=${line#*...}
			done
		fi
	done 4<<<"$1"
}

@test "every console example runs as shown" {
	local page block count=0
	for page in "${PAGES[@]}"; do
		grep -qx '```console' "$page" || continue
		echo "--- $page"
		example_project
		while IFS= read -r -d '' -u 5 block; do
			run_session "$block"
			count=$((count + 1))
		done 5< <(blocks console "$page")
	done
	((count > 0))
}

@test "every example policy loads" {
	local page block count=0
	for page in "${PAGES[@]}"; do
		while IFS= read -r -d '' block; do
			echo "$block" | tee ~/example
			limen --dry-run --policy ~/example -- true >/dev/null
			count=$((count + 1))
		done < <(blocks limen "$page")
	done
	((count > 0))
}

@test "every option in an example exists" {
	local subcommands words word known count=0
	subcommands=$(limen --complete '' | cut -f 1)
	while read -r -a words; do
		grep -qxF -- "${words[0]}" <<<"$subcommands" || words=(--quiet "${words[@]}")
		known=$(limen --complete "${words[0]}" -- | cut -f 1)$'\n'
		for word in "${words[@]:1}"; do
			[[ $word != -- && $word != [\#\|] ]] || break
			[[ $word == --* ]] || continue
			contains "$known" "${word%%=*}"$'\n'
			count=$((count + 1))
		done
	done < <(sed -nE 's/^ {4,}(- run: )?limen (.*--)/\2/p' "${PAGES[@]}")
	((count > 0))
}

@test "every link leads to a file" {
	local page link
	for page in "${PAGES[@]}"; do
		while read -r link; do
			[[ $link == *://* ]] || ls -d "${page%/*}/$link" >/dev/null
		done < <(grep -oP '\]\(\K[^)#]+' "$page")
	done
}
