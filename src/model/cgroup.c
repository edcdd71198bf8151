#include "model/cgroup.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/ranking.h"

#define HEX_DIGITS "0123456789abcdef"

enum { CONTAINER_ID_LENGTH = 64, SHORT_CONTAINER_ID = 12, SHORT_POD_ID = 8 };

/*
 * Ordered from the least informative to the most. The search of a path stops at the first JOB or
 * GUEST.
 */
enum kind { DIRECTORY, SYSTEM_CONTAINER, UNIT, POD, CONTAINER, JOB, GUEST };

/* The names of directories, with systemd's escapes undone. The first rule that fits is used. */
static const struct rule {
	const char *parent, *own; /* globs for the parent's whole path, and for the directory */
	enum kind kind;
	/* A glob and a plain string, which are stripped from the directory to give the name. */
	const char *prefix, *suffix;
} rules[] = {
	/* Slurm, whose jobs have had a unique id in place of a number since 26.05; and PBS. */
	{ "*", "job_+([0-9])", JOB, "", "" },
	{ "*slurmstepd.scope", "s+([0-9A-Z])", JOB, "", "" },
	{ "*/jobid", "[0-9]*", JOB, "", "" },
	{ "*/pbs_jobs.service/jobs", "[0-9]*", JOB, "", "" },
	/* libvirt, with systemd and without; and Proxmox. */
	{ "*", "machine-qemu-*.scope", GUEST, "machine-qemu-?(+([0-9])-)", ".scope" },
	{ "*", "*.libvirt-qemu", GUEST, "?(qemu-+([0-9])-)", ".libvirt-qemu" },
	{ "*/qemu.slice", "+([0-9]).scope", GUEST, "", ".scope" },
	/* LXC and Incus; systemd-nspawn; libvirt's containers. */
	{ "*/lxc", "*", SYSTEM_CONTAINER, "", "" },
	{ "*/lxc.payload", "*", SYSTEM_CONTAINER, "", "" },
	{ "*", "lxc.payload.*", SYSTEM_CONTAINER, "lxc.payload.", "" },
	{ "*", "systemd-nspawn@*.service", SYSTEM_CONTAINER, "systemd-nspawn@", ".service" },
	{ "*", "machine-*.scope", SYSTEM_CONTAINER, "machine-?(lxc-+([0-9])-)", ".scope" },
	{ "*", "*.libvirt-lxc", SYSTEM_CONTAINER, "?(lxc-+([0-9])-)", ".libvirt-lxc" },
	{ "*", "*", UNIT, "", ".service" },
	{ "*", "*", UNIT, "", ".scope" },
};

/* Undoes systemd's escapes, such as \x2d for a dash that is not a separator. */
static const char *unescaped(char *unit)
{
	char *to = unit;

	for (const char *from = unit; *from; to++) {
		bool escaped = text_starts_with(from, "\\x") && strspn(from + 2, HEX_DIGITS) >= 2;
		long code = escaped ? strtol((char[]){ from[2], from[3], '\0' }, NULL, 16) : 0;

		*to = (char)(code ? code : *from);
		from += code ? 4 : 1;
	}
	*to = '\0';
	return unit;
}

static bool ends_with(const char *text, const char *suffix)
{
	return strlen(text) >= strlen(suffix) &&
	       text_equals(text + strlen(text) - strlen(suffix), suffix);
}

/* fnmatch() is slow in a UTF-8 locale, and a busy host has thousands of paths in each sample. */
static bool matches(const char *glob, const char *text)
{
	static const char special[] = "*?+@[";

	if (*glob == '*' && !strpbrk(glob + 1, special))
		return ends_with(text, glob + 1);
	return strncmp(glob, text, strcspn(glob, special)) == 0 &&
	       fnmatch(glob, text, FNM_EXTMATCH) == 0;
}

static bool fits(const struct rule *rule, const char *parent, const char *directory)
{
	return ends_with(directory, rule->suffix) && matches(rule->parent, parent) &&
	       matches(rule->own, directory);
}

/* The directory's name without the rule's suffix and its longest prefix, if anything is left. */
static const char *name_by(const struct rule *rule, const char *directory)
{
	int length = (int)(strlen(directory) - strlen(rule->suffix));

	for (int start = *rule->prefix ? length - 1 : 0; start >= 0; start--)
		if (matches(rule->prefix, formatted("%.*s", start, directory)))
			return formatted("%.*s", length - start, directory + start);
	return directory;
}

static const char *container_id_in(const char *directory)
{
	const char *id = strrchr(directory, '-') ? strrchr(directory, '-') + 1 : directory;

	/* With Kubernetes' cgroupfs driver on a systemd host, a colon comes before the id. */
	if (strrchr(id, ':'))
		id = strrchr(id, ':') + 1;
	return strspn(id, HEX_DIGITS) == CONTAINER_ID_LENGTH ?
		       formatted("%.*s", CONTAINER_ID_LENGTH, id) :
		       NULL;
}

