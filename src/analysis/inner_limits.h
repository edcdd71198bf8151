/* The limits that are reached before the memory's own: one core's, a die's, and remote memory. */
#pragma once

#include "model/record.h"

/*
 * The verdict for a COMMAND that reached a core's or a die's limit. If it reached neither, `limit`
 * is NULL.
 */
struct verdict inner_limit_reached(const struct record *summary);

/* Advice on those limits if they cannot be ruled out for a COMMAND or its phase; or NULL. */
const char *inner_limits_possible(const struct record *sum, bool is_phase);

/*
 * The share of the reads that were remote. Returns 0 unless both that share and the read rate are
 * significant.
 */
double much_remote_share(const struct record *summary);

/*
 * False if the COMMAND is known to have run on another socket, and to have used that socket's
 * memory.
 */
bool command_may_have_used(const struct record *summary, const struct row *place);
