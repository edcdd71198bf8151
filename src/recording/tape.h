/* Reads several volumes as one. Any number of tapes may run over the same files. */
#pragma once

#include "recording/reader.h"
#include "recording/volumes.h"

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
