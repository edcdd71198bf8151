#include "cli/options.h"

#include <getopt.h>
#include <string.h>
#include <strings.h>

#include "analysis/gate.h"
#include "base/parse.h"
#include "base/text.h"

enum { OPTION_LIMIT = 64 };

/* The modes of imctop in which an option is valid. */
enum {
	IN_LIVE = 1 << 0,
	IN_COMMAND = 1 << 1,
	IN_REPLAY = 1 << 2,
	IN_LIST = 1 << 3,
	IN_CALIBRATE = 1 << 4,
};

/* The kind of an option's value, and the C type in which it is stored. */
enum option_value {
	VALUE_SWITCH, /* bool */
	VALUE_TEXT,   /* const char *, as are the next two */
	VALUE_SOURCE,
	VALUE_SWEEP,
	VALUE_TIME,  /* int64_t, in nanoseconds */
	VALUE_WHEN,  /* struct typed_time */
	VALUE_COUNT, /* uint64_t */
	VALUE_RATE,  /* double */
	VALUE_UNIT,  /* enum unit */
	VALUE_TEXTS, /* struct words, as are the next two */
	VALUE_PIDS,
	VALUE_GATES,
	VALUE_OUTPUT, /* the main output's format, or with an argument a side output */
};

struct option_row {
	const char *name;     /* NULL ends the table */
	char letter;	      /* or 0 */
	const char *argument; /* or NULL */
	unsigned jobs;
	const char *help;
	enum option_value value;
	size_t offset; /* in struct settings */
	const struct format *format;
	const char *section; /* the heading of a --help section that begins here, or NULL */
};

/* Every option, described once: for getopt, for --help, and for the rules on combining them. */

#define IN_RUN (IN_LIVE | IN_COMMAND)
#define IN_STREAM (IN_RUN | IN_REPLAY)
#define IN_MACHINE (IN_RUN | IN_LIST | IN_CALIBRATE)
#define IN_ALL (IN_MACHINE | IN_REPLAY)

#define SETS(type, member) .value = VALUE_##type, .offset = offsetof(struct settings, member)
#define WRITES(which) .value = VALUE_OUTPUT, .format = &(which)

