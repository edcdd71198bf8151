#include "measure/repeats.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "base/text.h"
#include "measure/counting.h"

/* Returns the name as temporary text, or NULL if there is no "=". */
static const char *split(const char *text, struct name_list *values)
{
	char *rest = formatted("%s", text);
	const char *name = strsep(&rest, "=");

	while (rest)
		name_list_add(values, strsep(&rest, ","));
	return values->count ? name : NULL;
}

static const char *check_values(const struct name_list *values)
{
	if (values->count > SWEEP_VALUE_LIMIT)
		return formatted("at most %d values", SWEEP_VALUE_LIMIT);
	for (size_t i = 0; i < values->count; i++) {
		if (!*values->names[i])
			return "values that are not empty";
		for (size_t earlier = 0; earlier < i; earlier++)
			if (strcmp(printable(values->names[earlier]),
				   printable(values->names[i])) == 0)
				return "each value once (use --runs to repeat them)";
	}
	return NULL;
}

const char *repeats_check_sweep(const char *text)
{
	struct name_list values = { 0 };
	const char *name = split(text, &values), *expected = check_values(&values);

	name_list_free(&values);
	if (!name || fnmatch("[A-Za-z_]*([A-Za-z0-9_])", name, FNM_EXTMATCH) != 0)
		return "an environment variable and its values, such as OMP_NUM_THREADS=1,2,4,8";
	return strcmp(name, "IMCTOP_MARK") == 0 ? "a variable that imctop does not set itself" :
						  expected;
}

void repeats_open(struct repeats *repeats, const struct repeats_request *request)
{
	*repeats = (struct repeats){ .request = *request };
	repeats->request.runs = MAX(request->runs, 1);
	if (request->runs || request->sweep)
		text_replace(&repeats->id, counting_new_id());
	if (request->sweep)
		text_replace(&repeats->name, split(request->sweep, &repeats->values));
}

void repeats_close(struct repeats *repeats)
{
	free(repeats->id);
	free(repeats->name);
	name_list_free(&repeats->values);
}

bool repeats_is_warmup(const struct repeats *repeats)
{
	return repeats->step < repeats->request.warmups;
}

static uint64_t steps_of(const struct repeats *repeats)
{
	return repeats->request.warmups + repeats->request.runs;
}

static size_t later_values(const struct repeats *repeats)
{
	return repeats->name ? repeats->values.count - repeats->point - 1 : 0;
}

bool repeats_is_last(const struct repeats *repeats)
{
	return repeats->step + 1 == steps_of(repeats) && later_values(repeats) == 0;
}

bool repeats_advance(struct repeats *repeats, bool has_failed)
{
	bool ends_value = has_failed || repeats->step + 1 == steps_of(repeats);

	if (ends_value && later_values(repeats) == 0)
		return false;
	repeats->point += ends_value;
	repeats->step = ends_value ? 0 : repeats->step + 1;
	return true;
}

/* ${NAME} is left for the shell that it is meant for, which finds the value in its environment. */
static void add_filled(const struct repeats *repeats, const char *word, struct name_list *filled)
{
	const char *blank = formatted("{%s}", repeats->name);
	struct buffer text = { 0 };

	for (const char *found; (found = strstr(word, blank)); word = found + strlen(blank)) {
		buffer_append(&text, word, (size_t)(found - word));
		buffer_puts(&text, found > word && found[-1] == '$' ?
					   blank :
					   repeats->values.names[repeats->point]);
	}
	buffer_puts(&text, word);
	name_list_add(filled, text.data);
	buffer_free(&text);
}

void repeats_fill_in(const struct repeats *repeats, char *const *words, struct name_list *filled)
{
	for (; *words; words++)
		if (repeats->name)
			add_filled(repeats, *words, filled);
		else
			name_list_add(filled, *words);
}

const char *repeats_setting(const struct repeats *repeats)
{
	return repeats->name ?
		       series_setting(repeats->name, repeats->values.names[repeats->point]) :
		       NULL;
}

/* Counts from 1. A warm-up that fails is reported as the first run. */
static uint64_t run_number(const struct repeats *repeats)
{
	return repeats_is_warmup(repeats) ? 1 : repeats->step - repeats->request.warmups + 1;
}

void repeats_label(const struct repeats *repeats, struct record *summary)
{
	struct series_position *position = &summary->series;

	if (!repeats->id)
		return;
	position->id = repeats->id;
	position->run = (int64_t)run_number(repeats);
	position->runs = (int64_t)repeats->request.runs;
	if (!repeats->name)
		return;
	position->name = repeats->name;
	position->value = record_keep(summary, repeats->values.names[repeats->point]);
	position->point = (int64_t)repeats->point + 1;
	position->points = (int64_t)repeats->values.count;
}

const char *repeats_describe(const struct repeats *repeats)
{
	const char *setting = repeats_setting(repeats);
	const char *run = repeats_is_warmup(repeats) ?
				  formatted("warm-up %" PRIu64 " of %" PRIu64, repeats->step + 1,
					    repeats->request.warmups) :
				  formatted("run %" PRIu64 " of %" PRIu64, run_number(repeats),
					    repeats->request.runs);

	if (steps_of(repeats) == 1)
		return setting;
	return setting ? formatted("%s, %s", setting, run) : run;
}
