/* `seed`: answers the calls through which the kernel hands out randomness. */
#include <fcntl.h>
#include <inttypes.h>
#include <seccomp.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "common/protocol/repeat.h"
#include "supervisor/call/proc.h"
#include "supervisor/repeat/process_streams.h"
#include "supervisor/sandbox/feature.h"
#include "supervisor/sandbox/filter.h"

#define NODE_SCRIPT INSIDE_DIR "/seed.cjs"

/* The kernel too gives no more than this at once. */
#define MOST_BYTES ((32 << 20) - 1)
#define MOST_BYTES_ON_LOOP (2048 * STREAM_BLOCK)
#define MOST_WORDS 256

/* V8 seeds Math.random by way of OpenSSL, which stirs in the time and the process's id. */
static const char node_script[] =
	"const fs = require('fs'), bytes = Buffer.alloc(4), fd = fs.openSync('/dev/urandom');\n"
	"fs.readSync(fd, bytes);\n"
	"fs.closeSync(fd);\n"
	"require('v8').setFlagsFromString(`--random-seed=${bytes.readInt32LE() >>> 1 || 1}`);\n";

struct seed {
	struct run_context *run;
	struct process_streams *streams;
	struct feed *feeds;
};

/* What is left of a large request. */
struct rest {
	struct stream stream;
	struct trap trap;
	uint64_t address, size;
};

static bool has_seed(const struct plan *plan)
{
	return plan->seed.set;
}

static int seed_prepare(UNUSED void *state, struct run_context *run, struct error *err)
{
	if (run->plan->net.mode == NETWORK_ON)
		return fail(
			err, EINVAL,
			"'seed' makes every key and nonce predictable, so it is refused with an "
			"open network; add --network off, or --hermetic");
	if (!run->can_trap)
		return fail(
			err, EBUSY,
			"'seed' needs a seccomp listener, and the one that the kernel allows is "
			"taken (limen inside limen, or WSL2); leave the seed out");
	fputs("limen: keys made under 'seed' are predictable; use none of them for real\n", stderr);
	run->traps |= TRAP_RANDOMNESS;
	return 0;
}

