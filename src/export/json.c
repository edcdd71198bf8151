/* JSON Lines: for --json, and for --record, which appends to a recording. */
#include "export/output.h"
#include "recording/format.h"
#include "recording/reader.h"

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	encode_record(record, stream->request.no_channels, out);
}

const struct format json_format = { .write = write_record };

static int prepare_to_append(struct stream *stream, struct diag *diag)
{
	stream->consumer.is_recording = true;
	return recording_repair(&stream->sink, diag);
}

const struct format recording_format = { write_record, .reads_file = true,
					 .prepare = prepare_to_append };
