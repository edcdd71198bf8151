#include "machine/plan.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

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

void plan_warn(struct plan *plan, const char *text, bool partial)
{
	name_list_add_once(&plan->warnings, text);
	plan->partial |= partial;
}

/* Such a socket is in no cpumask, although its memory is still in use. */
void plan_warn_of_offline_socket(struct plan *plan)
{
	plan_warn(plan,
		  "All CPUs of a NUMA node are offline. A socket with no online CPU is left out "
		  "of the totals: bring one online, then restart imctop.",
		  true);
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
