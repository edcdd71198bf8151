#include "source/command.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/report.h"
#include "base/text.h"
#include "source/marks.h"

enum { COMMAND_TEXT_LIMIT = 65536 };

enum stage { ANNOUNCING, STARTING, IDLING, RUNNING, SUMMING_UP, PROFILING, DONE };

struct command {
	struct live live;
	struct command_request request;
	uint64_t runs; /* that have begun */
	int64_t began_ns;
	int stopping_signal;
	struct marks marks;
	struct child child;
	enum stage stage;
	struct record ending;
	struct record profile;
	struct diag problem; /* ours, while the command goes on */
};

static int open_tasks(struct command *command, struct diag *diag)
{
	const struct tasks_request *wanted = &command->request.live->tasks;

	if ((!wanted->ranking && !wanted->stacks) || live_open_tasks(&command->live))
		return 0;
	if (wanted->stacks) {
		*diag = command->live.task_problem;
		return -1;
	}
	if (command->runs == 1)
		report_warning(command->live.task_problem.message);
	return 0;
}

/* The counters are opened anew, since some of them follow only this child. */
static int begin_run(struct command *command, struct diag *diag)
{
	struct live_request request = *command->request.live;

	command->runs++;
	command->stage = ANNOUNCING;
	command->live = (struct live){ .source = command->live.source, .timer = -1 };
	command->live.source.waits = (struct waits){ 0 };
	command->child = (struct child){ 0 };
	marks_open(&command->marks);
	if (child_fork(&command->child, command->request.words, marks_path(&command->marks),
		       command->request.inheritance, diag))
		return -1;
	request.machine.command = command->child.pid;
	return live_init(&command->live, &request, command->runs == 1, diag) ||
			       open_tasks(command, diag) ?
		       -1 :
		       0;
}

static void end_run(struct command *command)
{
	child_finish(&command->child);
	marks_close(&command->marks);
	live_release(&command->live);
}

static void show_progress(const struct command *command)
{
	uint64_t done = command->runs - 1, all = command->request.runs;
	double each = clock_seconds(clock_ns(CLOCK_MONOTONIC) - command->began_ns) / (double)done;

	if (all > 1 && isatty(STDERR_FILENO))
		report("", formatted("run %" PRIu64 " of %" PRIu64 "%s", command->runs, all,
				     done ? formatted(", about %s to go",
						      format_duration(
							      ceil(each * (double)(all - done)))) :
					    ""));
}

static int launch(struct command *command, struct diag *diag)
{
	command->stage = RUNNING;
	if (live_start(&command->live, command->request.live->interval_ns, true, diag))
		return -1;
	return child_release(&command->child, diag);
}

static const struct record *next_marked(struct command *command)
{
	struct live *live = &command->live;
	const struct record *record = live_next_marked(live);

	if (record)
		return record;
	marks_take(&command->marks, &live->source.waits, &live->marks);
	live->warning = command->marks.is_flooded ? MARK_FLOOD : NULL;
	return live_next_marked(live);
}

/* Whatever goes wrong with us, the command runs to its end and still gets its signals. */
static enum source_step follow(struct command *command, const struct record **record,
			       struct diag *diag)
{
	struct source *source = &command->live.source;
	enum source_step step = SOURCE_WAITING;

	if (!command->problem.problem && (*record = next_marked(command)))
		return SOURCE_RECORD;
	if (waits_found(&source->waits, command->child.changes) &&
	    child_has_ended(&command->child)) {
		if (command->problem.problem) {
			*diag = command->problem;
			return SOURCE_FAILED;
		}
		*record = live_cut(&command->live);
		command->ending.run.id = (*record)->run.id;
		command->ending.summary.exit_status = source->exit_status =
			command->child.exit_status;
		if (source->interrupted && source->exit_status == 0)
			command->ending.summary.stopped_early = FLAG_TRUE;
		command->stage = SUMMING_UP;
		return SOURCE_RECORD;
	}
	if (!command->problem.problem)
		step = live_advance(&command->live, record, &command->problem);
	if (command->problem.problem)
		source->waits = (struct waits){ 0 };
	else
		marks_wait(&command->marks, &source->waits);
	waits_add(&source->waits, command->child.changes, POLLIN);
	return step == SOURCE_RECORD ? step : SOURCE_WAITING;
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
	return launch(command, diag) ? SOURCE_FAILED : follow(command, record, diag);
}

