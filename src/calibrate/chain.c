#include "calibrate/chain.h"

enum { MOST_LINES = 1 << 25 };

/* With a power of two as its modulus, such a generator visits every line before it repeats. */
static size_t next_of(size_t line, size_t lines)
{
	return (line * 1664525 + 1013904223) % lines;
}

static void **line_at(char *const *parts, size_t lines_each, size_t line)
{
	return (void **)(parts[line / lines_each] + line % lines_each * CHAIN_LINE_BYTES);
}

void *chain_link(char *const *parts, size_t count, size_t part_bytes)
{
	size_t lines_each = part_bytes / CHAIN_LINE_BYTES, lines = MOST_LINES;

	while (lines > count * lines_each)
		lines /= 2;
	for (size_t line = 0; line < lines; line++)
		*line_at(parts, lines_each, line) =
			line_at(parts, lines_each, next_of(line, lines));
	return *parts;
}

void *chain_follow(void *line, int steps)
{
	while (steps-- > 0)
		line = *(void *volatile *)line;
	return line;
}
