#include "sample/stats.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "machine/plan.h"
#include "sample/rollup.h"

/* Rates are binned 0.5% apart, from 1 B/s to about 10^15. */
#define BIN_RATIO 1.005
enum { BINS = 7000 };

struct bin {
	double seconds;
	double highest;
};

struct channel_total {
	struct channel last;
	struct flow_sum sum;
};

struct socket_total {
	struct socket last;
	struct flow_sum sum;
	struct weighted_mean watts;
	struct channel_total *channels;
	size_t channel_count;
};

struct stats {
	struct sample last;	   /* its arrays are no longer valid */
	struct name_list warnings; /* of all the samples */
	int64_t samples;
	double seconds;
	double counted_seconds;
	double near_limit_seconds;
	struct flow_sum sum;
	double max[DIRECTIONS];
	struct weighted_mean watts;
	struct weighted_mean requesters[REQUESTERS];
	struct socket_total *sockets;
	size_t socket_count;
	size_t row_count;
	struct attribution attribution;
	struct trend trend;
	struct bin bins[BINS];
};

struct stats *stats_new(void)
{
	struct stats *stats = memory_zeroed(1, sizeof *stats);

	stats->sum = flow_sum_start();
	stats->near_limit_seconds = NAN;
	attribution_clear(&stats->attribution);
	for (enum direction d = 0; d < DIRECTIONS; d++)
		stats->max[d] = NAN;
	return stats;
}

void stats_free(struct stats *stats)
{
	if (!stats)
		return;
	for (size_t s = 0; s < stats->socket_count; s++)
		free(stats->sockets[s].channels);
	name_list_free(&stats->warnings);
	free(stats->sockets);
	free(stats->attribution.processes);
	free(stats);
}

/* Rows are matched by id, since joined recordings may differ in shape. They rarely do: hence
 * `hint`. */
static struct socket_total *find_socket(struct stats *stats, int64_t id, size_t hint)
{
	for (size_t i = 0; i < stats->socket_count; i++)
		if (stats->sockets[(hint + i) % stats->socket_count].last.id == id)
			return &stats->sockets[(hint + i) % stats->socket_count];
	if (stats->row_count++ >= (size_t)2 * CHANNEL_LIMIT)
		return NULL;
	APPEND(stats->sockets, stats->socket_count)->sum = flow_sum_start();
	return &stats->sockets[stats->socket_count - 1];
}

static struct channel_total *find_channel(struct stats *stats, struct socket_total *socket,
					  const char *id, size_t hint)
{
	for (size_t i = 0; i < socket->channel_count; i++)
		if (strcmp(socket->channels[(hint + i) % socket->channel_count].last.id, id) == 0)
			return &socket->channels[(hint + i) % socket->channel_count];
	if (stats->row_count++ >= (size_t)2 * CHANNEL_LIMIT)
		return NULL;
	APPEND(socket->channels, socket->channel_count)->sum = flow_sum_start();
	return &socket->channels[socket->channel_count - 1];
}

/* The sum's rates are rates times seconds, which flow_over_run() divides again. */
static void add_over_time(struct flow_sum *sum, struct flow flow, double seconds)
{
	for (enum direction d = 0; d < DIRECTIONS; d++)
		flow.rate[d] *= seconds;
	flow_sum_add(sum, &flow, false);
}

static void add_socket(struct stats *stats, const struct sample *sample, size_t index)
{
	const struct socket *socket = &sample->sockets[index];
	struct socket_total *total = find_socket(stats, socket->id, index);

	if (!total)
		return;
	total->last = *socket;
	add_over_time(&total->sum, socket->flow, sample->interval_seconds);
	weighted_mean_add(&total->watts, socket->dram_watts, sample->interval_seconds);
	for (size_t c = 0; c < socket->channel_count; c++) {
		const struct channel *channel = socket_channel(sample, socket, c);
		struct channel_total *row = find_channel(stats, total, channel->id, c);

		if (row) {
			row->last = *channel;
			add_over_time(&row->sum, channel->flow, sample->interval_seconds);
		}
	}
}

