/* Where the times of one file lie. It is made by reading every record, so no order is assumed. */
#pragma once

#include "base/buffer.h"
#include "base/typed_time.h"
#include "recording/volumes.h"

/* The records from an offset up to the next segment. At least one is a sample or a summary. */
struct segment {
	int64_t offset;
	struct span span;
	uint64_t run; /* a hash of the run's id; 0 if it is not to be compared with other files */
	double first_seconds, last_seconds; /* since that run began */
	int64_t samples, sample_bytes;	    /* how much detail it has */
	int64_t last_mark;		    /* the offset of its last mark, or -1 */
};

/* Recorded times are rounded, so two that are this close are the same. */
#define SEGMENT_SLACK_SECONDS 1e-4

struct index {
	struct segment *segments;
	size_t count;
	int64_t length; /* of the file, unpacked */
};

/*
 * Steps over bad records, and leaves them for the replay to report. It fails if the file cannot
 * be read or is no recording. `progress` is called now and then with the offset that was reached.
 */
int index_build(struct index *index, struct volume *volume,
		void (*progress)(void *context, int64_t offset), void *context, struct diag *diag);
void index_free(struct index *index);

/* The form in which it is cached. `stamp` says which file it belongs to, and in what state. */
void index_encode(const struct index *index, const char *stamp, struct buffer *out);

/* Returns false, and an empty index, if the bytes are damaged or have another stamp. */
bool index_decode(struct index *index, const char *stamp, const char *bytes, size_t size);
