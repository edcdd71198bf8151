/* PMUs, and the CPUs on which they are read. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/diag.h"
#include "machine/cpu.h"

/* A performance monitoring unit as sysfs describes it, and the encoding of its events. */

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

enum { PMU_CONFIG_WORDS = 3, PMU_NAME_SIZE = 64 };

struct pmu {
	const char *root;
	const char *name;
};

/* perf_event_attr's config, config1 and config2. */
struct pmu_config {
	uint64_t words[PMU_CONFIG_WORDS];
};

int pmu_type(const struct pmu *pmu, uint32_t *type, struct diag *diag);

/*
 * `name` is the file: "cpumask" on uncore PMUs, "cpus" on the core PMUs of hybrid and Arm parts.
 * The list is empty if the PMU has no CPU online, or none at all.
 */
int pmu_cpus(const struct pmu *pmu, const char *name, struct cpu_list *cpus, struct diag *diag);

/* Whether the PMU's "identifier" file, which names the chip, exists and matches the glob. */
bool pmu_has_identifier(const struct pmu *pmu, const char *glob);

/* Encodes terms such as "event=0x04,umask=0x03" by the PMU's format files. */
int pmu_encode(const struct pmu *pmu, const char *terms, struct pmu_config *config,
	       struct diag *diag);

bool pmu_has_alias(const struct pmu *pmu, const char *alias);
int pmu_alias(const struct pmu *pmu, const char *alias, struct pmu_config *config,
	      struct diag *diag);

/*
 * What one count of an alias is worth, in bytes or joules. Leaves *per_count alone unless sysfs
 * gives both a scale and a unit. `is_factor` is for drivers whose scale has no unit: it then
 * multiplies *per_count.
 */
int pmu_alias_scale(const struct pmu *pmu, const char *alias, bool is_factor, double *per_count,
		    struct diag *diag);

enum placing { PLACED, PLACING_BAD_FORMAT, PLACING_TOO_WIDE };

/* Spreads `value` over a format such as "config:0-7,32-35", low bits first. */
enum placing pmu_location(const char *format, uint64_t value, struct pmu_config *config);

/*
 * Matches a name against a pattern in which '#' stands for decimal digits and '*' for letters
 * and digits. `instance`, of PMU_NAME_SIZE bytes, gets those parts, joined by dots.
 */
bool pmu_name_matches(const char *pattern, const char *name, char *instance);

/* Where a PMU's counters are read: on one CPU of each die that has a set of them. */

struct site {
	int cpu;
	struct cpu_location location;
	/*
	 * 0 if the topology gives the die's id. Otherwise we number the dies in order, and this is
	 * how many the socket had. Two such numbers are comparable only if this count is the same.
	 */
	int numbered_dies;
};

struct sites {
	struct site *items;
	size_t count; /* 0 while all of the PMU's CPUs are offline */
};

/*
 * With `cpu_per_die`, each CPU of the cpumask is a site even if they claim the same die. The caller
 * frees `items`, even after a failure.
 */
int sites_find(struct sites *sites, const struct pmu *pmu, bool cpu_per_die, struct diag *diag);

/* Whether two sites refer to the same set of counters, even if through different CPUs. */
static inline bool site_is_same(struct site a, struct site b)
{
	return a.location.socket == b.location.socket && a.location.die == b.location.die &&
	       a.numbered_dies == b.numbered_dies;
}
