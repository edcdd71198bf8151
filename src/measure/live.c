#include "measure/live.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

static bool has_counters(const struct live *live)
{
	return live->counting.machine.plan.group_count > 0;
}

static void probing_stop(struct live *live)
{
	probe_close(live->probe);
	live->probe = NULL;
	text_replace(&live->probe_problem, NULL);
}

static int open_probe(struct live *live, struct diag *diag)
{
	struct saved saved;

	text_replace(&live->probe_problem, saved_load(&saved, &live->counting.machine));
	live->probe = probe_open(&saved, diag);
	saved_free(&saved);
	return live->probe ? 0 : -1;
}

/* The meter sets all of this anew in its next sample. */
static void hide_counters(const struct plan *plan, struct record *sample)
{
	struct name_list others = sample->warnings;

	sample->run.source = PROBE_SOURCE;
	sample->verified = FLAG_UNKNOWN;
	FOR_EACH_IN_LAYOUT(row, sample) {
		row_drop_flow(row, QUALITY_MISSING);
		row->limit.utilization = NAN;
	}
	sample->warnings = (struct name_list){ 0 };
	record_warn(sample, plan->is_estimate ? NO_BANDWIDTH
				    "the cores' counters exist, but do not count." :
						NO_BANDWIDTH
				    "the counters stand still. Try imctop --calibrate.");
	/* An estimate's warnings are about figures that are not shown. */
	for (size_t i = 0; i < others.count && !plan->is_estimate; i++)
		record_warn(sample, others.names[i]);
	name_list_free(&others);
}

/* The probe's own reads prove that counters which have seen nothing are dead. */
static bool disproves_counters(const struct live *live)
{
	return live->request.probe.may_run_alone && live->probe &&
	       probe_flush_outcome(live->probe) == FLAG_TRUE &&
	       !live->counting.machine.plan.is_of_command;
}

/* A running machine always moves some bytes, so the counters may be dead until they count one. */
static void follow_counters(struct live *live, struct record *sample)
{
	bool replaces = live->request.probe.replaces_still_counters;
	struct diag ignored;

	live->has_counted |= sample->rows[MACHINE].flow.bytes[TOTAL] > 0;
	if (live->has_counted && !live->request.probe.is_wanted)
		probing_stop(live);
	if (live->has_counted)
		return;
	if (replaces ? live->probe || open_probe(live, &ignored) == 0 : disproves_counters(live))
		hide_counters(&live->counting.machine.plan, sample);
}

static void add_warnings(const struct live *live, size_t cpu_count, struct record *sample)
{
	if (probe_flush_outcome(live->probe) == FLAG_FALSE)
		record_warn(
			sample,
			"The probe gives no figure: flushing the caches has no effect here, as under an emulator.");
	else if (!record_is_probe_only(sample) && !live->counting.machine.plan.is_of_command)
		record_warn(
			sample,
			formatted("The totals include the probe's own reads, of about %.0f MB/s.",
				  probe_own_traffic(live->probe) / 1e6));
	if (cpu_count == 1)
		record_warn(sample,
			    "The probe has only one CPU, and cannot see a load that runs there.");
	if (live->probe_problem)
		record_warn(sample, live->probe_problem);
}

/* Adds the probe's gauges and warnings to the meter's sample. */
static void probing_take(struct live *live, struct record *sample)
{
	const struct probed_cpu *cpus;
	size_t count;

	if (CAN_FLUSH_CACHES && has_counters(live))
		follow_counters(live, sample);
	if (!live->probe)
		return;
	cpus = probe_take(live->probe, &count);
	probe_set_gauges(cpus, count, sample);
	add_warnings(live, count, sample);
}

/* The mean of a longer time would hide a spike. */
#define LONGEST_PART_NS NS_PER_SECOND

static int schedule(struct live *live, int64_t start_ns, int64_t interval_ns, bool in_parts,
		    struct diag *diag)
{
	int64_t parts = in_parts ? (interval_ns + LONGEST_PART_NS - 1) / LONGEST_PART_NS : 1;
	uint64_t polls = counting_polls_per_interval(&live->counting, interval_ns / parts);
	int64_t period_ns = interval_ns / parts / (int64_t)polls;
	const struct itimerspec times = { clock_timespec(period_ns),
					  clock_timespec(start_ns + period_ns) };

	live->interval_ns = interval_ns;
	live->parts = (uint64_t)parts;
	live->polls_per_part = polls;
	live->ticks = 0;
	live->source.playback.interval_seconds = clock_seconds(interval_ns);
	live->source.playback.changes++;
	if (timerfd_settime(live->timer, TFD_TIMER_ABSTIME, &times, NULL) < 0)
		return FAIL_ERRNO(diag, errno, "cannot set the timer");
	return 0;
}

