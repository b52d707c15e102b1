# Holding writes aside in a project of 50,000 empty files.

bench_overlay() {
	local folder

	for folder in all/{1..500}; do
		mkdir -p "$folder"
		touch "$folder"/{1..100}
	done
	cp /srv/limen/build/probes/bare-rename .

	# Without a listener, limen copies.
	race "Start and exit of true among 50,000 files" 5 "cwd write=limen -q --trace shim -- true" \
		"hermetic=limen -q --trace shim --hermetic -- true" \
		"hermetic, one rename=limen -q --trace shim --hermetic -- ./bare-rename all/1 x" \
		"cwd overlay=limen -q --trace shim --cwd overlay -- true" \
		"cwd overlay as a copy=with-listener limen -q --cwd overlay -- true 2>/dev/null"
}
