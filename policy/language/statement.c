#include "policy/language/statement.h"

static void statement_clear(struct statement *statement)
{
	free(statement->operand);
	free(statement->written);
	source_clear(&statement->source);
	strings_clear(&statement->words);
}

char *reader_source(const struct reader *reader, unsigned line)
{
	AUTO(source_clear) struct source source = source_make(reader->kind, reader->name, line);

	return TAKE(source.text);
}

int statements_add(struct statements *list, const struct reader *reader, unsigned line,
		   enum directive_id id, const char *operand, const char *written,
		   struct error *err)
{
	const struct directive *directive = &directives[id];
	struct statement statement = {
		.id = id,
		.operand = xstrdup(operand),
		.written = xstrdup(written),
		.source = source_make(reader->kind, reader->name, line),
		.origin = reader->origin,
		.strength = reader->strength,
		.untrusted = reader->untrusted,
	};
	struct error cause;
	int r;

	cause.text[0] = '\0';
	if (list->count >= POLICY_RULE_LIMIT)
		r = fail(&cause, E2BIG, "more than %d rules; name folders or use globs instead",
			 POLICY_RULE_LIMIT);
	else if (!operand[0])
		r = fail(&cause, EINVAL, "'%s' needs a value: %s %s", directive->name,
			 directive->name, directive->operand);
	else
		r = directive->parse(reader, &statement, &cause);

	if (r < 0) {
		error_add(err, 0, "%s: %s", statement.source.text, cause.text);
		statement_clear(&statement);
		return r;
	}
	VEC_PUSH(list, statement);
	return 0;
}

void statements_take(struct statements *list, struct statements *from)
{
	VEC_EACH(statement, from)
		VEC_PUSH(list, *statement);
	free(from->items);
	*from = (struct statements){ 0 };
}

void statements_clear(struct statements *list)
{
	VEC_EACH(statement, list)
		statement_clear(statement);
	free(list->items);
	*list = (struct statements){ 0 };
}

char *statement_text(const struct statement *statement)
{
	const char *equals = statement->id == D_ENV ? strchr(statement->operand, '=') : NULL;

	if (equals)
		return xasprintf("env %.*s=***", (int)(equals - statement->operand),
				 statement->operand);
	return xasprintf("%s %s", directives[statement->id].name, statement->written);
}

bool statement_is_stricter(const struct statement *statement, const struct statement *before)
{
	switch (directives[statement->id].strictness) {
	case ALWAYS_NARROWS:
		return true;
	case LOOSEST_FIRST:
		return statement->value > (before ? before->value : 0);
	case LESS_IS_STRICTER:
		return !before || statement->value < before->value;
	case NONE_IS_STRICTEST:
		return statement_is_none(statement);
	case BY_NETWORK_MODE:
		return statement->value != NETWORK_ON && (!before || before->value != NETWORK_OFF);
	default:
		return false;
	}
}

int statement_conflict(const struct statement *a, const struct statement *b, struct error *err)
{
	AUTO_FREE char *first = statement_text(a);
	AUTO_FREE char *second = statement_text(b);

	return fail(err, EINVAL, "%s: '%s' contradicts '%s' (%s); keep one of them", b->source.text,
		    second, first, a->source.text);
}

const char *statement_path_advice(const struct statement *statement)
{
	const char *text = statement->written;

	if (statement->id != D_HIDE && strpbrk(text, "*?"))
		return "only 'hide' takes globs";
	if (text[0] == '~' && text[1] && text[1] != '/')
		return "write ~/ for your own home, and another's in full";
	if (strpbrk(text, "\"'") || strstr(text, "\\ "))
		return NULL;
	if (strchr(text, '\\'))
		return "folders are separated by /";
	return strpbrk(text, " \t,") ? "if that is several paths, give each a rule of its own"
				     : NULL;
}
