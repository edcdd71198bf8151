/* The open counters of a plan, through perf or through the MMIO window. */
#pragma once

#include "counter/reading.h"
#include "machine/plan.h"

struct counters {
	/* Fills in one reading for each group of the plan. A failure is a reading's state. */
	void (*read)(struct counters *counters, struct reading *readings);
	void (*close)(struct counters *counters);
};

/* Each returns NULL on failure. The plan must outlive the counters. */
struct counters *perf_counters_open(const struct plan *plan, struct diag *diag);
struct counters *mmio_counters_open(const struct plan *plan, struct diag *diag);

/* Fails as opening would for want of permission or descriptors, but takes no counter. */
int perf_counters_check(const struct plan *plan, struct diag *diag);
int mmio_counters_check(const struct plan *plan, struct diag *diag);

/* The address of the registers, or 0 if MCHBAR is disabled or reads all ones. */
uint64_t mmio_base_address(uint64_t mchbar, uint64_t address_mask);