/* clang-format off */
static const struct option_row option_table[OPTION_LIMIT] = {
	{ "delay", 'd', "TIME", IN_STREAM, "length of a sample: 2, 100ms, 1m (default 1 s)",
		SETS(TIME, live.interval_ns), .section = "Measuring" },
	{ "iterations", 'n', "N", IN_LIVE | IN_REPLAY, "stop after N samples",
		SETS(COUNT, iterations) },
	{ "detail", 0, NULL, IN_MACHINE, "also count latency, page hits and socket links",
		SETS(SWITCH, live.machine.detail) },
	{ "peak", 0, "RATE", IN_STREAM | IN_LIST, "the peak to compare with, such as 51.2GB/s",
		SETS(RATE, live.machine.peak_bytes_per_second) },
	{ "source", 0, "SOURCE", IN_MACHINE, "perf or mmio (counted); resctrl or cores (estimated)",
		SETS(SOURCE, live.machine.source) },
	{ "probe", 0, NULL, IN_RUN, "also measure latency; needs no counters and no root",
		SETS(SWITCH, live.probe.is_wanted) },
	{ "baseline", 0, "TIME", IN_COMMAND, "measure the idle traffic first, and subtract it",
		SETS(TIME, baseline_ns) },
	{ "batch", 'b', NULL, IN_ALL, "print plain lines instead of the dashboard", SETS(SWITCH, batch), .section = "Output" },
	{ "json", 'j', NULL, IN_ALL, "print JSON Lines; see imctop-json(5)", WRITES(json_format) },
	{ "csv", 0, NULL, IN_STREAM, "print CSV", WRITES(csv_format) },
	{ "markdown", 0, NULL, IN_STREAM, "print the summary or result as Markdown tables", WRITES(markdown_format) },
	{ "output", 'o', "FILE", IN_ALL, "write to FILE (default stdout; with a COMMAND stderr)",
		SETS(TEXT, output) },
	{ "channels", 'c', NULL, IN_STREAM, "print a line for each socket and channel too",
		SETS(SWITCH, channels) },
	{ "no-channels", 0, NULL, IN_STREAM, "omit the channels from JSON, CSV and recordings",
		SETS(SWITCH, no_channels) },
	{ "summary", 's', NULL, IN_STREAM, "end with a summary", SETS(SWITCH, summary) },
	{ "quiet", 'q', NULL, IN_STREAM, "print only the summary", SETS(SWITCH, quiet) },
	{ "units", 'u', "UNIT", IN_ALL, "auto, MB, GB, MiB or GiB", SETS(UNIT, unit) },
	{ "prometheus", 0, "FILE", IN_STREAM, "keep a node_exporter textfile up to date",
		WRITES(prometheus_format) },
	{ "processes", 'P', NULL, IN_STREAM, "estimate the reads of processes and cgroups",
		SETS(SWITCH, live.tasks.ranking), .section = "Who is using it" },
	{ "pid", 'p', "PID", IN_STREAM, "list only this process and its children; repeatable",
		SETS(PIDS, live.tasks.chosen.pids) },
	{ "cgroup", 0, "PATH", IN_STREAM, "list only this cgroup, e.g. /system.slice; repeatable",
		SETS(TEXTS, live.tasks.chosen.cgroups) },
	{ "top", 0, "N", IN_STREAM, "keep the N busiest, and fold the rest into one row",
		SETS(COUNT, top) },
	{ "task-event", 0, "NAME", IN_RUN, "rank processes by this event, such as page-faults",
		SETS(TEXT, live.tasks.event) },
	{ "task-period", 0, "N", IN_RUN, "sample every Nth event",
		SETS(COUNT, live.tasks.period) },
	{ "stacks", 0, "FILE", IN_COMMAND, "write the COMMAND's call stacks for a flame graph",
		WRITES(folded_format) },
	{ "runs", 'r', "N", IN_COMMAND, "run the COMMAND N times, for medians and spread",
		SETS(COUNT, repeats.runs), .section = "Comparing runs" },
	{ "warmup", 0, "N", IN_COMMAND, "first run the COMMAND N times without measuring",
		SETS(COUNT, repeats.warmups) },
	{ "sweep", 0, "NAME=V,V", IN_COMMAND, "run the COMMAND with each value in $NAME and {NAME}",
		SETS(SWEEP, repeats.sweep) },
	{ "compare", 0, "FILE", IN_COMMAND | IN_REPLAY, "compare with the latest runs recorded in FILE",
		SETS(TEXT, compare) },
	{ "fail-above", 0, "KEY=MAX", IN_STREAM, "exit with 5 if KEY exceeds MAX, as in total_bytes=2GB",
		SETS(GATES, gates) },
	{ "record", 0, "FILE", IN_STREAM, "also append the samples to FILE, for --replay",
		WRITES(recording_format), .section = "Looking back" },
	{ "replay", 0, "FILE", IN_REPLAY, "play a recording, a directory of them, or - for stdin",
		SETS(TEXTS, replays) },
	{ "from", 0, "WHEN", IN_REPLAY, "start at 03:00, \"2026-12-24 03:00\", +90s or -10m",
		SETS(WHEN, window.from) },
	{ "to", 0, "WHEN", IN_REPLAY, "end at this time", SETS(WHEN, window.to) },
	{ "svg", 0, "FILE", IN_STREAM | IN_CALIBRATE, "draw a picture of the run, or of a calibration", WRITES(svg_format) },
	{ "trace", 0, "FILE", IN_STREAM, "write a timeline for Perfetto", WRITES(trace_format) },
	{ "demo", 0, NULL, IN_REPLAY, "play a built-in recording of synthetic data", SETS(SWITCH, demo) },
	{ "list", 'l', NULL, IN_LIST, "show what would be counted, or why nothing can be",
		SETS(SWITCH, list), .section = "This machine" },
	{ "calibrate", 0, NULL, IN_CALIBRATE, "measure the memory's limits, and check the counters",
		SETS(SWITCH, calibrate) },
	{ "save", 0, NULL, IN_CALIBRATE, "save the calibration for later runs to use",
		SETS(SWITCH, save) },
	{ "platform", 0, "FILE", IN_MACHINE, "load a CPU's description; see imctop-platform(5)",
		SETS(TEXT, live.machine.platform_file) },
	{ "sysroot", 0, "DIR", IN_MACHINE, "read /sys, /proc and /run below DIR",
		SETS(TEXT, live.machine.root) },
	{ "help", 'h', NULL, IN_ALL, "show this help", SETS(SWITCH, help), .section = "Other" },
	{ "version", 'V', NULL, IN_ALL, "show the version", SETS(SWITCH, version) },
};
/* clang-format on */

