/* The shim's ring, and the walk that its paths go to. The input is the head, then the slots. */
#include <fcntl.h>
#include <sys/mman.h>

#include "common/protocol/lane.h"
#include "supervisor/resolve/walk.h"
#include "supervisor/sense/lane.h"
#include "tests/fuzz/fuzz.h"

static void ignore_link(void *context, const char *link)
{
	(void)context;
	assert(link[0] == '/');
}

static void walk(void *files, program_id program, const struct call *call)
{
	struct walk_request request = {
		.files = files, .path = call->path, .end = call->flags % 3, .crossed = ignore_link
	};
	struct walk_result result;

	if (walk_path(&request, &result) != WALK_RESOLVED)
		return;
	assert(result.path[0] == '/' && !strstr(result.path, "//") && !strstr(result.path, "/./") &&
	       !strstr(result.path, "/../"));

	/* Lets the input make links and rename things, as the sandbox can. */
	if (program % 4 == 1)
		files_changed(files, result.path, call->path.name + 1);
	if (program % 4 == 2)
		files_renamed(files, "/a", result.path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct event_base *base = must_alloc(event_base_new());
	struct files *files = files_new(-1);
	struct error err = { 0 };
	struct lane *lane;
	uint64_t head = 0;

	if (lane_open(base, walk, files, &lane, &err) < 0)
		abort();

	struct lane_ring *ring =
		mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, lane_fd(lane), 0);

	if (size > sizeof(head) && size < sizeof(ring->slots)) {
		memcpy(&head, data, sizeof(head));
		memcpy(ring->slots, data + sizeof(head), size - sizeof(head));
	}
	ring->head = head;
	assert(lane_finish(lane) <= LANE_SLOTS);
	munmap(ring, sizeof(*ring));
	lane_free(lane);
	files_free(files);
	event_base_free(base);
	return 0;
}
