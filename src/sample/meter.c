#include "sample/meter.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "counter/tally.h"
#include "sample/rollup.h"
#include "sample/stillness.h"

#define SUSPEND_NOTICED_NS (50 * NS_PER_MS)

/* DRAM data rates are multiples of 133 1/3 MT/s, which makes clocks multiples of this. */
#define CLOCK_STEP_HZ (400e6 / 6)
#define CLOCK_TOLERANCE 0.01

#define USUAL_CAUSE_OF_STILLNESS "the firmware or another tool may have turned them off"

/* What a channel's counters add up to in one interval. */
struct channel_sums {
	enum quality quality;
	double bytes[DIRECTIONS];
	double per_second[KIND_COUNT]; /* NAN for a kind if any of its counters has no numbers */
	unsigned kinds;
	bool absent;
};

struct meter {
	const struct plan *plan;
	struct group_tally *tallies;
	struct channel_sums *sums;
	struct stillness *stillness;
	bool *own_traffic; /* the channel has shown some, other than through a spare PMU */
	struct instant run_start, interval_start, now;
	double dram_clock_hz;
	struct sample sample;
};

static struct limit limit_of(struct peak peak)
{
	struct limit limit = unknown_limit;

	if (peak.source) {
		limit.peak = peak.bytes_per_second;
		TEXT_SET(limit.source, peak.source);
		limit.assumed = peak.assumed ? FLAG_TRUE : FLAG_FALSE;
	}
	return limit;
}

struct meter *meter_new(const struct plan *plan, const char *host, const char *run_id)
{
	struct meter *meter = memory_zeroed(1, sizeof *meter);
	struct sample *sample = &meter->sample;

	meter->plan = plan;
	meter->tallies = memory_zeroed(plan->group_count, sizeof *meter->tallies);
	meter->sums = memory_zeroed(plan->channel_count, sizeof *meter->sums);
	meter->stillness = memory_zeroed(plan->channel_count, sizeof *meter->stillness);
	meter->own_traffic = memory_zeroed(plan->channel_count, sizeof *meter->own_traffic);
	sample_init(sample);
	TEXT_SET(sample->host, host);
	TEXT_SET(sample->run_id, run_id);
	TEXT_SET(sample->platform, plan->platform->name);
	TEXT_SET(sample->source, plan->source);
	sample->synthetic = *plan->root ? FLAG_TRUE : FLAG_FALSE;
	sample->limit = limit_of(plan->peak);
	for (size_t s = 0; s < plan->socket_count; s++) {
		sample_add_socket(sample, plan->sockets[s].id)->limit =
			limit_of(plan->sockets[s].peak);
		for (size_t c = 0; c < plan->sockets[s].channel_count; c++) {
			const struct channel_plan *planned = &plan->channels[sample->channel_count];
			struct channel *channel = sample_add_channel(sample);

			TEXT_SET(channel->id, planned->id);
			TEXT_SET(channel->pmu, planned->pmu);
			channel->populated = planned->populated;
		}
	}
	return meter;
}

void meter_free(struct meter *meter)
{
	if (!meter)
		return;
	sample_free(&meter->sample);
	free(meter->tallies);
	free(meter->sums);
	free(meter->stillness);
	free(meter->own_traffic);
	free(meter);
}

static void begin_interval(struct meter *meter)
{
	meter->interval_start = meter->now;
	for (size_t g = 0; g < meter->plan->group_count; g++)
		tally_restart(&meter->tallies[g], &meter->plan->groups[g]);
}

void meter_poll(struct meter *meter, const struct reading *readings, struct instant now)
{
	meter->now = now;
	for (size_t g = 0; g < meter->plan->group_count; g++)
		tally_poll(&meter->tallies[g], &meter->plan->groups[g], &readings[g]);
}

void meter_start(struct meter *meter, const struct reading *readings, struct instant now)
{
	meter_poll(meter, readings, now);
	meter->run_start = now;
	begin_interval(meter);
}

static void add_to_channel(struct channel_sums *sums, enum counter_kind kind,
			   struct measure measure)
{
	sums->kinds |= 1U << kind;
	sums->per_second[kind] += measure.per_second;
	if (!kind_counts_bytes(kind))
		return;
	sums->bytes[kind] += measure.amount;
	if (measure.quality > sums->quality)
		sums->quality = measure.quality;
}

