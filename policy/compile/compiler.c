#include "policy/compile/compiler.h"

#include <fcntl.h>
#include <sys/param.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/host/glob.h"

struct claim *claim_new(struct compiler *compiler, const struct statement *statement,
			enum right right, struct resolution *target)
{
	struct claim *claim = xcalloc(1, sizeof(*claim));

	*claim = (struct claim){
		.path = xstrdup(target->path),
		.right = right,
		.statement = statement,
		.target = *target,
		.directory = target->error || S_ISDIR(target->status.st_mode),
		.order = compiler->claims.count,
	};
	if (statement) {
		claim->rule = compiler_rule_of(compiler, statement);
		claim->layer = statement->layer;
		claim->strength = statement->strength;
	}
	*target = (struct resolution){ 0 };
	VEC_PUSH(&compiler->claims, claim);
	return claim;
}

void claim_free(struct claim *claim)
{
	resolution_clear(&claim->target);
	free(claim->path);
	free(claim);
}

void claim_place(struct compiler *compiler, struct claim *claim)
{
	struct node *node = tree_insert(&compiler->tree, claim->path);

	claim->beaten = node->value;
	node->value = claim;
}

struct claim *claim_at(const struct compiler *compiler, const char *path)
{
	return tree_inherited(tree_descend(compiler->tree, path));
}

const char *claim_substitute(const struct claim *claim)
{
	return right_is_visible(claim->right) && strcmp(claim->path, claim->target.path) != 0
		       ? claim->target.path
		       : NULL;
}

char *claim_backing(const struct claim *claim, const char *path)
{
	return path_join(claim->target.path, path_below(path, claim->path));
}

struct resolution compiler_resolve(const struct compiler *compiler, const char *path)
{
	return resolve_path(path, compiler->survey);
}

bool compiler_exists(const struct compiler *compiler, const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

	return !target.error;
}

/* The folder in which a written path starts, or NULL. Moves *rest past its name. */
static char *start_of(const struct compiler *compiler, const char **rest)
{
	const char *written = *rest, *home = compiler->policy->home;
	size_t length = strcspn(written, "/");
	AUTO_FREE char *name = xstrndup(written, length);
	const char *value = name[0] == '$' ? getenv(name + 1) : name[0] == '~' ? home : "/";

	*rest = written + length + !!written[length];
	for (enum limen_dir dir = DIR_CONFIG; name[0] == '~' && dir <= DIR_CACHE; dir++) {
		if (path_within(*rest, dirs_bases[dir].fallback)) {
			*rest = path_below(*rest, dirs_bases[dir].fallback);
			return dirs_base(dir, home);
		}
	}
	return value && value[0] == '/' ? xstrdup(value) : NULL;
}

struct strings compiler_expand(const struct compiler *compiler, const char *written)
{
	AUTO_FREE char *start = start_of(compiler, &written);
	const char *pattern = glob_find_wildcard(written);
	struct strings paths = { 0 };

	if (!start)
		return paths;

	AUTO_FREE char *literal =
		xstrndup(written, pattern ? (size_t)(pattern - written) : SIZE_MAX);
	AUTO_FREE char *base = path_join(start, literal);

	if (!pattern) {
		strings_add(&paths, base);
		return paths;
	}

	AUTO_RESOLUTION struct resolution folder = compiler_resolve(compiler, base);
	struct glob_search search = { .glob = glob_compile(pattern), .base = TAKE(folder.path) };

	glob_walk(&search, 1);
	VEC_EACH(path, &search.matches)
		strings_addf(&paths, "%s%s%s", base, text_ends_with(base, "/") ? "" : "/",
			     path_below(*path, search.base));
	glob_search_clear(&search);
	return paths;
}

