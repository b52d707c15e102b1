/* OCSF 1.3.0, with its host and security_control profiles. */
#include "supervisor/report/ocsf.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "common/base/path.h"
#include "common/base/text.h"

enum class {
	CLASS_BASE,
	CLASS_FILE,
	CLASS_PROCESS,
	CLASS_NETWORK,
	CLASS_DNS,
};

struct activity {
	enum class class;
	int id;
	const char *name;
};

static const struct {
	int uid;
	const char *name, *category;
} classes[] = {
	[CLASS_BASE] = { 0, "Base Event", "Uncategorized" },
	[CLASS_FILE] = { 1001, "File System Activity", "System Activity" },
	[CLASS_PROCESS] = { 1007, "Process Activity", "System Activity" },
	[CLASS_NETWORK] = { 4001, "Network Activity", "Network Activity" },
	[CLASS_DNS] = { 4003, "DNS Activity", "Network Activity" },
};

static const struct activity activities[OP_COUNT] = {
	[OP_READ] = { CLASS_FILE, 2, "Read" },
	[OP_WRITE] = { CLASS_FILE, 3, "Update" },
	[OP_DELETE] = { CLASS_FILE, 4, "Delete" },
	[OP_LIST] = { CLASS_FILE, 2, "Read" },
	[OP_EXEC] = { CLASS_FILE, 14, "Open" }, /* the program that it starts is an event too */
	[OP_PROBE] = { CLASS_FILE, 8, "Get Attributes" },
	[OP_CONNECT] = { CLASS_NETWORK, 1, "Open" },
	[OP_RESOLVE] = { CLASS_DNS, 1, "Query" },
	[OP_LISTEN] = { CLASS_NETWORK, 7, "Listen" },
};

static const char *const severities[LEVEL_COUNT] = { "Informational", "Low", "Medium", "High" };

static json_int_t time_of(const struct record *record, uint64_t ms)
{
	return record->started_ms + (json_int_t)(ms & INT64_MAX >> 1);
}

/* A record does not name its machine, so this is the one that reads it. */
static json_t *this_host(void)
{
	char name[HOST_NAME_MAX + 1] = "";

	gethostname(name, sizeof(name) - 1);
	return json_from_bytes(name);
}

static json_t *file(const char *path, bool is_folder, bool is_link)
{
	return json_pack("{so so si}", "name", json_from_bytes(path_name(path)), "path",
			 json_from_bytes(path), "type_id",
			 is_link     ? 7
			 : is_folder ? 2
				     : 1);
}

static json_t *process(const struct record *record, uint32_t id)
{
	const struct record_program *program = record_program(record, id);
	AUTO_FREE char *line = text_shell_line(program->argv.items);
	AUTO_FREE char *uid = xasprintf("%s/%" PRIu32, record->id, program->id);

	if (!program->id)
		return json_pack("{so ss}", "uid", json_from_bytes(uid), "name", "limen");
	/* clang-format off */
	return json_pack("{so sI so so so sI}",
		"uid", json_from_bytes(uid),
		"pid", (json_int_t)program->pid,
		"name", json_from_bytes(path_name(program->exe)),
		"cmd_line", json_from_bytes(line),
		"file", file(program->exe, false, false),
		"created_time", time_of(record, program->ms));
	/* clang-format on */
}

/* What limen knows and OCSF has no attribute for. */
static json_t *unmapped(const struct record *record, uint32_t by)
{
	const struct record_command *command =
		record_command(record, record_program(record, by)->command);

	/* clang-format off */
	return json_pack("{so so so* so* so*}",
		"project", json_from_bytes(record->project),
		"agent", json_from_bytes(record->agent),
		"command_id", command ? json_integer(command->id) : NULL,
		"command", command ? json_from_bytes(command->text) : NULL,
		"package", command && command->package ? json_from_bytes(command->package) : NULL);
	/* clang-format on */
}