static int by_identity(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	return a->pid != b->pid ? ORDER(a->pid, b->pid) : strcmp(a->name, b->name);
}

static void merge_processes(struct attribution *all)
{
	size_t kept = 0;

	memory_sort(all->processes, all->count, sizeof *all->processes, by_identity);
	for (size_t i = 0; i < all->count; i++) {
		struct process *process = &all->processes[i];

		if (kept > 0 && by_identity(process, &all->processes[kept - 1]) == 0)
			all->processes[kept - 1].events =
				count_add(all->processes[kept - 1].events, process->events);
		else
			all->processes[kept++] = *process;
	}
	all->count = kept;
	attribution_rank(all, PROCESS_LIMIT);
}

static void add_processes(struct attribution *all, const struct attribution *part)
{
	if (!attribution_exists(part))
		return;
	TEXT_SET(all->event, part->event);
	all->estimated = FLAG_TRUE;
	all->lost_samples = count_add(all->lost_samples, part->lost_samples);
	all->throttles = count_add(all->throttles, part->throttles);
	for (size_t i = 0; i < part->count; i++) {
		if (all->count == (size_t)2 * PROCESS_LIMIT)
			merge_processes(all);
		*APPEND(all->processes, all->count) = part->processes[i];
	}
}

static bool any_near_limit(const struct sample *sample)
{
	bool near = limit_is_near(&sample->limit);

	for (size_t s = 0; s < sample->socket_count; s++)
		near |= limit_is_near(&sample->sockets[s].limit);
	return near;
}

void stats_add(struct stats *stats, const struct sample *sample)
{
	double seconds = sample->interval_seconds, rate = sample->flow.rate[TOTAL];

	stats->last = *sample;
	stats->samples++;
	for (size_t i = 0; i < sample->warnings.count && stats->warnings.count < WARNING_LIMIT; i++)
		name_list_add_once(&stats->warnings, sample->warnings.names[i]);
	trend_add(&stats->trend, rate, seconds);
	stats->seconds += seconds;
	add_over_time(&stats->sum, sample->flow, seconds);
	for (enum direction d = 0; d < DIRECTIONS; d++)
		stats->max[d] = fmax(stats->max[d], sample->flow.rate[d]);
	if (!isnan(rate)) {
		struct bin *bin =
			&stats->bins[(size_t)fmin(log(rate + 1) / log(BIN_RATIO), BINS - 1)];

		bin->seconds += seconds;
		bin->highest = fmax(bin->highest, rate);
		stats->counted_seconds += seconds;
	}
	if (!isnan(sample->limit.utilization))
		stats->near_limit_seconds =
			figure_add(stats->near_limit_seconds, any_near_limit(sample) ? seconds : 0);
	weighted_mean_add(&stats->watts, sample->dram_watts, seconds);
	for (enum requester r = 0; r < REQUESTERS; r++)
		weighted_mean_add(&stats->requesters[r], sample->requesters[r],
				  (double)sample->flow.bytes[TOTAL]);
	for (size_t s = 0; s < sample->socket_count; s++)
		add_socket(stats, sample, s);
	add_processes(&stats->attribution, &sample->attribution);
}

/* Every level divides by the same time, so that rates add up as bytes do. */
static struct flow flow_over_run(const struct stats *stats, const struct flow_sum *sum)
{
	struct flow flow = flow_sum_result(sum);

	for (enum direction d = 0; d < DIRECTIONS; d++)
		flow.rate[d] =
			stats->counted_seconds > 0 ? flow.rate[d] / stats->counted_seconds : NAN;
	return flow;
}

struct running stats_running(const struct stats *stats)
{
	struct flow flow = flow_over_run(stats, &stats->sum);
	struct running running = { .seconds = stats->seconds,
				   .quality = stats->samples ? flow.quality : QUALITY_EXACT };

