#include "machine/plan.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json_write.h"
#include "base/memory.h"

static void put_rate(struct buffer *out, const char *key, double rate)
{
	json_put_number(out, key, rate > 0 ? round(rate) : NAN);
}

static void put_paths(const struct memory_map *map, struct buffer *out)
{
	json_open(out, "matrix", "[");
	for (size_t i = 0; i < map->path_count; i++) {
		const struct node_path *path = &map->paths[i];

		json_open(out, NULL, "{");
		json_put_count(out, "from", path->from);
		json_put_count(out, "to", path->to);
		put_rate(out, "bytes_per_second", path->rate);
		json_put_number(out, "latency_seconds",
				to_tenths_of_nanoseconds(path->latency_seconds));
		json_put_boolean(out, "measured", true);
		json_close(out, "}");
	}
	json_close(out, "]");
}

void mix_limits_write(const struct mix_limits *most, struct buffer *out)
{
	if (most->read > 0)
		put_rate(out, "read_limit_bytes_per_second", most->read);
	if (most->write > 0)
		put_rate(out, "write_limit_bytes_per_second", most->write);
	if (most->copy > 0)
		put_rate(out, "copy_limit_bytes_per_second", most->copy);
}

void rates_add(struct rates *rates, int id, double rate)
{
	*APPEND(rates->items, rates->count) = (struct part_rate){ id, rate };
}

double rates_find(const struct rates *rates, int id)
{
	for (size_t i = 0; i < rates->count; i++)
		if (rates->items[i].id == id)
			return rates->items[i].rate;
	return 0;
}

void rates_write(const struct rates *rates, const char *key, struct buffer *out)
{
	json_open(out, key, "[");
	for (size_t i = 0; i < rates->count; i++) {
		json_open(out, NULL, "{");
		json_put_count(out, "id", rates->items[i].id);
		put_rate(out, "bytes_per_second", rates->items[i].rate);
		json_put_boolean(out, "measured", true);
		json_close(out, "}");
	}
	json_close(out, "]");
}

void memory_map_write(const struct memory_map *map, struct buffer *out)
{
	mix_limits_write(&map->most, out);
	put_rate(out, "core_bytes_per_second", map->core_rate);
	rates_write(&map->kinds, "core_kinds", out);
	rates_write(&map->dies, "dies", out);
	json_open(out, "scaling", "[");
	for (size_t i = 0; i < map->scaling_count; i++) {
		json_open(out, NULL, "{");
		json_put_count(out, "threads", map->scaling[i].threads);
		put_rate(out, "bytes_per_second", map->scaling[i].rate);
		json_close(out, "}");
	}
	json_close(out, "]");
	json_put_count(out, "enough_threads", map->enough_threads ? map->enough_threads : -1);
	put_paths(map, out);
	put_rate(out, "knee_bytes_per_second", map->knee_rate);
}

static double read_rate(const struct node *object, const char *key)
{
	return node_number(node_member(object, key), 1, 1e15, 0);
}

static void read_part(const struct node *node, void *rates)
{
	rates_add(rates, (int)node_integer(node_required(node, "id"), 0, INT_MAX, 0),
		  read_rate(node, "bytes_per_second"));
}

void rates_read(struct rates *rates, const struct node *object, const char *key)
{
	struct node array = node_member(object, key);

	if (!node_is_empty_array(&array))
		node_each(array, read_part, rates);
}

/* Skips the scaling and the matrix. They are saved only for users; no verdict needs them. */
void memory_map_read(struct memory_map *map, const struct node *object)
{
	map->most = (struct mix_limits){ read_rate(object, "read_limit_bytes_per_second"),
					 read_rate(object, "write_limit_bytes_per_second"),
					 read_rate(object, "copy_limit_bytes_per_second") };
	map->core_rate = read_rate(object, "core_bytes_per_second");
	map->knee_rate = read_rate(object, "knee_bytes_per_second");
	rates_read(&map->kinds, object, "core_kinds");
	rates_read(&map->dies, object, "dies");
}

void memory_map_free(struct memory_map *map)
{
	free(map->kinds.items);
	free(map->dies.items);
	free(map->scaling);
	free(map->paths);
	*map = (struct memory_map){ 0 };
}

static uint64_t hash_more(uint64_t hash, const char *text)
{
	const char *both = formatted("%" PRIx64 " %s", hash, text);

	return hash_text(both);
}

const char *counters_id(const struct platform *platform, const struct family *family)
{
	uint64_t hash = 0;

	for (size_t i = 0; !family && i < platform->mmio.register_count; i++)
		hash = hash_more(hash, formatted("%d %" PRIu32, platform->mmio.registers[i].kind,
						 platform->mmio.registers[i].offset));
	for (size_t i = 0; family && i < family->event_count; i++) {
		const struct event_description *event = &family->events[i];

		hash = hash_more(hash,
				 formatted("%d %s %s %d %lld", event->kind,
					   text_or(event->alias, ""), text_or(event->terms, ""),
					   event->subtract, llround(event->per_count * 1e6)));
	}
	return formatted("%s %016" PRIx64, family ? family->pmus.items[0] : "mmio", hash);
}

