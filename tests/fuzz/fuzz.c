/* libFuzzer targets for every parser of ours. FUZZ_TARGET names the one to run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/advice.h"
#include "analysis/gate.h"
#include "analysis/merger.h"
#include "analysis/results.h"
#include "analysis/summary.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "cli/loop.h"
#include "cli/options.h"
#include "counter/resctrl.h"
#include "export/output.h"
#include "machine/calibration_file.h"
#include "machine/peak.h"
#include "measure/marks.h"
#include "model/cgroup.h"
#include "model/timeline.h"
#include "recording/gzip.h"
#include "recording/index.h"
#include "recording/reader.h"
#include "recording/replay.h"
#include "recording/search.h"
#include "task/processes.h"
#include "task/stacks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct diag diag;

static void require(bool condition)
{
	if (!condition)
		abort();
}

/* Lines of the input become the files of the PMU that tests/fuzz/run has prepared. */
static void fuzz_sysfs(char *text, size_t size)
{
	static const char *const files[] = { "events/alias", "format/event", "events/alias.scale",
					     "events/alias.unit", "type" };
	const struct pmu pmu = { getenv("FUZZ_SYSROOT"), "pmu" };
	struct pmu_config config;
	char instance[PMU_NAME_SIZE];
	double worth = 64;
	uint32_t type;

	(void)size;
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		FILE *file =
			fopen(formatted("%s" PMU_DIRECTORY "/pmu/%s", pmu.root, files[i]), "w");

		require(file);
		fputs(text ? strsep(&text, "\n") : "", file);
		fclose(file);
	}
	pmu_alias(&pmu, "alias", &config, &diag);
	pmu_alias_scale(&pmu, "alias", false, &worth, &diag);
	pmu_type(&pmu, &type, &diag);
	require(worth > 0 && isfinite(worth));
	if (text && strchr(text, '\n')) {
		const char *pattern = strsep(&text, "\n");

		pmu_name_matches(pattern, text, instance);
	}
}

static void fuzz_cpulist(char *text, size_t size)
{
	struct cpu_list list;

	(void)size;
	if (!cpu_list_parse(text, &list))
		return;
	require(cpu_list_next(&list, -1) >= 0);
	FOR_EACH_CPU(cpu, &list)
		require(cpu < CPU_LIMIT && cpu_list_has(&list, cpu));
}

static void find_peak(struct dimm_table *table)
{
	struct plan plan = { .root = "/nonexistent", .platform = &(struct platform){ 0 } };

	plan_add_channel(&plan, 0, &(struct channel_plan){ 0 });
	plan_add_channel(&plan, 1, &(struct channel_plan){ 0 });
	peak_derive(&plan, table, (struct cpu_traits){ 256, 1866, .fastest_megatransfers = 3200 });
	require(isfinite(plan.peak.bytes_per_second) && plan.peak.bytes_per_second >= 0);
	plan_free(&plan);
	dimm_table_free(table);
}

static void fuzz_smbios(char *text, size_t size)
{
	struct dimm_table table = { 0 };
	/* Without the NUL after it, so that reading one byte too far is caught. */
	uint8_t *exact = memcpy(memory_zeroed(size, 1), text, size);

	dimm_parse_smbios(&table, exact, size);
	find_peak(&table);
	free(exact);
	dimm_parse_udev(&table, text);
	find_peak(&table);
}

static void fuzz_platform(char *text, size_t size)
{
	struct platform platform;

	if (platform_parse(&platform, "file", text, size, &diag) == 0)
		require(platform.name &&
			(platform.family_count > 0 ?
				 platform.families[0].event_count > 0 :
				 platform.task_event_count + platform.stall_count > 0));
	platform_free(&platform);
}

static void require_harmless(const struct buffer *out)
{
	for (const char *text = out->data; text && *text;) {
		uint32_t character = text_next(&text);

		require(character == '\n' || character == '\r' || !text_is_control(character));
	}
}

/* Its text stays pending. */
static const struct output_request unserved = { .fd = 1,
						.report.has_channels = true,
						.processes = true };

static void fuzz_recording(char *text, size_t size)
{
	const struct format *const formats[] = { &json_format, &csv_format, &text_format,
						 &trace_format, &svg_format };
	struct fanout fanout;
	struct consumer *summariser = summariser_open(&fanout.consumer);
	const struct output_request file = { .path = formatted("%s/metrics",
							       getenv("FUZZ_SYSROOT")) };
	struct consumer *metrics = output_open(&prometheus_format, &file, &diag);
	struct buffer out = { 0 };
	struct reader reader;
	int fd = memfd_create("recording", 0);

	fanout_init(&fanout, false);
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		fanout_add(&fanout, output_open(formats[i], &unserved, &diag), NULL);
	require(write(fd, text, size) == (ssize_t)size);
	reader_open(&reader, fd, "file", true);
	while (reader_read(&reader, &diag) == READER_RECORD) {
		summariser->take(summariser, &reader.record);
		metrics->take(metrics, &reader.record);
		require(advise(&reader.record, 0).count > 0);
	}
	reader_seek(&reader, (int64_t)size / 2, reader.gzip);
	reader_read(&reader, &diag);
	summariser->finish(summariser, ENDING_COMPLETE);
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		require_harmless(&((struct stream *)fanout.outlets[i].consumer)->sink.pending);
	require(metrics->serve(metrics, &diag) == 0 &&
		buffer_read_file(&out, file.path, SIZE_MAX) == 0);
	require_harmless(&out);
	buffer_free(&out);
	metrics->close(metrics, &diag);
	fanout_close(&fanout);
	reader_close(&reader);
	close(fd);
}

