#include "source/stuck_counters.h"

#include "base/text.h"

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

void stuck_counters_judge(struct stuck_counters *states, struct record *sample, const char *cause)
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

void stuck_counters_judge_estimate(struct stuck_counters *states, struct record *sample,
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
