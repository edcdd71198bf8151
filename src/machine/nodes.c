#include "machine/nodes.h"

#include <string.h>

#include "base/memory.h"
#include "base/rounding.h"
#include "model/limit.h"

/* The knee is capped, so that a noisy load at the peak still counts as near the limit. */
#define HIGHEST_KNEE 0.95

static const struct node_map *published_map(const struct machine *machine, int socket)
{
	const struct family *family = machine->plan.family;

	/* Use no map if a node is offline: a socket with three nodes would seem to have two. */
	for (size_t i = 0;
	     family && i < family->node_map_count && !machine->topology->numa.has_offline_node;
	     i++) {
		const struct node_map *map = &family->node_maps[i];

		if (map->nodes == numa_count_in(&machine->topology->numa, socket) &&
		    (map->model < 0 || map->model == machine->cpu.model))
			return map;
	}
	return NULL;
}

static int saved_node(const struct saved *saved, int socket, const struct channel_plan *channel)
{
	for (size_t i = 0; i < saved->channel_count; i++) {
		const struct saved_channel *known = &saved->channels[i];

		if (known->socket == socket && strcmp(known->id, channel->id) == 0 &&
		    strcmp(known->pmu, channel->pmu) == 0)
			return known->node;
	}
	return -1;
}

static bool is_in_socket(const struct numa *numa, int node, int socket)
{
	for (size_t i = 0; i < numa->count; i++)
		if (numa->nodes[i].id == node)
			return numa->nodes[i].socket == socket;
	return false;
}

/* False if the nodes were renumbered after the calibration. */
static bool saved_map_fits(const struct saved *saved, const struct numa *numa)
{
	for (size_t i = 0; i < saved->channel_count; i++)
		if (!is_in_socket(numa, saved->channels[i].node, saved->channels[i].socket))
			return false;
	return true;
}

/* Returns whether any of its channels has a node. */
static bool map_socket(struct machine *machine, const struct saved *saved,
		       const struct socket_plan *socket)
{
	struct channel_plan *channels = &machine->plan.channels[socket->first_channel];
	const struct node_map *map = published_map(machine, socket->id);
	bool fits = saved_map_fits(saved, &machine->topology->numa), is_saved = false;

	for (size_t i = 0; i < socket->channel_count; i++) {
		channels[i].node = fits ? saved_node(saved, socket->id, &channels[i]) : -1;
		is_saved |= channels[i].node >= 0;
	}
	for (size_t i = 0; i < socket->channel_count && map && !is_saved; i++)
		if (channels[i].number >= 0)
			channels[i].node =
				numa_nth(&machine->topology->numa, socket->id,
					 map->ranks[(size_t)channels[i].number % map->length])
					->id;
	return is_saved || map;
}

static void add_nodes(struct machine *machine, const struct socket_plan *socket)
{
	struct plan *plan = &machine->plan;
	const struct numa_node *node;

	for (size_t rank = 0; (node = numa_nth(&machine->topology->numa, socket->id, rank));
	     rank++) {
		bool has_channel = false;

		for (size_t i = 0; i < socket->channel_count; i++)
			has_channel |= plan->channels[socket->first_channel + i].node == node->id;
		if (has_channel)
			*APPEND(plan->nodes, plan->node_count) =
				(struct node_plan){ node->id, .socket = socket->id };
	}
}

void nodes_map(struct machine *machine, const struct saved *saved)
{
	struct plan *plan = &machine->plan;

	for (size_t s = 0; s < plan->socket_count && !plan->is_estimate; s++) {
		if (numa_count_in(&machine->topology->numa, plan->sockets[s].id) < 2)
			continue;
		if (map_socket(machine, saved, &plan->sockets[s]))
			add_nodes(machine, &plan->sockets[s]);
		else if (!machine->request.is_calibrating && !saved->shares_channels)
			plan_warn(plan,
				  machine->request.detail ?
					  "Traffic by NUMA node is unknown. To show nodes: "
					  "sudo imctop --calibrate --detail --save" :
					  "Traffic by NUMA node is unknown. To show nodes: "
					  "sudo imctop --calibrate --save",
				  false);
	}
}

/*
 * The knee and the limits of each mix are measured for the whole machine. We assume that they lie
 * at the same share of each socket's and node's peak.
 */
static void take_peak(struct peak *peak, double bytes_per_second, const struct saved *saved)
{
	double knee = to_millionths(saved->map.knee_rate / saved->bytes_per_second);
	struct mix_limits most =
		mix_limits_times(saved->map.most, bytes_per_second / saved->bytes_per_second);

	/* Where writing was not measured, what is known of the dies' links still holds. */
	if (!(most.write > 0))
		most = (struct mix_limits){ .write = peak->most.write };
	if (bytes_per_second > 0)
		*peak = (struct peak){ bytes_per_second, CALIBRATED, false,
				       knee > 0 ? fmin(fmax(knee, BUSY_UTILIZATION), HIGHEST_KNEE) :
						  0,
				       most };
}

void nodes_take_peaks(struct plan *plan, const struct saved *saved)
{
	if (saved->bytes_per_second == 0)
		return;
	take_peak(&plan->peak, saved->bytes_per_second, saved);
	for (size_t s = 0; s < plan->socket_count; s++)
		take_peak(&plan->sockets[s].peak,
			  plan->socket_count == 1 ?
				  saved->bytes_per_second :
				  saved_peak_of(&saved->sockets, plan->sockets[s].id),
			  saved);
	for (size_t n = 0; n < plan->node_count; n++)
		take_peak(&plan->nodes[n].peak, saved_peak_of(&saved->nodes, plan->nodes[n].id),
			  saved);
	name_list_free(&plan->assumptions);
}
