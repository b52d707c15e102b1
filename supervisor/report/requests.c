#include "supervisor/report/requests.h"

#include "supervisor/record/requests.h"

/* places has each row's index, by its request as text. Takes request. */
static struct request_row *row_for(struct request_rows *rows, json_t *places, json_t *request)
{
	AUTO_FREE char *key = must_alloc(json_dumps(request, JSON_COMPACT));
	const json_t *place = json_object_get(places, key);

	if (place) {
		json_decref(request);
		return &rows->items[json_integer_value(place)];
	}
	json_object_set_new(places, key, json_integer((json_int_t)rows->count));
	return VEC_PUSH(rows, { .request = request });
}

void request_rows_build(const struct report *report, struct request_rows *rows)
{
	AUTO_JSON json_t *places = must_alloc(json_object());
	const json_t *line;
	size_t i;

	VEC_EACH(record, report->records) {
		json_array_foreach((*record)->others, i, line) {
			json_t *request = request_of_line(line);

			if (!request)
				continue;

			struct request_row *row = row_for(rows, places, request);
			command_id number = report_command_number(
				report, *record,
				json_integer_value(json_object_get(line, "command")));

			row->count += request_count(line);
			row->of_no_command |= !number;
			command_ids_add(&row->commands, number);
		}
	}
	VEC_EACH(row, rows)
		command_ids_sort(&row->commands);
}

void request_rows_clear(struct request_rows *rows)
{
	VEC_EACH(row, rows) {
		json_decref(row->request);
		command_ids_clear(&row->commands);
	}
	free(rows->items);
}
