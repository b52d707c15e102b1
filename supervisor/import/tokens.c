#include "supervisor/import/tokens.h"

#include <ctype.h>
#include <string.h>

#include "common/base/text.h"
#include "policy/compile/credentials.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME LOWER UPPER DIGITS "_-"
#define SEPARATORS " \t\r\n\"'`=:,;&?@()[]<>|\\"

#define SECRET_ENDS                                                                                \
	"token secret password passwd passphrase apikey authorization credential credentials "     \
	"cookie key pat pass pwd auth dsn sig signature bearer"
#define HARMLESS_ENDS                                                                              \
	"model region location level mode env profile project host port url uri endpoint options " \
	"editor shell lang format type version accept agent"
#define HARMLESS_VALUES "true false yes no on off allow ask deny none ollama lm-studio"
#define TAKE_P "mysql mysqldump mysqladmin mariadb sshpass" /* as -pPASSWORD */
#define FORBIDDING_LISTS "deny ask exclude excludeTools"
#define SERVER_TABLES "env environment set headers http_headers query_params"

enum {
	SHORTEST_SECRET = 6,
	LONGEST_PREFIX = 10,
	SHORTEST_PREFIXED = 20,
	SHORTEST_RANDOM = 32,
};

static bool any_word(const char *words, bool (*test)(const char *, const char *, size_t),
		     const char *text)
{
	for (size_t length; (length = strcspn(words, " ")); words += length + !!words[length])
		if (test(text, words, length))
			return true;
	return false;
}

static bool equals(const char *text, const char *word, size_t length)
{
	return strncasecmp(text, word, length) == 0 && !text[length];
}

/* A short word must stand apart, as in API_KEY and apiKey but not in monkey. */
static bool ends(const char *text, const char *word, size_t length)
{
	size_t size = strlen(text), at = size - length;

	return size >= length && strncasecmp(text + at, word, length) == 0 &&
	       (length > 4 || !at || !isalpha((unsigned char)text[at - 1]) ||
		(isupper((unsigned char)text[at]) && islower((unsigned char)text[at - 1])));
}

static bool names_secret(const char *name)
{
	return !name[strspn(name, NAME)] && any_word(SECRET_ENDS, ends, name);
}

/* Many services start theirs with a name of their own, as in lin_api_... and pplx-... */
static bool has_service_prefix(const char *word)
{
	const char *rest = word + strlen(word);

	while (rest > word && isalnum((unsigned char)rest[-1]))
		rest--;
	return rest > word && strspn(word, LOWER "_-") >= (size_t)(rest - word) &&
	       (size_t)(rest - word) <= LONGEST_PREFIX && strlen(rest) >= SHORTEST_RANDOM &&
	       strpbrk(rest, DIGITS);
}

static bool looks_like_token(const char *word, bool in_address)
{
	bool whole = !strchr(word, '/');

	if (text_starts_with(word, "hooks.slack.com/services/"))
		return true;
	for (size_t length; *word; word += length + !!word[length]) {
		AUTO_FREE char *part = xstrndup(word, length = strcspn(word, "/"));
		bool mixed = strpbrk(part, LOWER) && strpbrk(part, UPPER) && !strpbrk(part, "-_");

		if (credential_has_prefix(part) || (whole && has_service_prefix(part)))
			return true;
		if (length >= (in_address && mixed ? SHORTEST_PREFIXED : SHORTEST_RANDOM) &&
		    !part[strspn(part, NAME)] && strpbrk(part, DIGITS) && (in_address || mixed))
			return true;
	}
	return false;
}

/* What the word before says of the next one. */
enum lead {
	LEAD_NONE,
	LEAD_NAME,    /* TOKEN=x, or the header Token: x */
	LEAD_HEADER,  /* X-Api-Key:x, which needs no blank */
	LEAD_OPTION,  /* --token x, or Bearer x */
	LEAD_USER,    /* -u name:x */
	LEAD_DRIVER,  /* jdbc:oracle:thin:name/x@host */
	LEAD_SSHPASS, /* sshpass -p x */
};

