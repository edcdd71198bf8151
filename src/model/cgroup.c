#include "model/cgroup.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/ranking.h"

#define HEX_DIGITS "0123456789abcdef"

enum { CONTAINER_ID_LENGTH = 64, SHORT_CONTAINER_ID = 12, SHORT_POD_ID = 8 };

/* From the least telling to the most. */
enum kind { DIRECTORY, UNIT, JOB, POD, CONTAINER };

/* systemd writes \x2d for a dash that is no separator. */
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

/* What one part of a path is. `name` gets what to call it. */
static enum kind classify(char *part, const char **name)
{
	const char *last_word = strrchr(part, '-') ? strrchr(part, '-') + 1 : part;
	const char *pod = strstr(part, "-pod") ? strstr(part, "-pod") + 1 : part;

	/* With Kubernetes' cgroupfs driver on a systemd host, a colon comes before the id. */
	if (strrchr(last_word, ':'))
		last_word = strrchr(last_word, ':') + 1;
	if (strspn(last_word, HEX_DIGITS) == CONTAINER_ID_LENGTH) {
		*name = formatted("%.*s", SHORT_CONTAINER_ID, last_word);
		return CONTAINER;
	}
	if (text_starts_with(pod, "pod") && strspn(pod + 3, HEX_DIGITS) >= SHORT_POD_ID) {
		*name = formatted("pod %.*s", SHORT_POD_ID, pod + 3);
		return POD;
	}
	*name = unescaped(part);
	if (fnmatch("job_+([0-9])", part, FNM_EXTMATCH) == 0) /* Slurm's */
		return JOB;
	return fnmatch("*.@(service|scope)", part, FNM_EXTMATCH) == 0 ? UNIT : DIRECTORY;
}

const char *cgroup_name(const char *path)
{
	const char *best = "/";
	enum kind best_kind = DIRECTORY;

	/* Of two parts of one kind, the deeper one says more. */
	for (char *rest = formatted("%s", path), *part; (part = strsep(&rest, "/"));) {
		const char *name;
		enum kind kind = classify(part, &name);

		if (*part && kind >= best_kind) {
			best = name;
			best_kind = kind;
		}
	}
	return best;
}

void sample_add_cgroups(struct record *sample)
{
	size_t first = sample->row_count, count = 0;
	struct row *parts = memory_zeroed(first, sizeof *parts);

	FOR_EACH_ROW(process, sample, SCOPE_PROCESS) {
		parts[count] = ranking_others(process);
		parts[count].scope = SCOPE_CGROUP;
		parts[count++].user.cgroup = process->user.cgroup;
	}
	memory_sort(parts, count, sizeof *parts, row_compare_identity);
	for (struct row *part = parts; part < parts + count; part++) {
		if (part > parts && row_compare_identity(part, part - 1) == 0) {
			row_absorb(&sample->rows[sample->row_count - 1], part);
			continue;
		}
		if (part->user.cgroup)
			part->name = cgroup_name(part->user.cgroup);
		record_add_copy(sample, part);
	}
	free(parts);
	sample->lists |= SCOPE_BIT(SCOPE_CGROUP);
	ranking_finish(sample, first, ROW_LIMIT);
}
