/* The stored format: records as JSON, in both directions. */
#pragma once

#include "base/buffer.h"
#include "base/diag.h"
#include "model/record.h"

/* A record as a line of JSON, which is the format of recordings. */

/* Appends nothing for a record that only passes between the source and the dashboard. */
void encode_record(const struct record *record, bool no_channels, struct buffer *out);

/* Converts one parsed JSON value to a record. */

struct json_object;

/*
 * The record has a later format version. This is not damage to be skipped: the other records will
 * be the same.
 */
enum { DECODE_REFUSED = -2 };

/*
 * Replaces `record` and returns 1. Returns 0 for a type that is not part of a run. On failure,
 * returns a negative number, with a message that names the key but not the file.
 */
int decode_record(struct json_object *object, struct record *record, struct diag *diag);
