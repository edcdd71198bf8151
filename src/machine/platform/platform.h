/* A platform description: how to recognise a memory controller and count its traffic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/diag.h"
#include "machine/cpu.h"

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

#define DEFAULT_CEILING 0x1p31 /* counts per second */

enum { GROUP_EVENT_LIMIT = 16, FAMILY_GROUP_LIMIT = 16 };

/* Strings below are NULL where the description leaves them out. imctop-platform(5) has the keys. */
struct event_description {
	enum counter_kind kind;
	const char *alias;
	const char *terms;
	const char *channel;
	double worth; /* bytes or DRAM clocks per count */
	unsigned group;
};

struct caveat {
	const char *text;
	const char *kernel;
	const char *unless_pmu;
	bool partial;
};

/* One way to count all of the traffic. Only one family ever enters a total. */
struct family {
	const char **pmus;
	size_t pmu_count;
	const char *channel_prefix;
	unsigned width;
	double ceiling;
	bool ignore_scale;
	unsigned channels_per_controller;
	double bytes_per_clock;
	struct event_description *events;
	size_t event_count;
	struct caveat *caveats;
	size_t caveat_count;
};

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

struct cpu_range {
	const char *vendor;
	int family;
	int first_model;
	int last_model;
};

struct task_event_description {
	const char *pmu;
	const char *terms;
};

struct platform {
	const char *file;
	const char *name;
	const char *description;
	const char *unconfirmed; /* what about it is unconfirmed */
	struct cpu_range *cpus;	 /* none: any CPU */
	size_t cpu_count;
	uint32_t *pci_ids; /* vendor << 16 | device */
	size_t pci_id_count;
	unsigned bus_bits;
	struct family *families;
	size_t family_count;
	struct mmio_layout mmio;
	struct task_event_description *task_events;
	size_t task_event_count;
	struct json_object *document; /* owns the strings */
};

/* Descriptions in the order in which they are tried. */
struct catalogue {
	struct platform *platforms;
	size_t count;
};

/* Loads the built-in descriptions that apply, behind the file at `extra_path` if there is one. */
int catalogue_load(struct catalogue *catalogue, const char *extra_path,
		   const struct cpu_identity *cpu, struct diag *diag);
void catalogue_free(struct catalogue *catalogue);

/* The first description that names this CPU's model, or NULL. */
const struct platform *catalogue_find(const struct catalogue *catalogue,
				      const struct cpu_identity *cpu);

/* Whether it names this CPU, or none. */
bool platform_applies(const struct platform *platform, const struct cpu_identity *cpu);

/* `file` must outlive the platform, which needs platform_free() even after a failure. */
int platform_parse(struct platform *platform, const char *file, const char *text, size_t size,
		   struct diag *diag);
void platform_free(struct platform *platform);
