#include "recording/search.h"

#include <math.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/diag.h"
#include "base/memory.h"
#include "base/text.h"
#include "recording/index.h"

/*
 * A sample may occur in several files of a directory, as when an excerpt was saved among its
 * originals. Samples are the same if they have the same run and elapsed time, whatever the wall
 * clock showed.
 */
enum repeated { REPEATS_NOTHING, REPEATS_PART, REPEATS_ALL };

/*
 * The lines of one run vary in length, so an original can seem to have only this share of its
 * copy's detail.
 */
#define LEAST_DETAIL 0.8

static int by_run_and_time(const void *left, const void *right)
{
	const struct segment *a = left, *b = right;

	return a->run != b->run ? ORDER(a->run, b->run) : ORDER(a->first_seconds, b->first_seconds);
}

/* Sorts the segments, and joins those of one run that touch or overlap. */
static void join_runs(struct index *all)
{
	size_t kept = 0;

	memory_sort(all->segments, all->count, sizeof *all->segments, by_run_and_time);
	for (size_t i = 0; i < all->count; i++) {
		const struct segment *next = &all->segments[i];
		struct segment *last = kept ? &all->segments[kept - 1] : NULL;

		if (last && last->run == next->run &&
		    next->first_seconds <= last->last_seconds + SEGMENT_SLACK_SECONDS)
			last->last_seconds = fmax(last->last_seconds, next->last_seconds);
		else
			all->segments[kept++] = *next;
	}
	all->count = kept;
}

/* For bsearch(): 0 if the first lies within the second. */
static int by_containment(const void *left, const void *right)
{
	const struct segment *part = left, *whole = right;

	if (part->run != whole->run)
		return ORDER(part->run, whole->run);
	if (part->first_seconds < whole->first_seconds - SEGMENT_SLACK_SECONDS)
		return -1;
	return part->last_seconds > whole->last_seconds + SEGMENT_SLACK_SECONDS;
}

/* The time that a file or a segment covers, and how much data it has for that time. */
struct content {
	struct span span;
	double seconds, samples, bytes;
};

static struct content content_of(const struct segment *segments, size_t count)
{
	struct content content = { .span = NO_SPAN, .seconds = 0 };

	for (size_t i = 0; i < count; i++) {
		span_widen(&content.span, segments[i].span);
		content.seconds += segments[i].last_seconds - segments[i].first_seconds;
		content.samples += (double)segments[i].samples;
		content.bytes += (double)segments[i].sample_bytes;
	}
	return content;
}

/* A copy that was merged, or lacks its channels or processes, must not displace its original. */
static bool can_replace(const struct segment *segment, struct content file)
{
	struct content other = content_of(segment, 1);
	double least = LEAST_DETAIL * other.seconds / file.seconds;

	return segment->run && span_overlaps(other.span, file.span) &&
	       other.samples >= least * file.samples && other.bytes >= least * file.bytes;
}

/* Whether file `which` has only samples that the other files also have, in as much detail. */
static bool input_is_copy(const struct inputs *inputs, size_t which)
{
	const struct index *file = &inputs->list[which].index;
	struct content content = content_of(file->segments, file->count);
	struct index others = { 0 };
	bool is_copy;

	for (size_t i = 0; i < inputs->count; i++)
		for (size_t n = 0; i != which && n < inputs->list[i].index.count; n++)
			if (can_replace(&inputs->list[i].index.segments[n], content))
				*APPEND(others.segments, others.count) =
					inputs->list[i].index.segments[n];
	join_runs(&others);
	is_copy = others.count > 0 && !file->header.has_results;
	for (size_t i = 0; i < file->count && is_copy; i++)
		is_copy = bsearch(&file->segments[i], others.segments, others.count,
				  sizeof *others.segments, by_containment);
	index_free(&others);
	return is_copy;
}

/*
 * The level of detail, in discrete steps. That puts the files in one order, so no two can each
 * leave a sample to the other.
 */
static double grade_of(struct content content)
{
	return content.seconds > 0 ?
		       floor(log(content.bytes / content.seconds) / -log(LEAST_DETAIL)) :
		       -INFINITY;
}

/*
 * Records in each input which of its samples another input will supply, because that input has
 * more detail or comes earlier.
 */
