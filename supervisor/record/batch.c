/* The reading half trusts nothing: a record may come from anywhere. */
#include "supervisor/record/batch.h"

#include <ctype.h>

/* By enum op, and by the bits of enum access_trait. */
static const char op_letters[] = "rwdlxp", trait_signs[] = "+/@";

_Static_assert(sizeof(op_letters) - 1 == OP_CONNECT, "a letter for each operation on a file");

bool batch_takes(enum op op, const char *target)
{
	return op < OP_CONNECT && target[0] == '/' && strlen(target) < PATH_MAX;
}

static void write_setting(struct writer *writer, const char **lead, const char *key, uint64_t value)
{
	writer_text(writer, *lead);
	writer_text(writer, key);
	writer_number(writer, value);
	*lead = ",";
}

static void write_settings(struct batch *batch, struct writer *writer,
			   const struct batch_item *item)
{
	struct batch_item *last = &batch->last;
	const char *lead = "{";

	if (item->ms != last->ms)
		write_setting(writer, &lead, "\"ms\":", last->ms = item->ms);
	if (item->program != last->program)
		write_setting(writer, &lead, "\"program\":", last->program = item->program);
	if (item->target && item->rule != last->rule)
		write_setting(writer, &lead, "\"rule\":", last->rule = item->rule);
	if (item->target && item->id != last->id + 1)
		write_setting(writer, &lead, "\"id\":", item->id);
	if (*lead == ',')
		writer_text(writer, "},");
}

static void write_access(struct batch *batch, struct writer *writer, const struct batch_item *item)
{
	const char *target = item->target;
	size_t slashes = 0, shared = 0;

	for (size_t i = 0; i < batch->length && target[i] == batch->target[i]; i++) {
		if (target[i] == '/') {
			slashes++;
			shared = i + 1;
		}
	}
	writer_bytes(writer, (char[]){ '"', op_letters[item->op] }, 2);
	writer_number(writer, slashes);
	for (size_t bit = 0; item->traits >> bit; bit++)
		if (item->traits & 1U << bit)
			writer_bytes(writer, &trait_signs[bit], 1);
	writer_text(writer, " ");
	writer_escaped(writer, target + shared);
	writer_text(writer, "\"");
	batch->length = (size_t)(stpcpy(batch->target + shared, target + shared) - batch->target);
	batch->last.id = item->id;
	batch->accesses++;
	batch->spared += shared;
}

void batch_add(struct batch *batch, struct writer *writer, const struct batch_item *item)
{
	if (batch->counts)
		batch_close(batch, writer);
	if (batch->items++)
		writer_text(writer, ",");
	else
		writer_text(writer, BATCH_OPENING "\"items\":[");
	write_settings(batch, writer, item);
	if (item->target)
		write_access(batch, writer, item);
	else
		writer_number(writer, item->id);
}

void batch_count(struct batch *batch, struct writer *writer, uint64_t id, uint64_t count)
{
	if (batch->items)
		batch_close(batch, writer);
	writer_text(writer, batch->counts++ ? "," : "{\"type\":\"counts\",\"items\":[");
	writer_number(writer, id);
	writer_text(writer, ",");
	writer_number(writer, count);
}

void batch_close(struct batch *batch, struct writer *writer)
{
	if (batch->counts)
		writer_text(writer, "]}\n");
	batch->counts = 0;
	if (batch->items == 0)
		return;
	writer_text(writer, "],\"ms\":");
	writer_number(writer, batch->last.ms);
	writer_text(writer, ",\"accesses\":");
	writer_number(writer, batch->accesses);
	writer_text(writer, "}\n");
	batch->last = (struct batch_item){ 0 };
	batch->items = batch->accesses = batch->length = 0;
}

static bool read_settings(json_t *settings, struct batch_item *item)
{
	json_int_t ms = (json_int_t)item->ms, program = item->program, rule = item->rule;
	json_int_t id = (json_int_t)item->id + 1;

	if (json_unpack(settings, "{s?I s?I s?I s?I}", "ms", &ms, "program", &program, "rule",
			&rule, "id", &id) < 0 ||
	    ms < 0 || id < 1 || id > UINT32_MAX)
		return false;
	*item = (struct batch_item){ id - 1, ms, program, .rule = rule };
	return true;
}

/* target holds the one before. */
static bool read_access(const json_t *string, struct batch_item *item, char target[PATH_MAX])
{
	AUTO_FREE char *text = json_to_bytes(string);
	const char *letter = text && text[0] ? strchr(op_letters, text[0]) : NULL, *sign;
	char *rest, *end = target;

	if (!letter || !isdigit((unsigned char)text[1]))
		return false;
	for (unsigned long slashes = strtoul(text + 1, &rest, 10); slashes > 0; slashes--, end++)
		if (!(end = strchr(end, '/')))
			return false;
	for (item->traits = 0; *rest && (sign = strchr(trait_signs, *rest)); rest++)
		item->traits |= 1U << (sign - trait_signs);
	if (*rest++ != ' ' || strlen(rest) >= (size_t)(target + PATH_MAX - end))
		return false;
	stpcpy(end, rest);
	item->id++;
	item->op = (enum op)(letter - op_letters);
	item->target = target;
	return target[0] == '/';
}

bool batch_read(const json_t *line, bool (*take)(void *context, const struct batch_item *item),
		void *context)
{
	json_t *items = json_object_get(line, "items"), *next;
	struct batch_item item = { 0 };
	char target[PATH_MAX] = "";
	size_t index;

	json_array_foreach(items, index, next) {
		json_int_t earlier = json_integer_value(next);
		struct batch_item again = { earlier, item.ms, .program = item.program };

		if (json_is_object(next) ? !read_settings(next, &item)
		    : earlier > 0	 ? !take(context, &again)
				  : !read_access(next, &item, target) || !take(context, &item))
			return false;
	}
	return json_is_array(items);
}
