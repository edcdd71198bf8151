/* Text, and lists of it. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Text from outside: host names, process names, firmware strings and whatever a file holds. */

#define TEXT_REPLACEMENT 0xfffdU
#define TEXT_REPLACEMENT_UTF8 "\xef\xbf\xbd"

/* Decodes one UTF-8 character and moves the cursor past it. An invalid byte gives U+FFFD. */
uint32_t text_next(const char **cursor);

/* Whether a terminal would act on the character, or reorder the text around it. */
bool text_is_control(uint32_t character);

/*
 * The columns that a character takes on a terminal, whatever the locale; or -1 if it is not
 * printable. In a text, such a character counts as one column.
 */
int character_width(uint32_t character);
int text_width(const char *text);

/*
 * Temporary text, of any length. It lasts until text_release_temporaries(), which the loop calls
 * before each wait. Copy it to keep it longer.
 */
__attribute__((format(printf, 1, 2))) char *formatted(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *vformatted(const char *format, va_list arguments);
char *printable(const char *text); /* valid UTF-8, with '?' for each control character */
char *capitalised(const char *text);
/* Cuts the text to at most so many columns, including a final ellipsis. */
const char *shortened(const char *text, int columns);
void text_release_temporaries(void);

/* Replaces a string on the heap with a copy of `from`, as valid UTF-8. Empty text becomes NULL. */
void text_replace(char **text, const char *from);

/* Copies as valid UTF-8. Returns false if it does not fit, and then the copy ends in "...". */
bool text_copy(char *to, size_t size, const char *from);

#define TEXT_SET(array, from) text_copy(array, sizeof(array), from)

bool text_starts_with(const char *text, const char *prefix);

/* NULL equals only NULL. */
bool text_equals(const char *a, const char *b);

static inline const char *text_or(const char *text, const char *fallback)
{
	return text && *text ? text : fallback;
}

static inline const char *text_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

/* A list that owns its strings. A zeroed list is empty. */

struct name_list {
	char **names;
	size_t count;
};

enum { WORD_LIMIT = 256 };

/* The values of an option that may be repeated. They point into argv. */
struct words {
	const char *items[WORD_LIMIT];
	size_t count;
};

/* Both add a copy of `name`. name_list_add_once() skips a name that is already in the list. */
void name_list_add(struct name_list *list, const char *name);
void name_list_add_once(struct name_list *list, const char *name);

/* Returns temporary text. */
const char *name_list_join(const struct name_list *list, const char *separator);

bool name_list_has(const struct name_list *list, const char *name);
bool name_list_matches(const struct name_list *list, const char *glob); /* whether any name does */
void name_list_remove(struct name_list *list, const char *name);
struct name_list name_list_copy(const struct name_list *list);
void name_list_free(struct name_list *list);

/*
 * Wraps `text` into lines of at most `width` columns, and adds them to `lines`. The first line
 * begins with `mark`, and the others are indented to match.
 */
void wrap_text(struct name_list *lines, const char *mark, const char *text, int width);
