/* Counting with the memory controller's PMUs. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "counter/backend.h"
#include "counter/perf_event.h"
#include "machine/diagnosis.h"
#include "machine/resources.h"

/* Counting through the kernel: one group per PMU and die, and one read() per group. */

/*
 * Opening a group briefly stops the others on its PMU, so optional groups are reopened less often.
 */
#define REOPEN_PAUSE_NS (100 * NS_PER_MS)
#define OPTIONAL_REOPEN_PAUSE_NS (60 * NS_PER_SECOND)

enum { OTHER_DESCRIPTORS = 8 }; /* standard streams, timer, signals, outputs */

static const struct pmu_config cpu_clock = { { PERF_COUNT_SW_CPU_CLOCK } };

struct group {
	int fds[GROUP_EVENT_LIMIT + 1]; /* the leader first */
	size_t fd_count;		/* 0 while closed */
	size_t clock_position;
	uint32_t unopened;
	bool absent;
	bool has_baseline;
	uint64_t enabled_ns;
	uint64_t waiting_ns; /* the time for which it has been enabled but off the counters */
	bool has_waited;     /* it was off the counters between the last two readings */
	int64_t reopen_at_ns;
};

struct perf_counters {
	struct counters base;
	const struct plan *plan;
	struct group *groups;
};

static void group_close(struct group *group)
{
	while (group->fd_count > 0)
		close(group->fds[--group->fd_count]);
}

static int group_add(struct group *group, uint32_t type, struct pmu_config config, int cpu,
		     bool pin)
{
	struct perf_event_attr attr = perf_event_describe(type, config);
	bool leads = group->fd_count == 0;
	int fd;

	attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	/* Siblings that are opened disabled, or join a running leader, can silently count zero. */
	attr.disabled = leads;
	attr.pinned = leads && pin;
	fd = perf_event_open(&attr, -1, cpu, leads ? -1 : group->fds[0]);
	if (fd < 0)
		return fd;
	group->fds[group->fd_count++] = fd;
	return 0;
}

static bool is_refusal(int error)
{
	return error == -EINVAL || error == -ENOENT || error == -EOPNOTSUPP;
}

/*
 * How many counters come before cpu-clock. The kernel reads members in order, so the clock directly
 * follows the bytes that it is to time. It never leads: kernels 6.2 to 6.12.79 mishandle that.
 */
static size_t clock_position(const struct group_plan *plan)
{
	size_t position = 1;

	while (position < plan->counter_count &&
	       (kind_counts_bytes(plan->counters[position].kind) || !group_counts_bytes(plan)))
		position++;
	return position;
}

/* Returns 0 or -errno. */
static int group_open(struct group *group, const struct group_plan *plan, int cpu)
{
	int error = 0;

	*group = (struct group){ .clock_position = clock_position(plan) };
	for (size_t i = 0; i < plan->counter_count && !error; i++) {
		error = group_add(group, plan->type, plan->counters[i].config, cpu, plan->pinned);
		if (is_refusal(error) && i > 0 && !kind_counts_bytes(plan->counters[i].kind)) {
			group->unopened |= 1U << i;
			error = 0;
		}
		if (!error && i + 1 == group->clock_position)
			error = group_add(group, PERF_TYPE_SOFTWARE, cpu_clock, cpu, false);
	}
	if (error)
		group_close(group);
	return error;
}

/* Returns 0 or -errno. */
static int group_enable(struct group *group)
{
	int error = ioctl(group->fds[0], PERF_EVENT_IOC_ENABLE, 0) < 0 ? -errno : 0;

	if (error)
		group_close(group);
	return error;
}