	memcpy(running.bytes, flow.bytes, sizeof running.bytes);
	memcpy(running.mean, flow.rate, sizeof running.mean);
	memcpy(running.max, stats->max, sizeof running.max);
	return running;
}

const struct trend *stats_trend(const struct stats *stats)
{
	return &stats->trend;
}

/* The rate that was not exceeded for this share of the time. It is one that was measured. */
static double percentile(const struct stats *stats, double share)
{
	double seconds = 0;

	for (size_t i = 0; i < BINS; i++) {
		seconds += stats->bins[i].seconds;
		if (seconds > 0 && seconds >= share * stats->counted_seconds * (1 - 1e-9))
			return stats->bins[i].highest;
	}
	return NAN;
}

static void summarise_socket(const struct stats *stats, const struct socket_total *total,
			     struct sample *summary)
{
	struct socket *socket = sample_add_socket(summary, total->last.id);

	socket->flow = flow_over_run(stats, &total->sum);
	socket->limit = total->last.limit;
	socket->dram_watts = weighted_mean_of(&total->watts);
	for (size_t c = 0; c < total->channel_count; c++) {
		struct channel *channel = sample_add_channel(summary);

		*channel = total->channels[c].last;
		channel->flow = flow_over_run(stats, &total->channels[c].sum);
	}
}

bool stats_summarise(struct stats *stats, struct sample *summary)
{
	struct sample head = stats->last;

	if (stats->samples == 0)
		return false;
	head.socket_count = head.channel_count = 0;
	merge_processes(&stats->attribution);
	head.attribution = stats->attribution;
	head.warnings = stats->warnings;
	sample_copy(summary, &head);
	summary->is_summary = true;
	summary->interval_seconds = round(stats->seconds * 1e9) / 1e9;
	summary->flow = flow_over_run(stats, &stats->sum);
	summary->dram_watts = weighted_mean_of(&stats->watts);
	for (enum requester r = 0; r < REQUESTERS; r++)
		summary->requesters[r] = weighted_mean_of(&stats->requesters[r]);
	for (size_t s = 0; s < stats->socket_count; s++)
		summarise_socket(stats, &stats->sockets[s], summary);
	sample_rate_against_peaks(summary);
	summary->run.samples = stats->samples;
	summary->run.max_rate = stats->max[TOTAL];
	summary->run.p95_rate = percentile(stats, 0.95);
	summary->run.near_limit_seconds = round(stats->near_limit_seconds * 1e9) / 1e9;
	return true;
}

void summary_subtract_baseline(struct sample *summary, const struct flow *idle, double idle_seconds)
{
	struct run_figures *run = &summary->run;

	run->baseline_seconds = idle_seconds;
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		double rate = summary->flow.rate[d];

		run->baseline_rate[d] = idle->rate[d];
		if (isnan(rate) || isnan(idle->rate[d]))
			continue;
		run->net_rate[d] = fmax(rate - idle->rate[d], 0);
		run->net_bytes[d] = rate > 0 ?
					    llround(fmin(fmax((double)summary->flow.bytes[d], 0) *
								 run->net_rate[d] / rate,
							 0x1p61)) :
					    0;
	}
	if (run->net_bytes[READ] != UNKNOWN && run->net_bytes[WRITE] != UNKNOWN) {
		run->net_bytes[TOTAL] = run->net_bytes[READ] + run->net_bytes[WRITE];
		run->net_rate[TOTAL] = run->net_rate[READ] + run->net_rate[WRITE];
	}
}

void summary_adopt(struct sample *summary, const struct sample *recorded)
{
	struct flow idle = unknown_flow;

	if (recorded->run.samples != summary->run.samples ||
	    strcmp(recorded->run_id, summary->run_id) != 0)
		return;
	summary->run.exit_status = recorded->run.exit_status;
	memcpy(idle.rate, recorded->run.baseline_rate, sizeof idle.rate);
	summary_subtract_baseline(summary, &idle, recorded->run.baseline_seconds);
}
