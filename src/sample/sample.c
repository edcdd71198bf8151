#include "sample/sample.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

const char *const quality_names[QUALITY_COUNT] = { "exact", "scaled", "partial", "missing",
						   "implausible" };

const struct flow unknown_flow = {
	.bytes = { UNKNOWN, UNKNOWN, UNKNOWN },
	.rate = { NAN, NAN, NAN },
	.quality = QUALITY_MISSING,
	.read_latency_seconds = NAN,
	.page_hit_ratio = NAN,
};

const struct limit unknown_limit = { .peak = NAN, .utilization = NAN };

void sample_init(struct sample *sample)
{
	*sample = (struct sample){
		.interval_seconds = NAN,
		.elapsed_seconds = NAN,
		.flow = unknown_flow,
		.limit = unknown_limit,
		.dram_watts = NAN,
		.requesters = { NAN, NAN, NAN },
		.attribution = { .lost_samples = UNKNOWN, .throttles = UNKNOWN },
		.run = {
			.samples = UNKNOWN,
			.max_rate = NAN,
			.p95_rate = NAN,
			.near_limit_seconds = NAN,
			.exit_status = UNKNOWN,
			.baseline_seconds = NAN,
			.baseline_rate = { NAN, NAN, NAN },
			.net_bytes = { UNKNOWN, UNKNOWN, UNKNOWN },
			.net_rate = { NAN, NAN, NAN },
		},
	};
}

static void *copy_array(const void *array, size_t count, size_t size)
{
	return count ? memcpy(memory_resize(NULL, count, size), array, count * size) : NULL;
}

void sample_copy(struct sample *copy, const struct sample *sample)
{
	*copy = *sample;
	copy->warnings = name_list_copy(&sample->warnings);
	copy->sockets = copy_array(sample->sockets, sample->socket_count, sizeof *sample->sockets);
	copy->channels =
		copy_array(sample->channels, sample->channel_count, sizeof *sample->channels);
	copy->attribution.processes = copy_array(sample->attribution.processes,
						 sample->attribution.count, sizeof(struct process));
}

void sample_free(struct sample *sample)
{
	name_list_free(&sample->warnings);
	free(sample->sockets);
	free(sample->channels);
	free(sample->attribution.processes);
	sample_init(sample);
}

void sample_warn(struct sample *sample, const char *text)
{
	if (sample->warnings.count < WARNING_LIMIT)
		name_list_add_once(&sample->warnings, text);
}

void sample_forget_figures(struct sample *sample)
{
	sample->flow = unknown_flow;
	sample->limit.utilization = sample->dram_watts = NAN;
	for (enum requester r = 0; r < REQUESTERS; r++)
		sample->requesters[r] = NAN;
	for (size_t s = 0; s < sample->socket_count; s++) {
		sample->sockets[s].flow = unknown_flow;
		sample->sockets[s].limit.utilization = sample->sockets[s].dram_watts = NAN;
	}
	for (size_t c = 0; c < sample->channel_count; c++)
		sample->channels[c].flow = unknown_flow;
	attribution_clear(&sample->attribution);
}

struct socket *sample_add_socket(struct sample *sample, int64_t id)
{
	struct socket *socket = APPEND(sample->sockets, sample->socket_count);

	*socket = (struct socket){ id, unknown_flow, unknown_limit, NAN, sample->channel_count, 0 };
	return socket;
}

struct channel *sample_add_channel(struct sample *sample)
{
	struct channel *channel = APPEND(sample->channels, sample->channel_count);

	sample->sockets[sample->socket_count - 1].channel_count++;
	channel->flow = unknown_flow;
	return channel;
}

struct process *attribution_add(struct attribution *attribution)
{
	struct process *process = APPEND(attribution->processes, attribution->count);

	*process = (struct process){ .pid = UNKNOWN, .events = UNKNOWN, .share = NAN };
	return process;
}

int64_t count_add(int64_t a, int64_t b)
{
	if (a == UNKNOWN || b == UNKNOWN)
		return a == UNKNOWN ? b : a;
	return a > INT64_MAX - b ? INT64_MAX : a + b;
}

double figure_add(double a, double b)
{
	if (isnan(a) || isnan(b))
		return isnan(a) ? b : a;
	return a + b;
}

void attribution_clear(struct attribution *attribution)
{
	free(attribution->processes);
	*attribution = (struct attribution){ .lost_samples = UNKNOWN, .throttles = UNKNOWN };
}

/* The row of others goes last, however large it is. */
static int busiest_first(const void *left, const void *right)
{
	const struct process *a = left, *b = right;

	if ((a->pid == UNKNOWN) != (b->pid == UNKNOWN))
		return a->pid == UNKNOWN ? 1 : -1;
	return a->events != b->events ? ORDER(b->events, a->events) : ORDER(a->pid, b->pid);
}

void attribution_rank(struct attribution *attribution, size_t most)
{
	struct process *processes = attribution->processes;
	double all = 0;

	memory_sort(processes, attribution->count, sizeof *processes, busiest_first);
	if (attribution->count > most) {
		struct process others = { .pid = UNKNOWN, .name = "(others)" };

		while (attribution->count >= most)
			others.events =
				count_add(others.events, processes[--attribution->count].events);
		processes[attribution->count++] = others;
	}
	for (size_t i = 0; i < attribution->count; i++)
		all += (double)processes[i].events;
	for (size_t i = 0; i < attribution->count; i++)
		processes[i].share = round((double)processes[i].events / all * 1e6) / 1e6;
}
