/* The programs that limen itself runs, outside any sandbox. They never come from PATH, which may
 * name a folder that a run can write, such as a project's .venv/bin. */
#pragma once

/* The first executable of that name in PROGRAM_PATH, which the build sets; else NULL. The caller
 * frees. */
char *program_find(const char *name);

/* The same for any list of folders. As in a shell, one that cannot be searched is passed over. */
char *program_search(const char *folders, const char *name);

/* folder/name if that is an executable file, else NULL. The caller frees. */
char *program_in(const char *folder, const char *name);
