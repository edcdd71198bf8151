#include "cli/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <langinfo.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/report.h"
#include "output/recording.h"

static struct text_style text_style_of(const struct options *options)
{
	return (struct text_style){ .unit = options->unit,
				    .channels = options->channels,
				    .processes = options->processes,
				    .unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 };
}

static int open_record(struct stream_output *record, const char *path, struct diag *diag)
{
	int64_t dropped = recording_mend(path, diag);

	if (dropped < 0 || sink_open(&record->sink, path, O_APPEND, diag))
		return -1;
	if (dropped > 0)
		report_warning(formatted("%s ended in a cut record, whose %" PRId64
					 " bytes were removed",
					 path, dropped));
	record->writer = json_writer_new();
	return 0;
}

static int open_main(struct outputs *outputs, struct diag *diag)
{
	const struct options *options = outputs->options;
	struct stream_output *main = &outputs->streams[STREAM_MAIN];
	/* A COMMAND gets only its summary, and a service has no use for a line each second. */
	bool quiet = options->command ||
		     (options->prometheus && !options->output && !options->to_stdout);

	if (!options->output)
		sink_open_standard(&main->sink, options->command && !options->to_stdout ?
							STDERR_FILENO :
							STDOUT_FILENO);
	else if (sink_open(&main->sink, options->output, O_TRUNC, diag))
		return -1;
	if (options->format == FORMAT_DEFAULT && !quiet && !options->output && !options->to_stdout)
		outputs->dashboard = dashboard_open(options->unit, options->processes);
	if (outputs->dashboard)
		dashboard_playback(outputs->dashboard)->recording = options->record;
	else if (options->format == FORMAT_JSON)
		main->writer = json_writer_new();
	else if (options->format == FORMAT_CSV)
		main->writer = csv_writer_new();
	else if (options->format == FORMAT_TEXT || !quiet)
		main->writer = text_writer_new(text_style_of(options));
	return 0;
}

int outputs_open(struct outputs *outputs, const struct options *options, struct diag *diag)
{
	*outputs = (struct outputs){ .options = options };
	if (options->summary)
		outputs->stats = stats_new();
	if (options->record && open_record(&outputs->streams[STREAM_RECORD], options->record, diag))
		return -1;
	if (options->prometheus) {
		outputs->prometheus = prometheus_new(options->prometheus);
		if (prometheus_publish(outputs->prometheus, PROMETHEUS_RUNNING, diag))
			return -1;
	}
	/* Last, because it empties a file or takes the screen. */
	return open_main(outputs, diag);
}

static void write_streams(struct outputs *outputs, const struct sample *sample)
{
	for (struct stream_output *stream = outputs->streams; stream < outputs->streams + STREAMS;
	     stream++)
		if (stream->writer)
			stream->writer->write(stream->writer, sample, &stream->sink.pending);
}

/* `trend` and `command` may be NULL. */
static void write_summary(struct outputs *outputs, const struct sample *summary,
			  const struct trend *trend, const char *command)
{
	const struct options *options = outputs->options;

	write_streams(outputs, summary);
	if (!outputs->dashboard &&
	    (options->format == FORMAT_DEFAULT || options->format == FORMAT_TEXT) &&
	    (options->summary || outputs->streams[STREAM_MAIN].writer))
		summary_write(summary, trend, command, text_style_of(options),
			      &outputs->streams[STREAM_MAIN].sink.pending);
}

static void send_recorded_summary(struct outputs *outputs, const struct sample *summary)
{
	if (!outputs->stats) {
		write_summary(outputs, summary, NULL, NULL);
		return;
	}
	/* Ours will replace it, but cannot work out its exit status or its baseline. */
	sample_free(&outputs->recorded_summary);
	sample_copy(&outputs->recorded_summary, summary);
}

void outputs_send(struct outputs *outputs, const struct sample *sample)
{
	if (sample->is_summary) {
		send_recorded_summary(outputs, sample);
		return;
	}
	write_streams(outputs, sample);
	outputs->samples++;
	if (outputs->stats)
		stats_add(outputs->stats, sample);
	if (outputs->prometheus)
		prometheus_add(outputs->prometheus, sample);
	if (outputs->dashboard)
		dashboard_add(outputs->dashboard, sample);
}

