#include "measure/meter.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "machine/platform.h"
#include "model/limit.h"
#include "model/rollup.h"
#include "model/row.h"

/* From a row's counts to its flow and its gauges. */

/* What the counters of a row, and of those below it, add up to in one interval. */
struct counts {
	enum quality quality; /* the worst quality of the counters that count bytes */
	double bytes[DIRECTIONS];
	double per_second[KIND_COUNT]; /* NAN for a kind if any of its counters has no numbers */
	unsigned kinds;		       /* a bit for each kind that has a counter */
};

static struct flow formula_flow(const struct counts *counts)
{
	struct flow flow = unknown_flow;

	flow.quality = counts->kinds ? counts->quality : QUALITY_MISSING;
	if (!quality_has_numbers(flow.quality))
		return flow;
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		/* What is subtracted is read a moment later, and so can be a little larger. */
		if (counts->kinds >> d & 1) {
			flow.bytes[d] = llround(fmin(fmax(counts->bytes[d], 0), 0x1p62));
			flow.rate[d] = round(fmax(counts->per_second[d], 0));
		}
	}
	if (flow.bytes[TOTAL] == UNKNOWN) {
		flow.bytes[TOTAL] = count_add(flow.bytes[READ], flow.bytes[WRITE]);
		flow.rate[TOTAL] = figure_add(flow.rate[READ], flow.rate[WRITE]);
	}
	return flow;
}

/* NAN if that kind is not counted. */
static double rate(const struct counts *counts, enum counter_kind kind)
{
	return counts->kinds >> kind & 1 ? counts->per_second[kind] : NAN;
}

static double divide(double amount, double by)
{
	return by > 0 ? amount / by : NAN;
}

static double share_of_requests(const struct counts *counts, enum counter_kind kind)
{
	const double *rates = counts->per_second;

	return to_millionths(
		divide(rates[kind], rates[KIND_CORES] + rates[KIND_GRAPHICS] + rates[KIND_IO]));
}

/* NAN if the counts do not tell. */
static double formula_gauge(enum gauge_id gauge, const struct counts *counts)
{
	double value;

	switch (gauge) {
	case GAUGE_READ_LATENCY:
		/* Little's law gives the wait in DRAM clocks. */
		value = divide(rate(counts, KIND_OCCUPANCY), rate(counts, KIND_INSERTS));
		return divide(value, rate(counts, KIND_CLOCK));
	case GAUGE_PAGE_HITS:
		value = 1 - divide(rate(counts, KIND_ACTIVATES), rate(counts, KIND_ACCESSES));
		return value < 0 ? 0 : value;
	case GAUGE_WATTS:
		/* Where DRAM has no sensor, its energy stays 0. */
		value = rate(counts, KIND_ENERGY);
		return value > 0 ? round(value * 1e3) / 1e3 : NAN;
	case GAUGE_LINKS:
		return round(rate(counts, KIND_LINK));
	case GAUGE_CORES:
		return share_of_requests(counts, KIND_CORES);
	case GAUGE_GRAPHICS:
		return share_of_requests(counts, KIND_GRAPHICS);
	case GAUGE_IO:
		return share_of_requests(counts, KIND_IO);
	default: /* the probe's */
		break;
	}
	return NAN;
}

/* Detects stuck counters. DRAM is never wholly idle, so a lasting 0 is not a measurement. */

/* What is remembered of one channel. It starts zeroed. */
struct stuck_counters {
	double seconds[DIRECTIONS]; /* how long the count has been 0 */
	double reported_seconds;    /* how long the channel has been reported as stuck */
	bool has_moved[DIRECTIONS];
	bool stuck;	      /* set by the caller: a counter has not moved since it jumped */
	bool needs_reopening; /* for the caller: opening its counters again may start them */
};

/*
 * How long a count may stay at 0. One channel or direction that has counted before gets the long
 * time. The whole machine gets the short one, as does a channel that has never counted.
 */
#define LONG_SECONDS 9.95 /* ten, minus an allowance for timer error */
#define SHORT_SECONDS 0.25

