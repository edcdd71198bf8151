#include <stdlib.h>

#include "output/format.h"
#include "unit.h"

static struct label number(double value)
{
	struct label label = { "" };

	format_number(label.text, value);
	return label;
}

TEST(numbers_read_back_as_they_were)
{
	uint64_t seed = 3;

	assert_string_equal(number(51.2e9).text, "51200000000");
	assert_string_equal(number(1.000000123).text, "1.000000123");
	assert_string_equal(number(2.5e-8).text, "2.5e-08");
	for (int i = 0; i < 20000; i++) {
		double value = (double)(next_random(&seed) >> i % 64) / pow(10, i % 21);

		assert_exactly(strtod(number(value).text, NULL), value);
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
	char text[40] = "";
	int64_t time_us;

	format_time(text, INT64_C(1000000000000007));
	assert_string_equal(text, "2001-09-09T01:46:40.000007Z");
	assert_true(parse_time(text, &time_us) && time_us == INT64_C(1000000000000007));
	assert_true(parse_time("2001-09-09 03:46:40.5+02:00", &time_us) &&
		    time_us == INT64_C(1000000000500000));
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_false(parse_time(bad[i], &time_us));
}

TEST(people_get_units_and_a_dash_for_the_unknown)
{
	assert_string_equal(format_rate(12.345e9, UNIT_AUTO).text, "12.35 GB/s");
	assert_string_equal(format_rate(123.4e6, UNIT_AUTO).text, "123.4 MB/s");
	assert_string_equal(format_rate(1073741824, UNIT_MIB).text, "1024.0 MiB/s");
	assert_string_equal(format_bytes(INT64_C(3) << 39, UNIT_GIB).text, "1.50 TiB");
	assert_string_equal(format_duration(125).text, "2m05s");
	assert_string_equal(format_rate(NAN, UNIT_GB).text, "-");
	assert_string_equal(format_bytes(-1, UNIT_GB).text, "-");
	assert_string_equal(format_percent(NAN).text, "-");
}

TEST(outside_text_becomes_valid_and_printable)
{
	char small[4];

	assert_string_equal(PRINTABLE("a\x1b[2J\n\x7f\xc2\x9b\xc3\xa9"), "a?[2J???\xc3\xa9");
	assert_string_equal(PRINTABLE("\xff"), "\xef\xbf\xbd");
	assert_string_equal(PRINTABLE("\xc0\x9b"), "\xef\xbf\xbd\xef\xbf\xbd");
	assert_false(TEXT_SET(small, "ab\xc3\xa9"));
	assert_string_equal(small, "ab");
}
