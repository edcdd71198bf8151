#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/diag.h"
#include "base/format.h"
#include "machine/cpu.h"
#include "model/record.h"
#include "unit.h"

static const char *number(double value)
{
	struct buffer text = { 0 };
	const char *copy;

	buffer_put_number(&text, value);
	copy = formatted("%s", text.data);
	buffer_free(&text);
	return copy;
}

TEST(numbers_read_back_as_they_were)
{
	uint64_t seed = 3;

	assert_string_equal(number(51.2e9), "51200000000");
	assert_string_equal(number(1.000000123), "1.000000123");
	assert_string_equal(number(0), "0");
	assert_string_equal(number(-3), "-3");
	assert_string_equal(number(0.0105), "0.0105");
	assert_string_equal(number(999999.999999999), "999999.999999999");
	assert_string_equal(number(2.5e-8), "2.5e-08");
	for (int i = 0; i < 20000; i++) {
		double value = (double)(next_random(&seed) >> i % 64) / pow(10, i % 21);

		assert_exactly(strtod(number(value), NULL), value);
	}
}

TEST(times_are_rfc_3339_both_ways)
{
	static const char *const bad[] = { "",
					   "2026-01-01",
					   "2026-01-01T00:00:00",
					   "2026-13-01T00:00:00Z",
					   "1969-12-31T23:59:59Z",
					   "2026-01-01T00:00:00Zx" };
	struct buffer text = { 0 };
	int64_t time_us;

	buffer_put_time(&text, INT64_C(1000000000000007));
	assert_string_equal(text.data, "2001-09-09T01:46:40.000007Z");
	assert_true(parse_time(text.data, &time_us) && time_us == INT64_C(1000000000000007));
	assert_false(parse_time("2026-02-29T00:00:00Z", &time_us));
	assert_true(parse_time("2028-02-29T00:00:00Z", &time_us));
	assert_true(parse_time("2001-09-09 03:46:40.5+02:00", &time_us) &&
		    time_us == INT64_C(1000000000500000));
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_false(parse_time(bad[i], &time_us));
	buffer_free(&text);
}

TEST(people_get_units_and_a_dash_for_the_unknown)
{
	assert_string_equal(format_rate(12.345e9, UNIT_AUTO), "12.35 GB/s");
	assert_string_equal(format_rate(123.4e6, UNIT_AUTO), "123.4 MB/s");
	assert_string_equal(format_rate(1073741824, UNIT_MIB), "1024.0 MiB/s");
	assert_string_equal(format_bytes(INT64_C(3) << 39, UNIT_GIB), "1.50 TiB");
	assert_string_equal(format_bytes(999990000, UNIT_AUTO), "1.00 GB");
	assert_string_equal(format_bytes(999940000, UNIT_AUTO), "999.9 MB");
	assert_string_equal(format_rate(999.99e6, UNIT_AUTO), "1.00 GB/s");
	assert_string_equal(format_duration(125), "2m05s");
	assert_string_equal(format_rate(NAN, UNIT_GB), "-");
	assert_string_equal(format_bytes(-1, UNIT_GB), "-");
	assert_string_equal(format_percent(NAN), "-");
}

TEST(outside_text_becomes_valid_and_printable)
{
	assert_string_equal(printable("a\x1b[2J\n\x7f\xc2\x9b\xc3\xa9"), "a?[2J???\xc3\xa9");
	assert_string_equal(printable("\xff"), "\xef\xbf\xbd");
	assert_string_equal(printable("\xc0\x9b"), "\xef\xbf\xbd\xef\xbf\xbd");
}

TEST(text_is_whole_or_shows_that_it_was_cut)
{
	const char *long_text = formatted("%020000d", 7);
	struct diag diag;
	char small[7];

	assert_int_equal(strlen(printable(long_text)), 20000);
	assert_true(TEXT_SET(small, "abcd\xc3\xa9"));
	assert_false(TEXT_SET(small, "ab\xc3\xa9xyz"));
	assert_string_equal(small, "ab...");
	diag_set(&diag, PROBLEM_FAILURE, "cannot read %s: the cause", long_text);
	assert_true(text_starts_with(diag.message, "cannot read 000"));
	assert_contains(diag.message, "0 [...] 0");
	assert_contains(diag.message, "007: the cause");
}

TEST(any_array_on_the_heap_can_be_appended_to)
{
	size_t count = 3;
	int *array = memory_zeroed(count, sizeof *array);

	while (count < 1000)
		*APPEND(array, count) = 5;
	assert_true(array[2] == 0 && array[3] == 5 && array[999] == 5);
	free(array);
}

static int evaluations;

static int evaluated(int value)
{
	evaluations++;
	return value;
}

/* With two readings of the clock, MAX(deadline - clock, 0) could be negative. */
TEST(macros_evaluate_each_argument_once)
{
	struct cpu_list cpus[1] = { { { 0x15 } } };
	size_t counts[1] = { 0 };
	int *arrays[1] = { NULL }, sum = 0;
	struct record record;

	assert_int_equal(MAX(evaluated(3), evaluated(2)), 3);
	assert_int_equal(MIN(evaluated(-1), MAX(evaluated(0), evaluated(5))), -1);
	assert_int_equal(ORDER(evaluated(1), evaluated(2)), -1);
	assert_int_equal(evaluations, 7);
	*APPEND(arrays[evaluated(0)], counts[evaluated(0)]) = 9;
	assert_true(counts[0] == 1 && arrays[0][0] == 9);
	FOR_EACH_CPU(cpu, &cpus[evaluated(0)])
		sum += cpu;
	record_init(&record, RECORD_SAMPLE);
	record_add_row(&record, SCOPE_SOCKET, MACHINE)->number = 10;
	record_add_row(&record, SCOPE_SOCKET, MACHINE)->number = 20;
	FOR_EACH_ROW(socket, &record + evaluated(0), (enum scope)evaluated(SCOPE_SOCKET))
		sum += (int)socket->number;
	assert_int_equal(sum, 0 + 2 + 4 + 10 + 20);
	assert_int_equal(evaluations, 12);
	record_free(&record);
	free(arrays[0]);
}