/* Reopening loses a moment of counting, so it waits until the standstill has lasted this long. */
#define FIRST_REOPENING_SECONDS 0.9

#define ALL_STILL "The counters stand still: %s."

static bool is_still(const struct stuck_counters *state, enum direction direction)
{
	bool is_unproven = direction == TOTAL && (!state->has_moved[TOTAL] || state->stuck);

	return state->seconds[direction] >= (is_unproven ? SHORT_SECONDS : LONG_SECONDS);
}

static void observe(struct stuck_counters *state, const struct flow *flow, double seconds)
{
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		if (flow->bytes[d] > 0 || flow->quality == QUALITY_IMPLAUSIBLE)
			state->seconds[d] = 0;
		else if (flow->bytes[d] == 0 || (state->stuck && d == TOTAL))
			state->seconds[d] += seconds;
		state->has_moved[d] |= flow->bytes[d] > 0;
	}
	state->has_moved[TOTAL] |= flow->quality == QUALITY_IMPLAUSIBLE;
}

/* Whether nothing has been counted since the start, or for the last `seconds`. */
static bool machine_is_still(const struct stuck_counters *states, const struct record *sample,
			     double seconds)
{
	bool any_counted = false;

	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL) {
		const struct stuck_counters *state = &states[channel - sample->rows];

		if (channel->flow.quality == QUALITY_MISSING && !state->stuck)
			continue;
		if (state->has_moved[TOTAL] && state->seconds[TOTAL] < seconds)
			return false;
		any_counted |= !row_is_empty_channel(channel);
	}
	return any_counted;
}

/* Whether this direction is counted, but has not moved on any channel since the start. */
static bool never_moved(const struct stuck_counters *states, const struct record *sample,
			enum direction direction)
{
	bool is_long = false;

	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL) {
		const struct stuck_counters *state = &states[channel - sample->rows];

		if (state->has_moved[direction])
			return false;
		is_long |= state->seconds[direction] >= SHORT_SECONDS;
	}
	return is_long;
}

static void drop_direction(struct flow *flow, enum direction direction)
{
	flow->bytes[direction] = UNKNOWN;
	flow->rate[direction] = NAN;
	flow->quality = QUALITY_PARTIAL;
}

/* Whether any channel below this row is being counted, and has moved lately. */
static bool any_moves(const struct stuck_counters *states, const struct record *sample,
		      const struct row *above, enum direction direction)
{
	FOR_EACH_BELOW(channel, sample, above, SCOPE_CHANNEL)
		if (channel->channel.populated == FLAG_TRUE &&
		    channel->flow.bytes[direction] != UNKNOWN &&
		    !is_still(&states[channel - sample->rows], direction))
			return true;
	return false;
}

/*
 * Returns whether the channel is stuck in either direction or both. `socket_still` means that its
 * socket has memory, and that no channel there is counting.
 */
static bool judge_channel(const struct stuck_counters *states, const struct record *sample,
			  struct row *channel, bool machine_still, bool socket_still)
{
	const struct stuck_counters *state = &states[channel - sample->rows];

	if (channel->channel.populated == FLAG_FALSE)
		return false;
	/* Among channels that move, one that never did may simply have no DIMM. */
	if (machine_still ||
	    (is_still(state, TOTAL) && (channel->channel.populated == FLAG_TRUE || socket_still))) {
		row_drop_flow(channel, QUALITY_MISSING);
		return true;
	}
	/* Each direction has a counter of its own, and one can stick while the other goes on. */
	for (enum direction d = READ; d <= WRITE && !is_still(state, TOTAL); d++) {
		if (channel->flow.bytes[d] == 0 && is_still(state, d) &&
		    ((d == READ && state->has_moved[READ]) ||
		     any_moves(states, sample, &sample->rows[channel->parent], d))) {
			drop_direction(&channel->flow, d);
			return true;
		}
	}
	return false;
}

/*
 * Some drivers stop counting for every reader when one of them closes, so counters that did count
 * are soon opened again. Further tries follow at long intervals.
 */
