#include "cli/session.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/gate.h"
#include "analysis/merger.h"
#include "analysis/results.h"
#include "analysis/summary.h"
#include "analysis/victims.h"
#include "cli/loop.h"
#include "measure/command.h"
#include "recording/replay.h"
#include "tui/dashboard.h"

/* A picture is drawn from summaries, which the other outputs get only if the user asked. */
static int add_output(struct loop *loop, const struct settings *settings,
		      const struct format *format, const struct output_request *request,
		      struct diag *diag)
{
	struct consumer *output = output_open(format, request, diag), *stage = NULL;

	if (!output)
		return -1;
	if (format->has_charts ||
	    (format->is_for_people && request->skipped_samples == ALL_SAMPLES))
		stage = result_filter_open(output, format->has_charts);
	if (format->shows_only_summaries && !settings->summary)
		stage = summariser_open(stage ? stage : output);
	fanout_add(&loop->fanout, output, stage);
	return 0;
}

static bool is_redirected(const struct settings *settings)
{
	return settings->output || settings->to_stdout;
}

/* A replay runs at full speed if it judges a recording, converts it, or copies a part of it. */
static bool shows_no_samples(const struct settings *settings)
{
	bool converts = settings_judge(settings), is_service = false;
	bool cuts = window_is_asked_for(&settings->window) || settings->merged_ns;

	for (size_t i = 0; i < settings->side_count; i++) {
		const struct format *format = settings->sides[i].format;

		converts |= format->is_conversion || (cuts && format->is_recording);
		is_service |= format->is_service;
	}
	return settings->command || settings->quiet || (settings_replay(settings) && converts) ||
	       (is_service && !is_redirected(settings));
}

/* Whether all that is wanted of a replay is merged samples, or summaries and their results. */
static bool only_adds_up(const struct settings *settings)
{
	if (settings->merged_ns)
		return !settings->has_dashboard;
	for (size_t i = 0; i < settings->side_count; i++)
		if (!settings->sides[i].format->shows_only_summaries)
			return false;
	return (settings->format ? settings->quiet : shows_no_samples(settings)) &&
	       !settings->iterations;
}

static bool has_gate_on(const struct settings *settings,
			bool (*matches)(const struct field *figure))
{
	for (size_t i = 0; i < settings->gates.count; i++) {
		struct gate gate;

		gate_parse(settings->gates.items[i], &gate);
		if (matches(gate.figure))
			return true;
	}
	return false;
}

static bool is_own_reads(const struct field *figure)
{
	return figure_is(figure->key, "command_read_bytes");
}

static struct source *open_source(const struct settings *settings,
				  const struct inheritance *inheritance, struct diag *diag)
{
	const struct targets *chosen = &settings->live.tasks.chosen;
	const struct replay_request replay = {
		.paths = settings->replays.items,
		.path_count = settings->replays.count,
		.window = settings->window,
		.targets = targets_are_given(chosen) ? chosen : NULL,
		.merged_seconds = clock_seconds(settings->merged_ns),
		.peak = settings->live.machine.peak_bytes_per_second,
		.may_skip = !settings->summary && settings->side_count == 0,
		.may_merge = settings_replay(settings) && only_adds_up(settings),
	};
	const struct command_request command = {
		settings->command,     &settings->live,	  inheritance,
		settings->baseline_ns, settings->repeats, has_gate_on(settings, is_own_reads)
	};

	if (settings_replay(settings))
		return replay_open(&replay, diag);
	return settings->command ? command_open(&command, diag) : live_open(&settings->live, diag);
}

/*
 * With no format option, the main output is the dashboard or plain lines. Returns true if it opened
 * the dashboard.
 */
static bool choose_default(struct loop *loop, const struct settings *settings,
			   struct output_request *lines)
{
	struct output_request screen = *lines;
	struct consumer *dashboard = NULL;

	screen.processes |= settings->demo;
	if (shows_no_samples(settings)) {
		lines->skipped_samples = ALL_SAMPLES;
	} else if (settings->has_dashboard &&
		   (dashboard = dashboard_open(&screen, &loop->source->playback,
					       &loop->fanout.status))) {
		fanout_add(&loop->fanout, dashboard, NULL);
		/*
		 * The dashboard closes at the last sample of -n, so print that sample as plain
		 * lines.
		 */
		lines->skipped_samples =
			settings->iterations ? settings->iterations - 1 : ALL_SAMPLES;
	} else {
		return false;
	}
	lines->skips_summaries = !settings->summary;
	return dashboard;
}

static bool is_standard_error(int fd)
{
	struct stat own, errors;

	return fstat(fd, &own) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
	       own.st_dev == errors.st_dev && own.st_ino == errors.st_ino;
}

