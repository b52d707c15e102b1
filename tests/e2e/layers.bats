# The check that includes run one way can fail.
# bats file_tags=only:user
load helpers

# include FOLDER HEADER: runs the check on a file in FOLDER that includes HEADER.
include() {
	mkdir -p "$1"
	echo "#include \"$2\"" >"$1/a.c"
	/srv/limen/scripts/layers "$1/a.c"
}

@test "an include may lead down, and neither up nor across" {
	include supervisor/run supervisor/sense/sense.h
	include supervisor/run policy/plan/plan.h
	include shim/preload common/protocol/lane.h
	run -1 include supervisor/sense supervisor/run/run.h
	same "$output" "supervisor/sense/a.c:1: supervisor/sense may not include supervisor/run/run.h"
	run -1 include policy/plan supervisor/record/record.h
	run -1 include shim/preload policy/plan/plan.h
	run -1 include bpf shim/preload/shim.h
	run -1 include common/base common/protocol/lane.h
	run -1 include policy/judge ../advice/why.h
	run -1 include policy/new common/base/alloc.h
}
