/* A platform description: how to recognise a memory controller and count its traffic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/diag.h"
#include "base/mix.h"
#include "machine/cpu.h"
#include "machine/platform/family.h"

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
