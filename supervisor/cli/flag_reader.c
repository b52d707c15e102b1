#include "supervisor/cli/flag_reader.h"

#include <string.h>

#include "common/base/text.h"
#include "policy/language/directive.h"

void flag_reader_add(struct flag_reader *reader, const struct flag *rows)
{
	for (; rows && rows->name; rows++)
		VEC_PUSH(&reader->flags, *rows);
}

void flag_reader_clear(struct flag_reader *reader)
{
	free(reader->flags.items);
}

bool flag_is_next(const struct flag_reader *reader)
{
	const char *word = reader->words[0];

	return word && word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

/* shown is --name or -n. */
static const struct flag *find(const struct flag_reader *reader, const char *shown)
{
	const struct flag *begun = NULL;
	size_t count = 0;

	VEC_EACH(flag, &reader->flags) {
		if (shown[1] == '-' ? strcasecmp(flag->name, shown + 2) == 0
				    : flag->letter == shown[1])
			return flag;
		if (shown[1] == '-' && text_starts_with(flag->name, shown + 2) && !count++)
			begun = flag;
	}
	return reader->lenient && count == 1 ? begun : NULL;
}

static int reject(const struct flag_reader *reader, const char *word, struct error *err)
{
	AUTO_FREE char *shown = xstrndup(word, strcspn(word, "="));
	struct suggestion nearest = { .typo = shown + strspn(shown, "-") };

	VEC_EACH(flag, &reader->flags)
		suggestion_offer(&nearest, flag->name);
	if (nearest.word && strlen(nearest.typo) > 1)
		return fail(err, EINVAL, "unknown option '%s'; did you mean '--%s'?", shown,
			    nearest.word);
	return fail(err, EINVAL, "unknown option '%s'; %s", shown, reader->advice);
}

int flag_read(struct flag_reader *reader, const char **value, struct error *err)
{
	const char *word = *reader->words++, *letter = word + 1 + reader->letters_read;
	bool is_long = word[1] == '-';
	const char *rest = is_long ? strchrnul(word, '=') : letter + 1;
	AUTO_FREE char *shown =
		is_long ? xstrndup(word, (size_t)(rest - word)) : xasprintf("-%c", *letter);
	const struct flag *flag = find(reader, shown);
	bool more_letters = flag && !flag->operand && *rest && !is_long && reader->lenient;

	reader->letters_read = more_letters ? reader->letters_read + 1 : 0;
	reader->words -= more_letters;
	if (!flag)
		return reject(reader, word, err);
	if (!flag->operand && *rest && !more_letters)
		return fail(err, EINVAL, "--%s takes no value", flag->name);
	if (!flag->operand)
		*value = flag->name;
	else if (*rest)
		*value = rest + (*rest == '=' && (is_long || !reader->lenient));
	else if (*reader->words && (reader->lenient || !text_starts_with(*reader->words, "--")))
		*value = *reader->words++;
	else
		return fail(err, EINVAL, "--%s needs a value: %s", flag->name, flag->operand);
	if (flag->value)
		*flag->value = *value;
	return (int)(flag - reader->flags.items);
}