static void note_outcome(struct stuck_counters *state, bool is_stuck, double seconds)
{
	double first = state->has_moved[TOTAL] ? FIRST_REOPENING_SECONDS : LONG_SECONDS;
	double before = state->reported_seconds;

	state->reported_seconds = is_stuck ? before + seconds : 0;
	state->needs_reopening = floor((state->reported_seconds - first) / LONG_SECONDS) >
				 floor((before - first) / LONG_SECONDS);
}

/*
 * Marks the figures as unknown for channels that have counted nothing for too long, and adds a
 * warning with the likely `cause`. `states` has an entry for each row.
 */
static void stuck_counters_judge(struct stuck_counters *states, struct record *sample,
				 const char *cause)
{
	bool machine_still;

	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL)
		observe(&states[channel - sample->rows], &channel->flow, sample->interval_seconds);
	machine_still = machine_is_still(states, sample, SHORT_SECONDS);
	FOR_EACH_ROW(socket, sample, SCOPE_SOCKET) {
		/* A socket with a peak has memory. */
		bool socket_still =
			!isnan(socket->limit.peak) && !any_moves(states, sample, socket, TOTAL);
		const char *names = NULL;

		FOR_EACH_BELOW(channel, sample, socket, SCOPE_CHANNEL) {
			bool is_stuck =
				judge_channel(states, sample, channel, machine_still, socket_still);

			note_outcome(&states[channel - sample->rows], is_stuck,
				     sample->interval_seconds);
			if (is_stuck)
				names = names ? formatted("%s, %s", names, channel->name) :
						channel->name;
		}
		if (names && !machine_still)
			record_warn(sample, formatted("Counters stand still on socket %s (%s): %s.",
						      row_id(socket), names, cause));
	}
	if (machine_still)
		record_warn(sample, formatted(ALL_STILL, cause));
	for (enum direction d = READ; d <= WRITE && !machine_still; d++) {
		if (!never_moved(states, sample, d))
			continue;
		FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL)
			if (channel->flow.bytes[d] == 0)
				drop_direction(&channel->flow, d);
		record_warn(
			sample,
			formatted(
				"The counters of %s have not moved since the start, so the total lacks them.",
				d == READ ? "reads" : "writes"));
	}
}

/*
 * The same for an estimate, which sees only the cores. One socket's cores may really be idle, so
 * this acts only if all sockets count nothing. A command may be idle too, so its counters are
 * trusted once they have counted anything.
 */
static void stuck_counters_judge_estimate(struct stuck_counters *states, struct record *sample,
					  const char *cause, bool of_command)
{
	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL) {
		observe(&states[channel - sample->rows], &channel->flow, sample->interval_seconds);
		if (of_command && channel->flow.quality >= QUALITY_PARTIAL)
			record_warn(
				sample,
				"Some time went uncounted: another tool may hold the cores' counters.");
	}
	if (!machine_is_still(states, sample, of_command ? INFINITY : LONG_SECONDS))
		return;
	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL)
		row_drop_flow(channel, QUALITY_MISSING);
	record_warn(sample, formatted(ALL_STILL, cause));
}

#define SUSPEND_NOTICED_NS (50 * NS_PER_MS)

/* DRAM data rates are multiples of 133 1/3 MT/s, which makes clocks multiples of this. */
#define CLOCK_STEP_HZ (400e6 / 6)
#define CLOCK_TOLERANCE 0.01

struct channel_state {
	size_t row;
	bool absent;
	bool has_own_traffic; /* it has counted traffic, other than through a spare PMU */
};

struct meter {
	const struct plan *plan;
	struct group_tally *tallies;	/* for each group of the plan */
	struct channel_state *channels; /* for each of its channels */
	size_t *socket_rows;		/* for each of its sockets */
	/* This and the next have an entry for each row of the layout. */
	struct counts *counts;
	struct stuck_counters *stuck_counters;
	size_t layout_size;
	struct instant run_start, interval_start, now;
	double dram_clock_hz;
	char *run_id;
	struct record sample;
};

static double known(double figure)
{
	return figure > 0 ? figure : NAN;
}

