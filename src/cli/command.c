/* Measuring for as long as a COMMAND runs. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/modes.h"
#include "cli/report.h"
#include "cli/session.h"

struct job {
	struct session session;
	struct child child;
	struct command_facts facts;
};

static int prepare_tasks(struct job *job, struct diag *diag)
{
	const struct options *options = job->session.options;
	int fd;

	if (!options->processes && !options->stacks)
		return 0;
	if (!session_open_tasks(&job->session, job->child.pid)) {
		if (options->stacks) {
			*diag = job->session.task_problem;
			return -1;
		}
		report_warning(job->session.task_problem.message);
	}
	if (!options->stacks)
		return 0;
	/* Find out now, and not after a long command, that the stacks have nowhere to go. */
	fd = open(options->stacks, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
	if (fd < 0)
		return errno == ENXIO ?
			       0 :
			       FAIL_ERRNO(diag, errno, "cannot write to %s", options->stacks);
	close(fd);
	return 0;
}

/* Returns the signal that cut it short, or 0, or -1. */
static int measure_baseline(struct job *job, struct diag *diag)
{
	struct session *session = &job->session;
	const struct sample *idle;
	bool ended = false;

	if (session_schedule(session, probe_start(&session->probe), session->options->baseline_ns,
			     diag))
		return -1;
	while (!ended) {
		struct wakeup wakeup;

		if (session_wait(session, &wakeup, &ended, diag))
			return -1;
		if (wakeup.signal)
			return wakeup.signal;
	}
	idle = meter_take(session->probe.meter);
	job->facts.idle = idle->flow;
	job->facts.idle_seconds = idle->interval_seconds;
	return 0;
}

/* Whatever goes wrong with our output, the command runs to its end and still gets its signals. */
static int follow(struct job *job, struct diag *diag)
{
	struct session *session = &job->session;
	struct wakeup wakeup = { 0 };
	struct diag later;
	int result = 0;

	while (!(wakeup.child && child_has_ended(&job->child, false))) {
		bool interval_ended;

		if (session_wait(session, &wakeup, &interval_ended, result ? &later : diag)) {
			if (result)
				return -1;
			result = -1;
		} else if (interval_ended && result == 0) {
			result = session_emit(session, diag);
		}
		session->interrupted |=
			wakeup.signal && wakeup.signal != SIGUSR1 && wakeup.signal != SIGUSR2;
		/* Ctrl-C has reached it already, and a second one means something else to many
		 * programs. */
		if (wakeup.signal && !wakeup.from_terminal)
			kill(job->child.pid, wakeup.signal);
	}
	probe_poll(&session->probe);
	return result ? -1 : session_emit(session, diag);
}

static int write_stacks(struct job *job, struct diag *diag)
{
	const char *path = job->session.options->stacks;
	struct buffer folded = { 0 }, note = { 0 };
	int result;

	tasks_write_stacks(job->session.tasks, &folded, &note);
	result = outputs_print(path, &folded, diag);
	if (result == 0)
		report(formatted("%s: ", printable(path)), note.data);
	buffer_free(&note);
	return result;
}

static int measure(struct job *job, const struct inheritance *inheritance, struct diag *diag)
{
	struct session *session = &job->session;
	const struct options *options = session->options;
	int signal = 0;

	if (child_fork(&job->child, options->command, inheritance, diag) ||
	    prepare_tasks(job, diag) || session_open_outputs(session, diag))
		return -1;
	if (options->baseline_ns)
		signal = measure_baseline(job, diag);
	if (signal) {
		session->interrupted = true;
		job->facts.exit_status = STATUS_SIGNAL_BASE + signal;
		return signal < 0 ? -1 : 0;
	}
	if (session_schedule(session, probe_start(&session->probe), options->interval_ns, diag) ||
	    child_release(&job->child, diag) || follow(job, diag))
		return -1;
	job->facts.exit_status = job->child.exit_status;
	if (session_conclude(session, &job->facts, diag))
		return -1;
	return options->stacks ? write_stacks(job, diag) : 0;
}

int run_command(const struct options *options, const struct inheritance *inheritance,
		struct diag *diag)
{
	struct job job = { 0 };
	int result = session_open(&job.session, options, diag);

	if (result == 0)
		result = measure(&job, inheritance, diag);
	child_finish(&job.child);
	result = session_close(&job.session, result, diag);
	if (job.child.could_not_run) {
		report("", diag->message);
		return job.child.exit_status;
	}
	return result ? -1 : job.facts.exit_status;
}
