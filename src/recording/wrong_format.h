/* What a line is, if it is no record. */
#pragma once

#include <stddef.h>

/* Says what it is and what to do, as temporary text; NULL if it may well begin a record. */
const char *wrong_format_explain(const char *line, size_t size);
