#include "machine/planner.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"

/* One PMU on one die: the kernel shares a PMU's name between sockets. */
struct box {
	struct group_plan group; /* with no counters yet */
	char instance[PMU_NAME_SIZE];
	size_t order;
};

struct boxes {
	struct box *items;
	size_t count;
	size_t pmu_count;
};

static int add_boxes(struct boxes *boxes, const struct pmu *pmu, const char *instance,
		     bool cpu_per_die, struct diag *diag)
{
	struct box box = { .group.cpu_per_die = cpu_per_die };
	struct sites sites = { 0 };
	int result = pmu_type(pmu, &box.group.type, diag) ?
			     -1 :
			     sites_find(&sites, pmu, cpu_per_die, diag);

	TEXT_SET(box.group.pmu, pmu->name);
	TEXT_SET(box.instance, instance);
	box.group.has_one_site = sites.count == 1;
	for (size_t i = 0; i < sites.count; i++) {
		box.group.site = sites.items[i];
		box.group.socket = sites.items[i].location.socket;
		box.order = boxes->count;
		*APPEND(boxes->items, boxes->count) = box;
	}
	boxes->pmu_count++;
	free(sites.items);
	return result;
}

static int by_place(const void *left, const void *right)
{
	const struct box *a = left, *b = right;

	if (a->group.socket != b->group.socket)
		return ORDER(a->group.socket, b->group.socket);
	if (a->group.site.location.die != b->group.site.location.die)
		return ORDER(a->group.site.location.die, b->group.site.location.die);
	return ORDER(a->order, b->order);
}

static bool matches(const char *pattern, const char *pmu)
{
	return pmu_name_matches(pattern, pmu, (char[PMU_NAME_SIZE]){ 0 });
}

/* The family's first pattern that any of the PMUs matches, or NULL. */
static const char *find_pattern(const struct family *family, const struct name_list *pmus)
{
	for (size_t p = 0; p < family->pmus.count; p++)
		for (size_t i = 0; i < pmus->count; i++)
			if (matches(family->pmus.items[p], pmus->names[i]))
				return family->pmus.items[p];
	return NULL;
}

/*
 * Such a PMU names a CPU of another socket if the firmware gives it no NUMA node, or if its own
 * CPUs are offline. The PMUs are then taken to be in the order of their sockets.
 */
static void spread_over_sockets(struct boxes *boxes, const struct plan *plan)
{
	bool any_shares = false, lacks_one = plan->topology->numa.has_offline_node;
	int *ids = NULL, socket = -1;
	struct cpu_list online;
	struct diag ignored;
	size_t count = 0;

	for (size_t i = 1; i < boxes->count; i++)
		for (size_t other = 0; other < i; other++)
			any_shares |=
				boxes->items[i].group.socket == boxes->items[other].group.socket;
	if (!any_shares || cpu_list_online(plan->root, &online, &ignored))
		return;
	while (socket < INT_MAX) {
		int before = socket;

		socket = socket_after(plan->root, &online, before);
		/* An offline CPU has no topology, so its socket gets the lowest id that is free. */
		if (lacks_one && socket > before + 1) {
			socket = before + 1;
			lacks_one = false;
		}
		if (socket < INT_MAX)
			*APPEND(ids, count) = socket;
	}
	for (size_t i = 0; i < boxes->count && count == boxes->count; i++)
		boxes->items[i].group.socket = ids[i];
	free(ids);
}

static int find_boxes(struct boxes *boxes, struct plan *plan, const struct name_list *pmus,
		      struct diag *diag)
{
	const char *pattern = find_pattern(plan->family, pmus);
	const struct patterns *by_socket = &plan->family->socket_pmus;

