#include "source/counting.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/text.h"
#include "probe/probe.h"
#include "source/checking.h"

#define HELD_UP_NS (20 * NS_PER_MS)

enum { MOST_TRIES = 3 };

static int open_best(struct counting *counting, const struct machine_request *request,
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

int counting_open(struct counting *counting, const struct machine_request *request,
		  struct diag *diag)
{
	int64_t deadline_ns = 0;

	while (open_best(counting, request, diag) == 0) {
		deadline_ns = deadline_ns ? deadline_ns : clock_ns(CLOCK_MONOTONIC) + CHECKING_NS;
		if (!checking_refutes(counting, deadline_ns))
			return 0;
		counting_close(counting);
	}
	return -1;
}

int counting_go_without(struct counting *counting, struct diag *diag)
{
	struct machine *machine = &counting->machine;

	machine_begin_plan(machine, NULL);
	machine->plan.source = PROBE_SOURCE;
	plan_warn(&machine->plan, formatted(NO_BANDWIDTH "%s.", problem_gist(diag->problem)),
		  false);
	machine_apply_findings(machine);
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

/*
 * Reads every group, and returns whether `now` is the time of those readings. It is not if imctop
 * was held up meanwhile: the interval's length would then disagree with its bytes.
 */
static bool read_counters(struct counting *counting, struct instant *now)
{
	int64_t took_ns, usual_ns = counting->quickest_read_ns;

	*now = clock_instant();
	if (!counting->counters)
		return true;
	counting->counters->read(counting->counters, counting->readings);
	took_ns = clock_ns(CLOCK_MONOTONIC) - now->monotonic_ns;
	counting->quickest_read_ns = usual_ns ? MIN(usual_ns, took_ns) : took_ns;
	return took_ns < HELD_UP_NS + 2 * usual_ns;
}

const char *counting_new_id(void)
{
	return formatted("%" PRIx64 "-%x", (uint64_t)clock_ns(CLOCK_REALTIME), (unsigned)getpid());
}

int64_t counting_start(struct counting *counting)
{
	const char *run_id = counting_new_id();
	struct instant now;

	for (int tries = 1; !read_counters(counting, &now) && tries < MOST_TRIES; tries++)
		continue;
	meter_start(counting->meter, run_id, counting->readings, now);
	return now.monotonic_ns;
}

void counting_poll(struct counting *counting)
{
	bool is_timely = false;
	struct instant now;

	for (int tries = 0; !is_timely && tries < MOST_TRIES; tries++) {
		is_timely = read_counters(counting, &now);
		meter_poll(counting->meter, counting->readings, now);
	}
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
