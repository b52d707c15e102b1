/* Decides whether a failed call was the policy's doing, from the error and the rules alone. */
#include <netinet/in.h>
#include <string.h>
#include <sys/un.h>

#include "shim/preload/rules.h"
#include "shim/preload/say.h"
#include "shim/preload/shim.h"

#define PATH_SIZE 512
#define REFUSED ": refused by the sandbox rule "

#pragma weak program_invocation_short_name /* for programs without a libc: see process.c */

struct failure {
	enum hint_use use;
	int error;
	const char *name;
	char path[PATH_SIZE];

	struct rule_row region, cover; /* cover is a hide or a secret, or has no kind */
	size_t region_length;
	const char *home, *project;
	bool routine, in_hidden_folder;
};

/* By text alone, since following links would take calls that the audit sees. */
static bool make_absolute(int dir_fd, const char *name, char path[PATH_SIZE])
{
	size_t length = name[0] == '/' ? 0 : base_ask_kernel(dir_fd, path);

	if ((name[0] != '/' && !length) || length + strlen(name) + 2 > PATH_SIZE)
		return false;
	length -= length == 1;
	for (size_t size; *(name += strspn(name, "/")); name += size) {
		size = strcspn(name, "/");
		length = path_step(path, length, name, size);
	}
	path[length] = '\0';
	return length > 0;
}

static bool is_region(enum hint_kind kind)
{
	return kind >= 'a';
}

static bool is_routine(const struct failure *failure, const struct rule_row *row, size_t matched)
{
	const char *program = row->field[HINT_RULE];

	if (program[0] && !rules_match_name(program, program_invocation_short_name))
		return false;
	if (row->kind == HINT_ROUTINE_LOOKUP)
		return failure->use == HINT_READ && !failure->path[matched];
	return row->kind == HINT_ROUTINE ||
	       (row->kind == HINT_ROUTINE_READ && failure->use == HINT_READ);
}

static void find_region(struct failure *failure)
{
	char *slash = strrchr(failure->path, '/');
	struct rule_row row = { 0 };
	bool more;

	while ((more = rules_next(&row)) && is_region(row.kind)) {
		size_t matched = rules_match_path(&row, failure->path);

		if (matched > failure->region_length) {
			failure->region = row;
			failure->region_length = matched;
		}
	}
	*slash = '\0';
	for (; more && row.kind == HINT_HIDE; more = rules_next(&row))
		if (rules_match_path(&row, failure->path) > failure->region_length)
			failure->in_hidden_folder = true;
	*slash = '/';
}

static void find_marks(struct failure *failure)
{
	/* A stand-in such as ~/.ssh lies exactly on its secret. */
	size_t longest = failure->region_length - (failure->region.kind == HINT_STAND_IN);

	for (struct rule_row row = failure->region; rules_next(&row);) {
		size_t matched = rules_match_path(&row, failure->path);

		if (row.kind == HINT_HOME) {
			failure->home = row.field[HINT_BASE];
		} else if (row.kind == HINT_PROJECT) {
			failure->project = row.field[HINT_BASE];
		} else if (row.kind != HINT_HIDE && row.kind != HINT_SECRET) {
			failure->routine |= matched && is_routine(failure, &row, matched);
		} else if (matched > longest) {
			failure->cover = row;
			longest = matched;
		}
	}
}

/* Whether the first length bytes of path are folder or lie above it. */
static bool leads_to(const char *path, size_t length, const char *folder)
{
	return strncmp(path, folder, length) == 0 && (folder[length] == '/' || !folder[length]);
}

/* Programs try many files that need not exist: dotfiles, and settings in each folder above the
 * project. A file is really wanted if it was asked for by name, or is an ordinary one. */
static bool is_wanted(const struct failure *failure)
{
	const char *path = failure->path;
	size_t home = strlen(failure->home), folder = (size_t)(strrchr(path, '/') - path);

	if (process_was_told(failure->name))
		return true;
	return strncmp(path, failure->home, home) == 0 && path[home] == '/' &&
	       !strstr(path + home, "/.") && !leads_to(path, folder, failure->project);
}