/* getopt's value for an option with no letter is this plus its place in the table. */
enum { LONG_ONLY = 256 };

#define FAIL_USAGE(diag, ...) FAIL(diag, PROBLEM_USAGE, __VA_ARGS__)

static bool read_time(const char *text, int64_t *ns)
{
	double seconds;

	if (!parse_duration(text, &seconds) || seconds > clock_seconds(LONGEST_INTERVAL_NS))
		return false;
	*ns = llround(seconds * 1e9);
	return *ns >= SHORTEST_INTERVAL_NS;
}

static bool read_count(const char *text, uint64_t *count)
{
	return parse_unsigned(text, INT64_MAX, count) && *count > 0;
}

static bool read_unit(const char *text, enum unit *unit)
{
	for (*unit = 0; *unit < UNIT_COUNT; ++*unit)
		if (strcasecmp(text, unit_names[*unit]) == 0)
			return true;
	return false;
}

/*
 * Rejects tiny rates. A bare 51.2 surely means GB/s, and as bytes per second it would put
 * everything near the limit.
 */
static bool read_peak(const char *text, double *rate)
{
	if (!parse_rate(text, rate))
		return false;
	*rate = round(*rate);
	return *rate >= 1e6 && *rate <= 1e15;
}

/* Returns NULL, or what the argument should have been. */
static const char *read_value(struct settings *settings, const struct option_row *row,
			      const char *text)
{
	void *to = (char *)settings + row->offset;

	switch (row->value) {
	case VALUE_SWITCH:
		*(bool *)to = true;
		return NULL;
	case VALUE_TEXT:
		*(const char **)to = text;
		return *text ? NULL : "a value that is not empty";
	case VALUE_SOURCE:
		*(const char **)to = text;
		return backend_find(text) ? NULL : BACKEND_NAMES;
	case VALUE_SWEEP:
		*(const char **)to = text;
		return repeats_check_sweep(text);
	case VALUE_TIME:
		return read_time(text, to) ? NULL :
					     "a time from 1ms to 24h, such as 2, 0.5, 100ms or 1m";
	case VALUE_WHEN:
		return typed_time_parse(text, to) ? NULL : TYPED_TIME_FORMS;
	case VALUE_COUNT:
		return read_count(text, to) ? NULL : "a whole number, 1 or more";
	case VALUE_RATE:
		return read_peak(text, to) ? NULL :
					     "a rate from 1MB/s to 1000TB/s, such as 51.2GB/s";
	case VALUE_UNIT:
		return read_unit(text, to) ? NULL : "auto, MB, GB, MiB or GiB";
	case VALUE_TEXTS:
		return *text ? NULL : "a value that is not empty";
	case VALUE_PIDS:
		return targets_parse_pid(text) ? NULL : "one process id, and may be repeated";
	case VALUE_GATES:
		return gate_parse(text, &(struct gate){ 0 });
	case VALUE_OUTPUT:
		if (!row->argument) {
			settings->format = row->format;
			return NULL;
		}
		settings->live.tasks.stacks |= row->format->needs_stacks;
		settings->sides[settings->side_count++] =
			(struct side_output){ row->name, row->format, text };
		return *text && strcmp(text, "-") != 0 ? NULL : "the name of a file";
	}
	return NULL;
}

