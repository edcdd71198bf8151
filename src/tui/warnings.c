#include "tui/warnings.h"

#include "base/names.h"
#include "base/text.h"
#include "tui/widgets.h"

struct name_list warning_lines(const struct view *view, int width)
{
	const struct moment *moment = view_moment(view);
	struct name_list lines = { 0 };

	if (view->outputs->failure)
		wrap_text(&lines, "! ",
			  formatted("An output is not being written: %s", view->outputs->failure),
			  width);
	if (view->zoom.column_us && view_timeline(view)->has_overlap)
		wrap_text(&lines, "! ", "Some samples share a time, and their columns blend them.",
			  width);
	if (view->playback->survey_problem)
		wrap_text(&lines, "! ",
			  formatted("The rest cannot be read: %s", view->playback->survey_problem),
			  width);
	for (size_t i = 0; moment && i < moment->sample.warnings.count; i++)
		wrap_text(&lines, "! ", moment->sample.warnings.names[i], width);
	return lines;
}

void draw_warnings(const struct view *view, struct area area)
{
	struct name_list lines = warning_lines(view, area.width);

	for (int row = 0; row < area.height && (size_t)row < lines.count; row++) {
		struct pen pen = pen_at(area, row);

		if (row == area.height - 1 && (size_t)area.height < lines.count)
			pen_write_last(&pen, STYLE_FAINT, " (? for more)");
		pen_write(&pen, STYLE_NOTABLE, lines.names[row]);
	}
	name_list_free(&lines);
}
