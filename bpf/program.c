#include "bpf/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <malloc.h>
#include <sys/mman.h>

#include "bpf/rows.h"
#include "bpf/types.h"
#include "common/base/alloc.h"

extern const char program_object[], program_object_end[];

/* A verifier log holds kernel addresses, so only root may see one. */
PRINTF(2, 0) static int print_log(enum libbpf_print_level level, const char *format, va_list list)
{
	return level == LIBBPF_WARN && getuid() == 0 ? vfprintf(stderr, format, list) : 0;
}

static int map_state(struct program *program, struct error *err)
{
	int fd = bpf_object__find_map_fd_by_name(program->object, ".bss");
	void *state = mmap(NULL, sizeof(struct state), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (state == MAP_FAILED)
		return fail_errno(err, errno, "cannot map the eBPF program's state");
	program->state = state;
	rows_fill(state);
	return 0;
}

static int open_object(struct program *program, int types_fd, struct error *err)
{
	AUTO_FREE char *types = xasprintf("/proc/self/fd/%d", types_fd);
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "limen",
		    .btf_custom_path = types);

	program->object =
		bpf_object__open_mem(program_object, program_object_end - program_object, &options);
	if (!program->object)
		return fail_errno(err, errno, "cannot read the built-in eBPF program");
	return types_extract(bpf_object__btf(program->object), types_fd, err);
}

static int load_object(struct program *program, struct error *err)
{
	struct bpf_map *ring = bpf_object__find_map_by_name(program->object, "ring");
	int result = bpf_map__set_max_entries(ring, RING_SIZE) ?: bpf_object__load(program->object);

	if (result == -EPERM)
		return fail(err, EPERM,
			    "the kernel does not let limen-trace load eBPF programs; it needs "
			    "CAP_BPF and CAP_PERFMON, outside any user namespace");
	if (result < 0)
		return fail_errno(err, -result,
				  "cannot load the eBPF program, which needs Linux 5.15 with BTF");
	return map_state(program, err) ?: ring_map(bpf_map__fd(ring), &program->ring, err);
}

/* The kernel's BTF, some 6 MB, is read and copied. A heap that keeps freed memory and uses
 * huge pages where it can saves thousands of page faults. */
static void prepare_heap(void)
{
	const size_t huge_page = 2 << 20, size = 8 * huge_page;

	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, -1);

	AUTO_FREE void *heap = aligned_alloc(huge_page, size);

	madvise(heap, size, MADV_HUGEPAGE);
}

int program_load(struct program *program, struct error *err)
{
	AUTO_CLOSE int types_fd = memfd_create("types", MFD_CLOEXEC);

	if (types_fd < 0)
		return fail_errno(err, errno, "cannot create a file for the kernel's types");
	libbpf_set_print(print_log);
	prepare_heap();
	return open_object(program, types_fd, err) ?: load_object(program, err);
}

int program_attach(struct program *program, const struct target *target, struct error *err)
{
	struct bpf_program *hook = NULL;

	program->state->pid_namespace = target->pid_namespace;
	program->state->user_namespace = target->user_namespace;
	for (int i = 0; i < PROGRAM_HOOKS; i++) {
		hook = bpf_object__next_program(program->object, hook);
		program->links[i] = bpf_program__attach(hook);
		if (!program->links[i])
			return fail_errno(err, errno, "cannot attach the eBPF program to %s",
					  bpf_program__section_name(hook));
	}
	return 0;
}

void program_detach(struct program *program)
{
	for (int i = 0; i < PROGRAM_HOOKS; i++)
		bpf_link__destroy(TAKE(program->links[i]));
}

uint64_t program_lost(const struct program *program)
{
	return __atomic_load_n(&program->state->lost, __ATOMIC_RELAXED);
}

uint64_t program_skipped(const struct program *program)
{
	struct bpf_program *hook = NULL;
	uint64_t total = 0;

	while ((hook = bpf_object__next_program(program->object, hook))) {
		struct bpf_prog_info info = { 0 };
		__u32 size = sizeof(info);

		if (bpf_obj_get_info_by_fd(bpf_program__fd(hook), &info, &size) == 0)
			total += info.recursion_misses;
	}
	return total;
}
