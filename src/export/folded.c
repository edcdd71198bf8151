/* Call stacks as flame graph tools read them: "process;outer;inner events", the heaviest first. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/diag.h"
#include "base/memory.h"
#include "base/text.h"
#include "export/output.h"

struct line {
	struct buffer text;
	uint64_t events;
};

/* The format has no escapes: a semicolon would split the name, and a leading # hide the line. */
static void put_name(struct buffer *line, const char *name)
{
	char *safe = printable(text_or(name, "[unknown]"));

	for (char *at = safe; *at; at++)
		if (*at == ';' || (at == safe && strchr("# =+-@", *at)))
			*at = '_';
	buffer_printf(line, "%s%s", line->length ? ";" : "", safe);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(((const struct line *)a)->text.data, ((const struct line *)b)->text.data);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return a->events != b->events ? ORDER(b->events, a->events) : by_text(a, b);
}

static void put_lines(const struct profile *profile, struct buffer *out)
{
	struct line *lines = memory_zeroed(profile->count, sizeof *lines);

	for (size_t i = 0; i < profile->count; i++) {
		const struct call_stack *stack = &profile->stacks[i];

		lines[i].events = stack->events;
		put_name(&lines[i].text, stack->process);
		for (size_t depth = 0; depth < stack->depth; depth++)
			put_name(&lines[i].text, profile_call_name(profile, &stack->calls[depth]));
	}
	/* Different addresses in the same functions make one line. */
	memory_sort(lines, profile->count, sizeof *lines, by_text);
	for (size_t i = 1; i < profile->count; i++) {
		if (by_text(&lines[i - 1], &lines[i]) == 0) {
			lines[i].events += lines[i - 1].events;
			lines[i - 1].events = 0;
		}
	}
	memory_sort(lines, profile->count, sizeof *lines, heaviest_first);
	for (size_t i = 0; i < profile->count; i++) {
		if (lines[i].events > 0)
			buffer_printf(out, "%s %" PRIu64 "\n", lines[i].text.data, lines[i].events);
		buffer_free(&lines[i].text);
	}
	free(lines);
}

/* The format has no comments either, so this goes to standard error. */
static void report_method(const struct profile *profile, const char *name)
{
	const char *note = formatted("stacks were taken with %s and weighted by %s",
				     profile->method, profile->event);

	if (profile->lost_samples > 0 || profile->throttles > 0)
		note = formatted("%s; %" PRId64
				 " samples were lost, and sampling was throttled %" PRId64 " times",
				 note, profile->lost_samples, profile->throttles);
	if (!profile->has_symbols)
		note = formatted("%s; this imctop was built without libdw, so frames have no names",
				 note);
	report(formatted("%s: ", printable(name)), note);
}

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	if (record->type != RECORD_PROFILE || sink_empty(&stream->sink, &stream->problem))
		return;
	put_lines(record->profile, out);
	report_method(record->profile, stream->sink.name);
}

const struct format folded_format = { write_record, .keeps_file = true, .needs_stacks = true };
