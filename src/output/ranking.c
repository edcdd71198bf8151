#include "output/ranking.h"

#include <inttypes.h>

#include "base/format.h"
#include "base/text.h"

void ranking_write(const struct record *record, size_t most, const char *indent, struct buffer *out)
{
	const struct attribution *attribution = &record->attribution;
	size_t count = record_count(record, record->rows, SCOPE_PROCESS), shown = 0;

	if (!record_ranks_processes(record))
		return;
	buffer_printf(out, "%sestimated shares of %s", indent,
		      printable(text_or(attribution->event, "an event")));
	if (attribution->lost_samples > 0)
		buffer_printf(out, ", %" PRId64 " samples lost", attribution->lost_samples);
	if (attribution->throttles > 0)
		buffer_printf(out, ", throttled %" PRId64 " times", attribution->throttles);
	buffer_puts(out, count ? ":\n" : ": none was sampled\n");
	FOR_EACH_ROW(process, record, SCOPE_PROCESS)
		if (shown++ < most)
			buffer_printf(out, "%s%6s %12s  pid %-7s %-16s %s\n", indent,
				      format_percent(process->share), format_count(process->events),
				      format_count(process->number),
				      printable(text_or(process->name, "-")),
				      printable(text_or(process->cgroup, "-")));
	if (count > most)
		buffer_printf(out, "%sand %zu more, which --json lists\n", indent, count - most);
}
