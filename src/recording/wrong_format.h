/* Recognises input that is not a recording. */
#pragma once

#include <stddef.h>

/* Says what the line is and what to do, as temporary text. NULL if the line may begin a record. */
const char *wrong_format_explain(const char *line, size_t size);