static bool is_led(enum lead lead, const char *gap)
{
	/* An option may end its list, as in Codex's pattern=["gh", "--show-token"], decision=... */
	return (lead == LEAD_OPTION && !strpbrk(gap, "])")) ||
	       (lead == LEAD_HEADER && strpbrk(gap, "=:")) ||
	       (lead == LEAD_NAME && (strchr(gap, '=') || (strchr(gap, ':') && gap[1])));
}

static enum lead lead_of(const char *word, enum lead before, bool in_address)
{
	if (strcmp(word, "sshpass") == 0)
		return LEAD_SSHPASS;
	if (before == LEAD_SSHPASS && strcmp(word, "-p") == 0)
		return LEAD_OPTION;
	if (any_word("bearer basic", equals, word))
		return LEAD_OPTION;
	if (any_word("-u --user --proxy-user", equals, word))
		return LEAD_USER;
	if (any_word("thin oci", equals, word))
		return LEAD_DRIVER;
	if (in_address && strcmp(word, "code") == 0)
		return LEAD_NAME;
	if (!names_secret(word))
		return LEAD_NONE;
	if (word[0] == '-')
		return LEAD_OPTION;
	return isupper((unsigned char)word[0]) || strncmp(word, "x-", 2) == 0 ? LEAD_HEADER
									      : LEAD_NAME;
}

/* A variable, a pattern, a path or another option, where a secret could stand. */
static bool is_placeholder(const char *word)
{
	if (word[0] == '/')
		return strchr(word, '.') || !strpbrk(word, UPPER) || access(word, F_OK) == 0;
	if (word[0] == '-')
		return word[1] == '-' || !strpbrk(word, UPPER DIGITS) ||
		       strlen(word) < SHORTEST_SECRET;
	return strchr("${~.*", word[0]) || text_ends_with(word, "*");
}

/* A secret may hold separators. It ends with its quotes, or with the argument that it starts. */
static size_t value_length(const char *text, const char *gap, bool first, bool in_address)
{
	const char *last = gap[0] ? strchr(gap, '\0') - 1 : gap;

	if (*last == '"' || *last == '\'')
		return (size_t)(strchrnul(text, *last) - text);
	return first ? strlen(text) : strcspn(text, in_address ? SEPARATORS : " \t\r\n\"'`);|\\");
}

/* The length of the name and password at the start of an address's host, or 0. */
static size_t login_length(const char *text)
{
	size_t end = strcspn(text, "/ \t\r\n\"'");
	const char *colon = memchr(text, ':', end), *at = memrchr(text, '@', end);

	/* What follows the colon is no port, so it is a password with a slash. */
	if (!at && colon && text[0] != '[' && colon + 1 + strspn(colon + 1, DIGITS) < text + end) {
		end += strcspn(text + end, "@: \t\r\n\"'");
		at = text[end] == '@' ? text + end : NULL;
	}

	size_t length = at ? (size_t)(at - text) : 0;

	return (memchr(text, ':', length) || length >= SHORTEST_PREFIXED) &&
			       !memmem(text, length, ":$", 2)
		       ? length
		       : 0;
}

/* In a rule that forbids, what follows --password is a pattern, and the rule would stop matching.
 */
