#include "recording/block_maker.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/limit.h"
#include "recording/packing.h"

/*
 * Longer blocks are quicker to add up, but leave more samples to be read at a window's edges. A
 * block with many processes is slow to add up, and so is allowed to grow longer.
 */
enum { USUAL_BYTES = 2 << 20, BYTES_FOR_A_ROW = 32 << 10 };

#define HOUR_US (3600 * US_PER_SECOND)

enum { BYTES_FOR_A_SLICE = 16 << 10, FEWEST_SLICES = 32 };

/*
 * A small block saves only a seek, so it is stored only while the index is small relative to the
 * file.
 */
enum { SMALL_BYTES = 256 << 10, FILE_TO_INDEX_RATIO = 50 };

/*
 * The samples of a block must be of similar length, since they share one length of timeline slice.
 */
#define SIMILAR_LENGTH_RATIO 4

static bool is_worth_storing(const struct block_maker *maker, const struct index *index)
{
	const struct stored_block *stored = &maker->stored;

	return stored->end - stored->first >= SMALL_BYTES ||
	       (int64_t)index->packed.length * FILE_TO_INDEX_RATIO <= stored->end + USUAL_BYTES;
}

static void store(struct block_maker *maker, struct index *index, const struct record *record)
{
	struct stored_block *stored = APPEND(index->blocks, index->block_count);

	*stored = maker->stored;
	stored->span = record->timeline ? record->timeline->span : NO_SPAN;
	stored->packed_at = (int64_t)index->packed.length;
	block_pack(record, &index->packed);
	stored->packed_size = (int64_t)index->packed.length - stored->packed_at;
}

static void end_block(struct block_maker *maker, struct index *index)
{
	int64_t slices = (maker->stored.end - maker->stored.first) / BYTES_FOR_A_SLICE;
	struct block *block = &maker->block;
	struct record merged;

	if (block->samples == 0)
		return;
	maker->follows = is_worth_storing(maker, index) && !block->rows[MACHINE].has_lost_nearness;
	if (maker->follows) {
		block_write(block, RECORD_SAMPLE, &merged);
		timeline_coarsen(&maker->timeline, (size_t)MAX(slices, FEWEST_SLICES));
		record_set_timeline(&merged, &maker->timeline);
		store(maker, index, &merged);
		record_free(&merged);
	}
	continuity_remember(&maker->last_sample, &block->last);
	block_free(block);
	timeline_free(&maker->timeline);
}

static void begin_block(struct block_maker *maker, const struct reader *reader)
{
	maker->stored = (struct stored_block){ reader->record_offset, reader->offset, reader->line,
					       .follows = maker->follows };
}

static void store_alone(struct block_maker *maker, struct index *index, const struct reader *reader)
{
	begin_block(maker, reader);
	maker->follows = is_worth_storing(maker, index);
	if (maker->follows)
		store(maker, index, &reader->record);
}

static void add_to_block(struct block_maker *maker, const struct reader *reader)
{
	if (maker->block.samples == 0)
		maker->stored.ends =
			(struct span){ maker->last_sample.time_us, maker->last_sample.time_us };
	else
		span_widen(&maker->stored.ends,
			   (struct span){ maker->block.last.time_us, maker->block.last.time_us });
	block_add(&maker->block, &reader->record);
	timeline_add(&maker->timeline, &reader->record);
	maker->stored.end = reader->offset;
	maker->stored.last_line = reader->line;
}

static void begin_at_sample(struct block_maker *maker, struct index *index,
			    const struct reader *reader, bool is_alone)
{
	const struct record *sample = &reader->record;
	double each = record_seconds_per_sample(sample), usual = maker->block.usual_seconds;

	if (is_alone) {
		store_alone(maker, index, reader);
		continuity_remember(&maker->last_sample, sample);
		maker->block.usual_seconds = interval_is_brief(each, usual) ? usual : each;
		return;
	}
	begin_block(maker, reader);
	maker->first_elapsed_seconds = sample->elapsed_seconds - sample->interval_seconds;
	add_to_block(maker, reader);
}

