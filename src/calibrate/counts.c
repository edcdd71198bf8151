#include "calibrate/counts.h"

#include "base/compare.h"

/*
 * A channel serves the node if it moved more than this share of the busiest channel's bytes. Less
 * is the kernel's own traffic, or a few stray pages.
 */
#define SERVING_SHARE 0.2

int64_t net_bytes(const struct record *sample, const struct record *idle, const struct row *row,
		  enum direction direction)
{
	double net;

	/* Reading writes nothing, so a controller that has only a total can still be checked. */
	if (direction == READ && row->flow.bytes[READ] == UNKNOWN)
		direction = TOTAL;
	net = (double)row->flow.bytes[direction] -
	      idle->rows[row - sample->rows].flow.rate[direction] * sample->interval_seconds;
	return row->flow.bytes[direction] == UNKNOWN || isnan(net) ? UNKNOWN :
								     llround(fmax(net, 0));
}

void note_node_counts(struct part *node, const struct record *sample, const struct record *idle)
{
	int64_t most = 0;

	node->check.counted_bytes = net_bytes(sample, idle, sample->rows, READ);
	if (record_is_estimate(sample))
		return;
	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL)
		most = MAX(most, net_bytes(sample, idle, channel, READ));
	FOR_EACH_ROW(channel, sample, SCOPE_CHANNEL) {
		if ((double)net_bytes(sample, idle, channel, READ) <= SERVING_SHARE * (double)most)
			continue;
		if (row_socket(sample, channel) == node->socket)
			name_list_add(&node->channels, channel->name);
		else
			node->is_counted_elsewhere = true;
	}
}
