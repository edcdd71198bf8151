#include "source/probe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

int probe_open(struct probe *probe, const struct machine_request *request, struct diag *diag)
{
	const struct plan *plan = &probe->machine.plan;
	const struct backend *backend;

	*probe = (struct probe){ 0 };
	backend = backend_discover(&probe->machine, request, diag);
	if (!backend)
		return -1;
	probe->counters = backend->open(&probe->machine, diag);
	if (!probe->counters)
		return -1;
	probe->readings = memory_zeroed(plan->group_count, sizeof *probe->readings);
	probe->meter = meter_new(plan, probe->machine.host);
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
	const char *run_id =
		formatted("%" PRIx64 "-%x", (uint64_t)clock_ns(CLOCK_REALTIME), (unsigned)getpid());
	struct instant now = clock_instant();

	probe->counters->read(probe->counters, probe->readings);
	meter_start(probe->meter, run_id, probe->readings, now);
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
	const struct plan *plan = &probe->machine.plan;
	int64_t period_ns = interval_ns;

	/* Half the safe gap leaves time for a late wake-up. */
	for (size_t g = 0; g < plan->group_count; g++)
		if (plan->groups[g].limits.safe_gap_ns)
			period_ns = MIN(period_ns, plan->groups[g].limits.safe_gap_ns / 2);
	return (uint64_t)((interval_ns + period_ns - 1) / period_ns);
}