static void give_recording(const char *text, size_t size, struct consumer *next)
{
	struct consumer *summariser = summariser_open(next);
	int fd = memfd_create("recording", 0);
	struct reader reader;

	require(write(fd, text, size) == (ssize_t)size);
	reader_open(&reader, fd, "file", true);
	while (reader_read(&reader, &diag) == READER_RECORD)
		summariser->take(summariser, &reader.record);
	summariser->finish(summariser, ENDING_COMPLETE);
	reader_close(&reader);
	close(fd);
}

/* A recording is compared with its own first half. */
static void fuzz_judge(char *text, size_t size)
{
	const struct format *const formats[] = { &json_format, &text_format, &markdown_format,
						 &svg_format };
	const struct judge_request request = {
		{ { "total_bytes=5%", "solve:utilization=5%", "net_total_bytes=1GB" }, 3 },
		.is_series = true,
		.compares = true
	};
	struct judge *judge = judge_open(&request);
	struct consumer *stage;
	struct fanout fanout;

	give_recording(text, size / 2, judge_stage(judge, NULL));
	if (judge_has_baseline(judge)) {
		fanout_init(&fanout, false);
		for (size_t i = 0; i < COUNT_OF(formats); i++) {
			struct consumer *output = output_open(formats[i], &unserved, &diag);

			fanout_add(&fanout, output,
				   result_filter_open(output, formats[i]->has_charts));
		}
		stage = judge_stage(judge, &fanout.consumer);
		give_recording(text, size, stage);
		for (size_t i = 0; i < COUNT_OF(formats); i++)
			require_harmless(
				&((struct stream *)fanout.outlets[i].consumer)->sink.pending);
		judge_gates(judge);
		fanout_close(&fanout);
	}
	judge_close(judge);
}

static void take_whole(struct consumer *consumer, const struct record *record)
{
	(void)consumer;
	require(record->type != RECORD_SAMPLE ||
		(record->time_us >= 0 && record->interval_seconds >= 0));
}

/* Two times on a line each, and then a recording, which may be gzip. */
static void fuzz_window(char *text, size_t size)
{
	const char *end = text + size, *from = strsep(&text, "\n"), *to = strsep(&text, "\n");
	struct consumer last = { .take = take_whole }, *merger;
	struct replay_request request = { .path_count = 2, .merged_seconds = 3 };
	int fd;

	if (!text)
		return;
	fd = memfd_create("recording", 0);
	require(write(fd, text, (size_t)(end - text)) == end - text);
	request.paths = (const char *[]){ formatted("/proc/self/fd/%d", fd),
					  formatted("/proc/self/fd/%d", fd) };
	if (!typed_time_parse(from, &request.window.from))
		request.window.from.kind = TYPED_NOTHING;
	if (!typed_time_parse(to, &request.window.to))
		request.window.to.kind = TYPED_NOTHING;
	merger = merger_open(&last, 1);
	replay_all(&request, merger, &(const char *){ NULL }, &diag);
	merger->finish(merger, ENDING_COMPLETE);
	close(fd);
}

static void fuzz_time(char *text, size_t size)
{
	const struct span day = { INT64_C(1792800000000000), INT64_C(1792900000000000) };
	struct typed_time typed;
	int64_t time_us;

	(void)size;
	if (!typed_time_parse(text, &typed))
		return;
	time_us = typed_time_resolve(&typed, day, -1);
	require(time_us >= 0 &&
		(typed.kind != TYPED_BARE || (time_us <= day.last_us && time_us >= day.first_us)));
	require(typed_time_resolve(&typed, day, day.first_us) >= 0);
}

static void fuzz_gate(char *text, size_t size)
{
	struct gate gate;

	(void)size;
	if (!gate_parse(text, &gate))
		require(gate.figure && gate.limit >= 0);
}

/* Each byte 1 ends a write, and the next is appended; after a byte 2 it replaces the file. */
static void fuzz_marks(char *text, size_t size)
{
	struct marks marks;

	marks_open(&marks);
	for (size_t start = 0, i = 0; i <= size; i++) {
		struct name_list names = { 0 };

		if (i < size && text[i] != 1 && text[i] != 2)
			continue;
		require(pwrite(marks.fd, text + start, i - start, lseek(marks.fd, 0, SEEK_END)) >=
			0);
		marks.has_news = true;
		marks_take(&marks, &(struct waits){ 0 }, &names);
		for (size_t n = 0; n < names.count; n++)
			require(names.names[n] && !strchr(names.names[n], '\n'));
		name_list_free(&names);
		require(text[i] != 2 || ftruncate(marks.fd, 0) == 0);
		start = i + 1;
	}
	marks_close(&marks);
}

