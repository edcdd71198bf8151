/* The files of a replay. */
#pragma once

#include "base/diag.h"
#include "recording/gzip.h"
#include "recording/index.h"
#include "recording/reader.h"

/* The files of a replay, in the order in which they play. All stay open, since logs get renamed. */

enum { INPUT_LIMIT = 800 };

struct input {
	char *name;
	int fd;
	bool is_file;
	bool is_packed; /* gzip data; this and `length` are set only for a file */
	int64_t length; /* the unpacked length, which for gzip is a guess until it has been read */
	int64_t first_us;
	int64_t modified_us;
	bool is_in_directory;	 /* found in a directory, and not named by the user */
	struct index index;	 /* zeroed unless the file has been indexed */
	struct segment *repeats; /* the stretches that other files supply; see search.h */
	size_t repeat_count;
	/* Set once a cursor finds gzip damage. Any record of the file may then be wrong. */
	char *gzip_damage;
	bool is_original; /* it was found to be no copy of other files */
	bool was_read_whole;
	bool is_played; /* some of its records are in the replay's window */
};

struct inputs {
	struct input *list;
	size_t count;
	bool are_files;
	char *left_out; /* why a file of a directory was left out, or NULL */
	char *title;	/* for messages */
};

/*
 * A position is one number that combines an input's index and an offset in that input. Later
 * positions are larger.
 */
enum { OFFSET_BITS = 48 };
#define LAST_OFFSET ((INT64_C(1) << OFFSET_BITS) - 1)

static inline int64_t position_at(size_t input, int64_t offset)
{
	return ((int64_t)input << OFFSET_BITS) + offset;
}

static inline size_t position_input(int64_t position)
{
	return (size_t)(position >> OFFSET_BITS);
}

/*
 * "-" is standard input, a directory stands for its recordings in order of time, and no path at all
 * is the demo. Close the inputs even after a failure.
 */
int inputs_open(struct inputs *inputs, const char *const *paths, size_t count, struct diag *diag);
void inputs_close(struct inputs *inputs);

void inputs_drop(struct inputs *inputs, size_t index);

/* False if each file of a directory was last written before the next one's first record. */
bool inputs_may_overlap(const struct inputs *inputs);

/* Past every record, even of a file that grows. */
static inline int64_t inputs_end(const struct inputs *inputs)
{
	return position_at(inputs->count - 1, LAST_OFFSET);
}

/* Brings the lengths up to date. */
void inputs_measure(struct inputs *inputs);

/* Distances are in unpacked bytes. A shift stops at the start or the end of the replay. */
int64_t inputs_distance(const struct inputs *inputs, int64_t from, int64_t to);
int64_t inputs_shift(const struct inputs *inputs, int64_t position, int64_t distance);

/* Reads several inputs as one. Any number of cursors may run over the same files. */

struct cursor {
	struct inputs *inputs;
	size_t index; /* the input that the reader is in */
	struct reader reader;
	struct name_list cuts; /* a warning for each input that was cut short */
	char *damage;	       /* the first damage skipped since cursor_take_damage(), or NULL */
};

void cursor_open(struct cursor *cursor, struct inputs *inputs);
void cursor_close(struct cursor *cursor); /* accepts a zeroed cursor */

/*
 * Like reader_next(), and also sets the record's position. A file needs no reader_fill(), but a
 * long seek still returns READER_NEEDS_INPUT now and then. Damaged records are skipped, and noted
 * in `damage`.
 */
enum reader_step cursor_next(struct cursor *cursor, struct diag *diag);

/* Goes to the record that holds this position. */
void cursor_seek(struct cursor *cursor, int64_t position);

/*
 * Like reader_go_to(), but can also go to the start of a later input. Unlike cursor_seek(), it does
 * not clear `damage`.
 */
void cursor_go_to(struct cursor *cursor, int64_t position, int64_t line);

/* Clears `damage`, and returns whether there was any. */
bool cursor_take_damage(struct cursor *cursor);

/*
 * Unpacks a gzip file to its end, so that `gzip_damage` is known. Does nothing if a cursor has
 * already read that far.
 */
void cursor_verify_checksum(struct input *input);

/* Just past the latest record. */
static inline int64_t cursor_position(const struct cursor *cursor)
{
	return position_at(cursor->index, cursor->reader.offset);
}
