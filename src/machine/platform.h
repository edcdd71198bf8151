/* The descriptions of memory controllers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arithmetic.h"
#include "base/diag.h"
#include "base/document.h"
#include "machine/cpu.h"
#include "model/row.h"

/* A family of counters in a platform description. imctop-platform(5) has the keys. */

/* The longest strings that a description may hold. */
enum { NAME_LENGTH = 63, TERMS_LENGTH = 200, SENTENCE_LENGTH = 255 };

enum counter_kind {
	KIND_READ, /* the three that count bytes */
	KIND_WRITE,
	KIND_TOTAL,
	KIND_CORES, /* requests by their source */
	KIND_GRAPHICS,
	KIND_IO,
	KIND_CLOCK,
	KIND_OCCUPANCY, /* the four that only --detail opens */
	KIND_INSERTS,
	KIND_ACTIVATES,
	KIND_ACCESSES,
	KIND_LINK,   /* payload that was sent to another socket */
	KIND_ENERGY, /* from RAPL, never from a description */
	KIND_COUNT,
};

extern const char *const counter_kind_names[KIND_COUNT];

static inline bool kind_counts_bytes(enum counter_kind kind)
{
	return kind <= KIND_TOTAL;
}

static inline bool kind_is_detail(enum counter_kind kind)
{
	return kind >= KIND_OCCUPANCY && kind <= KIND_ACCESSES;
}

/* True for the kinds that belong to a whole socket and have no channel. */
static inline bool kind_is_of_socket(enum counter_kind kind)
{
	return kind >= KIND_LINK;
}

#define DEFAULT_CEILING 0x1p31 /* counts per second */

enum { GROUP_EVENT_LIMIT = 16, FAMILY_GROUP_LIMIT = 16 };

/* Strings below are NULL where the description leaves them out. */
struct event_description {
	enum counter_kind kind;
	const char *alias;
	const char *terms;
	const char *channel;
	double per_count; /* bytes or DRAM clocks */
	bool subtract;
	unsigned group;
};

struct caveat {
	const char *text;
	const char *kernel;
	const char *if_pmu;
	const char *unless_pmu;
	bool partial;
};

/* What nobody has confirmed about some counters, which are therefore checked at the start. */
struct unconfirmed {
	const char *text;
	uint8_t first_model, last_model; /* the models of CPU that it holds for */
	size_t least_nodes;		 /* in a socket */
	bool behind_cache; /* a cache that no flush reaches may serve the check's load */
};

struct patterns {
	const char **items;
	size_t count;
};

enum { NODE_MAP_LIMIT = 64 };

/*
 * Maps PMUs to NUMA nodes. PMU number N serves node ranks[N % length] of its socket, counting the
 * socket's nodes from 0.
 */
struct node_map {
	int model; /* the CPU's model, or -1 for any */
	uint8_t ranks[NODE_MAP_LIMIT];
	size_t length;
	size_t nodes; /* the number of nodes in a socket */
};

/* One way to count all of the traffic. Only one family ever enters a total. */
struct family {
	struct patterns pmus;
	const char *identifier; /* a glob for the contents of the PMUs' "identifier" file */
	struct patterns socket_pmus;
	bool pmu_per_socket; /* each socket has one PMU, which any CPU can read */
	bool cpu_per_die;    /* the cpumask has one CPU of each die, whatever their ids say */
	const char *channel_prefix;
	unsigned width;
	double ceiling;
	bool ignore_scale;
	bool scale_is_factor; /* an alias's scale has no unit, and multiplies bytes_per_count */
	unsigned channels_per_controller;
	bool spare_channel;
	unsigned channel_bits;
	double bytes_per_clock;
	const char *when_still;
	struct unconfirmed unconfirmed;
	struct event_description *events;
	size_t event_count;
	struct node_map *node_maps;
	size_t node_map_count;
	struct caveat *caveats;
	size_t caveat_count;
};

bool family_has_detail(const struct family *family);

/* A platform description: how to recognise a memory controller and count its traffic. */