/* Each line is one reading of a counter, and also the path of a cgroup. */
static void fuzz_resctrl(char *text, size_t size)
{
	const char *root = getenv("FUZZ_SYSROOT");
	struct mbm_counter counter = { .last = UNKNOWN };

	for (int lines = 0; text && lines < 8; lines++) {
		FILE *file = fopen(
			formatted("%s" RESCTRL "/mon_data/mon_L3_00/mbm_total_bytes", root), "w");
		const char *line = strsep(&text, "\n");
		int64_t before = counter.last, bytes;

		require(file);
		fputs(line, file);
		fclose(file);
		bytes = mbm_advance(root, "", 0, MBM_TOTAL, lines % 2, &counter);
		require(bytes < 0 || (before >= 0 && before + bytes == counter.last));
		require(*cgroup_owner(line).name &&
			text_starts_with(line, cgroup_owner(line).path));
		require(!cgroup_in_listing(line) || strlen(cgroup_in_listing(line)) < size);
	}
}

static void fuzz_saved(char *text, size_t size)
{
	struct saved saved;

	if (saved_parse(&saved, "file", text, size, &diag) == 0)
		require((saved.bytes_per_second >= 1 || saved.bytes_per_second == 0) &&
			rates_find(&saved.nodes, 0) >= 0); /* one from a cpuset has no peak */
	saved_free(&saved);
}

/* The first byte chooses the sample type, and entries follow. */
static void fuzz_ring(char *text, size_t size)
{
	const struct perf_event_attr format = {
		.sample_type = (text[0] & 1 ? PERF_SAMPLE_PERIOD : 0) |
			       (text[0] & 2 ? PERF_SAMPLE_CALLCHAIN : 0) |
			       (text[0] & 4 ? PERF_SAMPLE_BRANCH_STACK : 0) |
			       (text[0] & 8 ? RING_SAMPLE_CGROUP : 0) |
			       (text[0] & 16 ? PERF_SAMPLE_ID : 0) |
			       (text[0] & 32 ? PERF_SAMPLE_READ : 0),
		.sample_period = 1,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED
	};
	struct processes processes = { .cgroups.scanned = true };
	struct profile profile = { .method = "", .event = "" };
	struct consumer *folded = output_open(&folded_format, &unserved, &diag);
	struct record sample;
	struct stacks *stacks = stacks_new();
	struct perf_event_header header;

	for (size_t at = 1; at + sizeof header <= size; at += header.size) {
		struct ring_entry entry;
		char *exact;

		memcpy(&header, text + at, sizeof header);
		if (header.size < sizeof header || header.size > size - at)
			break;
		exact = memcpy(memory_zeroed(header.size, 1), text + at, header.size);
		if (entry_decode(exact, header.size, &format, &entry)) {
			processes_add(&processes, &entry);
			stacks_add(stacks, &entry, processes_name(&processes, entry.pid));
		}
		free(exact);
	}
	record_init(&sample, RECORD_PROFILE);
	processes_take(&processes, &sample);
	stacks_resolve(stacks, &profile);
	sample.profile = &profile;
	folded->take(folded, &sample);
	require_harmless(&((struct stream *)folded)->sink.pending);
	folded->close(folded, &diag);
	record_free(&sample);
	processes_free(&processes);
	stacks_free(stacks);
}

/* One argument on each line. */
static void fuzz_options(char *text, size_t size)
{
	char name[] = "imctop", *argv[32] = { name };
	struct settings settings;
	int argc = 1;

	(void)size;
	while (text && argc < (int)COUNT_OF(argv) - 1)
		argv[argc++] = strsep(&text, "\n");
	if (options_parse(&settings, argc, argv, &diag) == 0 && !settings.help && !settings.version)
		require(settings.live.interval_ns >= SHORTEST_INTERVAL_NS &&
			settings.live.interval_ns <= LONGEST_INTERVAL_NS &&
			settings.unit < UNIT_COUNT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct {
		const char *name;
		void (*run)(char *text, size_t size);
	} targets[] = {
		{ "sysfs", fuzz_sysfs },	 { "cpulist", fuzz_cpulist },
		{ "smbios", fuzz_smbios },	 { "platform", fuzz_platform },
		{ "recording", fuzz_recording }, { "ring", fuzz_ring },
		{ "options", fuzz_options },	 { "window", fuzz_window },
		{ "time", fuzz_time },		 { "gate", fuzz_gate },
		{ "judge", fuzz_judge },	 { "marks", fuzz_marks },
		{ "resctrl", fuzz_resctrl },	 { "saved", fuzz_saved },

	};
	const char *wanted = getenv("FUZZ_TARGET");

	for (size_t i = 0; i < COUNT_OF(targets) && wanted; i++) {
		if (strcmp(wanted, targets[i].name) == 0) {
			char *text = memcpy(memory_zeroed(size + 1, 1), data, size);

			targets[i].run(text, size);
			free(text);
			text_release_temporaries();
			return 0;
		}
	}
	abort();
}
