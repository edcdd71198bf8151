#include "calibrate/trial.h"

#include <stdio.h>
#include <unistd.h>

#include "base/report.h"
#include "calibrate/budget.h"
#include "calibrate/load.h"
#include "calibrate/result.h"
#include "source/probe.h"

/* Short enough to poll 32-bit counters between rounds. */
#define ROUND_NS (400 * NS_PER_MS)

enum { IDLE_ROUNDS = 2, READ_ROUNDS = 5, COPY_ROUNDS = 3 };

struct trial {
	struct probe probe;
	bool has_counters;
	struct load *load;
	struct flow idle;
	struct calibration result;
};

static void show_progress(const char *phase, int64_t done, int64_t all)
{
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\rimctop: %s: %3d%%%s", phase, (int)(100 * done / all),
			done == all ? "\n" : "");
	else if (done == 0)
		report("", phase);
}

static int fill(struct trial *trial, struct diag *diag)
{
	struct load_round round = { 0 };
	int64_t all = load_bytes(trial->load);

	for (int64_t done = 0;; done += round.bytes) {
		show_progress("filling the buffers", done, all);
		if (done == all)
			return 0;
		if (load_run(trial->load, LOAD_FILL, ROUND_NS, &round, diag))
			return -1;
	}
}

static const struct record *take_counts(struct trial *trial)
{
	const struct record *sample = meter_take(trial->probe.meter);

	if (sample->rows[MACHINE].flow.quality > trial->result.quality)
		trial->result.quality = sample->rows[MACHINE].flow.quality;
	return sample;
}

static void measure_idle(struct trial *trial)
{
	const struct timespec pause = clock_timespec(ROUND_NS);

	probe_start(&trial->probe);
	for (int round = 0; round < IDLE_ROUNDS; round++) {
		show_progress("measuring the idle traffic", round, IDLE_ROUNDS);
		nanosleep(&pause, NULL);
		probe_poll(&trial->probe);
	}
	trial->idle = take_counts(trial)->rows[MACHINE].flow;
	show_progress("measuring the idle traffic", IDLE_ROUNDS, IDLE_ROUNDS);
}

static int64_t counted_net(struct trial *trial, enum direction direction)
{
	const struct record *sample = take_counts(trial);
	double net;

	/* Reading writes nothing, so a controller that has only a total can still be checked. */
	if (direction == READ && sample->rows[MACHINE].flow.bytes[READ] == UNKNOWN)
		direction = TOTAL;
	net = (double)sample->rows[MACHINE].flow.bytes[direction] -
	      trial->idle.rate[direction] * sample->interval_seconds;
	return sample->rows[MACHINE].flow.bytes[direction] == UNKNOWN || isnan(net) ?
		       UNKNOWN :
		       llround(fmax(net, 0));
}

/* `best_rate` is that of the best round: the others were disturbed by something else. */
static int run_phase(struct trial *trial, enum load_task task, struct check *check,
		     double *best_rate, struct diag *diag)
{
	const char *phase = task == LOAD_READ ? "reading" : "copying";
	int rounds = task == LOAD_READ ? READ_ROUNDS : COPY_ROUNDS;

	if (trial->has_counters)
		probe_start(&trial->probe);
	for (int i = 0; i < rounds; i++) {
		struct load_round round;

		show_progress(phase, i, rounds);
		if (load_run(trial->load, task, ROUND_NS, &round, diag))
			return -1;
		if (trial->has_counters)
			probe_poll(&trial->probe);
		check->known_bytes += round.bytes;
		*best_rate = fmax(*best_rate, (double)round.bytes * (task == LOAD_COPY ? 2 : 1) /
						      round.seconds);
	}
	check->counted_bytes = trial->has_counters ?
				       counted_net(trial, task == LOAD_READ ? READ : WRITE) :
				       UNKNOWN;
	show_progress(phase, rounds, rounds);
	return 0;
}

static int run_trial(struct trial *trial, struct diag *diag)
{
	struct calibration *result = &trial->result;
	int64_t available = budget_available_bytes("");
	struct cpu_list cpus;

	if (available < 0)
		return FAIL(diag, PROBLEM_FAILURE,
			    "cannot read MemAvailable from /proc/meminfo; is /proc mounted?");
	if (load_allowed_cpus(&cpus, diag))
		return -1;
	result->cache_bytes = budget_cache_bytes("", &cpus);
	trial->load = load_new(&cpus, budget_buffer_bytes(result->cache_bytes, available), diag);
	if (!trial->load || fill(trial, diag))
		return -1;
	result->threads = load_threads(trial->load);
	result->buffer_bytes = load_bytes(trial->load);
	if (trial->has_counters)
		measure_idle(trial);
	if (run_phase(trial, LOAD_READ, &result->reads, &result->read_rate, diag) ||
	    run_phase(trial, LOAD_COPY, &result->writes, &result->copy_rate, diag))
		return -1;
	calibration_judge(result);
	return 0;
}

static void report_doubts(const struct plan *plan)
{
	struct name_list doubts = { 0 };

	plan_list_doubts(plan, &doubts);
	for (size_t i = 0; i < doubts.count; i++)
		report_warning(doubts.names[i]);
	name_list_free(&doubts);
}

int trial_run(const struct settings *settings, struct diag *diag)
{
	struct trial trial = { 0 };
	struct buffer text = { 0 };
	int result = probe_open(&trial.probe, &settings->live.machine, diag);

	trial.has_counters = result == 0;
	trial.result.synthetic = trial.has_counters && *settings->live.machine.root;
	/* The bandwidth is worth having without counters, but a mistake in a file is not to be
	 * passed over. */
	if (result && problem_exit_status(diag->problem, false) >= STATUS_NO_COUNTERS) {
		report("warning: going on without counters: ", diag->message);
		result = 0;
	}
	if (trial.has_counters)
		report_doubts(&trial.probe.machine.plan);
	if (result == 0)
		result = run_trial(&trial, diag);
	load_free(trial.load);
	probe_close(&trial.probe);
	if (result)
		return -1;
	if (settings->format == json_lines_open)
		calibration_write_json(&trial.result, &text);
	else
		calibration_write_text(&trial.result, settings->unit, &text);
	return sink_print(settings->output, &text, diag);
}
