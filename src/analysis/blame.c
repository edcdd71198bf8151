#include "analysis/blame.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/limit.h"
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

static double traffic_of(const struct row *row)
{
	return fmax((double)row->flow.bytes[READ], 0) + fmax((double)row->flow.bytes[WRITE], 0);
}

/* Pid 0 is the idle task, or all those outside our pid namespace. */
static bool is_program(const struct row *process)
{
	return process->number > 0;
}

static bool belongs_to(const struct row *row, const void *context)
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
				     &(struct row_filter){ scope, belongs_to, culprit }) /
	       inquiry->bytes;
}

static bool stands_out(const struct culprit *culprit)
{
	return culprit->share >= STANDS_OUT;
}

static void keep_larger(struct culprit *best, struct culprit next)
{
	if (stands_out(&next) && !(next.share <= best->share))
		*best = next;
}

static int by_key(const void *a, const void *b)
{
	return strcmp(((const struct suspect *)a)->key, ((const struct suspect *)b)->key);
}

/*
 * Adds up the suspects that share a key, and returns the one with the largest share of the domain's
 * traffic. Frees `suspects`.
 */
static struct culprit largest_of(const struct inquiry *inquiry, enum cause cause,
				 struct suspect *suspects, size_t count)
{
	struct culprit best = nobody;
	int tried = 0;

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

/* A server's workers, or a job's ranks, count as one. */
static struct culprit largest_program(const struct inquiry *inquiry)
{
	struct suspect *suspects = memory_zeroed(inquiry->sample->row_count, sizeof *suspects);
	size_t count = 0;

	FOR_EACH_ROW(process, inquiry->sample, SCOPE_PROCESS)
		if (is_program(process))
			suspects[count++] =
				(struct suspect){ row_title(process), row_title(process),
						  traffic_of(process) };
	return largest_of(inquiry, CAUSE_PROGRAM, suspects, count);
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

static struct culprit largest_cgroup(const struct inquiry *inquiry, bool of_wholes)
{
	struct suspect *suspects = memory_zeroed(inquiry->sample->row_count, sizeof *suspects);
	size_t count = 0;

	FOR_EACH_ROW(row, inquiry->sample, SCOPE_CGROUP) {
		struct suspect cgroup = { row->user.cgroup, row_title(row), traffic_of(row) };

		if (cgroup.key && !text_equals(cgroup.key, "/"))
			suspects[count++] = of_wholes ? whole_of(cgroup) : cgroup;
	}
	return largest_of(inquiry, CAUSE_CGROUP, suspects, count);
}

static struct culprit part_or_whole(struct culprit part, struct culprit whole)
{
	return stands_out(&part) && !(part.share < MAIN_PART * whole.share) ? part : whole;
}

/* The larger of a program and a cgroup; or both, where they are mostly the same tasks. */
static struct culprit largest_sampled(const struct inquiry *inquiry)
{
	struct culprit best = largest_program(inquiry), both = best;
	struct culprit cgroup =
		part_or_whole(largest_cgroup(inquiry, false), largest_cgroup(inquiry, true));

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

static const struct row *fullest_episode_at(const struct record *sample, const struct row *domain)
{
	const struct row *fullest = NULL;

	FOR_EACH_ROW(episode, sample, SCOPE_EPISODE)
		if (episode->episode.socket == row_socket(sample, domain) &&
		    episode->episode.node ==
			    (domain->scope == SCOPE_NODE ? domain->number : UNKNOWN) &&
		    (!fullest || episode->limit.utilization > fullest->limit.utilization))
			fullest = episode;
	return fullest;
}

struct culprit culprit_of(const struct record *sample, const struct row *domain)
{
	const struct inquiry inquiry = { sample, domain, (double)domain->flow.bytes[TOTAL] };
	const struct row *episode = fullest_episode_at(sample, domain);
	struct culprit culprit;

