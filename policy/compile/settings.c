/* The user's settings files hold tokens beside what decides a build's result. So the sandbox gets
 * copies with the keys that catalogue/settings lists, and the variables likewise. A file that a run
 * could have written can lead to nothing but certificates. */
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/carried.h"
#include "policy/compile/credentials.h"
#include "policy/compile/settings_filter.h"
#include "policy/compile/settings_table.h"
#include "policy/data/shipped.h"
#include "policy/language/words.h"

#define COPIES INSIDE_DIR "/settings"

enum {
	MOST_FILE_BYTES = 1 << 20,
	MOST_NAMES = 6,		/* in one line */
	MOST_CERTIFICATES = 16, /* settings that name some */
};

struct carrier {
	struct compiler *compiler;
	const struct tool *tool;
	bool in_use; /* else only the files in installations are looked at, to cover them */
	struct strings places; /* see carry_stores() */
	struct strings named;  /* the variables in carried values */
	int certificates;

	/* Of the file at hand. */
	bool trusted, has_credential;
	bool moved; /* by a variable, so it may be a known secret under another name */
	struct strings carried, withheld;
};

static void list_once(struct strings *names, const char *name)
{
	if (names->count <= MOST_NAMES && !strings_has(names, name))
		strings_add(names, name);
}

static char *join_names(const struct strings *names)
{
	char *text = xstrdup("");

	for (size_t i = 0; i < names->count; i++) {
		AUTO_FREE char *start = text;

		text = i == MOST_NAMES
			       ? xasprintf("%s and more", start)
			       : xasprintf("%s%s%.100s", start, i ? ", " : "", names->items[i]);
	}
	return text;
}

/* Acts on a value that names a file or folder. */
static void follow_value(struct carrier *carrier, enum settings_row list, const char *key,
			 const char *value)
{
	bool quoted = value[0] && strchr("\"'", value[0]) && value[1];
	AUTO_FREE char *bare = xstrndup(value + quoted, strlen(value) - (quoted ? 2 : 0));
	AUTO_FREE char *path = words_expand_home(bare, carrier->compiler->policy->home);

	if (path[0] != '/' || !carrier->in_use)
		return;
	if (list == KEY_CERTIFICATE && carrier->certificates++ < MOST_CERTIFICATES)
		carry_certificates(carrier->compiler, path);
	if (list == KEY_STORE && carrier->trusted) {
		strings_add(&carrier->places, key);
		strings_add(&carrier->places, path);
	}
}

/* As in registry=${MIRROR}, or Maven's ${env.MIRROR}. */
static void list_variables(struct strings *names, const char *value)
{
	while ((value = strstr(value, "${"))) {
		value += strlen(text_starts_with(value, "${env.") ? "${env." : "${");

		AUTO_FREE char *name = xstrndup(value, strcspn(value, "}:-?$"));

		if (getenv(name) && strcmp(name, "HOME") != 0)
			list_once(names, name);
	}
}

static bool is_idle(const struct carrier *carrier, enum settings_row list)
{
	return list == KEY_IDLE ||
	       (list == KEY_PROXY && carrier->compiler->plan->net.mode != NETWORK_ON);
}

static char *decide(void *context, const char *key, const char *value)
{
	struct carrier *carrier = context;
	enum settings_row list = tool_classify(carrier->tool, key, true);
	AUTO_FREE char *name = credentials_strip_urls(key);
	AUTO_FREE char *clean = credentials_strip_urls(value);
	bool stripped = strcmp(clean, value) != 0;

	if (strcmp(name, key) != 0 || credential_is_assigned(clean))
		list = KEY_CREDENTIAL;
	carrier->has_credential |= stripped || list == KEY_CREDENTIAL;
	if (is_idle(carrier, list))
		return NULL;
	if (list >= KEY_CREDENTIAL) {
		list_once(&carrier->withheld, name);
		return NULL;
	}

	AUTO_FREE char *login = xasprintf("the login in %s", name);

	if (stripped)
		list_once(&carrier->withheld, login);
	list_once(&carrier->carried, name);
	list_variables(&carrier->named, clean);
	follow_value(carrier, list, key, clean);
	return TAKE(clean);
}

static bool knows(void *context, const char *key)
{
	const struct carrier *carrier = context;

	return tool_classify(carrier->tool, key, true) < KEY_CREDENTIAL;
}

