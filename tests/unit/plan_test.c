/* Precedence and verdicts, on plans compiled against a throwaway home. */
#include <ftw.h>
#include <pthread.h>

#include "common/base/file.h"
#include "common/base/path.h"
#include "common/base/text.h"
#include "policy/judge/files.h"
#include "policy/judge/network.h"
#include "supervisor/cli/options.h"
#include "tests/unit/unit.h"

static char home[64];
static const struct plan *plan;
static struct error err;

static void put(const char *name, const char *text)
{
	AUTO_FREE char *path = path_join(home, name);
	AUTO_FREE char *folder = path_parent(path);
	int r = file_make_dirs(folder, 0700);
	AUTO_FCLOSE FILE *file = fopen(path, "we");

	assert_int_equal(r, 0);
	assert_non_null(file);
	fputs(text, file);
}

static int make_home(void **state __attribute__((unused)))
{
	snprintf(home, sizeof(home), "/tmp/limen-plan-XXXXXX");
	if (!mkdtemp(home) || clearenv() || setenv("HOME", home, 1))
		return -1;
	put("p/a/b/f", "");
	put("docs/sub/f", "");
	put(".aws/credentials", "");
	return chdir(home) || chdir("p");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *at)
{
	(void)status, (void)type, (void)at;
	return remove(path);
}

