#include "machine/planner.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"

/* One PMU on one die: the kernel shares a PMU's name between sockets. */
struct box {
	const char *pmu;
	char instance[PMU_NAME_SIZE];
	uint32_t type;
	int cpu;
	struct cpu_place place;
	size_t order;
};

struct boxes {
	struct box *items;
	size_t count;
};

static int add_boxes(struct boxes *boxes, const struct pmu *pmu, const char *instance,
		     struct diag *diag)
{
	size_t first = boxes->count;
	struct cpu_list cpus;
	struct box box = { .pmu = pmu->name };
	struct cpu_place previous = { -1, -1 };
	bool alone;

	if (pmu_type(pmu, &box.type, diag) || pmu_cpus(pmu, "cpumask", &cpus, diag))
		return -1;
	TEXT_SET(box.instance, instance);
	alone = cpu_list_next(&cpus, cpu_list_next(&cpus, -1)) < 0;
	FOR_EACH_CPU(cpu, &cpus) {
		box.cpu = cpu;
		box.order = boxes->count;
		if (cpu_locate(pmu->root, cpu, alone, &box.place, diag))
			return -1;
		/* A run of one die's CPUs all read the same counters, which would multiply the
		 * total. */
		if (cpu > 0 && cpu_list_has(&cpus, cpu - 1) && cpu_same_place(previous, box.place))
			continue;
		previous = box.place;
		/* CPUs that the driver lists apart are on different dies, whatever the topology
		 * says. */
		for (size_t i = first; i < boxes->count; i++)
			box.place.die += cpu_same_place(boxes->items[i].place, box.place);
		*APPEND(boxes->items, boxes->count) = box;
	}
	return 0;
}

static int by_place(const void *left, const void *right)
{
	const struct box *a = left, *b = right;

	if (a->place.socket != b->place.socket)
		return ORDER(a->place.socket, b->place.socket);
	if (a->place.die != b->place.die)
		return ORDER(a->place.die, b->place.die);
	return ORDER(a->order, b->order);
}

static int find_boxes(struct boxes *boxes, const char *root, const struct family *family,
		      const struct name_list *pmus, struct diag *diag)
{
	for (size_t p = 0; p < family->pmu_count && boxes->count == 0; p++) {
		for (size_t i = 0; i < pmus->count; i++) {
			struct pmu pmu = { root, pmus->names[i] };
			char instance[PMU_NAME_SIZE];

			if (pmu_name_matches(family->pmus[p], pmu.name, instance) &&
			    add_boxes(boxes, &pmu, instance, diag))
				return -1;
		}
	}
	memory_sort(boxes->items, boxes->count, sizeof *boxes->items, by_place);
	return 0;
}

static bool offers(const struct pmu *pmu, const struct event_description *event)
{
	return event->terms || pmu_has_alias(pmu, event->alias);
}

/* NULL if there is none. */
static const char *missing_alias(const char *root, const struct family *family, const char *pmu)
{
	for (size_t i = 0; i < family->event_count; i++)
		if (kind_counts_bytes(family->events[i].kind) &&
		    !offers(&(struct pmu){ root, pmu }, &family->events[i]))
			return family->events[i].alias;
	return NULL;
}

static int encode_event(const struct plan *plan, const struct pmu *pmu,
			const struct event_description *event, struct counter_plan *counter,
			struct diag *diag)
{
	counter->kind = event->kind;
	counter->worth = event->worth;
	if (event->terms && !(event->alias && pmu_has_alias(pmu, event->alias))) {
		if (pmu_encode(pmu, event->terms, &counter->config, diag) == 0)
			return 0;
		diag_prefix(diag, "%s: \"terms\": ", plan->platform->file);
		return -1;
	}
	if (pmu_alias(pmu, event->alias, &counter->config, diag))
		return -1;
	if (!kind_counts_bytes(event->kind) || plan->family->ignore_scale)
		return 0;
	return pmu_alias_worth(pmu, event->alias, &counter->worth, diag);
}

/* Finds or adds the channel that an event of this box counts; the box's start at `first`. */
static size_t channel_for(struct plan *plan, size_t first, const struct box *box, bool name_die,
			  const struct event_description *event)
{
	const char *prefix = plan->family->channel_prefix ? plan->family->channel_prefix : "ch";
	const char *part = event->channel ? event->channel : "";
	struct channel_plan channel = { 0 };
	uint64_t number;

	TEXT_FORMAT(channel.id, "%s%s%s%s%s", name_die ? FORMATTED("die%d.", box->place.die) : "",
		    prefix, box->instance, *box->instance && *part ? "." : "", part);
	for (size_t i = first; i < plan->channel_count; i++)
		if (strcmp(plan->channels[i].id, channel.id) == 0)
			return i;
	TEXT_SET(channel.pmu, box->pmu);
	channel.number = parse_unsigned(box->instance, INT_MAX, &number) ? (int)number : -1;
	return plan_add_channel(plan, box->place.socket, &channel);
}

static struct group_plan group_on(const struct box *box)
{
	struct group_plan group = { .type = box->type, .cpu = box->cpu, .place = box->place };

	TEXT_SET(group.pmu, box->pmu);
	return group;
}

static int plan_box(struct plan *plan, const struct box *box, bool name_die, bool detail,
		    struct diag *diag)
{
	const struct family *family = plan->family;
	const struct pmu pmu = { plan->root, box->pmu };
	size_t first_channel = plan->channel_count;

