#include "source/stuck_counters.h"

#include "base/text.h"

/* Ten seconds, minus an allowance for timer error. */
#define STILL_SECONDS 9.95

static bool is_still(const struct stuck_counters *state, enum direction direction)
{
	return state->seconds[direction] >= STILL_SECONDS;
}

static void observe(struct stuck_counters *state, const struct flow *flow, double seconds)
{
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		if (flow->bytes[d] > 0)
			state->seconds[d] = 0;
		else if (flow->bytes[d] == 0 || (state->stuck && d == TOTAL))
			state->seconds[d] += seconds;
	}
	state->has_read |= flow->bytes[READ] > 0;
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
 * Returns whether the channel is stuck in either direction or both. `all_still` means that no
 * channel of its socket, or of the machine, is counting.
 */
static bool judge_channel(const struct stuck_counters *states, const struct record *sample,
			  struct row *channel, bool all_still)
{
	const struct stuck_counters *state = &states[channel - sample->rows];

	if (channel->channel.populated == FLAG_FALSE)
		return false;
	/* Among channels that move, one that never did may simply have no DIMM. */
	if (is_still(state, TOTAL) && (channel->channel.populated == FLAG_TRUE || all_still)) {
		row_drop_flow(channel, QUALITY_MISSING);
		return true;
	}
	/* Each direction has a counter of its own, and one can stick while the other goes on. */
	for (enum direction d = READ; d <= WRITE && !is_still(state, TOTAL); d++) {
		if (channel->flow.bytes[d] == 0 && is_still(state, d) &&
		    ((d == READ && state->has_read) ||
		     any_moves(states, sample, &sample->rows[channel->parent], d))) {
			channel->flow.bytes[d] = UNKNOWN;
			channel->flow.rate[d] = NAN;
			channel->flow.quality = QUALITY_PARTIAL;
			return true;
		}
	}
	return false;
}

void stuck_counters_judge(struct stuck_counters *states, struct record *sample, const char *cause)
{
	bool machine_still;

	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL)
		observe(&states[channel - sample->rows], &channel->flow, sample->interval_seconds);
	machine_still = !any_moves(states, sample, &sample->rows[MACHINE], TOTAL);
	FOR_EACH_ROW(socket, sample, SCOPE_SOCKET) {
		/* A socket with a peak has memory. */
		bool all_still = machine_still || (!isnan(socket->limit.peak) &&
						   !any_moves(states, sample, socket, TOTAL));
		const char *names = NULL;

		FOR_EACH_BELOW(channel, sample, socket, SCOPE_CHANNEL)
			if (judge_channel(states, sample, channel, all_still))
				names = names ? formatted("%s, %s", names, channel->name) :
						channel->name;
		if (names)
			record_warn(sample, formatted("Counters stand still on socket %s (%s): %s.",
						      row_id(socket), names, cause));
	}
}

void stuck_counters_judge_estimate(struct stuck_counters *states, struct record *sample,
				   bool of_command)
{
	bool all_still = true;

	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL) {
		struct stuck_counters *state = &states[channel - sample->rows];

		observe(state, &channel->flow, sample->interval_seconds);
		if (of_command && channel->flow.quality >= QUALITY_PARTIAL)
			record_warn(
				sample,
				"Some time went uncounted: another tool may hold the cores' counters.");
		all_still &= is_still(state, TOTAL) && !(of_command && state->has_read);
	}
	if (!all_still)
		return;
	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL)
		row_drop_flow(channel, QUALITY_MISSING);
	record_warn(sample, STILL_ESTIMATE);
}
