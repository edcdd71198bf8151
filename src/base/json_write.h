/* JSON, appended straight to a buffer. A NULL key makes an element of an array. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/text.h"

struct json_object;

/* Begins a line of JSON: an object whose first keys are "version" and "type". */
void json_begin_line(struct buffer *out, int version, const char *type);
void json_end_line(struct buffer *out);

/* `bracket` is "{" or "[", and then "}" or "]". */
void json_open(struct buffer *out, const char *key, const char *bracket);
void json_close(struct buffer *out, const char *bracket);

/* Writes only the key. The caller appends the value. */
void json_put_key(struct buffer *out, const char *key);

/* What is unknown becomes null: NULL or empty text, NAN, and a negative count. */
void json_put_text(struct buffer *out, const char *key, const char *text);
void json_put_number(struct buffer *out, const char *key, double value);
void json_put_count(struct buffer *out, const char *key, int64_t value);
void json_put_boolean(struct buffer *out, const char *key, bool value);
void json_put_texts(struct buffer *out, const char *key, const struct name_list *texts);

/* Appends a json-c value on one line, with every control character escaped. */
void json_put_parsed(struct buffer *out, struct json_object *value);