/* Hotplug changes which CPU serves a die, and loading the driver again changes the type. */
static bool group_reopen(struct group *group, const struct group_plan *plan, const char *root)
{
	const struct pmu pmu = { root, plan->pmu };
	struct group_plan current = *plan;
	struct sites sites = { 0 };
	struct diag ignored;
	int cpu = -1;

	if (pmu_type(&pmu, &current.type, &ignored) == 0 &&
	    sites_find(&sites, &pmu, plan->cpu_per_die, &ignored) == 0)
		for (size_t i = 0; i < sites.count; i++)
			if (site_is_same(sites.items[i], plan->site) ||
			    (plan->has_one_site && sites.count == 1))
				cpu = sites.items[i].cpu;
	free(sites.items);
	return cpu >= 0 && group_open(group, &current, cpu) == 0 && group_enable(group) == 0;
}

/* A group whose CPU went away reads short, or stands still, without any error. */
static bool group_read(struct group *group, const struct group_plan *plan, struct reading *reading)
{
	struct {
		uint64_t count, enabled_ns, running_ns, values[GROUP_EVENT_LIMIT + 1];
	} data;
	size_t size = (3 + group->fd_count) * sizeof(uint64_t), next = 0;

	if (group->fd_count == 0 || read(group->fds[0], &data, size) != (ssize_t)size ||
	    data.count != group->fd_count ||
	    (group->has_baseline && data.enabled_ns == group->enabled_ns))
		return false;
	reading->state = group->has_baseline ? READING_GOOD : READING_BASELINE;
	reading->unopened = group->unopened;
	reading->enabled_ns = group->enabled_ns = data.enabled_ns;
	reading->running_ns = data.running_ns;
	group->has_waited = data.enabled_ns - data.running_ns > group->waiting_ns;
	group->waiting_ns = data.enabled_ns - data.running_ns;
	for (size_t i = 0; i < plan->counter_count; i++) {
		reading->counts[i] = group->unopened >> i & 1 ? 0 : data.values[next++];
		if (i + 1 == group->clock_position)
			reading->clock_ns = data.values[next++];
	}
	group->has_baseline = true;
	return true;
}

static void group_recover(struct group *group, const struct group_plan *plan, const char *root,
			  struct reading *reading)
{
	group_close(group);
	reading->state = group->absent ? READING_ABSENT : READING_FAILED;
	if (group->absent || reading->earliest_ns < group->reopen_at_ns)
		return;
	/*
	 * While the socket is offline there is nothing to open, so frequent retries are harmless.
	 */
	if (!group_reopen(group, plan, root)) {
		group->reopen_at_ns = reading->earliest_ns + REOPEN_PAUSE_NS;
		return;
	}
	group->reopen_at_ns =
		reading->earliest_ns +
		(group_counts_bytes(plan) ? REOPEN_PAUSE_NS : OPTIONAL_REOPEN_PAUSE_NS);
	group_read(group, plan, reading);
}

/*
 * While some group waits for a counter, the kernel rotates the PMU's groups at every tick, and
 * Intel's driver freezes the whole PMU during each rotation. A pinned group then loses counts,
 * although its running time shows no loss. Our unpinned groups on that PMU, which follow the pinned
 * one in the plan, reveal the rotation.
 */
static bool was_frozen(const struct perf_counters *counters, size_t index)
{
	const struct group_plan *groups = counters->plan->groups, *pinned = &groups[index];

	for (size_t i = index + 1;
	     pinned->pinned && i < counters->plan->group_count &&
	     strcmp(groups[i].pmu, pinned->pmu) == 0 && site_is_same(groups[i].site, pinned->site);
	     i++)
		if (counters->groups[i].fd_count > 0 && counters->groups[i].has_waited)
			return true;
	return false;
}

static void perf_counters_read(struct counters *base, struct reading *readings)
{
	struct perf_counters *counters = (struct perf_counters *)base;
	const struct plan *plan = counters->plan;
	int64_t now = clock_ns(CLOCK_MONOTONIC_RAW);

	for (size_t i = 0; i < plan->group_count; i++) {
		readings[i].earliest_ns = now;
		if (!group_read(&counters->groups[i], &plan->groups[i], &readings[i]))
			group_recover(&counters->groups[i], &plan->groups[i], plan->root,
				      &readings[i]);
		readings[i].latest_ns = now = clock_ns(CLOCK_MONOTONIC_RAW);
	}
	for (size_t i = 0; i < plan->group_count; i++)
		readings[i].was_frozen = was_frozen(counters, i);
}

