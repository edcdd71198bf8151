#include "output/summary_table.h"

#include "base/text.h"

/*
 * A name that has a quality after it is shortened to this, so that a picture does not cut the
 * quality off.
 */
enum { LABELLED_LETTERS = 17 };

static void add_row(struct grid *table, const char *name, const struct row *row, double seconds,
		    enum unit unit)
{
	const struct flow *flow = &row->flow;

	GRID_ROW(table,
		 flow->quality == QUALITY_EXACT ?
			 name :
			 formatted("%s (%s)", shortened(name, LABELLED_LETTERS),
				   quality_names[flow->quality]),
		 format_duration(seconds), format_bytes(flow->bytes[READ], unit),
		 format_bytes(flow->bytes[WRITE], unit), format_rate(flow->rate[TOTAL], unit),
		 format_percent(row->limit.utilization), format_rate(row->max_rate, unit),
		 format_duration(row->near_limit_seconds));
}

struct grid summary_table(const struct record *summary, enum unit unit, size_t most_parts,
			  size_t most_phases)
{
	const struct row *machine = &summary->rows[MACHINE];
	struct grid table = { 0 };
	size_t parts = 0, phases = 0;

	GRID_ROW(&table, "", "time", "read", "written", "mean", "of the peak", "highest",
		 "near the limit");
	add_row(&table, "The whole machine", machine, summary->interval_seconds, unit);
	for (const struct row *row = machine + 1; row < machine + record_layout_size(summary);
	     row++)
		if (row_has_own_chart(summary, row) && parts++ < most_parts)
			add_row(&table, capitalised(row_label(row)), row, summary->interval_seconds,
				unit);
	FOR_EACH_ROW(phase, summary, SCOPE_PHASE)
		if (phases++ < most_phases)
			add_row(&table, formatted("Phase %s", phase->name), phase,
				phase->phase.seconds, unit);
	if (phases > most_phases)
		GRID_ROW(&table, formatted("%zu more phases would not fit.", phases - most_phases));
	return table;
}
