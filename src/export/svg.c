/* A picture of the run, with a sheet for each summary or result. It is written at the end. */
#include <stdlib.h>

#include "base/diag.h"
#include "base/text.h"
#include "export/output.h"
#include "report/canvas.h"

/* With FULL_AT_BYTES written, the charts of one more sheet still leave the file under 1 MB. */
enum { FULL_AT_BYTES = 400000, SHEET_LIMIT = 12 };

struct svg {
	struct stream stream;
	struct canvas canvas, outcome; /* a gate's outcome goes above the sheets */
	char *title;
	size_t sheets, left_out;
};

static void draw(struct svg *svg, const struct record *record)
{
	const struct output_request *request = &svg->stream.request;
	struct page page = picture_page(&svg->canvas, request->unit);

	if (svg->sheets == SHEET_LIMIT || svg->canvas.body.length > FULL_AT_BYTES) {
		svg->left_out++;
		return;
	}
	if (svg->sheets == 0 && !svg->outcome.body.data)
		text_replace(&svg->title, report_title(record));
	if (svg->sheets++ > 0)
		canvas_box(&svg->canvas, 0, svg->canvas.y += MARGIN, PAGE_WIDTH, 3, COLOUR_RULE);
	report_record(&page, record, request->report);
}

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	struct svg *svg = (struct svg *)stream;

	(void)out;
	if (record->type == RECORD_GATE) {
		struct page page = picture_page(&svg->outcome, UNIT_AUTO);

		report_record(&page, record, stream->request.report);
		text_replace(&svg->title, report_title(record));
	} else if (record_is(record, OF_SUMMARIES | OF_SERIES)) {
		draw(svg, record);
	}
}

static void finish(struct stream *stream, enum ending ending, struct buffer *out)
{
	struct svg *svg = (struct svg *)stream;
	const char *note;

	if (!svg->outcome.body.data && (svg->sheets == 0 || ending == ENDING_FAILED)) {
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
	buffer_printf(&svg->outcome.body, "<g transform='translate(0 %.0f)'>\n%s</g>\n",
		      svg->outcome.y, text_or(svg->canvas.body.data, ""));
	svg->outcome.y += svg->canvas.y;
	if (sink_empty(&stream->sink, &stream->problem) == 0)
		canvas_write(&svg->outcome, svg->title, out);
}

static void release(struct stream *stream)
{
	struct svg *svg = (struct svg *)stream;

	buffer_free(&svg->canvas.body);
	buffer_free(&svg->outcome.body);
	free(svg->title);
}

const struct format svg_format = { write_record,
				   sizeof(struct svg),
				   release,
				   finish,
				   .keeps_file = true,
				   .shows_only_summaries = true,
				   .has_charts = true,
				   .is_conversion = true };
