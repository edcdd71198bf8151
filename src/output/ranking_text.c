#include "output/ranking_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "model/ranking.h"

struct list {
	const struct record *record;
	enum unit unit;
	size_t most;
	const char *indent;
	struct buffer *out;
};

/* A sample has the rate, and a summary the bytes as well. */
static const char *traffic(const struct list *list, int64_t bytes, double rate)
{
	const char *text = formatted("%12s", format_rate(rate, list->unit));

	if (list->record->type != RECORD_SUMMARY)
		return text;
	return formatted("%10s %s", format_bytes(bytes, list->unit), text);
}

static const char *amount(const struct list *list, const struct row *row)
{
	if (row->flow.bytes[READ] == UNKNOWN)
		return formatted("%12s", format_count(row->user.events));
	return traffic(list, row->flow.bytes[READ], row->flow.rate[READ]);
}

static const char *describe(const struct list *list, const struct row *row)
{
	const struct record *record = list->record;
	const char *title = printable(row_title(row)),
		   *path = printable(text_or(row->user.cgroup, "-"));
	const char *figures =
		formatted("%6s %s", format_percent(row->user.share), amount(list, row));

	if (row->scope == SCOPE_CGROUP)
		return formatted("%s  %-28s %s", figures, title, path);
	if (row->scope == SCOPE_GROUP)
		return formatted("%6s %s  %s, %s local%s", "",
				 traffic(list, row->flow.bytes[TOTAL], row->flow.rate[TOTAL]),
				 title, format_percent(row_local_share(row)),
				 row->flow.quality == QUALITY_EXACT ?
					 "" :
					 formatted(" (%s)", quality_names[row->flow.quality]));
	if (row->user.socket.choice != UNKNOWN &&
	    record_count(record, record->rows, SCOPE_SOCKET) > 1)
		figures = formatted("%s  socket %" PRId64, figures, row->user.socket.choice);
	return formatted("%s  pid %-7s %-16s %s", figures, format_count(row->number), title, path);
}

static void put_rows(const struct list *list, enum scope scope)
{
	size_t count = 0;

	FOR_EACH_ROW(row, list->record, scope)
		if (count++ < list->most)
			buffer_printf(list->out, "%s%s\n", list->indent, describe(list, row));
	if (count > list->most)
		buffer_printf(list->out, "%sand %zu more, which --json lists\n", list->indent,
			      count - list->most);
}

static void put_processes(const struct list *list)
{
	const struct record *record = list->record;
	const struct attribution *attribution = &record->attribution;
	bool has_bytes = attribution->unattributed_bytes != UNKNOWN;
	struct buffer *out = list->out;

	buffer_printf(out, "%sestimated shares of %s%s", list->indent,
		      printable(text_or(attribution->event, "an event")),
		      has_bytes ? ", and reads" : "");
	if (attribution->lost_samples > 0)
		buffer_printf(out, ", %" PRId64 " samples lost", attribution->lost_samples);
	if (attribution->throttles > 0)
		buffer_printf(out, ", throttled %" PRId64 " times", attribution->throttles);
	buffer_puts(out, record_count(record, record->rows, SCOPE_PROCESS) ?
				 ":\n" :
				 ": none was sampled\n");
	put_rows(list, SCOPE_PROCESS);
	if (has_bytes)
		buffer_printf(out, "%s%6s %s  unattributed: writes, DMA, graphics, other tasks\n",
			      list->indent, "",
			      traffic(list, attribution->unattributed_bytes,
				      record_unattributed_rate(record)));
}

void ranking_write(const struct record *record, enum unit unit, size_t most, const char *indent,
		   struct buffer *out)
{
	const struct list list = { record, unit, most, indent, out };

	if (record_lists(record, SCOPE_PROCESS))
		put_processes(&list);
	if (record->type == RECORD_SUMMARY &&
	    record_count(record, record->rows, SCOPE_CGROUP) > 1) {
		buffer_printf(out, "%sthe same by cgroup:\n", indent);
		put_rows(&list, SCOPE_CGROUP);
	}
	if (record_count(record, record->rows, SCOPE_GROUP) > 0) {
		buffer_printf(out, "%sreads and writes, measured by resctrl:\n", indent);
		put_rows(&list, SCOPE_GROUP);
	}
}
