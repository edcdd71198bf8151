#include "analysis/gate.h"

#include <string.h>

#include "base/parse.h"
#include "base/text.h"

/*
 * imctop shows utilization in percent, so a limit such as 70% probably means a level and not a
 * rise.
 */
#define LIKELY_SHARE_PERCENT 25

static const char *known_keys(enum scope scope)
{
	const char *keys = "";

	FOR_EACH_FIELD_OF(field, scope)
		if (field_is_figure(field) && field->presence != FIELD_OMITTED)
			keys = formatted("%s%s, ", keys, field->key);
	return keys;
}

static const char *parse_limit(char *limit, struct gate *gate)
{
	const char *key = gate->figure->key, *example;

	gate->is_relative = *limit && limit[strlen(limit) - 1] == '%';
	if (gate->is_relative) {
		limit[strlen(limit) - 1] = '\0';
		example = parse_decimal(limit + (*limit == '+'), &gate->limit) ? NULL : "5%";
		if (!example && *limit != '+' && figure_is(key, "utilization") &&
		    gate->limit >= LIKELY_SHARE_PERCENT)
			return formatted("%s=%g for a share of the peak, or %s=+%g%% for a rise",
					 key, gate->limit / 100, key, gate->limit);
		/* Changes are rounded to billionths too. */
		gate->limit = round(gate->limit * 1e7) / 1e9;
	} else {
		example = figure_parse(key, limit, &gate->limit);
	}
	return example ? formatted("a limit such as %s=%s", key, example) : NULL;
}

/* A phase's name may contain any character, so the text is split from the right. */
const char *gate_parse(const char *text, struct gate *gate)
{
	char *start = formatted("%s", text), *equals = strrchr(start, '='), *colon;
	enum scope scope = SCOPE_MACHINE;

	*gate = (struct gate){ .text = text };
	if (!equals)
		return "KEY=LIMIT or PHASE:KEY=LIMIT, such as total_bytes=2GB";
	*equals = '\0';
	colon = strrchr(start, ':');
	if (colon) {
		*colon = '\0';
		gate->phase = start;
		scope = SCOPE_PHASE;
	}
	if (colon == start)
		return "the name of a phase before its colon";
	gate->figure = figure_named(colon ? colon + 1 : start, scope);
	if (!gate->figure)
		return formatted("a key of %s: %sor another number in imctop-json(5)",
				 colon ? "a phase" : "the summary", known_keys(scope));
	return parse_limit(equals + 1, gate);
}

double gate_ceiling(const struct gate *gate, const struct series_part *figure)
{
	return gate->is_relative ? figure->before.median * (1 + gate->limit) : gate->limit;
}

const char *gate_find_excess(const struct gate *gate, const struct series_part *figure)
{
	const char *key = gate->figure->key,
		   *after = figure_format(key, figure->after.median, UNIT_AUTO);
	double value = gate->is_relative ? figure->median_change : figure->after.median;

	if (value <= gate->limit)
		return NULL;
	if (!gate->is_relative)
		return formatted("%s is %s (%.12g)", key, after, value);
	if (isnan(value))
		return formatted("%s rose from 0 to %s", key, after);
	return formatted("%s rose by %.4g%%, from %s to %s", key, value * 100,
			 figure_format(key, figure->before.median, UNIT_AUTO), after);
}
