/* SARIF 2.1.0, for code-scanning pages. */
#include <event2/http.h>
#include <string.h>

#include "common/base/path.h"
#include "common/base/sha256.h"
#include "common/base/text.h"
#include "supervisor/report/shape.h"
#include "supervisor/report/words.h"

static const struct kind {
	const char *id, *level, *description;
} kinds[LEVEL_COUNT] = {
	[LEVEL_NONE] = { "limen/allowed", "note", "An access that the policy allowed" },
	[LEVEL_ROUTINE] = { "limen/routine", "note", "A denial that tools cause at every start" },
	[LEVEL_NOTICE] = { "limen/notice", "warning",
			   "An access that the policy denied or diverted" },
	[LEVEL_ALERT] = { "limen/alert", "error",
			  "An access to a secret, a host socket or a file that the host later "
			  "executes" },
};

/* In a SARIF message, brackets make links and braces make placeholders. */
static json_t *message(const char *text)
{
	AUTO_FREE char *plain = xcalloc(strlen(text) + 1, 2);

	for (char *end = plain; *text; *end++ = *text++) {
		if (strchr("[]\\", *text))
			*end++ = '\\';
		else if (strchr("{}", *text))
			*end++ = *text;
	}
	return json_pack("{so}", "text", json_from_bytes(plain));
}

static json_t *tool(void)
{
	json_t *rules = json_array();

	ARRAY_EACH(kind, kinds)
		json_array_append_new(rules,
				      json_pack("{ss so s{ss}}", "id", kind->id, "shortDescription",
						message(kind->description), "defaultConfiguration",
						"level", kind->level));
	return json_pack("{s{ss ss so}}", "driver", "name", "limen", "version", LIMEN_VERSION,
			 "rules", rules);
}

static void notify(json_t *notifications, const char *level, const char *text)
{
	json_array_append_new(notifications,
			      json_pack("{ss so}", "level", level, "message", message(text)));
}

static json_t *invocation(const struct record *record)
{
	AUTO(strings_clear) struct strings gaps = { 0 };
	AUTO_FREE char *command = text_shell_line(record->command.items);
	json_t *notifications = json_array();

	record_gaps(record, &gaps);
	VEC_EACH(gap, &gaps)
		notify(notifications, "error", *gap);
	VEC_EACH(spot, &record->blind_spots) {
		AUTO_FREE char *what = text_escape(spot->what);
		AUTO_FREE char *text = xasprintf("blind spot: %s", what);

		notify(notifications, "warning", text);
	}
	/* clang-format off */
	return json_pack("{so sb so* so so}",
		"commandLine", json_from_bytes(command),
		"executionSuccessful", gaps.count == 0,
		"exitCode", record->ended ? json_integer(record->status) : NULL,
		"toolExecutionNotifications", notifications,
		"properties", report_run_json(record));
	/* clang-format on */
}

static json_t *uri(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	AUTO_FREE char *text = xstrdup("");

	for (char *rest = copy, *name; (name = strsep(&rest, "/"));) {
		AUTO_FREE char *encoded = must_alloc(evhttp_encode_uri(name));
		AUTO_FREE char *earlier = text;

		text = xasprintf("%s%s%s", earlier, encoded, rest ? "/" : "");
	}
	return json_string(text);
}

/* Code-scanning pages want every result in a file of the repository: the target if it is one,
 * else the line of the deciding rule, else the project's policy, where a grant would go. */
static json_t *location(const struct row *row)
{
	const struct record *record = row_record(row);
	const char *target = row_access(row)->target;
	const char *file = target[0] == '/' ? path_below(target, record->project) : NULL;
	const struct source *source = &row_rule(row)->source;
	long line = 1;

	if ((!file || !file[0]) && source->line) {
		AUTO_FREE char *project = path_abbreviate(record->project, record->home);

		file = source->name[0] == '/'	? path_below(source->name, record->project)
		       : source->name[0] == '~' ? path_below(source->name, project)
						: source->name;
		line = file ? source->line : 1;
	}
	/* clang-format off */
	return json_pack("{s{s{so ss} s{sI}} s[{so ss}]}",
		"physicalLocation",
			"artifactLocation",
				"uri", uri(file && file[0] ? file : ".limen/config"),
				"uriBaseId", "%SRCROOT%",
			"region", "startLine", (json_int_t)line,
		"logicalLocations", "fullyQualifiedName", json_from_bytes(target), "kind", "resource");
	/* clang-format on */
}

static json_t *explanation(const struct row *row)
{
	const struct record_access *access = row_access(row);
	struct refusal refusal = row_refusal(row);
	AUTO_FREE char *sentence = words_sentence(row);
	AUTO_FREE char *reason = access->reason ? text_escape(access->reason) : NULL;
	AUTO_FREE char *rule = words_rule(row_record(row), row_rule(row));
	AUTO_FREE char *option =
		sighting_has_permit(row->sightings) ? permit_option(&refusal) : NULL;
	AUTO_FREE char *text = xasprintf("%s%s%s. Rule: %s.%s%s", sentence, reason ? ": " : "",
					 reason ? reason : "", rule,
					 option ? " To permit it: " : "", option ? option : "");

	return message(text);
}

static json_t *result(const struct report *report, const struct row *row,
		      const struct shapes *shapes)
{
	const struct record_access *access = row_access(row);
	AUTO_FREE char *key = shapes_key(shapes, access);
	AUTO_FREE char *identity = xasprintf("%s %s", key, path_name(row_program(row)->exe));
	char fingerprint[SHA256_HEX_SIZE];

	sha256_of(identity, strlen(identity), fingerprint);
	/* clang-format off */
	return json_pack("{ss si ss so s[o] sI s{ss} ss* s{ss so ss so}}",
		"ruleId", kinds[access->level].id,
		"ruleIndex", (int)access->level,
		"level", kinds[access->level].level,
		"message", explanation(row),
		"locations", location(row),
		"occurrenceCount", (json_int_t)row->count,
		"partialFingerprints", "limenAccess/v1", fingerprint,
		"baselineState", !report->baseline ? NULL : row->known ? "unchanged" : "new",
		"properties",
			"op", op_names[access->op],
			"target", json_from_bytes(access->target),
			"verdict", verdict_names[access->verdict],
			"exe", json_from_bytes(row_program(row)->exe));
	/* clang-format on */
}

void report_write_sarif(const struct report *report, FILE *out)
{
	AUTO(shapes_free_each_slot) struct shapes **shapes = shapes_of_each(report->records);
	size_t tools = 0, invocations = 0, results = 0;

	fputs("{\"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\",\n"
	      " \"version\": \"2.1.0\",\n \"runs\": [{\"tool\":",
	      out);
	report_put_json(out, tool(), &tools);
	fputs(",\n \"invocations\": [", out);
	VEC_EACH(record, report->records)
		report_put_json(out, invocation(*record), &invocations);
	fputs("],\n \"results\": [", out);
	VEC_EACH(row, &report->rows)
		if (report->all || row->fails || row_access(row)->level >= LEVEL_NOTICE)
			report_put_json(out, result(report, row, shapes[row_record(row)->place]),
					&results);
	fputs("]}]}\n", out);
}
