#include "supervisor/record/requests.h"

#include <sys/param.h>

#include "common/base/text.h"

void audit_request(struct audit *audit, const struct request *request)
{
	audit_event(audit, REQUEST_LINE, request->program,
		    json_pack("{so si so so si ss so}", "host", json_from_bytes(request->host),
			      "port", request->port, "method", json_from_bytes(request->method),
			      "path", json_from_bytes(request->path), "status", request->status,
			      "verdict", verdict_names[request->verdict], "secrets",
			      json_from_words(request->secrets->items ?: (char *[]){ NULL })));
}

json_t *request_of_line(const json_t *line)
{
	const char *type, *host, *method, *path, *verdict;
	json_t *secrets, *name;
	int port, status;
	size_t i;

	if (json_unpack((json_t *)line, "{ss ss si ss ss si ss so}", "type", &type, "host", &host,
			"port", &port, "method", &method, "path", &path, "status", &status,
			"verdict", &verdict, "secrets", &secrets) < 0 ||
	    strcmp(type, REQUEST_LINE) != 0 || !json_is_array(secrets))
		return NULL;
	json_array_foreach(secrets, i, name)
		if (!json_is_string(name))
			return NULL;
	return must_alloc(json_pack("{ss si ss ss so ss sO}", "host", host, "port", port, "method",
				    method, "path", path, "status",
				    status ? json_integer(status) : json_null(), "verdict", verdict,
				    "secrets", secrets));
}

json_int_t request_count(const json_t *line)
{
	return MIN(MAX(json_integer_value(json_object_get(line, "count")), 1), UINT32_MAX);
}

json_t *requests_fold(const json_t *lines)
{
	AUTO_JSON json_t *by_key = json_object();
	json_t *folded = must_alloc(json_array()), *line;
	size_t i;

	json_array_foreach(lines, i, line) {
		AUTO_JSON json_t *request = request_of_line(line);

		if (!request)
			continue;
		json_object_set(request, "command", json_object_get(line, "command"));

		AUTO_FREE char *key = must_alloc(json_dumps(request, JSON_COMPACT));
		json_t *first = json_object_get(by_key, key);

		if (first) {
			json_object_set_new(
				first, "count",
				json_integer(request_count(first) + request_count(line)));
		} else {
			json_object_set(by_key, key, line);
			json_array_append(folded, line);
		}
	}
	return folded;
}

char *request_describe(const json_t *request)
{
	AUTO_FREE char *method = json_text_at(request, "method");
	AUTO_FREE char *host = json_text_at(request, "host");
	AUTO_FREE char *path = json_text_at(request, "path");
	AUTO(strings_clear) struct strings secrets = { 0 };
	json_int_t port = json_integer_value(json_object_get(request, "port"));
	json_int_t status = json_integer_value(json_object_get(request, "status"));
	AUTO_FREE char *text = NULL;
	char target[NET_TARGET_SIZE];
	size_t size;
	FILE *out = must_alloc(open_memstream(&text, &size));

	net_target_format(host, port, target);
	fprintf(out, "%s %s%s: ", method, port == 443 ? host : target, path);
	if (status)
		fprintf(out, "%d", (int)status);
	else
		fputs("no answer", out);
	json_to_words(json_object_get(request, "secrets"), &secrets);
	VEC_EACH(name, &secrets)
		fprintf(out, "%s%s", name == secrets.items ? ", with " : " and ", *name);
	fclose(out);
	return text_escape(text);
}
