#include "export/output.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "recording/reader.h"

#define SYNC_EVERY_NS (60 * NS_PER_SECOND)

static bool skips(struct output_request *request, const struct record *record)
{
	if (record_is(record, OF_SUMMARIES | OF_SERIES | OF_GATES) && request->skips_summaries)
		return true;
	if (record->type == RECORD_MARK || record->type == RECORD_UNKNOWN)
		return request->skipped_samples > 0;
	if (record->type != RECORD_SAMPLE || request->skipped_samples == 0)
		return false;
	request->skipped_samples--;
	return true;
}

static bool make_ready(struct stream *stream)
{
	struct diag problem;
	int rotated;

	if (stream->problem.problem)
		return false;
	rotated = sink_follow_rotation(&stream->sink, &problem);
	if (rotated < 0)
		stream->problem = problem;
	stream->needs_heading |= rotated > 0;
	return rotated >= 0;
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct stream *stream = (struct stream *)consumer;

	if (!skips(&stream->request, record) && make_ready(stream))
		stream->format->write(stream, record, &stream->sink.pending);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct stream *stream = (struct stream *)consumer;

	if (stream->format->finish && make_ready(stream))
		stream->format->finish(stream, ending, &stream->sink.pending);
}

/* Syncs a recording to disk now and then, since it is wanted most after the machine has crashed. */
static int keep_safe(struct stream *stream, struct diag *diag)
{
	int64_t now;

	if (!stream->consumer.is_recording || !sink_is_named_file(&stream->sink))
		return 0;
	now = clock_ns(CLOCK_MONOTONIC);
	if (now < stream->sync_at_ns)
		return 0;
	stream->sync_at_ns = now + SYNC_EVERY_NS;
	return fdatasync(stream->sink.fd) < 0 ?
		       FAIL_ERRNO(diag, errno, "cannot write to %s", stream->sink.name) :
		       0;
}

static int serve(struct consumer *consumer, struct diag *diag)
{
	struct stream *stream = (struct stream *)consumer;
	bool has_text = stream->sink.pending.length > 0;

	if (stream->problem.problem) {
		*diag = stream->problem;
		stream->problem.problem = PROBLEM_NONE;
		return -1;
	}
	if (sink_serve(&stream->sink, &consumer->waits, diag) ||
	    (has_text && keep_safe(stream, diag)))
		return -1;
	consumer->behind = sink_is_behind(&stream->sink);
	if (!stream->sink.reader_left || stream->told_to_stop)
		return 0;
	if (consumer->is_recording)
		return FAIL(diag, PROBLEM_FAILURE,
			    "cannot go on recording to %s: its reader has left", stream->sink.name);
	consumer->request.type = REQUEST_STOP;
	stream->told_to_stop = true;
	return 0;
}

static int close_stream(struct consumer *consumer, struct diag *diag)
{
	struct stream *stream = (struct stream *)consumer;
	int result = sink_close(&stream->sink, diag);

	if (stream->format->release)
		stream->format->release(stream);
	free(stream);
	return result;
}

struct consumer *output_open(const struct format *format, const struct output_request *request,
			     struct diag *diag)
{
	struct stream *stream;
	struct diag ignored;

	if (format->open)
		return format->open(request, diag);
	stream = memory_zeroed(1, MAX(format->size, sizeof *stream));
	stream->consumer = (struct consumer){ .take = take,
					      .finish = finish,
					      .serve = serve,
					      .close = close_stream,
					      .is_recording = format->is_recording,
					      .is_quiet = request->skipped_samples > 0 };
	stream->format = format;
	stream->request = *request;
	stream->needs_heading = true;
	if (!request->path) {
		sink_open_standard(&stream->sink, request->fd);
	} else if (sink_open(&stream->sink, request->path, format->is_recording, diag) ||
		   (format->is_recording ?
			    recording_repair(&stream->sink, diag) :
			    !format->keeps_file && sink_empty(&stream->sink, diag))) {
		close_stream(&stream->consumer, &ignored);
		return NULL;
	}
	if (sink_is_named_file(&stream->sink) && !format->cannot_skip)
		stream->consumer.retried_file = request->path;
	return &stream->consumer;
}
