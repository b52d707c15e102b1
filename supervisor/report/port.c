#include "supervisor/report/port.h"

#include <ctype.h>
#include <string.h>

#define UNCLEAR (-1)

/* Keeps the cost of a report linear. */
#define MOST_PROGRAMS 4096

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c == '-' || c == '.' || c == '_';
}

static bool follows(const char *word, const char *at, const char *text)
{
	size_t length = strlen(text);

	return (size_t)(at - word) >= length && strncasecmp(at - length, text, length) == 0;
}

/* Of the host name that lies in word between start and end. */
static int port_at(const char *word, const char *start, const char *end)
{
	static const struct {
		const char *prefix;
		int port;
	} schemes[] = {
		{ "http://", 80 }, { "https://", 443 }, { "ws://", 80 }, { "wss://", 443 }
	};

	if ((*end == ':' || (*end == '/' && follows(word, start, "/dev/tcp/"))) &&
	    isdigit((unsigned char)end[1])) {
		char *rest;
		unsigned long port = strtoul(end + 1, &rest, 10);
		/* scp and git take what follows user@host: for a path. */
		bool is_path = follows(word, start, "@") && !strstr(word, "://");

		return port > 0 && port <= UINT16_MAX && !is_in_name(*rest) && !is_path ? (int)port
											: UNCLEAR;
	}
	ARRAY_EACH(scheme, schemes)
		if (follows(word, start, scheme->prefix) && (!*end || strchr("/?#\"' ", *end)))
			return scheme->port;
	return UNCLEAR;
}

/* 0 stands for no mention. */
static int agree(int a, int b)
{
	return !a || !b || a == b ? a ?: b : UNCLEAR;
}

static int port_named_by(const struct record_program *program, const char *host)
{
	size_t length = strlen(host);
	int port = 0;

	VEC_EACH(word, &program->argv)
		for (const char *at = *word; (at = strcasestr(at, host)); at += length)
			if ((at == *word || !is_in_name(at[-1])) && !is_in_name(at[length]))
				port = agree(port, port_at(*word, at, at + length));
	return port;
}

unsigned port_wanted(const struct record *record, const struct record_access *access)
{
	const struct record_program *first = record_program(record, access->program);

	if (access->op != OP_RESOLVE || access->verdict != VERDICT_DENIED || !first->id)
		return 0;

	const struct record_program *end = record->programs.items + record->programs.count;
	int port = port_named_by(first, access->target);
	size_t naming = 1;

	if (port <= 0 || (access->count > 1 && end - first > MOST_PROGRAMS))
		return 0;
	for (const struct record_program *next = first + 1; access->count > 1 && next < end;
	     next++) {
		int own = strcmp(next->exe, first->exe) ? 0 : port_named_by(next, access->target);

		naming += own && next->command != first->command;
		port = agree(port, own);
	}
	/* Otherwise some command had the name from elsewhere. */
	return port > 0 && naming >= access->commands.count ? (unsigned)port : 0;
}
