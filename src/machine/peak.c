#include "machine/peak.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "machine/topology.h"

/* Populated channels, from the labels that the EDAC drivers of Intel servers give their DIMMs. */

#define EDAC_DIRECTORY "/sys/devices/system/edac/mc"

struct edac_socket {
	unsigned id; /* in EDAC's own numbering */
	unsigned dimms;
	struct name_list channels; /* each as CONTROLLER.CHANNEL */
};

struct edac {
	struct edac_socket *sockets; /* by id */
	size_t socket_count;
};

/*
 * CPU_SrcID#0_MC#1_Chan#2_DIMM#0, with Ha# for MC# before Skylake. Labels in other formats, such as
 * those of HBM or of other drivers, are ignored.
 */
static void add_dimm(struct edac *edac, const char *label)
{
	unsigned socket, controller, channel;
	size_t index = 0;

	if (sscanf(label, "CPU_SrcID#%9u_%*2[MCHa]#%9u_Chan#%9u", &socket, &controller, &channel) !=
	    3)
		return;
	while (index < edac->socket_count && edac->sockets[index].id != socket)
		index++;
	if (index == edac->socket_count)
		APPEND(edac->sockets, edac->socket_count)->id = socket;
	edac->sockets[index].dimms++;
	name_list_add_once(&edac->sockets[index].channels, formatted("%u.%u", controller, channel));
}

static void load_controller(struct edac *edac, const char *directory)
{
	struct name_list entries;
	struct sysfs_file label;

	sysfs_list(&entries, "%s", directory);
	for (size_t i = 0; i < entries.count; i++)
		if (sysfs_read(&label, "%s/%s/dimm_label", directory, entries.names[i]) == 0)
			add_dimm(edac, label.text);
	name_list_free(&entries);
}

static int by_id(const void *a, const void *b)
{
	return ORDER(((const struct edac_socket *)a)->id, ((const struct edac_socket *)b)->id);
}

static struct edac edac_load(const char *root)
{
	struct edac edac = { 0 };
	struct name_list controllers;

	sysfs_list(&controllers, "%s" EDAC_DIRECTORY, root);
	for (size_t i = 0; i < controllers.count; i++)
		if (text_starts_with(controllers.names[i], "mc"))
			load_controller(&edac, formatted("%s" EDAC_DIRECTORY "/%s", root,
							 controllers.names[i]));
	name_list_free(&controllers);
	memory_sort(edac.sockets, edac.socket_count, sizeof *edac.sockets, by_id);
	return edac;
}

static void edac_free(struct edac *edac)
{
	for (size_t i = 0; i < edac->socket_count; i++)
		name_list_free(&edac->sockets[i].channels);
	free(edac->sockets);
}

/* EDAC's entry for the plan's socket with this index, or NULL. */
static const struct edac_socket *edac_find(const struct edac *edac, const struct plan *plan,
					   size_t socket)
{
	/*
	 * EDAC's ids can have gaps where the package ids have none, so match by order if possible.
	 */
	if (edac->socket_count == plan->socket_count)
		return &edac->sockets[socket];
	for (size_t i = 0; i < edac->socket_count; i++)
		if ((int)edac->sockets[i].id == plan->sockets[socket].id)
			return &edac->sockets[i];
	return NULL;
}

/* Whether the plan's sockets have a label for every DIMM in the firmware's table. */
static bool edac_is_complete(const struct edac *edac, const struct plan *plan,
			     const struct dimm_table *dimms)
{
	size_t labelled = 0, in_use = 0;

	for (size_t s = 0; s < plan->socket_count; s++)
		labelled += edac_find(edac, plan, s) ? edac_find(edac, plan, s)->dimms : 0;
	for (size_t i = 0; i < dimms->count; i++)
		in_use += dimm_is_in_use(&dimms->slots[i]);
	return labelled > 0 && labelled >= in_use;
}

/* How much of each socket's memory bus has DIMMs on it. SMBIOS has no field for this. */

