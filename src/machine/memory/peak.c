#include "machine/memory/peak.h"

#include <stdlib.h>

#include "machine/memory/population.h"
#include "machine/memory/speed.h"
#include "machine/topology.h"

static void mark_by_edac(struct plan *plan, size_t index, const struct edac *edac, bool complete)
{
	const struct socket_plan *socket = &plan->sockets[index];
	const struct edac_socket *listed = edac_find(edac, plan, index);
	unsigned per_controller = plan->family ? plan->family->channels_per_controller : 0;

	for (size_t i = 0; i < socket->channel_count && per_controller && listed; i++) {
		struct channel_plan *channel = &plan->channels[socket->first_channel + i];
		unsigned number = (unsigned)channel->number;
		struct edac_channel place = { listed->id, number / per_controller,
					      number % per_controller };

		if (channel->number >= 0)
			channel->populated = edac_has(edac, place) ? FLAG_TRUE :
					     complete		   ? FLAG_FALSE :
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

void peak_derive(struct plan *plan, const struct dimm_table *dimms, const struct edac *edac,
		 struct cpu_traits cpu)
{
	struct population population = population_find(plan, dimms, edac, cpu.bus_bits);
	struct speed speed = speed_find(dimms, cpu);
	struct socket_population all = { 0 };

	for (size_t s = 0; s < plan->socket_count; s++) {
		struct socket_plan *socket = &plan->sockets[s];
		struct socket_population own = population.sockets[s];
		bool assumed = own.assumed || population.sockets_assumed;

		all.bits += own.bits;
		all.assumed |= own.assumed;
		mark_by_edac(plan, s, edac, edac_is_complete(edac, plan, dimms));
		if (!population.by_socket)
			continue;
		socket->bus_bits = own.bits;
		socket->peak = peak_of(own.bits, speed, dimms->source, assumed);
		if (!assumed && !dimm_table_is_low_power(dimms))
			socket->populated_channels = own.bits / CHANNEL_BITS;
		mark_if_full(plan, socket, cpu.bus_bits);
	}
	plan->peak = peak_of(all.bits, speed, dimms->source, all.assumed);
	add_link_limits(plan, cpu);
	plan->megatransfers = speed.megatransfers;
	if (speed.assumption)
		name_list_add(&plan->assumptions, speed.assumption);
	if (!plan->peak.source)
		name_list_free(&plan->assumptions);
	free(population.sockets);
}