const char *core_event_id(const struct platform *platform)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < platform->task_event_count; i++)
		hash = hash_more(hash, platform->task_events[i].terms);
	return formatted("cores %016" PRIx64, hash);
}

void findings_note(struct findings *findings, const char *id, enum flag outcome,
		   const char *refutation)
{
	name_list_add_once(&findings->checked, id);
	if (outcome == FLAG_TRUE)
		name_list_add_once(&findings->verified, id);
	if (outcome == FLAG_FALSE) {
		name_list_add(&findings->refuted, id);
		name_list_add(&findings->refutations, refutation);
	}
}

const char *findings_refutation(const struct findings *findings, const char *id)
{
	for (size_t i = 0; findings && i < findings->refuted.count; i++)
		if (strcmp(findings->refuted.names[i], id) == 0)
			return findings->refutations.names[i];
	return NULL;
}

void findings_free(struct findings *findings)
{
	name_list_free(&findings->checked);
	name_list_free(&findings->verified);
	name_list_free(&findings->refuted);
	name_list_free(&findings->refutations);
}

#define ESTIMATE_CEILING 0x1p44 /* counts per second, of a whole socket */

size_t plan_add_channel(struct plan *plan, int socket, const struct channel_plan *channel)
{
	if (plan_find_socket(plan, socket) == plan->socket_count)
		*APPEND(plan->sockets, plan->socket_count) =
			(struct socket_plan){ .id = socket, .first_channel = plan->channel_count };
	plan->sockets[plan->socket_count - 1].channel_count++;
	*APPEND(plan->channels, plan->channel_count) = *channel;
	plan->channels[plan->channel_count - 1].node = -1;
	return plan->channel_count - 1;
}

struct group_plan *plan_add_estimate(struct plan *plan, int socket, const char *pmu)
{
	struct channel_plan channel = { .id = "all", .number = -1 };
	struct group_plan *group = APPEND(plan->groups, plan->group_count);

	TEXT_SET(channel.pmu, pmu);
	if (plan_find_socket(plan, socket) == plan->socket_count)
		plan_add_channel(plan, socket, &channel);
	*group = (struct group_plan){ .site.cpu = -1,
				      .socket = socket,
				      .limits = { 64, 64, ESTIMATE_CEILING, 0, 0 } };
	TEXT_SET(group->pmu, pmu);
	plan->is_estimate = true;
	return group;
}

void plan_warn(struct plan *plan, const char *text)
{
	name_list_add_once(&plan->warnings, text);
}

/* Such a socket is in no cpumask, although its memory is still in use. */
void plan_warn_of_offline_socket(struct plan *plan)
{
	plan_warn(plan,
		  "All CPUs of a NUMA node are offline. A socket with no online CPU is left out "
		  "of the totals: bring one online, then restart imctop.");
	plan->partial = true;
}

const char *plan_unconfirmed(const struct plan *plan)
{
	return plan->is_verified ? NULL : plan->unconfirmed.text;
}

void plan_list_doubts(const struct plan *plan, struct name_list *doubts)
{
	for (size_t i = 0; i < plan->warnings.count; i++)
		name_list_add(doubts, plan->warnings.names[i]);
	if (plan_unconfirmed(plan))
		name_list_add(doubts, formatted(UNCONFIRMED, plan_unconfirmed(plan)));
}

const char *plan_cause_of_stillness(const struct plan *plan)
{
	if (plan->is_estimate)
		return "a hypervisor can offer events that never count";
	return text_or(plan->family ? plan->family->when_still : NULL,
		       "the firmware or another tool may have turned them off");
}

size_t plan_find_socket(const struct plan *plan, int id)
{
	size_t i = 0;

	while (i < plan->socket_count && plan->sockets[i].id != id)
		i++;
	return i;
}

void plan_drop_kind(struct plan *plan, enum counter_kind kind)
{
	size_t groups_kept = 0;

	for (size_t g = 0; g < plan->group_count; g++) {
		struct group_plan *group = &plan->groups[g];
		size_t kept = 0;

		for (size_t c = 0; c < group->counter_count; c++)
			if (group->counters[c].kind != kind)
				group->counters[kept++] = group->counters[c];
		group->counter_count = kept;
		if (kept)
			plan->groups[groups_kept++] = *group;
	}
	plan->group_count = groups_kept;
}

bool plan_counts_hbm(const struct plan *plan)
{
	for (size_t g = 0; g < plan->group_count; g++)
		if (plan->groups[g].is_hbm)
			return true;
	return false;
}

bool plan_counts_kind(const struct plan *plan, enum counter_kind kind)
{
	for (size_t g = 0; g < plan->group_count; g++)
		for (size_t c = 0; c < plan->groups[g].counter_count; c++)
			if (plan->groups[g].counters[c].kind == kind)
				return true;
	return false;
}

void plan_free(struct plan *plan)
{
	memory_map_free(&plan->map);
	free(plan->sockets);
	free(plan->channels);
	free(plan->nodes);
	free(plan->groups);
	name_list_free(&plan->warnings);
	name_list_free(&plan->assumptions);
	*plan = (struct plan){ 0 };
}
