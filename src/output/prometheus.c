#include "output/prometheus.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/format.h"
#include "base/memory.h"
#include "base/text.h"
#include "output/sink.h"

struct channel_total {
	int64_t socket;
	char id[sizeof((struct channel *)0)->id];
	int64_t bytes[DIRECTIONS];
	double uncounted_seconds;
	double scaled_seconds;
};

struct prometheus {
	const char *path;
	struct sample last;
	bool has_sample;
	struct channel_total *totals; /* one for each channel of `last` */
};

struct prometheus *prometheus_new(const char *path)
{
	struct prometheus *prometheus = memory_zeroed(1, sizeof *prometheus);

	prometheus->path = path;
	sample_init(&prometheus->last);
	return prometheus;
}

void prometheus_free(struct prometheus *prometheus)
{
	if (!prometheus)
		return;
	sample_free(&prometheus->last);
	free(prometheus->totals);
	free(prometheus);
}

static void add_channel(struct channel_total *total, int64_t socket, const struct channel *channel,
			double seconds)
{
	const struct flow *flow = &channel->flow;
	bool split = flow->bytes[READ] != UNKNOWN || flow->bytes[WRITE] != UNKNOWN;

	/* A new channel, as when joined recordings change machine, starts as any new series does.
	 */
	if (total->socket != socket || strcmp(total->id, channel->id) != 0) {
		*total = (struct channel_total){ socket, .bytes = { UNKNOWN, UNKNOWN, UNKNOWN } };
		TEXT_SET(total->id, channel->id);
	}
	/* A total beside its parts would make sum() count twice. */
	for (enum direction d = split ? READ : TOTAL; d <= (split ? WRITE : TOTAL); d++)
		total->bytes[d] = count_add(total->bytes[d], flow->bytes[d]);
	if (flow->quality == QUALITY_SCALED)
		total->scaled_seconds += seconds;
	else if (flow->quality != QUALITY_EXACT && channel->populated != FLAG_FALSE)
		total->uncounted_seconds += seconds;
}

void prometheus_add(struct prometheus *prometheus, const struct sample *sample)
{
	if (sample->channel_count != prometheus->last.channel_count) {
		free(prometheus->totals);
		prometheus->totals =
			memory_zeroed(sample->channel_count, sizeof *prometheus->totals);
	}
	for (size_t s = 0; s < sample->socket_count; s++) {
		const struct socket *socket = &sample->sockets[s];

		for (size_t c = 0; c < socket->channel_count; c++)
			add_channel(&prometheus->totals[socket->first_channel + c], socket->id,
				    socket_channel(sample, socket, c), sample->interval_seconds);
	}
	sample_free(&prometheus->last);
	sample_copy(&prometheus->last, sample);
	prometheus->has_sample = true;
}

/* HELP and TYPE go out with a metric's first series, so that an unknown one leaves no trace. */
struct metric {
	const char *name;
	const char *help;
	bool begun;
};

/* `labels` is names and values in turn, up to a NULL. */
static void put_series(struct buffer *out, struct metric *metric, const char *const *labels,
		       const char *value)
{
	if (!metric->begun)
		buffer_printf(out, "# HELP imctop_%s %s\n# TYPE imctop_%s %s\n", metric->name,
			      metric->help, metric->name,
			      strstr(metric->name, "_total") ? "counter" : "gauge");
	metric->begun = true;
	buffer_printf(out, "imctop_%s", metric->name);
	for (size_t i = 0; labels[i]; i += 2) {
		buffer_printf(out, "%s%s=\"", i ? "," : "{", labels[i]);
		for (const char *text = printable(labels[i + 1]); *text; text++)
			buffer_printf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "",
				      *text);
		buffer_puts(out, labels[i + 2] ? "\"" : "\"}");
	}
	buffer_printf(out, " %s\n", value);
}

static void put_number(struct buffer *out, struct metric *metric, const char *const *labels,
		       double value)
{
	struct buffer text = { 0 };

	if (!isfinite(value))
		return;
	buffer_put_number(&text, value);
	put_series(out, metric, labels, text.data);
	buffer_free(&text);
}

#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define NO_LABELS ((const char *const[]){ NULL })
#define NUMBER(id) formatted("%" PRId64, id)

static void put_counters(const struct prometheus *prometheus, struct buffer *out)
{
	static const char *const directions[DIRECTIONS] = { "read", "write", "total" };
	struct metric bytes = { "bytes_total", "Bytes moved to and from DRAM.", false };
	struct metric uncounted = {
		"uncounted_seconds_total",
		"Time in intervals in which some or all traffic went uncounted.", false
	};
	struct metric scaled = {
		"scaled_seconds_total",
		"Time in intervals whose bytes were extrapolated from shared counters.", false
	};
	const struct channel_total *total,
		*end = prometheus->totals + prometheus->last.channel_count;

	for (total = prometheus->totals; total < end; total++)
		for (enum direction d = 0; d < DIRECTIONS; d++)
			if (total->bytes[d] != UNKNOWN)
				put_series(out, &bytes,
					   LABELS("socket", NUMBER(total->socket), "channel",
						  total->id, "direction", directions[d]),
					   NUMBER(total->bytes[d]));
	for (total = prometheus->totals; total < end; total++)
		put_number(out, &uncounted,
			   LABELS("socket", NUMBER(total->socket), "channel", total->id),
			   total->uncounted_seconds);
	for (total = prometheus->totals; total < end; total++)
		put_number(out, &scaled,
			   LABELS("socket", NUMBER(total->socket), "channel", total->id),
			   total->scaled_seconds);
}

