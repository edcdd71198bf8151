#include "analysis/blame.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/locality.h"
#include "model/ranking.h"

/* These two are shares of the domain's whole traffic. */
#define STANDS_OUT (1.0 / 3 - 1e-6)
#define MOST_OF_IT 0.5

/* A part is named in place of its whole if it has this much of the whole's traffic. */
#define MAIN_PART 0.6

/* If two shares add up to more than this, they must include the same tasks. */
#define OVERLAPPING 1.05

/*
 * Only a few suspects can have enough bytes to stand out, unless a recording's figures are
 * nonsense.
 */
enum { MOST_SUSPECTS = 64 };

static const struct culprit nobody = { .share = NAN };

struct inquiry {
	const struct record *sample;
	const struct row *domain;
	double bytes; /* the total bytes of the domain */
};

/* The bytes of one program title or cgroup path, whichever socket served them. */
struct suspect {
	const char *key;
	const char *name;
	double bytes;
};

/* Pid 0 is the idle task, or all those outside our pid namespace. */
static bool is_program(const struct row *process)
{
	return process->number > 0;
}

bool row_belongs_to(const struct row *row, const void *context)
{
	const struct culprit *culprit = context;

	if (culprit->cause == CAUSE_PROGRAM &&
	    !(is_program(row) && text_equals(row_title(row), culprit->name)))
		return false;
	return !culprit->cgroup || cgroup_is_within(row->user.cgroup, culprit->cgroup);
}

static double share_in(const struct inquiry *inquiry, enum scope scope,
		       const struct culprit *culprit)
{
	return placement_least_bytes(inquiry->sample, inquiry->domain,
				     &(struct row_filter){ scope, row_belongs_to, culprit }) /
	       inquiry->bytes;
}

bool culprit_stands_out(const struct culprit *culprit)
{
	return culprit->share >= STANDS_OUT;
}

bool culprits_are_same(const struct culprit *a, const struct culprit *b)
{
	return text_equals(a->name, b->name) && text_equals(a->cgroup, b->cgroup);
}

static void keep_larger(struct culprit *best, struct culprit next)
{
	if (culprit_stands_out(&next) && !(next.share <= best->share))
		*best = next;
}

static int by_key(const void *a, const void *b)
{
	return strcmp(((const struct suspect *)a)->key, ((const struct suspect *)b)->key);
}

/* The pod or the system container that a cgroup is part of, or else the cgroup itself. */
static struct suspect whole_of(struct suspect cgroup)
{
	const char *path = cgroup_owner(cgroup.key).whole_path;
	const char *last = memrchr(cgroup.name, '/', strcspn(cgroup.name, " "));

	if (!path || text_equals(path, cgroup.key))
		return cgroup;
	return (struct suspect){ path,
				 last ? formatted("%.*s", (int)(last - cgroup.name), cgroup.name) :
					cgroup_owner(path).name,
				 cgroup.bytes };
}

/* A server's workers, or a job's ranks, have one key. The key is NULL if the row is no suspect. */
static struct suspect suspect_of(const struct row *row, bool of_wholes)
{
	struct suspect suspect = { row->user.cgroup, row_title(row), row_traffic_bytes(row) };

	if (row->scope == SCOPE_PROCESS)
		suspect.key = is_program(row) ? suspect.name : NULL;
	else if (text_equals(suspect.key, "/"))
		suspect.key = NULL;
	return suspect.key && of_wholes ? whole_of(suspect) : suspect;
}

/*
 * Adds up the suspects that share a key, and returns the one with the largest share of the domain's
 * traffic.
 */
static struct culprit largest_of(const struct inquiry *inquiry, enum cause cause, bool of_wholes)
{
	struct suspect *suspects = memory_zeroed(inquiry->sample->row_count, sizeof *suspects);
	struct culprit best = nobody;
	size_t count = 0;
	int tried = 0;

