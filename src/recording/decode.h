/* Converts one parsed JSON value to a record. */
#pragma once

#include "base/diag.h"
#include "model/record.h"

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
