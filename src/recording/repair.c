#include "recording/repair.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/report.h"
#include "base/text.h"
#include "recording/reader.h"

/*
 * If the file has no complete record, we truncate it only if it begins as imctop's own records do.
 */
static bool begins_as_ours(const struct reader *reader)
{
	static const char opening[] = "{\"version\":1,\"type\":\"s";
	char start[sizeof opening - 1];
	ssize_t size = pread(reader->fd, start, sizeof start, 0);

	/* An editor saves an empty file with a line end. */
	return size > 0 && (memcmp(start, opening, (size_t)size) == 0 ||
			    (!reader->is_cut && size <= 5 && *start));
}

/* Returns how much of the file to keep, or -1. */
static int64_t whole_length(struct reader *reader, int64_t size, struct diag *diag)
{
	enum reader_step step = reader_read(reader, diag);

	if (reader->gzip)
		return FAIL(diag, PROBLEM_FAILURE,
			    "%s: it is compressed with gzip, which cannot be appended to",
			    reader->name);
	if (step == READER_RECORD)
		reader_seek(reader, size, false);
	while (step == READER_RECORD)
		step = reader_read(reader, diag);
	if (step == READER_FAILED)
		return -1;
	if (!reader->has_record && !begins_as_ours(reader))
		return FAIL(diag, PROBLEM_FAILURE, "%s: line 1: not an imctop recording",
			    reader->name);
	return reader->is_cut ? reader->record_offset : size;
}

static int cut_and_end_line(const struct sink *sink, int64_t length, struct diag *diag)
{
	char last = '\n';

	if (ftruncate(sink->fd, length) < 0 ||
	    (length > 0 && pread(sink->fd, &last, 1, length - 1) != 1) ||
	    (last != '\n' && write(sink->fd, "\n", 1) != 1))
		return FAIL_ERRNO(diag, errno, "cannot write to %s", sink->name);
	return 0;
}

int recording_repair(const struct sink *sink, struct diag *diag)
{
	struct reader reader;
	int64_t size = reader_size_of(sink->fd), length, dropped;

	if (size <= 0)
		return 0;
	/* Closing a descriptor of our own would end the lock. */
	reader_open(&reader, sink->fd, sink->name, true);
	length = whole_length(&reader, size, diag);
	dropped = size - length;
	reader_close(&reader);
	if (length < 0) {
		diag_append(diag,
			    "\nThe file is unchanged. Give --record a recording, or a new name.");
		return -1;
	}
	if (cut_and_end_line(sink, length, diag))
		return -1;
	if (dropped > 0)
		report_warning(formatted("%s ended in a cut record, whose %" PRId64
					 " bytes were removed",
					 sink->name, dropped));
	return 0;
}