int outputs_flush(struct outputs *outputs, struct diag *diag)
{
	/* The recording first: it must not lose a sample to a fault in the other stream. */
	if (sink_flush(&outputs->streams[STREAM_RECORD].sink, diag) ||
	    sink_flush(&outputs->streams[STREAM_MAIN].sink, diag))
		return -1;
	if (outputs->streams[STREAM_RECORD].sink.reader_left)
		return FAIL(diag, PROBLEM_FAILURE, "cannot go on recording to %s",
			    outputs->options->record);
	if (!outputs->prometheus || outputs->samples_published == outputs->samples)
		return 0;
	outputs->samples_published = outputs->samples;
	return prometheus_publish(outputs->prometheus, PROMETHEUS_RUNNING, diag);
}

bool outputs_are_blocked(const struct outputs *outputs)
{
	return outputs->streams[STREAM_MAIN].sink.pending.length > 0 ||
	       outputs->streams[STREAM_RECORD].sink.pending.length > 0;
}

bool outputs_show_warnings(const struct outputs *outputs)
{
	const struct stream_output *main = &outputs->streams[STREAM_MAIN];

	return outputs->dashboard ||
	       (main->writer && outputs->options->format <= FORMAT_TEXT && isatty(main->sink.fd));
}

bool outputs_are_done(const struct outputs *outputs)
{
	return outputs->streams[STREAM_MAIN].sink.reader_left ||
	       (outputs->options->iterations && outputs->samples >= outputs->options->iterations);
}

bool outputs_need_every_sample(const struct outputs *outputs)
{
	return outputs->stats || outputs->prometheus || outputs->streams[STREAM_RECORD].writer;
}

/* The dashboard vanishes with the last sample of -n, which nobody would then see. */
static void leave_last_sample(struct outputs *outputs)
{
	const struct sample *last = dashboard_newest(outputs->dashboard);
	struct writer *writer = text_writer_new(text_style_of(outputs->options));

	if (last)
		writer->write(writer, last, &outputs->streams[STREAM_MAIN].sink.pending);
	writer->free(writer);
}

static void close_dashboard(struct outputs *outputs)
{
	dashboard_close(outputs->dashboard);
	outputs->dashboard = NULL;
}

void outputs_conclude(struct outputs *outputs, const struct command_facts *command)
{
	const struct sample *recorded = &outputs->recorded_summary;
	struct sample summary;

	if (outputs->dashboard && outputs_are_done(outputs))
		leave_last_sample(outputs);
	close_dashboard(outputs);
	if (!outputs->stats)
		return;
	if (!stats_summarise(outputs->stats, &summary)) {
		if (recorded->is_summary)
			write_summary(outputs, recorded, NULL, NULL);
		return;
	}
	if (recorded->is_summary)
		summary_adopt(&summary, recorded);
	if (command)
		summary.run.exit_status = command->exit_status;
	if (command && command->idle_seconds > 0)
		summary_subtract_baseline(&summary, &command->idle, command->idle_seconds);

	write_summary(outputs, &summary, stats_trend(outputs->stats),
		      command ? outputs->options->command[0] : NULL);
	sample_free(&summary);
}

int outputs_close(struct outputs *outputs, bool interrupted, int result, struct diag *diag)
{
	struct diag later; /* the first failure is the one to report */

	close_dashboard(outputs);
	if (outputs->prometheus &&
	    prometheus_publish(outputs->prometheus,
			       interrupted || result ? PROMETHEUS_INTERRUPTED : PROMETHEUS_FINISHED,
			       result ? &later : diag))
		result = -1;
	for (struct stream_output *stream = outputs->streams; stream < outputs->streams + STREAMS;
	     stream++) {
		if (stream->writer)
			stream->writer->free(stream->writer);
		if (sink_close(&stream->sink, result ? &later : diag))
			result = -1;
	}
	prometheus_free(outputs->prometheus);
	stats_free(outputs->stats);
	sample_free(&outputs->recorded_summary);
	return result;
}

int outputs_print(const char *path, struct buffer *text, struct diag *diag)
{
	FILE *to = path ? fopen(path, "we") : stdout;
	bool written = to && (text->length == 0 || fwrite(text->data, text->length, 1, to) == 1) &&
		       fflush(to) == 0;
	int error = errno;

	if (path && to && fclose(to) != 0 && written) {
		written = false;
		error = errno;
	}
	buffer_free(text);
	if (written || error == EPIPE)
		return 0;
	return FAIL_ERRNO(diag, error, "cannot write to %s", path ? path : "standard output");
}
