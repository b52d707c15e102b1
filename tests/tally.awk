# Sums up TAP logs, and fails if a test did. With CI set, so does one that was skipped.
/^ok / && tolower($0) ~ / # skip/ { skipped++; print FILENAME ": " $0; next }
/^not ok/ { failed++ }
/^ok [0-9]/ { passed++ }
END {
	printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
	refused = skipped && ENVIRON["CI"] != ""
	if (refused)
		print "CI is set, so no test may be skipped"
	exit failed || refused || !passed
}