	for (size_t i = 0; i < pmus->count; i++) {
		char instance[PMU_NAME_SIZE];
		size_t before = boxes->count;

		if (!pmu_name_matches(pattern, pmus->names[i], instance))
			continue;
		if (add_boxes(boxes, &(struct pmu){ plan->root, pmus->names[i] }, instance,
			      plan->family->cpu_per_die, diag))
			return -1;
		if (boxes->count == before)
			plan_warn_of_offline_socket(plan);
	}
	if (boxes->count == 0)
		return FAIL(
			diag, PROBLEM_MALFORMED_SYSFS,
			"every %s has an empty cpumask. Bring its CPUs online:\n    sudo chcpu --enable CPUS",
			pattern);
	for (size_t i = 0; i < boxes->count; i++)
		for (size_t socket = 0; socket < by_socket->count; socket++)
			if (matches(by_socket->items[socket], boxes->items[i].group.pmu))
				boxes->items[i].group.socket = (int)socket;
	if (plan->family->pmu_per_socket)
		spread_over_sockets(boxes, plan);
	memory_sort(boxes->items, boxes->count, sizeof *boxes->items, by_place);
	return 0;
}

/* The event's alias on one PMU, with a '#' replaced by that PMU's instance; NULL if it has none. */
static const char *alias_on(const struct event_description *event, const char *instance)
{
	const char *mark = event->alias ? strchr(event->alias, '#') : NULL;

	return mark ? formatted("%.*s%s%s", (int)(mark - event->alias), event->alias, instance,
				mark + 1) :
		      event->alias;
}

static bool offers(const struct pmu *pmu, const char *instance,
		   const struct event_description *event)
{
	return event->terms || pmu_has_alias(pmu, alias_on(event, instance));
}

/* Why a PMU cannot count the family's bytes, beginning with the key to look at; NULL if it can. */
static const char *find_mismatch(const struct family *family, const struct pmu *pmu,
				 const char *instance)
{
	if (family->identifier && !pmu_has_identifier(pmu, family->identifier))
		return formatted("\"identifier\": the identifier of %s does not match \"%s\"",
				 pmu->name, family->identifier);
	for (size_t i = 0; i < family->event_count; i++)
		if (kind_counts_bytes(family->events[i].kind) &&
		    !offers(pmu, instance, &family->events[i]))
			return formatted("\"alias\": %s has no event \"%s\"", pmu->name,
					 alias_on(&family->events[i], instance));
	return NULL;
}

const char *family_mismatch(const struct family *family, const char *root,
			    const struct name_list *pmus)
{
	const char *pattern = find_pattern(family, pmus), *reason = "";
	char instance[PMU_NAME_SIZE];

	if (!pattern)
		return formatted("\"pmus\": nothing in " PMU_DIRECTORY " matches \"%s\"",
				 family->pmus.items[0]);
	/* If one PMU has the events then all must, or the total would silently lack a channel. */
	for (size_t i = 0; i < pmus->count && reason; i++)
		if (pmu_name_matches(pattern, pmus->names[i], instance))
			reason = find_mismatch(family, &(struct pmu){ root, pmus->names[i] },
					       instance);
	return reason;
}

static int encode_event(const struct plan *plan, const struct pmu *pmu, const char *instance,
			const struct event_description *event, struct counter_plan *counter,
			struct diag *diag)
{
	const char *alias = alias_on(event, instance);

	counter->kind = event->kind;
	counter->per_count = event->per_count;
	if (event->terms && !(alias && pmu_has_alias(pmu, alias))) {
		if (pmu_encode(pmu, event->terms, &counter->config, diag) == 0)
			return 0;
		diag_prefix(diag, "%s: \"terms\": ", plan->platform->file);
		return -1;
	}
	if (pmu_alias(pmu, alias, &counter->config, diag))
		return -1;
	if ((!kind_counts_bytes(event->kind) && event->kind != KIND_ENERGY) ||
	    plan->family->ignore_scale)
		return 0;
	return pmu_alias_scale(pmu, alias, plan->family->scale_is_factor, &counter->per_count,
			       diag);
}

