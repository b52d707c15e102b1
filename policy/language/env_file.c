/* Files of NAME=VALUE lines, as dotenv libraries and shells read them. Nothing is expanded. */
#include <ctype.h>

#include "common/base/text.h"
#include "policy/language/operand.h"
#include "policy/language/parse.h"

static char *skip_blanks(char *text)
{
	return text + strspn(text, " \t");
}

static void write_bare(const char *value, FILE *out)
{
	size_t length = 0;

	for (size_t i = 0; value[i]; i++) {
		if (value[i] == '#' && i > 0 && isblank((unsigned char)value[i - 1]))
			break;
		if (!isblank((unsigned char)value[i]))
			length = i + 1;
	}

	size_t blanks = length ? strspn(value, " \t") : 0;

	fwrite(value + blanks, 1, length - blanks, out);
}

/* A quoted value may go on over further lines, as keys do. Returns what is wrong, or NULL. */
static const char *write_quoted(char *value, char **rest, unsigned *number, FILE *out)
{
	static const char letters[] = "nrt\\\"$", bytes[] = "\n\r\t\\\"$";
	char quote = *value++;

	while (*value != quote) {
		bool escaped = quote == '"' && *value == '\\' && value[1];
		const char *letter = escaped ? strchr(letters, value[1]) : NULL;

		if (letter) {
			fputc(bytes[letter - letters], out);
			value += 2;
		} else if (*value) {
			fputc(*value++, out);
		} else if ((value = parse_next_line(rest))) {
			fputc('\n', out);
			++*number;
		} else {
			return "the closing quote is missing";
		}
	}
	value = skip_blanks(value + 1);
	return *value && *value != '#' ? "text follows the closing quote" : NULL;
}

static const char *read_assignment(char *line, char **rest, unsigned *number,
				   struct strings *variables)
{
	if (text_starts_with(line, "export ") || text_starts_with(line, "export\t"))
		line = skip_blanks(line + strlen("export"));

	size_t length = operand_variable_length(line), size;
	char *equals = skip_blanks(line + length);

	if (!length || *equals != '=')
		return "expected NAME=VALUE";

	AUTO_FREE char *variable = NULL;
	FILE *out = must_alloc(open_memstream(&variable, &size));
	char *value = skip_blanks(equals + 1);
	const char *problem = NULL;

	fprintf(out, "%.*s=", (int)length, line);
	if (*value == '"' || *value == '\'')
		problem = write_quoted(value, rest, number, out);
	else
		write_bare(equals + 1, out);
	fclose(out);
	if (!problem)
		strings_add(variables, variable);
	return problem;
}

int parse_env_file(const char *name, const char *text, struct strings *variables, struct error *err)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy;
	unsigned number = 0;
	int r = 0;

	for (char *line; (line = parse_next_line(&rest));) {
		unsigned first = ++number;

		line = skip_blanks(line);
		if (!line[0] || line[0] == '#')
			continue;

		const char *problem = read_assignment(line, &rest, &number, variables);

		if (problem)
			r = fail(err, EINVAL, "%s:%u: %s", name, first, problem);
	}
	return r;
}
