/* One parsed JSON value, as a record. */
#pragma once

#include "base/diag.h"
#include "model/record.h"

struct json_object;

/* A failure that is no damage: the record is of a later version, and so will the rest be. */
enum { DECODE_REFUSED = -2 };

/*
 * Replaces `record`. Returns 1, or 0 for a type that is no part of a run, or a negative number with
 * a message that names the key but not the file.
 */
int decode_record(struct json_object *object, struct record *record, struct diag *diag);
