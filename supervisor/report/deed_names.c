#include "supervisor/report/deed_names.h"

#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"
#include "supervisor/report/deed.h"

#define PACKAGES "/node_modules/"
#define TEMPORARY "(temporary)"
#define NOT_IN_PACKAGE "*> "
#define FIRST_EPHEMERAL_PORT 32768
#define DEEPEST_SCRIPT 8

/* A script can start a child under another package's name, so those above it are named too. */
char *name_of_package(const struct record *record, command_id id)
{
	AUTO(strings_clear) struct strings names = { 0 };
	char *chain = xstrdup("");

	for (const struct record_command *command; (command = record_command(record, id));
	     id = command->parent)
		if (command->package)
			strings_add(&names, command->package);
	for (size_t i = 0; i < names.count && i < DEEPEST_SCRIPT; i++) {
		AUTO_FREE char *name =
			deed_escape(names.items[names.count - 1 - i], NOT_IN_PACKAGE);
		AUTO_FREE char *outer = chain;

		chain = xasprintf("%s%s%s", outer, i ? ">" : "", name);
	}
	return chain;
}

/* python3.11 and gcc-12 have a version, but base64 and bzip2 do not. */
static bool cut_version(char *name)
{
	size_t length = strlen(name), end = length;

	while (end && strchr("0123456789.", name[end - 1]))
		end--;
	if (end > 1 && name[end] && name[end - 1] == '-')
		name[end - 1] = '\0';
	else if (end && strchr(name + end, '.'))
		name[end] = '\0';
	return strlen(name) < length;
}

char *name_of_program(const char *exe)
{
	static const char *const systems[] = { "-linux-gnu-", "-linux-musl-", "-redhat-linux-" };
	static const char *const synonyms[][2] = {
		{ "dash", "sh" },	 { "nodejs", "node" },	  { "python3", "python" },
		{ "pip3", "pip" },	 { "mawk", "awk" },	  { "gawk", "awk" },
		{ "gmake", "make" },	 { "npm-cli.js", "npm" }, { "npx-cli.js", "npx" },
		{ "pnpm.cjs", "pnpm" },	 { "pnpm.mjs", "pnpm" },  { "yarn.js", "yarn" },
		{ "ld.bfd", "ld" },	 { "ld.gold", "ld" },	  { "ld.lld", "ld" },
		{ "lld", "ld" },	 { "mold", "ld" },	  { "cc1", "gcc" },
		{ "cc1plus", "g++" },	 { "collect2", "ld" },	  { "lto1", "ld" },
		{ "lto-wrapper", "ld" },
	};
	const char *base = path_name(exe);

	/* Which of its own tools Go starts depends on how warm its cache is. */
	if (strstr(exe, GO_TOOLS))
		return xstrdup("go");
	ARRAY_EACH(system, systems)
		for (const char *at; (at = strstr(base, *system)) && at[strlen(*system)];)
			base = at + strlen(*system);

	AUTO_FREE char *name = xstrdup(base[0] ? base : exe);

	while (cut_version(name))
		continue;
	ARRAY_EACH(pair, synonyms)
		if (strcmp(name, (*pair)[0]) == 0)
			return xstrdup((*pair)[1]);
	return deed_escape(name, "* ,");
}

const char *path_in_state(const struct record *record, const char *path)
{
	AUTO_FREE char *mark = xasprintf("/limen/%s/", record->agent);
	const char *found = strstr(path, mark);

	return found && !path_within(path, record->project) ? found + strlen(mark) : NULL;
}

/* Where a package lies among the others depends on the package manager, and on versions. */
static const char *in_last_package(const char *path)
{
	const char *last = NULL;

	for (; (path = strstr(path, PACKAGES)); path++)
		last = path;
	return last;
}

bool path_in_package(const struct record *record, const char *path, const char *chain)
{
	const char *last = in_last_package(path), *innermost = strrchr(chain, '>');

	if (!last || !path_within(path, record->project))
		return false;

	AUTO_FREE char *below = deed_escape(last + strlen(PACKAGES), NOT_IN_PACKAGE);

	return path_within(below, innermost ? innermost + 1 : chain);
}