static int remove_home(void **state __attribute__((unused)))
{
	plan_free(TAKE(plan));
	return nftw(home, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* The global config, then options parted by blanks. */
static int try_plan(const char *config, const char *arguments)
{
	AUTO(strings_clear) struct strings words = { 0 };
	AUTO(options_free_slot) struct options *options = NULL;
	AUTO_FREE char *line = xasprintf("limen %s", arguments);
	char *rest = line;

	put(".config/limen/config", config);
	for (const char *word; (word = strsep(&rest, " "));)
		if (word[0])
			strings_add(&words, word);
	plan_free(TAKE(plan));
	err.text[0] = '\0';
	return options_parse(words.items, NULL, NULL, &options, &err)
		       ?: options_preview(options, &plan, &err);
}

static void make_plan(const char *config, const char *arguments)
{
	if (try_plan(config, arguments) < 0)
		fail_msg("%s", err.text);
	json_decref(plan_to_json(plan));

	AUTO_JSON json_t *json = plan_to_inside_json(plan);
	AUTO(plan_free_slot) const struct plan *inside = NULL;

	assert_int_equal(plan_from_inside_json(json, &inside, &err), 0);
}

static enum right right_of(const char *name)
{
	AUTO_FREE char *path = path_join(home, name);

	return plan_region(plan, path)->right;
}

TEST(the_longest_path_wins_then_the_later_layer)
{
	make_plan("rw ~/docs/sub\nrw ~/docs", "--ro ~/docs");
	assert_int_equal(right_of("docs/x"), RIGHT_READ);
	assert_int_equal(right_of("docs/sub/f"), RIGHT_WRITE);
	assert_int_equal(right_of("docsx"), RIGHT_THROWAWAY);
}

TEST(hide_removes_earlier_grants_but_not_the_project)
{
	make_plan("home read\nrw ~/docs/sub", "--hide ~/docs");
	assert_int_equal(right_of("docs/sub/f"), RIGHT_MASKED);
	make_plan("home read\nrw ~/docs/sub\nhide ~/docs", "");
	assert_int_equal(right_of("docs/sub/f"), RIGHT_WRITE);
	make_plan("home read\nro ~/docs", "--hide ~");
	assert_int_equal(right_of("docs/sub"), RIGHT_THROWAWAY);
	assert_int_equal(right_of("p/a"), RIGHT_WRITE);
}

TEST(cwd_read_removes_earlier_rw)
{
	make_plan("rw a\nrw ~/docs", "--profile locked --rw a/b");
	assert_int_equal(right_of("p/a/x"), RIGHT_READ);
	assert_int_equal(right_of("p/a/b/f"), RIGHT_WRITE);
	assert_int_equal(right_of("docs"), RIGHT_WRITE);
}

TEST(a_glob_wins_ties_within_its_layer)
{
	make_plan("hide **/f\nrw a/b/f", "");
	assert_int_equal(right_of("p/a/b/f"), RIGHT_MASKED);
	make_plan("hide **/f", "--ro a/b/f");
	assert_int_equal(right_of("p/a/b/f"), RIGHT_READ);
}

TEST(one_layer_may_not_contradict_itself)
{
	assert_int_equal(try_plan("ro a\nrw ./a/", ""), -EINVAL);
	assert_string_equal(err.text, "~/.config/limen/config:2: 'rw ./a/' contradicts 'ro a' "
				      "(~/.config/limen/config:1); keep one of them");
	assert_int_equal(try_plan("", "--home read --home hidden"), -EINVAL);
	assert_int_equal(try_plan("network on\nnet a.example", ""), -EINVAL);
	make_plan("cwd read\nprofile local\nro a\nro a", "");
	assert_int_equal(right_of("p"), RIGHT_READ);
}

static enum verdict reach(const char *host)
{
	return net_judge_host(&plan->net, host, 443).verdict;
}

TEST(net_rules_turn_on_into_filter_outside_modules)
{
	make_plan("", "--use codex");
	assert_int_equal(plan->net.mode, NETWORK_ON);
	make_plan("net-deny a.example", "");
	assert_int_equal(reach("a.example"), VERDICT_DENIED);
	assert_int_equal(reach("b.example"), VERDICT_ALLOWED);
	make_plan("net-deny a.example", "--net c.example");
	assert_int_equal(reach("b.example"), VERDICT_DENIED);
	assert_int_equal(reach("c.example"), VERDICT_ALLOWED);
	make_plan("network off", "--net c.example");
	assert_int_equal(plan->net.mode, NETWORK_OFF);
	make_plan("net c.example", "--network on");
	assert_int_equal(plan->net.mode, NETWORK_ON);
}

TEST(modules_load_below_their_user_and_can_be_dropped)
{
	put(".config/git/ignore", "");
	put(".config/limen/modules/mine", "rw ~/docs\nro ~/absent\nuse codex");
	make_plan("use mine\nro ~/docs", "");
	assert_int_equal(right_of("docs"), RIGHT_READ);
	assert_int_equal(right_of(".config/git/ignore"), RIGHT_READ);
	assert_int_equal(plan->warnings.count, 0);
	assert_string_equal(plan->agent, "codex");
	make_plan("", "--drop git /opt/pi");
	assert_int_equal(right_of(".config/git/ignore"), RIGHT_THROWAWAY);
	assert_string_equal(plan->agent, "pi");

	put(".config/limen/modules/codex", "use mine");
	assert_int_equal(try_plan("", "-p mine"), -ELOOP);
	assert_non_null(strstr(err.text, "module 'codex' uses 'mine', which leads back to it"));
}

TEST(sandbox_exec_rules_apply_in_order_and_denials_grant_nothing)
{
	put("x.sb", "(deny file-write* (home-subpath \"/docs\") (home-subpath \"/p/a\"))"
		    "(allow file-read* (home-literal \"/docs\") (home-subpath \"/p\"))");
	make_plan("", "--append-profile ~/x.sb");
	assert_int_equal(right_of("docs/sub/f"), RIGHT_THROWAWAY);
	assert_int_equal(right_of("p/a/b/f"), RIGHT_READ);
	assert_int_equal(right_of("p/x"), RIGHT_WRITE);
	put("x.sb", "(deny file-read* (home-subpath \"/docs/sub\"))"
		    "(allow file-read* (home-subpath \"/docs\"))");
	make_plan("", "--append-profile ~/x.sb");
	assert_int_equal(right_of("docs/sub/f"), RIGHT_READ);
}

TEST(options_beside_hermetic_still_apply)
{
	setenv("TZ", "Asia/Tokyo", 1);
	make_plan("ro ~/docs", "--hermetic --rw a --clock 2020-01-01 tick --env LANG=C");
	assert_int_equal(right_of("docs"), RIGHT_THROWAWAY);
	assert_int_equal(right_of("p"), RIGHT_OVERLAY);
	assert_int_equal(right_of("p/a"), RIGHT_WRITE);
	assert_int_equal(right_of("/"), RIGHT_ABSENT);
	assert_int_equal(plan->net.mode, NETWORK_OFF);
	assert_int_equal(plan->directories.count, 0);
	assert_true(plan->clock.tick);

	AUTO_FREE char *environment = text_shell_line(plan->environment.items);

	assert_non_null(strstr(environment, " LANG=C "));
	assert_non_null(strstr(environment, " TZ=UTC "));
}

TEST(the_judge_tells_denials_from_ordinary_failures)
{
#define NO PRESENCE_MISSING
#define YES PRESENCE_FILE
	static const struct {
		const char *path;
		enum op op;
		enum intent intent;
		enum presence inside, on_host;
		const char *expected, *program;
	} cases[] = {
		{ "p/x", OP_READ, INTENT_USE, YES, YES, "allowed none", NULL },
		{ "p/x", OP_READ, INTENT_USE, NO, NO, "none none", NULL },
		{ "p/.envrc", OP_WRITE, INTENT_CREATE, NO, NO, "allowed alert", NULL },
		{ "p/later", OP_WRITE, INTENT_CREATE, NO, NO, "allowed alert", NULL },
		{ "p/a/new", OP_WRITE, INTENT_CREATE, NO, NO, "denied notice", NULL },
		{ "p/a/none", OP_READ, INTENT_USE, NO, NO, "none none", NULL },
		{ "note", OP_READ, INTENT_USE, NO, YES, "denied notice", NULL },
		{ "note", OP_READ, INTENT_USE, NO, NO, "none none", NULL },
		{ "docs/f", OP_READ, INTENT_USE, NO, YES, "denied routine", NULL },
		{ ".aws/credentials", OP_READ, INTENT_USE, NO, NO, "denied alert", NULL },
		{ ".docker", OP_PROBE, INTENT_USE, NO, PRESENCE_DIRECTORY, "denied routine", NULL },
		{ ".ssh/id_rsa", OP_READ, INTENT_USE, NO, YES, "denied alert", "/bin/cat" },
		{ ".ssh/id_rsa", OP_READ, INTENT_USE, NO, YES, "denied routine", "/bin/ssh" },
		{ ".ssh/id_rsa", OP_READ, INTENT_USE, YES, YES, "allowed none", NULL },
		{ ".npmrc", OP_READ, INTENT_USE, NO, NO, "denied routine", NULL },
		{ ".npmrc", OP_READ, INTENT_USE, NO, YES, "denied alert", NULL },
		{ ".bashrc", OP_READ, INTENT_USE, NO, YES, "denied routine", NULL },
		{ ".bashrc", OP_WRITE, INTENT_CREATE, NO, YES, "diverted alert", NULL },
		{ "/tmp/x", OP_WRITE, INTENT_CREATE, NO, YES, "allowed none", NULL },
		{ "/etc/x", OP_WRITE, INTENT_CREATE, NO, NO, "denied notice", NULL },
		{ "/etc/x", OP_DELETE, INTENT_USE, NO, NO, "none none", NULL },
		{ "/usr", OP_WRITE, INTENT_EXCLUSIVE, YES, YES, "none none", NULL },
		{ "/srv/s", OP_CONNECT, INTENT_USE, PRESENCE_SPECIAL, NO, "denied alert", NULL },
		{ "/run/nscd/socket", OP_CONNECT, INTENT_USE, NO, YES, "denied routine", NULL },
		{ "/tmp/s", OP_CONNECT, INTENT_USE, PRESENCE_SPECIAL, NO, "allowed none", NULL },
	};

	make_plan("hide a\nhide later\nroutine ~/docs\nroutine ~/.aws", "");
	ARRAY_EACH(row, cases) {
		AUTO_FREE char *path = path_join(home, row->path);
		struct attempt attempt = { .op = row->op,
					   .intent = row->intent,
					   .path = path,
					   .inside = row->inside,
					   .on_host = row->on_host,
					   .program = row->program };
		struct judgement judgement = judge_path(plan, plan_region(plan, path), &attempt);
		AUTO_FREE char *actual = xasprintf("%s %s", verdict_names[judgement.verdict],
						   level_names[judgement.level]);

		if (strcmp(actual, row->expected) != 0)
			fail_msg("%s %s: %s\n", op_names[row->op], row->path, actual);
	}
}

static void *compile_wider(void *unused)
{
	AUTO(options_free_slot) struct options *options = NULL;
	char *words[] = { (char *)"limen", (char *)"--rw=~/docs", NULL };
	struct error own = { 0 };
	const struct plan *next = unused;

	if (options_parse(words, NULL, NULL, &options, &own) < 0 ||
	    options_preview(options, &next, &own) < 0)
		return NULL;
	return (void *)next;
}

TEST(a_second_plan_is_compiled_while_the_first_is_in_use)
{
	AUTO_FREE char *docs = path_join(home, "docs");
	pthread_t compiler;
	void *next;

	make_plan("ro ~/docs\n", "");

	AUTO_JSON json_t *before = plan_to_json(plan);

	assert_int_equal(pthread_create(&compiler, NULL, compile_wider, NULL), 0);
	while (pthread_tryjoin_np(compiler, &next) != 0)
		assert_int_equal(plan_region(plan, docs)->right, RIGHT_READ);
	assert_non_null(next);

	AUTO_JSON json_t *after = plan_to_json(plan);

	assert_true(json_equal(before, after));
	plan_free(plan);
	plan = next;
	assert_int_equal(plan_region(plan, docs)->right, RIGHT_WRITE);
}

#define IN_HOME(test) cmocka_unit_test_setup_teardown(test, make_home, remove_home)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_HOME(the_longest_path_wins_then_the_later_layer),
		IN_HOME(hide_removes_earlier_grants_but_not_the_project),
		IN_HOME(cwd_read_removes_earlier_rw),
		IN_HOME(a_glob_wins_ties_within_its_layer),
		IN_HOME(one_layer_may_not_contradict_itself),
		IN_HOME(net_rules_turn_on_into_filter_outside_modules),
		IN_HOME(modules_load_below_their_user_and_can_be_dropped),
		IN_HOME(sandbox_exec_rules_apply_in_order_and_denials_grant_nothing),
		IN_HOME(a_second_plan_is_compiled_while_the_first_is_in_use),
		IN_HOME(options_beside_hermetic_still_apply),
		IN_HOME(the_judge_tells_denials_from_ordinary_failures),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
