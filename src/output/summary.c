/* The end of a run, for people. */
#include <inttypes.h>

#include "base/text.h"
#include "output/writer.h"

enum { PROCESSES_SHOWN = 15 };

static const char *const direction_names[DIRECTIONS] = { "read", "written", "total" };

void processes_write(const struct attribution *attribution, size_t most, const char *indent,
		     struct buffer *out)
{
	if (!attribution_exists(attribution))
		return;
	buffer_printf(out, "%sestimated shares of %s", indent,
		      *attribution->event ? printable(attribution->event) : "an event");
	if (attribution->lost_samples > 0)
		buffer_printf(out, ", %" PRId64 " samples lost", attribution->lost_samples);
	if (attribution->throttles > 0)
		buffer_printf(out, ", throttled %" PRId64 " times", attribution->throttles);
	buffer_puts(out, attribution->count ? ":\n" : ": none was sampled\n");
	for (size_t i = 0; i < attribution->count && i < most; i++) {
		const struct process *process = &attribution->processes[i];

		buffer_printf(out, "%s%6s %12" PRId64 "  pid %-7s %-16s %s\n", indent,
			      format_percent(process->share), process->events,
			      process->pid == UNKNOWN ? "-" : formatted("%" PRId64, process->pid),
			      *process->name ? printable(process->name) : "-",
			      *process->cgroup ? printable(process->cgroup) : "-");
	}
	if (attribution->count > most)
		buffer_printf(out, "%sand %zu more, which --json lists\n", indent,
			      attribution->count - most);
}

void warning_write(const char *text, const char *prefix, struct buffer *out)
{
	buffer_puts(out, prefix);
	buffer_puts(out, printable(text));
	buffer_puts(out, "\n");
}

static void put_flow(struct buffer *out, const char *name, int64_t bytes, double rate,
		     enum unit unit)
{
	buffer_printf(out, "  %-14s %11s %15s", name, format_bytes(bytes, unit),
		      format_rate(rate, unit));
}

static void put_part(struct buffer *out, const char *name, const struct flow *flow,
		     double utilization, enum unit unit)
{
	put_flow(out, name, flow->bytes[TOTAL], flow->rate[TOTAL], unit);
	if (!isnan(utilization))
		buffer_printf(out, "  %s of peak", format_percent(utilization));
	if (flow->quality != QUALITY_EXACT)
		buffer_printf(out, "  (%s)", quality_names[flow->quality]);
	buffer_puts(out, "\n");
}

static void put_flows(const struct sample *summary, struct text_style style, struct buffer *out)
{
	const struct run_figures *run = &summary->run;

	buffer_printf(out, "  %-14s %11s %15s\n", "", "bytes", "mean");
	for (enum direction d = READ; d <= WRITE; d++) {
		put_flow(out, direction_names[d], summary->flow.bytes[d], summary->flow.rate[d],
			 style.unit);
		buffer_puts(out, "\n");
	}
	put_part(out, "total", &summary->flow, summary->limit.utilization, style.unit);
	for (size_t s = 0; s < summary->socket_count; s++) {
		const struct socket *socket = &summary->sockets[s];

		put_part(out, formatted("socket %" PRId64, socket->id), &socket->flow,
			 socket->limit.utilization, style.unit);
		for (size_t c = 0; c < socket->channel_count && style.channels; c++)
			put_part(out,
				 formatted("  %s",
					   printable(socket_channel(summary, socket, c)->id)),
				 &socket_channel(summary, socket, c)->flow, NAN, style.unit);
	}
	if (isnan(run->baseline_seconds))
		return;
	buffer_printf(out, "\n  Net of an idle %s, measured for %s (an estimate):\n",
		      format_rate(run->baseline_rate[TOTAL], style.unit),
		      format_duration(run->baseline_seconds));
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		put_flow(out, formatted("net %s", direction_names[d]), run->net_bytes[d],
			 run->net_rate[d], style.unit);
		buffer_puts(out, "\n");
	}
}

static void put_sparkline(const struct trend *trend, bool unicode, struct buffer *out)
{
	static const char *const levels[2][8] = {
		{ "_", ".", ",", "-", "=", "+", "*", "#" },
		{ "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	double highest = 1;

	for (size_t i = 0; i < trend_count(trend); i++)
		highest = fmax(highest, trend_rate(trend, i));
	buffer_printf(out, "  %-16s", "over time");
	for (size_t i = 0; i < trend_count(trend); i++)
		buffer_puts(out,
			    isfinite(trend_rate(trend, i)) ?
				    levels[unicode][lround(trend_rate(trend, i) / highest * 7)] :
				    " ");
	buffer_puts(out, "\n");
}

static void put_figures(const struct sample *summary, enum unit unit, struct buffer *out)
{
	const struct run_figures *run = &summary->run;

	buffer_printf(out, "  %-16s%s\n  %-16s%s\n", "95th percentile",
		      format_rate(run->p95_rate, unit), "maximum",
		      format_rate(run->max_rate, unit));
	if (isnan(summary->limit.peak))
		buffer_printf(out, "  %-16sunknown; --peak sets it\n", "peak");
	else
		buffer_printf(
			out, "  %-16s%s (%s)\n  %-16s%s\n", "peak",
			format_peak(summary->limit.peak, summary->limit.assumed == FLAG_TRUE, unit),
			printable(summary->limit.source), "near the limit",
			format_duration(run->near_limit_seconds));
	if (!isnan(summary->flow.read_latency_seconds))
		buffer_printf(out, "  %-16s%s\n", "read latency",
			      format_latency(summary->flow.read_latency_seconds));
	if (!isnan(summary->flow.page_hit_ratio))
		buffer_printf(out, "  %-16s%s\n", "page hits",
			      format_percent(summary->flow.page_hit_ratio));
	if (!isnan(summary->dram_watts))
		buffer_printf(out, "  %-16s%.1f W\n", "DRAM power", summary->dram_watts);
}

void summary_write(const struct sample *summary, const struct trend *trend, const char *command,
		   struct text_style style, struct buffer *out)
{
	buffer_printf(out, "\n%s DRAM traffic over %s",
		      summary->synthetic == FLAG_TRUE ? "Synthetic" : "Measured",
		      format_duration(summary->interval_seconds));
	if (summary->run.samples != UNKNOWN)
		buffer_printf(out, ", in %" PRId64 " sample%s", summary->run.samples,
			      text_plural((size_t)summary->run.samples));
	if (command)
		buffer_printf(out, ", while %s ran", printable(command));
	if (summary->run.exit_status != UNKNOWN)
		buffer_printf(out, " (exit status %" PRId64 ")", summary->run.exit_status);
	buffer_puts(out, "\n\n");
	put_flows(summary, style, out);
	buffer_puts(out, "\n");
	put_figures(summary, style.unit, out);
	if (trend)
		put_sparkline(trend, style.unicode, out);
	buffer_puts(out, "\n");
	processes_write(&summary->attribution, PROCESSES_SHOWN, "  ", out);
	buffer_printf(
		out,
		"  The counters see the whole machine: every process, the kernel and devices.\n");
	for (size_t i = 0; i < summary->warnings.count; i++)
		warning_write(summary->warnings.names[i], "  Warning: ", out);
}
