/* The parsers of discovery. Whole machines are in tests/machines. */
#include "base/parse.h"
#include "machine/peak.h"
#include "unit.h"

static uint64_t encoded(const char *event_format, uint64_t event, const char *umask_format,
			uint64_t umask)
{
	struct pmu_config config = { 0 };

	assert_int_equal(pmu_location(event_format, event, &config), PLACED);
	assert_int_equal(pmu_location(umask_format, umask, &config), PLACED);
	return config.words[0];
}

TEST(split_ranges_fill_from_the_low_bits_up)
{
	struct pmu_config config = { 0 };

	assert_int_equal(encoded("config:0-7,32-35,59-60", 0x1c7, "config:8-15", 0x38),
			 UINT64_C(0x1000038c7));
	assert_int_equal(encoded("config:0-7,32-37", 0x11f, "config:8-15,24-27", 0x7fe),
			 UINT64_C(0x10700fe1f));
	assert_int_equal(pmu_location("config2:9", 1, &config), PLACED);
	assert_int_equal(pmu_location("config1:0-63", UINT64_MAX, &config), PLACED);
	assert_true(config.words[0] == 0 && config.words[1] == UINT64_MAX &&
		    config.words[2] == 0x200);
}

TEST(a_bad_format_or_too_wide_a_value_is_refused)
{
	static const char *const bad[] = { "",
					   "config",
					   "config:",
					   "config:7-0",
					   "config:0-64",
					   "config9:0-7",
					   "config:0-7,",
					   "config:0-7x",
					   "config:-1" };
	struct pmu_config config = { 0 };

	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_int_equal(pmu_location(bad[i], 1, &config), PLACING_BAD_FORMAT);
	assert_int_equal(pmu_location("config:0-7", 0x100, &config), PLACING_TOO_WIDE);
}

TEST(cpu_lists_are_lists_and_not_masks)
{
	static const char *const bad[] = { "", "a", "0,", ",0", "3-1", "0-8192", "1 2", "-1" };
	static const int expected[] = { 0, 18, 63, 64, 65, 8191, -1 };
	struct cpu_list list;
	int cpu = -1;

	assert_true(cpu_list_parse("0,18,63-65,8191", &list));
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		assert_true((cpu = cpu_list_next(&list, cpu)) == expected[i]);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_false(cpu_list_parse(bad[i], &list));
}

TEST(pmu_names_match_whole)
{
	char instance[PMU_NAME_SIZE];

	assert_true(pmu_name_matches("hisi_sccl#_ddrc*", "hisi_sccl11_ddrc0a", instance));
	assert_string_equal(instance, "11.0a");
	assert_false(pmu_name_matches("uncore_imc_#", "uncore_imc_free_running_0", instance));
	assert_false(pmu_name_matches("uncore_imc_#", "uncore_imc_", instance));
	assert_false(pmu_name_matches("uncore_imc", "uncore_imc_0", instance));
	assert_false(pmu_name_matches("uncore_imc_#", "uncore", instance));
}

TEST(times_and_rates_take_their_units)
{
	static const char *const bad[] = { "",	   "-1",  "1x", "nan",	 "inf",
					   "0x10", "1,5", " 1", "1e999", "5Gb/s" };
	double value;

	assert_true(parse_duration("100ms", &value) && value == 0.1);
	assert_true(parse_duration("1m", &value) && value == 60);
	assert_true(parse_duration(".5", &value) && value == 0.5);
	assert_true(parse_rate("51.2GB/s", &value) && value == 51.2e9);
	assert_true(parse_rate("2 GiB", &value) && value == 2147483648.0);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_false(parse_duration(bad[i], &value) || parse_rate(bad[i], &value));
}

/* `slots` is "LOCATOR|BANK" for each, after '-' if empty. Every DIMM moves 25.6 GB/s, and a socket
 * has four channels. */
