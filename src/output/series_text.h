/* Several runs, and a comparison, for people. */
#pragma once

#include "base/buffer.h"
#include "base/format.h"
#include "model/record.h"

void series_write_text(const struct record *record, enum unit unit, struct buffer *out);
