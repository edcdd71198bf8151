#include "model/record.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "model/fields.h"
#include "model/timeline.h"

#define BIN_RATIO 1.005

static double bin_of(double rate)
{
	return floor(log(rate + 1) / log(BIN_RATIO));
}

/* The index of the first bin whose rate is not below this one. */
static size_t index_of(const struct histogram *histogram, double rate)
{
	size_t low = 0, high = histogram->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (histogram->bins[middle].highest < rate)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct rate_bin *bin_for(struct histogram *histogram, double rate)
{
	size_t index = index_of(histogram, rate);
	double bin = bin_of(rate);
	struct rate_bin *bins = histogram->bins;

	if (index < histogram->count && bin_of(bins[index].highest) == bin)
		return &bins[index];
	if (index > 0 && bin_of(bins[index - 1].highest) == bin)
		return &bins[index - 1];
	bins = histogram->bins = memory_resize(bins, histogram->count + 1, sizeof *bins);
	memmove(bins + index + 1, bins + index, (histogram->count++ - index) * sizeof *bins);
	bins[index] = (struct rate_bin){ 0 };
	return &bins[index];
}

void histogram_add(struct histogram *histogram, double rate, double seconds)
{
	struct rate_bin *bin;

	if (!isfinite(rate))
		return;
	bin = bin_for(histogram, rate);
	bin->highest = fmax(bin->highest, rate);
	bin->seconds = to_billionths(bin->seconds + seconds);
}

double histogram_percentile(const struct histogram *histogram, double share)
{
	double seconds = 0, all = 0;

	for (size_t i = 0; i < histogram->count; i++)
		all += histogram->bins[i].seconds;
	for (size_t i = 0; i < histogram->count; i++) {
		seconds += histogram->bins[i].seconds;
		if (seconds > 0 && seconds >= share * all * (1 - 1e-9))
			return histogram->bins[i].highest;
	}
	return NAN;
}

struct histogram histogram_copy(const struct histogram *histogram)
{
	return (struct histogram){ memory_copy(histogram->bins, histogram->count,
					       sizeof *histogram->bins),
				   histogram->count };
}

void histogram_free(struct histogram *histogram)
{
	free(histogram->bins);
	*histogram = (struct histogram){ 0 };
}

enum { FUNCTIONS_KEPT = 20 };

struct function {
	const char *name;
	double events, weight; /* the larger of its shares decides whether it is kept */
	struct cycles cycles;
};

const char *profile_call_name(const struct profile *profile, const struct call *call)
{
	if (call->function || !call->file)
		return text_or(call->function, "[unknown]");
	if (!profile->has_symbols)
		return formatted("%s+0x%" PRIx64, basename(call->file), call->offset);
	return *call->file == '[' ? call->file : formatted("[%s]", basename(call->file));
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct function *)a)->name, ((const struct function *)b)->name);
}

static int heaviest_first(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->weight != b->weight ? ORDER(b->weight, a->weight) : by_name(a, b);
}

/* Adds the stacks up by their innermost functions. Returns how many of those there are. */
static size_t add_up_functions(const struct profile *profile, struct function *functions,
			       struct function *all)
{
	static const struct call unknown;
	size_t count = 0;

	for (size_t i = 0; i < profile->count; i++) {
		const struct call_stack *stack = &profile->stacks[i];
		const struct call *innermost =
			stack->depth ? &stack->calls[stack->depth - 1] : &unknown;

		functions[i] = (struct function){ profile_call_name(profile, innermost),
						  (double)stack->events, .cycles = stack->cycles };
		all->events += functions[i].events;
		cycles_add(&all->cycles, &stack->cycles, 1);
	}
	memory_sort(functions, profile->count, sizeof *functions, by_name);
	for (size_t i = 0; i < profile->count; i++) {
		if (count > 0 && by_name(&functions[count - 1], &functions[i]) == 0) {
			functions[count - 1].events += functions[i].events;
			cycles_add(&functions[count - 1].cycles, &functions[i].cycles, 1);
		} else {
			functions[count++] = functions[i];
		}
	}
	return count;
}

