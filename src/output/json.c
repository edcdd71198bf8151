/* JSON Lines: for --json, and for --record, which appends to a recording. */
#include "output/stream.h"
#include "recording/encode.h"
#include "recording/keeper.h"
#include "recording/repair.h"

struct recorder {
	struct stream stream;
	struct keeper *keeper; /* or NULL */
};

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	encode_record(record, stream->request.no_channels, out);
}

struct consumer *json_lines_open(const struct output_request *request, struct diag *diag)
{
	static const struct stream_format format = { .write = write_record };

	return stream_open(&format, request, diag);
}

static int prepare_to_append(struct stream *stream, struct diag *diag)
{
	stream->consumer.is_recording = true;
	((struct recorder *)stream)->keeper = keeper_open(&stream->sink);
	return recording_repair(&stream->sink, diag);
}

static bool keep_index(struct stream *stream)
{
	struct keeper *keeper = ((struct recorder *)stream)->keeper;

	return keeper && keeper_step(keeper, stream->is_finished);
}

static void release(struct stream *stream)
{
	keeper_close(((struct recorder *)stream)->keeper);
}

struct consumer *recorder_open(const struct output_request *request, struct diag *diag)
{
	static const struct stream_format format = {
		write_record,	    sizeof(struct recorder),	  release,
		.reads_file = true, .prepare = prepare_to_append, .work = keep_index
	};

	return stream_open(&format, request, diag);
}
