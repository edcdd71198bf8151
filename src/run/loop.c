#include "run/loop.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/report.h"
#include "base/text.h"

/* How long to wait for a slow reader after a signal. */
#define PATIENCE_NS NS_PER_SECOND

/* How long to take records before looking at the keys and the signals again. */
#define BURST_NS (20 * NS_PER_MS)

enum { MOST_WAITERS = 16 };

int loop_open(struct loop *loop, struct source *source, struct diag *diag)
{
	static const int stopping[] = { SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM };
	struct sigaction hangup;
	sigset_t signals;

	*loop = (struct loop){ .source = source, .signals = -1, .source_is_ready = true };
	fanout_init(&loop->fanout, source->playback.feed == FEED_LIVE);
	loop->head = &loop->fanout.consumer;
	sink_open_standard(&loop->errors, STDERR_FILENO);
	report_through(&loop->errors);
	sigemptyset(&signals);
	for (size_t i = 0; i < COUNT_OF(stopping); i++)
		sigaddset(&signals, stopping[i]);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	if (sigprocmask(SIG_BLOCK, &signals, NULL) == 0)
		loop->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (loop->signals < 0)
		return FAIL_ERRNO(diag, errno, "cannot watch for signals");
	waits_add(&loop->own_waits, loop->signals, POLLIN);
	return 0;
}

static int wait_for_all(struct waits *const *all, size_t count, struct diag *diag)
{
	struct pollfd fds[MOST_WAITERS * WAITS_LIMIT], *next = fds;
	int64_t until_ns = INT64_MAX;
	struct timespec timeout;

	for (size_t i = 0; i < count; i++) {
		next = mempcpy(next, all[i]->fds, all[i]->count * sizeof *next);
		until_ns = all[i]->until_ns ? MIN(until_ns, all[i]->until_ns) : until_ns;
	}
	timeout = clock_timespec(MAX(until_ns - clock_ns(CLOCK_MONOTONIC), 0));
	if (ppoll(fds, (nfds_t)(next - fds), until_ns < INT64_MAX ? &timeout : NULL, NULL) < 0)
		return errno == EINTR ? 0 : FAIL_ERRNO(diag, errno, "cannot wait");
	next = fds;
	for (size_t i = 0; i < count; next += all[i++]->count)
		memcpy(all[i]->fds, next, all[i]->count * sizeof *next);
	return 0;
}

/* Sets `request` if a signal came. `source` is NULL to leave it out. */
static int wait_once(struct loop *loop, struct source *source, struct request *request,
		     struct diag *diag)
{
	struct waits *all[MOST_WAITERS] = { &loop->own_waits, &loop->errors_waits };
	struct signalfd_siginfo info;
	size_t count = 2;

	if (source)
		all[count++] = &source->waits;
	for (size_t i = 0; i < loop->fanout.count; i++)
		all[count++] = &loop->fanout.outlets[i].consumer->waits;
	text_release_temporaries();
	*request = (struct request){ 0 };
	if (wait_for_all(all, count, diag))
		return -1;
	if (waits_found(&loop->own_waits, loop->signals) &&
	    read(loop->signals, &info, sizeof info) == sizeof info)
		*request = (struct request){ REQUEST_INTERRUPT, (int)info.ssi_signo,
					     .from_terminal = info.ssi_code == SI_KERNEL &&
							      info.ssi_signo != SIGHUP };
	return 0;
}

static struct request serve(struct loop *loop)
{
	struct request request = fanout_serve(&loop->fanout);
	struct diag ignored;

	sink_serve(&loop->errors, &loop->errors_waits, &ignored);
	return request;
}

static int pass_on(struct loop *loop, struct request request, struct diag *diag)
{
	if (request.type == REQUEST_NONE)
		return 0;
	loop->source_is_ready = true;
	loop->stopping |= request.type == REQUEST_INTERRUPT || request.type == REQUEST_STOP;
	return loop->source->control(loop->source, request, diag);
}

static bool is_held_up(const struct loop *loop)
{
	return loop->source->playback.feed != FEED_LIVE && !loop->stopping &&
	       fanout_is_behind(&loop->fanout);
}

static bool has_enough(const struct loop *loop)
{
	return loop->iterations && fanout_samples(&loop->fanout) >= loop->iterations;
}

static enum source_step take_records(struct loop *loop, struct diag *diag)
{
	/* A live source soon runs out of records by itself. */
	int64_t end_ns = loop->source->playback.feed == FEED_LIVE ?
				 INT64_MAX :
				 clock_ns(CLOCK_MONOTONIC) + BURST_NS;
	enum source_step step = SOURCE_RECORD;

	while (step == SOURCE_RECORD && !has_enough(loop) && clock_ns(CLOCK_MONOTONIC) < end_ns) {
		const struct record *record;

		step = loop->source->next(loop->source, &record, diag);
		if (step == SOURCE_RECORD)
			loop->head->take(loop->head, record);
	}
	loop->source_is_ready = step == SOURCE_RECORD;
	return step;
}

static int pump(struct loop *loop, struct diag *diag)
{
	enum source_step step = SOURCE_WAITING;

	while (step != SOURCE_ENDED) {
		struct request signal;
		bool held;

		if (step == SOURCE_FAILED || pass_on(loop, serve(loop), diag))
			return -1;
		if (has_enough(loop))
			break;
		held = is_held_up(loop);
		loop->own_waits.until_ns = loop->source_is_ready && !held ? AT_ONCE : 0;
		if (wait_once(loop, held ? NULL : loop->source, &signal, diag) ||
		    pass_on(loop, signal, diag))
			return -1;
		if (!is_held_up(loop))
			step = take_records(loop, diag);
	}
	return 0;
}

static void finish(struct loop *loop, enum ending ending)
{
	consumer_finish(loop->head, ending);
	loop->head = NULL;
	serve(loop);
}

int loop_run(struct loop *loop, struct diag *diag)
{
	int result = pump(loop, diag);

	finish(loop, result		       ? ENDING_FAILED :
		     loop->source->interrupted ? ENDING_INTERRUPTED :
						 ENDING_COMPLETE);
	return result;
}

/*
 * Waits until the readers have taken everything or a signal comes. After an interrupted run, waits
 * at most PATIENCE_NS.
 */
static int drain(struct loop *loop, struct diag *diag)
{
	int64_t until_ns = loop->source->interrupted ? clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS : 0;
	struct request signal = { 0 };

	loop->own_waits.until_ns = until_ns;
	while (!signal.signal && (!until_ns || clock_ns(CLOCK_MONOTONIC) < until_ns)) {
		serve(loop);
		if (!fanout_is_behind(&loop->fanout) && !sink_is_behind(&loop->errors))
			break;
		if (wait_once(loop, NULL, &signal, diag))
			return -1;
	}
	return 0;
}

int loop_close(struct loop *loop, const struct diag *problem)
{
	struct diag diag;
	int result;

	if (problem)
		report("", problem->message);
	if (loop->head)
		finish(loop, ENDING_FAILED);
	result = drain(loop, &diag);
	if (result)
		report("", diag.message);
	if (fanout_close(&loop->fanout))
		result = -1;
	sink_flush(&loop->errors, &diag);
	report_through(NULL);
	sink_close(&loop->errors, &diag);
	if (loop->signals >= 0)
		close(loop->signals);
	return result;
}
