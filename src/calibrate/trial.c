#include "calibrate/trial.h"

#include <stdlib.h>

#include "base/sink.h"
#include "calibrate/mapping.h"
#include "calibrate/result.h"
#include "machine/resources.h"
#include "measure/counting.h"
#include "measure/probe.h"
#include "report/canvas.h"

/* Short enough to poll 32-bit counters between rounds. */
#define ROUND_NS (400 * NS_PER_MS)

/* These limits keep the whole calibration, including the map, under 30 s. */
#define ALL_FILLING_NS (6000 * NS_PER_MS)
#define ALL_NODES_NS (3200 * NS_PER_MS)

/*
 * A channel serves the node if it moved more than this share of the busiest channel's bytes. Less
 * is the kernel's own traffic, or a few stray pages.
 */
#define SERVING_SHARE 0.2

enum { IDLE_ROUNDS = 2, READ_ROUNDS = 5, COPY_ROUNDS = 4, WRITE_ROUNDS = 3, NODE_ROUNDS = 4 };

struct trial {
	struct counting counting;
	bool has_counters;
	struct load *load;
	struct cpu_list cpus;
	struct findings findings;
	struct record idle;
	const struct record *sample; /* of the last round, or NULL without counters */
	struct calibration result;
};

static int fill(struct trial *trial)
{
	struct calibration *result = &trial->result;
	int64_t all = load_bytes(trial->load, &trial->cpus), done = 0;
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + ALL_FILLING_NS;

	while (done < all && clock_ns(CLOCK_MONOTONIC) < deadline_ns &&
	       !load_has_failed(trial->load)) {
		show_progress("filling the buffers", done, all);
		done += load_run(trial->load, (struct load_order){ LOAD_FILL, .ns = ROUND_NS })
				.bytes;
	}
	if (load_end_filling(trial->load))
		return -1;
	result->buffer_bytes = load_bytes(trial->load, &trial->cpus);
	if (done < all && !calibration_defeats_caches(result))
		result->restriction =
			"the buffers were too slow to fill, so the caches hold much of them. Try when it is quiet";
	return 0;
}

static const struct record *take_counts(struct trial *trial)
{
	const struct record *sample = meter_take(trial->counting.meter, false);

	if (sample->rows[MACHINE].flow.quality > trial->result.quality)
		trial->result.quality = sample->rows[MACHINE].flow.quality;
	if (sample->rows[MACHINE].flow.bytes[TOTAL] != 0)
		trial->result.why_still = NULL;
	return sample;
}

static void start_counting(struct trial *trial)
{
	if (trial->has_counters)
		counting_start(&trial->counting);
}

static void poll_counters(struct trial *trial)
{
	if (trial->has_counters)
		counting_poll(&trial->counting);
}

static void note_quiet_figures(struct calibration *result, struct probe *probe)
{
	size_t count;
	const struct probed_cpu *cpus = probe_take(probe, &count);

	for (size_t i = 0; i < count; i++)
		if (!isnan(cpus[i].latest.latency_seconds + cpus[i].latest.bytes_per_second))
			*APPEND(result->quiet, result->quiet_count) = cpus[i].latest;
}

/*
 * The quiet figures are measured by the probe itself, because its CPUs wake from idle for each
 * burst, which changes the figures.
 */
static int measure_idle(struct trial *trial, struct diag *diag)
{
	const struct timespec pause = clock_timespec(ROUND_NS);
	struct cpu_times before, after;
	struct probe *probe = NULL;

	if (CAN_FLUSH_CACHES && !(probe = probe_open(&(struct saved){ 0 }, diag)))
		return -1;
	start_counting(trial);
	before = cpu_times_read();
	for (int round = 0; round < IDLE_ROUNDS; round++) {
		show_progress("measuring the idle traffic", round, IDLE_ROUNDS);
		nanosleep(&pause, NULL);
		poll_counters(trial);
	}
	after = cpu_times_read();
	if (probe)
		note_quiet_figures(&trial->result, probe);
	probe_close(probe);
	FOR_EACH_CPU(cpu, &after.cpus)
		trial->result.idle_cpu_share += cpu_times_busy(&before, &after, cpu) /
						clock_seconds(after.taken_ns - before.taken_ns) /
						cpu_list_count(&after.cpus);
	free(before.idle_seconds);
	free(after.idle_seconds);
	if (trial->has_counters) {
		record_copy(&trial->idle, take_counts(trial));
		trial->result.idle_rate = trial->idle.rows[MACHINE].flow.rate[TOTAL];
	}
	return 0;
}

