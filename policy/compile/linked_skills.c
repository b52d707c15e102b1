/* Agents are shown the host's instructions and skills, which are often links into dotfiles. */
#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/compile/compiler.h"

enum {
	MOST_ENTRIES = 200, /* of one folder; each link costs a mount */
};

static bool is_skill(const struct resolution *target)
{
	AUTO_FREE char *manifest = path_join(target->path, "SKILL.md");

	return S_ISREG(target->status.st_mode) ? text_ends_with(target->path, ".md")
					       : access(manifest, F_OK) == 0;
}

static void follow_links(struct compiler *compiler, const char *folder, const char *module)
{
	AUTO_CLOSEDIR DIR *dir = opendir(folder);
	const struct dirent *entry;

	for (int seen = 0; dir && seen < MOST_ENTRIES && (entry = folder_next(dir)); seen++) {
		AUTO_FREE char *path = path_join(folder, entry->d_name);

		if (entry->d_type == DT_DIR && strcmp(entry->d_name, "skills") == 0)
			follow_links(compiler, path, module);
		if (entry->d_type != DT_LNK)
			continue;

		AUTO_RESOLUTION struct resolution target = compiler_resolve(compiler, path);

		if (!target.error && is_skill(&target))
			claims_imply(compiler, path, RIGHT_READ, module);
	}
}

void claims_add_linked_skills(struct compiler *compiler)
{
	for (size_t i = 0, count = compiler->claims.count; i < count; i++) {
		const struct claim *claim = compiler->claims.items[i];
		const struct statement *rule = claim->statement;

		if (rule && rule->id == D_RO && rule->origin == ORIGIN_SHIPPED_MODULE &&
		    strcmp(rule->source.name, "agent-basics") == 0 && claim->directory &&
		    !claim->removed && !claim->suspect)
			follow_links(compiler, claim->target.path, rule->source.name);
	}
}
