/*
 * EDAC knows the channels, and the slots' labels may name them. Without either, we assume that the
 * DIMMs are spread over as many channels as possible. That can only overestimate the peak, which is
 * safer: a peak that is too low would cause false "near the limit" warnings.
 */
#include "machine/memory/population.h"

#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "base/memory.h"
#include "machine/memory/locator.h"

enum { MOST_SLOTS_IN_A_CHANNEL = 3 };

struct slot {
	const struct dimm *dimm;
	struct location location;
	size_t socket; /* index into the plan's sockets */
};

/* The slots of one socket. */
struct slots {
	const struct slot *items;
	size_t count;
};

static int by_socket(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;

	return a->socket != b->socket ? ORDER(a->socket, b->socket) : ORDER(a->dimm, b->dimm);
}

/* How many different socket numbers below `limit` the labels have. */
static size_t count_named_sockets(const struct slot *slots, size_t count, bool only_used, int limit)
{
	bool seen[LOCATOR_SOCKET_LIMIT] = { false };
	size_t found = 0;

	for (const struct slot *slot = slots; slot < slots + count; slot++) {
		int socket = slot->location.socket;

		if (socket >= 0 && socket < limit && !seen[socket] &&
		    (!only_used || dimm_is_in_use(slot->dimm))) {
			seen[socket] = true;
			found++;
		}
	}
	return found;
}

/* Firmware counts sockets from 0 or from 1, so only their order carries over. */
static bool place_by_labels(struct slot *slots, size_t count, size_t sockets, bool only_used)
{
	if (count_named_sockets(slots, count, only_used, LOCATOR_SOCKET_LIMIT) != sockets)
		return false;
	for (struct slot *slot = slots; slot < slots + count; slot++) {
		if (slot->location.socket < 0 && dimm_is_in_use(slot->dimm))
			return false;
		slot->socket = count_named_sockets(slots, count, only_used, slot->location.socket);
	}
	return true;
}

/* Tables list their slots socket by socket. Returns false if that leaves a socket with no DIMM. */
static bool place_by_order(struct slot *slots, size_t count, size_t sockets)
{
	size_t next_to_fill = 0;

	for (size_t i = 0; i < count; i++) {
		slots[i].socket = i * sockets / count;
		next_to_fill += slots[i].socket == next_to_fill && dimm_is_in_use(slots[i].dimm);
	}
	return next_to_fill == sockets;
}

static void place_evenly(struct slot *slots, size_t count, size_t sockets)
{
	size_t used = 0, placed = 0;

	for (size_t i = 0; i < count; i++)
		used += dimm_is_in_use(slots[i].dimm);
	for (size_t i = 0; i < count && used > 0; i++) {
		slots[i].socket = placed * sockets / used;
		placed += dimm_is_in_use(slots[i].dimm);
	}
}

static void place_slots(struct population *population, struct slot *slots, size_t count,
			size_t sockets)
{
	population->by_socket = true;
	if (sockets > 1 && !place_by_labels(slots, count, sockets, true) &&
	    !place_by_labels(slots, count, sockets, false)) {
		population->sockets_assumed = true;
		population->by_socket = place_by_order(slots, count, sockets);
		if (!population->by_socket)
			place_evenly(slots, count, sockets);
	}
	memory_sort(slots, count, sizeof *slots, by_socket);
}

static bool same_labels(const struct dimm *a, const struct dimm *b)
{
	return strcmp(a->locator, b->locator) == 0 && strcmp(a->bank, b->bank) == 0;
}

/* The number of channels in use according to the labels, or 0 if the labels are unreliable. */
static unsigned count_labelled_channels(struct slots slots)
{
	unsigned used = 0;

	for (const struct slot *slot = slots.items; slot < slots.items + slots.count; slot++) {
		bool in_use = dimm_is_in_use(slot->dimm), channel_in_use = false;
		unsigned earlier = 0;

		for (const struct slot *other = slots.items; other < slot; other++) {
			if (strcmp(other->location.channel, slot->location.channel) != 0)
				continue;
			if (in_use && same_labels(other->dimm, slot->dimm))
				return 0;
			channel_in_use |= dimm_is_in_use(other->dimm);
			earlier++;
		}
		if (!*slot->location.channel && !in_use)
			continue;
		/* On boards with slots A1 to A12, the letter is the socket. */
		if (!*slot->location.channel || earlier >= MOST_SLOTS_IN_A_CHANNEL ||
		    slot->location.slot > MOST_SLOTS_IN_A_CHANNEL)
			return 0;
		used += in_use && !channel_in_use;
	}
	return used;
}

/* Firmware that puts all of a socket's slots on one channel is nearly always mistaken. */
static bool labels_tell_channels_apart(const struct slot *slots, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (slots[i].socket == slots[i - 1].socket && *slots[i].location.channel &&
		    *slots[i - 1].location.channel &&
		    strcmp(slots[i].location.channel, slots[i - 1].location.channel) != 0)
			return true;
	return false;
}

