/* Reads one platform description; imctop-platform(5) is the format. */
#include "machine/platform/platform.h"

#include <stdlib.h>
#include <string.h>

#include "base/document.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"
#include "machine/pmu.h"

enum {
	FORMAT_VERSION = 1,
	NAME_LENGTH = PMU_NAME_SIZE - 1,
	CHANNEL_LENGTH = 12,
	TERMS_LENGTH = 200,
	SENTENCE_LENGTH = 255,
	MMIO_OFFSET_LIMIT = 1 << 20,
};

const char *const counter_kind_names[KIND_COUNT] = {
	"read",	 "write",     "total",	 "cores",     "graphics", "io",
	"clock", "occupancy", "inserts", "activates", "accesses", "energy",
};

typedef void element_reader(const struct node *element, void *into);

static void read_each(struct node list, element_reader *read, void *into)
{
	for (size_t i = 0, count = node_length(&list); i < count && !list.document->failed; i++) {
		struct node element = node_element(&list, i);

		read(&element, into);
	}
}

static enum counter_kind read_kind(struct node node, enum counter_kind last)
{
	const char *name = node_text(node, NAME_LENGTH);
	char known[160] = "";

	for (enum counter_kind kind = 0; kind <= last; kind++)
		if (name && strcmp(name, counter_kind_names[kind]) == 0)
			return kind;
	for (enum counter_kind kind = 0; kind <= last; kind++)
		TEXT_SET(known,
			 FORMATTED("%s%s%s", known, kind ? ", " : "", counter_kind_names[kind]));
	node_reject(&node, "must be one of %s", known);
	return KIND_READ;
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

static void check_against_earlier(const struct node *node, const struct family *family)
{
	const struct event_description *event = &family->events[family->event_count - 1];
	size_t in_group = 1;

	for (const struct event_description *other = family->events; other < event; other++) {
		in_group += other->group == event->group;
		if (!kind_counts_bytes(event->kind))
			continue;
		if (other->group == event->group && !kind_counts_bytes(other->kind))
			node_reject(node, "events that count bytes must come first in their group");
		if (other->kind == event->kind && same_text(other->channel, event->channel) &&
		    same_text(other->alias, event->alias) && same_text(other->terms, event->terms))
			node_reject(node,
				    "repeats an earlier event, which would count its bytes twice");
	}
	if (in_group > GROUP_EVENT_LIMIT)
		node_reject(node, "a group holds at most %d events; use \"group\"",
			    GROUP_EVENT_LIMIT);
}

static void read_event(const struct node *node, void *into)
{
	struct family *family = into;
	struct event_description *event = APPEND(family->events, family->event_count);

	node_expect_keys(node,
			 "kind, alias, terms, bytes_per_count, clocks_per_count, channel, group");
	event->kind = read_kind(node_required(node, "kind"), KIND_ACCESSES);
	event->alias = node_text(node_member(node, "alias"), NAME_LENGTH);
	event->terms = node_text(node_member(node, "terms"), TERMS_LENGTH);
	event->channel = node_text(node_member(node, "channel"), CHANNEL_LENGTH);
	event->group =
		(unsigned)node_integer(node_member(node, "group"), 0, FAMILY_GROUP_LIMIT - 1, 0);
	if (kind_counts_bytes(event->kind))
		event->worth = node_number(node_required(node, "bytes_per_count"), 1e-3, 0x1p20, 1);
	else
		event->worth = node_number(node_member(node, "clocks_per_count"), 1e-3, 1e3, 1);
	if (!event->alias && !event->terms)
		node_reject(node, "needs \"alias\" or \"terms\"");
	if (event->alias && strchr(event->alias, '/'))
		node_reject(node, "\"alias\" must be one name from the PMU's events directory");
	check_against_earlier(node, family);
}

/* A total beside reads would count twice, and reads without writes would fall short. */
static bool counts_everything_once(unsigned kinds)
{
	unsigned bytes = kinds & (1U << KIND_READ | 1U << KIND_WRITE | 1U << KIND_TOTAL);

	return bytes == (1U << KIND_READ | 1U << KIND_WRITE) || bytes == 1U << KIND_TOTAL;
}

static void check_channels(const struct node *events, const struct family *family)
{
	for (size_t i = 0; i < family->event_count && !events->document->failed; i++) {
		unsigned kinds = 0;

		for (size_t j = 0; j < family->event_count; j++)
			if (same_text(family->events[i].channel, family->events[j].channel))
				kinds |= 1U << family->events[j].kind;
		if (!counts_everything_once(kinds))
			node_reject(events,
				    "each channel needs events of kind \"read\" and \"write\", "
				    "or else of kind \"total\", but not both");
	}
}

static void read_pattern(const struct node *node, void *into)
{
	struct family *family = into;
	const char *pattern = node_text(*node, NAME_LENGTH);

	*APPEND(family->pmus, family->pmu_count) = pattern;
}

static void read_caveat(const struct node *node, void *into)
{
	struct family *family = into;
	struct caveat *caveat = APPEND(family->caveats, family->caveat_count);

	node_expect_keys(node, "text, kernel, unless_pmu, partial");
	caveat->text = node_text(node_required(node, "text"), SENTENCE_LENGTH);
	caveat->kernel = node_text(node_member(node, "kernel"), SENTENCE_LENGTH);
	caveat->partial = node_boolean(node_member(node, "partial"));
	caveat->unless_pmu = node_text(node_member(node, "unless_pmu"), NAME_LENGTH);
}

static void read_family(const struct node *node, void *into)
{
	struct platform *platform = into;
	struct family *family = APPEND(platform->families, platform->family_count);
	struct node events;

	node_expect_keys(node, "pmus, events, channel_prefix, width, ceiling, ignore_scale, "
			       "channels_per_controller, bytes_per_clock, caveats");
	read_each(node_required(node, "pmus"), read_pattern, family);
	family->channel_prefix = node_text(node_member(node, "channel_prefix"), CHANNEL_LENGTH);
	family->width = (unsigned)node_integer(node_member(node, "width"), 1, 64, 64);
	family->ceiling = node_number(node_member(node, "ceiling"), 1, 0x1p50, DEFAULT_CEILING);
	family->ignore_scale = node_boolean(node_member(node, "ignore_scale"));
	family->channels_per_controller =
		(unsigned)node_integer(node_member(node, "channels_per_controller"), 1, 64, 0);
	family->bytes_per_clock = node_number(node_member(node, "bytes_per_clock"), 1, 1024, 0);
	read_each(node_member(node, "caveats"), read_caveat, family);
	events = node_required(node, "events");
	read_each(events, read_event, family);
	check_channels(&events, family);
}

static void read_cpus(const struct node *node, void *into)
{
	struct platform *platform = into;
	struct cpu_range range = { .last_model = UINT8_MAX };
	struct node models = node_member(node, "models");

	node_expect_keys(node, "vendor, family, models");
	range.vendor = node_text(node_required(node, "vendor"), NAME_LENGTH);
	range.family = (int)node_integer(node_required(node, "family"), 0, UINT16_MAX, 0);
	if (!models.value)
		*APPEND(platform->cpus, platform->cpu_count) = range;
	for (size_t i = 0, count = node_length(&models); i < count; i++) {
		uint64_t first, last;

		if (!node_range(node_element(&models, i), UINT8_MAX, &first, &last))
			return;
		range.first_model = (int)first;
		range.last_model = (int)last;
		*APPEND(platform->cpus, platform->cpu_count) = range;
	}
}

/* "8086:0100 0150": one vendor and its devices. */
static void read_pci_ids(struct node node, struct platform *platform)
{
	const char *text = node_text(node, 1024);
	uint32_t vendor = 0;

	for (size_t i = 0; text; i++) {
		uint32_t id = (uint32_t)strtoul(text, NULL, 16);

		if (strspn(text, "0123456789abcdefABCDEF") != 4 ||
		    (i == 0 ? text[4] != ':' : text[4] != ' ' && text[4] != '\0')) {
			node_reject(&node,
				    "must be a vendor and its devices, such as \"8086:0100 0150\"");
			return;
		}
		if (i == 0)
			vendor = id;
		else
			*APPEND(platform->pci_ids, platform->pci_id_count) = vendor << 16 | id;
		text = text[4] ? text + 5 : NULL;
	}
}

static void read_register(const struct node *node, void *into)
{
	struct mmio_layout *mmio = into;
	struct mmio_register *reg = APPEND(mmio->registers, mmio->register_count);

	node_expect_keys(node, "kind, offset");
	reg->kind = read_kind(node_required(node, "kind"), KIND_IO);
	reg->offset =
		(uint32_t)node_integer(node_required(node, "offset"), 0, MMIO_OFFSET_LIMIT, 0);
	if (reg->offset % (mmio->width / 8) != 0)
		node_reject(node, "\"offset\" must be aligned to the registers' width");
	if (kind_counts_bytes(reg->kind) && reg > mmio->registers &&
	    !kind_counts_bytes(reg[-1].kind))
		node_reject(node, "registers that count bytes must come first");
	if (mmio->register_count > GROUP_EVENT_LIMIT)
		node_reject(node, "a controller has at most %d registers", GROUP_EVENT_LIMIT);
}

static void read_mmio(const struct node *node, struct platform *platform)
{
	struct mmio_layout *mmio = &platform->mmio;
	uint64_t first, last;
	unsigned kinds = 0;

	node_expect_keys(node, "address_bits, width, controllers, stride, registers");
	if (platform->cpu_count == 0)
		node_reject(node, "needs \"cpus\", because registers differ between CPU models");
	if (node_range(node_required(node, "address_bits"), 51, &first, &last))
		mmio->address_mask = (UINT64_C(2) << last) - (UINT64_C(1) << first);
	if (mmio->address_mask % 4096 != 0)
		node_reject(node, "\"address_bits\" must start at bit 12 or above");
	mmio->width = (unsigned)node_integer(node_required(node, "width"), 32, 64, 32);
	if (mmio->width % 32 != 0)
		node_reject(node, "\"width\" must be 32 or 64");
	mmio->controllers = (unsigned)node_integer(node_member(node, "controllers"), 1, 8, 1);
	mmio->stride = (uint32_t)node_integer(node_member(node, "stride"), 8, MMIO_OFFSET_LIMIT, 0);
	if (mmio->stride % 8 != 0 || (mmio->controllers > 1 && mmio->stride == 0))
		node_reject(node, "several controllers need a \"stride\" that is a multiple of 8");
	read_each(node_required(node, "registers"), read_register, mmio);
	for (size_t i = 0; i < mmio->register_count; i++)
		kinds |= 1U << mmio->registers[i].kind;
	if (!counts_everything_once(kinds))
		node_reject(node,
			    "\"registers\" needs kinds \"read\" and \"write\", or else \"total\"");
}

static void read_task_event(const struct node *node, void *into)
{
	struct platform *platform = into;
	struct task_event_description *event =
		APPEND(platform->task_events, platform->task_event_count);

	node_expect_keys(node, "pmu, terms");
	event->pmu = node_text(node_required(node, "pmu"), NAME_LENGTH);
	event->terms = node_text(node_required(node, "terms"), TERMS_LENGTH);
}

int platform_parse(struct platform *platform, const char *file, const char *text, size_t size,
		   struct diag *diag)
{
	struct document document = { .file = file, .diag = diag };
	struct node top = document_parse(&document, text, size);
	struct node version = node_member(&top, "version"), mmio = node_member(&top, "mmio");

