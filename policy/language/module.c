#include "policy/language/module.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/path.h"
#include "policy/data/shipped.h"
#include "policy/host/dirs.h"
#include "policy/language/operand.h"

enum {
	MODULE_LIMIT = 500,
};

/* The modules that are being loaded, innermost first. */
struct chain {
	const char *name;
	const struct chain *user;
};

void modules_clear(struct modules *modules)
{
	strings_clear(&modules->settled);
}

static char *user_module_path(const struct modules *modules, const char *name)
{
	AUTO_FREE char *folder = dirs_path(DIR_CONFIG, modules->policy->home, "modules");

	return path_join(folder, name);
}

bool modules_is_users(const struct modules *modules, const char *name)
{
	AUTO_FREE char *path = user_module_path(modules, name);
	struct stat status;

	return modules->user_modules && lstat(path, &status) == 0;
}

bool modules_exists(const struct modules *modules, const char *name)
{
	return shipped_text("modules", name) || modules_is_users(modules, name);
}

void modules_list_folder(const char *folder, struct strings *names)
{
	AUTO_CLOSEDIR DIR *dir = opendir(folder);

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (operand_is_name(entry->d_name) && names->count < MODULE_LIMIT)
			strings_add(names, entry->d_name);
}

void modules_list(const struct modules *modules, struct strings *names)
{
	AUTO_FREE char *folder = user_module_path(modules, "");

	shipped_names("modules", names);
	if (modules->user_modules)
		modules_list_folder(folder, names);
}

static int reject_unknown(const struct modules *modules, const struct statement *statement,
			  struct error *err)
{
	AUTO(strings_clear) struct strings names = { 0 };
	struct suggestion nearest = { .typo = statement->operand };

	modules_list(modules, &names);
	VEC_EACH(name, &names)
		suggestion_offer(&nearest, *name);
	if (nearest.word)
		return fail(err, EINVAL, "%s: unknown module '%s'; did you mean '%s'?",
			    statement->source.text, nearest.typo, nearest.word);

	AUTO_FREE char *path = user_module_path(modules, nearest.typo);

	return fail(err, EINVAL, "%s: unknown module '%s'; you can write it as %s",
		    statement->source.text, nearest.typo, path);
}

/* The user's module of a name replaces the shipped one. */
static int read_module(struct modules *modules, const struct statement *use, struct layers *out,
		       struct error *err)
{
	AUTO_FREE char *path = user_module_path(modules, use->operand);
	struct reader reader = {
		.kind = SOURCE_MODULE,
		.name = use->operand,
		.home = modules->policy->home,
		.base = modules->base,
		.origin = ORIGIN_USER_MODULE,
		.strength = STRENGTH_EXPLICIT,
		.untrusted = use->untrusted,
	};
	AUTO_FREE char *folder = user_module_path(modules, "");
	bool any = modules->user_modules &&
		   (faccessat(AT_FDCWD, folder, F_OK, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT);
	int r = any ? layers_add_file(out, modules->policy, reader, path, err) : -ENOENT;

	if (r != -ENOENT)
		return r;
	if (!shipped_text("modules", use->operand))
		return reject_unknown(modules, use, err);

	struct statements list = { 0 };

	reader.origin = ORIGIN_SHIPPED_MODULE;
	r = layers_read_shipped(&list, &reader, "modules", use->operand, err);
	return layers_add(out, &list, err) ?: r;
}

static int expand_layer(struct modules *modules, const struct statements *layer,
			const struct chain *chain, struct layers *out, struct error *err);

static int use_module(struct modules *modules, const struct statement *use,
		      const struct chain *chain, struct layers *out, struct error *err)
{
	for (const struct chain *link = chain; link; link = link->user)
		if (strcmp(link->name, use->operand) == 0)
			return fail(err, ELOOP,
				    "%s: module '%s' uses '%s', which leads back to it; "
				    "remove one 'use' of the cycle",
				    use->source.text, chain->name, use->operand);
	if (strings_has(&modules->settled, use->operand))
		return 0;
	if (modules->settled.count >= MODULE_LIMIT)
		return fail(err, E2BIG, "%s: more than %d modules", use->source.text, MODULE_LIMIT);
	strings_add(&modules->settled, use->operand);
	strings_add(&modules->policy->modules, use->operand);

	AUTO(layers_clear) struct layers own = { 0 };
	struct chain link = { use->operand, chain };
	int r = read_module(modules, use, &own, err);

	if (r == 0 && own.count)
		r = expand_layer(modules, &own.items[0], &link, out, err);
	layers_insert(out, out->count, &own);
	return r;
}

static int by_name_then_directive(const void *a, const void *b)
{
	const struct statement *const *left = a, *const *right = b;

	return strcmp((*left)->operand, (*right)->operand) ?: (int)(*left)->id - (int)(*right)->id;
}

/* Appends the modules that a layer uses, by name, so that the order of its lines cannot matter. */
static int expand_layer(struct modules *modules, const struct statements *layer,
			const struct chain *chain, struct layers *out, struct error *err)
{
	AUTO_FREE const struct statement **named = xcalloc(layer->count, sizeof(*named));
	size_t count = 0;
	int r = 0;

	VEC_EACH(statement, layer)
		if (statement->id == D_USE || statement->id == D_DROP)
			named[count++] = statement;
	qsort(named, count, sizeof(*named), by_name_then_directive);

	for (size_t i = 0; i < count; i++) {
		if (named[i]->id != D_DROP)
			continue;
		if (i > 0 && named[i - 1]->id == D_USE &&
		    strcmp(named[i - 1]->operand, named[i]->operand) == 0)
			r = statement_conflict(named[i - 1], named[i], err);
		else if (!modules_exists(modules, named[i]->operand))
			r = reject_unknown(modules, named[i], err);
		else if (!strings_has(&modules->settled, named[i]->operand))
			strings_add(&modules->settled, named[i]->operand);
	}
	for (size_t i = 0; i < count && r != -E2BIG; i++)
		if (named[i]->id == D_USE)
			r = use_module(modules, named[i], chain, out, err) ?: r;
	return r;
}

int modules_expand(struct modules *modules, struct layers *layers, struct error *err)
{
	int r = 0;

	for (size_t i = layers->count; i-- > 0;) {
		AUTO(layers_clear) struct layers used = { 0 };

		r = expand_layer(modules, &layers->items[i], NULL, &used, err) ?: r;
		layers_insert(layers, i, &used);
	}
	return r;
}