static bool are_both_known_or_not(const double *a, const double *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!isnan(a[i]) != !isnan(b[i]))
			return false;
	return true;
}

/* A merged sample does not say for how much of its time each figure was known. */
static bool has_the_same_figures(const struct record *last, const struct record *next)
{
	for (size_t i = 0; i < last->row_count; i++) {
		const struct row *a = &last->rows[i], *b = &next->rows[i];

		if (a->flow.quality != b->flow.quality ||
		    row_is_empty_channel(a) != row_is_empty_channel(b) ||
		    islessgreater(a->limit.peak, b->limit.peak) ||
		    !are_both_known_or_not(&a->limit.utilization, &b->limit.utilization, 1) ||
		    !are_both_known_or_not(a->flow.rate, b->flow.rate, DIRECTIONS))
			return false;
	}
	return ((last->lists ^ next->lists) & ~SCOPE_BIT(SCOPE_EPISODE)) == 0 &&
	       text_equals(last->mark, next->mark);
}

/*
 * A merged sample stores only its end and its length, so these must give the right start on both
 * clocks.
 */
static bool keeps_time(const struct block_maker *maker, const struct record *next)
{
	double seconds = maker->block.rows[MACHINE].seconds + next->interval_seconds;
	double ratio = next->interval_seconds / maker->block.last.interval_seconds;

	return ratio < SIMILAR_LENGTH_RATIO && ratio > 1.0 / SIMILAR_LENGTH_RATIO &&
	       continuity_agrees(next->elapsed_seconds - maker->first_elapsed_seconds, seconds) &&
	       continuity_agrees((double)(next->time_us - maker->timeline.span.first_us) / 1e6,
				 seconds);
}

/* Past ROW_LIMIT, a merged sample would fold its least busy processes into one row. */
static bool has_room(const struct block_maker *maker, const struct record *next)
{
	int64_t bytes = maker->stored.end - maker->stored.first, rows = 0;

	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		rows += (int64_t)maker->block.heavy_hitters[scope].count;
	return rows + (int64_t)next->row_count < ROW_LIMIT &&
	       bytes < MAX(rows * BYTES_FOR_A_ROW, USUAL_BYTES);
}

/*
 * A sample is stored alone if it is brief, follows a break, is much longer than the one before, or
 * exceeds its peak without having `peak_disproved`. The consumer then judges that sample by itself,
 * as it would without an index.
 */
static void add_sample(struct block_maker *maker, struct index *index, const struct reader *reader)
{
	const struct block *block = &maker->block;
	const struct record *sample = &reader->record,
			    *last = block->samples > 0 ? &block->last : &maker->last_sample;
	double usual =
		block->samples > 0 ? block->rows[MACHINE].usual_seconds : block->usual_seconds;
	bool is_alone = !continuity_is_unbroken(last, sample) ||
			(sample->peak_disproved != FLAG_TRUE && sample_disproves_peak(sample)) ||
			interval_is_brief(record_seconds_per_sample(sample), usual) ||
			sample->interval_seconds > SIMILAR_LENGTH_RATIO * last->interval_seconds;

	/* A block ends with the clock's hour, so that -d 1h and -d 24h can use it. */
	if (block->samples > 0 && !is_alone && has_the_same_figures(last, sample) &&
	    interval_number(maker->stored.ends.first_us, HOUR_US) ==
		    interval_number(last->time_us, HOUR_US) &&
	    keeps_time(maker, sample) && has_room(maker, sample)) {
		add_to_block(maker, reader);
		return;
	}
	end_block(maker, index);
	begin_at_sample(maker, index, reader, is_alone);
}

void block_maker_add(struct block_maker *maker, struct index *index, const struct reader *reader)
{
	if (reader->record.type == RECORD_SAMPLE) {
		add_sample(maker, index, reader);
		return;
	}
	end_block(maker, index);
	store_alone(maker, index, reader);
}

void block_maker_break(struct block_maker *maker, struct index *index)
{
	end_block(maker, index);
	maker->follows = false;
}

bool block_maker_finish(struct block_maker *maker, struct index *index)
{
	end_block(maker, index);
	record_free(&maker->last_sample);
	return maker->follows;
}