/* A shape has a star for a temporary name. In a baseline, that would permit every name. */
static char *spell_shape(const char *shape, const char *last_name)
{
	AUTO_FREE char *copy = xstrdup(shape);
	char *text;
	size_t size;
	FILE *out = must_alloc(open_memstream(&text, &size));

	for (char *rest = copy, *name; (name = strsep(&rest, "/"));) {
		if (!rest && last_name)
			fputs(last_name, out);
		else
			fputs(strcmp(name, "*") == 0 ? TEMPORARY : name, out);
		fputs(rest ? "/" : "", out);
	}
	fclose(out);
	return must_alloc(text);
}

char *name_of_path(const struct shapes *shapes, const struct sighting *sighting)
{
	const struct record *record = sighting->record;
	struct record_access access = *sighting->access;
	const char *in_state = path_in_state(record, access.target),
		   *base = path_name(access.target);
	/* A star in a name must not become a wildcard, as those of a shape do. */
	const char *special = strchr(access.target, '*') ? "*" : "";

	if (in_state && access.level == LEVEL_NONE && !access.sensitive) {
		AUTO_FREE char *name = xasprintf("(state)/%s", in_state);

		return deed_escape(name, special);
	}
	if (sighting_is_temporary(sighting)) {
		bool nested = strchr(access.target + 1, '/') != strrchr(access.target, '/');
		AUTO_FREE char *name =
			deed_escape(shape_looks_random(base) ? TEMPORARY : base, "*");

		return xasprintf("/tmp/%s%s", nested ? "*/" : "", name);
	}
	/* The shape of an alert keeps its whole name. */
	if (special[0])
		access.level = LEVEL_ALERT;

	AUTO_FREE char *key = shapes_key(shapes, &access);
	const char *shape = shape_target(key), *package = in_last_package(shape);
	bool flattens =
		package && shape[0] == '.' && access.level == LEVEL_NONE && !access.sensitive;
	AUTO_FREE char *name = flattens ? xasprintf(".%s", package) : xstrdup(shape);
	AUTO_FREE char *spelled =
		special[0] ? TAKE(name) : spell_shape(name, access.sensitive ? base : NULL);

	return deed_escape(spelled, special);
}

char *name_of_area(char *path)
{
	/* The first that matches says how many slashes the area keeps. */
	static const struct {
		const char *start;
		int slashes;
	} depths[] = {
		{ "./node_modules/@", 4 },
		{ "./node_modules/", 3 },
		{ "./", 2 },
		{ "~/.local/", 4 },
		{ "~/.cache/", 3 },
		{ "~/.config/", 3 },
		{ "~/", 2 },
		{ "/tmp/", 2 },
		{ "", 3 },
	};
	AUTO_FREE char *whole = path;
	const char *end = whole;
	size_t row = 0;

	while (!text_starts_with(whole, depths[row].start))
		row++;
	for (int i = 0; i < depths[row].slashes; i++) {
		end = strchr(end, '/');
		if (!end++)
			return TAKE(whole);
	}
	return xasprintf("%.*s*", (int)(end - whole), whole);
}

static char *name_of_host(const char *host, const char *special)
{
	char *name = deed_escape(host, special);

	text_lower(name, strlen(name));
	return name;
}

char *name_of_peer(const struct shapes *shapes, const struct sighting *sighting)
{
	const struct record_access *access = sighting->access;
	const char *target = access->target, *port = strrchr(target, ':');

	if (target[0] == '/')
		return name_of_path(shapes, sighting);
	if (target[0] == '@')
		return deed_escape(target, "*");
	if (access->op == OP_RESOLVE || !port)
		return name_of_host(target, "* ,/:");

	bool local = text_starts_with(target, "127.0.0.1:") || text_starts_with(target, "[::1]:");
	bool ordinary = access->level == LEVEL_NONE;
	AUTO_FREE char *address = xstrndup(target, (size_t)(port - target));
	AUTO_FREE char *host = name_of_host(local ? "localhost" : access->name ?: address, "* ,/");
	long number = strtol(port + 1, NULL, 10);

	/* Each machine has a name server of its own. */
	if (ordinary && number == 53 && !access->name)
		return xstrdup("*:53");
	if (ordinary && (local || access->op == OP_LISTEN) && number >= FIRST_EPHEMERAL_PORT)
		return xasprintf("%s:*", host);
	return xasprintf("%s:%ld", host, number);
}
