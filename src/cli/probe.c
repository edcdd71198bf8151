#include "cli/probe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

int probe_open(struct probe *probe, const struct machine_request *request, struct diag *diag)
{
	const struct plan *plan = &probe->machine.plan;

	*probe = (struct probe){ 0 };
	if (machine_discover(&probe->machine, request, diag))
		return -1;
	probe->counters = counters_open(&probe->machine, diag);
	if (!probe->counters)
		return -1;
	probe->readings = memory_zeroed(plan->group_count, sizeof *probe->readings);
	probe->meter = meter_new(plan, probe->machine.host,
				 FORMATTED("%" PRIx64 "-%x", (uint64_t)clock_ns(CLOCK_REALTIME),
					   (unsigned)getpid()));
	return 0;
}

void probe_close(struct probe *probe)
{
	meter_free(probe->meter);
	free(probe->readings);
	if (probe->counters)
		probe->counters->close(probe->counters);
	machine_free(&probe->machine);
}

int64_t probe_start(struct probe *probe)
{
	struct instant now = clock_instant();

	probe->counters->read(probe->counters, probe->readings);
	meter_start(probe->meter, probe->readings, now);
	return now.monotonic_ns;
}

void probe_poll(struct probe *probe)
{
	struct instant now = clock_instant();

	probe->counters->read(probe->counters, probe->readings);
	meter_poll(probe->meter, probe->readings, now);
}

uint64_t probe_polls_per_interval(const struct probe *probe, int64_t interval_ns)
{
	/* 32 bits of cache lines last 4.6 s at 60 GB/s, and the kernel looks only every 5. */
	if (probe->machine.plan.width > 32)
		return 1;
	return (uint64_t)((interval_ns + NS_PER_SECOND - 1) / NS_PER_SECOND);
}
