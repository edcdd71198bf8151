#include "base/text.h"

#include <fnmatch.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "base/memory.h"

static struct name_list temporaries;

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
		return TEXT_REPLACEMENT;
	trailing = 1 + (character >= 0xe0) + (character >= 0xf0);
	character &= 0x3fU >> trailing;
	for (int i = 1; i <= trailing; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return TEXT_REPLACEMENT;
		character = character << 6 | (bytes[i] & 0x3fU);
	}
	if (character < shortest[trailing] || character > 0x10ffff ||
	    (character >= 0xd800 && character <= 0xdfff))
		return TEXT_REPLACEMENT;
	*cursor += trailing;
	return character;
}

bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

int character_width(uint32_t character)
{
	static locale_t utf8;
	locale_t own;
	int width;

	if (character < 0x80)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	own = uselocale(utf8);
	width = wcwidth((wchar_t)character);
	uselocale(own);
	return width;
}

int text_width(const char *text)
{
	int width = 0;

	while (*text)
		width += abs(character_width(text_next(&text)));
	return width;
}

/* The length in bytes of the longest start of the text that fits in so many columns. */
static int text_fit(const char *text, int columns)
{
	const char *end = text, *next = text;

	while (*next && (columns -= abs(character_width(text_next(&next)))) >= 0)
		end = next;
	return (int)(end - text);
}

static char *temporary(char *text)
{
	*APPEND(temporaries.names, temporaries.count) = text;
	return text;
}

char *capitalised(const char *text)
{
	char *copy = formatted("%s", text);

	if (*copy >= 'a' && *copy <= 'z')
		*copy = (char)(*copy - 'a' + 'A');
	return copy;
}

void text_release_temporaries(void)
{
	name_list_free(&temporaries);
}

char *vformatted(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		memory_exhausted();
	return temporary(text);
}

char *formatted(const char *format, ...)
{
	char *text;
	va_list arguments;

	va_start(arguments, format);
	text = vformatted(format, arguments);
	va_end(arguments);
	return text;
}

static char *cleaned(const char *from, bool keep_controls)
{
	struct buffer to = { 0 };
	const char *good = from; /* the start of the valid text that is not yet copied */

	while (*from) {
		const char *bytes = from;
		uint32_t character = text_next(&from);

		if (character == TEXT_REPLACEMENT ||
		    (!keep_controls && text_is_control(character))) {
			buffer_append(&to, good, (size_t)(bytes - good));
			buffer_puts(&to,
				    character == TEXT_REPLACEMENT ? TEXT_REPLACEMENT_UTF8 : "?");
			good = from;
		}
	}
	buffer_append(&to, good, (size_t)(from - good));
	return to.data;
}

char *printable(const char *text)
{
	return temporary(cleaned(text, false));
}

const char *shortened(const char *text, int columns)
{
	return text[text_fit(text, columns)] ?
		       formatted("%.*s…", text_fit(text, columns - 1), text) :
		       text;
}

void text_replace(char **text, const char *from)
{
	char *copy = from && *from ? cleaned(from, true) : NULL;

	free(*text);
	*text = copy;
}

bool text_copy(char *to, size_t size, const char *from)
{
	static const char mark[] = "...";
	char *valid = cleaned(from, true);
	bool fits = strlen(valid) < size;
	size_t kept = fits ? strlen(valid) : size - sizeof mark;

	while ((valid[kept] & 0xc0) == 0x80)
		kept--; /* to the start of a character */
	snprintf(to, size, "%.*s%s", (int)kept, valid, fits ? "" : mark);
	free(valid);
	return fits;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_equals(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

void name_list_add(struct name_list *list, const char *name)
{
	*APPEND(list->names, list->count) = memory_require(strdup(name));
}

void name_list_add_once(struct name_list *list, const char *name)
{
	if (!name_list_has(list, name))
		name_list_add(list, name);
}

const char *name_list_join(const struct name_list *list, const char *separator)
{
	const char *all = "";

	for (size_t i = 0; i < list->count; i++)
		all = formatted("%s%s%s", all, i ? separator : "", list->names[i]);
	return all;
}

bool name_list_has(const struct name_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->names[i], name) == 0)
			return true;
	return false;
}

bool name_list_matches(const struct name_list *list, const char *glob)
{
	for (size_t i = 0; i < list->count; i++)
		if (fnmatch(glob, list->names[i], FNM_EXTMATCH) == 0)
			return true;
	return false;
}

void name_list_remove(struct name_list *list, const char *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		if (strcmp(list->names[i], name) == 0)
			free(list->names[i]);
		else
			list->names[kept++] = list->names[i];
	}
	list->count = kept;
}

struct name_list name_list_copy(const struct name_list *list)
{
	struct name_list copy = { 0 };

	for (size_t i = 0; i < list->count; i++)
		name_list_add(&copy, list->names[i]);
	return copy;
}

void name_list_free(struct name_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->names[i]);
	free(list->names);
	*list = (struct name_list){ 0 };
}

void wrap_text(struct name_list *lines, const char *mark, const char *text, int width)
{
	int indent = (int)strlen(mark), room = MAX(width - indent, 2);

	for (; *text; mark = "") {
		int length = (int)strcspn(text, "\n"), fitting = text_fit(text, room);

		if (length > fitting) {
			const char *space = memrchr(text, ' ', (size_t)fitting + 1);

			length = space ? (int)(space - text) : fitting;
		}
		name_list_add(lines, formatted("%-*s%.*s", indent, mark, length, text));
		text += length + (text[length] == '\n' || text[length] == ' ');
	}
}