static char *scrub_text(const char *text, enum lead *lead, bool forbids)
{
	bool in_address = false, takes_p = false;
	char *result = NULL;
	size_t size;
	FILE *out = must_alloc(open_memstream(&result, &size));

	for (bool first = true; *text; first = false) {
		AUTO_FREE char *gap = xstrndup(text, strspn(text, SEPARATORS));

		fputs(gap, out);
		text += strlen(gap);
		in_address &= !strpbrk(gap, " \t\r\n\"'");
		if (gap[0] == ':' && text_starts_with(text, "//")) {
			size_t login = login_length(text + 2);

			fputs(login ? "//WITHHELD" : "//", out);
			text += 2 + login;
			in_address = true;
			continue;
		}

		AUTO_FREE char *word = xstrndup(text, strcspn(text, SEPARATORS));
		size_t length = strlen(word);
		bool led = !forbids && is_led(*lead, gap);
		bool scheme = led && any_word("bearer basic token", equals, word);
		size_t value = led && !scheme && !is_placeholder(word)
				       ? value_length(text, gap, first, in_address)
				       : 0;
		bool secret = value >= SHORTEST_SECRET ||
			      (*lead == LEAD_DRIVER && strchr(word, '/') && text[length] == '@') ||
			      looks_like_token(word, in_address && !strchr(gap, '@'));

		if (takes_p && !forbids && text_starts_with(word, "-p") && length > strlen("-p") &&
		    !is_placeholder(word + strlen("-p"))) {
			fputs("-p", out);
			secret = true;
		}
		takes_p |= any_word(TAKE_P, equals, word);
		fputs(secret ? "WITHHELD" : word, out);
		text += value >= SHORTEST_SECRET ? value : length;
		if (scheme || (*lead == LEAD_USER && text[0] == ':' && text[1] != '/'))
			*lead = LEAD_OPTION;
		else
			*lead = secret ? LEAD_NONE : lead_of(word, *lead, in_address);
	}
	fclose(out);
	return must_alloc(result);
}

char *tokens_remove_from_text(const char *text)
{
	return scrub_text(text, &(enum lead){ LEAD_NONE }, false);
}

/* $NAME, ${NAME}, {env:NAME}, {file:PATH}, or the name of a variable that is set. */
static bool is_reference(const char *value)
{
	value += text_starts_with(value, "Bearer ") ? strlen("Bearer ") : 0;
	if (text_starts_with(value, "{env:") || text_starts_with(value, "{file:"))
		return true;
	if (text_starts_with(value, "${"))
		return strcmp(value + 2 + strspn(value + 2, NAME), "}") == 0;
	return value[0] == '$' ? !value[1 + strspn(value + 1, UPPER DIGITS "_")] : !!getenv(value);
}

static bool is_secret(const char *parent, const char *name, const char *value)
{
	if (!value[0] || is_reference(value) || any_word(HARMLESS_VALUES, equals, value) ||
	    text_starts_with(value, "~/") || (value[0] == '/' && access(value, F_OK) == 0))
		return false;
	/* These hold the names of variables. */
	if (strcmp(name, "env_key") == 0 || strcmp(parent, "env_http_headers") == 0)
		return false;
	if (names_secret(name))
		return true;
	if (strcmp(name, "apiKeyHelper") == 0)
		return (text_starts_with(value, "echo ") || text_starts_with(value, "printf ")) &&
		       !strpbrk(value, "$`");
	return any_word(SERVER_TABLES, equals, parent) && value[strspn(value, DIGITS ".")] &&
	       (!any_word(HARMLESS_ENDS, ends, name) || strcasestr(name, "webhook"));
}

static bool scrub_string(json_t *string, enum lead *lead, bool forbids)
{
	const char *text = json_string_value(string);
	AUTO_FREE char *clean = scrub_text(text, lead, forbids);

	return strcmp(clean, text) != 0 && json_string_set(string, clean) == 0;
}

static void scrub(json_t *value, const char *path, const char *own, struct strings *keys)
{
	enum lead lead = LEAD_NONE;
	bool found = json_is_string(value) && scrub_string(value, &lead, false);
	const char *name;
	json_t *inner;
	void *next;
	size_t i;

	json_array_foreach(value, i, inner) {
		if (!json_is_string(inner))
			scrub(inner, path, own, keys);
		else
			found |=
				scrub_string(inner, &lead, any_word(FORBIDDING_LISTS, equals, own));
	}
	if (found)
		strings_add(keys, path);
	json_object_foreach_safe(value, next, name, inner)
	{
		AUTO_FREE char *key = xasprintf("%.200s%s%.200s", path, path[0] ? "." : "", name);

		if (json_is_string(inner) ? is_secret(own, name, json_string_value(inner))
					  : json_number_value(inner) > 1 && names_secret(name)) {
			strings_add(keys, key);
			json_object_del(value, name);
		} else {
			scrub(inner, key, name, keys);
		}
	}
}

void tokens_remove(json_t *settings, struct strings *keys)
{
	scrub(settings, "", "", keys);
}