/* The copy to show, or NULL if there is nothing to go by. */
static char *filter_file(struct carrier *carrier, const char *path)
{
	static const struct {
		int error;
		const char *text;
	} reasons[] = { { EFBIG, "is larger than 1 MiB" },
			{ EILSEQ, "is not UTF-8 text" },
			{ ESPIPE, "is a pipe" },
			{ ELOOP, "lies behind a link that a sandbox could have made" } };
	int error;
	unsigned odd_line;
	AUTO_FREE char *text = compiler_read(carrier->compiler, path, MOST_FILE_BYTES, &error);

	strings_clear(&carrier->carried);
	strings_clear(&carrier->withheld);
	carrier->has_credential = false;
	ARRAY_EACH(reason, reasons)
		if (reason->error == error)
			strings_addf(&carrier->withheld, "all, since it %s", reason->text);
	if (!text)
		return NULL;

	char *copy = settings_filter(carrier->tool->format, text,
				     (struct settings_judge){ decide, carrier, knows }, &odd_line);

	if (odd_line && strpbrk(text, "=:<"))
		strings_addf(&carrier->withheld, "what limen cannot read at line %u", odd_line);
	return copy;
}

static void note_file(const struct carrier *carrier, const char *path, const char *grant)
{
	struct compiler *compiler = carrier->compiler;
	AUTO_FREE char *brief = path_abbreviate(path, compiler->policy->home);
	AUTO_FREE char *carried = join_names(&carrier->carried);
	AUTO_FREE char *withheld = join_names(&carrier->withheld);
	AUTO_FREE char *hide = compiler_path_option(compiler, D_HIDE, path);
	AUTO_FREE char *show = compiler_path_option(compiler, D_RO, grant);

	if (*carried)
		compiler_note(compiler, SETUP_CARRIED, hide, "%s: %s", brief, carried);
	if (*withheld)
		compiler_note(compiler, SETUP_MISSED, show, "%s: %s", brief, withheld);
}

static void link_kept(struct compiler *compiler, const struct tool *tool, const char *folder)
{
	VEC_EACH(name, &tool->rows[ROW_KEPT]) {
		bool is_folder = text_ends_with(*name, "/");
		AUTO_FREE char *relative = xasprintf("cache/%s/%.*s", tool->name,
						     (int)strlen(*name) - is_folder, *name);
		AUTO_FREE char *kept = carried_state_path(compiler, relative, is_folder);
		AUTO_FREE char *link = path_join(folder, path_name(relative));
		AUTO_FREE char *target = path_join(INSIDE_STATE, relative);

		if (kept)
			carry_file(compiler, MOUNT_SYMLINK, link, target);
	}
}

/* A copy that lies apart leaves the file's own place empty, so a look there still stands out. */
static void carry_apart(struct carrier *carrier, enum mount_kind kind, const char *path,
			const char *text)
{
	struct compiler *compiler = carrier->compiler;
	const char *variable = carrier->tool->rows[ROW_VIA].items[0];
	bool names_folder = text_ends_with(variable, "_HOME");
	AUTO_FREE char *folder = path_join(COPIES, carrier->tool->name);
	AUTO_FREE char *copy = path_join(folder, path_name(path));
	/* What the tool saved inside while there was nothing to carry; see catalogue/redirects. */
	AUTO_FREE char *own = path_name(path)[0] == '.'
				      ? carried_state_path(compiler, path_name(path), false)
				      : NULL;
	AUTO_FREE char *saved = own ? compiler_read(compiler, own, MOST_FILE_BYTES, NULL) : NULL;

	carry_file(compiler, kind, copy, text);
	if (saved && kind == MOUNT_FILE)
		carry_file(compiler, kind, copy, saved);
	carry_variable(compiler, variable, names_folder ? folder : copy, ABOVE_MODULES);
}

static bool is_shared_here(const struct carrier *carrier)
{
	const struct policy *policy = carrier->compiler->policy;

	VEC_EACH(program, &carrier->tool->rows[ROW_SHARED]) {
		AUTO_FREE char *lock = xasprintf("%s/%s.lock", policy->project, *program);

		if (strcmp(path_name(policy->command.items[0]), *program) == 0 ||
		    !access(lock, F_OK))
			return true;
	}
	return false;
}