/* The best round counts: the others were disturbed by something else. */
static void note_rates(const struct trial *trial, const struct parts *parts, double seconds)
{
	for (size_t i = 0; i < parts->count; i++)
		parts->items[i].rate =
			fmax(parts->items[i].rate,
			     (double)load_moved_by(trial->load, &parts->items[i].cpus) / seconds);
}

/* The bytes of a row in the last round, without the idle traffic. */
static double net_total(const struct trial *trial, const struct row *row)
{
	return net_bytes(&row->flow, &trial->idle.rows[row - trial->sample->rows].flow, TOTAL);
}

/*
 * Runs a round, and compares its bytes with the counters unless `comparison` is NULL. Returns the
 * bytes per second. A copied byte is both read and written.
 */
static double run_round(struct trial *trial, struct load_order order, struct comparison *comparison)
{
	struct load_round round;

	start_counting(trial);
	round = load_run(trial->load, order);
	poll_counters(trial);
	trial->sample = trial->has_counters ? take_counts(trial) : NULL;
	if (trial->sample && comparison)
		comparison_add(comparison,
			       &(struct check_window){ trial->sample->rows[MACHINE].flow,
						       round.bytes, .seconds = round.seconds },
			       &trial->idle.rows[MACHINE].flow,
			       order.task == LOAD_READ ? READ : WRITE);
	if (trial->sample && order.task == LOAD_COPY)
		trial->result.traffic_of_copying +=
			net_total(trial, trial->sample->rows) / (double)round.bytes / COPY_ROUNDS;
	round.seconds /= order.task == LOAD_COPY ? 2 : 1;
	note_rates(trial, &trial->result.sockets, round.seconds);
	note_rates(trial, &trial->result.nodes, round.seconds);
	if (!order.cpus && order.task == LOAD_READ) {
		trial->result.own_cpu_share = fmax(trial->result.own_cpu_share, round.cpu_share);
		if (trial->sample)
			FOR_EACH_POOL(pool, trial->sample)
				trial->result.pool_bytes += net_total(trial, pool);
	}
	return (double)round.bytes / round.seconds;
}

/* Returns the best rate of the rounds. */
static double load_all(struct trial *trial, const char *step, enum load_task task, int rounds,
		       struct comparison *comparison)
{
	const struct load_order order = { task, .ns = ROUND_NS };
	double best = 0;

	for (int i = 0; i < rounds; i++) {
		show_progress(step, i, rounds);
		best = fmax(best, run_round(trial, order, comparison));
	}
	return best;
}

/* Call this after a round in which only this node was loaded. */
static void find_channels(const struct trial *trial, struct part *node)
{
	double most = 0;

	FOR_EACH_ROW(channel, trial->sample, SCOPE_CHANNEL)
		most = fmax(most, net_total(trial, channel));
	FOR_EACH_ROW(channel, trial->sample, SCOPE_CHANNEL) {
		if (!(net_total(trial, channel) > SERVING_SHARE * most))
			continue;
		if (row_socket(trial->sample, channel) == node->socket)
			name_list_add(&node->channels, channel->name);
		else
			node->is_counted_elsewhere = true;
	}
}

static void load_each_node(struct trial *trial)
{
	const struct parts *nodes = &trial->result.nodes;
	int64_t count = (int64_t)nodes->count;

	for (int64_t n = 0; n < count; n++) {
		struct part *node = &nodes->items[n];
		struct load_order order = { LOAD_READ,
					    MIN(ROUND_NS / 2, ALL_NODES_NS / NODE_ROUNDS / count),
					    .cpus = &node->cpus };

		show_progress("reading one node at a time", n, count);
		for (int i = 0; i < NODE_ROUNDS; i++)
			trial->result.read_rate = fmax(trial->result.read_rate,
						       run_round(trial, order, &node->reads));
		if (trial->sample && !record_is_estimate(trial->sample))
			find_channels(trial, node);
	}
}

