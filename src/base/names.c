#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/text.h"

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
