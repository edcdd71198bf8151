#include "task/procfs.h"

#include <fnmatch.h>
#include <fts.h>
#include <math.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "model/cgroup.h"
#include "task/cgroups.h"

static const struct passwd *find_in_file(const char *root, uint32_t uid)
{
	FILE *file = fopen(formatted("%s/etc/passwd", root), "re");
	const struct passwd *entry;

	if (!file)
		return NULL;
	while ((entry = fgetpwent(file)) && entry->pw_uid != uid)
		continue;
	fclose(file);
	return entry;
}

/* The entry lasts until the next call. */
static const struct passwd *find_user(const char *root, uint32_t uid)
{
	/* A static program cannot load the machine's modules for LDAP and the like. */
#ifndef STATIC_PROGRAM
	if (!*root)
		return getpwuid(uid);
#endif
	return find_in_file(root, uid);
}

const char *accounts_home(const char *root, uint32_t uid)
{
	const struct passwd *entry = find_user(root, uid);

	return entry ? formatted("%s%s", root, entry->pw_dir) : NULL;
}

static const char *name_of(struct id_map *cache, uint32_t uid)
{
	const struct passwd *entry = id_map_text(cache, uid) ? NULL : find_user("", uid);

	return id_map_add_text(cache, uid,
			       entry ? printable(entry->pw_name) : formatted("%u", uid));
}

const char *accounts_user_of(struct id_map *cache, uint32_t pid)
{
	struct sysfs_file status;
	const char *ids = sysfs_read(&status, "/proc/%u/status", pid) ?
				  NULL :
				  strstr(status.text, "\nUid:\t");
	/* The effective id follows the real one. */
	const char *effective = ids ? strchr(ids + strlen("\nUid:\t"), '\t') : NULL;

	return effective ? name_of(cache, (uint32_t)strtoul(effective, NULL, 10)) : NULL;
}

enum { WORDS_LIMIT = 1 << 20 };

/*
 * The script is the first word that is no option. An option that is not listed may hold code, or
 * have a value that looks like a script, so it ends the search.
 */
static const struct interpreter {
	const char *names; /* all three are globs */
	const char *lone_options;
	const char *options_with_value;
} interpreters[] = {
	{ "@(python|pypy)*([0-9.])?(t)", "-+([bBdEiIOPqsSuvx])?(m)|-m|-[WX]?*", "-[WX]" },
	{ "@(ba|da|k|z|)sh", "-+([aeilnuvx])|--@(login|norc|noprofile|posix)", "-*([aeux])o" },
	{ "perl*([0-9.])", "-+([tTwW])|-[IM]?*", "-I" },
	{ "ruby*([0-9.])", "-w|-[IWr]?*|--@(y|)jit", "-[Ir]" },
	{ "node?(js)", "--!(eval|print)=*|--@(no-|enable-|expose-|experimental-strip|inspect)*",
	  "-r|--require" },
	{ "java", "-[DX]*|-@(server|ea|jar|m)|-@(javaagent|agentlib|verbose):*|--*=*",
	  "-@(cp|classpath|p)|--@(class-path|module-path|add-opens|add-exports|add-modules)" },
	{ "julia", "--!(eval|print)=*|-[Otp][0-9a]*|--project", "-[tp]" },
	{ "php*([0-9.])", "-f", "-[cd]" },
	{ "@(Rscript|lua?(jit)*([0-9.])|tclsh*([0-9.]))", "--vanilla", "" },
};

static bool matches(const char *alternatives, const char *word)
{
	return *word && fnmatch(formatted("@(%s)", alternatives), word, FNM_EXTMATCH) == 0;
}

static const char *next_word(const char *word)
{
	return word + strlen(word) + 1;
}

static const char *find_script(const struct interpreter *interpreter, const char *word,
			       const char *end)
{
	for (; word < end && (*word == '-' || *word == '+' || *word == '@');
	     word = next_word(word)) {
		if (matches(interpreter->options_with_value, word) && next_word(word) < end)
			word = next_word(word);
		else if (!matches(interpreter->lone_options, word))
			return NULL;
	}
	return word < end ? text_or(basename(word), NULL) : NULL;
}

