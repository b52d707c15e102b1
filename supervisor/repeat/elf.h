/* What an executable's headers say about how it is loaded. The file is the sandbox's to choose. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct elf_facts {
	bool narrow; /* 32-bit; nothing else is then filled in */
	bool go;     /* makes its own system calls, even if it is linked dynamically */
	char interpreter[PATH_MAX]; /* empty for a static program */
};

/* path is as the sandbox with this root names it. False if it is no ELF file. */
bool elf_inspect(int root, const char *path, struct elf_facts *ret);
