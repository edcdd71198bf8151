/* A picture of the run, with a sheet for each summary. It is written at the end. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/summariser.h"
#include "base/report.h"
#include "base/text.h"
#include "output/picture/sheet.h"
#include "output/stream.h"

/* One more sheet then still leaves the file under 1 MB. */
enum { FULL_AT_BYTES = 400000, SHEET_LIMIT = 12 };

struct svg {
	struct stream stream;
	struct consumer
		painter; /* it follows a summariser of our own, which other outputs need not have */
	struct consumer *summariser;
	struct timeline timeline;
	int64_t drawn_to_us; /* 0 until a sheet has used the timeline */
	char *run_id;
	struct canvas canvas;
	char *title;
	size_t sheets, left_out;
};

static void draw_summary(struct svg *svg, const struct record *summary)
{
	struct span span = { MAX(svg->timeline.span.first_us, svg->drawn_to_us),
			     svg->timeline.span.last_us };

	/* A COMMAND's summary comes together with that of the runs before it, and may be the
	 * second. */
	if (record_ends_command(summary) && svg->drawn_to_us)
		span.first_us = MAX(span.first_us, record_start_us(summary));
	else if (summary->time_us > span.first_us)
		span.last_us = MIN(span.last_us, summary->time_us);
	svg->drawn_to_us = MAX(span.last_us, 1);
	if (svg->sheets == SHEET_LIMIT || svg->canvas.body.length > FULL_AT_BYTES) {
		svg->left_out++;
		return;
	}
	if (svg->sheets++ == 0)
		text_replace(&svg->title, sheet_title(summary));
	else
		canvas_box(&svg->canvas, 0, svg->canvas.y += MARGIN, PAGE_WIDTH, 3, COLOUR_RULE);
	sheet_draw(&svg->canvas, summary, &svg->timeline, span, svg->stream.request.unit);
}

static void paint(struct consumer *painter, const struct record *record)
{
	struct svg *svg = (struct svg *)((char *)painter - offsetof(struct svg, painter));

	if (record->type == RECORD_SUMMARY)
		draw_summary(svg, record);
	if (!record_is(record, OF_SAMPLES | OF_MARKS))
		return;
	if (svg->drawn_to_us)
		timeline_free(&svg->timeline);
	if (svg->timeline.mark_count > 0 && !text_equals(svg->run_id, record->run.id))
		timeline_mark(&svg->timeline, svg->timeline.span.last_us, NULL);
	svg->drawn_to_us = 0;
	text_replace(&svg->run_id, record->run.id);
	timeline_add(&svg->timeline, record);
}

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	struct consumer *summariser = ((struct svg *)stream)->summariser;

	(void)out;
	summariser->take(summariser, record);
}

static void finish(struct stream *stream, enum ending ending, struct buffer *out)
{
	struct svg *svg = (struct svg *)stream;
	const char *note;

	svg->summariser->finish(svg->summariser, ending);
	if (svg->sheets == 0 || ending == ENDING_FAILED) {
		report_warning(formatted("nothing was drawn in %s", stream->sink.name));
		return;
	}
	if (svg->left_out > 0) {
		note = formatted(
			"%zu later run%s would not fit in the picture; --from and --to choose others.",
			svg->left_out, text_plural(svg->left_out));
		canvas_heading(&svg->canvas, note);
		report_warning(note);
	}
	if (sink_empty(&stream->sink, &stream->problem) == 0)
		canvas_write(&svg->canvas, svg->title, out);
}

static void release(struct stream *stream)
{
	struct svg *svg = (struct svg *)stream;

	if (svg->summariser)
		svg->summariser->close(svg->summariser, NULL);
	timeline_free(&svg->timeline);
	buffer_free(&svg->canvas.body);
	free(svg->run_id);
	free(svg->title);
}

struct consumer *svg_open(const struct output_request *request, struct diag *diag)
{
	static const struct stream_format format = { write_record, sizeof(struct svg), release,
						     finish, .keeps_file = true };
	struct svg *svg = (struct svg *)stream_open(&format, request, diag);

	if (svg) {
		svg->painter.take = paint;
		svg->summariser = summariser_open(&svg->painter);
	}
	return (struct consumer *)svg;
}