/*
 * EDAC knows the channels, and the slots' labels may name them. Without either, we assume that the
 * DIMMs are spread over as many channels as possible. That can only overestimate the peak, which is
 * safer: a peak that is too low would cause false "near the limit" warnings.
 */

enum { CHANNEL_BITS = 64 };

struct population {
	unsigned bits;
	bool assumed;
};

enum sockets {
	SOCKETS_KNOWN,
	SOCKETS_ASSUMED, /* we had to guess which DIMM belongs to which socket */
	SOCKETS_UNKNOWN, /* only the sum over the sockets is meaningful */
};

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

static enum sockets place_slots(struct slot *slots, size_t count, size_t sockets)
{
	if (sockets < 2 || place_by_labels(slots, count, sockets, true) ||
	    place_by_labels(slots, count, sockets, false))
		return SOCKETS_KNOWN;
	if (place_by_order(slots, count, sockets))
		return SOCKETS_ASSUMED;
	place_evenly(slots, count, sockets);
	return SOCKETS_UNKNOWN;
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

static struct population assume(struct plan *plan, unsigned bits, const char *what)
{
	name_list_add_once(&plan->assumptions, what);
	return (struct population){ bits, true };
}

/* `edac` is NULL if it has nothing on this socket. */
static struct population populate(struct plan *plan, struct slots slots, bool use_labels,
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
		return (struct population){ memory.low_power_bits, false };
	/* A DIMM is 64 bits wide, whatever its record says of ECC or of DDR5's halves. */
	if (channels == 0 && memory.dimms <= 1)
		channels = memory.dimms;
	if (edac && edac->dimms >= memory.dimms)
		channels = (unsigned)edac->channels.count;
	else if (edac)
		spread = (unsigned)edac->channels.count + memory.dimms - edac->dimms;
	if ((channels > 0 || memory.dimms == 0) &&
	    (bus_bits == 0 || channels * CHANNEL_BITS <= bus_bits))
		return (struct population){ channels * CHANNEL_BITS, false };
	if (bus_bits == 0)
		return assume(plan, spread * CHANNEL_BITS, "each DIMM has a channel to itself");
	return assume(plan, MIN(spread * CHANNEL_BITS, bus_bits),
		      "the DIMMs are spread over as many channels as the CPU has");
}

/* The widest bus that the socket can have, judging by the CPU and by its PMUs; 0 if unknown. */
static unsigned socket_bus_bits(const struct plan *plan, const struct socket_plan *socket,
				unsigned bus_bits)
{
	unsigned by_pmus =
		plan->family ? plan->family->channel_bits * (unsigned)socket->channel_count : 0;

	return bus_bits && by_pmus ? MIN(bus_bits, by_pmus) : MAX(bus_bits, by_pmus);
}

static void mark_by_edac(struct plan *plan, const struct socket_plan *socket,
			 const struct edac_socket *listed, bool complete)
{
	unsigned per_controller = plan->family ? plan->family->channels_per_controller : 0;

	for (size_t i = 0; i < socket->channel_count && per_controller && listed; i++) {
		struct channel_plan *channel = &plan->channels[socket->first_channel + i];
		unsigned number = (unsigned)channel->number;
		const char *place =
			formatted("%u.%u", number / per_controller, number % per_controller);

		if (channel->number >= 0)
			channel->populated = name_list_has(&listed->channels, place) ? FLAG_TRUE :
					     complete				     ? FLAG_FALSE :
										       FLAG_UNKNOWN;
	}
}

/*
 * If the bus is fully populated, so is every channel, unless there are more counters than real
 * channels.
 */
static void mark_if_full(struct plan *plan, const struct socket_plan *socket, unsigned bus_bits)
{
	if (socket->bus_bits != socket_bus_bits(plan, socket, bus_bits) ||
	    socket->channel_count > socket->populated_channels)
		return;
	for (size_t i = 0; i < socket->channel_count; i++)
		plan->channels[socket->first_channel + i].populated = FLAG_TRUE;
}

static struct peak peak_of(unsigned bits, struct speed speed, const char *source, bool assumed)
{
	double rate = bits / 8.0 * speed.megatransfers * 1e6;

