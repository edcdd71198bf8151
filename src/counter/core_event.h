/* An event of the cores, by which tasks are ranked or traffic is estimated. */
#pragma once

#include <linux/perf_event.h>

#include "machine/machine.h"

#define CORE_EVENT_MISSES_GUESTS                                                                   \
	"KVM hands the cores' counters to its guests (enable_mediated_pmu), so the cores' events " \
	"miss what guests do."

enum { CORE_EVENT_PARTS = 4, CORE_EVENT_TERMS = 6, CACHE_LINE_BYTES = 64 };

/*
 * An event is the sum of its terms. TERM_REMOTE counts remote reads and TERM_WRITE counts writes;
 * only the events that follow tasks or a COMMAND have those. They may also have cycles and stalls,
 * whose roles are TERM_CYCLES plus an enum stall_kind. TERM_TIME is CPU time, in nanoseconds.
 */
enum term_role {
	TERM_MAIN,
	TERM_REMOTE,
	TERM_WRITE,
	TERM_TIME,
	TERM_CYCLES,
	TERM_ROLES = TERM_CYCLES + STALL_KINDS
};

enum { PART_TERM_LIMIT = TERM_TIME * CORE_EVENT_TERMS + STALL_KINDS };

struct core_term {
	struct pmu_config config;
	enum term_role role;
	bool has_remote_part; /* a TERM_REMOTE counts the part of it that another socket served */
	/*
	 * Kinds of core count stalls differently, so a process's share is from one kind alone: the
	 * first that the platform describes. This is a stall or a cycle of another kind.
	 */
	bool is_on_other_cores;
};

/* Hybrid processors have a core PMU, and so a part, for each kind of core. */
struct core_event_part {
	char pmu[PMU_NAME_SIZE];
	uint32_t type;
	struct core_term terms[PART_TERM_LIMIT]; /* a TERM_MAIN first */
	size_t term_count;
	/*
	 * The real machine's CPUs, even under --sysroot, since the real kernel does the counting.
	 */
	struct cpu_list cpus;
};

struct core_event {
	const char *name;
	bool counts_lines;  /* each count is one cache line of DRAM traffic; false once refuted */
	bool is_reduced;    /* the kernel has refused a part of it, as it does in a guest */
	bool takes_turns;   /* its remote terms and its writes cannot count at the same time */
	bool misses_guests; /* KVM's guests are left out; see core_event_describe() */
	const char *caveat; /* a warning about what it misses on some of these cores, or NULL */
	const char *unconfirmed; /* what is in doubt about its reads, or NULL */
	struct core_event_part parts[CORE_EVENT_PARTS];
	size_t part_count;
};

/*
 * Every event of the cores is opened with these attributes. They leave out guests if KVM has a
 * mediated PMU, since no guest can start while any event includes them.
 */
struct perf_event_attr core_event_describe(const char *root, uint32_t type,
					   struct pmu_config config);

/* The online CPUs that a core PMU serves. There may be none. */
int core_pmu_cpus(const struct pmu *pmu, struct cpu_list *cpus, struct diag *diag);

/* This CPU's event for reads or for writes. It has no parts if there is none, or no core PMU. */
int core_event_of_traffic(struct core_event *event, const struct machine *machine,
			  enum counter_kind kind, struct diag *diag);

/* The event for reads, with terms for remote reads and for writes where this machine has them. */
int core_event_of_tasks(struct core_event *event, const struct machine *machine, struct diag *diag);

/* The event for reads, with terms for those from another socket or another NUMA node. */
int core_event_of_command(struct core_event *event, const struct machine *machine,
			  struct diag *diag);

/*
 * Adds the cycles, and the stalls of the `kinds`, which has a bit for each. Returns false unless
 * every kind of core has all of them.
 */
bool core_event_add_stalls(struct core_event *event, const struct machine *machine, unsigned kinds);

/* Whether this CPU has a stall event, which another imctop may be sampling. */
bool core_stalls_are_known(const struct machine *machine);

size_t core_event_count_terms(const struct core_event_part *part, enum term_role role);

/* Whether every kind of core has a term with this role. */
bool core_event_has(const struct core_event *event, enum term_role role);

/* A message that says why the event for reads has no parts. */
const char *core_event_explain_absence(const struct machine *machine);

/* `name` is a software event, an alias of the core PMU, or PMU/TERMS/. */
int core_event_named(struct core_event *event, const struct machine *machine, const char *name,
		     struct diag *diag);

/* False if some online CPU lacks the event, as with an event of one kind of core. */
bool core_event_covers_machine(const struct core_event *event);
