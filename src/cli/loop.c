#include "cli/loop.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/diag.h"
#include "base/memory.h"
#include "base/text.h"

enum { MOST_LATE_MARKS = 256 };

static void give(struct outlet *outlet, const struct record *record)
{
	outlet->head->take(outlet->head, record);
	outlet->samples += record->type == RECORD_SAMPLE && !record->repeated;
}

static void give_backlog(struct outlet *outlet)
{
	struct record merged;

	if (outlet->backlog.samples > 0) {
		block_write(&outlet->backlog, RECORD_SAMPLE, &merged);
		if (outlet->mark.rows)
			record_warn(&merged,
				    "The reader fell far behind, so some marks were skipped.");
		give(outlet, &merged);
		record_free(&merged);
		block_free(&outlet->backlog);
	}
	if (outlet->mark.rows)
		give(outlet, &outlet->mark);
	record_free(&outlet->mark);
}

/*
 * Returns true if this mark is held back. Samples are not merged across a mark, so without a limit
 * every mark would add to the text that waits for a stalled reader.
 */
static bool holds_back(struct outlet *outlet, const struct record *record)
{
	if (!outlet->consumer->behind)
		outlet->late_marks = 0;
	if (record->type != RECORD_MARK || ++outlet->late_marks <= MOST_LATE_MARKS)
		return false;
	record_free(&outlet->mark);
	record_copy(&outlet->mark, record);
	return true;
}

static void report_new_warnings(struct name_list *reported, const struct name_list *warnings)
{
	for (size_t i = 0; i < warnings->count && reported->count < WARNING_LIMIT; i++) {
		if (!name_list_has(reported, warnings->names[i])) {
			name_list_add(reported, warnings->names[i]);
			report_warning(warnings->names[i]);
		}
	}
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct fanout *fanout = (struct fanout *)consumer;
	bool may_merge = fanout->is_live && record->type == RECORD_SAMPLE;

	if (fanout->reports_warnings)
		report_new_warnings(&fanout->reported, &record->warnings);
	for (size_t i = 0; i < fanout->count; i++) {
		struct outlet *outlet = &fanout->outlets[i];

		if (fanout->is_live && holds_back(outlet, record))
			continue;
		if (!may_merge || (outlet->backlog.samples > 0 &&
				   continuity_of(&outlet->backlog.last, record) != SAME_RUN))
			give_backlog(outlet);
		if (may_merge && (outlet->consumer->behind || outlet->backlog.samples > 0))
			block_add(&outlet->backlog, record);
		else if (!record->repeated || outlet->consumer->wants_repeats)
			give(outlet, record);
	}
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct fanout *fanout = (struct fanout *)consumer;

	for (size_t i = 0; i < fanout->count; i++) {
		give_backlog(&fanout->outlets[i]);
		consumer_finish(fanout->outlets[i].head, ending);
		fanout->outlets[i].head = NULL;
	}
}

void fanout_init(struct fanout *fanout, bool is_live)
{
	*fanout = (struct fanout){ { .take = take, .finish = finish }, .is_live = is_live };
}

void fanout_add(struct fanout *fanout, struct consumer *output, struct consumer *stage)
{
	*APPEND(fanout->outlets, fanout->count) =
		(struct outlet){ output, .head = stage ? stage : output };
	fanout->status.is_recording |= output->is_recording;
}

static void note_failure(struct fanout *fanout, const struct diag *diag)
{
	report("", diag->message);
	text_replace(&fanout->failure, diag->message);
	fanout->status.failure = fanout->failure;
	fanout->status.changes++;
}

static int close_outlet(struct outlet *outlet, struct diag *diag)
{
	block_free(&outlet->backlog);
	record_free(&outlet->mark);
	if (outlet->head && outlet->head != outlet->consumer)
		consumer_finish(outlet->head, ENDING_FAILED);
	return outlet->consumer->close(outlet->consumer, diag);
}