/* The N of its PMU's name, or -1. */
static int number_of(const struct box *box)
{
	uint64_t number;

	return parse_unsigned(box->instance, INT_MAX, &number) ? (int)number : -1;
}

/*
 * Finds or adds the channel that an event of this box counts. The box's channels start at index
 * `first`.
 */
static size_t channel_for(struct plan *plan, size_t first, const struct box *box, bool name_die,
			  const struct event_description *event)
{
	const char *prefix = plan->family->channel_prefix ? plan->family->channel_prefix : "ch";
	const char *part = event->channel ? event->channel : "";
	struct channel_plan channel = { .number = number_of(box) };

	if (box->group.spare)
		return plan->channel_count - 1;
	TEXT_SET(channel.id,
		 formatted("%s%s%s%s%s",
			   name_die ? formatted("die%d.", box->group.site.location.die) : "",
			   prefix, box->instance, *box->instance && *part ? "." : "", part));
	for (size_t i = first; i < plan->channel_count; i++)
		if (strcmp(plan->channels[i].id, channel.id) == 0)
			return i;
	TEXT_SET(channel.pmu, box->group.pmu);
	return plan_add_channel(plan, box->group.socket, &channel);
}

static int plan_box(struct plan *plan, const struct box *box, bool name_die, bool detail,
		    struct diag *diag)
{
	const struct family *family = plan->family;
	const struct pmu pmu = { plan->root, box->group.pmu };
	size_t first_channel = plan->channel_count;

	for (unsigned number = 0; number < FAMILY_GROUP_LIMIT; number++) {
		struct group_plan group = box->group;

		for (size_t i = 0; i < family->event_count; i++) {
			const struct event_description *event = &family->events[i];
			struct counter_plan *counter = &group.counters[group.counter_count];

			if (event->group != number || (kind_is_detail(event->kind) && !detail) ||
			    (!kind_counts_bytes(event->kind) &&
			     !offers(&pmu, box->instance, event)))
				continue;
			if (encode_event(plan, &pmu, box->instance, event, counter, diag))
				return -1;
			if (event->subtract)
				counter->per_count = -counter->per_count;
			counter->channel = channel_for(plan, first_channel, box, name_die, event);
			group.counter_count++;
		}
		/*
		 * The detail groups take turns on the spare counters. Pinning keeps the kernel from
		 * rotating the bandwidth group out along with them.
		 */
		group.pinned = detail && family_has_detail(family) && group_counts_bytes(&group);
		/* There is one clock counter. Taking turns on it would make the kernel rotate
		 * everything. */
		group.pinned |= group.counters[0].kind == KIND_CLOCK;
		if (group.counter_count)
			*APPEND(plan->groups, plan->group_count) = group;
	}
	if (plan->channel_count > CHANNEL_LIMIT)
		return FAIL(diag, PROBLEM_FAILURE, "%s: more than %d channels, which is the limit",
			    plan->platform->file, CHANNEL_LIMIT);
	return 0;
}

static bool has_several_dies(const struct boxes *boxes)
{
	for (const struct box *box = boxes->items + 1; box < boxes->items + boxes->count; box++)
		if (box->group.socket == box[-1].group.socket &&
		    box->group.site.location.die != box[-1].group.site.location.die)
			return true;
	return false;
}

/*
 * True for a controller's last PMU, if all of its other PMUs precede it. On a kernel that omits the
 * spares, the number of PMUs is not a multiple of the number per controller.
 */
static bool is_spare(const struct family *family, const struct boxes *boxes, size_t index)
{
	unsigned each = family->channels_per_controller;
	int number = number_of(&boxes->items[index]);

	return family->spare_channel && boxes->pmu_count % each == 0 && index >= each - 1 &&
	       number > 0 && (unsigned)number % each == each - 1 &&
	       number_of(&boxes->items[index - (each - 1)]) == number - (int)(each - 1);
}

