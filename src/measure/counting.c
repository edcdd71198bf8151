#include "measure/counting.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "counter/command_reads.h"
#include "measure/check.h"
#include "measure/probe.h"
#include "model/limit.h"

/* Checks the counters and the cores' event that nobody has confirmed, before they are believed. */

/* All checks together may take this long. Unmapping and a last window still fit in 0.5 s. */
#define CHECKING_NS (450 * NS_PER_MS)

/* The cores' event sees no other traffic, so it leaves most of the time to the controller. */
#define CONTROLLER_NS (CHECKING_NS * 2 / 3)

static struct flow take_controller(void *context, bool *is_near_limit)
{
	struct counting *counting = context;
	const struct record *sample;

	counting_poll(counting);
	sample = meter_take(counting->meter, false);
	*is_near_limit = sample_nearest_limit(sample, UNKNOWN);
	return sample->rows[MACHINE].flow;
}

static struct flow take_own_reads(void *context, bool *is_near_limit)
{
	*is_near_limit = false;
	return command_reads_take(context);
}

/* Gives both numbers, as in "an extra 27 GB for the 10 GB that imctop read on NUMA node 1". */
static const char *evidence(const struct check *check)
{
	return formatted("an extra %s for the %s that imctop %s%s",
			 format_bytes(comparison_counted_bytes(&check->refuted), UNIT_AUTO),
			 format_bytes(llround(check->refuted.known_bytes), UNIT_AUTO),
			 check->direction == READ ? "read" : "wrote",
			 check->node >= 0 ? formatted(" on NUMA node %d", check->node) : "");
}

/* Returns what is still in doubt about the event, or NULL. */
static const char *check_core_event(const struct machine *machine, int64_t deadline_ns)
{
	struct findings *findings = machine->request.findings;
	struct check_site sites[CORE_EVENT_PARTS];
	struct command_reads reads = { 0 };
	struct check_request request = { take_own_reads, &reads, sites, 0, deadline_ns };
	struct core_event event;
	struct diag ignored;
	const char *id;

	if (core_event_of_traffic(&event, machine, KIND_READ, &ignored) || event.part_count == 0 ||
	    !event.unconfirmed)
		return NULL;
	id = core_event_id(machine_find_cores(machine));
	if (!name_list_has(&findings->checked, id)) {
		struct check check;
		enum flag outcome;

		if (command_reads_open_own(&reads, machine->request.root, &event))
			return NULL;
		for (size_t i = 0; i < event.part_count; i++)
			sites[request.site_count++] =
				(struct check_site){ &event.parts[i].cpus, -1 };
		outcome = check_run(&request, &check);
		command_reads_close(&reads);
		findings_note(
			findings, id, outcome,
			outcome == FLAG_FALSE ?
				formatted(
					"the cores' event gives no bytes here: on CPU %d it counted %s.",
					check.cpu, evidence(&check)) :
				NULL);
	}
	return !machine_core_refutation(machine) && !name_list_has(&findings->verified, id) ?
		       event.unconfirmed :
		       NULL;
}

/* Each NUMA node of this machine that has memory, or else any CPU. The caller frees them. */
static struct check_site *find_nodes(size_t *site_count)
{
	const struct numa numa = topology_of("")->numa;
	struct check_site *sites = NULL;
	size_t count = 0;

	for (size_t i = 0; i < numa.count && numa.count > 1; i++)
		if (numa.nodes[i].has_memory)
			*APPEND(sites, count) =
				(struct check_site){ &numa.nodes[i].cpus, numa.nodes[i].id };
	if (!sites)
		*APPEND(sites, count) = (struct check_site){ NULL, -1 };
	*site_count = count;
	return sites;
}

/* The name of the PMUs without their numbers, as in "amd_umc". */
static const char *family_of(const struct plan *plan)
{
	const char *name = text_or(plan->groups->pmu, "--source mmio");
	int length = (int)strlen(name);

	while (length > 1 && strchr("_0123456789", name[length - 1]))
		length--;
	return formatted("%.*s", length, name);
}

static void check_controller(struct counting *counting, const char *id, int64_t deadline_ns)
{
	const struct plan *plan = &counting->machine.plan;
	struct check_request request = { take_controller, counting, .deadline_ns = deadline_ns };
	struct check_site *sites = find_nodes(&request.site_count);
	struct check check;
	enum flag outcome;

	request.sites = sites;
	counting_start(counting);
	outcome = check_run(&request, &check);
	if (outcome == FLAG_FALSE && plan->unconfirmed.behind_cache && check.refuted.mean < 1)
		outcome = FLAG_UNKNOWN;
	findings_note(counting->machine.request.findings, id, outcome,
		      outcome == FLAG_FALSE ?
			      formatted("the counters of %s are wrong here: they counted %s.",
					family_of(plan), evidence(&check)) :
			      NULL);
	free(sites);
}

/*
 * Checks whatever of an open `counting` is unconfirmed and has no finding yet, and notes the
 * findings. Returns true if it refuted the counters in use, which must then be chosen again.
 */
static bool checking_refutes(struct counting *counting, int64_t deadline_ns)
{
	struct machine *machine = &counting->machine;
	const struct findings *findings = machine->request.findings;
	const char *id = machine_counters_id(machine), *doubt = NULL;
	bool is_new = id && !name_list_has(&findings->checked, id);
	bool checks_controller =
		is_new && machine->plan.unconfirmed.text && !machine->plan.is_estimate;

	if (machine->request.may_use_cores || text_equals(machine->plan.source, "cores"))
		doubt = check_core_event(machine, checks_controller ? deadline_ns - CONTROLLER_NS :
								      deadline_ns);
	if (doubt && doubt != machine->plan.unconfirmed.text)
		plan_warn(&machine->plan, formatted(UNCONFIRMED, doubt));
	if (checks_controller)
		check_controller(counting, id, deadline_ns);
	machine_apply_findings(machine);
	return is_new && findings_refutation(findings, id);
}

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
	plan_warn(&machine->plan, formatted(NO_BANDWIDTH "%s.", problem_gist(diag->problem)));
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
	struct record *sample = meter_take(counting->meter, true);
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
