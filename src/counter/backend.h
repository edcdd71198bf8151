/* The interface of the counting back ends. Code outside this directory treats them all alike. */
#pragma once

#include "counter/tally.h"
#include "machine/machine.h"

/* The open counters of a plan. */
struct counters {
	/*
	 * Fills in one reading for each group of the plan. A failure is reported in the reading's
	 * `state`.
	 */
	void (*read)(struct counters *counters, struct reading *readings);
	void (*close)(struct counters *counters);

	/* Closes one group, which the next read() opens again. NULL if that could not help. */
	void (*close_group)(struct counters *counters, size_t group);
};

struct backend {
	const char *name;

	int (*plan)(struct machine *machine, struct diag *diag);

	/*
	 * check() and open() may replace the machine's plan with one that works. The plan must
	 * outlive the counters.
	 */
	int (*check)(struct machine *machine, struct diag *diag); /* fails as open() would */
	struct counters *(*open)(struct machine *machine, struct diag *diag); /* NULL on failure */

	/*
	 * The back end bypasses the kernel's drivers, so it is refused with --sysroot or file
	 * capabilities.
	 */
	bool reads_hardware;
	bool estimates; /* it is a fallback for when no controller can be counted */
};

extern const struct backend perf_backend, resctrl_backend, cores_backend, mmio_backend;
#define BACKEND_NAMES "perf, resctrl, cores or mmio"

/* NULL if there is none of that name. */
const struct backend *backend_find(const char *name);

/*
 * Surveys the machine and plans its counters, with the back end that the request names or else the
 * best. Returns the back end, or NULL on failure. Call machine_free() even after a failure.
 */
const struct backend *backend_discover(struct machine *machine,
				       const struct machine_request *request, struct diag *diag);

/*
 * If `diag` says that counters are missing or not permitted, appends the alternatives that would
 * work. Does not change the machine's plan.
 */
void backend_offer_others(const struct machine *machine, struct diag *diag);