/* The list of a repeatable option's values; NULL for an option where only the last value counts. */
static struct words *words_of(struct settings *settings, const struct option_row *row)
{
	return row->value == VALUE_TEXTS || row->value == VALUE_PIDS || row->value == VALUE_GATES ?
		       (void *)((char *)settings + row->offset) :
		       NULL;
}

/* Reads all values even after an error, because --help and --version override any error. */
static int read_values(struct settings *settings, const char *const *given, struct diag *diag)
{
	int result = 0;

	for (const struct option_row *row = option_table; row->name; row++) {
		const struct words *words = words_of(settings, row);
		const char *const *texts = words ? words->items : &given[row - option_table];

		for (size_t i = 0; i < (words ? words->count : *texts != NULL); i++) {
			const char *expected = read_value(settings, row, texts[i]);

			if (expected && result == 0)
				result = FAIL_USAGE(diag, "--%s takes %s; not \"%s\"", row->name,
						    expected, printable(texts[i]));
		}
	}
	return result;
}

static void draw_conclusions(struct settings *settings)
{
	struct tasks_request *tasks = &settings->live.tasks;

	if (settings_replay(settings))
		settings->merged_ns = settings->live.interval_ns;
	if (settings->live.interval_ns == 0)
		settings->live.interval_ns = NS_PER_SECOND;
	if (settings->batch && !settings->format)
		settings->format = &text_format;
	settings->quiet |= settings->format && settings->format->shows_only_summaries;
	settings->summary |= settings->command || settings->quiet || settings_judge(settings);
	settings->to_stdout = text_equals(settings->output, "-");
	if (settings->to_stdout)
		settings->output = NULL;
	tasks->ranking |= (tasks->event || tasks->period) && !tasks->stacks;
	tasks->ranking |= settings->top || targets_are_given(&tasks->chosen);
}

static int check_job(const struct settings *settings, const char *const *given, struct diag *diag)
{
	const struct job {
		bool is_asked_for;
		unsigned bit;
		const char *name;
	} jobs[] = {
		{ settings->command, IN_COMMAND, "a COMMAND" },
		{ settings->list, IN_LIST, "--list" },
		{ settings->calibrate, IN_CALIBRATE, "--calibrate" },
		{ settings_replay(settings), IN_REPLAY, "a replay" },
		{ true, IN_LIVE, NULL },
	}, *job = jobs;

	while (!job->is_asked_for)
		job++;
	for (const struct option_row *row = option_table; row->name; row++) {
		if (!given[row - option_table] || row->jobs & job->bit)
			continue;
		if (job->name)
			return FAIL_USAGE(diag, "--%s does not go with %s; drop one of them",
					  row->name, job->name);
		if (row->jobs == IN_CALIBRATE)
			return FAIL_USAGE(diag, "--%s needs --calibrate", row->name);
		if (!(row->jobs & IN_COMMAND))
			return FAIL_USAGE(diag,
					  "--%s needs a recording: imctop --replay FILE --%s %s",
					  row->name, row->name, row->argument);
		return FAIL_USAGE(diag, "--%s needs a command: imctop --%s %s -- COMMAND",
				  row->name, row->name, row->argument);
	}
	return 0;
}

static int check_gates(const struct settings *settings, struct diag *diag)
{
	for (size_t i = 0; i < settings->gates.count; i++) {
		struct gate gate;

		if (gate_parse(settings->gates.items[i], &gate))
			continue;
		if (gate.is_relative && !settings->compare)
			return FAIL_USAGE(
				diag,
				"--fail-above %s limits a change, so it needs --compare FILE. "
				"To limit a share, write a fraction, as in utilization=0.7",
				gate.text);
		if (figure_is(gate.figure->key, FIGURES_OF_PROBE) &&
		    !settings->live.probe.is_wanted && !settings_replay(settings))
			return FAIL_USAGE(diag, "--fail-above %s needs --probe", gate.text);
		if (figure_is(gate.figure->key, "@(" FIGURES_OF_COMMAND "|" FIGURES_BY_SCORE ")") &&
		    !settings->command && !settings_replay(settings))
			return FAIL_USAGE(diag, "--fail-above %s needs a COMMAND", gate.text);
	}
	return 0;
}

