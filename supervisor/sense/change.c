#include "supervisor/sense/change.h"

#include "supervisor/sense/state.h"

void sense_catch_up(struct sense *sense)
{
	if (sense->lane)
		lane_drain(sense->lane);
	tracer_sync(sense->run->tracer);
}

void sense_remounted(struct sense *sense, const char *path)
{
	files_forget(sense->files, path);
	views_outdate(sense->views);
	if (sense->lane)
		lane_outdate_bases(sense->lane);
}