static void copies_assign(struct inputs *inputs)
{
	struct content *contents = memory_zeroed(inputs->count, sizeof *contents);

	for (size_t i = 0; i < inputs->count; i++)
		contents[i] =
			content_of(inputs->list[i].index.segments, inputs->list[i].index.count);
	for (size_t own = 0; own < inputs->count; own++) {
		struct index others = { 0 };

		for (size_t i = 0; i < inputs->count && inputs->list[own].is_in_directory; i++) {
			bool is_better = grade_of(contents[i]) == grade_of(contents[own]) ?
						 i < own :
						 grade_of(contents[i]) > grade_of(contents[own]);

			for (size_t n = 0; is_better && n < inputs->list[i].index.count; n++)
				if (inputs->list[i].index.segments[n].run &&
				    span_overlaps(inputs->list[i].index.segments[n].span,
						  contents[own].span))
					*APPEND(others.segments, others.count) =
						inputs->list[i].index.segments[n];
		}
		join_runs(&others);
		inputs->list[own].repeats = others.segments;
		inputs->list[own].repeat_count = others.count;
	}
	free(contents);
}

/* For bsearch(): 0 if the two segments overlap, and do not merely touch. */
static int by_overlap(const void *left, const void *right)
{
	const struct segment *part = left, *whole = right;

	if (part->run != whole->run)
		return ORDER(part->run, whole->run);
	if (part->last_seconds < whole->first_seconds + SEGMENT_SLACK_SECONDS)
		return -1;
	return part->first_seconds > whole->last_seconds - SEGMENT_SLACK_SECONDS;
}

/* How much of this record is supplied by another input. */
static enum repeated copies_repeated(const struct input *input, const struct record *record)
{
	const struct segment *found;
	struct segment own;

	if (input->repeat_count == 0 || !record_is(record, OF_SAMPLES | OF_MARKS))
		return REPEATS_NOTHING;
	own = segment_of(record);
	found = bsearch(&own, input->repeats, input->repeat_count, sizeof own, by_overlap);
	if (!found)
		return REPEATS_NOTHING;
	return by_containment(&own, found) == 0 ? REPEATS_ALL : REPEATS_PART;
}

/* Returns the file that was written last of those that have not been tried, or SIZE_MAX. */
static size_t newest_untried(const struct inputs *inputs)
{
	const struct input *list = inputs->list;
	size_t newest = SIZE_MAX;

	for (size_t i = 0; i < inputs->count; i++)
		if (!list[i].is_original && list[i].is_in_directory &&
		    (newest == SIZE_MAX || list[i].modified_us >= list[newest].modified_us))
			newest = i;
	return newest;
}

/* A copy is younger than its original, so of two files that hold the same, the older one stays. */
static void drop_copies(struct inputs *inputs)
{
	for (size_t i; (i = newest_untried(inputs)) != SIZE_MAX;) {
		inputs->list[i].is_original = !input_is_copy(inputs, i);
		if (inputs->list[i].is_original)
			continue;
		report_warning(formatted("left out %s, which only repeats samples of other files",
					 inputs->list[i].name));
		inputs_drop(inputs, i);
	}
}

struct span search_prepare(struct inputs *inputs)
{
	struct span span = NO_SPAN;

	drop_copies(inputs);
	copies_assign(inputs);
	for (struct input *input = inputs->list; input < inputs->list + inputs->count; input++)
		span_widen(&span, content_of(input->index.segments, input->index.count).span);
	return span;
}

/* The time up to the next segment counts too, since damage in this segment may have lost it. */
static bool may_hold(const struct index *whole, size_t i, struct span wanted)
{
	struct span span = whole->segments[i].span;

	if (i + 1 < whole->count)
		span.last_us = MAX(span.last_us, whole->segments[i + 1].span.first_us);
	return span_overlaps(span, wanted);
}

/* The segments on either side hold the marks, summaries and damage at the window's edges. */
struct range search_range(const struct inputs *inputs, struct span wanted)
{
	struct index whole = { 0 }; /* the segments of all files; their offsets are positions */
	struct range range = { 0 };
	size_t first = 0, end;

	for (size_t i = 0; i < inputs->count; i++) {
		for (size_t n = 0; n < inputs->list[i].index.count; n++) {
			struct segment *segment = APPEND(whole.segments, whole.count);

			*segment = inputs->list[i].index.segments[n];
			segment->offset = position_at(i, segment->offset);
		}
	}
	end = whole.count;
	while (first < end && !may_hold(&whole, first, wanted))
		first++;
	while (end > first && !may_hold(&whole, end - 1, wanted))
		end--;
	if (first < end)
		range = (struct range){ first > 1 ? whole.segments[first - 1].offset : 0,
					end + 1 < whole.count ? whole.segments[end + 1].offset :
								inputs_end(inputs) };
	index_free(&whole);
	return range;
}

/*
 * Less data than this can be read within a second, and its blocks would have too few slices for a
 * picture; see BYTES_FOR_A_SLICE in indexer.c.
 */
#define LEAST_BYTES (32 << 20)