static void put_gauges(const struct sample *sample, struct buffer *out)
{
	struct metric peak = { "peak_bytes_per_second", "The machine's peak bandwidth.", false };
	struct metric socket_peak = { "socket_peak_bytes_per_second", "A socket's peak bandwidth.",
				      false };
	struct metric assumed = {
		"peak_assumed",
		"1 if the channels or the speed behind the peak had to be inferred.", false
	};
	struct metric warning = { "warning", "A reason to doubt the figures.", false };
	struct metric watts = { "dram_watts", "DRAM power in the last interval.", false };
	struct metric latency = { "read_latency_seconds",
				  "Mean wait of a read in the controller in the last interval.",
				  false };
	struct metric hits = { "page_hit_ratio",
			       "Share of accesses that found their row open in the last interval.",
			       false };
	const struct socket *socket, *end = sample->sockets + sample->socket_count;

	put_number(out, &peak, LABELS("source", sample->limit.source), sample->limit.peak);
	if (sample->limit.assumed != FLAG_UNKNOWN)
		put_number(out, &assumed, NO_LABELS, sample->limit.assumed == FLAG_TRUE);
	for (size_t i = 0; i < sample->warnings.count; i++)
		put_number(out, &warning, LABELS("text", sample->warnings.names[i]), 1);
	for (socket = sample->sockets; socket < end; socket++)
		put_number(out, &socket_peak,
			   LABELS("socket", NUMBER(socket->id), "source", socket->limit.source),
			   socket->limit.peak);
	for (socket = sample->sockets; socket < end; socket++)
		put_number(out, &watts, LABELS("socket", NUMBER(socket->id)), socket->dram_watts);
	for (socket = sample->sockets; socket < end; socket++)
		put_number(out, &latency, LABELS("socket", NUMBER(socket->id)),
			   socket->flow.read_latency_seconds);
	for (socket = sample->sockets; socket < end; socket++)
		put_number(out, &hits, LABELS("socket", NUMBER(socket->id)),
			   socket->flow.page_hit_ratio);
}

static void put_metrics(const struct prometheus *prometheus, enum prometheus_state state,
			struct buffer *out)
{
	const struct sample *sample = &prometheus->last;
	struct metric running = { "running", "1 while imctop is updating this file.", false };
	struct metric info = { "info", "What is being measured, and how.", false };
	struct metric time = { "last_sample_timestamp_seconds", "When the last interval ended.",
			       false };
	struct metric interval = { "interval_seconds", "The length of the last interval.", false };

	put_number(out, &running, NO_LABELS, state == PROMETHEUS_RUNNING);
	if (!prometheus->has_sample)
		return;
	put_number(out, &info,
		   LABELS("platform", sample->platform, "source", sample->source, "synthetic",
			  sample->synthetic == FLAG_TRUE ? "true" : "false"),
		   1);
	put_number(out, &time, NO_LABELS, (double)sample->time_us / 1e6);
	put_number(out, &interval, NO_LABELS, sample->interval_seconds);
	if (state == PROMETHEUS_INTERRUPTED || sample->channel_count == 0)
		return;
	put_counters(prometheus, out);
	put_gauges(sample, out);
}

int prometheus_publish(struct prometheus *prometheus, enum prometheus_state state,
		       struct diag *diag)
{
	struct sink file = { .name = prometheus->path, .owns_fd = true };
	char *draft = formatted("%s.XXXXXX", prometheus->path);
	struct stat status;
	int result;

	/* Renaming would replace a device or a link, not write through it. */
	if (lstat(prometheus->path, &status) == 0 && !S_ISREG(status.st_mode))
		return FAIL(diag, PROBLEM_FAILURE,
			    "%s is not a regular file. Give --prometheus a name such as "
			    "/var/lib/prometheus/node-exporter/imctop.prom",
			    prometheus->path);
	/* node_exporter reads only names that end in .prom, so it never sees the draft. */
	file.fd = mkostemp(draft, O_CLOEXEC);
	if (file.fd < 0)
		return FAIL_ERRNO(diag, errno, "cannot create a file beside %s", prometheus->path);
	put_metrics(prometheus, state, &file.pending);
	result = fchmod(file.fd, 0644) < 0 ?
			 FAIL_ERRNO(diag, errno, "cannot make %s readable", draft) :
			 sink_flush(&file, diag);
	if (sink_close(&file, diag))
		result = -1;
	if (result == 0 && rename(draft, prometheus->path) < 0)
		result = FAIL_ERRNO(diag, errno, "cannot replace %s", prometheus->path);
	if (result)
		unlink(draft);
	return result;
}
