/* JSON Lines: for --json, and for --record, which appends to a recording. */
#include "export/output.h"
#include "recording/format.h"

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	encode_record(record, stream->request.no_channels, out);
}

const struct format json_format = { .write = write_record };

const struct format recording_format = { write_record, .is_recording = true };
