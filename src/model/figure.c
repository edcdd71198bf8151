#include "model/figure.h"

#include <fnmatch.h>
#include <string.h>

#include "base/parse.h"
#include "base/text.h"

bool field_is_figure(const struct field *field)
{
	return (field->type == FIELD_COUNT || field->type == FIELD_NUMBER) &&
	       field->types & OF_SUMMARIES && !field->is_no_figure && !field->group;
}

bool figure_is(const char *key, const char *pattern)
{
	return fnmatch(pattern, key, FNM_EXTMATCH) == 0;
}

bool figure_is_probed(const struct field *field)
{
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (strcmp(field->key, gauges[g].key) == 0)
			return gauge_is_probed(g);
	return false;
}

bool figure_needs_counters(const struct field *field)
{
	return !figure_is_probed(field) &&
	       !figure_is(field->key, "@(interval|command_cpu)_seconds");
}

const struct field *figure_named(const char *key, enum scope scope)
{
	FOR_EACH_FIELD_OF(field, scope)
		if (field_is_figure(field) && strcmp(field->key, key) == 0)
			return field;
	return NULL;
}

enum direction figure_direction(const char *key)
{
	enum direction d = 0;

	while (d < DIRECTIONS &&
	       !figure_is(key, formatted("%s_bytes?(_per_second)", direction_names[d])))
		d++;
	return d;
}

double figure_of(const struct field *field, const struct record *summary, const struct row *row)
{
	const void *value = field_in(field, summary, row);

	if (!field_is_known(field, value))
		return NAN;
	return field->type == FIELD_COUNT ? (double)*(const int64_t *)value :
					    *(const double *)value;
}

enum scope figure_scope_below(enum scope subject)
{
	return subject == SCOPE_PHASE ? SCOPE_PHASE_FIGURE :
	       subject == SCOPE_POINT ? SCOPE_POINT_FIGURE :
					SCOPE_FIGURE;
}

const struct row *figure_find(const struct record *record, const struct row *subject,
			      const char *key)
{
	FOR_EACH_BELOW(figure, record, subject, figure_scope_below(subject->scope))
		if (strcmp(figure->name, key) == 0)
			return figure;
	return NULL;
}

struct series_part figure_spreads(const struct record *record, const struct row *subject,
				  const char *key)
{
	const struct row *figure = figure_find(record, subject, key);

	return figure ? figure->series : row_of(SCOPE_FIGURE, MACHINE).series;
}

const char *figure_format(const char *key, double value, enum unit unit)
{
	if (isnan(value))
		return "-";
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (strcmp(key, gauges[g].key) == 0)
			return gauge_format(g, value, unit);
	if (figure_is(key, "*_per_second"))
		return format_rate(value, unit);
	if (figure_is(key, "*_bytes"))
		return format_bytes(llround(fmin(value, 0x1p62)), unit);
	if (figure_is(key, "*_seconds"))
		return format_duration(value);
	return figure_is(key, "utilization") ? format_percent(value) : formatted("%g", value);
}

const char *figure_parse(const char *key, const char *text, double *value)
{
	if (figure_is(key, "*_per_second"))
		return parse_rate(text, value) ? NULL : "10GB/s";
	if (figure_is(key, "*_bytes"))
		return parse_rate(text, value) && !strchr(text, '/') ? NULL : "2GB";
	if (figure_is(key, "*_seconds"))
		return parse_duration(text, value)   ? NULL :
		       figure_is(key, "*_latency_*") ? "150ns" :
						       "1.5s";
	/* 70 is surely meant as 70%, and would let everything pass. */
	if (figure_is(key, "@(utilization|*_ratio)"))
		return parse_decimal(text, value) && *value < 2 ? NULL : "0.7";
	return parse_decimal(text, value) ? NULL : "10";
}
