#include "measure/command.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/diag.h"
#include "base/memory.h"
#include "base/text.h"
#include "measure/marks.h"
#include "measure/usage.h"

enum { COMMAND_TEXT_LIMIT = 65536 };

/* How long the traffic is watched after a run with a score, to see whose the writes were. */
#define SCORE_WATCH_NS (50 * NS_PER_MS)

enum stage { ANNOUNCING, STARTING, IDLING, RUNNING, ENDING, WATCHING, PROFILING, DONE };

struct command {
	struct live live;
	struct command_request request;
	struct repeats repeats;
	struct descendants descendants;
	int stopping_signal;
	struct diag problem; /* our own failure, which is held until the command ends */
	struct record profile;
	struct probe_figures probed; /* before the first run */

	/* The remaining members describe the current run. */
	enum stage stage;
	struct name_list words;
	struct marks marks;
	struct child child;
	struct relay relay;
	struct command_reads reads;
	struct phase_counts phases;
	struct cpu_times at_launch;
	struct usage usage; /* as of the command's end */
	double seconds;	    /* how long the command ran */
	struct record ending;
};

static bool is_first_run(const struct command *command)
{
	return command->repeats.point == 0 && command->repeats.step == 0;
}

static int open_tasks(struct command *command, struct diag *diag)
{
	const struct tasks_request *wanted = &command->request.live->tasks;

	if ((!wanted->ranking && !wanted->stacks) || live_open_tasks(&command->live))
		return 0;
	if (wanted->stacks) {
		*diag = command->live.task_problem;
		return -1;
	}
	if (is_first_run(command))
		report_warning(command->live.task_problem.message);
	return 0;
}

/* Counters that see only the command have its reads already. */
static int open_reads(struct command *command, struct diag *diag)
{
	struct machine *machine = &command->live.counting.machine;
	bool is_inherited = false;
	const struct core_event *sampled =
		command->live.tasks ? tasks_event(command->live.tasks, &is_inherited) : NULL;
	struct diag problem;

	if (command_reads_open(&command->reads, machine, command->child.pid, sampled, is_inherited,
			       &problem) == 0 ||
	    machine->plan.is_of_command || !command->request.needs_reads)
		return 0;
	return FAIL(
		diag, problem.problem,
		"cannot count command_read_bytes: %s\nLimit total_bytes instead, or with --baseline net_total_bytes.",
		problem.message);
}

/*
 * Copies the command line, truncated if needed: a glob can expand to more than a record may hold.
 */
static void note_words(const struct name_list *words, struct name_list *noted)
{
	for (size_t i = 0, size = 0; i < words->count; i++) {
		size += strlen(words->names[i]);
		if (i == COMMAND_WORD_LIMIT || size > COMMAND_TEXT_LIMIT) {
			name_list_add(noted, "...");
			return;
		}
		name_list_add(noted, words->names[i]);
	}
}

/* The counters are opened anew, since some of them follow only this child. */
static int begin_run(struct command *command, struct diag *diag)
{
	struct live_request request = *command->request.live;
	struct source *source = &command->live.source;

	command->stage = ANNOUNCING;
	command->live = (struct live){ .source = *source, .timer = -1 };
	source->waits = (struct waits){ 0 };
	if (repeats_describe(&command->repeats) && isatty(STDERR_FILENO))
		report("", repeats_describe(&command->repeats));
	repeats_fill_in(&command->repeats, command->request.words, &command->words);
	record_init(&command->ending, RECORD_SUMMARY);
	note_words(&command->words, &command->ending.run.command);
	repeats_label(&command->repeats, &command->ending);
	marks_open(&command->marks);
	descendants_begin_run(&command->descendants);
	if (child_fork(&command->child, &command->words, marks_path(&command->marks),
		       repeats_setting(&command->repeats), command->request.inheritance, diag))
		return -1;
	relay_open(&command->relay);
	request.machine.command = command->child.pid;
	if (live_init(&command->live, &request, diag) || open_tasks(command, diag))
		return -1;
	return open_reads(command, diag);
}

static void end_run(struct command *command)
{
	child_finish(&command->child);
	relay_close(&command->relay);
	command_reads_close(&command->reads);
	phase_counts_free(&command->phases);
	free(command->at_launch.idle_seconds);
	command->at_launch = (struct cpu_times){ 0 };
	marks_close(&command->marks);
	live_release(&command->live);
	name_list_free(&command->words);
	record_free(&command->ending);
}