/* The rule behind the failure, or NULL. */
static const struct rule_row *blame(const struct failure *failure)
{
	const struct rule_row *region = &failure->region, *cover = &failure->cover;
	bool hidden = region->kind == HINT_HIDDEN, read_only = region->kind == HINT_READ_ONLY;

	switch (failure->error) {
	case EACCES:
		if (cover->kind)
			return cover;
		return hidden || (read_only && failure->use == HINT_CONNECT) ? region : NULL;
	case EROFS:
		return cover->kind ? cover : hidden || read_only ? region : NULL;
	case EBUSY:
		return read_only && !failure->path[failure->region_length] ? region : NULL;
	default:
		if (failure->in_hidden_folder && cover->kind == HINT_HIDE)
			return cover;
		if (failure->use == HINT_CONNECT)
			return hidden || region->kind == HINT_NO_SOCKETS ? region : NULL;
		if (region->kind == HINT_STAND_IN)
			return cover->kind == HINT_SECRET && failure->use == HINT_READ ? region
										       : NULL;
		if (!hidden || !(cover->kind || is_wanted(failure)))
			return NULL;
		return cover->kind == HINT_HIDE ? cover : region;
	}
}

static void explain(const struct failure *failure, const struct rule_row *rule)
{
	static const char *const leads[] = { "cannot read ", "cannot change ",
					     "cannot connect to " };
	struct hint hint = {
		.lead = leads[failure->use],
		.target = failure->path,
		.why = failure->error == ENOENT
			       ? ": if it exists, it is hidden by the sandbox rule "
			       : REFUSED,
		.rule = rule->field[HINT_RULE],
		.option = failure->use == HINT_CONNECT ? "--socket " HINT_TARGET
			  : failure->use == HINT_WRITE ? rule->field[HINT_WRITE_OPTION]
						       : rule->field[HINT_OPTION],
		.operand = failure->path,
	};
	size_t length = (size_t)(strrchr(failure->path, '/') - failure->path);
	char folder[PATH_SIZE];

	/* The file may be yet to be made, and then only its folder can be granted. */
	bool beneath = failure->path[rules_match_path(rule, failure->path)];

	hint.may_be_new = failure->use == HINT_WRITE && (beneath || rule == &failure->cover);
	if (hint.may_be_new && beneath && !leads_to(failure->path, length, failure->home)) {
		hint.may_be_new = false;
		memcpy(folder, failure->path, length);
		folder[length] = '\0';
		hint.operand = folder;
	}
	say_hint(&hint);
}

/* Apart, so that a run without hints never has this frame on its stack. */
__attribute__((noinline)) static bool examine(enum hint_use use, int dir_fd, const char *name,
					      int error, bool may_refresh)
{
	struct failure failure = {
		.use = use, .error = error, .name = name, .home = "", .project = ""
	};

	if (!make_absolute(dir_fd, name, failure.path))
		return false;
	find_region(&failure);

	enum hint_kind kind = failure.region.kind;

	/* A hidden folder that holds a grant can be entered, and there the rest seems missing. */
	if (!kind || (error == ENOENT && !failure.in_hidden_folder &&
		      (kind == HINT_OPEN || kind == HINT_READ_ONLY)))
		return false;
	find_marks(&failure);

	const struct rule_row *rule = blame(&failure);

	if (rule && !failure.routine && may_refresh && rules_refresh())
		return examine(use, dir_fd, name, error, false);
	if (rule && !failure.routine)
		explain(&failure, rule);
	return rule;
}

bool hint_path(enum hint_use use, int dir_fd, const char *name, int error)
{
	if (error == HINT_STRAY_WORKTREE && process_gives_hints() && strstr(name, "/worktrees/")) {
		say_hint(
			&(struct hint){ "cannot write ", name,
					": this worktree would vanish with the sandbox, so make it "
					"inside the project",
					"", "--rw and the folder that is to hold it", "", false });
		return true;
	}
	if (!process_gives_hints() ||
	    (error != ENOENT && error != EACCES && error != EROFS && error != EBUSY))
		return false;
	/* Walking a tree misses many names, and each folder's name would cost a call. */
	if (!name || !name[0] || (error == ENOENT && name[0] != '/' && dir_fd != AT_FDCWD))
		return false;
	return examine(use, dir_fd, name, error, true);
}

/* Finds the first row of either kind whose pattern matches. */
static bool find_named(struct rule_row *row, enum hint_kind quiet, enum hint_kind refusing,
		       const char *name)
{
	rules_refresh();
	while (rules_next(row))
		if ((row->kind == quiet || row->kind == refusing) &&
		    rules_match_name(row->field[HINT_PATTERN], name))
			return row->kind == refusing;
	return false;
}