/* Such a file is masked unless a copy covers it. */
static bool is_known_secret(const struct compiler *compiler, const char *path)
{
	AUTO_FREE char *brief = path_abbreviate(path, compiler->policy->home);
	AUTO_FREE char *row = xasprintf("\n%s\t", brief);

	return strstr(shipped_text("catalogue", "secrets"), row);
}

/* Under `home read`, or in an installation, the real file would show. */
static void cover(struct compiler *compiler, const char *path, const char *real, const char *copy)
{
	claims_replace_file(compiler, path, copy);

	struct claim *claim = claim_at(compiler, real);

	if (claim->data)
		claim->rule = compiler_add_rule(compiler, D_RO, path, IN_MODULE(SETTINGS_MODULE));
}

/* Returns whether the tool inside finds anything by way of this file. */
static bool carry_settings_file(struct carrier *carrier, const char *path, bool in_installation)
{
	struct compiler *compiler = carrier->compiler;
	AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);
	const struct claim *now = claim_at(compiler, target.path);
	const struct statement *rule = now->statement;
	bool shown = compiler_shows(compiler, target.path);
	bool apart = carrier->tool->rows[ROW_VIA].count;
	bool linked = !target.links.count || compiler_shows(compiler, target.links.items[0].path);
	bool granted = shown && rule && rule->id != D_HOME && rule->origin != ORIGIN_SHIPPED_MODULE;

	if (target.error || now->right == RIGHT_MASKED || now->data || (in_installation && !shown))
		return false;
	if (shown && strcmp(now->path, target.path) == 0 && rule) {
		if (apart)
			carry_apart(carrier, MOUNT_SYMLINK, path, target.path);
		return true;
	}
	if (granted && !apart && !is_known_secret(compiler, path) && linked)
		return true;
	carrier->trusted = !tree_inherited(tree_descend(compiler->writable, target.path));

	AUTO_FREE char *copy = filter_file(carrier, path);
	bool in_place = !apart || is_shared_here(carrier);

	/* A file that shows whole and holds no credential is best left as it is. */
	if (shown && linked && !apart && !carrier->has_credential &&
	    !is_known_secret(compiler, path))
		return true;
	note_file(carrier, path, compiler_suspect_link(compiler, &target) ? target.path : path);
	if (!copy || !(*copy || carrier->has_credential))
		return false;
	if (apart && *copy)
		carry_apart(carrier, MOUNT_FILE, path, copy);
	if (!*copy && strcmp(carrier->tool->format, "xml") == 0) {
		free(copy);
		copy = xstrdup("<settings/>\n");
	}
	if (in_place && shown && (!granted || is_known_secret(compiler, path)))
		cover(compiler, path, target.path, copy);
	if (!in_place && shown && !granted && !carrier->moved && !is_known_secret(compiler, path))
		cover(compiler, path, target.path, "");
	if (in_place)
		carry_file(compiler, MOUNT_FILE, path, copy);
	return true;
}

static void carry_file_row(struct carrier *carrier, const char *row)
{
	struct compiler *compiler = carrier->compiler;
	AUTO_FREE char *words = xstrdup(row);
	char *rest = words;

	for (size_t i = 0; row[0] == '*' && i < compiler->installations.count; i++) {
		AUTO_FREE char *path =
			path_join(compiler->installations.items[i], row + strlen("*/"));

		carry_settings_file(carrier, path, true);
	}
	for (const char *word; row[0] != '*' && carrier->in_use && (word = strsep(&rest, " "));) {
		AUTO(strings_clear) struct strings paths = compiler_expand(compiler, word);
		AUTO_FREE char *variable = xstrndup(word + 1, strcspn(word + 1, "/"));

		if (!paths.count)
			continue;
		carrier->moved = word[0] == '$';
		if (carry_settings_file(carrier, paths.items[0], false) && carrier->moved &&
		    !carrier->tool->rows[ROW_VIA].count)
			carry_variable(compiler, variable, getenv(variable), BELOW_MODULES);
		return;
	}
}

static void carry_files(struct carrier *carrier)
{
	struct compiler *compiler = carrier->compiler;
	AUTO_FREE char *folder = path_join(COPIES, carrier->tool->name);
	size_t before = compiler->files.count;

	VEC_EACH(row, &carrier->tool->rows[ROW_FILE])
		carry_file_row(carrier, *row);
	if (compiler->files.count > before)
		link_kept(compiler, carrier->tool, folder);
}

