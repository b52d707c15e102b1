/* SARIF 2.1.0, for code-scanning pages. */
#include <event2/http.h>
#include <string.h>

#include "common/base/path.h"
#include "common/base/sha256.h"
#include "common/base/text.h"
#include "supervisor/report/deed.h"
#include "supervisor/report/group.h"
#include "supervisor/report/shape.h"
#include "supervisor/report/words.h"

/* GitHub shows no more than this, and refuses a file with five times as many. */
#define MOST_RESULTS 5000
#define COMMAND_WIDTH 80

enum {
	KIND_UNLISTED = LEVEL_COUNT,
	KIND_INCOMPLETE,
	KIND_COUNT,
};

static const struct kind {
	const char *id, *level, *description, *help;
	const char *severity; /* for GitHub: medium from 4, high from 7 */
} kinds[KIND_COUNT] = {
	[LEVEL_NONE] = { "limen/allowed", "note", "An access that the policy allowed",
			 "If the job should not do this, take the grant away or hide the file.",
			 NULL },
	[LEVEL_ROUTINE] = { "limen/routine", "note", "A denial that tools cause at every start",
			    "Nothing needs doing unless the job failed.", NULL },
	[LEVEL_NOTICE] = { "limen/notice", "warning",
			   "An access that the policy denied or diverted",
			   "If the job needs it, add the option that the message names.", "4.0" },
	[LEVEL_ALERT] = { "limen/alert", "error",
			  "An access to a secret, a host socket or a file that the host later "
			  "executes",
			  "Find out why the command wanted it before you permit it.", "8.0" },
	[KIND_UNLISTED] = { "limen/unlisted", "error", "Something that the baseline does not list",
			    "If the change is meant, add the line to the baseline.", "7.0" },
	[KIND_INCOMPLETE] = { "limen/incomplete", "error", "The audit is incomplete",
			      "Findings may be missing. Run the job again.", NULL },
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

	/* clang-format off */
	ARRAY_EACH(kind, kinds)
		json_array_append_new(rules, json_pack("{ss ss so so so s{ss} s{s[s] ss*}}",
			"id", kind->id,
			"name", kind->id,
			"shortDescription", message(kind->description),
			"fullDescription", message(kind->description),
			"help", message(kind->help),
			"defaultConfiguration", "level", kind->level,
			"properties", "tags", "security", "security-severity", kind->severity));
	/* clang-format on */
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
	/* GitHub drops every result of a run that was not successful, so gaps are results too. */
	/* clang-format off */
	return json_pack("{so sb so* so so}",
		"commandLine", json_from_bytes(command),
		"executionSuccessful", true,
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

/* file is relative to the project. GitHub starts from its checkout, which may lie above that. */
static json_t *place(const struct record *record, const char *file, long line, const char *name)
{
	const char *checkout = getenv("GITHUB_WORKSPACE");
	const char *folder = checkout && checkout[0] ? path_below(record->project, checkout) : NULL;
	AUTO_FREE char *path = xasprintf("%s%s%s", folder ?: "", folder && folder[0] ? "/" : "",
					 file && file[0] ? file : ".limen/config");

	/* clang-format off */
	return json_pack("{s{s{so ss} s{sI si sI si}} s[{so ss}]}",
		"physicalLocation",
			"artifactLocation",
				"uri", uri(path),
				"uriBaseId", "%SRCROOT%",
			"region", "startLine", (json_int_t)line, "startColumn", 1,
				  "endLine", (json_int_t)line, "endColumn", 2,
		"logicalLocations", "fullyQualifiedName", json_from_bytes(name), "kind", "resource");
	/* clang-format on */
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
	return place(record, file, line, target);
}

static json_t *explanation(const struct report *report, const struct row *row)
{
	struct refusal refusal = row_refusal(row);
	AUTO_FREE char *sentence = words_sentence(row);
	AUTO_FREE char *reason = words_reason(row);
	AUTO_FREE char *rule = words_rule(row_record(row), row_rule(row));
	AUTO_FREE char *option =
		sighting_has_permit(row->sightings) ? permit_option(&refusal) : NULL;
	const struct record_command *command = rows_likeliest_command(report, row, 1);
	AUTO_FREE char *asked = command ? words_asked(command, COMMAND_WIDTH) : NULL;
	AUTO_FREE char *text =
		xasprintf("%s%s%s. Rule: %s.%s%s%s%s%s", sentence, reason ? ": " : "", reason ?: "",
			  rule, asked ? " Command: " : "", asked ?: "", asked ? "." : "",
			  option ? " To permit it: " : "", option ?: "");

	return message(text);
}

/* GitHub knows a result again only by primaryLocationLineHash, which it would otherwise take from
 * the line's text: the same for all that point at one line. */
static json_t *make_result(int kind, json_t *text, json_t *where, const char *identity)
{
	char hash[SHA256_HEX_SIZE];

	sha256_of(identity, strlen(identity), hash);
	/* clang-format off */
	return json_pack("{ss si ss so s[o] s{ss so}}",
		"ruleId", kinds[kind].id,
		"ruleIndex", kind,
		"level", kinds[kind].level,
		"message", text,
		"locations", where,
		"partialFingerprints",
			"limenAccess/v1", hash,
			"primaryLocationLineHash", json_sprintf("%.16s:1", hash));
	/* clang-format on */
}

static json_t *result(const struct report *report, const struct row *row,
		      const struct shapes *shapes)
{
	const struct record_access *access = row_access(row);
	AUTO_FREE char *key = shapes_key(shapes, access);
	AUTO_FREE char *identity = xasprintf("%s %s", key, path_name(row_program(row)->exe));
	json_t *object =
		make_result(access->level, explanation(report, row), location(row), identity);

	/* clang-format off */
	json_object_update_new(object, json_pack("{sI ss* s{ss so ss so}}",
		"occurrenceCount", (json_int_t)row->count,
		"baselineState", !report->baseline ? NULL : row->known ? "unchanged" : "new",
		"properties",
			"op", op_names[access->op],
			"target", json_from_bytes(access->target),
			"verdict", verdict_names[access->verdict],
			"exe", json_from_bytes(row_program(row)->exe)));
	/* clang-format on */
	return object;
}

static void put_gaps(const struct report *report, FILE *out, size_t *results)
{
	VEC_EACH(record, report->records) {
		AUTO(strings_clear) struct strings gaps = { 0 };

		record_gaps(*record, &gaps);
		if (!gaps.count || *results >= MOST_RESULTS / 2)
			continue;

		AUTO_FREE char *text = xasprintf("The audit is incomplete: %s.", gaps.items[0]);

		report_put_json(out,
				make_result(KIND_INCOMPLETE, message(text),
					    place(*record, NULL, 1, (*record)->id), text),
				results);
	}
}

/* They point at the baseline, where the line would go. */
static void put_unlisted(const struct report *report, FILE *out, size_t *results)
{
	if (!report->unlisted)
		return;

	const struct record *record = report->records->items[0];
	AUTO_FREE char *path = realpath(report->baseline, NULL);
	const char *file = path ? path_below(path, record->project) : NULL;

	DEEDS_EACH(deed, report->unlisted)
	{
		if (*results >= MOST_RESULTS / 2)
			return;

		AUTO_FREE char *line = deed_explain(deed, true);
		AUTO_FREE char *text = xasprintf("Not in the baseline: %s", line);

		report_put_json(out,
				make_result(KIND_UNLISTED, message(text),
					    place(record, file, 1, deed->target), deed->line),
				results);
	}
}

static bool is_result(const struct report *report, const struct row *row)
{
	return report->all || row_access(row)->level >= LEVEL_NOTICE ||
	       (row->fails && (!report->unlisted || report->changed_baseline));
}

void report_write_sarif(const struct report *report, FILE *out)
{
	AUTO(shapes_free_each_slot) struct shapes **shapes = shapes_of_each(report->records);
	size_t tools = 0, invocations = 0, results = 0, omitted = 0;

	fputs("{\"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\",\n"
	      " \"version\": \"2.1.0\",\n \"runs\": [{\"tool\":",
	      out);
	report_put_json(out, tool(), &tools);
	fputs(",\n \"invocations\": [", out);
	VEC_EACH(record, report->records)
		report_put_json(out, invocation(*record), &invocations);
	fputs("],\n \"results\": [", out);
	put_gaps(report, out, &results);
	put_unlisted(report, out, &results);
	VEC_EACH(row, &report->rows) {
		if (!is_result(report, row))
			continue;
		if (report->all || results < MOST_RESULTS)
			report_put_json(out, result(report, row, shapes[row_record(row)->place]),
					&results);
		else
			omitted++;
	}
	fprintf(out, "],\n \"properties\": {\"omitted\": %zu}}]}\n", omitted);
	if (omitted)
		fprintf(stderr,
			"limen: the SARIF has only the worst %d results, as GitHub shows no more; "
			"--all keeps every one\n",
			MOST_RESULTS);
}
