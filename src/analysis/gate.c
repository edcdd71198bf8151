#include "analysis/gate.h"

#include <string.h>

#include "base/parse.h"
#include "base/text.h"

static const char *known_keys(void)
{
	const char *keys = "";

	FOR_EACH_FIELD_OF(field, SCOPE_MACHINE)
	if (field_is_figure(field) && field->presence != FIELD_OMITTED)
		keys = formatted("%s%s, ", keys, field->key);
	return keys;
}

const char *gate_parse(const char *text, struct gate *gate)
{
	char *limit = formatted("%s", text), *key = strsep(&limit, "=");
	const char *example;

	*gate = (struct gate){ figure_named(key), .text = text };
	if (!limit)
		return "KEY=LIMIT, such as total_bytes=2GB";
	if (!gate->figure)
		return formatted("a key of the summary: %sor another number in imctop-json(5)",
				 known_keys());
	gate->is_relative = *limit && limit[strlen(limit) - 1] == '%';
	if (gate->is_relative) {
		limit[strlen(limit) - 1] = '\0';
		example = parse_decimal(limit + (*limit == '+'), &gate->limit) ? NULL : "5%";
		gate->limit = round(gate->limit * 1e7) / 1e9; /* as changes are */
	} else {
		example = figure_parse(key, limit, &gate->limit);
	}
	return example ? formatted("a limit such as %s=%s", key, example) : NULL;
}

static const char *describe(const struct gate *gate, const struct row *figure)
{
	const char *key = figure->name,
		   *after = figure_format(key, figure->series.after.mean, UNIT_AUTO);

	if (gate->is_relative)
		return formatted("rose by %.4g%%, from %s to %s", figure->series.change * 100,
				 figure_format(key, figure->series.before.mean, UNIT_AUTO), after);
	return formatted("is %s (%.12g)", after, figure->series.after.mean);
}

int gate_check(const struct gate *gate, const struct record *record, struct diag *diag)
{
	const char *key = gate->figure->key;
	const struct row *figure = figure_find(record, record->rows, key);
	double value = !figure		 ? NAN :
		       gate->is_relative ? figure->series.change :
					   figure->series.after.mean;
	bool is_partial = record->rows[MACHINE].flow.quality >= QUALITY_PARTIAL &&
			  figure_needs_counters(gate->figure);

	if (figure && gate->is_relative && figure->series.before.mean == 0 &&
	    figure->series.after.mean > 0) {
		diag_set(diag, PROBLEM_FAILURE, "%s rose from 0, which is above --fail-above %s",
			 key, gate->text);
		return 1;
	}
	if (!figure || isnan(value) || is_partial)
		return FAIL(
			diag, PROBLEM_FAILURE,
			"--fail-above %s cannot pass: %s%s is %s. Its summary shows why, with --json",
			gate->text, gate->is_relative ? "the change in " : "", key,
			isnan(value) ? "unknown" : "partial, since some traffic went uncounted");
	if (value <= gate->limit)
		return 0;
	diag_set(diag, PROBLEM_FAILURE, "%s %s%s, which is above --fail-above %s", key,
		 describe(gate, figure), record_is_estimate(record) ? " by an estimate" : "",
		 gate->text);
	return 1;
}