const char *program_in(const char *words, size_t size)
{
	const char *program = *words == '-' ? basename(words + 1) : basename(words), *script = NULL;

	/* Servers overwrite their arguments with a title, which may name users and queries. */
	if (!*program || strpbrk(words, " \t\n"))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(interpreters) && !script; i++)
		if (matches(interpreters[i].names, program))
			script = find_script(&interpreters[i], next_word(words), words + size);
	return script ? formatted("%s %s", program, script) : formatted("%s", program);
}

const char *program_of(uint32_t pid)
{
	struct buffer words = { 0 };
	const char *program = NULL;

	if (buffer_read_file(&words, formatted("/proc/%u/cmdline", pid), WORDS_LIMIT) == 0 &&
	    words.length > 0)
		program = program_in(words.data, words.length);
	buffer_free(&words);
	return program;
}

enum { LISTING_LIMIT = 64 << 20 };

static int by_id(const void *a, const void *b)
{
	return ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* A thread outside our pid namespace is listed as 0, which to resctrl would mean ourselves. */
void threads_add(struct threads *threads, uint32_t id)
{
	if (id)
		*APPEND(threads->ids, threads->count) = id;
}

void threads_sort(struct threads *threads)
{
	memory_sort(threads->ids, threads->count, sizeof *threads->ids, by_id);
}

static void add_lines(struct threads *threads, const char *path)
{
	struct buffer file = { 0 };

	buffer_read_file(&file, path, LISTING_LIMIT);
	for (char *rest = file.data, *line; (line = strsep(&rest, "\n"));)
		threads_add(threads, targets_parse_pid(line));
	buffer_free(&file);
}

void threads_add_file(struct threads *threads, const char *path)
{
	add_lines(threads, path);
	threads_sort(threads);
}

void threads_add_process(struct threads *threads, uint32_t pid)
{
	struct name_list entries;

	sysfs_list(&entries, "/proc/%u/task", pid);
	for (size_t i = 0; i < entries.count; i++)
		threads_add(threads, targets_parse_pid(entries.names[i]));
	name_list_free(&entries);
}

void threads_add_cgroup(struct threads *threads, const char *path)
{
	char *roots[] = { (char *)cgroup_directory(path), NULL };
	const char *list;
	FTS *walk;

	if (!roots[0])
		return;
	list = sysfs_exists("%s/tasks", roots[0]) ? "tasks" : "cgroup.threads";
	walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV | FTS_NOSTAT,
			NULL);
	for (const FTSENT *entry; walk && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D)
			add_lines(threads, formatted("%s/%s", entry->fts_path, list));
	if (walk)
		fts_close(walk);
	threads_sort(threads);
}

bool threads_have(const struct threads *threads, uint32_t id)
{
	return threads->count > 0 && bsearch(&id, threads->ids, threads->count, sizeof id, by_id);
}

uint32_t targets_parse_pid(const char *text)
{
	uint64_t pid;

	return parse_unsigned(text, INT_MAX, &pid) ? (uint32_t)pid : 0;
}

const char *targets_parse_cgroup(const char *text)
{
	const char *path = "";

	for (char *rest = formatted("%s", text), *part; (part = strsep(&rest, "/"));)
		if (*part && strcmp(part, ".") != 0)
			path = formatted("%s/%s", path, part);
	return text_or(path, "/");
}

static int check_pid(uint32_t pid, struct diag *diag)
{
	int64_t process = sysfs_number(formatted("/proc/%u/status", pid), "\nTgid:");

	if (process < 0)
		return FAIL(diag, PROBLEM_FAILURE,
			    "--pid %u: there is no such process. To find one: pgrep -l NAME", pid);
	if (process != pid)
		return FAIL(diag, PROBLEM_FAILURE,
			    "--pid %u: that is a thread. Give its process: --pid %u", pid,
			    (unsigned)process);
	return 0;
}

