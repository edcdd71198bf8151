#include "cli/options.h"

#include <getopt.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "cli/option_table.h"
#include "counter/backend.h"

/* getopt's value for an option with no letter is this plus its id. */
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

/* A bare 51.2 is surely meant as GB/s, and believing it would put everything near the limit. */
static bool read_peak(const char *text, double *rate)
{
	if (!parse_rate(text, rate))
		return false;
	*rate = round(*rate);
	return *rate >= 1e6 && *rate <= 1e15;
}

/* Returns NULL, or what the argument should have been. */
static const char *read_value(struct options *options, enum option_id id, const char *text)
{
	struct machine_request *machine = &options->machine;

	switch (id) {
	case OPTION_DELAY:
	case OPTION_BASELINE:
		return read_time(text, id == OPTION_DELAY ? &options->interval_ns :
							    &options->baseline_ns) ?
			       NULL :
			       "a time from 1ms to 24h, such as 2, 0.5, 100ms or 1m";
	case OPTION_ITERATIONS:
	case OPTION_TASK_PERIOD:
		return read_count(text, id == OPTION_ITERATIONS ? &options->iterations :
								  &options->task_period) ?
			       NULL :
			       "a whole number, 1 or more";
	case OPTION_UNITS:
		return read_unit(text, &options->unit) ? NULL : "auto, MB, GB, MiB or GiB";
	case OPTION_PEAK:
		return read_peak(text, &machine->peak_bytes_per_second) ?
			       NULL :
			       "a rate from 1MB/s to 1000TB/s, such as 51.2GB/s";
	case OPTION_SOURCE:
		machine->source = text;
		return backend_find(text) ? NULL : backend_names();
	case OPTION_RECORD:
	case OPTION_PROMETHEUS:
	case OPTION_STACKS:
		return *text && strcmp(text, "-") != 0 ? NULL : "the name of a file";
	default:
		return *text ? NULL : "a value that is not empty";
	}
}

static int read_values(struct options *options, const char *const *given, struct diag *diag)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		const char *expected = given[id] && option_table[id].argument ?
					       read_value(options, id, given[id]) :
					       NULL;

		if (expected)
			return FAIL_USAGE(diag, "--%s takes %s; not \"%s\"", option_table[id].name,
					  expected, printable(given[id]));
	}
	return 0;
}

static void read_switches(struct options *options, const char *const *given)
{
	options->mode = given[OPTION_LIST]			   ? MODE_LIST :
			given[OPTION_CALIBRATE]			   ? MODE_CALIBRATE :
			given[OPTION_REPLAY] || given[OPTION_DEMO] ? MODE_REPLAY :
								     MODE_MEASURE;
	options->format = given[OPTION_JSON]  ? FORMAT_JSON :
			  given[OPTION_CSV]   ? FORMAT_CSV :
			  given[OPTION_BATCH] ? FORMAT_TEXT :
						FORMAT_DEFAULT;
	options->channels = given[OPTION_CHANNELS];
	options->summary = given[OPTION_SUMMARY] || options->command;
	options->to_stdout = given[OPTION_OUTPUT] && strcmp(given[OPTION_OUTPUT], "-") == 0;
	options->output = options->to_stdout ? NULL : given[OPTION_OUTPUT];
	options->record = given[OPTION_RECORD];
	options->replay = given[OPTION_REPLAY];
	options->prometheus = given[OPTION_PROMETHEUS];
	options->stacks = given[OPTION_STACKS];
	options->task_event = given[OPTION_TASK_EVENT];
	options->processes =
		given[OPTION_PROCESSES] ||
		((options->task_event || given[OPTION_TASK_PERIOD]) && !options->stacks);
	options->machine.root = given[OPTION_SYSROOT] ? given[OPTION_SYSROOT] : "";
	options->machine.platform_file = given[OPTION_PLATFORM];
	options->machine.detail = given[OPTION_DETAIL];
}

static int check_combination(const struct options *options, const char *const *given,
			     struct diag *diag)
{
	static const struct {
		unsigned bit;
		const char *name;
	} jobs[] = {
		[MODE_MEASURE] = { IN_LIVE, NULL },
		[MODE_REPLAY] = { IN_REPLAY, "a replay" },
		[MODE_LIST] = { IN_LIST, "--list" },
		[MODE_CALIBRATE] = { IN_CALIBRATE, "--calibrate" },
	};
	unsigned job = options->command ? IN_COMMAND : jobs[options->mode].bit;
	const char *name = options->command ? "a COMMAND" : jobs[options->mode].name;

	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		if (!given[id] || option_table[id].jobs & job)
			continue;
		if (name)
			return FAIL_USAGE(diag, "--%s does not go with %s; drop one of them",
					  option_table[id].name, name);
		return FAIL_USAGE(diag, "--%s needs a command: imctop --%s %s -- COMMAND",
				  option_table[id].name, option_table[id].name,
				  option_table[id].argument);
	}
	if (given[OPTION_JSON] && given[OPTION_CSV])
		return FAIL_USAGE(
			diag,
			"--json does not go with --csv; --record FILE keeps the JSON as well");
	if (given[OPTION_REPLAY] && given[OPTION_DEMO])
		return FAIL_USAGE(diag, "--replay does not go with --demo; drop one of them");
	if (options_read_hardware(options) && given[OPTION_SYSROOT])
		return FAIL_USAGE(diag,
				  "--source %s does not go with --sysroot: it would read this "
				  "machine's registers by another's layout",
				  options->machine.source);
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

/* Notes each option's argument, or "" if it takes none. Goes on after a mistake, to find the
 * COMMAND. */
static int scan(struct options *options, const char **given, int argc, char **argv,
		struct diag *diag)
{
	struct option names[OPTION_COUNT + 1] = { 0 };
	char letters[3 + 2 * OPTION_COUNT] = "+:", *end = letters + 2;
	int result = 0, found, before;

	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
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
			result = reject_option(found, argv, diag);
		for (enum option_id id = 0; id < OPTION_COUNT; id++)
			if (found == names[id].val)
				given[id] = option_table[id].argument ? optarg : "";
	}
	/* getopt steps over a "--" that ends the options, and over nothing else. */
	if (optind > before && optind < argc)
		options->command = argv + optind;
	else if (result == 0 && optind > before)
		result = FAIL_USAGE(diag, "no COMMAND follows --");
	else if (result == 0 && optind < argc)
		result = FAIL_USAGE(
			diag,
			"unexpected argument \"%s\". An interval follows -d, and a command follows --",
			printable(argv[optind]));
	return result;
}

int options_parse(struct options *options, int argc, char **argv, struct diag *diag)
{
	const char *given[OPTION_COUNT] = { 0 };

	*options = (struct options){ .interval_ns = NS_PER_SECOND };
	if (scan(options, given, argc, argv, diag))
		return -1;
	if (given[OPTION_HELP] || given[OPTION_VERSION]) {
		*options =
			(struct options){ .mode = given[OPTION_HELP] ? MODE_HELP : MODE_VERSION };
		return 0;
	}
	read_switches(options, given);
	return read_values(options, given, diag) ? -1 : check_combination(options, given, diag);
}

bool options_read_hardware(const struct options *options)
{
	return options->machine.source && backend_find(options->machine.source)->reads_hardware;
}