static int read_text(const struct compiler *compiler, const char *path, size_t limit, char **ret)
{
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	AUTO_FREE char *text = NULL;
	size_t size;

	if (target.error || compiler_suspect_link(compiler, &target))
		return target.error ?: ELOOP;
	if (!S_ISREG(target.status.st_mode))
		return S_ISFIFO(target.status.st_mode) ? ESPIPE : ENOENT;

	AUTO_CLOSE int fd = open(target.path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return errno;

	int r = file_read_fd(fd, limit, &text, &size);

	if (r < 0 || strlen(text) != size)
		return r < 0 ? -r : EILSEQ;
	*ret = TAKE(text);
	return 0;
}

char *compiler_read(const struct compiler *compiler, const char *path, size_t limit, int *error)
{
	char *text = NULL;
	int r = read_text(compiler, path, limit, &text);

	if (error)
		*error = r;
	return text;
}

const struct link *compiler_suspect_link(const struct compiler *compiler,
					 const struct resolution *resolution)
{
	VEC_EACH(link, &resolution->links)
		if (tree_inherited(tree_descend(compiler->writable, link->path)))
			return link;
	return NULL;
}

bool compiler_will_create(const struct compiler *compiler, const char *path)
{
	VEC_EACH(directory, &compiler->plan->directories)
		if (path_within(*directory, path))
			return true;
	return false;
}

unsigned compiler_rule_of(const struct compiler *compiler, const struct statement *statement)
{
	return (unsigned)(statement - compiler->policy->statements.items);
}

static unsigned add_rule(struct plan *plan, struct rule rule, const struct source *source)
{
	rule.source = source ? source_copy(source)
			     : source_make(SOURCE_PROFILE, plan_setting(plan, D_PROFILE), 0);
	VEC_PUSH(&plan->rules, rule);
	return (unsigned)plan->rules.count - 1;
}

unsigned compiler_add_rule(struct compiler *compiler, enum directive_id id, const char *operand,
			   const struct source *source)
{
	AUTO_FREE char *shown = path_abbreviate(operand, compiler->plan->home);
	struct rule rule = { .directive = id,
			     .operand = xstrdup(operand),
			     .text = xasprintf("%s %s", directives[id].name, shown) };

	return add_rule(compiler->plan, rule, source);
}

unsigned compiler_add_frame_rule(struct compiler *compiler, const char *text)
{
	struct rule rule = { .directive = D_NONE, .operand = xstrdup(""), .text = xstrdup(text) };

	return add_rule(compiler->plan, rule, NULL);
}

void compiler_warn(struct compiler *compiler, unsigned rule, const char *format, ...)
{
	const struct rule *about = &compiler->plan->rules.items[rule];
	AUTO_FREE char *message = FORMAT_ARGUMENTS(format);
	AUTO_FREE char *line = xasprintf("%s: '%s' %s", about->source.text, about->text, message);
	AUTO_FREE char *safe = text_escape(line);

	strings_add(&compiler->plan->warnings, safe);
}

void compiler_note(struct compiler *compiler, enum setup_fate fate, const char *option,
		   const char *format, ...)
{
	VEC_PUSH(&compiler->plan->setup, { fate, FORMAT_ARGUMENTS(format), xstrdup(option) });
}

char *compiler_path_option(const struct compiler *compiler, enum directive_id id, const char *path)
{
	const char *rest = path_below(path, compiler->policy->home);
	bool brief = rest && rest[0];
	AUTO_FREE char *word = text_shell_word(brief ? rest : path);

	return xasprintf("--%s %s%s", directives[id].name, brief ? "~/" : "", word);
}

char *compiler_split_glob(const struct compiler *compiler, const char *path, const char **pattern)
{
	const struct policy *policy = compiler->policy;
	const char *starts[] = { policy->home, policy->project, policy->cwd };
	const char *rest = path;

	/* Nobody typed these, so a bracket in them is only a bracket. */
	ARRAY_EACH(start, starts)
		rest = MAX(rest, path_below(path, *start) ?: path);
	VEC_EACH(outer, &policy->outer_projects) {
		rest = MAX(rest, path_below(path, outer->folder) ?: path);
		rest = MAX(rest, path_below(path, outer->twin ?: outer->folder) ?: path);
	}
	*pattern = glob_find_wildcard(rest) ?: strchr(path, '\0');
	return xstrndup(path, (size_t)(*pattern - path));
}
