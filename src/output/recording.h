/* Reads a JSON stream record by record, in constant memory and without waiting for input. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/diag.h"
#include "sample/sample.h"

enum { RECORD_LIMIT_MIB = 4, RECORD_DEPTH_LIMIT = 32, RECORD_VALUE_LIMIT = 100000 };

enum recording_step {
	RECORDING_FAILED = -1,
	RECORDING_SAMPLE, /* `sample` holds the next sample or summary */
	RECORDING_HUNGRY, /* call recording_fill() once `fd` is readable */
	RECORDING_ENDED,
};

struct recording {
	int fd;
	const char *name;
	int64_t size; /* of a file that can seek; else -1 */
	struct sample sample;
	int64_t record_offset; /* where the latest record began, whole or not */
	int64_t record_line;   /* the same; 0 once a seek has lost count */
	bool is_cut;	       /* the stream ended inside that record */

	struct json_tokener *tokener;
	struct buffer input;
	size_t used;	/* of `input` */
	int64_t offset; /* in the stream, of the first unused byte */
	int64_t line;
	size_t values;
	bool in_record;
	bool has_record;
	bool at_end;
};

/* "-" is standard input. A recording needs recording_close() even after a failure. */
int recording_open(struct recording *recording, const char *path, struct diag *diag);
int recording_open_text(struct recording *recording, const char *name, const char *text,
			size_t size, struct diag *diag);
void recording_close(struct recording *recording);

enum recording_step recording_next(struct recording *recording, struct diag *diag);
int recording_fill(struct recording *recording, struct diag *diag);

/* recording_next(), waiting for input if need be. */
enum recording_step recording_read(struct recording *recording, struct diag *diag);

/* Goes to the last record that begins a line at or before `offset`. */
int recording_seek(struct recording *recording, int64_t offset, struct diag *diag);

/*
 * Makes an existing file ready for appending: checks that it is a recording, and mends a cut last
 * line. Returns the number of bytes that this dropped, or -1.
 */
int64_t recording_mend(const char *path, struct diag *diag);
