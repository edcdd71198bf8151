#include "analysis/victims.h"

#include <stdlib.h>

#include "analysis/blame.h"
#include "analysis/continuity.h"
#include "analysis/episodes.h"
#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/limit.h"
#include "model/ranking.h"

/*
 * The earlier share is that of about the last ten calm seconds, so that a program which changed by
 * itself is not taken for a victim. A program that runs little keeps older samples, to have enough.
 */
#define FADING_SECONDS 10
#define ENOUGH_SAMPLES 300
#define LEAST_EARLIER_SECONDS 3.5 /* to see how much its share varies */

/* A hog may take a while to reach the limit, and already slows others on its way there. */
#define ALMOST_FULL_SHARE 0.85 /* of the traffic at which the limit begins */
#define LONGEST_APPROACH_SECONDS 30

#define FORGOTTEN_AFTER_SECONDS 600

/* Thousands of programs may be tested in each episode, so chance must be very unlikely. */
#define CLEAR_STANDARD_ERRORS 4
#define LEAST_SLOWDOWN 1.1
#define HIGHEST_SHARE 0.95 /* near 1, the slowdown would be mostly sampling error */

/* A program whose traffic rose by this much of its socket's has helped to fill the memory. */
#define OWN_RISE_SHARE 0.1

struct activity {
	double cycles, stalls; /* samples */
	double bytes, seconds;
	double running_seconds; /* of the samples in which the program ran */
	double cycles_squared, stalls_squared, products; /* of each sample's counts */
};

/* The processes of one program, in one cgroup, on one socket. */
struct program {
	uint64_t key;
	struct row row; /* has only its name, its cgroup and its socket */
	struct name_list texts;
	struct activity fresh; /* in the current sample */
	/* The latest calm sample is held back, since an episode may have begun within it. */
	struct activity held;
	struct activity earlier;
	struct activity during, with_culprit; /* since each of the `starts` */
	struct episode_starts starts;
	bool is_in_episode; /* in the current sample */
	double idle_seconds, approach_seconds;
};

struct victim_finder {
	struct consumer consumer;
	struct consumer *next;
	struct id_map programs;
	struct episodes episodes;
	struct record last; /* for continuity_of() */
};

/* What the programs are judged by, for one episode of a sample. */
struct inquiry {
	const struct record *sample;
	const struct row *episode;
	struct episode_starts starts;
	struct row victims[VICTIMS_KEPT + 1];
	size_t count;
};

static void add_process(struct victim_finder *finder, const struct row *process)
{
	struct cgroup_owner owner = cgroup_owner(text_or(process->user.cgroup, "/"));
	struct program *program = id_map_get(
		&finder->programs,
		hash_text(formatted("%s %s %s", format_count(process->user.socket.choice),
				    owner.path, row_title(process))),
		sizeof *program);

	if (program->row.scope != SCOPE_PROCESS) {
		program->row = row_without_figures(process);
		program->row.user.cgroup = owner.path;
		program->row.user.socket = process->user.socket;
		row_keep_texts(&program->row, &program->texts);
	}
	program->fresh.cycles += (double)process->user.cycle_samples;
	program->fresh.stalls += (double)process->user.stall_samples;
	program->fresh.bytes += row_traffic_bytes(process);
	program->idle_seconds = 0;
}

/* Adds one sample's activity, after multiplying the sum by `keep`. */
static void activity_add(struct activity *sum, const struct activity *one, double keep)
{
	sum->cycles = keep * sum->cycles + one->cycles;
	sum->stalls = keep * sum->stalls + one->stalls;
	sum->bytes = keep * sum->bytes + one->bytes;
	sum->seconds = keep * sum->seconds + one->seconds;
	sum->running_seconds = keep * sum->running_seconds + (one->cycles > 0 ? one->seconds : 0);
	sum->cycles_squared = keep * sum->cycles_squared + one->cycles * one->cycles;
	sum->stalls_squared = keep * sum->stalls_squared + one->stalls * one->stalls;
	sum->products = keep * sum->products + one->cycles * one->stalls;
}

/*
 * The variance of a share, times its number of cycle samples. Cycles and stalls are sampled apart,
 * which alone gives s (1 + s). A program whose work varies has more, as its earlier samples show.
 */
static double variance_at(double share, const struct activity *earlier)
{
	double mean = earlier->stalls / earlier->cycles;
	double residue = earlier->stalls_squared - 2 * mean * earlier->products +
			 mean * mean * earlier->cycles_squared;

	return fmax(share * (1 + share), residue / earlier->cycles);
}

