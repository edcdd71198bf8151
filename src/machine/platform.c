#include "machine/platform.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"

enum { CHANNEL_LENGTH = 12 };

const char *const counter_kind_names[KIND_COUNT] = {
	"read",	     "write",	"total",     "cores",	 "graphics", "io",     "clock",
	"occupancy", "inserts", "activates", "accesses", "link",     "energy",
};

/* Accepts the kinds up to `last`. */
static enum counter_kind counter_kind_read(struct node node, enum counter_kind last)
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

/* Reads the key "unconfirmed" of this object. */
static struct unconfirmed unconfirmed_read(const struct node *object)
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

/*
 * True if `kinds`, which has a bit for each kind, has either reads and writes or only a total. A
 * total together with reads would count twice, and reads without writes would count too little.
 */
static bool kinds_count_everything_once(unsigned kinds)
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

/* Errors are reported in the node's document. Call family_free() even after an error. */
static void family_read(const struct node *node, struct family *family)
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

static void family_read_links(const struct node *node, struct family *family)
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

static void family_free(struct family *family)
{
	free(family->pmus.items);
	free(family->socket_pmus.items);
	free(family->events);
	free(family->caveats);
	free(family->node_maps);
}

/* Reads one platform description; imctop-platform(5) is the format. */

enum { FORMAT_VERSION = 1, MMIO_OFFSET_LIMIT = 1 << 20, LAST_ARM_PART = 0xfff };

/* What `node` leaves out stays as it is in `traits`. */
static void read_traits(const struct node *node, struct cpu_traits *traits)
{
	struct node kernel = node_member(node, "kernel"), link = node_member(node, "die_link");
	const char *release = node_text(kernel, NAME_LENGTH);
	uint64_t slowest, fastest;

	traits->bus_bits =
		(unsigned)node_integer(node_member(node, "bus_bits"), 8, 65536, traits->bus_bits);
	if (node_range(node_member(node, "megatransfers"), UINT16_MAX, &slowest, &fastest)) {
		traits->slowest_megatransfers = (unsigned)slowest;
		traits->fastest_megatransfers = (unsigned)fastest;
	}
	if (release && !parse_kernel_series(release, &traits->first_kernel))
		node_reject(&kernel, "must be a series of Linux, such as \"6.12\"");
	if (!link.value)
		return;
	node_expect_keys(&link, "read_bytes_per_second, write_bytes_per_second, least_dies");
	traits->die_link = (struct mix_limits){
		node_number(node_required(&link, "read_bytes_per_second"), 1e6, 1e13, 0),
		node_number(node_required(&link, "write_bytes_per_second"), 1e6, 1e13, 0), 0
	};
	traits->least_linked_dies =
		(size_t)node_integer(node_member(&link, "least_dies"), 1, 256, 1);
}

static void read_cpus(const struct node *node, void *into)
{
	struct platform *platform = into;
	bool is_arm = node_member(node, "implementer").value;
	struct cpu_range range = { .last_model = is_arm ? LAST_ARM_PART : UINT8_MAX,
				   .traits = platform->traits };
	struct node models = node_member(node, is_arm ? "parts" : "models");

	node_expect_keys(
		node,
		is_arm ? "implementer, parts, bus_bits, megatransfers, kernel, die_link" :
			 "vendor, family, models, name, bus_bits, megatransfers, kernel, die_link");
	range.vendor = is_arm ? NULL : node_text(node_required(node, "vendor"), NAME_LENGTH);
	range.family = (int)node_integer(node_required(node, is_arm ? "implementer" : "family"), 0,
					 UINT16_MAX, 0);
	range.name = node_text(node_member(node, "name"), SENTENCE_LENGTH);
	read_traits(node, &range.traits);
	if (!models.value)
		*APPEND(platform->cpus, platform->cpu_count) = range;
	for (size_t i = 0, count = node_length(&models); i < count; i++) {
		uint64_t first, last;

		if (!node_range(node_element(&models, i), is_arm ? LAST_ARM_PART : UINT8_MAX,
				&first, &last))
			return;
		range.first_model = (int)first;
		range.last_model = (int)last;
		*APPEND(platform->cpus, platform->cpu_count) = range;
	}
}