static int run_trial(struct trial *trial, struct diag *diag)
{
	struct calibration *result = &trial->result;
	int64_t available = budget_available_bytes("");

	if (available < 0)
		return FAIL(diag, PROBLEM_FAILURE,
			    "cannot read MemAvailable from /proc/meminfo; is /proc mounted?");
	if (affinity_allowed_cpus(&trial->cpus, diag))
		return -1;
	placement_find(result, &trial->cpus);
	result->cache_bytes = budget_cache_bytes("", &trial->cpus);
	trial->load =
		load_new(&trial->cpus, budget_buffer_bytes(result->cache_bytes, available), diag);
	if (!trial->load)
		return -1;
	placement_bind(result, trial->load);
	if (fill(trial))
		return -1;
	placement_check(result, trial->load);
	result->threads = (size_t)cpu_list_count(&trial->cpus);
	if (measure_idle(trial, diag))
		return -1;
	result->read_rate = load_all(trial, "reading", LOAD_READ, READ_ROUNDS, &result->reads);
	result->copy_rate = load_all(trial, "copying", LOAD_COPY, COPY_ROUNDS, &result->writes);
	result->write_rate = load_all(trial, "writing", LOAD_WRITE, WRITE_ROUNDS, NULL);
	result->traffic_of_copying = fmin(fmax(result->traffic_of_copying, 2), 3);
	load_each_node(trial);
	mapping_run(result, trial->load, &trial->cpus);
	calibration_judge(result);
	result->map.most = (struct mix_limits){ result->read_rate, result->write_rate, 0 };
	/* Only a controller can tell whether the stores of a copy read their lines first. */
	if (result->verdict == VERDICT_AGREES && result->quality < QUALITY_ESTIMATED)
		result->map.most.copy = result->copy_rate / 2 * result->traffic_of_copying;
	return load_has_failed(trial->load) ? -1 : 0;
}

static void report_doubts(const struct plan *plan)
{
	struct name_list doubts = { 0 };

	plan_list_doubts(plan, &doubts);
	for (size_t i = 0; i < doubts.count; i++)
		report_warning(doubts.names[i]);
	name_list_free(&doubts);
}

/*
 * Goes on if counters are missing or not permitted, since the rates are still useful. Any other
 * error, such as a mistake in a file, is a failure.
 */
static int open_counters(struct trial *trial, struct machine_request request, struct diag *diag)
{
	request.is_calibrating = request.may_use_cores = true;
	request.findings = &trial->findings;
	trial->has_counters = counting_open(&trial->counting, &request, diag) == 0;
	trial->result.lacks_counters = !trial->has_counters;
	trial->result.synthetic = trial->has_counters && *request.root;
	if (trial->has_counters) {
		report_doubts(&trial->counting.machine.plan);
		trial->result.why_still = plan_cause_of_stillness(&trial->counting.machine.plan);
	} else if (problem_exit_status(diag->problem, false) >= STATUS_NO_COUNTERS) {
		report("warning: going on without counters: ", diag->message);
	} else {
		return -1;
	}
	return 0;
}

static int write_results(const struct trial *trial, const struct trial_request *request,
			 struct diag *diag)
{
	const char *picture = request->picture;
	const char *host = trial->counting.machine.host;
	struct buffer text = { 0 };
	struct canvas canvas = { 0 };
	struct page page = text_page(&text, request->unit, REPORT_INDENT);

	if (request->as_json)
		calibration_write_json(&trial->result, &text);
	else
		calibration_report(&page, &trial->result, host);
	if (sink_print(request->output, &text, diag))
		return -1;
	if (!picture)
		return 0;
	page = picture_page(&canvas, request->unit);
	calibration_report(&page, &trial->result, host);
	canvas_write(&canvas, "A calibration by imctop", &text);
	return sink_print(picture, &text, diag);
}

/* What was measured is shown even if it cannot be saved. */
static int conclude(struct trial *trial, const struct trial_request *request, const char *path,
		    struct diag *diag)
{
	struct diag problem;
	bool is_lost =
		path && calibration_save(&trial->result, &trial->counting.machine, path, &problem);

	trial->result.saved_in = is_lost ? NULL : path;
	if (write_results(trial, request, diag))
		return -1;
	if (is_lost)
		*diag = problem;
	return is_lost ? -1 : 0;
}

int trial_run(const struct trial_request *request, struct diag *diag)
{
	const char *path = request->save ? saved_path(request->machine.root, diag) : NULL;
	const char *picture = request->picture;
	struct trial trial = { 0 };
	int result;

	if ((request->output && sink_check_path(request->output, diag)) ||
	    (picture && sink_check_path(picture, diag)) ||
	    (request->save && (!path || saved_prepare(path, diag))))
		return -1;
	result = open_counters(&trial, request->machine, diag) ? -1 : run_trial(&trial, diag);
	report_progress_erase();
	if (result == 0)
		result = conclude(&trial, request, path, diag);
	load_free(trial.load);
	counting_close(&trial.counting);
	findings_free(&trial.findings);
	record_free(&trial.idle);
	calibration_free(&trial.result);
	return result;
}