static void set_peak(struct row *row, struct peak peak)
{
	if (peak.source && peak.bytes_per_second > 0)
		row->limit = (struct limit){ peak.bytes_per_second,
					     peak.source,
					     peak.assumed ? FLAG_TRUE : FLAG_FALSE,
					     NAN,
					     known(peak.knee),
					     { known(peak.most.read), known(peak.most.write),
					       known(peak.most.copy) } };
}

static void lay_out_socket(struct meter *meter, size_t index)
{
	const struct plan *plan = meter->plan;
	const struct socket_plan *socket = &plan->sockets[index];
	struct record *sample = &meter->sample;
	size_t parent = meter->socket_rows[index] = sample->row_count;
	struct row *row = record_add_row(sample, SCOPE_SOCKET, MACHINE);

	row->number = socket->id;
	set_peak(row, socket->peak);
	for (size_t n = 0; n < plan->node_count; n++) {
		if (plan->nodes[n].socket == socket->id) {
			row = record_add_row(sample, SCOPE_NODE, parent);
			row->number = plan->nodes[n].id;
			set_peak(row, plan->nodes[n].peak);
		}
	}
	for (size_t c = socket->first_channel; c < socket->first_channel + socket->channel_count;
	     c++) {
		meter->channels[c].row = sample->row_count;
		row = record_add_row(sample, SCOPE_CHANNEL, parent);
		row->name = plan->channels[c].id;
		row->channel.node = plan->channels[c].node;
		row->channel.pmu = text_or(plan->channels[c].pmu, NULL);
		row->channel.populated = plan->channels[c].populated;
	}
	if (plan_counts_hbm(plan))
		record_add_row(sample, SCOPE_SOCKET_HBM, parent);
}

static void lay_out(struct meter *meter)
{
	struct record *sample = &meter->sample;

	set_peak(&sample->rows[MACHINE], meter->plan->peak);
	for (size_t s = 0; s < meter->plan->socket_count; s++)
		lay_out_socket(meter, s);
	if (plan_counts_hbm(meter->plan))
		record_add_row(sample, SCOPE_HBM, MACHINE);
	meter->layout_size = sample->row_count;
}

struct meter *meter_new(const struct plan *plan, const char *host)
{
	struct meter *meter = memory_zeroed(1, sizeof *meter);

	meter->plan = plan;
	meter->tallies = memory_zeroed(plan->group_count, sizeof *meter->tallies);
	meter->channels = memory_zeroed(plan->channel_count, sizeof *meter->channels);
	meter->socket_rows = memory_zeroed(plan->socket_count, sizeof *meter->socket_rows);
	record_init(&meter->sample, RECORD_SAMPLE);
	meter->sample.run = (struct run){ .host = text_or(host, NULL),
					  .platform = plan->platform ? plan->platform->name : NULL,
					  .synthetic = *plan->root ? FLAG_TRUE : FLAG_FALSE };
	lay_out(meter);
	meter->counts = memory_zeroed(meter->layout_size, sizeof *meter->counts);
	meter->stuck_counters = memory_zeroed(meter->layout_size, sizeof *meter->stuck_counters);
	return meter;
}

