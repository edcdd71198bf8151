#include "machine/memory/peak.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "machine/memory/locator.h"

enum {
	CHANNEL_BITS = 64,
	MOST_SLOTS_IN_A_CHANNEL = 3,
	FASTEST_MEGATRANSFERS = 50000,
};

/* The populated channels of one socket. */
struct tally {
	int socket; /* in the source's own numbering */
	unsigned channels;
	double bits;
};

struct tallies {
	struct tally *items;
	size_t count;
};

static struct tally *tally_for(struct tallies *tallies, int socket)
{
	for (size_t i = 0; i < tallies->count; i++)
		if (tallies->items[i].socket == socket)
			return &tallies->items[i];
	*APPEND(tallies->items, tallies->count) = (struct tally){ .socket = socket };
	return &tallies->items[tallies->count - 1];
}

static int by_socket(const void *a, const void *b)
{
	return ORDER(((const struct tally *)a)->socket, ((const struct tally *)b)->socket);
}

static bool in_use(const struct dimm *dimm)
{
	return dimm->present && dimm->is_dram;
}

static unsigned channel_bits(const struct dimm *dimm)
{
	/* A DDR5 DIMM is two 32-bit halves, and some firmware gives one. Some counts ECC in. */
	bool half = dimm->data_bits == CHANNEL_BITS / 2 && dimm->type &&
		    strcmp(dimm->type, "DDR5") == 0;

	return half || dimm->data_bits > CHANNEL_BITS ? CHANNEL_BITS : dimm->data_bits;
}

/* Fills in `locations`, and says whether they can be believed. */
static bool locate_slots(const struct dimm_table *dimms, struct location *locations)
{
	for (size_t i = 0; i < dimms->count; i++) {
		const struct dimm *dimm = &dimms->slots[i];

		locations[i] = locator_parse(dimm);
		/* On boards with slots A1 to A12, the letter is the socket. */
		if (locations[i].slot > MOST_SLOTS_IN_A_CHANNEL ||
		    (in_use(dimm) && !*locations[i].channel))
			return false;
		/* The same labels twice may be two sockets, or two halves of one DIMM. */
		for (size_t j = 0; j < i; j++)
			if (in_use(dimm) && strcmp(dimm->locator, dimms->slots[j].locator) == 0 &&
			    strcmp(dimm->bank, dimms->slots[j].bank) == 0)
				return false;
	}
	return true;
}

static void tally_slots(struct tallies *tallies, const struct dimm_table *dimms)
{
	struct location *locations = memory_zeroed(dimms->count, sizeof *locations);
	size_t used = 0;
	bool located = locate_slots(dimms, locations);

	for (size_t i = 0; i < dimms->count; i++)
		used += in_use(&dimms->slots[i]);
	/* A lone DIMM is one channel, whatever its label. */
	for (size_t i = 0; i < dimms->count && (located || used == 1); i++) {
		bool counted = !in_use(&dimms->slots[i]);
		struct tally *tally;

		for (size_t j = 0; j < i && !counted; j++)
			counted = in_use(&dimms->slots[j]) &&
				  strcmp(locations[i].channel, locations[j].channel) == 0;
		if (counted)
			continue;
		tally = tally_for(tallies, locations[i].socket);
		tally->channels++;
		tally->bits += channel_bits(&dimms->slots[i]);
	}
	free(locations);
}

static void tally_edac(struct tallies *tallies, const struct edac *edac)
{
	for (size_t i = 0; i < edac->count; i++) {
		struct tally *tally = tally_for(tallies, (int)edac->channels[i].socket);

		tally->channels++;
		tally->bits += CHANNEL_BITS;
	}
}

/* The transfers per second of the slowest DIMM, which sets the pace; 0 if any is unknown. */
static double transfer_rate(const struct dimm_table *dimms)
{
	double slowest = INFINITY;

	for (size_t i = 0; i < dimms->count; i++)
		if (in_use(&dimms->slots[i]))
			slowest =
				fmin(slowest,
				     dimms->slots[i].data_bits ? dimms->slots[i].megatransfers : 0);
	return slowest <= FASTEST_MEGATRANSFERS ? slowest * 1e6 : 0;
}

static void mark_populated(struct plan *plan, const struct socket_plan *socket,
			   unsigned edac_socket, const struct edac *edac)
{
	unsigned per_controller = plan->family ? plan->family->channels_per_controller : 0;

	for (size_t i = 0; i < socket->channel_count && per_controller; i++) {
		struct channel_plan *channel = &plan->channels[socket->first_channel + i];
		unsigned number = (unsigned)channel->number;
		struct edac_channel place = { edac_socket, number / per_controller,
					      number % per_controller };

		if (channel->number >= 0)
			channel->populated = edac_has(edac, place) ? FLAG_TRUE : FLAG_FALSE;
	}
}

static struct peak peak_of(double bits, double bit_limit, double transfers, const char *source)
{
	double rate = (bit_limit > 0 ? fmin(bits, bit_limit) : bits) / 8 * transfers;

	return (struct peak){ rate, rate > 0 ? source : NULL };
}

void peak_from_dimms(struct plan *plan, const struct dimm_table *dimms, const struct edac *edac)
{
	double transfers = transfer_rate(dimms), bit_limit = plan->platform->bus_bits;
	struct tallies tallies = { 0 };
	struct tally all = { 0 };

	if (edac->count)
		tally_edac(&tallies, edac);
	else
		tally_slots(&tallies, dimms);
	memory_sort(tallies.items, tallies.count, sizeof *tallies.items, by_socket);
	for (size_t i = 0; i < tallies.count; i++) {
		all.channels += tallies.items[i].channels;
		all.bits += tallies.items[i].bits;
	}
	plan->peak =
		peak_of(all.bits, bit_limit * (double)plan->socket_count, transfers, dimms->source);

	/* Firmware counts sockets from 0 or from 1, so only their order carries over. */
	for (size_t i = 0; i < plan->socket_count; i++) {
		struct socket_plan *socket = &plan->sockets[i];
		bool matched = tallies.count == plan->socket_count;
		const struct tally *tally = matched ? &tallies.items[i] : &all;

		if (!matched && (plan->socket_count > 1 || tallies.count > 1))
			break;
		socket->populated_channels = tally->channels;
		socket->peak = peak_of(tally->bits, bit_limit, transfers, dimms->source);
		if (matched && edac->count)
			mark_populated(plan, socket, (unsigned)tally->socket, edac);
	}
	free(tallies.items);
}
