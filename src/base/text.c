#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define REPLACEMENT 0xfffdU

/* mbrtowc(3) would follow the locale, and JSON is UTF-8 in every locale. */
uint32_t text_next(const char **cursor)
{
	static const uint32_t shortest[] = { 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)(*cursor)++;
	uint32_t character = bytes[0];
	int trailing;

	if (character < 0x80)
		return character;
	if (character < 0xc0 || character >= 0xf8)
		return REPLACEMENT;
	trailing = 1 + (character >= 0xe0) + (character >= 0xf0);
	character &= 0x3fU >> trailing;
	for (int i = 1; i <= trailing; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return REPLACEMENT;
		character = character << 6 | (bytes[i] & 0x3fU);
	}
	if (character < shortest[trailing] || character > 0x10ffff ||
	    (character >= 0xd800 && character <= 0xdfff))
		return REPLACEMENT;
	*cursor += trailing;
	return character;
}

bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

static bool copy(char *to, size_t size, const char *from, bool keep_controls)
{
	size_t used = 0;
	bool whole = true;

	while (*from && whole) {
		const char *bytes = from;
		uint32_t character = text_next(&from);
		size_t length = (size_t)(from - bytes);

		if (character == REPLACEMENT) {
			bytes = "\xef\xbf\xbd";
			length = 3;
		} else if (!keep_controls && text_is_control(character)) {
			bytes = "?";
			length = 1;
		}
		whole = used + length < size;
		if (whole) {
			memcpy(to + used, bytes, length);
			used += length;
		}
	}
	to[used] = '\0';
	return whole;
}

bool text_copy(char *to, size_t size, const char *from)
{
	return copy(to, size, from, true);
}

const char *text_printable(char *to, size_t size, const char *from)
{
	copy(to, size, from, false);
	return to;
}

void buffer_put_printable(struct buffer *to, const char *from)
{
	size_t room = 3 * strlen(from); /* a stray byte becomes the three of U+FFFD */

	buffer_grew(to, strlen(text_printable(buffer_reserve(to, room), room + 1, from)));
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *text_format(char *to, size_t size, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(to, size, format, arguments);
	va_end(arguments);
	return to;
}
