#include "output/json.h"

#include <errno.h>
#include <math.h>

#include "base/format.h"
#include "base/memory.h"
#include "base/text.h"
#include "output/fields.h"

struct json_object *json_record_new(const char *type)
{
	struct json_object *record = memory_require(json_object_new_object());

	json_put_count(record, "version", FORMAT_VERSION);
	json_put_text(record, "type", type);
	return record;
}

void json_put(struct json_object *object, const char *key, struct json_object *value)
{
	if (json_object_object_add_ex(object, key, value, JSON_C_OBJECT_KEY_IS_CONSTANT) < 0)
		memory_exhausted();
}

static struct json_object *new_text(const char *text)
{
	return memory_require(json_object_new_string(valid_utf8(text)));
}

void json_put_text(struct json_object *object, const char *key, const char *text)
{
	json_put(object, key, text && *text ? new_text(text) : NULL);
}

void json_put_number(struct json_object *object, const char *key, double value)
{
	struct buffer text = { 0 };

	if (isfinite(value))
		buffer_put_number(&text, value);
	json_put(object, key,
		 text.data ? memory_require(json_object_new_double_s(value, text.data)) : NULL);
	buffer_free(&text);
}

void json_put_count(struct json_object *object, const char *key, int64_t value)
{
	json_put(object, key, value >= 0 ? memory_require(json_object_new_int64(value)) : NULL);
}

void json_put_boolean(struct json_object *object, const char *key, bool value)
{
	json_put(object, key, memory_require(json_object_new_boolean(value)));
}

struct json_object *json_put_object(struct json_object *object, const char *key)
{
	struct json_object *member = memory_require(json_object_new_object());

	json_put(object, key, member);
	return member;
}

struct json_object *json_put_array(struct json_object *object, const char *key)
{
	struct json_object *member = memory_require(json_object_new_array());

	json_put(object, key, member);
	return member;
}

static struct json_object *push(struct json_object *array, struct json_object *element)
{
	if (json_object_array_add(array, memory_require(element)) < 0)
		memory_exhausted();
	return element;
}

struct json_object *json_push_object(struct json_object *array)
{
	return push(array, json_object_new_object());
}

void json_push_text(struct json_object *array, const char *text)
{
	push(array, new_text(text));
}

void json_write_line(struct json_object *object, struct buffer *out)
{
	const char *text;

	/* When memory runs out, json-c leaves a piece out and carries on. */
	errno = 0;
	text = json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN |
							      JSON_C_TO_STRING_NOSLASHESCAPE);
	if (!text || errno == ENOMEM)
		memory_exhausted();
	/* json-c escapes only what JSON demands, but a terminal also acts on DEL and C1 controls.
	 */
	while (*text) {
		const char *start = text;
		uint32_t character = text_next(&text);

		if (character >= ' ' && text_is_control(character))
			buffer_printf(out, "\\u%04x", character);
		else
			buffer_append(out, start, (size_t)(text - start));
	}
	buffer_append(out, "\n", 1);
}
