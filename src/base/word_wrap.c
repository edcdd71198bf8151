#include "base/word_wrap.h"

#include <string.h>
#include <sys/param.h>

#include "base/buffer.h"

void wrap_text(struct name_list *lines, const char *mark, const char *text, int width)
{
	int indent = (int)strlen(mark), room = MAX(width - indent, 1);

	for (; *text; mark = "") {
		int length = (int)strcspn(text, "\n");
		struct buffer line = { 0 };

		if (length > room) {
			const char *space = memrchr(text, ' ', (size_t)room + 1);

			length = space ? (int)(space - text) : room;
		}
		buffer_printf(&line, "%-*s%.*s", indent, mark, length, text);
		name_list_add(lines, line.data);
		buffer_free(&line);
		text += length + (text[length] == '\n' || text[length] == ' ');
	}
}
