#include "source/counting.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/text.h"
#include "probe/probe.h"

int counting_open(struct counting *counting, const struct machine_request *request,
		  struct diag *diag)
{
	const struct plan *plan = &counting->machine.plan;
	const struct backend *backend;

	*counting = (struct counting){ 0 };
	backend = backend_discover(&counting->machine, request, diag);
	if (!backend)
		return -1;
	counting->counters = backend->open(&counting->machine, diag);
	if (!counting->counters)
		return -1;
	counting->readings = memory_zeroed(plan->group_count, sizeof *counting->readings);
	counting->meter = meter_new(plan, counting->machine.host);
	return 0;
}

int counting_go_without(struct counting *counting, struct diag *diag)
{
	struct machine *machine = &counting->machine;

	machine_begin_plan(machine, NULL);
	machine->plan.source = PROBE_SOURCE;
	plan_warn(&machine->plan, formatted(NO_BANDWIDTH "%s.", problem_gist(diag->problem)),
		  false);
	if (probe_plan(&machine->plan, diag))
		return -1;
	counting->meter = meter_new(&machine->plan, machine->host);
	return 0;
}

void counting_close(struct counting *counting)
{
	meter_free(counting->meter);
	free(counting->readings);
	if (counting->counters)
		counting->counters->close(counting->counters);
	machine_free(&counting->machine);
}

static void read_counters(struct counting *counting)
{
	if (counting->counters)
		counting->counters->read(counting->counters, counting->readings);
}

const char *counting_new_id(void)
{
	return formatted("%" PRIx64 "-%x", (uint64_t)clock_ns(CLOCK_REALTIME), (unsigned)getpid());
}

int64_t counting_start(struct counting *counting)
{
	const char *run_id = counting_new_id();
	struct instant now = clock_instant();

	read_counters(counting);
	meter_start(counting->meter, run_id, counting->readings, now);
	return now.monotonic_ns;
}

void counting_poll(struct counting *counting)
{
	struct instant now = clock_instant();

	read_counters(counting);
	meter_poll(counting->meter, counting->readings, now);
}

struct record *counting_take(struct counting *counting)
{
	struct record *sample = meter_take(counting->meter);
	struct counters *counters = counting->counters;
	bool any_closed = false;

	for (size_t g = 0;
	     counters && counters->close_group && g < counting->machine.plan.group_count; g++) {
		if (meter_needs_reopening(counting->meter, g)) {
			counters->close_group(counters, g);
			any_closed = true;
		}
	}
	/* Reopen them now, so that the next interval has their counts. */
	if (any_closed)
		counting_poll(counting);
	return sample;
}

uint64_t counting_polls_per_interval(const struct counting *counting, int64_t interval_ns)
{
	const struct plan *plan = &counting->machine.plan;
	int64_t period_ns = interval_ns;

	/* Half the safe gap leaves time for a late wake-up. */
	for (size_t g = 0; g < plan->group_count; g++)
		if (plan->groups[g].limits.safe_gap_ns)
			period_ns = MIN(period_ns, plan->groups[g].limits.safe_gap_ns / 2);
	return (uint64_t)((interval_ns + period_ns - 1) / period_ns);
}