/* The loop looks for signals between two runs. */
static enum source_step go_on(struct command *command, struct diag *diag)
{
	struct source *source = &command->live.source;
	uint64_t all = command->request.runs;

	if (command->runs >= all)
		return SOURCE_ENDED;
	if (source->exit_status == 0 && source->interrupted)
		source->exit_status = STATUS_SIGNAL_BASE + command->stopping_signal;
	if (source->exit_status != 0) {
		report("", formatted("run %" PRIu64 " of %" PRIu64
				     " ended with status %d, so the series stops there",
				     command->runs, all, source->exit_status));
		return SOURCE_ENDED;
	}
	end_run(command);
	if (begin_run(command, diag))
		return SOURCE_FAILED;
	source->waits.until_ns = AT_ONCE;
	return SOURCE_WAITING;
}

static enum source_step next(struct source *source, const struct record **record, struct diag *diag)
{
	struct command *command = (struct command *)source;
	const struct command_request *request = &command->request;

	switch (command->stage) {
	case ANNOUNCING:
		command->stage = STARTING;
		show_progress(command);
		*record = &command->live.start;
		return SOURCE_RECORD;
	case STARTING:
		command->stage = IDLING;
		if (request->baseline_ns ?
			    live_start(&command->live, request->baseline_ns, false, diag) :
			    launch(command, diag))
			return SOURCE_FAILED;
		return next(source, record, diag);
	case IDLING:
		return measure_baseline(command, record, diag);
	case RUNNING:
		return follow(command, record, diag);
	case SUMMING_UP:
		command->stage = request->live->tasks.stacks ? PROFILING : DONE;
		*record = &command->ending;
		return SOURCE_RECORD;
	case PROFILING:
		command->stage = DONE;
		command->profile.profile = tasks_profile(command->live.tasks);
		*record = &command->profile;
		return SOURCE_RECORD;
	default:
		return go_on(command, diag);
	}
}

static int control(struct source *source, struct request request, struct diag *diag)
{
	struct command *command = (struct command *)source;

	(void)diag;
	if (!request.signal)
		return 0;
	if (command->stage < RUNNING) {
		command->stage = DONE;
		source->interrupted = true;
		source->exit_status = STATUS_SIGNAL_BASE + request.signal;
		return 0;
	}
	if (request.signal != SIGUSR1 && request.signal != SIGUSR2) {
		source->interrupted = true;
		command->stopping_signal = request.signal;
	}
	/* Ctrl-C has reached it already, and a second one means something else to many programs. */
	if (!request.from_terminal)
		kill(command->child.pid, request.signal);
	return 0;
}

static void close_command(struct source *source)
{
	struct command *command = (struct command *)source;

	end_run(command);
	record_free(&command->ending);
	record_free(&command->profile);
	free(command);
}

/* A glob can give more than a record may hold. */
static void note_words(char **word, struct name_list *words)
{
	for (size_t size = 0; *word; word++) {
		size += strlen(*word);
		if (words->count == COMMAND_WORD_LIMIT || size > COMMAND_TEXT_LIMIT)
			break;
		name_list_add(words, *word);
	}
	if (*word)
		name_list_add(words, "...");
}

struct source *command_open(const struct command_request *request, struct diag *diag)
{
	struct command *command = memory_zeroed(1, sizeof *command);

	command->live.source =
		(struct source){ .next = next, .control = control, .close = close_command };
	command->request = *request;
	command->began_ns = clock_ns(CLOCK_MONOTONIC);
	record_init(&command->ending, RECORD_SUMMARY);
	record_init(&command->profile, RECORD_PROFILE);
	note_words(request->words, &command->ending.run.command);
	if (begin_run(command, diag) == 0)
		return &command->live.source;
	close_command(&command->live.source);
	return NULL;
}