struct socket_memory {
	unsigned dimms;
	unsigned low_power_bits; /* as the records give them */
	bool low_power;
};

static struct socket_memory add_up(struct slots slots)
{
	struct socket_memory memory = { 0 };

	for (const struct slot *slot = slots.items; slot < slots.items + slots.count; slot++) {
		if (!dimm_is_in_use(slot->dimm))
			continue;
		memory.dimms++;
		memory.low_power |= dimm_is_low_power(slot->dimm);
		memory.low_power_bits +=
			slot->dimm->data_bits ? slot->dimm->data_bits : CHANNEL_BITS;
	}
	return memory;
}

static struct socket_population assume(struct plan *plan, unsigned bits, const char *what)
{
	name_list_add_once(&plan->assumptions, what);
	return (struct socket_population){ bits, true };
}

/* `edac` is NULL if it has nothing on this socket. */
static struct socket_population populate(struct plan *plan, struct slots slots, bool use_labels,
					 const struct edac_socket *edac, unsigned bus_bits)
{
	struct socket_memory memory = add_up(slots);
	unsigned channels = use_labels ? count_labelled_channels(slots) : 0, spread = memory.dimms;

	/*
	 * Soldered memory is designed to fill the CPU's bus, but firmware often misreports its
	 * width.
	 */
	if (memory.low_power && bus_bits && bus_bits != memory.low_power_bits)
		return assume(plan, bus_bits, "the soldered memory fills the CPU's whole bus");
	if (memory.low_power)
		return (struct socket_population){ memory.low_power_bits, false };
	/* A DIMM is 64 bits wide, whatever its record says of ECC or of DDR5's halves. */
	if (channels == 0 && memory.dimms <= 1)
		channels = memory.dimms;
	if (edac && edac->dimms >= memory.dimms)
		channels = edac->channels;
	else if (edac)
		spread = edac->channels + memory.dimms - edac->dimms;
	if ((channels > 0 || memory.dimms == 0) &&
	    (bus_bits == 0 || channels * CHANNEL_BITS <= bus_bits))
		return (struct socket_population){ channels * CHANNEL_BITS, false };
	if (bus_bits == 0)
		return assume(plan, spread * CHANNEL_BITS, "each DIMM has a channel to itself");
	return assume(plan, MIN(spread * CHANNEL_BITS, bus_bits),
		      "the DIMMs are spread over as many channels as the CPU has");
}

unsigned socket_bus_bits(const struct plan *plan, const struct socket_plan *socket,
			 unsigned bus_bits)
{
	unsigned by_pmus =
		plan->family ? plan->family->channel_bits * (unsigned)socket->channel_count : 0;

	return bus_bits && by_pmus ? MIN(bus_bits, by_pmus) : MAX(bus_bits, by_pmus);
}

/* If EDAC accounts for every DIMM, the labels in SMBIOS are not needed. */
static bool settle_by_edac(struct population *population, const struct plan *plan,
			   const struct dimm_table *dimms, const struct edac *edac)
{
	if (!edac_is_complete(edac, plan, dimms))
		return false;
	for (size_t s = 0; s < plan->socket_count; s++) {
		const struct edac_socket *socket = edac_find(edac, plan, s);

		population->sockets[s].bits = socket ? socket->channels * CHANNEL_BITS : 0;
	}
	population->by_socket = true;
	return true;
}

struct population population_find(struct plan *plan, const struct dimm_table *dimms,
				  const struct edac *edac, unsigned bus_bits)
{
	struct population population = { .sockets = memory_zeroed(plan->socket_count,
								  sizeof *population.sockets) };
	struct slot *slots;
	size_t next = 0;
	bool use_labels;

	if (settle_by_edac(&population, plan, dimms, edac))
		return population;
	slots = memory_zeroed(dimms->count, sizeof *slots);
	for (size_t i = 0; i < dimms->count; i++)
		slots[i] = (struct slot){ &dimms->slots[i], locator_parse(&dimms->slots[i]), 0 };
	place_slots(&population, slots, dimms->count, plan->socket_count);
	use_labels = labels_tell_channels_apart(slots, dimms->count);
	for (size_t s = 0; s < plan->socket_count; s++) {
		struct slots own = { slots + next, 0 };

		for (; next < dimms->count && slots[next].socket == s; next++)
			own.count++;
		population.sockets[s] =
			populate(plan, own, use_labels, edac_find(edac, plan, s),
				 socket_bus_bits(plan, &plan->sockets[s], bus_bits));
	}
	if (population.sockets_assumed && population.by_socket)
		name_list_add(&plan->assumptions, "the firmware lists the slots socket by socket");
	free(slots);
	return population;
}
