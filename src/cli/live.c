/* Watching this machine until told to stop. */
#include "base/memory.h"
#include "cli/modes.h"
#include "cli/report.h"
#include "cli/session.h"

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

static void show_state(struct session *session)
{
	struct playback *playback;

	if (!session->outputs.dashboard)
		return;
	playback = dashboard_playback(session->outputs.dashboard);
	playback->interval_seconds = clock_seconds(session->interval_ns);
	playback->task_problem = !session->tasks && session->task_problem.problem ?
					 session->task_problem.message :
					 NULL;
}

static int handle_request(struct session *session, enum request request, struct diag *diag)
{
	if (request == REQUEST_PROCESSES && !session->tasks)
		session_open_tasks(session, -1);
	if (request == REQUEST_MORE || request == REQUEST_LESS) {
		/* A held key keeps moving the deadline, so poll now, lest 32-bit counters wrap
		 * unseen. */
		probe_poll(&session->probe);
		if (session_schedule(session, clock_ns(CLOCK_MONOTONIC),
				     next_interval(session->interval_ns, request == REQUEST_MORE),
				     diag))
			return -1;
	}
	show_state(session);
	return 0;
}

static int watch(struct session *session, struct diag *diag)
{
	if (session_schedule(session, probe_start(&session->probe), session->options->interval_ns,
			     diag))
		return -1;
	show_state(session);
	while (!session->interrupted && !outputs_are_done(&session->outputs)) {
		struct wakeup wakeup;
		bool interval_ended;

		if (session_wait(session, &wakeup, &interval_ended, diag) ||
		    (interval_ended && session_emit(session, diag)) ||
		    (wakeup.request && handle_request(session, wakeup.request, diag)))
			return -1;
		session->interrupted = wakeup.signal || wakeup.request == REQUEST_QUIT;
	}
	/* A summary covers the whole run, so it needs the interval that was cut short. */
	if (session->options->summary && !outputs_are_done(&session->outputs)) {
		probe_poll(&session->probe);
		if (session_emit(session, diag))
			return -1;
	}
	return session_conclude(session, NULL, diag);
}

int run_live(const struct options *options, struct diag *diag)
{
	struct session session;
	int result = session_open(&session, options, diag);

	if (result == 0 && options->processes && !session_open_tasks(&session, -1))
		report_warning(session.task_problem.message);
	if (result == 0)
		result = session_open_outputs(&session, diag);
	if (result == 0)
		result = watch(&session, diag);
	return session_close(&session, result, diag);
}