	FOR_EACH_ROW(row, inquiry->sample, cause == CAUSE_CGROUP ? SCOPE_CGROUP : SCOPE_PROCESS) {
		suspects[count] = suspect_of(row, of_wholes);
		count += suspects[count].key != NULL;
	}
	memory_sort(suspects, count, sizeof *suspects, by_key);
	for (struct suspect *suspect = suspects; suspect < suspects + count; suspect++) {
		struct culprit next = { .cause = cause, .name = suspect->name };

		if (suspect + 1 < suspects + count && by_key(suspect, suspect + 1) == 0) {
			suspect[1].bytes += suspect->bytes;
			continue;
		}
		if (suspect->bytes < STANDS_OUT * inquiry->bytes || tried++ >= MOST_SUSPECTS)
			continue;
		if (cause == CAUSE_CGROUP) {
			next.cgroup = suspect->key;
			next.cgroup_name = suspect->name;
		}
		/*
		 * Process rows say more about where tasks ran, but --top may have folded them into
		 * "(others)".
		 */
		next.share = fmax(share_in(inquiry, SCOPE_PROCESS, &next),
				  next.cgroup ? share_in(inquiry, SCOPE_CGROUP, &next) : 0);
		keep_larger(&best, next);
	}
	free(suspects);
	return best;
}

static struct culprit part_or_whole(struct culprit part, struct culprit whole)
{
	return culprit_stands_out(&part) && !(part.share < MAIN_PART * whole.share) ? part : whole;
}

/* The larger of a program and a cgroup; or both, where they are mostly the same tasks. */
static struct culprit largest_sampled(const struct inquiry *inquiry)
{
	struct culprit best = largest_of(inquiry, CAUSE_PROGRAM, false), both = best;
	struct culprit cgroup = part_or_whole(largest_of(inquiry, CAUSE_CGROUP, false),
					      largest_of(inquiry, CAUSE_CGROUP, true));

	keep_larger(&best, cgroup);
	if (!both.name || !cgroup.name)
		return best;
	both.cgroup = cgroup.cgroup;
	both.cgroup_name = cgroup.cgroup_name;
	both.share = share_in(inquiry, SCOPE_PROCESS, &both);
	return part_or_whole(both, best);
}

/* A monitor group's name begins with that of its control group, which includes its bytes. */
static struct culprit largest_group(const struct inquiry *inquiry, const char *prefix)
{
	struct culprit best = nobody;
	int tried = 0;

	FOR_EACH_ROW(group, inquiry->sample, SCOPE_GROUP) {
		struct culprit next = { .cause = CAUSE_GROUP, .name = row_title(group) };

		if (row_is_others(group) || !text_starts_with(next.name, prefix) ||
		    (double)group->flow.bytes[TOTAL] < STANDS_OUT * inquiry->bytes ||
		    tried++ >= MOST_SUSPECTS)
			continue;
		next.share = placement_least_of_row(inquiry->sample, inquiry->domain, group) /
			     inquiry->bytes;
		keep_larger(&best, next);
	}
	return best;
}

static struct culprit largest_measured(const struct inquiry *inquiry)
{
	struct culprit best = largest_group(inquiry, "");

	if (best.name && text_starts_with(best.name, CGROUP_GROUP)) {
		best.cgroup = best.name + strlen(CGROUP_GROUP);
		best.cgroup_name = cgroup_label(inquiry->sample, best.cgroup);
	} else if (best.name) {
		return part_or_whole(largest_group(inquiry, formatted("%s/", best.name)), best);
	}
	return best;
}

static bool is_our_group(const char *name)
{
	return text_equals(name, COMMAND_GROUP) || text_starts_with(name, PID_GROUP) ||
	       text_starts_with(name, CGROUP_GROUP);
}

/* Prefers the culprit that resctrl measured, unless it is clearly a smaller set of other tasks. */
static struct culprit choose(struct culprit measured, struct culprit sampled)
{
	bool may_be_others = sampled.share + measured.share < OVERLAPPING;

