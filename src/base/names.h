/* A list of strings that it owns. A zeroed list is empty. */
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

/* Each adds a copy; the second, only if the list has no equal one. */
void name_list_add(struct name_list *list, const char *name);
void name_list_add_once(struct name_list *list, const char *name);

/* As temporary text. */
const char *name_list_join(const struct name_list *list, const char *separator);

bool name_list_has(const struct name_list *list, const char *name);
void name_list_remove(struct name_list *list, const char *name);
struct name_list name_list_copy(const struct name_list *list);
void name_list_free(struct name_list *list);

/* Adds lines of at most `width` bytes. Only the first has `mark`; the rest are indented. */
void wrap_text(struct name_list *lines, const char *mark, const char *text, int width);
