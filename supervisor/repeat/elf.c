#include "supervisor/repeat/elf.h"

#include <elf.h>
#include <string.h>

#include "common/base/folder.h"

#define MOST_SEGMENTS 64

static bool is_go_note(int fd, const Elf64_Phdr *segment)
{
	char name[3];

	return pread(fd, name, sizeof(name), (off_t)(segment->p_offset + sizeof(Elf64_Nhdr))) ==
		       sizeof(name) &&
	       memcmp(name, "Go", sizeof(name)) == 0;
}

bool elf_inspect(int root, const char *path, struct elf_facts *ret)
{
	AUTO_CLOSE int fd = folder_open(root, path + 1, O_RDONLY);
	Elf64_Phdr segments[MOST_SEGMENTS];
	Elf64_Ehdr header;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	*ret = (struct elf_facts){ .narrow = header.e_ident[EI_CLASS] != ELFCLASS64 };
	if (ret->narrow)
		return true;

	ssize_t size = pread(fd, segments, sizeof(segments), (off_t)header.e_phoff);

	for (int i = 0; i < header.e_phnum && i < size / (ssize_t)sizeof(*segments); i++) {
		if (segments[i].p_type == PT_NOTE)
			ret->go |= is_go_note(fd, &segments[i]);
		if (segments[i].p_type == PT_INTERP &&
		    pread(fd, ret->interpreter, PATH_MAX - 1, (off_t)segments[i].p_offset) < 0)
			return false;
	}
	return true;
}