void meter_free(struct meter *meter)
{
	if (!meter)
		return;
	record_free(&meter->sample);
	free(meter->tallies);
	free(meter->channels);
	free(meter->socket_rows);
	free(meter->counts);
	free(meter->stuck_counters);
	free(meter->run_id);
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

void meter_start(struct meter *meter, const char *run_id, const struct reading *readings,
		 struct instant now)
{
	text_replace(&meter->run_id, run_id);
	meter->sample.run.id = meter->run_id;
	meter_poll(meter, readings, now);
	meter->run_start = now;
	begin_interval(meter);
}

/* Adds the measure to the row, and to every row above it. */
static void add_measure(struct meter *meter, size_t row, enum counter_kind kind,
			struct measure measure)
{
	struct counts *counts = &meter->counts[row];

	counts->kinds |= 1U << kind;
	counts->per_second[kind] += measure.per_second;
	if (kind_counts_bytes(kind)) {
		counts->bytes[kind] += measure.amount;
		if (measure.quality > counts->quality)
			counts->quality = measure.quality;
	}
	if (row != MACHINE && !scopes[meter->sample.rows[row].scope].is_apart)
		add_measure(meter, meter->sample.rows[row].parent, kind, measure);
}

/*
 * A spare PMU counts in place of one of the two channels before it: the one that has never counted.
 */
static struct channel_state *channel_of(const struct meter *meter, const struct group_plan *group,
					size_t counter)
{
	struct channel_state *planned = &meter->channels[group->counters[counter].channel];

	return group->spare && planned->has_own_traffic && !planned[-1].has_own_traffic ?
		       planned - 1 :
		       planned;
}

/* The row of the group's socket, or of that socket's HBM if the group counts it. */
static size_t socket_row_of(const struct meter *meter, const struct group_plan *group)
{
	const struct record *sample = &meter->sample;
	const struct row *row =
		&sample->rows[meter->socket_rows[plan_find_socket(meter->plan, group->socket)]];

	if (group->is_hbm)
		row = record_next(sample, row, row, SCOPE_SOCKET_HBM);
	return (size_t)(row - sample->rows);
}

static struct measure measure_of(const struct meter *meter, size_t group, size_t counter)
{
	struct measure measure = { QUALITY_MISSING, NAN, NAN };

	if (meter->now.suspended_ns - meter->interval_start.suspended_ns <= SUSPEND_NOTICED_NS)
		measure =
			tally_measure(&meter->tallies[group], &meter->plan->groups[group], counter);
	/*
	 * A link reports only a rate. Compute it so that the rate times the sample's interval gives
	 * the link's bytes.
	 */
	if (meter->plan->groups[group].counters[counter].kind == KIND_LINK)
		measure.per_second = measure.amount / meter->sample.interval_seconds;
	if (meter->plan->is_estimate && measure.quality < QUALITY_ESTIMATED)
		measure.quality = QUALITY_ESTIMATED;
	return measure;
}

static void gather_group(struct meter *meter, size_t index)
{
	const struct group_plan *group = &meter->plan->groups[index];
	const struct group_tally *tally = &meter->tallies[index];
	bool absent = tally->last.state == READING_ABSENT;

	if (absent && (group->spare || group->counters[0].kind == KIND_LINK))
		return;
	for (size_t i = 0; i < group->counter_count; i++) {
		enum counter_kind kind = group->counters[i].kind;
		struct channel_state *channel = channel_of(meter, group, i);
		struct measure measure = measure_of(meter, index, i);
		size_t row = group->is_hbm || kind_is_of_socket(kind) ?
				     socket_row_of(meter, group) :
				     channel->row;

		add_measure(meter, row, kind, measure);
		if (kind_counts_bytes(kind) && !group->spare && !group->is_hbm) {
			channel->absent = absent;
			channel->has_own_traffic |= measure.amount > 0;
			meter->stuck_counters[row].stuck |= tally->counters[i].stuck;
		}
	}
}

static void measure_rows(struct meter *meter)
{
	for (size_t i = 0; i < meter->layout_size; i++) {
		meter->counts[i] = (struct counts){ 0 };
		meter->stuck_counters[i].stuck = false;
	}
	for (size_t g = 0; g < meter->plan->group_count; g++)
		gather_group(meter, g);
	for (size_t i = 0; i < meter->layout_size; i++) {
		struct row *row = &meter->sample.rows[i];

		row->flow = formula_flow(&meter->counts[i]);
		for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
			row->gauges[g] = gauges[g].finest == row->scope ?
						 formula_gauge(g, &meter->counts[i]) :
						 NAN;
		if (!quality_has_numbers(row->flow.quality))
			row_drop_flow(row, row->flow.quality);
	}
}

static unsigned count_populated(const struct record *sample, const struct row *socket)
{
	unsigned count = 0;

	FOR_EACH_BELOW(channel, sample, socket, SCOPE_CHANNEL)
		count += channel->channel.populated == FLAG_TRUE;
	return count;
}

/*
 * A channel with traffic has a DIMM. Once we have found as many such channels as the firmware
 * lists, the others must be empty.
 */
static void infer_population(struct meter *meter)
{
	const struct plan *plan = meter->plan;
	struct record *sample = &meter->sample;

	for (size_t c = 0; c < plan->channel_count; c++) {
		struct row *channel = &sample->rows[meter->channels[c].row];

		if (meter->channels[c].absent)
			channel->channel.populated = FLAG_FALSE;
		else if (channel->flow.bytes[TOTAL] > 0)
			channel->channel.populated = FLAG_TRUE;
	}
	for (size_t s = 0; s < plan->socket_count; s++) {
		const struct row *socket = &sample->rows[meter->socket_rows[s]];
		unsigned listed = plan->sockets[s].populated_channels;

		if (listed > 0 && count_populated(sample, socket) == listed)
			FOR_EACH_BELOW(channel, sample, socket, SCOPE_CHANNEL)
				if (channel->channel.populated == FLAG_UNKNOWN)
					channel->channel.populated = FLAG_FALSE;
	}
}

/* The clock stops while DRAM sleeps, so keep the highest standard one that was seen. */
static void peak_from_clock(struct meter *meter)
{
	struct record *sample = &meter->sample;

	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL) {
		double measured = meter->counts[channel - sample->rows].per_second[KIND_CLOCK];
		double standard = round(measured / CLOCK_STEP_HZ) * CLOCK_STEP_HZ;

		/* Names round down: DDR4-2666 runs at 2666 2/3. */
		if (fabs(measured - standard) < CLOCK_TOLERANCE * standard)
			meter->dram_clock_hz =
				fmax(meter->dram_clock_hz, floor(standard / 0.5e6 + 0.01) * 0.5e6);
	}
	for (struct row *row = sample->rows; row < sample->rows + sample->row_count; row++)
		set_peak(row, (struct peak){ count_populated(sample, row) * meter->dram_clock_hz *
						     meter->plan->bytes_per_clock,
					     .source = "clock" });
}