void profile_add_functions(const struct profile *profile, struct record *summary)
{
	struct function *functions = memory_zeroed(profile->count, sizeof *functions), all = { 0 };
	size_t count = add_up_functions(profile, functions, &all);

	for (struct function *next = functions; next < functions + count; next++)
		next->weight = fmax(next->events / all.events,
				    next->cycles.of[NO_STALLS] / all.cycles.of[NO_STALLS]);
	memory_sort(functions, count, sizeof *functions, heaviest_first);
	summary->lists |= SCOPE_BIT(SCOPE_FUNCTION);
	for (size_t i = 0; i < count && i < FUNCTIONS_KEPT && functions[i].weight > 0; i++) {
		const struct cycles *cycles = &functions[i].cycles;
		struct row row = row_of(SCOPE_FUNCTION, MACHINE);

		row.name = functions[i].name;
		row.function = (struct function_part){
			to_millionths(functions[i].events / all.events),
			to_millionths(cycles->of[NO_STALLS] / all.cycles.of[NO_STALLS]),
			cycles_stall_share(cycles, summary->summary.stall_kind,
					   profile->fewest_cycles)
		};
		record_add_copy(summary, &row);
	}
	summary->summary.function_event = record_keep(summary, profile->event);
	summary->summary.function_samples = count_of(profile->samples);
	free(functions);
}

/*
 * A mark or a run's end cuts an interval short. Counters are read one after another, so over a few
 * microseconds a rate means nothing.
 */
#define ALWAYS_BRIEF_SECONDS 0.0005
#define NEVER_BRIEF_SECONDS 0.01
#define BRIEF_SHARE 0.1 /* of the usual interval */

const char *const record_type_names[RECORD_UNKNOWN] = { "sample",     "summary", "mark", "runs",
							"comparison", "sweep",	 "gate" };
const char *const ranking_names[] = { NULL, "score", "time", NULL };
const char *const outcome_names[] = { NULL, "passed", "failed", "refused", NULL };

void record_init(struct record *record, enum record_type type)
{
	*record = (struct record){ .type = type };
	FOR_EACH_FIELD_OF(field, SCOPE_MACHINE)
		if (!field->in_row)
			field_forget(field, field_in(field, record, NULL));
	record_add_row(record, SCOPE_MACHINE, MACHINE);
}

void record_free(struct record *record)
{
	name_list_free(&record->run.command);
	name_list_free(&record->warnings);
	name_list_free(&record->texts);
	free(record->rows);
	record_set_timeline(record, NULL);
	histogram_free(&record->merged.rates);
	*record = (struct record){ 0 };
}

void record_set_timeline(struct record *record, const struct timeline *timeline)
{
	if (record->timeline)
		timeline_free(record->timeline);
	free(record->timeline);
	record->timeline = timeline ? memory_zeroed(1, sizeof *timeline) : NULL;
	if (timeline)
		timeline_copy(record->timeline, timeline);
}

bool interval_is_brief(double seconds, double usual_seconds)
{
	return seconds <
	       fmin(fmax(BRIEF_SHARE * usual_seconds, ALWAYS_BRIEF_SECONDS), NEVER_BRIEF_SECONDS);
}

static const char *keep(struct name_list *texts, const char *text)
{
	if (!text || !*text)
		return NULL;
	text_replace(APPEND(texts->names, texts->count), text);
	return texts->names[texts->count - 1];
}

const char *record_keep(struct record *record, const char *text)
{
	return keep(&record->texts, text);
}

/* Copies the strings of `row` into `texts`, or those of `record` if `row` is NULL. */
static void keep_texts(struct record *record, struct row *row, struct name_list *texts)
{
	FOR_EACH_FIELD_OF(field, row ? row->scope : SCOPE_MACHINE) {
		if (field->type == FIELD_TEXT && field->in_row == (row != NULL)) {
			const char **text = field_in(field, record, row);

			*text = keep(texts, *text);
		}
	}
}

void row_keep_texts(struct row *row, struct name_list *texts)
{
	keep_texts(NULL, row, texts);
}

void record_keep_texts(struct record *record)
{
	keep_texts(record, NULL, &record->texts);
}

static void copy_with_rows(struct record *copy, const struct record *record, size_t row_count)
{
	*copy = *record;
	copy->texts = (struct name_list){ 0 };
	copy->run.command = name_list_copy(&record->run.command);
	copy->warnings = name_list_copy(&record->warnings);
	copy->merged.rates = histogram_copy(&record->merged.rates);
	copy->timeline = NULL;
	record_set_timeline(copy, record->timeline);
	copy->line = record_keep(copy, record->line);
	copy->rows = memory_copy(record->rows, row_count, sizeof *record->rows);
	copy->row_count = copy->row_room = row_count;
	record_keep_texts(copy);
	for (size_t i = 0; i < row_count; i++)
		row_keep_texts(&copy->rows[i], &copy->texts);
}

void record_copy(struct record *copy, const struct record *record)
{
	copy_with_rows(copy, record, record->row_count);
}

void record_copy_layout(struct record *copy, const struct record *record)
{
	copy_with_rows(copy, record, record_layout_size(record));
}