	if (!measured.name || !sampled.name)
		return measured.name ? measured : sampled;
	if (may_be_others || sampled.share < MAIN_PART * measured.share)
		return may_be_others && sampled.share > measured.share ? sampled : measured;
	/*
	 * The sampled culprit is most of the group. If imctop made the group, the sampled name is
	 * more useful.
	 */
	if (is_our_group(measured.name)) {
		sampled.share = fmin(sampled.share, measured.share);
		return sampled;
	}
	measured.cgroup = sampled.cgroup;
	measured.cgroup_name = sampled.cgroup_name;
	return measured;
}

static enum cause explain_absence(const struct inquiry *inquiry)
{
	const struct inquiry of_socket = { inquiry->sample,
					   &inquiry->sample->rows[inquiry->domain->parent],
					   inquiry->bytes };

	if (inquiry->domain->scope == SCOPE_NODE && largest_sampled(&of_socket).name)
		return CAUSE_UNPLACED;
	if (share_in(inquiry, SCOPE_PROCESS, &nobody) >= MOST_OF_IT)
		return CAUSE_MANY_TASKS;
	return (double)inquiry->domain->flow.bytes[WRITE] >= MOST_OF_IT * inquiry->bytes ?
		       CAUSE_WRITES :
		       CAUSE_UNSEEN;
}

/*
 * False if the sampled event was not DRAM accesses, since its shares are then no evidence of
 * traffic.
 */
static bool has_sampled_bytes(const struct record *sample)
{
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		return process->flow.bytes[READ] != UNKNOWN;
	return sample->attribution.unattributed_bytes != UNKNOWN;
}

struct culprit culprit_of(const struct record *sample, const struct row *domain)
{
	const struct inquiry inquiry = { sample, domain, (double)domain->flow.bytes[TOTAL] };
	struct culprit culprit;

	if (inquiry.bytes <= 0)
		return nobody;
	culprit = choose(largest_measured(&inquiry), largest_sampled(&inquiry));
	culprit.share = to_millionths(culprit.share);
	if (!culprit.name && has_sampled_bytes(sample))
		culprit.cause = explain_absence(&inquiry);
	return culprit;
}

static const char *name_of_group(const struct culprit *culprit)
{
	if (text_equals(culprit->name, COMMAND_GROUP))
		return "the command";
	if (text_starts_with(culprit->name, PID_GROUP))
		return formatted("process %s and its children", culprit->name + strlen(PID_GROUP));
	if (text_starts_with(culprit->name, CGROUP_GROUP))
		return formatted("cgroup %s", text_or(culprit->cgroup_name, "-"));
	return culprit->cgroup_name ? formatted("resctrl group %s (mostly %s)", culprit->name,
						culprit->cgroup_name) :
				      formatted("resctrl group %s", culprit->name);
}

const char *program_in_cgroup(const char *name, const char *cgroup)
{
	/* "reindex in reindex.service" would say nothing more. */
	if (!cgroup || text_equals(cgroup, name) ||
	    text_equals(cgroup, formatted("%s.service", name)))
		return name;
	return formatted("%s in %s", name, cgroup);
}

const char *culprit_text(const struct culprit *culprit, bool is_of_part)
{
	if (culprit->name)
		return formatted(
			"%s made %s of the traffic%s",
			printable(culprit->cause == CAUSE_GROUP ?
					  name_of_group(culprit) :
					  program_in_cgroup(culprit->name, culprit->cgroup_name)),
			format_percent(culprit->share), is_of_part ? " there" : "");
	if (culprit->cause == CAUSE_MANY_TASKS)
		return "nobody stands out; several tasks share it";
	if (culprit->cause == CAUSE_UNPLACED)
		return "the CPU cannot tell which task uses this node";
	if (culprit->cause == CAUSE_WRITES)
		return "nobody stands out; most is writes, by tasks or DMA";
	return culprit->cause ? "nobody stands out; it may be DMA or unseen tasks" : NULL;
}