	return rate > 0 ? (struct peak){ rate, source, .assumed = assumed || speed.assumption } :
			  (struct peak){ 0 };
}

/* The machine has limits only if every socket has them. */
static void add_link_limits(struct plan *plan, struct cpu_traits cpu)
{
	size_t all = 0;
	bool each_has_them = cpu.die_link.read > 0;

	for (size_t s = 0; s < plan->socket_count && cpu.die_link.read > 0; s++) {
		size_t dies = dies_count_in(&plan->topology->caches, plan->sockets[s].id);

		dies = dies >= cpu.least_linked_dies ? dies : 0;
		plan->sockets[s].peak.most = mix_limits_times(cpu.die_link, (double)dies);
		each_has_them &= dies > 0;
		all += dies;
	}
	plan->peak.most = mix_limits_times(cpu.die_link, each_has_them ? (double)all : 0);
}

/* Sets each socket's peak, and returns their sum. Adds any guesses to the plan's assumptions. */
static struct population populate_sockets(struct plan *plan, const struct dimm_table *dimms,
					  const struct edac *edac, unsigned bus_bits,
					  struct speed speed)
{
	struct slot *slots = memory_zeroed(dimms->count, sizeof *slots);
	/* If EDAC accounts for every DIMM, the labels in SMBIOS are not needed. */
	bool by_edac = edac_is_complete(edac, plan, dimms), use_labels;
	struct population all = { 0 };
	enum sockets sockets;

	for (size_t i = 0; i < dimms->count; i++)
		slots[i] = (struct slot){ &dimms->slots[i], locator_parse(&dimms->slots[i]), 0 };
	sockets = by_edac ? SOCKETS_KNOWN : place_slots(slots, dimms->count, plan->socket_count);
	memory_sort(slots, dimms->count, sizeof *slots, by_socket);
	use_labels = labels_tell_channels_apart(slots, dimms->count);
	for (size_t s = 0, next = 0; s < plan->socket_count; s++) {
		struct socket_plan *socket = &plan->sockets[s];
		const struct edac_socket *listed = edac_find(edac, plan, s);
		struct slots own_slots = { slots + next, 0 };
		struct population own = { listed ? (unsigned)listed->channels.count * CHANNEL_BITS :
						   0,
					  false };

		for (; next < dimms->count && slots[next].socket == s; next++)
			own_slots.count++;
		if (!by_edac)
			own = populate(plan, own_slots, use_labels, listed,
				       socket_bus_bits(plan, socket, bus_bits));
		all.bits += own.bits;
		all.assumed |= own.assumed;
		mark_by_edac(plan, socket, listed, by_edac);
		if (sockets == SOCKETS_UNKNOWN)
			continue;
		own.assumed |= sockets == SOCKETS_ASSUMED;
		socket->bus_bits = own.bits;
		socket->peak = peak_of(own.bits, speed, dimms->source, own.assumed);
		if (!own.assumed && !dimm_table_is_low_power(dimms))
			socket->populated_channels = own.bits / CHANNEL_BITS;
		mark_if_full(plan, socket, bus_bits);
	}
	if (sockets == SOCKETS_ASSUMED)
		name_list_add(&plan->assumptions, "the firmware lists the slots socket by socket");
	free(slots);
	return all;
}

void peak_derive(struct plan *plan, const struct dimm_table *dimms, struct cpu_traits cpu)
{
	struct edac edac = edac_load(plan->root);
	struct speed speed = speed_find(dimms, cpu);
	struct population all = populate_sockets(plan, dimms, &edac, cpu.bus_bits, speed);

	plan->peak = peak_of(all.bits, speed, dimms->source, all.assumed);
	add_link_limits(plan, cpu);
	plan->megatransfers = speed.megatransfers;
	if (speed.assumption)
		name_list_add(&plan->assumptions, speed.assumption);
	if (!plan->peak.source)
		name_list_free(&plan->assumptions);
	edac_free(&edac);
}
