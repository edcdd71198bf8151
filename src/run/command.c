#include "run/command.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/report.h"

enum stage { ANNOUNCING, STARTING, IDLING, RUNNING, SUMMING_UP, PROFILING, DONE };

struct command {
	struct live live;
	const struct settings *settings;
	struct child child;
	enum stage stage;
	struct record ending;
	struct record profile;
	struct diag problem; /* ours, while the command goes on */
};

static int launch(struct command *command, struct diag *diag)
{
	command->stage = RUNNING;
	if (live_start(&command->live, command->settings->live.interval_ns, diag))
		return -1;
	return child_release(&command->child, diag);
}

/* Whatever goes wrong with us, the command runs to its end and still gets its signals. */
static enum source_step follow(struct command *command, const struct record **record,
			       struct diag *diag)
{
	struct source *source = &command->live.source;
	enum source_step step = SOURCE_WAITING;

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
		command->stage = SUMMING_UP;
		return SOURCE_RECORD;
	}
	if (!command->problem.problem)
		step = live_advance(&command->live, record, &command->problem);
	if (command->problem.problem)
		source->waits = (struct waits){ 0 };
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

static enum source_step next(struct source *source, const struct record **record, struct diag *diag)
{
	struct command *command = (struct command *)source;
	const struct settings *settings = command->settings;

	switch (command->stage) {
	case ANNOUNCING:
		command->stage = STARTING;
		*record = &command->live.start;
		return SOURCE_RECORD;
	case STARTING:
		command->stage = IDLING;
		if (settings->baseline_ns ?
			    live_start(&command->live, settings->baseline_ns, diag) :
			    launch(command, diag))
			return SOURCE_FAILED;
		return next(source, record, diag);
	case IDLING:
		return measure_baseline(command, record, diag);
	case RUNNING:
		return follow(command, record, diag);
	case SUMMING_UP:
		command->stage = settings->live.tasks.stacks ? PROFILING : DONE;
		*record = &command->ending;
		return SOURCE_RECORD;
	case PROFILING:
		command->stage = DONE;
		command->profile.profile = tasks_profile(command->live.tasks);
		*record = &command->profile;
		return SOURCE_RECORD;
	default:
		return SOURCE_ENDED;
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
	source->interrupted |= request.signal != SIGUSR1 && request.signal != SIGUSR2;
	/* Ctrl-C has reached it already, and a second one means something else to many programs. */
	if (!request.from_terminal)
		kill(command->child.pid, request.signal);
	return 0;
}

static void close_command(struct source *source)
{
	struct command *command = (struct command *)source;

	child_finish(&command->child);
	record_free(&command->ending);
	record_free(&command->profile);
	live_release(&command->live);
	free(command);
}

static int open_tasks(struct command *command, struct diag *diag)
{
	const struct tasks_request *wanted = &command->settings->live.tasks;

	if ((!wanted->ranking && !wanted->stacks) || live_open_tasks(&command->live))
		return 0;
	if (wanted->stacks) {
		*diag = command->live.task_problem;
		return -1;
	}
	report_warning(command->live.task_problem.message);
	return 0;
}

struct source *command_open(const struct settings *settings, const struct inheritance *inheritance,
			    struct diag *diag)
{
	struct command *command = memory_zeroed(1, sizeof *command);
	struct live_request request = settings->live;
	int result;

	command->live.source =
		(struct source){ .next = next, .control = control, .close = close_command };
	command->settings = settings;
	record_init(&command->ending, RECORD_SUMMARY);
	record_init(&command->profile, RECORD_PROFILE);
	for (char **word = settings->command; *word; word++)
		name_list_add(&command->ending.run.command, *word);
	command->live.timer = -1;
	result = child_fork(&command->child, settings->command, inheritance, diag);
	request.machine.command = command->child.pid;
	if (result || live_init(&command->live, &request, diag) || open_tasks(command, diag)) {
		close_command(&command->live.source);
		return NULL;
	}
	return &command->live.source;
}
