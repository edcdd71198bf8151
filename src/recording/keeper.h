/*
 * Keeps the index of a file that is being recorded up to date, if there is a directory .index
 * beside the file. It reads back what was written, so its index is the one that a replay would
 * make.
 */
#pragma once

#include "base/sink.h"

/* Returns NULL if there is no such directory. The sink must outlive the keeper. */
struct keeper *keeper_open(const struct sink *sink);

/* Close the sink first, since this releases the process's lock on the file. Accepts NULL. */
void keeper_close(struct keeper *keeper);

/*
 * Works for a few milliseconds if anything is due: once an hour, when the file was rotated, and at
 * the end. Returns whether there is more to do at once.
 */
bool keeper_step(struct keeper *keeper, bool is_ending);