	*platform = (struct platform){ .file = file, .document = document.root };
	if (node_integer(version, 1, UINT32_MAX, FORMAT_VERSION) > FORMAT_VERSION)
		node_reject(&version, "is newer than this imctop's %d; upgrade imctop",
			    FORMAT_VERSION);
	node_expect_keys(&top, "version, name, description, unconfirmed, cpus, pci_ids, bus_bits, "
			       "families, mmio, task_events");
	node_required(&top, "version");
	platform->name = node_text(node_required(&top, "name"), NAME_LENGTH);
	platform->description = node_text(node_member(&top, "description"), SENTENCE_LENGTH);
	platform->unconfirmed = node_text(node_member(&top, "unconfirmed"), SENTENCE_LENGTH);
	platform->bus_bits = (unsigned)node_integer(node_member(&top, "bus_bits"), 8, 65536, 0);
	read_each(node_member(&top, "cpus"), read_cpus, platform);
	read_pci_ids(node_member(&top, "pci_ids"), platform);
	read_each(node_required(&top, "families"), read_family, platform);
	read_each(node_member(&top, "task_events"), read_task_event, platform);
	if (mmio.value)
		read_mmio(&mmio, platform);
	if (!document.failed)
		return 0;
	diag_append(diag, "\nimctop-platform(5) describes the format.");
	return -1;
}

void platform_free(struct platform *platform)
{
	for (size_t i = 0; i < platform->family_count; i++) {
		free(platform->families[i].pmus);
		free(platform->families[i].events);
		free(platform->families[i].caveats);
	}
	free(platform->families);
	free(platform->cpus);
	free(platform->pci_ids);
	free(platform->mmio.registers);
	free(platform->task_events);
	document_release(platform->document);
	*platform = (struct platform){ 0 };
}