/* Such a variable is dealt with along with its file. */
static bool moves_file(const char *name)
{
	AUTO_FREE char *word = xasprintf("$%s", name);
	const char *at = strstr(shipped_text("catalogue", "settings"), word);

	return at && strchr(" /\n", at[strlen(word)]);
}

/* A tool sets many variables for its children, which are not the user's. */
static bool is_started_by(const struct tool *tool)
{
	VEC_EACH(name, &tool->keys->rows[ROW_PARENT])
		if (getenv(*name))
			return true;
	return false;
}

static void carry_setting_variable(struct carrier *carrier, const char *name, const char *key,
				   const char *value)
{
	struct compiler *compiler = carrier->compiler;
	enum settings_row list = tool_classify(carrier->tool, key, key != name);

	if ((list == KEY_UNKNOWN && (key == name || moves_file(name))) || is_idle(carrier, list) ||
	    variable_is_decided(compiler, name))
		return;

	AUTO_FREE char *word = text_shell_word(name);
	AUTO_FREE char *pass = xasprintf("--env %s", word);
	AUTO_FREE char *drop = xasprintf("--env-drop %s", word);
	AUTO_FREE char *addresses = credentials_strip_urls(value);
	AUTO_FREE char *clean = credentials_strip_options(addresses);
	bool all = policy_setting(compiler->policy, D_ENV_ALL)->value == SWITCH_ON;

	carrier->trusted = true;
	follow_value(carrier, list, key, clean);
	if (all)
		return;
	if (list >= KEY_CREDENTIAL)
		return compiler_note(compiler,
				     list == KEY_UNKNOWN && is_started_by(carrier->tool)
					     ? SETUP_WITHHELD
					     : SETUP_MISSED,
				     pass, "the variable %s", name);
	if (strcmp(clean, value) != 0)
		compiler_note(compiler, SETUP_MISSED, pass, "the login in the variable %s", name);
	compiler_note(compiler, SETUP_CARRIED, drop, "the variable %s", name);
	carry_variable(compiler, name, clean,
		       text_ends_with(name, "_OPTS") ? BESIDE_MODULES : BELOW_MODULES);
}

static void carry_variables(struct carrier *carrier)
{
	VEC_EACH(prefix, &carrier->tool->rows[ROW_PREFIX]) {
		size_t skip = strcmp(*prefix, "-") == 0 ? 0 : strlen(*prefix);

		for (char **entry = environ; *entry; entry++) {
			const char *equals = strchr(*entry, '=');

			if (!equals || strncasecmp(*entry, *prefix, skip) != 0)
				continue;

			AUTO_FREE char *name = xstrndup(*entry, (size_t)(equals - *entry));

			carry_setting_variable(carrier, name, name + skip, equals + 1);
		}
	}
}

static void note_if_absent(struct compiler *compiler, const char *name)
{
	AUTO_FREE char *word = text_shell_word(name);
	AUTO_FREE char *pass = xasprintf("--env %s", word);

	VEC_EACH(variable, &compiler->variables)
		if (strcmp(variable->name, name) == 0)
			return;
	if (!variable_is_decided(compiler, name) &&
	    policy_setting(compiler->policy, D_ENV_ALL)->value != SWITCH_ON)
		compiler_note(compiler, SETUP_MISSED, pass,
			      "the variable %s, which a settings file uses", name);
}

void claims_add_settings(struct compiler *compiler)
{
	AUTO(settings_table_clear) struct settings_table table = settings_table_load();
	struct carrier carrier = { .compiler = compiler,
				   .in_use = policy_uses(compiler->policy, SETTINGS_MODULE) };

	if (carrier.in_use) {
		carry_xdg_variables(compiler);
		carry_terminal(compiler);
	}
	VEC_EACH(tool, &table.tools) {
		carrier.tool = tool;
		carry_files(&carrier);
		if (carrier.in_use)
			carry_variables(&carrier);
	}
	if (carrier.in_use)
		carry_stores(compiler, &carrier.places);
	VEC_EACH(name, &carrier.named)
		note_if_absent(compiler, *name);
	strings_clear(&carrier.named);
	strings_clear(&carrier.places);
	strings_clear(&carrier.carried);
	strings_clear(&carrier.withheld);
}
