#include "counter/mmio.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "counter/backend.h"
#include "machine/pci.h"

enum { MCHBAR_ENABLED = 1, READ_ATTEMPTS = 3 };

/* A read that took longer was probably preempted, so its timestamp does not match its counts. */
#define PROMPT_READ_NS NS_PER_MS

struct mmio_counters {
	struct counters base;
	const struct plan *plan;
	void *window;
	size_t size;
	uint32_t first_offset; /* where the window starts, relative to MCHBAR */
	bool has_baseline;
};

uint64_t mmio_base_address(uint64_t mchbar, uint64_t address_mask)
{
	if ((uint32_t)mchbar == UINT32_MAX || mchbar >> 32 == UINT32_MAX ||
	    !(mchbar & MCHBAR_ENABLED))
		return 0;
	return mchbar & address_mask;
}

static uint64_t read_register(const struct mmio_counters *counters, uint32_t offset)
{
	const volatile void *address = (char *)counters->window + (offset - counters->first_offset);

	if (counters->plan->groups->limits.width == 32)
		return *(const volatile uint32_t *)address;
	/* One load, even in a 32-bit build, so that a carry cannot tear the value. */
	return __atomic_load_n((const volatile uint64_t *)address, __ATOMIC_RELAXED);
}

static void mmio_counters_read(struct counters *base, struct reading *readings)
{
	struct mmio_counters *counters = (struct mmio_counters *)base;

	for (size_t g = 0; g < counters->plan->group_count; g++) {
		const struct group_plan *group = &counters->plan->groups[g];
		struct reading *reading = &readings[g];
		int attempts = 0;

		do {
			reading->earliest_ns = clock_ns(CLOCK_MONOTONIC_RAW);
			for (size_t i = 0; i < group->counter_count; i++)
				reading->counts[i] =
					read_register(counters, group->counters[i].offset);
			reading->latest_ns = clock_ns(CLOCK_MONOTONIC_RAW);
		} while (reading->latest_ns - reading->earliest_ns > PROMPT_READ_NS &&
			 ++attempts < READ_ATTEMPTS);
		reading->clock_ns = (uint64_t)(reading->earliest_ns + reading->latest_ns) / 2;
		reading->enabled_ns = reading->running_ns = reading->clock_ns;
		reading->state = counters->has_baseline ? READING_GOOD : READING_BASELINE;
	}
	counters->has_baseline = true;
}

static void mmio_counters_close(struct counters *base)
{
	struct mmio_counters *counters = (struct mmio_counters *)base;

	munmap(counters->window, counters->size);
	free(counters);
}

/* Only the pages that hold the counters are mapped. */
static void size_window(struct mmio_counters *counters)
{
	const struct plan *plan = counters->plan;
	uint32_t lowest = UINT32_MAX, highest = 0;

	for (size_t g = 0; g < plan->group_count; g++) {
		for (size_t i = 0; i < plan->groups[g].counter_count; i++) {
			uint32_t offset = plan->groups[g].counters[i].offset;

			lowest = MIN(lowest, offset);
			highest = MAX(highest, offset);
		}
	}
	counters->first_offset = lowest - lowest % (uint32_t)getpagesize();
	counters->size = highest + plan->groups->limits.width / 8 - counters->first_offset;
}

static int map_window(struct mmio_counters *counters, int memory, struct diag *diag)
{
	uint64_t mchbar = pci_read_mchbar();
	uint64_t base = mmio_base_address(mchbar, counters->plan->platform->mmio.address_mask);

	if (base == 0)
		return FAIL(diag, PROBLEM_MMIO_UNAVAILABLE,
			    "MCHBAR of PCI device 00:00.0 is disabled or unreadable (0x%" PRIx64
			    "), so "
			    "nothing was mapped.\nReading it needs root. To see it:\n"
			    "    sudo setpci -s 00:00.0 48.l 4c.l",
			    mchbar);
	size_window(counters);
	counters->window = mmap(NULL, counters->size, PROT_READ, MAP_SHARED, memory,
				(off_t)(base + counters->first_offset));
	if (counters->window != MAP_FAILED)
		return 0;
	if (errno != EPERM)
		return FAIL_ERRNO(diag, errno, "cannot map MCHBAR from /dev/mem");
	return FAIL(
		diag, PROBLEM_NOT_PERMITTED,
		"the kernel will not map MCHBAR from /dev/mem: a driver has claimed the range.\n"
		"Boot with iomem=relaxed, or use the kernel's driver:\n    sudo imctop --source perf");
}

static struct counters *mmio_open(struct machine *machine, struct diag *diag)
{
	struct mmio_counters *counters;
	int memory = open("/dev/mem", O_RDONLY | O_SYNC | O_CLOEXEC);
	int result;

	if (memory < 0) {
		if (errno == EACCES || errno == EPERM)
			diag_set(
				diag, PROBLEM_NOT_PERMITTED,
				"not permitted to open /dev/mem. It needs root, and a kernel that is not "
				"in lockdown:\n    sudo imctop --source mmio");
		else
			diag_set(diag, PROBLEM_MMIO_UNAVAILABLE,
				 "cannot open /dev/mem: %s. Use the kernel's driver:\n"
				 "    imctop --source perf",
				 strerror(errno));
		return NULL;
	}
	counters = memory_zeroed(1, sizeof *counters);
	counters->base = (struct counters){ mmio_counters_read, mmio_counters_close, NULL };
	counters->plan = &machine->plan;
	result = map_window(counters, memory, diag);
	close(memory);
	if (result == 0)
		return &counters->base;
	free(counters);
	return NULL;
}

static int mmio_check(struct machine *machine, struct diag *diag)
{
	struct counters *counters = mmio_open(machine, diag);

	if (!counters)
		return -1;
	counters->close(counters);
	return 0;
}

const struct backend mmio_backend = { "mmio", machine_plan_registers, mmio_check, mmio_open,
				      .reads_hardware = true };