static void read_family(const struct node *node, void *into)
{
	struct platform *platform = into;

	family_read(node, APPEND(platform->families, platform->family_count));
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
	reg->kind = counter_kind_read(node_required(node, "kind"), KIND_IO);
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
	node_each(node_required(node, "registers"), read_register, mmio);
	for (size_t i = 0; i < mmio->register_count; i++)
		kinds |= 1U << mmio->registers[i].kind;
	if (!kinds_count_everything_once(kinds))
		node_reject(node,
			    "\"registers\" needs kinds \"read\" and \"write\", or else \"total\"");
}

static void read_task_event(const struct node *node, void *into)
{
	struct platform *platform = into;
	struct task_event_description *event =
		APPEND(platform->task_events, platform->task_event_count);

	node_expect_keys(node, "pmu, core, terms, kind, optional, fallback, caveat, other_socket, "
			       "other_node, takes_turns, unconfirmed");
	event->pmu = node_text(node_required(node, "pmu"), NAME_LENGTH);
	event->core = node_text(node_member(node, "core"), NAME_LENGTH);
	event->caveat = node_text(node_member(node, "caveat"), SENTENCE_LENGTH);
	event->unconfirmed = node_text(node_member(node, "unconfirmed"), SENTENCE_LENGTH);
	event->terms = node_text(node_required(node, "terms"), TERMS_LENGTH);
	event->fallback = node_text(node_member(node, "fallback"), TERMS_LENGTH);
	event->other_socket = node_text(node_member(node, "other_socket"), TERMS_LENGTH);
	event->other_node = node_text(node_member(node, "other_node"), TERMS_LENGTH);
	event->takes_turns = node_boolean(node_member(node, "takes_turns"));
	event->optional = node_boolean(node_member(node, "optional"));
	if (node_member(node, "kind").value)
		event->kind = counter_kind_read(node_member(node, "kind"), KIND_WRITE);
}

static void read_stalls(const struct node *node, void *into)
{
	struct platform *platform = into;
	struct stall_description *stalls = APPEND(platform->stalls, platform->stall_count);

	node_expect_keys(node, "pmu, cycles, last_cache, core_cache, any_load");
	stalls->pmu = node_text(node_required(node, "pmu"), NAME_LENGTH);
	stalls->terms[NO_STALLS] = node_text(node_required(node, "cycles"), TERMS_LENGTH);
	for (enum stall_kind kind = STALL_LAST_CACHE; kind < STALL_KINDS; kind++)
		stalls->terms[kind] = node_text(node_member(node, stall_names[kind]), TERMS_LENGTH);
}

int platform_parse(struct platform *platform, const char *file, const char *text, size_t size,
		   struct diag *diag)
{
	struct document document = { .file = file, .diag = diag };
	struct node top = document_parse(&document, text, size);
	struct node version = node_member(&top, "version"), mmio = node_member(&top, "mmio"),
		    hbm = node_member(&top, "hbm"), links = node_member(&top, "links");

	*platform = (struct platform){ .file = file, .document = document.root };
	if (node_integer(version, 1, UINT32_MAX, FORMAT_VERSION) > FORMAT_VERSION)
		node_reject(&version, "is newer than this imctop's %d; upgrade imctop",
			    FORMAT_VERSION);
	node_expect_keys(&top, "version, name, description, unconfirmed, cpus, pci_ids, bus_bits, "
			       "megatransfers, kernel, needs_discovery_table, families, hbm, mmio, "
			       "task_events, stalls, links, die_link");
	node_required(&top, "version");
	platform->name = node_text(node_required(&top, "name"), NAME_LENGTH);
	platform->description = node_text(node_member(&top, "description"), SENTENCE_LENGTH);
	platform->unconfirmed = unconfirmed_read(&top);
	platform->needs_discovery_table = node_boolean(node_member(&top, "needs_discovery_table"));
	read_traits(&top, &platform->traits);
	node_each(node_member(&top, "cpus"), read_cpus, platform);
	read_pci_ids(node_member(&top, "pci_ids"), platform);
	node_each(node_member(&top, "task_events"), read_task_event, platform);
	node_each(node_member(&top, "stalls"), read_stalls, platform);
	node_each(platform->task_event_count + platform->stall_count ?
			  node_member(&top, "families") :
			  node_required(&top, "families"),
		  read_family, platform);
	if (hbm.value)
		family_read(&hbm, &platform->hbm);
	if (links.value)
		family_read_links(&links, &platform->links);
	if (mmio.value)
		read_mmio(&mmio, platform);
	if (!document.failed)
		return 0;
	diag_append(diag, "\nimctop-platform(5) describes the format.");
	return -1;
}