static const char *pod_uid_in(const char *directory)
{
	const char *pod = strstr(directory, "-pod") ? strstr(directory, "-pod") + 1 : directory;
	char *uid;

	if (!text_starts_with(pod, "pod") || strspn(pod + 3, HEX_DIGITS) < SHORT_POD_ID)
		return NULL;
	uid = formatted("%.*s", (int)strspn(pod + 3, HEX_DIGITS "_-"), pod + 3);
	/* The systemd driver writes the uid with underscores. */
	for (char *at = uid; (at = strchr(at, '_'));)
		*at = '-';
	return uid;
}

/* Returns the kind of one directory in a path, and sets `name` to the name to show for it. */
static enum kind classify(const char *parent, const char *directory, const char **name)
{
	const char *container = container_id_in(directory), *pod = pod_uid_in(directory);

	if (container || pod) {
		*name = container ? formatted("%.*s", SHORT_CONTAINER_ID, container) :
				    formatted("pod %.*s", SHORT_POD_ID, pod);
		return container ? CONTAINER : POD;
	}
	for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
		if (fits(rule, parent, directory)) {
			*name = rule->kind == UNIT ? directory : name_by(rule, directory);
			return rule->kind;
		}
	}
	*name = directory;
	return DIRECTORY;
}

struct cgroup_owner cgroup_owner(const char *path)
{
	struct cgroup_owner owner = { "/", path, .has_readable_path = true };
	enum kind best = DIRECTORY;
	const char *parent = "";

	for (const char *end = path; best < JOB && *(end += strspn(end, "/"));) {
		int length = (int)strcspn(end, "/");
		const char *directory = unescaped(formatted("%.*s", MIN(length, NAME_MAX), end));
		const char *name, *so_far = formatted("%.*s", (int)(end - path) + length, path);
		enum kind kind = classify(parent, directory, &name);

		parent = so_far;
		end += length;
		if (kind == SYSTEM_CONTAINER && best <= UNIT) {
			owner = (struct cgroup_owner){ name, path, so_far, .machine = name };
			best = kind;
		} else if (kind >= best) {
			/* Of two directories of one kind, the deeper one says more. */
			owner.name = owner.machine ? formatted("%s/%s", owner.machine, name) : name;
			owner.takes_in_all = kind >= CONTAINER;
			owner.path = owner.takes_in_all ? so_far : path;
			owner.container_id = container_id_in(directory);
			owner.has_readable_path &= kind <= UNIT || kind == JOB;
			best = kind;
		}
		if (kind == POD)
			owner.whole_path = so_far;
		if (kind >= POD && pod_uid_in(directory))
			owner.pod_uid = pod_uid_in(directory);
	}
	return owner;
}

bool cgroup_is_within(const char *path, const char *top)
{
	if (!path || !top)
		return false;
	return text_equals(top, "/") ||
	       (text_starts_with(path, top) && strchr("/", path[strlen(top)]));
}

bool cgroup_owner_has(const struct cgroup_owner *owner, const char *path)
{
	return owner->takes_in_all ? cgroup_is_within(path, owner->path) :
				     text_equals(path, owner->path);
}

const char *cgroup_name(const struct record *record, const char *owners_path)
{
	FOR_EACH_ROW(cgroup, record, SCOPE_CGROUP)
		if (text_equals(cgroup->user.cgroup, owners_path) && cgroup->name)
			return cgroup->name;
	return cgroup_owner(owners_path).name;
}

const char *cgroup_label(const struct record *record, const char *path)
{
	struct cgroup_owner owner = cgroup_owner(path);

	return owner.has_readable_path ? owner.path : cgroup_name(record, owner.path);
}

/* Adds up rows that have the same path. Returns the number of rows left. */
static size_t join_equal(struct row *rows, size_t count)
{
	size_t kept = 0;

	memory_sort(rows, count, sizeof *rows, row_compare_identity);
	for (size_t i = 0; i < count; i++) {
		if (kept > 0 && row_compare_identity(&rows[kept - 1], &rows[i]) == 0)
			row_absorb(&rows[kept - 1], &rows[i]);
		else
			rows[kept++] = rows[i];
	}
	return kept;
}

void sample_add_cgroups(struct record *sample)
{
	size_t first = sample->row_count, count = 0;
	struct row *rows = memory_zeroed(first, sizeof *rows);

	FOR_EACH_ROW(process, sample, SCOPE_PROCESS) {
		rows[count] = ranking_others(process);
		rows[count].scope = SCOPE_CGROUP;
		rows[count++].user.cgroup = process->user.cgroup;
	}
	/* Joining first as well means that each path is examined only once. */
	count = join_equal(rows, count);
	for (struct row *row = rows; row < rows + count; row++) {
		if (row->user.cgroup) {
			struct cgroup_owner owner = cgroup_owner(row->user.cgroup);

			row->name = owner.name;
			row->user.cgroup = owner.path;
		}
	}
	count = join_equal(rows, count);
	for (size_t i = 0; i < count; i++)
		record_add_copy(sample, &rows[i]);
	free(rows);
	sample->lists |= SCOPE_BIT(SCOPE_CGROUP);
	ranking_finish(sample, first, ROW_LIMIT);
}
