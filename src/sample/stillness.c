#include "sample/stillness.h"

#include <inttypes.h>

#include "base/buffer.h"

/* Ten seconds, less what timers can be out by. */
#define STILL_SECONDS 9.95

static bool is_still(const struct stillness *record, enum direction direction)
{
	return record->seconds[direction] >= STILL_SECONDS;
}

static void observe(struct stillness *record, const struct flow *flow, double seconds)
{
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		if (flow->bytes[d] > 0)
			record->seconds[d] = 0;
		else if (flow->bytes[d] == 0 || (record->stuck && d == TOTAL))
			record->seconds[d] += seconds;
	}
	record->has_read |= flow->bytes[READ] > 0;
}

/* Whether any of these channels is being counted, and has moved lately. */
static bool any_moves(const struct stillness *records, const struct sample *sample, size_t first,
		      size_t count, enum direction direction)
{
	for (size_t c = first; c < first + count; c++)
		if (sample->channels[c].populated == FLAG_TRUE &&
		    sample->channels[c].flow.bytes[direction] != UNKNOWN &&
		    !is_still(&records[c], direction))
			return true;
	return false;
}

static void drop_direction(struct flow *flow, enum direction direction)
{
	flow->bytes[direction] = UNKNOWN;
	flow->rate[direction] = NAN;
	flow->quality = QUALITY_PARTIAL;
}

/* Returns whether the channel stands still, in part or whole. `all_still` is of its surroundings.
 */
static bool judge_channel(const struct stillness *records, struct sample *sample,
			  const struct socket *socket, size_t index, bool all_still)
{
	const struct stillness *record = &records[index];
	struct channel *channel = &sample->channels[index];

	if (channel->populated == FLAG_FALSE)
		return false;
	/* Among channels that move, one that never did may simply have no DIMM. */
	if (is_still(record, TOTAL) && (channel->populated == FLAG_TRUE || all_still)) {
		channel->flow = unknown_flow;
		return true;
	}
	/* Each direction has a counter of its own, and one can stick while the other goes on. */
	for (enum direction d = READ; d <= WRITE && !is_still(record, TOTAL); d++) {
		if (channel->flow.bytes[d] == 0 && is_still(record, d) &&
		    ((d == READ && record->has_read) ||
		     any_moves(records, sample, socket->first_channel, socket->channel_count, d))) {
			drop_direction(&channel->flow, d);
			return true;
		}
	}
	return false;
}

static void judge_socket(const struct stillness *records, struct sample *sample,
			 const struct socket *socket, bool machine_still, const char *cause)
{
	/* A socket with a peak has memory. */
	bool all_still = machine_still || (!isnan(socket->limit.peak) &&
					   !any_moves(records, sample, socket->first_channel,
						      socket->channel_count, TOTAL));
	struct buffer text = { 0 };

	for (size_t c = socket->first_channel; c < socket->first_channel + socket->channel_count;
	     c++) {
		if (!judge_channel(records, sample, socket, c, all_still))
			continue;
		if (text.length == 0)
			buffer_printf(&text, "Counters stand still on socket %" PRId64 " (",
				      socket->id);
		else
			buffer_puts(&text, ", ");
		buffer_puts(&text, sample->channels[c].id);
	}
	if (text.length > 0) {
		buffer_printf(&text, "): %s.", cause);
		sample_warn(sample, text.data);
	}
	buffer_free(&text);
}

void stillness_judge(struct stillness *records, struct sample *sample, const char *cause)
{
	bool machine_still;

	for (size_t c = 0; c < sample->channel_count; c++)
		observe(&records[c], &sample->channels[c].flow, sample->interval_seconds);
	machine_still = !any_moves(records, sample, 0, sample->channel_count, TOTAL);
	for (size_t s = 0; s < sample->socket_count; s++)
		judge_socket(records, sample, &sample->sockets[s], machine_still, cause);
}