/* In a sweep, a program that cannot be run is just one value's failure. */
static int launch(struct command *command, struct diag *diag)
{
	command->stage = RUNNING;
	command->at_launch = cpu_times_read();
	if (live_start(&command->live, command->request.live->interval_ns, true, diag))
		return -1;
	if (child_release(&command->child, diag) == 0)
		return 0;
	if (!command->repeats.name)
		return -1;
	report("", diag->message);
	return 0;
}

/* Call it after each sample that ends a phase. Returns the cycles that a stall share needs. */
static double end_phase(struct command *command)
{
	const struct live *live = &command->live;
	struct own_counts counts = command_reads_counts(&command->reads);
	double fewest = live->tasks && !command_reads_has_stalls(&command->reads) ?
				tasks_cycles_of_command(live->tasks, &counts.cycles) :
				0;

	phase_counts_cut(&command->phases, text_or(live->phase, UNMARKED), counts);
	return fewest;
}

/* A score begins no phase, so it is taken out of the marks. */
static void take_scores(struct command *command)
{
	struct name_list lines = command->live.marks;
	const char *phase = text_or(command->live.phase, UNMARKED);

	command->live.marks = (struct name_list){ 0 };
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.names[i], *unit;
		double score;

		if (!mark_is_score(line)) {
			name_list_add(&command->live.marks, phase = line);
		} else if (mark_parse_score(line, &score, &unit)) {
			phase_counts_score(&command->phases, phase, score, unit);
		} else {
			/* An earlier score must not pass for the one that went wrong. */
			phase_counts_score(&command->phases, phase, NAN, "");
			if (!command->ending.summary.bad_score)
				command->ending.summary.bad_score = record_keep(
					&command->ending, shortened(line, SCORE_COLUMNS));
		}
	}
	name_list_free(&lines);
}

static const struct record *next_marked(struct command *command)
{
	struct live *live = &command->live;
	const struct record *record = live_next_marked(live);

	if (record)
		return record;
	marks_take(&command->marks, &live->source.waits, &live->marks);
	take_scores(command);
	live->warning = command->marks.is_flooded ? MARK_FLOOD : NULL;
	record = live_next_marked(live);
	if (record)
		end_phase(command);
	return record;
}

static void note_own_figures(struct command *command)
{
	const struct live *live = &command->live;
	struct summary *figures = &command->ending.summary;
	struct command_part *own = &command->ending.rows[MACHINE].command;
	struct cpu_times at_end = cpu_times_read();
	double bytes = fmin(command->usage.read_bytes, 0x1p62);
	double remote = fmax(command_reads_remote_share(&command->reads),
			     live->tasks ? tasks_remote_share_of_command(live->tasks) : NAN);

	own->cpu_seconds = to_millionths(command->usage.census.cpu_seconds);
	figures->location = command_location_of(&live->counting.machine, command->probed,
						&command->at_launch, &at_end, own->cpu_seconds);
	free(at_end.idle_seconds);
	if (!isnan(command->usage.read_bytes))
		own->read_bytes = llround(bytes);
	if (!isnan(command->usage.read_bytes + remote))
		figures->command_remote_read_bytes = llround(remote * bytes);
}

static void note_end(struct command *command, const struct record *last_sample)
{
	struct source *source = &command->live.source;
	struct record *ending = &command->ending;
	const struct name_list words = ending->run.command;

	ending->run = last_sample->run;
	ending->run.command = words;
	record_keep_texts(ending);
	ending->time_us = last_sample->time_us;
	command->seconds = last_sample->elapsed_seconds;
	ending->summary.exit_status = command->child.exit_status;
	if (source->exit_status == 0)
		source->exit_status = command->child.exit_status;
	if (source->interrupted && command->child.exit_status == 0)
		ending->summary.stopped_early = FLAG_TRUE;
	if (marks_are_lost(&command->marks))
		ending->summary.marks_lost = FLAG_TRUE;
	command->usage = usage_so_far(&command->descendants, &command->reads);
	if (!usage_lacks_daemon(command->usage))
		note_own_figures(command);
	phase_counts_write(&command->phases, end_phase(command), &command->ending);
}