	for (unsigned number = 0; number < FAMILY_GROUP_LIMIT; number++) {
		struct group_plan group = group_on(box);

		for (size_t i = 0; i < family->event_count; i++) {
			const struct event_description *event = &family->events[i];
			struct counter_plan *counter = &group.counters[group.counter_count];

			if (event->group != number || (kind_is_detail(event->kind) && !detail) ||
			    (!kind_counts_bytes(event->kind) && !offers(&pmu, event)))
				continue;
			if (encode_event(plan, &pmu, event, counter, diag))
				return -1;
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
	for (size_t i = 1; i < boxes->count; i++)
		if (boxes->items[i].place.socket == boxes->items[i - 1].place.socket &&
		    boxes->items[i].place.die != boxes->items[i - 1].place.die)
			return true;
	return false;
}

static bool caveat_applies(const struct caveat *caveat, const char *root)
{
	struct sysfs_file release;

	if (caveat->unless_pmu && sysfs_exists("%s" PMU_DIRECTORY "/%s", root, caveat->unless_pmu))
		return false;
	if (!caveat->kernel)
		return true;
	sysfs_read(&release, "%s/proc/sys/kernel/osrelease", root);
	release.text[strspn(release.text, "0123456789.")] = '\0';
	return fnmatch(caveat->kernel, release.text, FNM_EXTMATCH) == 0;
}

static int plan_boxes(struct plan *plan, const struct family *family, const struct boxes *boxes,
		      bool detail, struct diag *diag)
{
	bool present = false, name_die = has_several_dies(boxes);

	/* If one PMU has the events then all must, or the total would silently lack a channel. */
	for (size_t i = 0; i < boxes->count && !present; i++)
		present = !missing_alias(plan->root, family, boxes->items[i].pmu);
	if (!present)
		return 0;
	plan->family = family;
	plan->width = family->width;
	plan->ceiling = family->ceiling;
	for (size_t i = 0; i < boxes->count; i++)
		if (plan_box(plan, &boxes->items[i], name_die, detail, diag))
			return -1;
	for (size_t i = 0; i < family->caveat_count; i++)
		if (caveat_applies(&family->caveats[i], plan->root))
			plan_warn(plan, family->caveats[i].text, family->caveats[i].partial);
	return 1;
}

int plan_family(struct plan *plan, const struct family *family, const struct name_list *pmus,
		bool detail, struct diag *diag)
{
	struct boxes boxes = { 0 };
	int result = find_boxes(&boxes, plan->root, family, pmus, diag);

	if (result == 0)
		result = plan_boxes(plan, family, &boxes, detail, diag);
	free(boxes.items);
	return result;
}

void plan_energy(struct plan *plan)
{
	static const char alias[] = "energy-ram";
	const struct pmu pmu = { plan->root, "power" };
	struct counter_plan counter = { .kind = KIND_ENERGY, .worth = 0x1p-32 };
	struct boxes boxes = { 0 };
	struct diag ignored;

	if (!pmu_has_alias(&pmu, alias))
		return;
	if (pmu_alias(&pmu, alias, &counter.config, &ignored) ||
	    pmu_alias_worth(&pmu, alias, &counter.worth, &ignored) ||
	    add_boxes(&boxes, &pmu, "", &ignored)) {
		plan_warn(plan, "The power PMU's files cannot be read, so there are no DRAM watts.",
			  false);
		boxes.count = 0;
	}
	for (size_t i = 0; i < boxes.count; i++) {
		struct group_plan group = group_on(&boxes.items[i]);

		group.counters[group.counter_count++] = counter;
		if (plan_find_socket(plan, group.place.socket) < plan->socket_count)
			*APPEND(plan->groups, plan->group_count) = group;
	}
	free(boxes.items);
}

void plan_mmio(struct plan *plan, const struct mmio_layout *layout)
{
	enum { CACHE_LINE = 64 };

	plan->source = SOURCE_MMIO;
	plan->width = layout->width;
	plan->ceiling = DEFAULT_CEILING;
	for (unsigned controller = 0; controller < layout->controllers; controller++) {
		struct channel_plan channel = { .id = "mc", .number = -1 };
		struct group_plan *group = APPEND(plan->groups, plan->group_count);
		size_t index;

		if (layout->controllers > 1)
			TEXT_FORMAT(channel.id, "mc%u", controller);
		index = plan_add_channel(plan, 0, &channel);
		for (size_t i = 0; i < layout->register_count; i++)
			group->counters[group->counter_count++] = (struct counter_plan){
				.kind = layout->registers[i].kind,
				.offset = layout->registers[i].offset + controller * layout->stride,
				.worth = CACHE_LINE,
				.channel = index,
			};
	}
}

bool family_has_detail(const struct family *family)
{
	for (size_t i = 0; i < family->event_count; i++)
		if (kind_is_detail(family->events[i].kind))
			return true;
	return false;
}

void family_explain_misfit(const struct family *family, const char *root,
			   const struct name_list *pmus, char *text, size_t size)
{
	text_format(text, size, "\"pmus\": nothing in " PMU_DIRECTORY " matches \"%s\"",
		    family->pmus[0]);
	for (size_t p = 0; p < family->pmu_count; p++)
		for (size_t i = 0; i < pmus->count; i++)
			if (pmu_name_matches(family->pmus[p], pmus->names[i],
					     (char[PMU_NAME_SIZE]){ 0 }) &&
			    missing_alias(root, family, pmus->names[i]))
				text_format(text, size, "\"alias\": %s has no event \"%s\"",
					    pmus->names[i],
					    missing_alias(root, family, pmus->names[i]));
}
