/* json-c's parser, for the two places that read JSON. */
#pragma once

#include <errno.h>
#include <json.h>

#include "base/memory.h"

/* Before json-c 0.15, strict mode refuses anything that follows a value on its line. */
#ifndef JSON_TOKENER_ALLOW_TRAILING_CHARS
#define JSON_TOKENER_ALLOW_TRAILING_CHARS 0
#endif

/* Ends the program if memory runs out, because json-c may then skip some text and carry on. */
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
