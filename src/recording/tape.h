/* Reads several volumes as one. Any number of tapes may run over the same files. */
#pragma once

#include "recording/reader.h"
#include "recording/volumes.h"

struct tape {
	struct volumes *volumes;
	size_t index; /* of the one that the reader has */
	enum reader_depth depth;
	struct reader reader;
	struct name_list cuts; /* a warning for each that ended in a cut record */
	char *damage; /* the first that was skipped since its user last cleared this, or NULL */
};

void tape_open(struct tape *tape, struct volumes *volumes, enum reader_depth depth);
void tape_close(struct tape *tape); /* a zeroed one too */

/*
 * As reader_next(), and sets the record's place. A file needs no reader_fill(), but a long seek
 * still gives READER_NEEDS_INPUT now and then. Damaged records are skipped, and noted in `damage`.
 */
enum reader_step tape_next(struct tape *tape, struct diag *diag);

/* tape_next(), waiting for input if need be. */
enum reader_step tape_read(struct tape *tape, struct diag *diag);

/* Goes to the record that holds this place. */
void tape_seek(struct tape *tape, int64_t place);

/* As reader_go_to(), or to the start of a later volume. Damage that has yet to be cleared stays
 * noted. */
void tape_go_to(struct tape *tape, int64_t place, int64_t line);

/* Clears `damage`, and returns whether there was any. */
bool tape_take_damage(struct tape *tape);

/* Unpacks a gzip file to its end, unless a tape has, so that `gzip_damage` is known. */
void tape_verify_checksum(struct volume *volume);

/* Just past the latest record. */
static inline int64_t tape_place(const struct tape *tape)
{
	return place_at(tape->index, tape->reader.offset);
}