static void perf_counters_close_group(struct counters *base, size_t group)
{
	group_close(&((struct perf_counters *)base)->groups[group]);
}

static void perf_counters_close(struct counters *base)
{
	struct perf_counters *counters = (struct perf_counters *)base;

	for (size_t i = 0; i < counters->plan->group_count; i++)
		group_close(&counters->groups[i]);
	free(counters->groups);
	free(counters);
}

static bool open_on_another_socket(const struct perf_counters *counters,
				   const struct group_plan *of)
{
	for (size_t i = 0; i < counters->plan->group_count; i++) {
		const struct group_plan *other = &counters->plan->groups[i];

		if (counters->groups[i].fd_count && group_counts_bytes(other) &&
		    strcmp(other->pmu, of->pmu) == 0 && !site_is_same(other->site, of->site))
			return true;
	}
	return false;
}

static int open_groups(struct perf_counters *counters, struct diag *diag)
{
	const struct plan *plan = counters->plan;
	int *errors = memory_zeroed(plan->group_count, sizeof *errors);
	int result = 0;

	for (size_t i = 0; i < plan->group_count; i++)
		errors[i] = group_open(&counters->groups[i], &plan->groups[i],
				       plan->groups[i].site.cpu);
	/*
	 * Enable only after all are open, because on Yitian each open resets all of that PMU's
	 * counters.
	 */
	for (size_t i = 0; i < plan->group_count; i++)
		if (!errors[i])
			errors[i] = group_enable(&counters->groups[i]);
	for (size_t i = 0; i < plan->group_count && result == 0; i++) {
		const struct group_plan *group = &plan->groups[i];

		/* A channel that exists on only some sockets gives EINVAL on the others. */
		counters->groups[i].absent =
			group_counts_bytes(group) && !group->is_hbm ?
				errors[i] == -EINVAL && open_on_another_socket(counters, group) :
				is_refusal(errors[i]);
		if (errors[i] && !counters->groups[i].absent) {
			diagnose_perf_error(plan->root,
					    formatted("%s on CPU %d", group->pmu, group->site.cpu),
					    -errors[i], diag);
			result = -1;
		}
	}
	free(errors);
	return result;
}

/*
 * Reading a group from another CPU interrupts the group's own CPU, which is most of the cost of a
 * sample. So move to that CPU, and then restore our affinity. The scheduler leaves us there for as
 * long as the CPU is idle.
 */
static void move_to_cpu(int cpu)
{
	struct cpu_list allowed;
	struct diag ignored;

	if (affinity_allowed_cpus(&allowed, &ignored) == 0 && cpu_list_has(&allowed, cpu) &&
	    affinity_pin(cpu))
		affinity_allow(&allowed);
}

/* Returns NULL on failure. The plan must outlive the counters. */
static struct counters *perf_groups_open(const struct plan *plan, struct diag *diag)
{
	struct perf_counters *counters = memory_zeroed(1, sizeof *counters);

	counters->base = (struct counters){ perf_counters_read, perf_counters_close,
					    perf_counters_close_group };
	counters->plan = plan;
	counters->groups = memory_zeroed(plan->group_count, sizeof *counters->groups);
	move_to_cpu(plan->groups[0].site.cpu);
	if (open_groups(counters, diag) == 0)
		return &counters->base;
	perf_counters_close(&counters->base);
	return NULL;
}

/*
 * Fails if opening would fail for lack of permission or file descriptors. Uses no hardware counter.
 */
