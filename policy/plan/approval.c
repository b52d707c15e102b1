/* One JSON file for each folder, named by the hash of its path:
 *   {"format": 1, "folder": PATH, "grants": {DIGEST: TEXT}}
 * The digest also covers a variable's value, which the text leaves out. */
#include "policy/plan/approval.h"

#include <string.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/sha256.h"
#include "policy/host/dirs.h"

static char *file_for(const char *home, const char *folder)
{
	char digest[SHA256_HEX_SIZE];
	AUTO_FREE char *name =
		xasprintf(STATE_APPROVALS "/%s.json", sha256_of(folder, strlen(folder), digest));

	return dirs_path(DIR_STATE, home, name);
}

static void digest_request(const struct plan_request *request, char *digest)
{
	const char *detail = request->detail ?: "";
	struct sha256_ctx context;

	sha256_init(&context);
	sha256_add(&context, request->text, strlen(request->text) + 1);
	sha256_add(&context, detail, strlen(detail));
	sha256_end(&context, digest);
}

static json_t *grants_of(const struct approval *approval)
{
	return json_object_get(approval->json, "grants");
}

int approval_load(const char *home, const char *folder, struct approval *ret, struct error *err)
{
	AUTO_FREE char *file = file_for(home, folder);
	AUTO_FCLOSE FILE *stream = fopen(file, "re");

	if (!stream && errno != ENOENT)
		return fail_errno(err, errno, "cannot read the approvals in %s", file);

	AUTO_JSON json_t *json = stream ? json_loadf(stream, 0, NULL)
					: json_pack("{s:i, s:o, s:{}}", "format", 1, "folder",
						    json_from_bytes(folder), "grants");

	if (json_integer_value(json_object_get(json, "format")) != 1 ||
	    !json_is_object(json_object_get(json, "grants")))
		return fail(
			err, EINVAL,
			"%s is damaged or from a newer limen; 'limen allow --revoke' removes it",
			file);
	*ret = (struct approval){ TAKE(file), TAKE(json) };
	return 0;
}

void approval_clear(struct approval *approval)
{
	free(approval->file);
	json_decref(approval->json);
}

bool approval_covers(const struct approval *approval, const struct plan_request *request)
{
	char digest[SHA256_HEX_SIZE];

	digest_request(request, digest);
	return json_object_get(grants_of(approval), digest);
}

void approval_add(struct approval *approval, const struct plan_request *request)
{
	char digest[SHA256_HEX_SIZE];

	digest_request(request, digest);
	json_object_set_new(grants_of(approval), digest, json_from_bytes(request->text));
}

void approval_forget(struct approval *approval)
{
	json_object_clear(grants_of(approval));
}

void approval_list(const struct approval *approval, struct strings *texts)
{
	const char *digest;
	const json_t *value;

	json_object_foreach(grants_of(approval), digest, value) {
		AUTO_FREE char *text = json_to_bytes(value);

		strings_add(texts, text ?: digest);
	}
}

int approval_save(const struct approval *approval, struct error *err)
{
	AUTO_FREE char *folder = path_parent(approval->file);
	AUTO_FREE char *json = must_alloc(json_dumps(approval->json, JSON_INDENT(2)));
	AUTO_FREE char *text = xasprintf("%s\n", json);
	int r = file_make_dirs(folder, 0700)
			?: file_replace(approval->file, text, strlen(text), 0600);

	return r < 0 ? fail_errno(err, -r, "cannot save the approval in %s", folder) : 0;
}

int approval_revoke(const char *home, const char *folder, struct error *err)
{
	AUTO_FREE char *file = file_for(home, folder);

	if (unlink(file) == 0)
		return 1;
	return errno == ENOENT ? 0 : fail_errno(err, errno, "cannot remove %s", file);
}