struct record *meter_take(struct meter *meter, bool judges_stillness)
{
	const struct plan *plan = meter->plan;
	struct record *sample = &meter->sample;
	struct flow *all = &sample->rows[MACHINE].flow;

	/* Only the ranked rows, which were added after the last take, own any text. */
	sample->row_count = meter->layout_size;
	sample->lists = 0;
	sample->run.source = plan->source;
	sample->verified = plan->is_verified ? FLAG_TRUE : FLAG_UNKNOWN;
	sample->probe_calibrated = sample->peak_disproved = FLAG_UNKNOWN;
	name_list_free(&sample->texts);
	name_list_free(&sample->warnings);
	sample->time_us = meter->now.wall_ns / NS_PER_US;
	sample->interval_seconds =
		clock_seconds(meter->now.monotonic_ns - meter->interval_start.monotonic_ns);
	sample->elapsed_seconds =
		clock_seconds(meter->now.monotonic_ns - meter->run_start.monotonic_ns);
	sample->monotonic_seconds = clock_seconds(meter->now.monotonic_ns);
	measure_rows(meter);
	infer_population(meter);
	if (plan->bytes_per_clock > 0)
		peak_from_clock(meter);
	/* Warnings about this interval come before the permanent ones. */
	if (judges_stillness && plan->is_estimate)
		stuck_counters_judge_estimate(meter->stuck_counters, sample,
					      plan_cause_of_stillness(plan), plan->is_of_command);
	else if (judges_stillness)
		stuck_counters_judge(meter->stuck_counters, sample, plan_cause_of_stillness(plan));
	plan_list_doubts(plan, &sample->warnings);
	sample_roll_up(sample);
	sample_share_peaks(sample);
	if (plan->partial && all->quality < QUALITY_PARTIAL)
		all->quality = QUALITY_PARTIAL;
	sample_rate_against_peaks(sample);
	begin_interval(meter);
	return sample;
}

bool meter_needs_reopening(const struct meter *meter, size_t index)
{
	const struct group_plan *group = &meter->plan->groups[index];

	for (size_t i = 0; i < group->counter_count && !group->is_hbm; i++)
		if (kind_counts_bytes(group->counters[i].kind) &&
		    meter->stuck_counters[channel_of(meter, group, i)->row].needs_reopening)
			return true;
	return false;
}