/* A 32-bit count of cache lines wraps in 4.6 s at 60 GB/s. */
static int64_t safe_gap_ns(unsigned width)
{
	return width <= 32 ? 2 * NS_PER_SECOND : 0;
}

int plan_family(struct plan *plan, const struct family *family, const struct name_list *pmus,
		bool detail, struct diag *diag)
{
	/* The kernel widens a counter, but looks only every 5 s: enough for up to 55 GB/s. */
	const struct group_limits limits = { family->width, 64, family->ceiling,
					     safe_gap_ns(family->width), 50e9 };
	struct boxes boxes = { 0 };
	bool name_die;
	int result;

	plan->family = family;
	result = find_boxes(&boxes, plan, pmus, diag);
	name_die = result == 0 && has_several_dies(&boxes);
	for (size_t i = 0; i < boxes.count && result == 0; i++) {
		boxes.items[i].group.limits = limits;
		boxes.items[i].group.spare = is_spare(family, &boxes, i);
		result = plan_box(plan, &boxes.items[i], name_die, detail, diag);
	}
	free(boxes.items);
	return result;
}

/* Adds the groups of a family that counts something other than DRAM, for whole sockets. */
static void plan_beside(struct plan *plan, const struct family *family,
			const struct name_list *pmus, const char *failure)
{
	struct plan own = { .root = plan->root,
			    .topology = plan->topology,
			    .platform = plan->platform };
	struct diag problem;

	if (family->pmus.count == 0 || family_mismatch(family, plan->root, pmus))
		return;
	if (plan_family(&own, family, pmus, false, &problem)) {
		plan_warn(plan, formatted("%s: %.*s", failure, (int)strcspn(problem.message, "\n"),
					  problem.message));
		own.group_count = 0;
	}
	for (struct group_plan *group = own.groups; group && group < own.groups + own.group_count;
	     group++) {
		group->is_hbm = family == &plan->platform->hbm;
		group->spare = false; /* it has no channel to stand in for */
		for (size_t i = 0; i < group->counter_count; i++)
			group->counters[i].channel = 0;
		if (plan_find_socket(plan, group->socket) < plan->socket_count)
			*APPEND(plan->groups, plan->group_count) = *group;
	}
	plan_free(&own);
}

void plan_extras(struct plan *plan, const struct name_list *pmus, bool detail)
{
	static const char *power = "power";
	static struct event_description energy = { KIND_ENERGY, "energy-ram",
						   .per_count = 0x1p-32 };
	static const struct family rapl = {
		{ &power, 1 }, .width = 64, .events = &energy, .event_count = 1
	};

	plan_beside(plan, &plan->platform->hbm, pmus, "This CPU's HBM is not counted");
	if (detail && plan->socket_count > 1)
		plan_beside(plan, &plan->platform->links, pmus,
			    "The links between sockets are not counted");
	if (pmu_has_alias(&(struct pmu){ plan->root, power }, energy.alias))
		plan_beside(plan, &rapl, pmus, "There are no DRAM watts");
}

void plan_mmio(struct plan *plan, const struct mmio_layout *layout)
{
	enum { CACHE_LINE = 64 };

	for (unsigned controller = 0; controller < layout->controllers; controller++) {
		struct channel_plan channel = { .id = "mc", .number = -1 };
		struct group_plan *group = APPEND(plan->groups, plan->group_count);
		size_t index;

		group->site.cpu = -1;
		group->limits =
			(struct group_limits){ layout->width, layout->width, DEFAULT_CEILING,
					       safe_gap_ns(layout->width), 0 };
		if (layout->controllers > 1)
			TEXT_SET(channel.id, formatted("mc%u", controller));
		index = plan_add_channel(plan, 0, &channel);
		for (size_t i = 0; i < layout->register_count; i++)
			group->counters[group->counter_count++] = (struct counter_plan){
				.kind = layout->registers[i].kind,
				.offset = layout->registers[i].offset + controller * layout->stride,
				.per_count = CACHE_LINE,
				.channel = index,
			};
	}
}
