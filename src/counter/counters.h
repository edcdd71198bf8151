/* The open counters of a plan, through perf or through the MMIO window. */
#pragma once

#include "counter/reading.h"
#include "machine/machine.h"

struct counters {
	/* Fills in one reading for each group of the plan. A failure is a reading's state. */
	void (*read)(struct counters *counters, struct reading *readings);
	void (*close)(struct counters *counters);
};

/*
 * Opens the first of the machine's families that can count, and leaves its plan in the machine.
 * Returns NULL on failure.
 */
struct counters *counters_open(struct machine *machine, struct diag *diag);

/* Fails as that would for want of permission. Takes counters only to choose between families. */
int counters_check(struct machine *machine, struct diag *diag);

/* Each returns NULL on failure. The plan must outlive the counters. */
struct counters *perf_counters_open(const struct plan *plan, struct diag *diag);
struct counters *mmio_counters_open(const struct plan *plan, struct diag *diag);

/* Fails as opening would for want of permission or descriptors, but takes no counter. */
int perf_counters_check(const struct plan *plan, struct diag *diag);
int mmio_counters_check(const struct plan *plan, struct diag *diag);

/* The address of the registers, or 0 if MCHBAR is disabled or reads all ones. */
uint64_t mmio_base_address(uint64_t mchbar, uint64_t address_mask);