int live_start(struct live *live, int64_t interval_ns, bool in_parts, struct diag *diag)
{
	if (live->groups)
		groups_take(live->groups, NULL);
	/* Earlier bursts do not enter the figures of this run. */
	if (live->probe)
		probe_restart(live->probe);
	else if ((live->request.probe.is_wanted || !has_counters(live)) && open_probe(live, diag))
		return -1;
	return schedule(live, counting_start(&live->counting), interval_ns, in_parts, diag);
}

bool live_open_tasks(struct live *live)
{
	const struct tasks_request *request = &live->request.tasks;

	if (request->ranking && !live->groups)
		live->groups = groups_open(&live->counting.machine, &request->chosen);
	live->tasks = tasks_open(&live->counting.machine, request, &live->task_problem);
	live->source.playback.task_problem = live->tasks ? NULL : live->task_problem.message;
	live->source.playback.changes++;
	return live->tasks;
}

static const struct record *take_sample(struct live *live, bool is_part)
{
	struct record *sample = counting_take(&live->counting);

	probing_take(live, sample);
	if (live->tasks)
		tasks_take(live->tasks, live->tasks_began_late ? NULL : sample);
	live->tasks_began_late = false;
	if (live->groups)
		groups_take(live->groups, sample);
	if (live->warning)
		record_warn(sample, live->warning);
	if (live->request.machine.command)
		sample->during_command = FLAG_TRUE;
	if (live->counting.machine.plan.is_of_command)
		sample->counts_only_command = FLAG_TRUE;
	sample->is_part = is_part;
	sample->mark = live->phase;
	live->mark.run.id = sample->run.id;
	live->mark.time_us = sample->time_us;
	live->mark.elapsed_seconds = sample->elapsed_seconds;
	live->mark.monotonic_seconds = sample->monotonic_seconds;
	return sample;
}

const struct record *live_cut(struct live *live)
{
	counting_poll(&live->counting);
	return take_sample(live, false);
}

const struct record *live_next_marked(struct live *live)
{
	if (live->marks_given == live->marks.count) {
		name_list_free(&live->marks);
		live->marks_given = 0;
		live->has_cut_for_marks = false;
		return NULL;
	}
	if (!live->has_cut_for_marks) {
		live->has_cut_for_marks = true;
		return live_cut(live);
	}
	text_replace(&live->phase, live->marks.names[live->marks_given++]);
	live->mark.mark = live->phase;
	return &live->mark;
}

/* Returns what to wait for before the next call. */
static struct waits follow_tasks(struct live *live)
{
	struct waits waits = { 0 };

	if (live->groups)
		waits.until_ns = groups_follow(live->groups);
	if (live->tasks)
		tasks_follow(live->tasks, live->interval_ns / (int64_t)live->parts,
			     &live->source.waits, &waits);
	return waits;
}

enum source_step live_advance(struct live *live, const struct record **sample, struct diag *diag)
{
	struct waits *waits = &live->source.waits;
	uint64_t ticks = 0;
	bool ends_part;

	if (waits_found(waits, live->timer) && read(live->timer, &ticks, sizeof ticks) < 0 &&
	    errno != EAGAIN)
		return FAIL_ERRNO(diag, errno, "cannot read the timer");
	if (ticks)
		counting_poll(&live->counting);
	*waits = follow_tasks(live);
	waits_add(waits, live->timer, POLLIN);
	ends_part = live->ticks % live->polls_per_part + ticks >= live->polls_per_part;
	live->ticks += ticks;
	if (!ends_part)
		return SOURCE_WAITING;
	*sample = take_sample(live, live->ticks < live->parts * live->polls_per_part);
	live->ticks %= live->parts * live->polls_per_part;
	return SOURCE_RECORD;
}

static enum source_step next(struct source *source, const struct record **record, struct diag *diag)
{
	struct live *live = (struct live *)source;

	if (live->stopped || (live->stopping && live->interval_ns == 0))
		return SOURCE_ENDED;
	if (!live->announced) {
		live->announced = true;
		*record = &live->start;
		return SOURCE_RECORD;
	}
	if ((*record = live_next_marked(live)))
		return SOURCE_RECORD;
	if (live->stopping) {
		live->stopped = true;
		*record = live_cut(live);
		return SOURCE_RECORD;
	}
	if (live->interval_ns == 0 && live_start(live, live->request.interval_ns, true, diag))
		return SOURCE_FAILED;
	return live_advance(live, record, diag);
}

