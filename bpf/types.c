/* To fit the program to the kernel, libbpf searches all of the kernel's 150,000 types once for each
 * struct that the program uses, which takes longer than the rest of loading together. Here one pass
 * picks those structs out, so that libbpf has a few hundred types to search. */
#include "bpf/types.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/file.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

DEFINE_SLOT(struct btf *, btf__free)

struct extract {
	const struct btf *kernel;
	struct btf *copy;
	int *copied; /* the new id for each of the kernel's, or 0 */
};

static int copy_type(struct extract *extract, int id);

/* Adding a type may move the others, so this is never kept across copy_type(). */
static struct btf_type *copied_type(struct extract *extract, int id)
{
	return (struct btf_type *)btf__type_by_id(extract->copy, extract->copied[id]);
}

static int copy_members(struct extract *extract, int id, const struct btf_type *type)
{
	for (int i = 0; i < btf_vlen(type); i++) {
		int member = copy_type(extract, btf_members(type)[i].type);

		if (member < 0)
			return member;
		btf_members(copied_type(extract, id))[i].type = member;
	}
	return 0;
}

static int copy_element(struct extract *extract, int id, const struct btf_type *type)
{
	int element = copy_type(extract, btf_array(type)->type);
	int index = copy_type(extract, btf_array(type)->index_type);

	if (element < 0 || index < 0)
		return element < 0 ? element : index;
	btf_array(copied_type(extract, id))->type = element;
	btf_array(copied_type(extract, id))->index_type = index;
	return 0;
}

/* Copies a type and all that it contains, but not what it points to. Returns its new id. */
static int copy_type(struct extract *extract, int id)
{
	int result = 0;

	id = btf__resolve_type(extract->kernel, id); /* past typedefs and qualifiers */
	if (id < 0 || extract->copied[id])
		return id < 0 ? id : extract->copied[id];

	const struct btf_type *type = btf__type_by_id(extract->kernel, id);

	extract->copied[id] = btf_is_ptr(type)
				      ? btf__add_ptr(extract->copy, 0)
				      : btf__add_type(extract->copy, extract->kernel, type);
	if (extract->copied[id] > 0 && btf_is_composite(type))
		result = copy_members(extract, id, type);
	else if (extract->copied[id] > 0 && btf_is_array(type))
		result = copy_element(extract, id, type);
	return result ?: extract->copied[id];
}

static const char *struct_name(const struct btf *btf, __u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	return btf_is_struct(type) && type->name_off ? btf__name_by_offset(btf, type->name_off)
						     : NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int copy_structs(struct extract *extract, const struct btf *program)
{
	AUTO_FREE const char **wanted = xcalloc(btf__type_cnt(program), sizeof(*wanted));
	__u32 kernel_types = btf__type_cnt(extract->kernel);
	size_t count = 0;
	int result = 0;

	for (__u32 id = 1; id < btf__type_cnt(program); id++) {
		wanted[count] = struct_name(program, id);
		count += wanted[count] != NULL;
	}
	qsort(wanted, count, sizeof(*wanted), compare_names);
	for (__u32 id = 1; id < kernel_types && result >= 0; id++) {
		const char *name = struct_name(extract->kernel, id);

		if (name && bsearch(&name, wanted, count, sizeof(*wanted), compare_names))
			result = copy_type(extract, id);
	}
	return result;
}

/* The file is read a page at a time, but from Linux 6.16 it can be mapped. */
static struct btf *read_kernel_types(void)
{
	AUTO_CLOSE int fd = open(KERNEL_TYPES, O_RDONLY | O_CLOEXEC);
	struct stat file;
	void *data = fd < 0 || fstat(fd, &file) < 0
			     ? MAP_FAILED
			     : mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (data == MAP_FAILED)
		return btf__parse_raw(KERNEL_TYPES);

	struct btf *types = btf__new(data, file.st_size);

	munmap(data, file.st_size);
	return types;
}

int types_extract(const struct btf *program, int fd, struct error *err)
{
	AUTO(btf__free_slot) struct btf *kernel = read_kernel_types();

	if (!kernel)
		return fail_errno(err, errno, "cannot read " KERNEL_TYPES);

	AUTO(btf__free_slot) struct btf *copy = must_alloc(btf__new_empty());
	AUTO_FREE int *copied = xcalloc(btf__type_cnt(kernel), sizeof(*copied));
	int result = copy_structs(&(struct extract){ kernel, copy, copied }, program);
	__u32 size;

	if (result >= 0) {
		const void *data = btf__raw_data(copy, &size);

		result = data ? file_write_fd(fd, data, size) : -ENOMEM;
	}
	return result < 0 ? fail_errno(err, -result, "cannot extract the kernel's types") : 0;
}
