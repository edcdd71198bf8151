#include "machine/platform/family.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { CHANNEL_LENGTH = 12 };

const char *const counter_kind_names[KIND_COUNT] = {
	"read",	     "write",	"total",     "cores",	 "graphics", "io",     "clock",
	"occupancy", "inserts", "activates", "accesses", "link",     "energy",
};

enum counter_kind counter_kind_read(struct node node, enum counter_kind last)
{
	const char *name = node_text(node, NAME_LENGTH);
	const char *known = "";

	for (enum counter_kind kind = 0; kind <= last; kind++)
		if (name && strcmp(name, counter_kind_names[kind]) == 0)
			return kind;
	for (enum counter_kind kind = 0; kind <= last; kind++)
		known = formatted("%s%s%s", known, kind ? ", " : "", counter_kind_names[kind]);
	node_reject(&node, "must be one of %s", known);
	return KIND_READ;
}

struct unconfirmed unconfirmed_read(const struct node *object)
{
	const struct node node = node_member(object, "unconfirmed");
	uint64_t first = 0, last = UINT8_MAX;

	if (!node_is_object(&node))
		return (struct unconfirmed){ node_text(node, SENTENCE_LENGTH),
					     .last_model = UINT8_MAX };
	node_expect_keys(&node, "text, models, least_nodes, behind_cache");
	node_range(node_member(&node, "models"), UINT8_MAX, &first, &last);
	return (struct unconfirmed){ node_text(node_required(&node, "text"), SENTENCE_LENGTH),
				     (uint8_t)first, (uint8_t)last,
				     (size_t)node_integer(node_member(&node, "least_nodes"), 1,
							  NODE_MAP_LIMIT, 0),
				     node_boolean(node_member(&node, "behind_cache")) };
}

static void check_against_earlier(const struct node *node, const struct family *family)
{
	const struct event_description *event = &family->events[family->event_count - 1];
	size_t in_group = 1;
	bool has_minuend = false;

	for (const struct event_description *other = family->events; other < event; other++) {
		in_group += other->group == event->group;
		if (!kind_counts_bytes(event->kind))
			continue;
		if (other->group == event->group && !kind_counts_bytes(other->kind))
			node_reject(node, "events that count bytes must come first in their group");
		if (other->kind != event->kind || !text_equals(other->channel, event->channel))
			continue;
		has_minuend |= other->group == event->group;
		if (text_equals(other->alias, event->alias) &&
		    text_equals(other->terms, event->terms))
			node_reject(node,
				    "repeats an earlier event, which would count its bytes twice");
	}
	if (event->subtract && !has_minuend)
		node_reject(
			node,
			"\"subtract\" needs an earlier event that counts bytes, of the same kind, "
			"channel and group");
	if (in_group > GROUP_EVENT_LIMIT)
		node_reject(node, "a group holds at most %d events; use \"group\"",
			    GROUP_EVENT_LIMIT);
}

static void read_event(const struct node *node, void *into)
{
	struct family *family = into;
	struct event_description *event = APPEND(family->events, family->event_count);

	node_expect_keys(node, "kind, alias, terms, bytes_per_count, subtract, clocks_per_count, "
			       "channel, group");
	event->kind = counter_kind_read(node_required(node, "kind"), KIND_ACCESSES);
	event->alias = node_text(node_member(node, "alias"), NAME_LENGTH);
	event->terms = node_text(node_member(node, "terms"), TERMS_LENGTH);
	event->channel = node_text(node_member(node, "channel"), CHANNEL_LENGTH);
	event->group =
		(unsigned)node_integer(node_member(node, "group"), 0, FAMILY_GROUP_LIMIT - 1, 0);
	if (kind_counts_bytes(event->kind))
		event->per_count =
			node_number(node_required(node, "bytes_per_count"), 1e-3, 0x1p20, 1);
	else
		event->per_count = node_number(node_member(node, "clocks_per_count"), 1e-3, 1e3, 1);
	event->subtract = node_boolean(node_member(node, "subtract"));
	if (!event->alias && !event->terms)
		node_reject(node, "needs \"alias\" or \"terms\"");
	if (event->alias && strchr(event->alias, '/'))
		node_reject(node, "\"alias\" must be one name from the PMU's events directory");
	check_against_earlier(node, family);
}

bool kinds_count_everything_once(unsigned kinds)
{
	unsigned bytes = kinds & (1U << KIND_READ | 1U << KIND_WRITE | 1U << KIND_TOTAL);

	return bytes == (1U << KIND_READ | 1U << KIND_WRITE) || bytes == 1U << KIND_TOTAL;
}

static void check_channels(const struct node *events, const struct family *family)
{
	for (size_t i = 0; i < family->event_count && !events->document->failed; i++) {
		unsigned kinds = 0;

		for (size_t j = 0; j < family->event_count; j++)
			if (text_equals(family->events[i].channel, family->events[j].channel))
				kinds |= 1U << family->events[j].kind;
		if (!kinds_count_everything_once(kinds))
			node_reject(events,
				    "each channel needs events of kind \"read\" and \"write\", "
				    "or else of kind \"total\", but not both");
	}
}

static void read_pattern(const struct node *node, void *into)
{
	struct patterns *patterns = into;
	const char *pattern = node_text(*node, NAME_LENGTH);

	*APPEND(patterns->items, patterns->count) = pattern;
}

