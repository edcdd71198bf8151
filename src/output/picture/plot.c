#include "output/picture/plot.h"

#include "base/axis.h"
#include "base/text.h"

/* If the scale reached a peak that is far above the traffic, the traffic would be a flat line. */
#define PEAK_WORTH_SHOWING 0.1

void plot_fit_rates(struct plot *plot, double highest, double peak, enum unit unit)
{
	plot->axis_unit = unit_bytes(unit);
	plot->top = highest <= peak && highest >= PEAK_WORTH_SHOWING * peak && peak >= 1 ?
			    peak :
			    round_scale(highest < 1 ? 0 : highest, plot->axis_unit);
}

double plot_y(const struct plot *plot, double value)
{
	return plot->y + plot->height * (1 - fmin(value / plot->top, 1));
}

void plot_draw_level(const struct plot *plot, double value, const char *colour, bool is_dashed)
{
	canvas_line(plot->canvas, formatted("M%d %.1fh%d", LEFT, plot_y(plot, value), WIDTH),
		    colour, is_dashed);
}

void plot_draw_scale(const struct plot *plot)
{
	double unit = plot->axis_unit, step = round_step(plot->top / unit * 30 / plot->height);

	for (int i = 0; i * step * unit <= plot->top; i++) {
		plot_draw_level(plot, i * step * unit, COLOUR_RULE, false);
		canvas_text(plot->canvas, LEFT - 6, plot_y(plot, i * step * unit) + 4,
			    FAINT SMALL TO_THE_LEFT, formatted("%g", i * step));
	}
}

void plot_draw_peak(const struct plot *plot, const struct limit *limit, enum unit unit,
		    const char *remark)
{
	const char *text =
		isnan(limit->peak) ?
			"the peak is unknown" :
			formatted("%s, %s",
				  limit->peak > plot->top ? "the peak is off this scale" : "peak",
				  format_peak(limit->peak, limit->assumed == FLAG_TRUE, unit));

	if (limit->peak <= plot->top)
		plot_draw_level(plot, limit->peak, COLOUR_TEXT, false);
	canvas_text(plot->canvas, LEFT + WIDTH, plot->canvas->y - 4, FAINT TO_THE_LEFT,
		    formatted("%s%s", text, remark));
}
