/* Reads a JSON stream record by record, in constant memory and without waiting for input. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/diag.h"
#include "model/record.h"

enum { RECORD_LIMIT_MIB = 4, RECORD_DEPTH_LIMIT = 32, RECORD_VALUE_LIMIT = 100000 };

enum reader_step {
	READER_FAILED = -1,
	READER_RECORD,	    /* `record` holds the next one */
	READER_NEEDS_INPUT, /* call reader_fill() once `fd` is readable */
	READER_ENDED,
};

struct reader {
	int fd;
	const char *name;
	int64_t size; /* of a file that can seek; else -1 */
	struct record record;
	int64_t record_offset; /* where the latest record began, whole or not */
	int64_t record_line;   /* the same; 0 once a seek has lost count */
	bool is_cut;	       /* the stream ended inside that record */

	struct json_tokener *tokener;
	struct buffer input;
	size_t used;	/* of `input` */
	int64_t offset; /* in the stream, of the first unused byte */
	int64_t line;
	size_t values;
	char *foreign; /* what the latest line is, should it fail to be a record; or NULL */
	bool owns_fd;
	bool in_record;
	bool has_record;
	bool at_end;
};

/* "-" is standard input. A reader needs reader_close() even after a failure. */
int reader_open(struct reader *reader, const char *path, struct diag *diag);
int reader_open_text(struct reader *reader, const char *name, const char *text, size_t size,
		     struct diag *diag);
int reader_borrow(struct reader *reader, int fd, const char *name, struct diag *diag);
void reader_close(struct reader *reader);

enum reader_step reader_next(struct reader *reader, struct diag *diag);
int reader_fill(struct reader *reader, struct diag *diag);

/* reader_next(), waiting for input if need be. */
enum reader_step reader_read(struct reader *reader, struct diag *diag);

/* Brings `size` up to date, since the file may be growing. */
void reader_measure(struct reader *reader);

/* Goes to the last record that begins a line at or before `offset`. */
int reader_seek(struct reader *reader, int64_t offset, struct diag *diag);