/* A spare PMU is live in place of one of the two before it: the one that has never counted. */
static size_t channel_of(const struct meter *meter, const struct group_plan *group, size_t planned)
{
	return group->spare && meter->own_traffic[planned] && !meter->own_traffic[planned - 1] ?
		       planned - 1 :
		       planned;
}

static void gather_group(struct meter *meter, size_t index, bool suspended)
{
	const struct group_plan *group = &meter->plan->groups[index];
	const struct group_tally *tally = &meter->tallies[index];
	bool absent = tally->last.state == READING_ABSENT;

	for (size_t i = 0; i < group->counter_count && !(group->spare && absent); i++) {
		enum counter_kind kind = group->counters[i].kind;
		size_t channel = channel_of(meter, group, group->counters[i].channel);
		struct measure measure = { QUALITY_MISSING, NAN, NAN };

		if (!suspended)
			measure = tally_measure(tally, group, i);
		if (kind == KIND_ENERGY)
			meter->sample.sockets[plan_find_socket(meter->plan, group->socket)]
				.dram_watts += measure.per_second;
		else
			add_to_channel(&meter->sums[channel], kind, measure);
		if (kind_counts_bytes(kind) && !group->spare) {
			meter->sums[channel].absent = absent;
			meter->stillness[channel].stuck |= tally->counters[i].stuck;
			meter->own_traffic[channel] |= measure.amount > 0;
		}
	}
}

static void gather(struct meter *meter)
{
	const struct plan *plan = meter->plan;
	bool suspended =
		meter->now.suspended_ns - meter->interval_start.suspended_ns > SUSPEND_NOTICED_NS;

	for (size_t c = 0; c < plan->channel_count; c++) {
		meter->sums[c] = (struct channel_sums){ 0 };
		meter->stillness[c].stuck = false;
	}
	for (size_t s = 0; s < plan->socket_count; s++)
		meter->sample.sockets[s].dram_watts = 0;
	for (size_t g = 0; g < plan->group_count; g++)
		gather_group(meter, g, suspended);
}

/* A ratio of two rates, unknown unless both were counted and the divisor moved. */
static double ratio(const struct channel_sums *sums, enum counter_kind of, enum counter_kind to)
{
	return sums->kinds >> of & 1 && sums->per_second[to] > 0 ?
		       sums->per_second[of] / sums->per_second[to] :
		       NAN;
}

static struct flow flow_of(const struct channel_sums *sums)
{
	struct flow flow = unknown_flow;
	double misses = ratio(sums, KIND_ACTIVATES, KIND_ACCESSES);

	flow.quality = sums->quality;
	if (!quality_has_numbers(flow.quality))
		return flow;
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		/* What is subtracted is read a moment later, and so can be a little larger. */
		if (sums->kinds >> d & 1) {
			flow.bytes[d] = llround(fmin(fmax(sums->bytes[d], 0), 0x1p62));
			flow.rate[d] = round(fmax(sums->per_second[d], 0));
		}
	}
	if (flow.bytes[TOTAL] == UNKNOWN) {
		flow.bytes[TOTAL] = count_add(flow.bytes[READ], flow.bytes[WRITE]);
		flow.rate[TOTAL] = flow.rate[READ] + flow.rate[WRITE];
	}
	if (sums->per_second[KIND_CLOCK] > 0)
		flow.read_latency_seconds =
			ratio(sums, KIND_OCCUPANCY, KIND_INSERTS) / sums->per_second[KIND_CLOCK];
	if (!isnan(misses))
		flow.page_hit_ratio = fmax(1 - misses, 0);
	return flow;
}

static unsigned count_populated(const struct sample *sample, const struct socket *socket)
{
	unsigned count = 0;

	for (size_t c = 0; c < socket->channel_count; c++)
		count += socket_channel(sample, socket, c)->populated == FLAG_TRUE;
	return count;
}

/* Traffic proves a DIMM. Once as many channels have shown one as the firmware lists, the rest are
 * empty. */
static void infer_empty_channels(struct sample *sample, const struct socket *socket,
				 unsigned listed)
{
	unsigned found = count_populated(sample, socket);

	for (size_t c = 0; c < socket->channel_count && listed > 0 && found == listed; c++)
		if (socket_channel(sample, socket, c)->populated == FLAG_UNKNOWN)
			socket_channel(sample, socket, c)->populated = FLAG_FALSE;
}