/* Processes, cgroups and groups are ranked by the same code, so they share one part. */
static bool shares_part(const struct field *field, enum scope scope)
{
	const unsigned users =
		SCOPE_BIT(SCOPE_PROCESS) | SCOPE_BIT(SCOPE_CGROUP) | SCOPE_BIT(SCOPE_GROUP);

	return field->scopes & (SCOPE_BIT(scope) & users ? users : SCOPE_BIT(scope));
}

struct row row_of(enum scope scope, size_t parent)
{
	static struct row unknown[SCOPE_COUNT];
	struct row row;

	if (unknown[scope].number != UNKNOWN)
		FOR_EACH_FIELD(field)
			if (field->in_row && (field->offset < offsetof(struct row, channel) ||
					      shares_part(field, scope)))
				field_forget(field, field_in(field, NULL, &unknown[scope]));
	row = unknown[scope];
	row.scope = scope;
	row.parent = parent;
	return row;
}

struct row *record_add_row(struct record *record, enum scope scope, size_t parent)
{
	struct row row = row_of(scope, parent);

	return record_add_copy(record, &row);
}

struct row *record_add_copy(struct record *record, const struct row *row)
{
	struct row *copy;

	if (record->row_count == record->row_room) {
		record->row_room = 2 * record->row_count + 8;
		record->rows = memory_resize(record->rows, record->row_room, sizeof *row);
	}
	copy = &record->rows[record->row_count++];
	*copy = *row;
	row_keep_texts(copy, &record->texts);
	if (!scopes[row->scope].is_listed)
		return copy;
	record->lists |= SCOPE_BIT(row->scope);
	if (scopes[row->scope].parent != SCOPE_MACHINE)
		for (copy->parent = record->row_count - 1;
		     copy->parent > 0 &&
		     record->rows[copy->parent].scope != scopes[row->scope].parent;)
			copy->parent--;
	return copy;
}

void record_add_list(struct record *record, const struct record *from, enum scope scope)
{
	if (!record_lists(from, scope) || scopes[scope].parent != SCOPE_MACHINE)
		return;
	for (const struct row *row = from->rows; row < from->rows + from->row_count; row++)
		if (row->scope == scope || from->rows[row->parent].scope == scope)
			record_add_copy(record, row);
}

void record_warn(struct record *record, const char *text)
{
	if (record->warnings.count < WARNING_LIMIT)
		name_list_add_once(&record->warnings, text);
}

enum source_kind record_source(const struct record *record)
{
	static const struct {
		const char *name;
		enum source_kind kind;
	} kinds[] = { { "resctrl", FROM_ESTIMATE },
		      { "cores", FROM_ESTIMATE },
		      { PROBE_SOURCE, FROM_PROBE },
		      { "demo", FROM_DEMO } };

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (text_equals(record->run.source, kinds[i].name))
			return kinds[i].kind;
	return FROM_CONTROLLER;
}

/* The quality alone cannot tell, since a gap makes an estimate partial. */
bool record_is_estimate(const struct record *record)
{
	return record->rows[MACHINE].flow.quality == QUALITY_ESTIMATED ||
	       record_source(record) == FROM_ESTIMATE;
}

const char *series_setting(const char *name, const char *value)
{
	return formatted("%s=%s", text_or(name, ""), value);
}

bool record_is_probe_only(const struct record *record)
{
	return record_source(record) == FROM_PROBE;
}

double row_highest(const struct record *record, const struct row *row)
{
	return record_is_probe_only(record) ? row_worst_latency(row) :
					      fmax(row->flow.rate[TOTAL], row->max_rate);
}

size_t record_layout_size(const struct record *record)
{
	size_t count = 0;

	while (count < record->row_count && !scopes[record->rows[count].scope].is_listed)
		count++;
	return count;
}

struct row *record_next(const struct record *record, const struct row *above,
			const struct row *after, enum scope scope)
{
	size_t top = (size_t)(above - record->rows);

	for (size_t i = (size_t)(after - record->rows) + 1;
	     i < record->row_count && record->rows[i].parent >= top; i++)
		if (record->rows[i].scope == scope)
			return &record->rows[i];
	return NULL;
}

size_t record_count(const struct record *record, const struct row *above, enum scope scope)
{
	size_t count = 0;

	FOR_EACH_BELOW(row, record, above, scope)
		count++;
	return count;
}

const struct row *record_next_pool(const struct record *record, const struct row *after)
{
	while (++after < record->rows + record->row_count && !scopes[after->scope].is_listed)
		if (scopes[after->scope].pool && after->parent == MACHINE)
			return after;
	return NULL;
}

const char *record_pools(const struct record *record)
{
	const char *labels = NULL;

	FOR_EACH_POOL(pool, record)
		labels = labels ? formatted("%s and %s", labels, row_label(pool)) : row_label(pool);
	return labels;
}