	if (episode)
		return episode->episode.culprit;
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
	return culprit->cgroup_name ? formatted("resctrl group %s, mostly %s", culprit->name,
						culprit->cgroup_name) :
				      formatted("resctrl group %s", culprit->name);
}

static const char *name_of(const struct culprit *culprit)
{
	if (culprit->cause == CAUSE_GROUP)
		return name_of_group(culprit);
	/* "reindex in reindex.service" would say nothing more. */
	if (!culprit->cgroup_name || text_equals(culprit->cgroup_name, culprit->name) ||
	    text_equals(culprit->cgroup_name, formatted("%s.service", culprit->name)))
		return culprit->name;
	return formatted("%s in %s", culprit->name, culprit->cgroup_name);
}

const char *culprit_text(const struct culprit *culprit)
{
	if (culprit->name)
		return formatted("%s is from %s", format_percent(culprit->share),
				 printable(name_of(culprit)));
	if (culprit->cause == CAUSE_MANY_TASKS)
		return "nobody stands out; many tasks share it";
	if (culprit->cause == CAUSE_UNPLACED)
		return "the CPU cannot tell which task uses this node";
	if (culprit->cause == CAUSE_WRITES)
		return "nobody stands out; most is writes, by tasks or DMA";
	return culprit->cause ? "nobody stands out; it may be DMA or unseen tasks" : NULL;
}

/* A load that hovers at the threshold makes one episode, and not many. */
#define LONGEST_DIP_IN_SAMPLES 1.5

static int worst_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->flow.bytes[TOTAL] != b->flow.bytes[TOTAL] ?
		       ORDER(b->flow.bytes[TOTAL], a->flow.bytes[TOTAL]) :
		       ORDER(a->episode.end_us, b->episode.end_us);
}

static void set_row(struct episode *episode, const struct row *row)
{
	name_list_free(&episode->texts);
	episode->row = *row;
	row_keep_texts(&episode->row, &episode->texts);
}

/* Makes room for a new episode by dropping the mildest one. The first episode is never dropped. */
static void drop_mildest(struct episodes *episodes)
{
	struct episode *end = episodes->list + episodes->count, *mildest = episodes->list + 1;

	for (struct episode *next = mildest; next < end; next++)
		if (worst_first(&next->row, &mildest->row) > 0)
			mildest = next;
	name_list_free(&mildest->texts);
	memmove(mildest, mildest + 1, (size_t)(end - mildest - 1) * sizeof *mildest);
	episodes->list[--episodes->count] = (struct episode){ 0 };
}

/*
 * Joins `next` to the episode. The domain and the culprit come from the part with the higher
 * utilization.
 */
static void extend(struct episode *episode, const struct row *next, double dip_seconds)
{
	const struct row before = episode->row;
	struct row *row = &episode->row;

	if (!(next->limit.utilization <= before.limit.utilization))
		set_row(episode, next);
	row->episode.start_us = before.episode.start_us;
	row->episode.first_sample_seconds = before.episode.first_sample_seconds;
	row->episode.end_us = next->episode.end_us;
	row->episode.seconds =
		to_billionths(before.episode.seconds + dip_seconds + next->episode.seconds);
	row->flow.bytes[TOTAL] = count_add(before.flow.bytes[TOTAL], next->flow.bytes[TOTAL]);
}

static void add_episode(struct episodes *episodes, const struct row *next)
{
	struct episode *last = episodes->count ? &episodes->list[episodes->count - 1] : NULL;
	double apart =
		last ? (double)(next->episode.start_us - last->row.episode.end_us) / 1e6 : INFINITY;

	/* Consecutive samples are separated by clock jitter, which does not count as a dip. */
	if (last && fabs(apart) < LONGEST_DIP_IN_SAMPLES * next->episode.first_sample_seconds) {
		extend(last, next, apart > next->episode.first_sample_seconds / 2 ? apart : 0);
		return;
	}
	if (episodes->count == COUNT_OF(episodes->list))
		drop_mildest(episodes);
	set_row(&episodes->list[episodes->count++], next);
}

static struct row episode_of(const struct record *sample, const struct row *domain, double seconds)
{
	struct row row = row_of(SCOPE_EPISODE, MACHINE);

