#include "tui/graph.h"

#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "tui/widgets.h"

enum { LABEL_COLUMNS = 7, TICK_EVERY = 20, EIGHTHS = 8, WIDE_SAMPLES_FROM = 130 };

/* Against a peak that is far off, the traffic would be a flat line. */
#define PEAK_WORTH_SHOWING 0.25

struct plot {
	struct area area;
	size_t newest; /* the age of the sample at the right edge */
	int count;     /* of places for a sample */
	int step;      /* columns for each */
	double top;    /* bytes per second */
	bool top_is_peak;
};

static const struct record *sample_at(const struct view *view, const struct plot *plot, int place)
{
	const struct moment *moment = history_at(&view->history, plot->newest + (size_t)place);

	return moment ? &moment->sample : NULL;
}

static struct pen pen_for(const struct plot *plot, int place, int row)
{
	struct pen pen = pen_at(plot->area, row);

	pen.x = pen.end - (place + 1) * plot->step;
	return pen;
}

static void choose_scale(const struct view *view, struct plot *plot)
{
	double peak = view_focus(view, &view_moment(view)->sample)->limit.peak, highest = 0;

	for (int place = 0; place < plot->count && sample_at(view, plot, place); place++)
		if (!history_at(&view->history, plot->newest + (size_t)place)
			     ->running.last_was_brief)
			highest = fmax(
				highest,
				view_focus(view, sample_at(view, plot, place))->flow.rate[TOTAL]);
	plot->top_is_peak = peak > 0 && highest <= peak && highest >= PEAK_WORTH_SHOWING * peak;
	plot->top = plot->top_is_peak ? peak : round_scale(highest, view_unit(view));
}

/* `reads` and `total` are heights in eighths, from the foot of this cell. */
static void draw_cell(struct pen pen, int step, int reads, int total, enum style lower)
{
	static const char *const blocks[EIGHTHS + 1] = {
		" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"
	};
	const struct glyphs *glyphs = screen_glyphs();
	bool mostly_reads;

	total = MIN(total, EIGHTHS);
	reads = MAX(MIN(reads, total), 0);
	mostly_reads = 2 * reads >= total;
	if (!glyphs->has_eighths)
		pen_repeat(&pen, mostly_reads ? lower : STYLE_WRITE,
			   total < EIGHTHS / 2 ? "_" :
			   mostly_reads	       ? glyphs->read :
						 glyphs->write,
			   step);
	else if (total == EIGHTHS && reads > 0 && reads < EIGHTHS)
		pen_repeat(&pen, STYLE_READ_UNDER_WRITE, blocks[reads], step);
	else
		pen_repeat(&pen, mostly_reads ? lower : STYLE_WRITE, blocks[total], step);
}

/*
 * Only a full cell in colour can show both kinds. Otherwise the top cell goes to the writes, so
 * that a low graph makes them look too large and not absent. Returns the height of the reads.
 */
static int make_room_for_writes(int reads, int total)
{
	int top_cell = (total - 1) / EIGHTHS * EIGHTHS;

	if (screen_glyphs()->has_eighths)
		return MIN(reads,
			   total % EIGHTHS == 0 || top_cell == 0 ? total - (total > 1) : top_cell);
	/* A sliver on top has no kind. */
	if (total - top_cell < EIGHTHS / 2)
		top_cell -= EIGHTHS;
	return top_cell > 0 ? MIN(reads, top_cell) : reads;
}

static void draw_column(const struct plot *plot, int place, const struct flow *flow)
{
	int height = plot->area.height * EIGHTHS, total, reads;

	if (isnan(flow->rate[TOTAL]))
		return;
	/* Even zero gets a sliver, so that only missing data leaves a gap. */
	total = (int)fmax(round(fmin(flow->rate[TOTAL] / plot->top, 1) * height), 1);
	/* Without colour, it takes half of a second cell to show a second kind. */
	if (total > EIGHTHS && has_notable_writes(flow) && !screen_glyphs()->has_eighths)
		total = MAX(total, EIGHTHS + EIGHTHS / 2);
	reads = total;
	if (flow->rate[TOTAL] > 0 && !isnan(flow->rate[READ]))
		reads = (int)round(fmin(flow->rate[READ] / flow->rate[TOTAL], 1) * total);
	if (has_notable_writes(flow))
		reads = make_room_for_writes(reads, total);
	for (int row = 0; row * EIGHTHS < total; row++)
		draw_cell(pen_for(plot, place, plot->area.height - 1 - row), plot->step,
			  reads - row * EIGHTHS, total - row * EIGHTHS,
			  isnan(flow->rate[READ]) ? STYLE_PLAIN : STYLE_READ);
}

static const char *axis_label(double value)
{
	const char *label = formatted(value >= 1000 && value < 1e6 ? "%.0f" : "%.4g", value);

	return text_columns(label) < LABEL_COLUMNS ? label : format_figure(value);
}

