/* Breaking text into lines. */
#pragma once

#include "base/names.h"

/* Adds lines of at most `width` bytes. Only the first has `mark`; the rest are indented. */
void wrap_text(struct name_list *lines, const char *mark, const char *text, int width);