	row.episode.start_us = record_start_us(sample);
	row.episode.end_us = row.max_time_us = sample->time_us;
	row.episode.seconds = to_billionths(seconds);
	row.episode.first_sample_seconds = sample->interval_seconds;
	row.flow.bytes[TOTAL] =
		llround(fmin(fmax(sample->rows[MACHINE].flow.rate[TOTAL] * seconds, 0), 0x1p62));
	row.limit.utilization = fmax(domain->limit.utilization,
				     to_billionths(domain->max_rate / domain->limit.peak));
	row.max_rate = fmax(domain->flow.rate[TOTAL], domain->max_rate);
	row.episode.socket = row_socket(sample, domain);
	row.episode.node = domain->scope == SCOPE_NODE ? domain->number : UNKNOWN;
	row.episode.culprit = culprit_of(sample, domain);
	return row;
}

/*
 * Version 1.1 wrote merged samples without episodes. They say only how long they were near the
 * limit.
 */
static void add_sample(struct episodes *episodes, const struct record *sample)
{
	const struct row *part_time = sample_longest_near(sample),
			 *domain = part_time ? part_time : sample_nearest_limit(sample);
	double seconds = part_time ? fmin(part_time->near_limit_seconds, sample->interval_seconds) :
				     sample->interval_seconds;

	if (domain) {
		struct row episode = episode_of(sample, domain, seconds);

		add_episode(episodes, &episode);
	}
}

void episodes_add(struct episodes *episodes, const struct record *sample)
{
	if (!record_lists(sample, SCOPE_EPISODE))
		add_sample(episodes, sample);
	else
		FOR_EACH_ROW(episode, sample, SCOPE_EPISODE)
			add_episode(episodes, episode);
}

const struct row *episodes_fullest(const struct episodes *episodes)
{
	const struct row *fullest = NULL;

	for (size_t i = 0; i < episodes->count; i++)
		if (!fullest ||
		    episodes->list[i].row.limit.utilization > fullest->limit.utilization)
			fullest = &episodes->list[i].row;
	return fullest;
}

void episodes_write(const struct episodes *episodes, struct record *record)
{
	size_t first = record->row_count;

	record->lists |= SCOPE_BIT(SCOPE_EPISODE);
	for (size_t i = 0; i < episodes->count; i++)
		record_add_copy(record, &episodes->list[i].row);
	if (record->type != RECORD_SUMMARY)
		return;
	memory_sort(record->rows + first, episodes->count, sizeof *record->rows, worst_first);
	record->row_count = first + MIN(episodes->count, EPISODES_KEPT);
}

void episodes_keep_blame(struct record *shorter, const struct record *record)
{
	struct episodes episodes = { 0 };

	if (record->type == RECORD_SAMPLE && !record_lists(record, SCOPE_EPISODE))
		episodes_add(&episodes, record);
	if (episodes.count > 0)
		episodes_write(&episodes, shorter);
	episodes_free(&episodes);
}

void episodes_free(struct episodes *episodes)
{
	for (size_t i = 0; i < episodes->count; i++)
		name_list_free(&episodes->list[i].texts);
	*episodes = (struct episodes){ 0 };
}

enum { DATE_LENGTH = 10 };

const char *summary_time_text(const struct record *summary, int64_t time_us)
{
	const char *last = format_local_time(summary->time_us, true, false);
	bool is_one_day = strncmp(format_local_time(record_start_us(summary), true, false), last,
				  DATE_LENGTH) == 0 &&
			  strncmp(format_local_time(time_us, true, false), last, DATE_LENGTH) == 0;
	struct buffer exact = { 0 };

	if (local_time_is_ambiguous(time_us)) {
		buffer_put_time(&exact, time_us);
		last = formatted("%s", exact.data);
		buffer_free(&exact);
		return last;
	}
	return format_local_time(time_us, !is_one_day, summary->interval_seconds < 10);
}

const char *summary_episode_text(const struct record *summary, const struct row *episode)
{
	const char *culprit = culprit_text(&episode->episode.culprit);
	const char *text =
		formatted("%s for %s", summary_time_text(summary, episode->episode.start_us),
			  format_duration(episode->episode.seconds));

	text = formatted("%s, %s up to %s", text,
			 episode->episode.node != UNKNOWN ?
				 formatted("node %s", format_count(episode->episode.node)) :
			 episode->episode.socket == UNKNOWN ?
				 "the machine" :
				 formatted("socket %s", format_count(episode->episode.socket)),
			 format_percent(episode->limit.utilization));
	return culprit ? formatted("%s: %s", text, culprit) : text;
}