static void read_caveat(const struct node *node, void *into)
{
	struct family *family = into;
	struct caveat *caveat = APPEND(family->caveats, family->caveat_count);

	node_expect_keys(node, "text, kernel, if_pmu, unless_pmu, partial");
	caveat->text = node_text(node_required(node, "text"), SENTENCE_LENGTH);
	caveat->kernel = node_text(node_member(node, "kernel"), SENTENCE_LENGTH);
	caveat->partial = node_boolean(node_member(node, "partial"));
	caveat->if_pmu = node_text(node_member(node, "if_pmu"), NAME_LENGTH);
	caveat->unless_pmu = node_text(node_member(node, "unless_pmu"), NAME_LENGTH);
}

static void read_node_map(const struct node *node, void *into)
{
	struct family *family = into;
	struct node_map *map = APPEND(family->node_maps, family->node_map_count);
	struct node model = node_member(node, "model"), order = node_required(node, "order");

	node_expect_keys(node, "model, order");
	map->model = model.value ? (int)node_integer(model, 0, UINT8_MAX, 0) : -1;
	if (node_length(&order) > NODE_MAP_LIMIT)
		node_reject(&order, "holds at most %d numbers", NODE_MAP_LIMIT);
	for (; map->length < node_length(&order) && map->length < NODE_MAP_LIMIT; map->length++) {
		uint8_t rank = (uint8_t)node_integer(node_element(&order, map->length), 0,
						     NODE_MAP_LIMIT - 1, 0);

		map->ranks[map->length] = rank;
		map->nodes = rank >= map->nodes ? rank + 1U : map->nodes;
	}
}

void family_read(const struct node *node, struct family *family)
{
	struct node events;

	node_expect_keys(node, "pmus, events, channel_prefix, width, ceiling, ignore_scale, "
			       "channels_per_controller, spare_channel, channel_bits, socket_pmus, "
			       "bytes_per_clock, node_maps, caveats, when_still, unconfirmed, "
			       "identifier, scale_is_factor, pmu_per_socket, cpu_per_die");
	node_each(node_required(node, "pmus"), read_pattern, &family->pmus);
	node_each(node_member(node, "socket_pmus"), read_pattern, &family->socket_pmus);
	family->pmu_per_socket = node_boolean(node_member(node, "pmu_per_socket"));
	family->cpu_per_die = node_boolean(node_member(node, "cpu_per_die"));
	family->identifier = node_text(node_member(node, "identifier"), NAME_LENGTH);
	family->channel_prefix = node_text(node_member(node, "channel_prefix"), CHANNEL_LENGTH);
	family->width = (unsigned)node_integer(node_member(node, "width"), 1, 64, 64);
	family->ceiling = node_number(node_member(node, "ceiling"), 1, 0x1p50, DEFAULT_CEILING);
	family->ignore_scale = node_boolean(node_member(node, "ignore_scale"));
	family->scale_is_factor = node_boolean(node_member(node, "scale_is_factor"));
	family->channels_per_controller =
		(unsigned)node_integer(node_member(node, "channels_per_controller"), 1, 64, 0);
	family->spare_channel = node_boolean(node_member(node, "spare_channel"));
	if (family->spare_channel && family->channels_per_controller < 3)
		node_reject(node,
			    "\"spare_channel\" needs a \"channels_per_controller\" of 3 or more");
	family->channel_bits =
		(unsigned)node_integer(node_member(node, "channel_bits"), 8, 65536, 0);
	family->when_still = node_text(node_member(node, "when_still"), SENTENCE_LENGTH);
	family->unconfirmed = unconfirmed_read(node);
	family->bytes_per_clock = node_number(node_member(node, "bytes_per_clock"), 1, 1024, 0);
	node_each(node_member(node, "caveats"), read_caveat, family);
	node_each(node_member(node, "node_maps"), read_node_map, family);
	events = node_required(node, "events");
	node_each(events, read_event, family);
	check_channels(&events, family);
}

static void read_link(const struct node *node, void *into)
{
	struct family *family = into;

	*APPEND(family->events, family->event_count) =
		(struct event_description){ KIND_LINK, .terms = node_text(*node, TERMS_LENGTH) };
	if (family->event_count > GROUP_EVENT_LIMIT)
		node_reject(node, "is more than the limit of %d", GROUP_EVENT_LIMIT);
}

void family_read_links(const struct node *node, struct family *family)
{
	double per_count;

	node_expect_keys(node, "pmus, terms, bytes_per_count, caveats");
	node_each(node_member(node, "caveats"), read_caveat, family);
	node_each(node_required(node, "pmus"), read_pattern, &family->pmus);
	node_each(node_required(node, "terms"), read_link, family);
	per_count = node_number(node_required(node, "bytes_per_count"), 1e-3, 0x1p20, 1);
	for (size_t i = 0; i < family->event_count; i++)
		family->events[i].per_count = per_count;
	family->width = 64;
}

bool family_has_detail(const struct family *family)
{
	for (size_t i = 0; i < family->event_count; i++)
		if (kind_is_detail(family->events[i].kind))
			return true;
	return false;
}

void family_free(struct family *family)
{
	free(family->pmus.items);
	free(family->socket_pmus.items);
	free(family->events);
	free(family->caveats);
	free(family->node_maps);
}