/* The clock stops while DRAM sleeps, so keep the highest standard one that was seen. */
static void peak_from_clock(struct meter *meter)
{
	struct sample *sample = &meter->sample;
	struct peak machine = { 0, "clock", false };

	for (size_t c = 0; c < sample->channel_count; c++) {
		double measured = meter->sums[c].per_second[KIND_CLOCK];
		double standard = round(measured / CLOCK_STEP_HZ) * CLOCK_STEP_HZ;

		/* Names round down: DDR4-2666 runs at 2666 2/3. */
		if (fabs(measured - standard) < CLOCK_TOLERANCE * standard)
			meter->dram_clock_hz =
				fmax(meter->dram_clock_hz, floor(standard / 0.5e6 + 0.01) * 0.5e6);
	}
	for (size_t s = 0; s < sample->socket_count; s++) {
		struct peak peak = { count_populated(sample, &sample->sockets[s]) *
					     meter->dram_clock_hz * meter->plan->bytes_per_clock,
				     "clock", false };

		machine.bytes_per_second += peak.bytes_per_second;
		if (peak.bytes_per_second > 0)
			sample->sockets[s].limit = limit_of(peak);
	}
	if (machine.bytes_per_second > 0)
		sample->limit = limit_of(machine);
}

static void share_requests(struct meter *meter)
{
	double rates[REQUESTERS] = { 0 }, all = 0;

	for (size_t c = 0; c < meter->plan->channel_count; c++) {
		for (enum requester r = 0; r < REQUESTERS; r++) {
			rates[r] += meter->sums[c].per_second[KIND_CORES + r];
			all += meter->sums[c].per_second[KIND_CORES + r];
		}
	}
	for (enum requester r = 0; r < REQUESTERS; r++)
		meter->sample.requesters[r] = all > 0 ? round(rates[r] / all * 1e6) / 1e6 : NAN;
}

/* A machine's watts are known only if every socket's are: they have no quality to mark a gap. */
static void add_up_watts(struct sample *sample)
{
	sample->dram_watts = 0;
	for (size_t s = 0; s < sample->socket_count; s++) {
		double *watts = &sample->sockets[s].dram_watts;

		*watts = *watts > 0 ? round(*watts * 1e3) / 1e3 : NAN;
		sample->dram_watts += *watts;
	}
}

/* What has just gone wrong comes before what is always so. */
static void warn(struct meter *meter)
{
	const struct plan *plan = meter->plan;
	struct sample *sample = &meter->sample;
	const char *cause = plan->family ? plan->family->when_still : NULL;

	name_list_free(&sample->warnings);
	stillness_judge(meter->stillness, sample, cause ? cause : USUAL_CAUSE_OF_STILLNESS);
	plan_list_doubts(plan, &sample->warnings);
}

struct sample *meter_take(struct meter *meter)
{
	const struct plan *plan = meter->plan;
	struct sample *sample = &meter->sample;

	sample->time_us = meter->now.wall_ns / NS_PER_US;
	sample->interval_seconds =
		clock_seconds(meter->now.monotonic_ns - meter->interval_start.monotonic_ns);
	sample->elapsed_seconds =
		clock_seconds(meter->now.monotonic_ns - meter->run_start.monotonic_ns);
	gather(meter);
	for (size_t c = 0; c < sample->channel_count; c++) {
		struct channel *channel = &sample->channels[c];

		channel->flow = flow_of(&meter->sums[c]);
		if (meter->sums[c].absent)
			channel->populated = FLAG_FALSE;
		else if (channel->flow.bytes[TOTAL] > 0)
			channel->populated = FLAG_TRUE;
	}
	for (size_t s = 0; s < sample->socket_count; s++)
		infer_empty_channels(sample, &sample->sockets[s],
				     plan->sockets[s].populated_channels);
	if (plan->bytes_per_clock > 0)
		peak_from_clock(meter);
	warn(meter);
	share_requests(meter);
	add_up_watts(sample);
	sample_roll_up(sample);
	if (plan->partial && sample->flow.quality < QUALITY_PARTIAL)
		sample->flow.quality = QUALITY_PARTIAL;
	sample_rate_against_peaks(sample);
	begin_interval(meter);
	return sample;
}