static int open_outputs(struct loop *loop, const struct settings *settings, struct diag *diag)
{
	const struct format *format = settings->format ? settings->format : &text_format;
	struct output_request request = {
		.fd = settings->command && !settings->to_stdout ? STDERR_FILENO : STDOUT_FILENO,
		.unit = settings->unit,
		.report = { settings->channels, (size_t)MIN(settings->top, ROW_LIMIT) },
		.no_channels = settings->no_channels,
		.processes = settings->live.tasks.ranking,
		.is_merged = settings->merged_ns,
	};
	bool shows_warnings;

	for (size_t i = 0; i < settings->side_count; i++) {
		request.path = settings->sides[i].path;
		if (add_output(loop, settings, settings->sides[i].format, &request, diag))
			return -1;
	}
	/* Last, because it empties a file or takes the screen. */
	request.path = settings->output;
	request.skipped_samples = settings->quiet ? ALL_SAMPLES : 0;
	shows_warnings = !settings->format && choose_default(loop, settings, &request);
	shows_warnings |= settings_write_for_people(settings) && !request.path &&
			  is_standard_error(request.fd) &&
			  (!request.skipped_samples || settings->summary);
	loop->fanout.reports_warnings = !shows_warnings && loop->source->playback.feed == FEED_LIVE;
	return add_output(loop, settings, format, &request, diag);
}

/*
 * Stages are added from the outputs back to the source. The victim finder and the summariser come
 * before the merger and --top, so they see every sample and process.
 */
static void add_stages(struct loop *loop, const struct settings *settings, struct judge *judge)
{
	loop->head = merger_open(loop->head, (size_t)MIN(settings->top, ROW_LIMIT));
	if (settings_judge(settings))
		loop->head = judge_stage(judge, loop->head);
	if (settings->summary)
		loop->head = summariser_open(loop->head);
	loop->head = victim_finder_open(loop->head);
}

/* Without -n, a signal is the usual end of a live run. */
static bool saw_everything(const struct loop *loop)
{
	const struct playback *playback = &loop->source->playback;

	return playback->feed == FEED_LIVE ? !loop->iterations || !loop->stopping : playback->ended;
}

static int run_stream(const struct settings *settings, struct source *source, struct judge *judge,
		      struct diag *diag)
{
	enum problem problem = PROBLEM_NONE;
	struct loop loop;
	int status = loop_open(&loop, source, diag) ? -1 : open_outputs(&loop, settings, diag);

	loop.iterations = settings->iterations;
	add_stages(&loop, settings, judge);
	if (status || loop_run(&loop, diag))
		problem = diag->problem;
	status = source->exit_status;
	judge_note_input(judge,
			 problem ? formatted("%s", diag->message) :
			 saw_everything(&loop) ?
				   source->loss :
				   "-n or a signal stopped imctop before it had seen everything",
			 source->window_seconds);
	loop_finish(&loop, problem);
	if (!problem && status == 0)
		status = judge_gates(judge);
	if (loop_close(&loop, problem ? diag : NULL) && !problem)
		problem = PROBLEM_FAILURE;
	return problem ? (int)problem_exit_status(problem, settings->command) : status;
}

/*
 * Without counters, the dashboard and a COMMAND's report for people go on with what there is, which
 * is more useful than an error. Other outputs need --probe for that, since a script expects
 * bandwidth.
 */
static void allow_probe(struct settings *settings)
{
	struct probe_request *probe = &settings->live.probe;
	bool is_only_output = settings->side_count == 0;

	if (settings->live.machine.source || has_gate_on(settings, figure_needs_counters))
		return;
	probe->replaces_still_counters =
		settings->has_dashboard && is_only_output && !settings_judge(settings);
	settings->live.may_count_cores = settings->command && settings->gates.count == 0 &&
					 is_only_output && settings_write_for_people(settings);
	probe->may_run_alone = probe->is_wanted || probe->replaces_still_counters ||
			       settings->live.may_count_cores;
}

static int read_baseline(const struct settings *settings, struct judge *judge, struct diag *diag)
{
	const struct replay_request request = {
		.paths = &settings->compare,
		.path_count = 1,
		.may_merge = true,
		.peak = settings->live.machine.peak_bytes_per_second
	};
	struct consumer *summariser = summariser_open(judge_stage(judge, NULL));
	const char *loss;
	int result = replay_all(&request, summariser, &loss, diag);

	judge_note_input(judge, loss, 0);
	summariser->finish(summariser, ENDING_COMPLETE);
	if (result == 0 && !judge_has_baseline(judge))
		return FAIL(
			diag, PROBLEM_FAILURE,
			"%s holds no run that succeeded. To make one:\n    imctop --runs 5 --record FILE -- COMMAND",
			settings->compare);
	return result;
}

int session_run(const struct settings *asked, const struct inheritance *inheritance,
		struct diag *diag)
{
	struct findings findings = { 0 };
	struct settings settings = *asked;
	struct judge *judge = judge_open(
		&(struct judge_request){ settings.gates, settings_series(&settings),
					 settings.compare != NULL, settings.command != NULL });
	struct source *source = NULL;
	int status;

	settings.has_dashboard = !settings.format && !shows_no_samples(&settings) &&
				 !is_redirected(&settings) && dashboard_is_possible();
	allow_probe(&settings);
	settings.live.machine.findings = &findings;
	/* The check must end before the first sample, and on the dashboard a key can start -P
	 * later. */
	settings.live.machine.may_use_cores =
		settings.command || settings.live.tasks.ranking || settings.has_dashboard;
	if (!settings.compare || read_baseline(&settings, judge, diag) == 0)
		source = open_source(&settings, inheritance, diag);
	status = source ? run_stream(&settings, source, judge, diag) : -1;
	if (source)
		source->close(source);
	judge_close(judge);
	findings_free(&findings);
	return status;
}