/* Another child's end may have woken us, so the command may have made a mark since the poll. */
static void look_for_end(struct command *command)
{
	if (command->child.has_ended ||
	    !waits_found(&command->live.source.waits, command->child.changes))
		return;
	if (child_has_ended(&command->child))
		marks_look_again(&command->marks);
	else
		descendants_reap(&command->descendants, command->child.pid);
}

/* Even if imctop fails, the command runs to its end and still gets its signals. */
static enum source_step follow(struct command *command, const struct record **record,
			       struct diag *diag)
{
	struct source *source = &command->live.source;
	enum source_step step = SOURCE_WAITING;

	look_for_end(command);
	if (!command->problem.problem && (*record = next_marked(command)))
		return SOURCE_RECORD;
	if (command->child.has_ended) {
		if (command->problem.problem) {
			*diag = command->problem;
			return SOURCE_FAILED;
		}
		/* The last sample comes first, while /proc can still tell who the command was. */
		*record = live_cut(&command->live);
		relay_close(&command->relay); /* or its witness would count as left running */
		note_end(command, *record);
		command->stage = ENDING;
		return SOURCE_RECORD;
	}
	if (!command->problem.problem)
		step = live_advance(&command->live, record, &command->problem);
	if (command->problem.problem)
		source->waits = (struct waits){ 0 };
	waits_add(&source->waits, command->child.changes, POLLIN);
	if (!command->problem.problem)
		marks_wait(&command->marks, &source->waits);
	relay_serve(&command->relay, command->child.pid, &source->waits);
	return step == SOURCE_RECORD ? step : SOURCE_WAITING;
}

static int64_t baseline_ns(const struct command *command)
{
	return repeats_is_warmup(&command->repeats) ? 0 : command->request.baseline_ns;
}

static enum source_step measure_baseline(struct command *command, const struct record **record,
					 struct diag *diag)
{
	struct summary *figures = &command->ending.summary;
	const struct record *idle;
	enum source_step step = live_advance(&command->live, &idle, diag);

	if (step != SOURCE_RECORD)
		return step;
	figures->baseline_seconds = idle->interval_seconds;
	memcpy(figures->baseline_rate, idle->rows[MACHINE].flow.rate,
	       sizeof figures->baseline_rate);
	/* Counters that see only the command have rightly stood still, since it has not begun. */
	if (idle->counts_only_command == FLAG_TRUE)
		memset(figures->baseline_rate, 0, sizeof figures->baseline_rate);
	return launch(command, diag) ? SOURCE_FAILED : follow(command, record, diag);
}

static enum source_step sum_up(struct command *command, const struct record **record)
{
	/* A summary that comes without its samples must have a length. */
	if (repeats_is_warmup(&command->repeats))
		command->ending.interval_seconds = command->seconds;
	command->stage = DONE;
	if (command->request.live->tasks.stacks) {
		command->stage = PROFILING;
		command->profile.profile = tasks_profile(command->live.tasks);
		profile_add_functions(command->profile.profile, &command->ending);
	}
	*record = &command->ending;
	return SOURCE_RECORD;
}

static int64_t idle_watch_ns(const struct command *command)
{
	return MAX(MIN(baseline_ns(command), LEFTOVER_WAIT_NS),
		   isnan(command->ending.rows[MACHINE].command.score) ? 0 : SCORE_WATCH_NS);
}

/* One more interval shows whether the idle traffic has held, and what the command has left busy. */
static enum source_step watch(struct command *command, const struct record **record,
			      struct diag *diag)
{
	struct summary *figures = &command->ending.summary;
	const struct record *after;
	struct usage later;
	enum source_step step = live_advance(&command->live, &after, diag);

	if (step != SOURCE_RECORD)
		return step;
	if (idle_watch_ns(command))
		figures->baseline_after_rate = after->rows[MACHINE].flow.rate[TOTAL];
	later = usage_so_far(&command->descendants, &command->reads);
	figures->remained = record_keep(&command->ending, later.census.left);
	if (usage_shows_work_left(command->usage, later, command->seconds))
		figures->left_running = FLAG_TRUE;
	return sum_up(command, record);
}

