/* One parsed JSON value, as a record. */
#pragma once

#include "base/diag.h"
#include "model/record.h"

struct json_object;

/*
 * Replaces `record`. Returns 1, or 0 for a type that is no part of a run, or -1 with a message
 * that names the key but not the file.
 */
int decode_record(struct json_object *object, struct record *record, struct diag *diag);
