/* Reading one recording. */
#pragma once

#include <stddef.h>

#include "base/diag.h"
#include "base/sink.h"
#include "model/record.h"

/* Reads a JSON stream record by record, in constant memory and without waiting for input. */

enum reader_step {
	READER_FAILED = -1,
	READER_RECORD,	    /* `record` holds the next one */
	READER_NEEDS_INPUT, /* call reader_fill() once `fd` is readable */
	READER_ENDED,
};

struct reader {
	int fd;
	const char *name;
	bool is_file;	   /* the input can seek, and others may read it meanwhile */
	struct gzip *gzip; /* set once the input is seen to be gzip data */
	struct record record;
	int64_t record_offset; /* where the latest record began, whole or not */
	int64_t record_line;   /* the line where it began; 0 if unknown after a seek */
	bool is_cut;	       /* the stream ended inside that record */

	struct json_tokener *tokener;
	struct buffer input;
	size_t used; /* of `input` */
	int64_t bytes_read;
	int64_t offset;	     /* in the unpacked stream, of the first unused byte */
	int64_t sought;	     /* the target offset while a seek is in progress; else -1 */
	int64_t sought_line; /* the line at `sought`, if the seek is to that exact byte; else -1 */
	int64_t line;
	size_t values;
	size_t searched; /* so many of the unused bytes are known to have no newline */
	/* The explanation to give if the latest line turns out not to be a record; or NULL. */
	char *wrong_format;
	bool in_record;
	bool has_record;
	bool at_end;
	bool is_damaged;  /* reader_skip_damage() can skip the latest failure */
	bool is_skipping; /* to the next line that can begin a record */
	bool is_mid_line;
	bool cannot_read; /* the failure is an I/O error, not bad text */
};

/* The size of the file, or -1 unless it is a regular file. */
int64_t reader_size_of(int fd);

/* The caller keeps ownership of the descriptor and the name. */
void reader_open(struct reader *reader, int fd, const char *name, bool is_file);
void reader_close(struct reader *reader);

enum reader_step reader_next(struct reader *reader, struct diag *diag);
int reader_fill(struct reader *reader, struct diag *diag);

/* After a failure with `is_damaged` set: goes on with whatever can still be read. */
void reader_skip_damage(struct reader *reader);

/* reader_fill() that waits for a pipe, and reader_next() that fills from a file. */
int reader_await(struct reader *reader, struct diag *diag);
enum reader_step reader_read(struct reader *reader, struct diag *diag);

/* In a file, goes to the last record that begins a line at or before `offset`. */
void reader_seek(struct reader *reader, int64_t offset, bool is_packed);

/* Goes to exactly this offset, where a record begins or ends. `line` is 0 if it is unknown. */
void reader_go_to(struct reader *reader, int64_t offset, int64_t line, bool is_packed);

/*
 * Prepares a recording for appending, without losing any complete record. Checks that the sink's
 * file is a recording, and removes a cut last record with a warning.
 */
int recording_repair(const struct sink *sink, struct diag *diag);
