#include "tui/axes.h"

#include "base/axis.h"
#include "base/memory.h"
#include "base/text.h"

enum { TICK_EVERY = 20, CLOCK_TICK_EVERY = 13 };

static const char *axis_label(double value)
{
	const char *label = formatted(value >= 1000 && value < 1e6 ? "%.0f" : "%.4g", value);

	return text_columns(label) < AXIS_COLUMNS ? label : format_figure(value);
}

/* The top row is labelled with the top, and others with a round rate that falls within them. */
void draw_value_axis(const struct graph *graph)
{
	const struct glyphs *glyphs = screen_glyphs();
	int rows = graph->area.height;
	double unit = graph->unit, row_rate = graph->top / rows;
	double step = round_step(fmax(graph->top / 5, 2.5 * row_rate) / unit) * unit;

	for (int row = 0; row <= rows; row++) {
		struct pen pen = { graph->area.x - AXIS_COLUMNS, graph->area.y + row,
				   graph->area.x };
		double upper = row_rate * (rows - row);
		double rate = row == 0 ? graph->top : floor(upper / step + 1e-9) * step;
		bool labelled = row == 0 || row == rows ||
				(row > 1 && rate > upper - row_rate * (1 - 1e-9));

		pen_field(&pen, STYLE_FAINT, AXIS_COLUMNS - 1,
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
static void draw_times_ago(const struct view *view, const struct graph *graph)
{
	const struct glyphs *glyphs = screen_glyphs();
	struct pen pen = pen_at(graph->area, graph->area.height);
	double usual = usual_interval(view), step = round_time(usual * TICK_EVERY / graph->step);
	double ago = 0, last_length = 0;
	int free_to = pen.end;

	for (size_t age = 0; age < graph->newest; age++)
		ago += history_at(&view->history, age)->sample.interval_seconds;
	for (int place = 0; place < graph->count; place++) {
		const struct moment *moment = moment_at(view, graph, place);
		/* Before the first sample, the axis goes on at the present pace. */
		double length = moment ? moment->sample.interval_seconds : usual,
		       tick = round(ago / step) * step;

		pen = pen_for(graph, place, graph->area.height);
		pen.end = pen.x + graph->step;
		pen.x = graph->area.x;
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

static void draw_clock_times(const struct view *view, const struct graph *graph)
{
	int64_t column_us = view->zoom.column_us,
		left_us = view->zoom.right_us - column_us * graph->count;
	int64_t step_us = round_length(column_us * CLOCK_TICK_EVERY, 1);
	int free_from = graph->area.x, cursor_x = pen_for(graph, graph->cursor, 0).x;

	for (int64_t us = next_tick(left_us > 0 ? left_us : 0, step_us); us < view->zoom.right_us;
	     us = next_tick(us + 1, step_us)) {
		const char *label =
			formatted("%s %s ", screen_glyphs()->time_tick, format_tick(us, step_us));
		struct pen pen =
			pen_for(graph, graph->count - 1 - (int)((us - left_us) / column_us),
				graph->area.height);

		if (pen.x >= free_from && text_columns(label) <= pen_room(&pen) + 1 &&
		    (cursor_x < pen.x + 2 || cursor_x >= pen.x + text_columns(label) - 1)) {
			pen_write(&pen, STYLE_FAINT, label);
			free_from = pen.x - 1;
		}
	}
}

void draw_time_axis(const struct view *view, const struct graph *graph)
{
	struct pen pen = pen_at(graph->area, graph->area.height);

	pen_repeat(&pen, STYLE_FAINT, screen_glyphs()->rule, pen_room(&pen));
	if (view->zoom.column_us)
		draw_clock_times(view, graph);
	else if (view->history.count > 0)
		draw_times_ago(view, graph);
}