static json_t *begin(const struct record *record, const struct activity *activity, enum level level,
		     uint32_t by, uint64_t ms)
{
	int class = classes[activity->class].uid;

	/* clang-format off */
	return json_pack("{si ss si ss si ss si sI si ss s{ss s{ss ss ss} s[ss] so} s{so si} s{so} "
			 "si ss so}",
		"class_uid", class,
		"class_name", classes[activity->class].name,
		"category_uid", class / 1000,
		"category_name", classes[activity->class].category,
		"activity_id", activity->id,
		"activity_name", activity->name,
		"type_uid", class * 100 + activity->id,
		"time", time_of(record, ms),
		"severity_id", (int)level + 1,
		"severity", severities[level],
		"metadata",
			"version", "1.3.0",
			"product", "name", "limen", "vendor_name", "limen", "version", LIMEN_VERSION,
			"profiles", "host", "security_control",
			"correlation_uid", json_from_bytes(record->id),
		"device", "hostname", this_host(), "type_id", 0,
		"actor", "process", process(record, by),
		"action_id", 1,
		"action", "Allowed",
		"unmapped", unmapped(record, by));
	/* clang-format on */
}

/* Adds the members of more to event, prints it and releases both. */
static void finish(json_t *event, json_t *more, FILE *out)
{
	json_object_update(event, more);
	json_dumpf(event, out, JSON_COMPACT);
	fputc('\n', out);
	json_decref(event);
	json_decref(more);
}

static void set_verdict(json_t *event, enum verdict verdict)
{
	static const struct {
		int action, disposition;
		const char *action_name, *disposition_name;
	} rows[VERDICT_COUNT] = {
		[VERDICT_NONE] = { 0, 0, "Unknown", "Unknown" },
		[VERDICT_ALLOWED] = { 1, 1, "Allowed", "Allowed" },
		[VERDICT_DENIED] = { 2, 2, "Denied", "Blocked" },
		[VERDICT_DIVERTED] = { 99, 4, "Diverted", "Isolated" },
	};

	json_object_update_new(event, json_pack("{si ss si ss}", "action_id", rows[verdict].action,
						"action", rows[verdict].action_name,
						"disposition_id", rows[verdict].disposition,
						"disposition", rows[verdict].disposition_name));
}

/* Adds what HOST:PORT, ADDRESS:PORT or a socket's name says to an endpoint. */
static json_t *endpoint(json_t *object, const char *target)
{
	const char *port = strchr("/@", target[0]) ? NULL : strrchr(target, ':');
	struct in6_addr address;

	if (!port) {
		json_object_set_new(object, "name", json_from_bytes(target));
		return object;
	}

	bool bracketed = target[0] == '[' && port[-1] == ']';
	AUTO_FREE char *host =
		xstrndup(target + bracketed, (size_t)(port - target) - 2UL * bracketed);
	bool numeric = inet_pton(bracketed ? AF_INET6 : AF_INET, host, &address) == 1;

	json_object_set_new(object, numeric ? "ip" : "hostname", json_from_bytes(host));
	json_object_set_new(object, "port", json_integer(strtol(port + 1, NULL, 10) & UINT16_MAX));
	return object;
}

static json_t *connection(json_t *peer)
{
	return json_pack("{s{so} so}", "src_endpoint", "hostname", this_host(), "dst_endpoint",
			 peer);
}

void ocsf_put_program(const struct record *record, const struct record_program *program, FILE *out)
{
	static const struct activity launch = { CLASS_PROCESS, 1, "Launch" };
	json_t *event = begin(record, &launch, LEVEL_NONE, program->id, program->ms);

	json_object_set_new(json_object_get(event, "actor"), "process",
			    process(record, program->parent));
	finish(event, json_pack("{so}", "process", process(record, program->id)), out);
}

