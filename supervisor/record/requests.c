#include "supervisor/record/requests.h"

void audit_request(struct audit *audit, const struct request *request)
{
	audit_event(audit, REQUEST_LINE, request->program,
		    json_pack("{so si so so si ss so}", "host", json_from_bytes(request->host),
			      "port", request->port, "method", json_from_bytes(request->method),
			      "path", json_from_bytes(request->path), "status", request->status,
			      "verdict", verdict_names[request->verdict], "secrets",
			      json_from_words(request->secrets->items ?: (char *[]){ NULL })));
}