int targets_check(const struct targets *targets, struct diag *diag)
{
	for (size_t i = 0; i < targets->pids.count; i++)
		if (check_pid(targets_parse_pid(targets->pids.items[i]), diag))
			return -1;
	for (size_t i = 0; i < targets->cgroups.count; i++) {
		const char *path = targets_parse_cgroup(targets->cgroups.items[i]);

		if (strstr(formatted("%s/", path), "/../") || !cgroup_directory(path))
			return FAIL(diag, PROBLEM_FAILURE,
				    "--cgroup %s: there is no such cgroup. Give its path as "
				    "/proc/PID/cgroup or imctop -P --json has it",
				    printable(path));
	}
	return 0;
}

bool targets_has_pid(const struct targets *targets, uint64_t pid)
{
	for (size_t i = 0; i < targets->pids.count; i++)
		if (targets_parse_pid(targets->pids.items[i]) == pid)
			return true;
	return false;
}

bool targets_has_cgroup(const struct targets *targets, const char *path)
{
	for (size_t i = 0; i < targets->cgroups.count; i++)
		if (cgroup_is_within(text_or(path, "/"),
				     targets_parse_cgroup(targets->cgroups.items[i])))
			return true;
	return false;
}

/*
 * Field numbers from proc_pid_stat(5). The four times are the user and system time of the process,
 * and of its reaped children.
 */
enum {
	STATE_FIELD = 3,
	PARENT_FIELD,
	FLAGS_FIELD = 9,
	FIRST_TIME_FIELD = 14,
	LAST_TIME_FIELD = 17
};
enum { PF_EXITING = 4 };

/* The file begins with "PID (NAME) STATE", and the name may hold any character. */
bool process_describe(uint32_t pid, struct tree_entry *entry)
{
	struct sysfs_file stat;
	char *name =
		pid && sysfs_read(&stat, "/proc/%u/stat", pid) == 0 ? strchr(stat.text, '(') : NULL;
	char *rest = name ? strrchr(name, ')') : NULL;

	if (!rest)
		return false;
	*rest++ = '\0';
	*entry = (struct tree_entry){ .pid = pid };
	TEXT_SET(entry->name, name + 1);
	for (int field = STATE_FIELD - 1; rest && field <= LAST_TIME_FIELD; field++) {
		long long number = strtoll(strsep(&rest, " "), NULL, 10);

		if (field == PARENT_FIELD)
			entry->parent = (uint32_t)number;
		if (field == FLAGS_FIELD)
			entry->is_exiting = number & PF_EXITING;
		if (field >= FIRST_TIME_FIELD)
			entry->cpu_seconds += (double)number / (double)sysconf(_SC_CLK_TCK);
	}
	return true;
}

double process_cpu_seconds(uint32_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (!pid || clock_getcpuclockid((pid_t)pid, &clock) || clock_gettime(clock, &used))
		return NAN;
	return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static int by_pid(const void *a, const void *b)
{
	return ORDER(((const struct tree_entry *)a)->pid, ((const struct tree_entry *)b)->pid);
}

static uint32_t find_chosen(const struct process_tree *tree, const struct tree_entry *entry,
			    const struct targets *targets)
{
	/* A pid that was reused meanwhile could make a circle. */
	for (size_t steps = 0; entry && steps < tree->count; steps++) {
		if (targets_has_pid(targets, entry->pid))
			return entry->pid;
		entry = bsearch(&(struct tree_entry){ .pid = entry->parent }, tree->entries,
				tree->count, sizeof *entry, by_pid);
	}
	return 0;
}

struct process_tree process_tree_read(const struct targets *targets)
{
	struct process_tree tree = { 0 };
	struct tree_entry entry;
	struct name_list names;

	sysfs_list(&names, "/proc");
	for (size_t i = 0; i < names.count; i++)
		if (process_describe(targets_parse_pid(names.names[i]), &entry))
			*APPEND(tree.entries, tree.count) = entry;
	name_list_free(&names);
	for (size_t i = 0; i < tree.count && targets && targets->pids.count > 0; i++)
		tree.entries[i].chosen = find_chosen(&tree, &tree.entries[i], targets);
	return tree;
}
