#include "calibrate/budget.h"
#include "calibrate/result.h"
#include "unit.h"

#define MIB(count) ((int64_t)(count) << 20)

static enum agreement verdict_for(int64_t reads, int64_t writes, enum quality quality,
				  int64_t cache_bytes)
{
	struct calibration calibration = { .buffer_bytes = MIB(512),
					   .cache_bytes = cache_bytes,
					   .reads = { 1000, reads },
					   .writes = { 1000, writes },
					   .quality = quality };

	calibration_judge(&calibration);
	return calibration.verdict;
}

TEST(the_verdict_needs_both_directions_within_a_tenth)
{
	assert_int_equal(verdict_for(960, 1050, QUALITY_EXACT, MIB(32)), VERDICT_AGREES);
	assert_int_equal(verdict_for(1000, UNKNOWN, QUALITY_SCALED, MIB(32)), VERDICT_AGREES);
	assert_int_equal(verdict_for(500, 1000, QUALITY_EXACT, MIB(32)), VERDICT_DISAGREES);
	assert_int_equal(verdict_for(1000, 2000, QUALITY_EXACT, MIB(32)), VERDICT_DISAGREES);
	assert_int_equal(verdict_for(0, 0, QUALITY_EXACT, MIB(32)), VERDICT_DISAGREES);
}

TEST(there_is_no_verdict_without_whole_counts_or_with_buffers_that_fit_the_caches)
{
	assert_int_equal(verdict_for(UNKNOWN, UNKNOWN, QUALITY_EXACT, MIB(32)), VERDICT_UNCHECKED);
	assert_int_equal(verdict_for(500, 500, QUALITY_PARTIAL, MIB(32)), VERDICT_UNCHECKED);
	assert_int_equal(verdict_for(500, 500, QUALITY_EXACT, MIB(256)), VERDICT_UNCHECKED);
}

TEST(buffers_dwarf_the_caches_but_take_at_most_a_quarter_of_what_is_free)
{
	assert_int_equal(budget_buffer_bytes(MIB(32), MIB(16384)), MIB(512));
	assert_int_equal(budget_buffer_bytes(0, MIB(16384)), MIB(256));
	assert_int_equal(budget_buffer_bytes(MIB(32), MIB(400)), MIB(100));
}

TEST(the_advised_peak_is_never_below_a_rate_that_was_reached)
{
	struct calibration result = { .read_rate = 20e9, .copy_rate = 25.001e9, .reason = "" };
	struct buffer text = { 0 };

	calibration_write_text(&result, UNIT_AUTO, &text);
	assert_contains(text.data, "--peak 25.01GB/s");
	calibration_write_json(&result, &text);
	assert_contains(text.data, "\"achievable_bytes_per_second\":25001000000,");
	buffer_free(&text);
}