static enum source_step begin_watch(struct command *command, const struct record **record,
				    struct diag *diag)
{
	int64_t watch_ns = *command->usage.census.left ? LEFTOVER_WAIT_NS : idle_watch_ns(command);

	if (watch_ns == 0 || record_is_failed_run(&command->ending))
		return sum_up(command, record);
	command->stage = WATCHING;
	return live_start(&command->live, watch_ns, false, diag) ? SOURCE_FAILED :
								   watch(command, record, diag);
}

/* The loop looks for signals between two runs. */
static enum source_step go_on(struct command *command, struct diag *diag)
{
	struct source *source = &command->live.source;
	struct repeats *repeats = &command->repeats;
	int status = command->child.exit_status;

	if (repeats_is_last(repeats))
		return SOURCE_ENDED;
	if (status == 0 && source->interrupted)
		status = STATUS_SIGNAL_BASE + command->stopping_signal;
	if (source->interrupted || (status != 0 && !repeats->name)) {
		source->exit_status = status;
		report("", formatted("%s ended with status %d, so the series stops there",
				     printable(repeats_describe(repeats)), status));
		return SOURCE_ENDED;
	}
	if (!repeats_advance(repeats, status != 0))
		return SOURCE_ENDED;
	end_run(command);
	if (begin_run(command, diag))
		return SOURCE_FAILED;
	source->waits.until_ns = AT_ONCE;
	return SOURCE_WAITING;
}

static enum source_step advance(struct command *command, const struct record **record,
				struct diag *diag)
{
	switch (command->stage) {
	case ANNOUNCING:
		command->stage = STARTING;
		*record = &command->live.start;
		return SOURCE_RECORD;
	case STARTING:
		command->stage = IDLING;
		if (baseline_ns(command) ?
			    live_start(&command->live, baseline_ns(command), false, diag) :
			    launch(command, diag))
			return SOURCE_FAILED;
		return advance(command, record, diag);
	case IDLING:
		return measure_baseline(command, record, diag);
	case RUNNING:
		return follow(command, record, diag);
	case ENDING:
		return begin_watch(command, record, diag);
	case WATCHING:
		return watch(command, record, diag);
	case PROFILING:
		command->stage = DONE;
		*record = &command->profile;
		return SOURCE_RECORD;
	default:
		return go_on(command, diag);
	}
}

/* A sweep still has to show that a value failed, even if that was while it warmed up. */
static bool is_left_out(const struct command *command, const struct record *record)
{
	return repeats_is_warmup(&command->repeats) && record->type != RECORD_START &&
	       !(command->repeats.name && record_is_failed_run(record));
}

static enum source_step next(struct source *source, const struct record **record, struct diag *diag)
{
	struct command *command = (struct command *)source;
	enum source_step step;

	do
		step = advance(command, record, diag);
	while (step == SOURCE_RECORD && is_left_out(command, *record));
	return step;
}

static int control(struct source *source, struct request request, struct diag *diag)
{
	struct command *command = (struct command *)source;

	(void)diag;
	if (!request.signal)
		return 0;
	if (command->stage < RUNNING || (request.signal != SIGUSR1 && request.signal != SIGUSR2)) {
		source->interrupted = true;
		command->stopping_signal = request.signal;
	}
	if (command->stage < RUNNING) {
		command->stage = DONE;
		source->exit_status = STATUS_SIGNAL_BASE + request.signal;
	}
	/* Ctrl-C has reached the command already. */
	if (command->stage == RUNNING && !request.from_terminal)
		relay_hold(&command->relay, request.signal);
	return 0;
}

static void close_command(struct source *source)
{
	struct command *command = (struct command *)source;

	end_run(command);
	descendants_close(&command->descendants);
	repeats_close(&command->repeats);
	record_free(&command->profile);
	free(command);
}

struct source *command_open(const struct command_request *request, struct diag *diag)
{
	struct command *command = memory_zeroed(1, sizeof *command);

	command->live.source =
		(struct source){ .next = next, .control = control, .close = close_command };
	command->request = *request;
	repeats_open(&command->repeats, &request->repeats);
	record_init(&command->profile, RECORD_PROFILE);
	if (begin_run(command, diag)) {
		close_command(&command->live.source);
		return NULL;
	}
	command->probed = probe_briefly();
	return &command->live.source;
}
