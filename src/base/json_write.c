#include "base/json_write.h"

#include <errno.h>
#include <json.h>
#include <math.h>
#include <string.h>

#include "base/format.h"
#include "base/memory.h"

void json_begin_line(struct buffer *out, int version, const char *type)
{
	buffer_put_digits(out, "{\"version\":", (uint64_t)version, 1);
	buffer_puts(out, ",\"type\":\"");
	buffer_puts(out, type);
	buffer_puts(out, "\"");
}

void json_end_line(struct buffer *out)
{
	buffer_puts(out, "}\n");
}

void json_put_key(struct buffer *out, const char *key)
{
	if (out->length > 0 && out->data[out->length - 1] != '{' &&
	    out->data[out->length - 1] != '[')
		buffer_puts(out, ",");
	if (key) {
		buffer_puts(out, "\"");
		buffer_puts(out, key);
		buffer_puts(out, "\":");
	}
}

void json_open(struct buffer *out, const char *key, const char *bracket)
{
	json_put_key(out, key);
	buffer_puts(out, bracket);
}

void json_close(struct buffer *out, const char *bracket)
{
	buffer_puts(out, bracket);
}

void json_put_parsed(struct buffer *out, struct json_object *value)
{
	const char *text, *plain;

	/* When memory runs out, json-c leaves a piece out and carries on. */
	errno = 0;
	text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
	if (!text || errno == ENOMEM)
		memory_exhausted();
	/* json-c escapes only what JSON requires, and passes invalid UTF-8 through. */
	for (plain = text; *text;) {
		const char *start = text;
		uint32_t character = text_next(&text);

		if (text_is_control(character) || character == TEXT_REPLACEMENT) {
			buffer_append(out, plain, (size_t)(start - plain));
			buffer_puts(out, character == TEXT_REPLACEMENT ?
						 TEXT_REPLACEMENT_UTF8 :
						 formatted("\\u%04x", character));
			plain = text;
		}
	}
	buffer_puts(out, plain);
}

static void put_string(struct buffer *out, const char *text)
{
	struct json_object *string = memory_require(json_object_new_string(text));

	json_put_parsed(out, string);
	json_object_put(string);
}

void json_put_text(struct buffer *out, const char *key, const char *text)
{
	json_put_key(out, key);
	if (text && *text)
		put_string(out, text);
	else
		buffer_puts(out, "null");
}

void json_put_number(struct buffer *out, const char *key, double value)
{
	json_put_key(out, key);
	if (isfinite(value))
		buffer_put_number(out, value);
	else
		buffer_puts(out, "null");
}

void json_put_count(struct buffer *out, const char *key, int64_t value)
{
	json_put_key(out, key);
	buffer_puts(out, value >= 0 ? format_count(value) : "null");
}

void json_put_boolean(struct buffer *out, const char *key, bool value)
{
	json_put_key(out, key);
	buffer_puts(out, value ? "true" : "false");
}

void json_put_texts(struct buffer *out, const char *key, const struct name_list *texts)
{
	json_open(out, key, "[");
	for (size_t i = 0; i < texts->count; i++) {
		json_put_key(out, NULL);
		put_string(out, texts->names[i]);
	}
	json_close(out, "]");
}
