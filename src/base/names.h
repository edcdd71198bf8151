/* A list that owns its strings. A zeroed list is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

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
void name_list_remove(struct name_list *list, const char *name);
struct name_list name_list_copy(const struct name_list *list);
void name_list_free(struct name_list *list);

/*
 * Wraps `text` into lines of at most `width` columns, and adds them to `lines`. The first line
 * begins with `mark`, and the others are indented to match.
 */
void wrap_text(struct name_list *lines, const char *mark, const char *text, int width);