void platform_free(struct platform *platform)
{
	family_free(&platform->hbm);
	family_free(&platform->links);
	for (size_t i = 0; i < platform->family_count; i++)
		family_free(&platform->families[i]);
	free(platform->families);
	free(platform->cpus);
	free(platform->pci_ids);
	free(platform->mmio.registers);
	free(platform->task_events);
	free(platform->stalls);
	document_release(platform->document);
	*platform = (struct platform){ 0 };
}

/* The set of known platforms, and which of them a CPU is. */

enum { FILE_LIMIT_KIB = 256 };

static int load_file(struct platform *platform, const char *path, struct diag *diag)
{
	struct buffer text = { 0 };
	int result = buffer_read_file(&text, path, (size_t)FILE_LIMIT_KIB * 1024);

	if (result == -EFBIG)
		result = FAIL(diag, PROBLEM_FAILURE,
			      "%s: larger than %d KiB, the limit for a platform description", path,
			      FILE_LIMIT_KIB);
	else if (result < 0)
		result = FAIL_ERRNO(diag, -result, "cannot read the platform description %s", path);
	else
		result = platform_parse(platform, path, text.data, text.length, diag);
	buffer_free(&text);
	return result;
}

static int load_built_in(struct catalogue *catalogue, const struct embedded_file *file,
			 const struct cpu_identity *cpu, struct diag *diag)
{
	struct platform platform;
	int result = platform_parse(&platform, file->name, file->text, file->size, diag);

	if (result == 0 && platform_applies(&platform, cpu))
		*APPEND(catalogue->platforms, catalogue->count) = platform;
	else
		platform_free(&platform);
	return result;
}

int catalogue_load(struct catalogue *catalogue, const char *extra_path,
		   const struct cpu_identity *cpu, struct diag *diag)
{
	*catalogue = (struct catalogue){ 0 };
	if (extra_path &&
	    load_file(APPEND(catalogue->platforms, catalogue->count), extra_path, diag))
		return -1;
	for (const struct embedded_file *file = embedded_platforms; file->name; file++)
		if (load_built_in(catalogue, file, cpu, diag))
			return -1;
	return 0;
}

void catalogue_free(struct catalogue *catalogue)
{
	for (size_t i = 0; i < catalogue->count; i++)
		platform_free(&catalogue->platforms[i]);
	free(catalogue->platforms);
	*catalogue = (struct catalogue){ 0 };
}

bool cpu_range_has(const struct cpu_range *range, const struct cpu_identity *cpu)
{
	int family = range->vendor ? cpu->family : cpu->implementer;
	int model = range->vendor ? cpu->model : cpu->part;

	return strcmp(text_or(range->vendor, ""), cpu->vendor) == 0 && range->family == family &&
	       model >= range->first_model && model <= range->last_model &&
	       (!range->name || fnmatch(range->name, cpu->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0);
}

/* The platform's first range that includes the CPU, or NULL. */
static const struct cpu_range *find_range(const struct platform *platform,
					  const struct cpu_identity *cpu)
{
	for (size_t i = 0; i < platform->cpu_count; i++)
		if (cpu_range_has(&platform->cpus[i], cpu))
			return &platform->cpus[i];
	return NULL;
}

struct cpu_traits platform_traits(const struct platform *platform, const struct cpu_identity *cpu)
{
	const struct cpu_range *range = find_range(platform, cpu);

	return range ? range->traits : platform->traits;
}

bool platform_applies(const struct platform *platform, const struct cpu_identity *cpu)
{
	return platform->cpu_count == 0 || find_range(platform, cpu);
}

const struct platform *catalogue_find(const struct catalogue *catalogue,
				      const struct cpu_identity *cpu)
{
	for (size_t i = 0; i < catalogue->count; i++)
		if (catalogue->platforms[i].family_count > 0 &&
		    find_range(&catalogue->platforms[i], cpu))
			return &catalogue->platforms[i];
	return NULL;
}
