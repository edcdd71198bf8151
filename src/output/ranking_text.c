#include "output/ranking_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "model/cgroup.h"
#include "model/ranking.h"

enum { EVENT_LETTERS = 40, FUNCTION_LETTERS = 200 };

struct list {
	const struct record *record;
	enum unit unit;
	size_t most;
	const char *indent;
	struct buffer *out;
	bool has_bytes, has_writes, has_remote, has_sockets;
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
	const char *text = traffic(list, row->flow.bytes[READ], row->flow.rate[READ]);
	int64_t writes = row->flow.bytes[WRITE];

	if (!list->has_bytes)
		return formatted("%12s", format_count(row->user.events));
	if (list->has_remote)
		text = formatted("%s %7s", text, format_percent(row_remote_share(row)));
	if (list->has_writes)
		text = formatted(
			"%s %12s", text,
			list->record->type == RECORD_SUMMARY ?
				format_bytes(writes, list->unit) :
				format_rate(record_rate_of(list->record, writes), list->unit));
	return text;
}

static void put_heading(const struct list *list, enum scope scope)
{
	bool is_wide = list->has_bytes && list->record->type == RECORD_SUMMARY;

	buffer_printf(list->out, "%s%6s %*s%s%s%s\n", list->indent, "share", is_wide ? 23 : 12,
		      list->has_bytes ? "reads" : "events", list->has_remote ? "  remote" : "",
		      list->has_writes ? "       writes" : "",
		      scope == SCOPE_CGROUP ?
			      "  cgroup" :
			      formatted("%s %7s  %-16s cgroup", list->has_sockets ? " socket" : "",
					"pid", "command"));
}

static const char *describe_group(const struct list *list, const struct row *row)
{
	const char *text = formatted("%6s %s  %s", "",
				     traffic(list, row->flow.bytes[TOTAL], row->flow.rate[TOTAL]),
				     printable(row_title(row)));

	if (!isnan(row_local_share(row)))
		text = formatted("%s, %s local", text, format_percent(row_local_share(row)));
	if (row->flow.quality != QUALITY_EXACT)
		text = formatted("%s (%s)", text, quality_names[row->flow.quality]);
	return text;
}

static const char *describe(const struct list *list, const struct row *row)
{
	const struct record *record = list->record;
	const char *title = printable(row_title(row)), *cgroup, *figures;

	if (row->scope == SCOPE_GROUP)
		return describe_group(list, row);
	cgroup = row->user.cgroup ? printable(cgroup_label(record, row->user.cgroup)) : "-";
	figures = formatted("%6s %s", format_percent(row->user.share), amount(list, row));
	if (row->scope == SCOPE_CGROUP)
		return text_equals(title, cgroup) ?
			       formatted("%s  %s", figures, title) :
			       formatted("%s  %-28s %s", figures, title, cgroup);
	if (list->has_sockets)
		figures = formatted("%s %6s", figures, format_count(row->user.socket.choice));
	return formatted("%s %7s  %-16s %s", figures, format_count(row->number), title, cgroup);
}

static void put_rows(const struct list *list, enum scope scope)
{
	size_t count = 0;

	if (scopes[scope].is_sampled && record_count(list->record, list->record->rows, scope) > 0)
		put_heading(list, scope);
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
	int64_t rest = record_unexplained_bytes(record);
	struct buffer *out = list->out;

	buffer_printf(out, "%sThe busiest processes, estimated from %s", list->indent,
		      printable(text_or(attribution->event, "an event")));
	if (attribution->lost_samples > 0)
		buffer_printf(out, ", %" PRId64 " samples lost", attribution->lost_samples);
	if (attribution->throttles > 0)
		buffer_printf(out, ", throttled %" PRId64 " times", attribution->throttles);
	buffer_puts(out, record_count(record, record->rows, SCOPE_PROCESS) ?
				 ":\n" :
				 ": none was sampled\n");
	put_rows(list, SCOPE_PROCESS);
	if (rest != UNKNOWN)
		buffer_printf(out, "%s%6s %s  unattributed: %sDMA, graphics, other tasks\n",
			      list->indent, "", traffic(list, rest, record_rate_of(record, rest)),
			      list->has_writes ? "" : "writes, ");
}

const char *ranking_functions_title(const struct record *summary)
{
	return formatted(
		"The functions with the most %s, estimated from %s samples",
		shortened(text_or(summary->summary.function_event, "events"), EVENT_LETTERS),
		format_count(summary->summary.function_samples));
}

static void put_functions(const struct list *list)
{
	size_t shown = 0;

	buffer_printf(list->out, "%s%s:\n", list->indent,
		      printable(ranking_functions_title(list->record)));
	FOR_EACH_ROW(function, list->record, SCOPE_FUNCTION)
		if (shown++ < FUNCTIONS_SHOWN)
			buffer_printf(list->out, "%s%6s  %s\n", list->indent,
				      format_percent(function->function_share),
				      printable(shortened(function->name, FUNCTION_LETTERS)));
	buffer_puts(list->out, "\n");
}

void ranking_write(const struct record *record, enum unit unit, size_t most, const char *indent,
		   struct buffer *out)
{
	struct list list = { record,
			     unit,
			     most,
			     indent,
			     out,
			     .has_writes = record_has_task_writes(record),
			     .has_remote = record_has_remote_reads(record) };

	FOR_EACH_ROW(process, record, SCOPE_PROCESS) {
		list.has_bytes |= process->flow.bytes[READ] != UNKNOWN;
		list.has_sockets |= process->user.socket.choice != UNKNOWN;
	}
	list.has_sockets &= record_count(record, record->rows, SCOPE_SOCKET) > 1;
	if (record_lists(record, SCOPE_FUNCTION))
		put_functions(&list);
	if (record_lists(record, SCOPE_PROCESS))
		put_processes(&list);
	if (record->type == RECORD_SUMMARY &&
	    record_count(record, record->rows, SCOPE_CGROUP) > 1) {
		buffer_printf(out, "%sThe same, by cgroup:\n", indent);
		put_rows(&list, SCOPE_CGROUP);
	}
	if (record_count(record, record->rows, SCOPE_GROUP) > 0) {
		buffer_printf(out, "%sReads and writes together, measured by resctrl:\n", indent);
		put_rows(&list, SCOPE_GROUP);
	}
}
