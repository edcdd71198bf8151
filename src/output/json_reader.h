/* One parsed JSON value, as a sample. */
#pragma once

#include "base/diag.h"
#include "sample/sample.h"

struct json_object;

/*
 * Replaces `sample` with the record's. Returns 1, or 0 for a type of record that holds no sample,
 * or -1 with a message that names the key but not the file.
 */
int json_read_sample(struct json_object *record, struct sample *sample, struct diag *diag);