bool blocks_are_worthwhile(const struct inputs *inputs, struct range range)
{
	return inputs->are_files && inputs_distance(inputs, range.begin, range.end) >= LEAST_BYTES;
}

void block_reader_open(struct block_reader *reader, struct cursor *cursor, struct range range,
		       struct span window, struct block_use use)
{
	use.is_allowed &= blocks_are_worthwhile(cursor->inputs, range);
	*reader = (struct block_reader){ cursor, range, window, use, .last_position = range.begin };
}

static const struct input *current_input(const struct block_reader *reader)
{
	return &reader->cursor->inputs->list[reader->input];
}

static const struct stored_block *next_block(const struct block_reader *reader)
{
	const struct index *index = &current_input(reader)->index;

	return reader->use.is_allowed && reader->next < index->block_count ?
		       &index->blocks[reader->next] :
		       NULL;
}

static bool fits(const struct block_reader *reader, const struct stored_block *block)
{
	int64_t length_us = reader->use.interval_us;

	return block->span.first_us >= reader->window.first_us &&
	       block->span.last_us <= reader->window.last_us &&
	       (!length_us || interval_number(block->ends.first_us, length_us) ==
				      interval_number(block->ends.last_us, length_us));
}

/* Puts the next block in the place of the cursor's record, if it can be used. */
static bool give_block(struct block_reader *reader)
{
	const struct stored_block *block = next_block(reader);
	const struct input *input = current_input(reader);
	struct record *record = &reader->cursor->reader.record, unpacked = { 0 };

	if (!fits(reader, block) || !block_unpack(&input->index, block, reader->input, &unpacked) ||
	    copies_repeated(input, &unpacked) == REPEATS_PART) {
		record_free(&unpacked);
		return false;
	}
	record_free(record);
	*record = unpacked;
	reader->last_position = position_at(reader->input, block->end - 1);
	reader->next++;
	reader->is_ahead = true;
	reader->last_given = *block;
	return true;
}

/*
 * Moves the cursor past the blocks that were returned. Returns false if nothing is left to read.
 *
 * A seek in gzip data unpacks everything before the target. We cannot skip that work if any lines
 * of the file were returned, since only the checksum at its end shows that they were right.
 */
static bool catch_up(struct block_reader *reader)
{
	const struct input *input = current_input(reader);
	const struct stored_block *given = &reader->last_given;
	struct cursor *cursor = reader->cursor;
	bool skips_the_rest = input->is_packed && !reader->has_given_lines && !next_block(reader) &&
			      input->index.header.ends_with_block;

	if (skips_the_rest && reader->input + 1 == cursor->inputs->count)
		return false;
	reader->is_ahead = false;
	if (skips_the_rest)
		cursor_go_to(cursor, position_at(reader->input + 1, 0), 1);
	else if (cursor->reader.offset < given->end)
		cursor_go_to(cursor, position_at(reader->input, given->end), given->last_line);
	return true;
}

/* Gives the cursor's next record, or the block that begins with it. */
static enum reader_step read_on(struct block_reader *reader, struct diag *diag)
{
	struct cursor *cursor = reader->cursor;
	enum reader_step step = cursor_next(cursor, diag);

	if (step != READER_RECORD || cursor->reader.record.position >= reader->range.end)
		return step;
	if (reader->input != cursor->index) {
		reader->input = cursor->index;
		reader->next = 0;
		reader->has_given_lines = false;
	}
	while (next_block(reader) && next_block(reader)->first < cursor->reader.record_offset)
		reader->next++;
	if (next_block(reader) && next_block(reader)->first == cursor->reader.record_offset &&
	    give_block(reader))
		return READER_RECORD;
	reader->has_given_lines = true;
	reader->last_position = cursor->reader.record.position;
	return READER_RECORD;
}

enum reader_step block_reader_next(struct block_reader *reader, struct diag *diag)
{
	const struct record *record = &reader->cursor->reader.record;
	enum reader_step step;

	if (reader->is_ahead && next_block(reader) && next_block(reader)->follows &&
	    give_block(reader))
		step = READER_RECORD;
	else
		step = reader->is_ahead && !catch_up(reader) ? READER_ENDED : read_on(reader, diag);
	if (step == READER_RECORD && record->position < reader->range.end &&
	    copies_repeated(current_input(reader), record) == REPEATS_ALL)
		return READER_NEEDS_INPUT;
	return step;
}

double block_reader_progress(const struct block_reader *reader)
{
	const struct inputs *inputs = reader->cursor->inputs;

	return (double)inputs_distance(inputs, reader->range.begin, reader->last_position) /
	       (double)(inputs_distance(inputs, reader->range.begin, reader->range.end) + 1);
}