static int check_combination(const struct settings *settings, const char *const *given,
			     struct diag *diag)
{
	const char *format = NULL;

	for (const struct option_row *row = option_table; row->name; row++) {
		if (!given[row - option_table] || !row->format || row->argument)
			continue;
		if (format)
			return FAIL_USAGE(
				diag,
				"--%s does not go with --%s; --record FILE keeps the JSON as well",
				format, row->name);
		format = row->name;
	}
	if (settings->channels && settings->no_channels)
		return FAIL_USAGE(diag,
				  "--channels does not go with --no-channels; drop one of them");
	if (settings->replays.count > 0 && settings->demo)
		return FAIL_USAGE(diag, "--replay does not go with --demo; drop one of them");
	if (settings->live.tasks.stacks && targets_are_given(&settings->live.tasks.chosen))
		return FAIL_USAGE(diag,
				  "--stacks profiles the COMMAND, so it does not go with --pid or "
				  "--cgroup; drop one of them");
	if (settings->live.tasks.stacks && (settings->repeats.runs > 1 || settings->repeats.sweep))
		return FAIL_USAGE(
			diag, "--stacks profiles a single run, so it does not go with --runs or "
			      "--sweep; drop one of them");
	if (text_equals(settings->compare, "-"))
		return FAIL_USAGE(diag, "--compare takes the name of a file; not \"-\"");
	if (check_gates(settings, diag))
		return -1;
	if (options_read_hardware(settings) && *settings->live.machine.root)
		return FAIL_USAGE(diag,
				  "--source %s does not go with --sysroot: it would read this "
				  "machine's registers with another machine's layout",
				  settings->live.machine.source);
	return 0;
}

static int reject_option(int found, char **argv, struct diag *diag)
{
	const char *word = argv[optind - 1];

	if (found == ':')
		return FAIL_USAGE(diag, "%s needs a value", printable(word));
	if (optopt > 0 && optopt < LONG_ONLY && !text_starts_with(word, "--"))
		return FAIL_USAGE(diag, "unknown option %s", printable(formatted("-%c", optopt)));
	return FAIL_USAGE(diag, "unknown, ambiguous or misused option %s", printable(word));
}

/* Rejects arguments that getopt accepts, but would read differently from what the user meant. */
static int check_word(const struct option_row *row, const char *word, const char *earlier,
		      struct diag *diag)
{
	bool names_file = row->argument && strcmp(row->argument, "FILE") == 0;

	for (const struct option_row *meant = option_table; meant->name; meant++)
		if (strcmp(formatted("%.*s", (int)strcspn(word + 1, "="), word + 1), meant->name) ==
		    0)
			return FAIL_USAGE(diag, "%s would be read as single letters; write -%s",
					  word, word);
	if (names_file && optarg[0] == '-' && optarg[1])
		return FAIL_USAGE(
			diag,
			"--%s needs a file, and %s looks like an option. For a file of that name, write ./%s",
			row->name, optarg, optarg);
	if (names_file && earlier && strcmp(earlier, optarg) != 0)
		return FAIL_USAGE(diag, "--%s is given twice, and takes only one file", row->name);
	if (row->value == VALUE_SWEEP && earlier)
		return FAIL_USAGE(diag, "--sweep is given twice, and takes only one variable");
	return 0;
}

static int take_word(struct settings *settings, const struct option_row *row, const char *word,
		     const char *earlier, struct diag *diag)
{
	struct words *words = words_of(settings, row);

	if (words && words->count == WORD_LIMIT)
		return FAIL_USAGE(diag, "--%s is given more than %d times, which is the limit",
				  row->name, WORD_LIMIT);
	if (words)
		words->items[words->count++] = optarg;
	return check_word(row, word, words ? NULL : earlier, diag);
}

