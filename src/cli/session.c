#include "cli/session.h"

#include "cli/report.h"
#include "machine/diagnosis.h"

int session_open(struct session *session, const struct options *options, struct diag *diag)
{
	*session = (struct session){ .options = options, .loop = { .timer = -1, .signals = -1 } };
	if (probe_open(&session->probe, &options->machine, diag) == 0)
		return 0;
	diagnosis_offer_demo(diag);
	return -1;
}

bool session_open_tasks(struct session *session, pid_t command)
{
	const struct options *options = session->options;
	const struct tasks_request request = { options->task_event, options->task_period, command,
					       options->stacks };

	session->tasks = tasks_open(&session->probe.machine.plan, &request, &session->task_problem);
	return session->tasks;
}

static void report_new(struct session *session, const struct name_list *warnings)
{
	for (size_t i = 0; i < warnings->count && !session->outputs_show_warnings; i++) {
		if (session->reported.count < WARNING_LIMIT &&
		    !name_list_has(&session->reported, warnings->names[i])) {
			name_list_add(&session->reported, warnings->names[i]);
			report_warning(warnings->names[i]);
		}
	}
}

int session_open_outputs(struct session *session, struct diag *diag)
{
	struct name_list doubts = { 0 };

	if (outputs_open(&session->outputs, session->options, diag))
		return -1;
	session->outputs_show_warnings = outputs_show_warnings(&session->outputs);
	plan_list_doubts(&session->probe.machine.plan, &doubts);
	report_new(session, &doubts);
	name_list_free(&doubts);
	return loop_open(&session->loop, &session->outputs, diag);
}

int session_schedule(struct session *session, int64_t start_ns, int64_t interval_ns,
		     struct diag *diag)
{
	int64_t period_ns;

	session->interval_ns = interval_ns;
	session->polls_per_interval = probe_polls_per_interval(&session->probe, interval_ns);
	session->ticks = 0;
	period_ns = interval_ns / (int64_t)session->polls_per_interval;
	return loop_set_timer(&session->loop, start_ns + period_ns, period_ns, diag);
}

int session_wait(struct session *session, struct wakeup *wakeup, bool *interval_ended,
		 struct diag *diag)
{
	if (loop_wait(&session->loop, session->tasks ? tasks_fd(session->tasks) : -1, wakeup, diag))
		return -1;
	if (wakeup->ticks)
		probe_poll(&session->probe);
	if (wakeup->input)
		tasks_drain(session->tasks);
	session->ticks += wakeup->ticks;
	/* While a reader is behind, the interval goes on, and its bytes with it. */
	*interval_ended = session->ticks >= session->polls_per_interval &&
			  !outputs_are_blocked(&session->outputs);
	session->ticks %= session->polls_per_interval;
	return 0;
}

int session_emit(struct session *session, struct diag *diag)
{
	struct sample *sample = meter_take(session->probe.meter);

	if (session->tasks)
		tasks_take(session->tasks, &sample->attribution);
	/* --stacks alone samples too, but did not ask for a ranking. */
	if (session->options->stacks && !session->options->processes)
		attribution_clear(&sample->attribution);
	report_new(session, &sample->warnings);
	outputs_send(&session->outputs, sample);
	return outputs_flush(&session->outputs, diag);
}

int session_conclude(struct session *session, const struct command_facts *command,
		     struct diag *diag)
{
	outputs_conclude(&session->outputs, command);
	return loop_drain(&session->loop, session->interrupted, diag);
}

int session_close(struct session *session, int result, struct diag *diag)
{
	result = outputs_close(&session->outputs, session->interrupted, result, diag);
	loop_close(&session->loop);
	tasks_close(session->tasks);
	name_list_free(&session->reported);
	probe_close(&session->probe);
	return result;
}