/* The least slowdown that the samples show, or NAN if they show no clear rise. */
static double slowdown_of(const struct activity *earlier, const struct activity *during)
{
	double before = earlier->stalls / earlier->cycles, now = during->stalls / during->cycles;
	double both = (earlier->stalls + during->stalls) / (earlier->cycles + during->cycles);
	double chance =
		sqrt(variance_at(both, earlier) * (1 / earlier->cycles + 1 / during->cycles));
	double error = sqrt(variance_at(before, earlier) / earlier->cycles +
			    variance_at(now, earlier) / during->cycles);

	if (fmin(earlier->cycles, during->cycles) < FEWEST_CYCLE_SAMPLES ||
	    earlier->running_seconds < LEAST_EARLIER_SECONDS ||
	    now - before <= CLEAR_STANDARD_ERRORS * chance)
		return NAN;
	return floor(100 * (1 - before) / (1 - fmin(now - error, HIGHEST_SHARE))) / 100;
}

static int most_slowed_first(const void *a, const void *b)
{
	return ORDER(((const struct row *)b)->victim.slowdown,
		     ((const struct row *)a)->victim.slowdown);
}

/* Keeps the most slowed victims. A program that runs on several sockets is named once. */
static void add_victim(struct inquiry *inquiry, const struct row *victim)
{
	for (size_t i = 0; i < inquiry->count; i++)
		if (text_equals(inquiry->victims[i].name, victim->name) &&
		    text_equals(inquiry->victims[i].victim.cgroup, victim->victim.cgroup))
			return;
	inquiry->victims[inquiry->count] = *victim;
	memory_sort(inquiry->victims, inquiry->count + 1, sizeof *victim, most_slowed_first);
	inquiry->count = MIN(inquiry->count + 1, VICTIMS_KEPT);
}

static void judge(struct inquiry *inquiry, const struct program *program)
{
	const struct activity *earlier = &program->earlier, *during = &program->during;
	const struct row *episode = inquiry->episode;
	const struct culprit *culprit = &episode->episode.culprit;
	const char *cgroup = program->row.user.cgroup;
	struct row victim = row_of(SCOPE_VICTIM, MACHINE);

	victim.victim.slowdown = slowdown_of(earlier, during);
	if (!(victim.victim.slowdown >= LEAST_SLOWDOWN) ||
	    during->bytes / during->seconds - earlier->bytes / earlier->seconds >=
		    OWN_RISE_SHARE * episode->max_rate ||
	    ((culprit->cgroup || culprit->cause == CAUSE_PROGRAM) &&
	     row_belongs_to(&program->row, culprit)))
		return;
	victim.name = row_title(&program->row);
	victim.victim.cgroup = cgroup;
	victim.victim.cgroup_name =
		text_equals(cgroup, "/") ? NULL : cgroup_name(inquiry->sample, cgroup);
	victim.victim.stall_share = to_thousandths(fmin(during->stalls / during->cycles, 1));
	victim.victim.earlier_stall_share = to_thousandths(earlier->stalls / earlier->cycles);
	add_victim(inquiry, &victim);
}

/* Judges a program that ran on the episode's socket. The CPU never tells a task's node. */
static bool follow_episode(void *entry, void *context)
{
	struct program *program = entry;
	struct inquiry *inquiry = context;
	int64_t socket = inquiry->episode->episode.socket;

	if (socket != UNKNOWN && socket != program->row.user.socket.choice)
		return true;
	if (program->starts.culprit_us != inquiry->starts.culprit_us)
		program->with_culprit = (struct activity){ 0 };
	/* That a new culprit began an episode shows only once it has lasted. */
	if (program->starts.episode_us != inquiry->starts.episode_us)
		program->during = program->with_culprit;
	program->starts = inquiry->starts;
	program->is_in_episode = true;
	program->fresh.seconds = inquiry->sample->interval_seconds;
	activity_add(&program->during, &program->fresh, 1);
	activity_add(&program->with_culprit, &program->fresh, 1);
	judge(inquiry, program);
	return true;
}

static bool is_almost_full(const struct record *sample, int64_t socket)
{
	FOR_EACH_IN_LAYOUT(row, sample)
		if (row_has_own_limit(sample, row) &&
		    (row == sample->rows || row_socket(sample, row) == socket) &&
		    row->limit.utilization >= ALMOST_FULL_SHARE * limit_near_from(row))
			return true;
	return false;
}

