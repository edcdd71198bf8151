#include <stdio.h>
#include <stdlib.h>

#include "base/sink.h"
#include "calibrate/calibration.h"
#include "calibrate/mapping.h"
#include "calibrate/result.h"
#include "machine/calibration_file.h"
#include "machine/resources.h"
#include "unit.h"

#define MIB(count) ((int64_t)(count) << 20)

/* Four rounds of 1000 known bytes on an idle machine. Two count `spread` more, and two less. */
static struct comparison rounds_of(int64_t counted, int64_t spread)
{
	const struct flow idle = { { 0 }, { 0 }, QUALITY_EXACT };
	struct comparison comparison = { 0 };

	for (int i = 0; i < 4 && counted != UNKNOWN; i++) {
		int64_t bytes = counted + (i % 2 ? spread : -spread);
		const struct check_window loaded = {
			{ { bytes }, { (double)bytes }, QUALITY_EXACT }, 1000, .seconds = 1
		};

		comparison_add(&comparison, &loaded, &idle, READ);
	}
	return comparison;
}

static enum agreement verdict_for(int64_t reads, int64_t writes, enum quality quality,
				  int64_t cache_bytes)
{
	struct calibration calibration = { .buffer_bytes = MIB(512),
					   .cache_bytes = cache_bytes,
					   .reads = rounds_of(reads, 0),
					   .writes = rounds_of(writes, 0),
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

static struct calibration with_two_nodes(int64_t first, int64_t second)
{
	static struct part nodes[2];
	struct calibration calibration = { .nodes = { nodes, 2 },
					   .buffer_bytes = MIB(512),
					   .read_rate = 100e9,
					   .own_cpu_share = 1,
					   .reads = rounds_of(1000, 0),
					   .writes = rounds_of(1000, 0) };

	for (int n = 0; n < 2; n++) {
		name_list_free(&nodes[n].channels);
		nodes[n] = (struct part){ n, .reads = rounds_of(n ? second : first, 0) };
	}
	calibration_judge(&calibration);
	return calibration;
}

TEST(errors_that_cancel_between_nodes_are_exposed)
{
	struct calibration calibration = with_two_nodes(2000, 0);

	assert_contains(calibration.reason, "2.00 times the known traffic of node 0");
	assert_contains(calibration_objection(&calibration), "the counters disagree");
	assert_contains(with_two_nodes(1000, 0).reason, "0.00 times the known traffic of node 1");
	assert_int_equal(with_two_nodes(1000, 950).verdict, VERDICT_AGREES);
}

TEST(rounds_that_differ_widely_prove_nothing_whatever_their_mean)
{
	struct calibration calibration = with_two_nodes(1000, 1000);

	for (int64_t mean = 1000; mean <= 1200; mean += 200) {
		calibration.reads = rounds_of(mean, 200);
		calibration_judge(&calibration);
		assert_int_equal(calibration.verdict, VERDICT_UNCHECKED);
		assert_contains(calibration_objection(&calibration), "varied too much");
	}
}

TEST(nodes_that_share_a_channel_have_no_map)
{
	struct calibration calibration = with_two_nodes(1000, 1000);

	name_list_add(&calibration.nodes.items[0].channels, "ch0");
	name_list_add(&calibration.nodes.items[1].channels, "ch1");
	assert_true(calibration_has_map(&calibration));
	name_list_add(&calibration.nodes.items[1].channels, "ch0");
	assert_false(calibration_has_map(&calibration));
	assert_null(calibration_objection(&calibration));
}

TEST(nothing_is_concluded_from_a_load_that_went_elsewhere)
{
	struct calibration calibration = with_two_nodes(1000, 1000);

	calibration.pool_bytes = 2000;
	calibration_judge(&calibration);
	assert_contains(calibration_objection(&calibration), "HBM served");
	calibration.pool_bytes = 0;
	calibration.is_misplaced = true;
	calibration_judge(&calibration);
	assert_int_equal(calibration.verdict, VERDICT_UNCHECKED);
}

/* The text of the report, on one line. */
static const char *report_of(const struct calibration *calibration)
{
	struct buffer text = { 0 };
	struct page page = text_page(&text, UNIT_AUTO, 0);
	char *line;

	calibration_report(&page, calibration, NULL);
	line = formatted("%s", text.data);
	buffer_free(&text);
	for (char *end = line; (end = strchr(end, '\n'));)
		*end = ' ';
	return line;
}

TEST(a_busy_machine_is_named_before_the_counters_and_beside_the_peak)
{
	struct calibration calibration = with_two_nodes(2000, 2000);

	calibration.idle_rate = 14e9;
	assert_contains(calibration_objection(&calibration), "the machine was busy");
	assert_contains(report_of(&calibration), "Warning: the machine was busy");
	assert_null(strstr(report_of(&calibration), "--save"));
}

TEST(the_knee_is_where_the_latency_has_doubled_for_good)
{
	struct curve curve = { { { 0, 100e-9 },
				 { 20e9, 250e-9 },
				 { 50e9, 150e-9 },
				 { 70e9, 250e-9 },
				 { 100e9, 900e-9 } },
			       5 };

	assert_near(curve_knee(&curve), 60e9, 1e3);
	curve.count = 3;
	assert_true(isnan(curve_knee(&curve)));
	curve = (struct curve){ { { 50e9, 150e-9 }, { 100e9, 900e-9 } }, 2 };
	assert_true(isnan(curve_knee(&curve)));
	assert_contains(report_of(&(struct calibration){
				.curve = curve, .mixed_curve = curve, .reason = "" }),
			"the knee is unknown");
}

TEST(a_save_without_counters_keeps_the_map_and_the_quiet_figures)
{
	char root[] = "/tmp/imctop-XXXXXX";
	struct channel_plan planned = { .id = "mc0", .pmu = "imc" };
	struct machine machine = { .request.root = mkdtemp(root),
				   .topology = topology_of(""),
				   .plan = { .channels = &planned, .channel_count = 1 } };
	struct calibration uncounted = with_two_nodes(UNKNOWN, UNKNOWN);
	struct saved_channel known = { .node = 1, .id = "mc0", .pmu = "imc" };
	struct saved saved = { hardware_of(&machine), 1e9, .channels = &known, .channel_count = 1 };
	char *path = formatted("%s/var/lib/imctop/calibration.json", root);
	struct diag diag;

	uncounted.quiet = &(struct probe_figures){ 3, 95e-9, 12e9 };
	uncounted.quiet_count = 1;
	uncounted.nodes.count = 0;
	uncounted.reads = rounds_of(UNKNOWN, 0);
	calibration_judge(&uncounted);
	assert_int_equal(saved_write(&saved, path, &diag), 0);
	assert_int_equal(calibration_save(&uncounted, &machine, path, &diag), 0);
	assert_null(saved_load(&saved, &machine));
	assert_exactly(saved.bytes_per_second, 100e9);
	assert_int_equal(saved.channel_count, 1);
	assert_int_equal(saved.quiet_count, 1);
	assert_int_equal(saved.quiet->cpu, 3);
	assert_exactly(saved.quiet->latency_seconds, 95e-9);
	assert_exactly(saved.quiet->bytes_per_second, 12e9);
	saved_free(&saved);
	for (; strlen(path) >= strlen(root); *strrchr(path, '/') = '\0')
		assert_int_equal(remove(path), 0);
}

TEST(buffers_dwarf_the_caches_but_take_at_most_a_quarter_of_what_is_free)
{
	assert_int_equal(budget_buffer_bytes(MIB(32), MIB(16384)), MIB(512));
	assert_int_equal(budget_buffer_bytes(0, MIB(16384)), MIB(256));
	assert_int_equal(budget_buffer_bytes(MIB(32), MIB(400)), MIB(100));
}

TEST(a_cgroups_page_cache_counts_as_room)
{
	static const char *const files[][2] = {
		{ "proc/meminfo", "MemAvailable: 16777216 kB" },
		{ "proc/self/cgroup", "0::/job" },
		{ "sys/fs/cgroup/job/memory.max", "314572800" },
		{ "sys/fs/cgroup/job/memory.current", "314572800" },
		{ "sys/fs/cgroup/job/memory.stat",
		  "anon 20971520\nfile 293601280\ninactive_file 209715200\nactive_file 83886080" },
	};
	char root[] = "/tmp/imctop-XXXXXX";
	struct diag diag;

	assert_non_null(mkdtemp(root));
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		const char *path = formatted("%s/%s", root, files[i][0]);
		struct buffer text = { 0 };

		buffer_puts(&text, files[i][1]);
		sink_make_directories(path, 0700);
		assert_int_equal(sink_print(path, &text, &diag), 0);
	}
	assert_int_equal(budget_available_bytes(root), MIB(280));
	for (size_t i = 0; i < COUNT_OF(files); i++)
		for (char *path = formatted("%s/%s", root, files[i][0]);
		     remove(path) == 0 && strlen(path) > strlen(root);)
			*strrchr(path, '/') = '\0';
}

TEST(the_advised_peak_is_never_below_a_rate_that_was_reached)
{
	struct calibration result = { .read_rate = 20e9, .copy_rate = 25.001e9, .reason = "" };
	struct buffer text = { 0 };

	assert_contains(report_of(&result), "--peak 25.01GB/s");
	calibration_write_json(&result, &text);
	assert_contains(text.data, "\"achievable_bytes_per_second\":25001000000,");
	buffer_free(&text);
}
