/* Reads one platform description; imctop-platform(5) is the format. */
#include "machine/platform/platform.h"

#include <stdlib.h>
#include <string.h>

#include "base/document.h"
#include "base/memory.h"
#include "base/parse.h"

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
			       "task_events, links, die_link");
	node_required(&top, "version");
	platform->name = node_text(node_required(&top, "name"), NAME_LENGTH);
	platform->description = node_text(node_member(&top, "description"), SENTENCE_LENGTH);
	platform->unconfirmed = unconfirmed_read(&top);
	platform->needs_discovery_table = node_boolean(node_member(&top, "needs_discovery_table"));
	read_traits(&top, &platform->traits);
	node_each(node_member(&top, "cpus"), read_cpus, platform);
	read_pci_ids(node_member(&top, "pci_ids"), platform);
	node_each(node_member(&top, "task_events"), read_task_event, platform);
	node_each(platform->task_event_count ? node_member(&top, "families") :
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
	document_release(platform->document);
	*platform = (struct platform){ 0 };
}