static int64_t next_interval(int64_t interval_ns, bool longer)
{
	static const int64_t steps_ms[] = { 1,	 2,    5,    10,   20,	  50,	 100,  200,
					    500, 1000, 2000, 5000, 10000, 30000, 60000 };

	for (size_t i = 0; i < COUNT_OF(steps_ms); i++) {
		int64_t step_ns = steps_ms[longer ? i : COUNT_OF(steps_ms) - 1 - i] * NS_PER_MS;

		if (longer ? step_ns > interval_ns : step_ns < interval_ns)
			return step_ns;
	}
	return interval_ns;
}

static int control(struct source *source, struct request request, struct diag *diag)
{
	struct live *live = (struct live *)source;

	source->interrupted |= request.type == REQUEST_INTERRUPT;
	live->stopping |= request.type == REQUEST_INTERRUPT || request.type == REQUEST_STOP;
	if (request.type == REQUEST_PROCESSES && !live->tasks) {
		live->request.tasks.ranking = true;
		live->tasks_began_late = live_open_tasks(live) && live->interval_ns;
	}
	if (request.type == REQUEST_MARK && live->interval_ns)
		name_list_add(&live->marks, formatted("mark %" PRIu64, ++live->marks_by_key));
	if ((request.type != REQUEST_MORE && request.type != REQUEST_LESS) ||
	    live->interval_ns == 0)
		return 0;
	/* A held key keeps moving the deadline, so poll now, or 32-bit counters could wrap unseen.
	 */
	counting_poll(&live->counting);
	return schedule(live, clock_ns(CLOCK_MONOTONIC),
			next_interval(live->interval_ns, request.type == REQUEST_MORE), true, diag);
}

/* `why` says why the controller cannot be counted. */
static bool open_cores(struct live *live, enum problem why)
{
	struct machine_request request = live->request.machine;
	struct diag ignored;

	request.source = "cores";
	counting_close(&live->counting);
	if (counting_open(&live->counting, &request, &ignored) == 0) {
		plan_warn(
			&live->counting.machine.plan,
			formatted(
				"The memory controller would show all traffic, and how near it is to the limit, but %s.",
				problem_gist(why)));
		return true;
	}
	return false;
}

static int open_counters(struct live *live, struct diag *diag)
{
	const struct live_request *request = &live->request;

	if (counting_open(&live->counting, &request->machine, diag) == 0)
		return 0;
	if (request->may_count_cores &&
	    problem_exit_status(diag->problem, false) >= STATUS_NO_COUNTERS &&
	    open_cores(live, diag->problem))
		return 0;
	if (!request->probe.may_run_alone || !CAN_FLUSH_CACHES ||
	    problem_exit_status(diag->problem, false) < STATUS_NO_COUNTERS) {
		backend_offer_others(&live->counting.machine, diag);
		if (request->probe.is_wanted &&
		    problem_exit_status(diag->problem, false) >= STATUS_NO_COUNTERS)
			diag_append(diag, "\nThe probe cannot run alone, since --source or "
					  "--fail-above asks for counters.");
		return -1;
	}
	/* The samples' warning is enough for a COMMAND, and for a user who asked for the probe. */
	if (!request->probe.is_wanted && !request->machine.command)
		report("measuring with the probe only: ", diag->message);
	return counting_go_without(&live->counting, diag);
}

int live_init(struct live *live, const struct live_request *request, struct diag *diag)
{
	live->request = *request;
	live->timer = -1;
	if (targets_check(&request->tasks.chosen, diag) ||
	    (request->probe.is_wanted && probe_check(diag)) || open_counters(live, diag))
		return -1;
	record_init(&live->start, RECORD_START);
	record_init(&live->mark, RECORD_MARK);
	plan_list_doubts(&live->counting.machine.plan, &live->start.warnings);
	live->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	return live->timer < 0 ? FAIL_ERRNO(diag, errno, "cannot make a timer") : 0;
}

void live_release(struct live *live)
{
	if (live->timer >= 0)
		close(live->timer);
	record_free(&live->start);
	record_free(&live->mark);
	name_list_free(&live->marks);
	free(live->phase);
	probing_stop(live);
	groups_close(live->groups);
	tasks_close(live->tasks);
	counting_close(&live->counting);
}

static void close_live(struct source *source)
{
	live_release((struct live *)source);
	free(source);
}

struct source *live_open(const struct live_request *request, struct diag *diag)
{
	struct live *live = memory_zeroed(1, sizeof *live);

	live->source = (struct source){ .next = next, .control = control, .close = close_live };
	if (live_init(live, request, diag)) {
		close_live(&live->source);
		return NULL;
	}
	if (request->tasks.ranking && !live_open_tasks(live))
		report_warning(live->task_problem.message);
	if (live->tasks && tasks_notice(live->tasks))
		report_warning(tasks_notice(live->tasks));
	return &live->source;
}