/* Notes each option's argument, or "". Goes on after a mistake, to find the COMMAND. */
static int scan(struct settings *settings, const char **given, int argc, char **argv,
		struct diag *diag)
{
	struct option names[OPTION_LIMIT] = { 0 };
	char letters[3 + 2 * OPTION_LIMIT] = "+:", *end = letters + 2;
	int result = 0, found, before;

	for (size_t id = 0; option_table[id].name; id++) {
		const struct option_row *row = &option_table[id];

		names[id] = (struct option){ row->name, row->argument != NULL, NULL,
					     row->letter ? row->letter : LONG_ONLY + (int)id };
		if (row->letter)
			*end++ = row->letter;
		if (row->letter && row->argument)
			*end++ = ':';
	}
	optind = 0;
	for (before = 1; (found = getopt_long(argc, argv, letters, names, NULL)) != -1;
	     before = optind) {
		if ((found == '?' || found == ':') && result == 0)
			result = check_word(option_table, argv[before], NULL, diag) ?
					 -1 :
					 reject_option(found, argv, diag);
		for (size_t id = 0; option_table[id].name; id++) {
			if (found != names[id].val)
				continue;
			if (result == 0)
				result = take_word(settings, &option_table[id], argv[before],
						   given[id], diag);
			given[id] = option_table[id].argument ? optarg : "";
		}
	}
	/* getopt steps over a "--" that ends the options, and over nothing else. */
	if (optind > before && optind < argc)
		settings->command = argv + optind;
	else if (result == 0 && optind > before)
		result = FAIL_USAGE(diag, "no COMMAND follows --");
	else if (result == 0 && optind < argc)
		result = FAIL_USAGE(
			diag,
			"unexpected argument \"%s\". An interval follows -d, and a command follows --",
			printable(argv[optind]));
	return result;
}

int options_parse(struct settings *settings, int argc, char **argv, struct diag *diag)
{
	const char *given[OPTION_LIMIT] = { 0 };
	int result;

	*settings = (struct settings){ .live.machine.root = "" };
	if (scan(settings, given, argc, argv, diag))
		return -1;
	result = read_values(settings, given, diag);
	if (settings->help || settings->version) {
		settings->command = NULL;
		return 0;
	}
	draw_conclusions(settings);
	return result || check_job(settings, given, diag) ?
		       -1 :
		       check_combination(settings, given, diag);
}

bool options_read_hardware(const struct settings *settings)
{
	const char *source = settings->live.machine.source;

	return source && backend_find(source)->reads_hardware;
}

void option_table_write_help(struct buffer *to)
{
	buffer_puts(
		to,
		"Usage: imctop [OPTION]...                  the dashboard, or plain lines\n"
		"       imctop [OPTION]... -- COMMAND ...   measure while COMMAND runs\n"
		"Show DRAM bandwidth from the memory controller's counters.\n"
		"\nExamples:\n"
		"  sudo imctop -P                          see who is using the memory\n"
		"  sudo imctop -- ./app                    find which limit a program reaches\n"
		"  sudo imctop --sweep N=1,4 -- ./app {N}  find how many threads are worth using\n"
		"  sudo imctop -P --record night.jsonl     record, to look back later\n"
		"  imctop --replay night.jsonl -q          sum a recording up\n"
		"  imctop --probe                          check a virtual machine for contention\n");
	for (const struct option_row *row = option_table; row->name; row++) {
		if (row->section)
			buffer_printf(to, "\n%s:\n", row->section);
		buffer_printf(to, "  %-3s %-20s %s\n",
			      row->letter ? formatted("-%c,", row->letter) : "",
			      formatted("--%s %s", row->name, row->argument ? row->argument : ""),
			      row->help);
	}
	buffer_puts(
		to,
		"\nExit status: 0 success, 1 failure, 2 usage, 3 no supported counters,\n"
		"4 not permitted, 5 --fail-above; under a COMMAND, the command's. See imctop(1).\n");
}