/* Adds a calm sample to the earlier share. Returns whether the program is worth keeping. */
static bool follow_calm(void *entry, void *context)
{
	struct program *program = entry;
	const struct record *sample = ((struct inquiry *)context)->sample;
	double seconds = sample->interval_seconds;
	bool is_in_episode = program->is_in_episode, is_calm = !is_in_episode;

	if (is_calm && is_almost_full(sample, program->row.user.socket.choice)) {
		program->approach_seconds += seconds;
		is_calm = program->approach_seconds > LONGEST_APPROACH_SECONDS;
	} else {
		program->approach_seconds = 0;
	}
	program->fresh.seconds = seconds;
	if (is_calm)
		activity_add(&program->earlier, &program->held,
			     fmax(exp(-seconds / FADING_SECONDS),
				  fmin(ENOUGH_SAMPLES / program->earlier.cycles, 1)));
	program->held = is_calm ? program->fresh : (struct activity){ 0 };
	program->fresh = (struct activity){ 0 };
	program->is_in_episode = false;
	program->idle_seconds += seconds;
	return program->idle_seconds < FORGOTTEN_AFTER_SECONDS ||
	       (is_in_episode && program->earlier.cycles >= FEWEST_CYCLE_SAMPLES);
}

static void program_free(void *program)
{
	name_list_free(&((struct program *)program)->texts);
	free(program);
}

static void forget(struct victim_finder *finder)
{
	id_map_free(&finder->programs, program_free);
	episodes_free(&finder->episodes);
	record_free(&finder->last);
}

/* Makes a copy of the sample that lists its episodes, each followed by its victims. */
static void judge_episodes(struct victim_finder *finder, const struct record *sample,
			   struct record *judged)
{
	struct record pieces = { 0 };

	record_copy(&pieces, sample);
	episodes_keep_blame(&pieces, sample);
	episodes_add(&finder->episodes, &pieces);
	record_copy(judged, sample);
	judged->lists |= EPISODE_LISTS;
	FOR_EACH_ROW(piece, &pieces, SCOPE_EPISODE) {
		struct inquiry inquiry = { .sample = sample, .episode = piece };

		inquiry.starts = episodes_starts_of(&finder->episodes, piece);
		id_map_sweep(&finder->programs, follow_episode, &inquiry, program_free);
		record_add_copy(judged, piece);
		for (size_t i = 0; i < inquiry.count; i++)
			record_add_copy(judged, &inquiry.victims[i]);
	}
	record_free(&pieces);
}

static void take_sample(struct victim_finder *finder, const struct record *sample)
{
	struct record judged = { 0 };

	if (continuity_of(&finder->last, sample) != SAME_RUN ||
	    finder->last.summary.stall_kind != sample->summary.stall_kind)
		forget(finder);
	continuity_remember(&finder->last, sample);
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		if (process->number > 0 && process->user.cycle_samples != UNKNOWN &&
		    process->user.stall_samples != UNKNOWN)
			add_process(finder, process);
	if (sample_nearest_limit(sample, UNKNOWN))
		judge_episodes(finder, sample, &judged);
	id_map_sweep(&finder->programs, follow_calm, &(struct inquiry){ .sample = sample },
		     program_free);
	finder->next->take(finder->next, judged.rows ? &judged : sample);
	record_free(&judged);
}

/* In a brief or an uncounted sample, it is unknown whether the memory was full. */
static void take(struct consumer *consumer, const struct record *record)
{
	struct victim_finder *finder = (struct victim_finder *)consumer;

	if (record->type == RECORD_SAMPLE && record->summary.stall_kind &&
	    !record_lists(record, SCOPE_EPISODE) && record_fullest_domain(record) &&
	    !interval_is_brief(record->interval_seconds, INFINITY))
		take_sample(finder, record);
	else
		finder->next->take(finder->next, record);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct victim_finder *finder = (struct victim_finder *)consumer;

	consumer_finish(finder->next, ending);
	forget(finder);
	free(finder);
}

struct consumer *victim_finder_open(struct consumer *next)
{
	struct victim_finder *finder = memory_zeroed(1, sizeof *finder);

	*finder = (struct victim_finder){ { take, .finish = finish }, .next = next };
	return &finder->consumer;
}

const char *victims_text(const struct record *record, const struct row *episode)
{
	const char *text = NULL;

	FOR_EACH_BELOW(victim, record, episode, SCOPE_VICTIM) {
		const char *name =
			printable(program_in_cgroup(victim->name, victim->victim.cgroup_name));
		double least = floor(10 * victim->victim.slowdown + 1e-6) / 10;

		text = text ? formatted("%s, and %s %.1f times", text, name, least) :
			      formatted("%s ran at least %.1f times slower meanwhile", name, least);
	}
	return text;
}