/* The next of 1, 2 and 5 times a power of ten. */
static double round_step(double least)
{
	double decade = pow(10, floor(log10(least))), leading = least / decade;

	return decade * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

/* The top row is labelled with the top, and others with a round rate that falls within them. */
static void draw_rate_axis(const struct view *view, const struct plot *plot)
{
	const struct glyphs *glyphs = screen_glyphs();
	int rows = plot->area.height;
	double unit = unit_bytes(view_unit(view)), row_rate = plot->top / rows;
	double step = round_step(fmax(plot->top / 5, 2.5 * row_rate) / unit) * unit;

	for (int row = 0; row <= rows; row++) {
		struct pen pen = { plot->area.x - LABEL_COLUMNS, plot->area.y + row, plot->area.x };
		double upper = row_rate * (rows - row);
		double rate = row == 0 ? plot->top : floor(upper / step + 1e-9) * step;
		bool labelled = row == 0 || row == rows ||
				(row > 1 && rate > upper - row_rate * (1 - 1e-9));

		pen_field(&pen, STYLE_FAINT, LABEL_COLUMNS - 1,
			  labelled ? axis_label(rate / unit) : "");
		pen_write(&pen, STYLE_FAINT,
			  row == rows ? glyphs->corner :
			  labelled    ? glyphs->tick :
					glyphs->axis);
	}
}

/* The median of the latest three, so that neither a gap nor a last short one sets it. */
static double usual_interval(const struct view *view)
{
	double seconds[3];

	for (size_t i = 0; i < 3; i++)
		seconds[i] = history_at(&view->history, i < view->history.count ? i : 0)
				     ->sample.interval_seconds;
	return fmax(
		fmax(fmin(seconds[0], seconds[1]), fmin(fmax(seconds[0], seconds[1]), seconds[2])),
		1e-6);
}

/* A time that people count in, of about `seconds` or more. */
static double round_time(double seconds)
{
	static const double steps[] = { 20, 30, 60, 120, 300, 600, 1200, 1800, 3600 };

	seconds *= 0.85; /* an interval that jitters must not change the step */
	for (size_t i = 0; seconds > 10 && i < COUNT_OF(steps); i++)
		if (seconds <= steps[i])
			return steps[i];
	return seconds <= 10 ? round_step(seconds) : 3600 * round_step(seconds / 3600);
}

/* A round time labels the column that is nearest to it. */
static void draw_time_axis(const struct view *view, const struct plot *plot)
{
	const struct glyphs *glyphs = screen_glyphs();
	struct pen pen = pen_at(plot->area, plot->area.height);
	double usual = usual_interval(view), step = round_time(usual * TICK_EVERY / plot->step);
	double ago = 0, last_length = 0;
	int free_to = pen.end;

	pen_repeat(&pen, STYLE_FAINT, glyphs->rule, pen_room(&pen));
	for (size_t age = 0; age < plot->newest; age++)
		ago += history_at(&view->history, age)->sample.interval_seconds;
	for (int place = 0; place < plot->count; place++) {
		const struct record *sample = sample_at(view, plot, place);
		/* Before the first sample, the axis goes on at the present pace. */
		double length = sample ? sample->interval_seconds : usual,
		       tick = round(ago / step) * step;

		pen = pen_for(plot, place, plot->area.height);
		pen.end = pen.x + plot->step;
		pen.x = plot->area.x;
		if (pen.end <= free_to && tick >= ago - fmin(last_length, step) / 2 &&
		    tick <= ago + fmin(length, step) / 2) {
			bool is_now = !view->paused && view->playback->feed == FEED_LIVE;

			pen_write_last(&pen, STYLE_FAINT, glyphs->time_tick);
			pen_write_last(&pen, STYLE_FAINT,
				       tick > 0 ? formatted(" -%s ", format_duration(tick)) :
				       is_now	? " now " :
						  " 0 ");
			free_to = pen.end;
		}
		ago += length;
		last_length = length;
	}
}

static void draw_cursor(const struct view *view, const struct plot *plot)
{
	const struct glyphs *glyphs = screen_glyphs();

	for (int row = 0; row <= plot->area.height; row++) {
		struct pen pen = pen_for(plot, (int)(view->age - plot->newest), row);

		pen_write(&pen, STYLE_STRONG,
			  row == plot->area.height ? glyphs->cursor : glyphs->axis);
	}
}

void draw_graph(const struct view *view, struct area area)
{
	struct plot plot = {
		.area = { area.x + LABEL_COLUMNS, area.y + 1, area.width - LABEL_COLUMNS,
			  area.height - 2 },
		.step = area.width >= WIDE_SAMPLES_FROM ? 2 : 1,
	};
	struct pen title = pen_at(area, 0);

	plot.count = plot.area.width / plot.step;
	plot.newest = view->age >= (size_t)plot.count ? view->age - (size_t)plot.count + 1 : 0;
	choose_scale(view, &plot);
	title.end++;
	draw_title(title, STYLE_STRONG,
		   formatted("History%s, %s/s%s", of_focus(view), unit_names[view_unit(view)],
			     plot.top_is_peak ? ", up to the peak" : ""));
	draw_rate_axis(view, &plot);
	draw_time_axis(view, &plot);
	if (view->paused)
		draw_cursor(view, &plot);
	for (int place = 0; place < plot.count && sample_at(view, &plot, place); place++)
		draw_column(&plot, place, &view_focus(view, sample_at(view, &plot, place))->flow);
}
