/* Building JSON with json-c, where unknown is null and running out of memory ends the program. */
#pragma once

#include <json.h>
#include <stdbool.h>

#include "base/buffer.h"

/* An object that already has "version" and "type". */
struct json_object *json_record_new(const char *type);

/* Keys must outlive the object. Each that makes a container returns it. */
void json_put(struct json_object *object, const char *key, struct json_object *value);
void json_put_text(struct json_object *object, const char *key, const char *text); /* NULL or "" */
void json_put_number(struct json_object *object, const char *key, double value);   /* NAN */
void json_put_count(struct json_object *object, const char *key, int64_t value);   /* negative */
void json_put_boolean(struct json_object *object, const char *key, bool value);
struct json_object *json_put_object(struct json_object *object, const char *key);
struct json_object *json_put_array(struct json_object *object, const char *key);
struct json_object *json_push_object(struct json_object *array);
void json_push_text(struct json_object *array, const char *text);

/* Appends the object as one line. */
void json_write_line(struct json_object *object, struct buffer *out);