static json_t *object_of(const struct record_access *access)
{
	if (activities[access->op].class == CLASS_FILE)
		return json_pack("{so}", "file",
				 file(access->target, access->directory || access->op == OP_LIST,
				      access->link));
	if (access->op == OP_RESOLVE)
		return json_pack("{s{so} s{so}}", "src_endpoint", "hostname", this_host(), "query",
				 "hostname", json_from_bytes(access->target));
	return connection(endpoint(
		json_pack("{so*}", "hostname", access->name ? json_from_bytes(access->name) : NULL),
		access->target));
}

void ocsf_put_access(const struct record *record, const struct record_access *access, uint32_t by,
		     uint64_t ms, FILE *out)
{
	static const struct activity create = { CLASS_FILE, 1, "Create" };
	static const struct activity refuse = { CLASS_NETWORK, 5, "Refuse" };
	const struct activity *activity = &activities[access->op];
	const char *reason = access->reason ?: access->sensitive;

	if (access->op == OP_WRITE && access->created)
		activity = &create;
	else if (access->op == OP_CONNECT && access->verdict == VERDICT_DENIED)
		activity = &refuse;

	json_t *event = begin(record, activity, access->level, by, ms);
	AUTO_FREE char *text =
		xasprintf("%s %s %s%s%s", verdict_names[access->verdict], op_names[access->op],
			  access->target, reason ? ": " : "", reason ?: "");
	json_t *own = json_object_get(event, "unmapped");

	set_verdict(event, access->verdict);
	json_object_set_new(event, "message", json_from_bytes(text));
	json_object_set_new(own, "rule", json_from_bytes(record_rule(record, access->rule)->text));
	if (access->sensitive)
		json_object_set_new(own, "sensitive", json_from_bytes(access->sensitive));
	finish(event, object_of(access), out);
}

void ocsf_put_traffic(const struct record *record, const struct record_traffic *traffic, FILE *out)
{
	static const struct activity closed = { CLASS_NETWORK, 2, "Close" };
	json_t *more =
		connection(endpoint(endpoint(json_object(), traffic->address), traffic->target));

	json_object_set_new(more, "traffic",
			    json_pack("{sI sI}", "bytes_out", (json_int_t)traffic->sent, "bytes_in",
				      (json_int_t)traffic->received));
	finish(begin(record, &closed, LEVEL_NONE, traffic->program, traffic->ms), more, out);
}

void ocsf_put_request(const struct record *record, const json_t *request, uint32_t by, FILE *out)
{
	static const struct activity traffic = { CLASS_NETWORK, 6, "Traffic" };
	json_t *event = begin(record, &traffic, LEVEL_NONE, by, record->ms);
	int verdict = name_index(verdict_names, VERDICT_COUNT,
				 json_string_value(json_object_get(request, "verdict")));

	set_verdict(event, verdict < 0 ? VERDICT_NONE : verdict);
	json_object_set_new(json_object_get(event, "unmapped"), "request", json_deep_copy(request));
	finish(event, connection(json_pack("{sO*}", "hostname", json_object_get(request, "host"))),
	       out);
}

void ocsf_put_end(const struct record *record, FILE *out)
{
	static const struct activity terminate = { CLASS_PROCESS, 2, "Terminate" };

	finish(begin(record, &terminate, LEVEL_NONE, 0, record->ms),
	       json_pack("{so si}", "process", process(record, 1), "exit_code", record->status),
	       out);
}

void ocsf_put_remark(const struct record *record, uint64_t ms, enum level level, const char *name,
		     const char *text, FILE *out)
{
	json_t *event = begin(record, &(struct activity){ CLASS_BASE, 99, name }, level, 0, ms);

	/* In this version, the class has no profiles. */
	json_object_del(json_object_get(event, "metadata"), "profiles");
	json_object_del(event, "device");
	json_object_del(event, "actor");
	json_object_del(event, "action");
	json_object_del(event, "action_id");
	finish(event, json_pack("{so}", "message", json_from_bytes(text)), out);
}
