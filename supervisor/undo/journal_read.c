/* Reads a stored journal, which a kill or a full disk may have cut short. */
#include "supervisor/undo/journal.h"

#include <string.h>
#include <sys/file.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/json.h"
#include "common/base/path.h"

static bool read_state(json_t *json, struct file_state *state)
{
	json_int_t size, modified;
	int mode;

	if (json_unpack(json, "[iII]", &mode, &size, &modified) < 0)
		return false;
	*state = (struct file_state){ (mode_t)mode, size, modified };
	return true;
}

static bool read_entry(struct journal *journal, const json_t *line)
{
	struct journal_entry *entry = xcalloc(1, sizeof(*entry));

	entry->path = json_text_at(line, "path");
	entry->link = json_to_bytes(json_object_get(line, "link"));
	entry->copy = (unsigned)json_integer_value(json_object_get(line, "copy"));
	entry->inode = (uint64_t)json_integer_value(json_object_get(line, "inode"));
	if (entry->path[0] != '/' || !read_state(json_object_get(line, "before"), &entry->before) ||
	    (journal->ended && !read_state(json_object_get(line, "after"), &entry->after))) {
		journal_entry_free(entry);
		return false;
	}
	HASH_ADD_KEYPTR(hh, journal->entries, entry->path, strlen(entry->path), entry);
	return true;
}

static struct journal *read_journal(const char *folder, bool whole)
{
	AUTO_FREE char *path = path_join(folder, JOURNAL_LINES), *text = NULL;
	AUTO_FCLOSE FILE *in = fopen(path, "re");
	AUTO_JSON json_t *header = in ? json_loadf(in, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
	AUTO_FREE char *project = json_text_at(header, "project");
	AUTO_FREE char *git = json_to_bytes(json_object_get(header, "git"));
	struct stat status;
	size_t room = 0;

	if (json_integer_value(json_object_get(header, "format")) != 1 || project[0] != '/' ||
	    fstat(fileno(in), &status) < 0)
		return NULL;

	struct journal *journal = journal_new("/", path_name(folder), project, git,
					      json_string_value(json_object_get(header, "undoes")));

	free(journal->folder);
	journal->folder = xstrdup(folder);
	journal->ended = json_is_true(json_object_get(header, "ended"));
	journal->began_ns = json_integer_value(json_object_get(header, "began"));
	journal->ended_ns = timespec_ns(status.st_mtim);
	journal->bytes = (uint64_t)json_integer_value(json_object_get(header, "bytes"));
	journal->unsaved = (size_t)json_integer_value(json_object_get(header, "unsaved"));
	while (whole && getline(&text, &room, in) > 0) {
		AUTO_JSON json_t *line = json_loads(text, 0, NULL);

		if (text[0] != '\n' && !read_entry(journal, line))
			journal->error = EBADMSG;
	}
	return journal;
}

struct journal *journal_peek(const char *folder)
{
	return read_journal(folder, false);
}

int journal_open(const char *folder, struct journal **ret, struct error *err)
{
	AUTO_CLOSE int store = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (store < 0)
		return fail_errno(err, errno, "cannot open %s", folder);
	if (flock(store, LOCK_EX | LOCK_NB) < 0)
		return fail(err, EBUSY,
			    "%s is still running, or being undone; wait for that to end",
			    path_name(folder));

	struct journal *journal = read_journal(folder, true);

	if (!journal)
		return fail(err, EBADMSG, "%s/" JOURNAL_LINES " is damaged or from a newer limen",
			    folder);
	journal->store = take_fd(&store);
	*ret = journal;
	return 0;
}