static char **find_variable(const struct strings *variables, const char *name)
{
	VEC_EACH(variable, variables)
		if (text_starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
			return variable;
	return NULL;
}

/* For the runtimes that do not simply ask the kernel. */
static void add_variables(const struct plan *plan, struct strings *variables)
{
	static const char *const hash_seeds[] = { "PYTHONHASHSEED", "PERL_HASH_SEED" };
	char **node = find_variable(variables, "NODE_OPTIONS");

	if (node) {
		AUTO_FREE char *given = *node;

		*node = xasprintf("%s --require=" NODE_SCRIPT, given);
	} else {
		strings_add(variables, "NODE_OPTIONS=--require=" NODE_SCRIPT);
	}
	ARRAY_EACH(name, hash_seeds)
		if (!find_variable(variables, *name))
			strings_addf(variables, "%s=%" PRIu32, *name, (uint32_t)plan->seed.value);
}

static int seed_start(void *state, struct run_context *run, struct error *err)
{
	*(struct seed *)state =
		(struct seed){ run, process_streams_new(run->plan->seed.value, run->sandbox->init),
			       NULL };
	run->job.flags |= JOB_FIXED_LAYOUT;
	add_variables(run->plan, &run->variables);
	return sandbox_put_file(run->sandbox, NODE_SCRIPT, node_script, strlen(node_script), err)
		       ?: sandbox_put_file(run->sandbox, SEED_FILE, "", 0, err);
}

static int64_t fill(struct stream *stream, const struct trap *trap, uint64_t address, size_t size)
{
	AUTO_FREE char *data = xcalloc(size + 1, 1);
	struct iovec ours = { data, size }, theirs = { (void *)(uintptr_t)address, size };

	stream_read(stream, data, size);
	if (!trap_is_waiting(trap))
		return -ESRCH;

	ssize_t written = process_vm_writev(trap->thread, &ours, 1, &theirs, 1, 0);

	return written < 0 ? -errno : written;
}

static void fill_rest(void *argument)
{
	AUTO_FREE struct rest *rest = argument;
	int64_t filled = fill(&rest->stream, &rest->trap, rest->address, rest->size);

	trap_return(&rest->trap, MOST_BYTES_ON_LOOP + MAX(filled, 0));
}

static void answer_getrandom(struct seed *seed, const struct trapped_call *trapped)
{
	const struct trap *trap = &trapped->trap;
	const uint64_t *arguments = trapped->arguments;

	if (arguments[2] == SEED_WILL_FORK)
		return trap_return(trap,
				   (int64_t)process_streams_will_fork(seed->streams, trap->thread));
	if (arguments[2] == SEED_FORKED) {
		process_streams_forked(seed->streams, trap->thread, arguments[0]);
		return trap_return(trap, 0);
	}
	if ((uint32_t)arguments[2] > 7 || !trap_is_waiting(trap))
		return trap_continue(trap); /* to be refused */

	struct stream *stream = process_streams_get(seed->streams, trap->thread);
	size_t size = MIN(arguments[1], MOST_BYTES), first = MIN(size, MOST_BYTES_ON_LOOP);
	int64_t result = fill(stream, trap, arguments[0], first);
	struct rest rest = { *stream, *trap, arguments[0] + first, size - first };

	stream->position += howmany(rest.size, STREAM_BLOCK);
	if (rest.size && result == MOST_BYTES_ON_LOOP)
		return worker_add(&seed->run->worker, fill_rest,
				  memcpy(xcalloc(1, sizeof(rest)), &rest, sizeof(rest)));
	if (result >= 0 || result == -EFAULT)
		return trap_return(trap, result);
	if (result != -ESRCH)
		audit_blind_spot(seed->run->audit,
				 "calls for randomness that the seed could not answer");
	trap_continue(trap);
}

static void note_exec(struct seed *seed, const struct trapped_call *trapped)
{
	size_t width = trapped->narrow ? sizeof(uint32_t) : sizeof(uint64_t), size;
	uint64_t list = trapped->arguments[trapped->row->path + 1];
	pid_t thread = trapped->trap.thread;
	AUTO_FREE char *words = NULL;
	FILE *out = must_alloc(open_memstream(&words, &size));

	for (size_t i = 0; i < MOST_WORDS; i++) {
		uint64_t address = 0;
		char word[PATH_MAX];

		if (proc_memory(thread, list + i * width, &address, width) < 0 || !address)
			break;
		if (proc_string(thread, address, word) == 0)
			fwrite(word, 1, strlen(word) + 1, out);
	}
	fclose(out);
	process_streams_will_exec(seed->streams, thread, words, size);
}

static bool reads_random_device(const struct call *call)
{
	AUTO_FREE char *path = path_join(call->path.base ?: "/", call->path.name);

	return (call->flags & (O_ACCMODE | O_PATH | O_DIRECTORY)) == O_RDONLY &&
	       (strcmp(path, "/dev/urandom") == 0 || strcmp(path, "/dev/random") == 0);
}

static int lend_device(struct seed *seed, const struct trap *trap, unsigned flags)
{
	struct stream stream = { 0 };

	stream_read(process_streams_get(seed->streams, trap->thread), stream.key,
		    sizeof(stream.key));

	AUTO_CLOSE int fd = feed_open(&seed->feeds, seed->run->base, stream);

	return fd < 0 ? fd : trap_lend_fd(trap, fd, flags & O_CLOEXEC);
}

static bool seed_serve(void *seed, UNUSED struct run_context *run,
		       const struct trapped_call *trapped)
{
	enum call_kind kind = trapped->row ? trapped->row->kind : KIND_COUNT;
	struct decoded_call decoded;

	if (!trapped->row && trapped->number == seccomp_syscall_resolve_name_arch(
							trapped->architecture, "getrandom")) {
		answer_getrandom(seed, trapped);
		return true;
	}
	if (kind == KIND_EXEC)
		note_exec(seed, trapped);
	if ((kind != KIND_OPEN && kind != KIND_OPEN_HOW) || decode_call(trapped, &decoded) < 0 ||
	    !reads_random_device(&decoded.call))
		return false;
	trap_return(&trapped->trap, lend_device(seed, &trapped->trap, decoded.call.flags));
	return true;
}

static void seed_close(void *state, UNUSED struct error *err)
{
	struct seed *seed = state;

	feeds_close(&seed->feeds);
	if (seed->streams)
		process_streams_free(seed->streams);
}

const struct feature seed_feature = { sizeof(struct seed),     has_seed,
				      .prepare = seed_prepare, .start = seed_start,
				      .trapped = seed_serve,   .close = seed_close };