static void drop(struct fanout *fanout, size_t index, struct diag *diag)
{
	struct outlet *outlet = &fanout->outlets[index];

	note_failure(fanout, diag);
	fanout->status.is_recording &= !outlet->consumer->is_recording;
	close_outlet(outlet, diag);
	memmove(outlet, outlet + 1, (--fanout->count - index) * sizeof *outlet);
}

static int serve(struct outlet *outlet, struct diag *diag)
{
	struct consumer *output = outlet->consumer;

	if (output->serve(output, diag))
		return -1;
	if (output->behind || (outlet->backlog.samples == 0 && !outlet->mark.rows))
		return 0;
	give_backlog(outlet);
	return output->serve(output, diag);
}

/* Returns false if the output has failed for good. */
static bool serve_or_retry(struct fanout *fanout, struct outlet *outlet, struct diag *diag)
{
	bool has_failed = serve(outlet, diag);

	if (has_failed && !(outlet->consumer->retried_file && fanout->is_live))
		return false;
	if (has_failed) {
		if (!outlet->is_failing)
			note_failure(fanout, diag);
		outlet->is_failing = true;
		outlet->failed_at = outlet->samples;
	} else if (outlet->is_failing && outlet->samples > outlet->failed_at) {
		outlet->is_failing = false;
		report("", formatted("%s is being written again; it lacks the samples in between",
				     outlet->consumer->retried_file));
		fanout->status.failure = NULL;
		fanout->status.changes++;
	}
	return true;
}

static bool any_wants_samples(const struct fanout *fanout)
{
	for (size_t i = 0; i < fanout->count; i++)
		if (!fanout->outlets[i].consumer->is_quiet)
			return true;
	return false;
}

/*
 * Serves each output, and reports any failure. In a live run, a file that failed is retried with
 * each sample. Any other output that fails is dropped. Returns the first request that an output
 * made, if any.
 */
static struct request loop_serve(struct loop *loop)
{
	struct fanout *fanout = &loop->fanout;
	struct request request = { 0 };
	struct diag diag;

	for (size_t i = 0; i < fanout->count;) {
		struct consumer *output = fanout->outlets[i].consumer;

		if (!serve_or_retry(fanout, &fanout->outlets[i], &diag)) {
			drop(fanout, i, &diag);
			if (!any_wants_samples(fanout))
				request.type = REQUEST_STOP;
			continue;
		}
		if (request.type == REQUEST_NONE) {
			request = output->request;
			output->request.type = REQUEST_NONE;
		}
		i++;
	}
	sink_serve(&loop->errors, &loop->errors_waits, &diag);
	return request;
}

static bool fanout_is_behind(const struct fanout *fanout)
{
	for (size_t i = 0; i < fanout->count; i++)
		if (fanout->outlets[i].consumer->behind)
			return true;
	return false;
}

int fanout_close(struct fanout *fanout)
{
	struct diag diag;
	int result;

	for (size_t i = 0; i < fanout->count; i++)
		if (close_outlet(&fanout->outlets[i], &diag))
			note_failure(fanout, &diag);
	result = fanout->failure ? -1 : 0;
	free(fanout->outlets);
	free(fanout->failure);
	name_list_free(&fanout->reported);
	return result;
}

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

/* Whether any output has been given the samples that -n asks for. */
static bool has_enough(const struct loop *loop)
{
	for (size_t i = 0; loop->iterations && i < loop->fanout.count; i++)
		if (loop->fanout.outlets[i].samples >= loop->iterations)
			return true;
	return false;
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

int loop_run(struct loop *loop, struct diag *diag)
{
	enum source_step step = SOURCE_WAITING;

	while (step != SOURCE_ENDED) {
		struct request signal;
		bool held;

		if (step == SOURCE_FAILED || pass_on(loop, loop_serve(loop), diag))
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

void loop_finish(struct loop *loop, bool has_failed)
{
	consumer_finish(loop->head, has_failed		      ? ENDING_FAILED :
				    loop->source->interrupted ? ENDING_INTERRUPTED :
								ENDING_COMPLETE);
	loop->head = NULL;
	loop_serve(loop);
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
		loop_serve(loop);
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