static void assert_channels(int sockets, const char *slots, int machine, int last_socket,
			    bool assumed)
{
	struct platform platform = { 0 };
	struct plan plan = { .root = "/nonexistent", .platform = &platform };
	struct dimm_table table = { .source = "smbios" };
	char copy[512], *rest = copy;

	TEXT_SET(copy, slots);
	for (char *slot; (slot = strsep(&rest, ";"));) {
		struct dimm *dimm = APPEND(table.slots, table.count);

		*dimm = (struct dimm){ .present = *slot != '-',
				       .data_bits = 64,
				       .megatransfers = 3200 };
		slot += *slot == '-';
		TEXT_SET(dimm->locator, strsep(&slot, "|"));
		TEXT_SET(dimm->bank, slot ? slot : "");
	}
	for (int s = 0; s < sockets; s++)
		plan_add_channel(&plan, s, &(struct channel_plan){ 0 });
	peak_derive(&plan, &table, (struct cpu_traits){ .bus_bits = 256 });
	assert_exactly(plan.peak.bytes_per_second, machine * 25.6e9);
	assert_exactly(plan.sockets[sockets - 1].peak.bytes_per_second, last_socket * 25.6e9);
	assert_int_equal(plan.sockets[sockets - 1].peak.assumed, assumed);
	plan_free(&plan);
	dimm_table_free(&table);
}

TEST(the_peak_counts_channels_and_not_dimms)
{
	assert_channels(
		1,
		"ChannelA-DIMM0|BANK 0;ChannelA-DIMM1|BANK 1;ChannelB-DIMM0|BANK 2;ChannelB-DIMM1|BANK 3",
		2, 2, false);
	assert_channels(1, "Controller0-ChannelA-DIMM0|BANK 0;Controller1-ChannelA-DIMM0|BANK 0", 2,
			2, false);
	assert_channels(1, "DIMM 0|P0 CHANNEL A;DIMM 1|P0 CHANNEL A;-DIMM 0|P0 CHANNEL B", 1, 1,
			false);
	assert_channels(1, "DIMM0_ChannelA;DIMM1_ChannelA;DIMM0_ChannelB", 2, 2, false);
	assert_channels(1, "DIMM_A1;DIMM_A2;DIMM_B1;DIMM_B2", 2, 2, false);
	assert_channels(2, "CPU1_DIMM_A1;CPU1_DIMM_A2;CPU1_DIMM_B1;CPU2_DIMM_A1;-CPU2_DIMM_B1", 3,
			1, false);
	assert_channels(2, "P1-DIMMA1;P1-DIMMA2;P2-DIMMA1;P2-DIMMB1", 3, 2, false);
	assert_channels(1, "SODIMM;-SODIMM2", 1, 1, false);
}

TEST(sockets_that_the_labels_do_not_name_are_assumed)
{
	assert_channels(2, "DIMM_A1;DIMM_B1;DIMM_C1;DIMM_D1", 4, 2, true);
	assert_channels(2, "DIMM_A1;DIMM_A1", 2, 1, true);
	assert_channels(2, "CPU1_DIMM_A1;CPU1_DIMM_B1;-CPU2_DIMM_A1", 2, 0, false);
}

TEST(dimms_are_spread_where_the_labels_do_not_name_channels)
{
	assert_channels(2, "A1;A2;-A3;-A4;B1;B2;-B3;-B4", 4, 2, true);
	assert_channels(2, "PROC 1 DIMM 1;PROC 2 DIMM 1;PROC 2 DIMM 2", 3, 2, true);
	assert_channels(1, "DIMM0|BANK 0;DIMM1|BANK 1", 2, 2, true);
	assert_channels(1, "1;2;3;4;5;6", 4, 4, true);
	assert_channels(1, "DIMM_A1;DIMM_B1;DIMM_C1;DIMM_D1;DIMM_E1", 4, 4, true);
}

TEST(smbios_extended_fields_are_used_and_a_cut_table_is_not)
{
	uint8_t bytes[0x5c + 4] = {
		17,
		0x5c,
		[0x0a] = 64,
		[0x0c] = 0xff,
		0x7f,
		[0x10] = 1,
		[0x12] = 0x22,
		[0x15] = 0x10,
		0x27,
		[0x1e] = 1,
		[0x20] = 0xff,
		0xff,
		[0x58] = 0xc0,
		0x12,
		[0x5c] = 'A',
		'1',
	};
	struct dimm_table table = { 0 };

	dimm_parse_smbios(&table, bytes, sizeof bytes);
	assert_int_equal(table.count, 1);
	assert_int_equal(table.slots[0].bytes, UINT64_C(64) << 30);
	assert_int_equal(table.slots[0].megatransfers, 4800);
	assert_string_equal(table.slots[0].type->name, "DDR5");
	assert_int_equal(table.slots[0].rated_megatransfers, 10000);
	assert_string_equal(table.slots[0].locator, "A1");
	dimm_table_free(&table);
	for (size_t size = 0; size < sizeof bytes; size++)
		dimm_parse_smbios(&table, bytes, size);
	assert_int_equal(table.count, 0);
}
