/* The files of a replay. */
#pragma once

#include "base/diag.h"
#include "recording/gzip.h"
#include "recording/index.h"
#include "recording/reader.h"

/* The files of a replay, in the order in which they play. All stay open, since logs get renamed. */

enum { VOLUME_LIMIT = 800 };

struct volume {
	char *name;
	int fd;
	bool is_file;
	bool is_packed; /* gzip data; this and `length` are set only for a file */
	int64_t length; /* the unpacked length, which for gzip is a guess until it has been read */
	int64_t first_us;
	int64_t modified_us;
	bool is_in_directory;	 /* found in a directory, and not named by the user */
	struct index index;	 /* zeroed unless the file has been indexed */
	struct segment *repeats; /* the stretches that other files supply; see copies.h */
	size_t repeat_count;
	/* Set once a tape finds gzip damage. Any record of the file may then be wrong. */
	char *gzip_damage;
	bool was_read_whole;
	bool is_played; /* some of its records are in the replay's window */
};

struct volumes {
	struct volume *list;
	size_t count;
	bool are_files;
	char *left_out; /* why a file of a directory was left out, or NULL */
	char *title;	/* for messages */
};

/*
 * A place is one number that combines a volume's index and an offset in that volume. Later places
 * are larger.
 */
enum { OFFSET_BITS = 48 };
#define LAST_OFFSET ((INT64_C(1) << OFFSET_BITS) - 1)

static inline int64_t place_at(size_t volume, int64_t offset)
{
	return ((int64_t)volume << OFFSET_BITS) + offset;
}

static inline size_t place_volume(int64_t place)
{
	return (size_t)(place >> OFFSET_BITS);
}

/*
 * "-" is standard input, a directory stands for its recordings in order of time, and no path at all
 * is the demo. Close the volumes even after a failure.
 */
int volumes_open(struct volumes *volumes, const char *const *paths, size_t count,
		 struct diag *diag);
void volumes_close(struct volumes *volumes);

void volumes_drop(struct volumes *volumes, size_t index);

/* False if each file of a directory was last written before the next one's first record. */
bool volumes_may_overlap(const struct volumes *volumes);

/* Past every record, even of a file that grows. */
static inline int64_t volumes_end(const struct volumes *volumes)
{
	return place_at(volumes->count - 1, LAST_OFFSET);
}

/* Brings the lengths up to date. */
void volumes_measure(struct volumes *volumes);

/* Distances are in unpacked bytes. A shift stops at the start or the end of the replay. */
int64_t volumes_distance(const struct volumes *volumes, int64_t from, int64_t to);
int64_t volumes_shift(const struct volumes *volumes, int64_t place, int64_t distance);

/* The place of the first indexed segment that has this time, or else of the latest before it. */
int64_t volumes_find_time(const struct volumes *volumes, int64_t time_us);

/* Reads several volumes as one. Any number of tapes may run over the same files. */

struct tape {
	struct volumes *volumes;
	size_t index; /* the volume that the reader is in */
	struct reader reader;
	struct name_list cuts; /* a warning for each volume that was cut short */
	char *damage;	       /* the first damage skipped since tape_take_damage(), or NULL */
};

void tape_open(struct tape *tape, struct volumes *volumes);
void tape_close(struct tape *tape); /* accepts a zeroed tape */

/*
 * Like reader_next(), and also sets the record's place. A file needs no reader_fill(), but a long
 * seek still returns READER_NEEDS_INPUT now and then. Damaged records are skipped, and noted in
 * `damage`.
 */
enum reader_step tape_next(struct tape *tape, struct diag *diag);

/* tape_next(), waiting for input if need be. */
enum reader_step tape_read(struct tape *tape, struct diag *diag);

/* Goes to the record that holds this place. */
void tape_seek(struct tape *tape, int64_t place);

/*
 * Like reader_go_to(), but can also go to the start of a later volume. Unlike tape_seek(), it does
 * not clear `damage`.
 */
void tape_go_to(struct tape *tape, int64_t place, int64_t line);

/* Clears `damage`, and returns whether there was any. */
bool tape_take_damage(struct tape *tape);

/*
 * Unpacks a gzip file to its end, so that `gzip_damage` is known. Does nothing if a tape has
 * already read that far.
 */
void tape_verify_checksum(struct volume *volume);

/* Just past the latest record. */
static inline int64_t tape_place(const struct tape *tape)
{
	return place_at(tape->index, tape->reader.offset);
}
