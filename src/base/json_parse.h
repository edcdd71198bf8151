/* json-c's parser, for the two places that read JSON. */
#pragma once

#include <errno.h>
#include <json.h>

#include "base/memory.h"

/* When memory runs out, json-c can drop a piece of the text and carry on. */
static inline struct json_object *json_parse(struct json_tokener *tokener, const char *text,
					     size_t size)
{
	struct json_object *value;

	errno = 0;
	value = json_tokener_parse_ex(tokener, text, (int)size);
	if (errno == ENOMEM)
		memory_exhausted();
	return value;
}