/* The option for a name opens every port, unless the caller has said which one it wants. */
static void hint_lookup(const struct rule_row *row, const char *name, const char *service)
{
	static const char any_port[] = HINT_TARGET ":'*'";
	const char *option = row->field[HINT_OPTION], *wide = strstr(option, any_port);
	size_t digits = service ? strspn(service, "0123456789") : 0;
	char narrow[128] = "";

	if (wide && digits > 0 && digits <= 5 && !service[digits] && service[0] != '0' &&
	    strlen(option) + digits < sizeof(narrow)) {
		stpcpy(mempcpy(narrow, option, (size_t)(wide - option) + strlen(HINT_TARGET ":")),
		       service);
		option = narrow;
	}
	say_hint(&(struct hint){ "cannot look up ", name, REFUSED, row->field[HINT_RULE], option,
				 name, false });
}

void hint_name(const char *name, const char *service)
{
	struct rule_row row = { 0 };
	char folded[256] = "";
	size_t length = process_gives_hints() ? strlen(name) : 0;

	if (!length || length >= sizeof(folded))
		return;
	for (size_t i = 0; i < length - (name[length - 1] == '.'); i++)
		folded[i] = name[i] >= 'A' && name[i] <= 'Z' ? (char)(name[i] | ' ') : name[i];
	if (find_named(&row, HINT_NAME_QUIET, HINT_NAME_REFUSED, folded))
		hint_lookup(&row, folded, service);
}

static char *put_number(char *at, unsigned number)
{
	if (number >= 10)
		at = put_number(at, number / 10);
	*at++ = (char)('0' + number % 10);
	*at = '\0';
	return at;
}

/* ip is NULL for IPv6. The name behind one of limen's stand-in addresses is not known here. */
static void hint_endpoint(const uint8_t *ip, bool loopback, unsigned port, int error)
{
	char target[sizeof("255.255.255.255:65535")] = "HOST:", *end = target + strlen(target);
	struct rule_row row = { 0 };

	if (loopback) {
		end = stpcpy(target, "localhost:");
	} else if (ip && !(ip[0] == 198 && (ip[1] & 0xfe) == 18)) {
		end = target;
		for (int i = 0; i < 4; i++)
			end = stpcpy(put_number(end, ip[i]), i < 3 ? "." : ":");
	}
	put_number(end, port);

	/* Most refusals on loopback are of a server inside that has yet to start. */
	if (loopback && error == ECONNREFUSED && process_was_told(end - 1) &&
	    find_named(&row, HINT_HOST_PORT, HINT_LOOPBACK_REFUSED, end))
		say_hint(&(struct hint){
			"cannot connect to ", target,
			": if that server runs outside, it is refused by the sandbox rule ",
			row.field[HINT_RULE], row.field[HINT_OPTION], end, false });
	else if (!loopback && error == EACCES && find_named(&row, 0, HINT_ADDRESS_REFUSED, end))
		say_hint(&(struct hint){ "cannot connect to ", target, REFUSED,
					 row.field[HINT_RULE], row.field[HINT_OPTION], target,
					 false });
}

void hint_address(const void *address, size_t size, int error)
{
	union {
		struct sockaddr_un local;
		struct sockaddr_in four;
		struct sockaddr_in6 six;
		char terminated[sizeof(struct sockaddr_un) + 1];
	} copy = { .terminated = "" };

	/* After these errors the kernel has read the address, so we can. */
	if (!process_gives_hints() || (error != EACCES && error != ENOENT && error != ECONNREFUSED))
		return;
	memcpy(&copy, address, size < sizeof(copy.local) ? size : sizeof(copy.local));

	const uint8_t *ip = (const uint8_t *)&copy.four.sin_addr;
	unsigned port = __builtin_bswap16(copy.four.sin_port);

	if (copy.local.sun_family == AF_UNIX)
		hint_path(HINT_CONNECT, AT_FDCWD, copy.local.sun_path, error);
	else if (copy.local.sun_family == AF_INET)
		hint_endpoint(ip, ip[0] == 127, port, error);
	else if (copy.local.sun_family == AF_INET6)
		hint_endpoint(NULL, IN6_IS_ADDR_LOOPBACK(&copy.six.sin6_addr), port, error);
}
