#include "cli/options.h"

#include <getopt.h>
#include <string.h>
#include <strings.h>

#include "analysis/gate.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/option_table.h"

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
static const char *read_value(struct options *options, const struct option_row *row,
			      const char *text)
{
	struct settings *settings = &options->settings;
	void *to = (char *)options + row->offset;

	switch (row->value) {
	case VALUE_SWITCH:
		*(bool *)to = true;
		return NULL;
	case VALUE_TEXT:
		*(const char **)to = text;
		return *text ? NULL : "a value that is not empty";
	case VALUE_SOURCE:
		*(const char **)to = text;
		return backend_find(text) ? NULL : backend_names();
	case VALUE_SWEEP:
		*(const char **)to = text;
		return repeats_check_sweep(text);
	case VALUE_TIME:
		return read_time(text, to) ? NULL :
					     "a time from 1ms to 24h, such as 2, 0.5, 100ms or 1m";
	case VALUE_MOMENT:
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
static struct words *words_of(struct options *options, const struct option_row *row)
{
	return row->value == VALUE_TEXTS || row->value == VALUE_PIDS || row->value == VALUE_GATES ?
		       (void *)((char *)options + row->offset) :
		       NULL;
}

/* Reads all values even after an error, because --help and --version override any error. */
static int read_values(struct options *options, const char *const *given, struct diag *diag)
{
	int result = 0;

	for (const struct option_row *row = option_table; row->name; row++) {
		const struct words *words = words_of(options, row);
		const char *const *texts = words ? words->items : &given[row - option_table];

		for (size_t i = 0; i < (words ? words->count : *texts != NULL); i++) {
			const char *expected = read_value(options, row, texts[i]);

			if (expected && result == 0)
				result = FAIL_USAGE(diag, "--%s takes %s; not \"%s\"", row->name,
						    expected, printable(texts[i]));
		}
	}
	return result;
}

static void draw_conclusions(struct options *options)
{
	struct settings *settings = &options->settings;
	struct tasks_request *tasks = &settings->live.tasks;

	if (settings_replay(settings))
		settings->merged_ns = settings->live.interval_ns;
	if (settings->live.interval_ns == 0)
		settings->live.interval_ns = NS_PER_SECOND;
	if (options->batch && !settings->format)
		settings->format = &text_format;
	settings->quiet |= settings->format && settings->format->shows_only_summaries;
	settings->summary |= settings->command || settings->quiet || settings_judge(settings);
	settings->to_stdout = text_equals(settings->output, "-");
	if (settings->to_stdout)
		settings->output = NULL;
	tasks->ranking |= (tasks->event || tasks->period) && !tasks->stacks;
	tasks->ranking |= settings->top || targets_are_given(&tasks->chosen);
}

static int check_job(const struct options *options, const char *const *given, struct diag *diag)
{
	const struct settings *settings = &options->settings;
	const struct job {
		bool is_asked_for;
		unsigned bit;
		const char *name;
	} jobs[] = {
		{ settings->command, IN_COMMAND, "a COMMAND" },
		{ options->list, IN_LIST, "--list" },
		{ options->calibrate, IN_CALIBRATE, "--calibrate" },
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
		if (figure_is_probed(gate.figure) && !settings->live.probe.is_wanted &&
		    !settings_replay(settings))
			return FAIL_USAGE(diag, "--fail-above %s needs --probe", gate.text);
		if (figure_is(gate.figure->key, FIGURES_OF_COMMAND) && !settings->command &&
		    !settings_replay(settings))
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

static int take_word(struct options *options, const struct option_row *row, const char *word,
		     const char *earlier, struct diag *diag)
{
	struct words *words = words_of(options, row);

	if (words && words->count == WORD_LIMIT)
		return FAIL_USAGE(diag, "--%s is given more than %d times, which is the limit",
				  row->name, WORD_LIMIT);
	if (words)
		words->items[words->count++] = optarg;
	return check_word(row, word, words ? NULL : earlier, diag);
}

/* Notes each option's argument, or "". Goes on after a mistake, to find the COMMAND. */
static int scan(struct options *options, const char **given, int argc, char **argv,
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
				result = take_word(options, &option_table[id], argv[before],
						   given[id], diag);
			given[id] = option_table[id].argument ? optarg : "";
		}
	}
	/* getopt steps over a "--" that ends the options, and over nothing else. */
	if (optind > before && optind < argc)
		options->settings.command = argv + optind;
	else if (result == 0 && optind > before)
		result = FAIL_USAGE(diag, "no COMMAND follows --");
	else if (result == 0 && optind < argc)
		result = FAIL_USAGE(
			diag,
			"unexpected argument \"%s\". An interval follows -d, and a command follows --",
			printable(argv[optind]));
	return result;
}

static void note_idle_units(struct options *options, const char *const *given)
{
	const struct settings *settings = &options->settings;
	bool is_for_programs = !settings_write_for_people(settings);

	for (const struct option_row *row = option_table; row->name; row++)
		if (given[row - option_table] && row->value == VALUE_UNIT && is_for_programs)
			options->idle =
				"--units has no effect on JSON or CSV, which are always in bytes";
}

int options_parse(struct options *options, int argc, char **argv, struct diag *diag)
{
	const char *given[OPTION_LIMIT] = { 0 };
	int result;

	*options = (struct options){ .settings.live.machine.root = "" };
	if (scan(options, given, argc, argv, diag))
		return -1;
	result = read_values(options, given, diag);
	if (options->help || options->version) {
		options->settings.command = NULL;
		return 0;
	}
	draw_conclusions(options);
	note_idle_units(options, given);
	return result || check_job(options, given, diag) ?
		       -1 :
		       check_combination(&options->settings, given, diag);
}

bool options_read_hardware(const struct settings *settings)
{
	const char *source = settings->live.machine.source;

	return source && backend_find(source)->reads_hardware;
}