struct mmio_register {
	enum counter_kind kind;
	uint32_t offset;
};

struct mmio_layout {
	uint64_t address_mask; /* 0 if the platform has no such registers */
	unsigned width;
	unsigned controllers;
	uint32_t stride;
	struct mmio_register *registers;
	size_t register_count;
};

/* What can differ between the CPUs of one platform. Each is 0 if unknown. */
struct cpu_traits {
	unsigned bus_bits; /* the width of one socket's memory bus */
	unsigned slowest_megatransfers;
	unsigned fastest_megatransfers;
	unsigned first_kernel;	    /* the first kernel that has the PMU, as a KERNEL_SERIES() */
	struct mix_limits die_link; /* what the link of each core die can read and write */
	size_t least_linked_dies;   /* a socket with fewer dies has wider links */
};

/* On Arm there is no vendor; the family is the implementer, and the models are parts. */
struct cpu_range {
	const char *vendor;
	int family;
	int first_model;
	int last_model;
	const char *name; /* a glob, or NULL for any */
	struct cpu_traits traits;
};

struct task_event_description {
	const char *pmu;  /* a glob */
	const char *core; /* a glob for the name of the PMU's cores, or NULL for any */
	const char *terms;
	const char *caveat;	 /* a warning, or NULL */
	const char *unconfirmed; /* what is in doubt about `terms`, or NULL */
	const char *fallback;	 /* other terms for where the kernel refuses these, or NULL */
	/*
	 * Terms for the part of the event that came from another socket's or another node's memory.
	 */
	const char *other_socket, *other_node;
	bool optional;	  /* skip the event if the kernel refuses it */
	bool takes_turns; /* it needs the same register as the two above, so they must alternate */
	enum counter_kind kind;
};

struct stall_description {
	const char *pmu;		/* a glob */
	const char *terms[STALL_KINDS]; /* in the order of struct cycles */
};

struct platform {
	const char *file;
	const char *name;
	const char *description;
	/* For the families that have none of their own. Without families, for the cores' events. */
	struct unconfirmed unconfirmed;
	struct cpu_range *cpus; /* an empty list matches any CPU */
	size_t cpu_count;
	uint32_t *pci_ids; /* vendor << 16 | device */
	size_t pci_id_count;
	bool needs_discovery_table; /* its driver finds the PMUs in a table behind a PCI device */
	struct cpu_traits traits;   /* the defaults for a range that has none of its own */
	struct family *families;
	size_t family_count;
	struct family hbm;   /* has no PMUs if the platform has no HBM */
	struct family links; /* the links to other sockets; likewise optional */
	struct mmio_layout mmio;
	struct task_event_description *task_events;
	size_t task_event_count;
	struct stall_description *stalls;
	size_t stall_count;
	struct json_object *document; /* owns the strings */
};

/* Descriptions in the order in which they are tried. */
struct catalogue {
	struct platform *platforms;
	size_t count;
};

/*
 * Loads the file at `extra_path`, unless that is NULL, and then the built-in descriptions that
 * apply to this CPU.
 */
int catalogue_load(struct catalogue *catalogue, const char *extra_path,
		   const struct cpu_identity *cpu, struct diag *diag);
void catalogue_free(struct catalogue *catalogue);

/* The first description of a controller that names this CPU's model, or NULL. */
const struct platform *catalogue_find(const struct catalogue *catalogue,
				      const struct cpu_identity *cpu);

/* True if the description lists this CPU, or lists no CPUs at all. */
bool platform_applies(const struct platform *platform, const struct cpu_identity *cpu);

struct cpu_traits platform_traits(const struct platform *platform, const struct cpu_identity *cpu);
bool cpu_range_has(const struct cpu_range *range, const struct cpu_identity *cpu);

/* `file` must outlive the platform, which needs platform_free() even after a failure. */
int platform_parse(struct platform *platform, const char *file, const char *text, size_t size,
		   struct diag *diag);
void platform_free(struct platform *platform);
