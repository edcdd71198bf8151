/* A way to count. Nothing outside this directory knows one from another. */
#pragma once

#include "counter/reading.h"
#include "machine/machine.h"

/* The open counters of a plan. */
struct counters {
	/* Fills in one reading for each group of the plan. A failure is a reading's state. */
	void (*read)(struct counters *counters, struct reading *readings);
	void (*close)(struct counters *counters);
};

struct backend {
	const char *name;

	int (*plan)(struct machine *machine, struct diag *diag);

	/* These two may change the plan for one that works. It must outlive the counters. */
	int (*check)(struct machine *machine, struct diag *diag); /* fails as open() would */
	struct counters *(*open)(struct machine *machine, struct diag *diag); /* or NULL */

	/* It bypasses the kernel's drivers, so it goes with neither --sysroot nor capabilities. */
	bool reads_hardware;
	bool estimates; /* it stands in where no controller can be had */
};

extern const struct backend perf_backend, resctrl_backend, cores_backend, mmio_backend;

/* NULL if there is none of that name. */
const struct backend *backend_find(const char *name);

/* All their names, for a message. */
const char *backend_names(void);

/*
 * Surveys the machine and plans its counters, with the back end that the request names or else the
 * best. Returns that, or NULL. The machine needs machine_free() in every case.
 */
const struct backend *backend_discover(struct machine *machine,
				       const struct machine_request *request, struct diag *diag);

/* After a refusal, adds what else would work to its advice. The machine's plan is left as it is. */
void backend_offer_others(const struct machine *machine, struct diag *diag);