static int perf_groups_check(const struct plan *plan, struct diag *diag)
{
	/* A CPU-wide clock needs the same permission as an uncore event. */
	struct perf_event_attr attr = perf_event_describe(PERF_TYPE_SOFTWARE, cpu_clock);
	int fd = perf_event_open(&attr, -1, plan->groups[0].site.cpu, -1);
	size_t needed = OTHER_DESCRIPTORS;
	struct rlimit limit;

	if (fd >= 0)
		close(fd);
	if (fd == -EACCES || fd == -EPERM) {
		diagnose_perf_error(plan->root, plan->groups[0].pmu, -fd, diag);
		return -1;
	}
	for (size_t i = 0; i < plan->group_count; i++)
		needed += plan->groups[i].counter_count + 1;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && needed > limit.rlim_max)
		return FAIL_ERRNO(diag, EMFILE, "counting needs %zu descriptors", needed);
	return 0;
}

/*
 * The back end for the memory controller's PMUs. It uses the first matching family that really
 * counts.
 */

/* Wait long enough to get a turn on counters that are multiplexed with another tool. */
enum { LOOKS = 20, LOOK_PAUSE_MS = 10 };

/* Before Linux 6.12.110, AMD's driver accepts a group for a PMU with no counters to run it. */
static bool any_group_runs(struct counters *counters, const struct plan *plan)
{
	const struct timespec pause = clock_timespec(LOOK_PAUSE_MS * NS_PER_MS);
	struct reading *readings = memory_zeroed(plan->group_count, sizeof *readings);
	bool runs = false;

	for (int look = 0; look < LOOKS && !runs; look++) {
		if (look > 0)
			nanosleep(&pause, NULL);
		counters->read(counters, readings);
		for (size_t i = 0; i < plan->group_count; i++)
			runs |= group_counts_bytes(&plan->groups[i]) && readings[i].running_ns > 0;
	}
	free(readings);
	return runs;
}

/*
 * Returns NULL if no family can count now. `diag` then has PROBLEM_FAILURE, unless permission or
 * file descriptors are lacking. Those are no reason to try another family.
 */
static struct counters *open_first_that_runs(struct machine *machine, struct diag *diag)
{
	struct plan *plan = &machine->plan;
	char preferred[PMU_NAME_SIZE];

	TEXT_SET(preferred, plan->groups[0].pmu);
	diag->problem = PROBLEM_FAILURE;
	for (size_t choice = 0; choice < machine->family_count && diag->problem == PROBLEM_FAILURE;
	     choice++) {
		struct counters *counters = NULL;
		struct diag ignored;

		if (choice == 0 || machine_use_family(machine, choice, &ignored) == 0)
			counters = perf_groups_open(plan, diag);
		if (counters && any_group_runs(counters, plan)) {
			/* A family with fewer events of the same PMU has a caveat of its own. */
			if (strcmp(preferred, plan->groups[0].pmu) != 0)
				plan_warn(plan,
					  formatted("%s cannot count here, so %s is used instead.",
						    preferred, plan->groups[0].pmu));
			return counters;
		}
		if (counters)
			counters->close(counters);
	}
	return NULL;
}

static struct counters *perf_open(struct machine *machine, struct diag *diag)
{
	if (machine->family_count > 1) {
		struct counters *counters = open_first_that_runs(machine, diag);

		/*
		 * If no family runs, use the first: it gives the best error message, and may get
		 * its counters later.
		 */
		if (counters || diag->problem != PROBLEM_FAILURE ||
		    machine_use_family(machine, 0, diag))
			return counters;
	}
	return perf_groups_open(&machine->plan, diag);
}

static int perf_check(struct machine *machine, struct diag *diag)
{
	struct counters *counters;
	struct diag ignored;

	if (perf_groups_check(&machine->plan, diag))
		return -1;
	if (machine->family_count == 1)
		return 0;
	counters = open_first_that_runs(machine, &ignored);
	if (!counters)
		return machine_use_family(machine, 0, diag);
	counters->close(counters);
	return 0;
}

const struct backend perf_backend = { "perf", machine_plan_pmus, perf_check, .open = perf_open };
