/* A record as a line of JSON, which is the format of recordings. */
#pragma once

#include "base/buffer.h"
#include "model/record.h"

/* Appends nothing for a record that only passes between the source and the dashboard. */
void encode_record(const struct record *record, bool no_channels, struct buffer *out);
