/* The parts of the dashboard that need no terminal. */
#include <stdlib.h>

#include "records.h"
#include "tui/history.h"
#include "tui/keys.h"
#include "tui/layout.h"
#include "tui/zoom.h"
#include "unit.h"

static bool overlap(struct area a, struct area b)
{
	return a.height > 0 && b.height > 0 && a.x < b.x + b.width && b.x < a.x + a.width &&
	       a.y < b.y + b.height && b.y < a.y + a.height;
}

static const char *fault_in_probe_screen(const struct area *areas, int rows,
					 struct contents contents)
{
	if (!areas[PANEL_STATUS].height || areas[PANEL_PROBE].height < 2 ||
	    (contents.warning_lines && !areas[PANEL_WARNINGS].height))
		return "the probe's answer, or the reason for having no bandwidth, is not shown";
	if (areas[PANEL_TOTAL].height || areas[PANEL_FIGURES].height || areas[PANEL_SOCKETS].height)
		return "there is a panel for bandwidth";
	if (rows >= 24 && !contents.list && !contents.opened &&
	    (areas[PANEL_GRAPH].height < 5 || areas[PANEL_SECOND_GRAPH].height < 5))
		return "a full-size terminal lacks one of the probe's graphs";
	return NULL;
}

static const char *fault_in(int columns, int rows, struct contents contents)
{
	struct layout layout = layout_compute(columns, rows, contents);
	const struct area *areas = layout.areas;

	for (enum panel panel = 0; panel < PANEL_COUNT; panel++) {
		struct area area = areas[panel];

		if (area.height < 0 ||
		    (area.height > 0 &&
		     (area.x < 0 || area.y < 0 || area.width < 38 ||
		      area.x + area.width > columns || area.y + area.height > rows)))
			return "a panel is off the screen, or too narrow";
		for (enum panel other = 0; other < panel; other++)
			if (overlap(area, areas[other]))
				return "panels overlap";
	}
	if (contents.list && !contents.opened &&
	    areas[PANEL_LIST].height - LIST_FRAME_ROWS < (rows >= 40 ? 18 :
							  rows >= 24 ? 7 :
								       0))
		return "the list lacks its 7 rows on a screen of 24, or its 18 on one of 40";
	if (contents.opened && rows >= 24 &&
	    (areas[PANEL_GRAPH].height < 5 || !areas[PANEL_OPENED].height ||
	     contents.list != (areas[PANEL_LIST].height > LIST_FRAME_ROWS)))
		return "an opened row lacks its history, its figures or its processes";
	if (contents.probe_only)
		return fault_in_probe_screen(areas, rows, contents);
	if (!layout.fits || !areas[PANEL_TOTAL].height || !areas[PANEL_FIGURES].height ||
	    !areas[PANEL_STATUS].height || !areas[PANEL_KEYS].height ||
	    (contents.warning_lines && !areas[PANEL_WARNINGS].height))
		return "the answer is not shown";
	if ((areas[PANEL_GRAPH].height && areas[PANEL_GRAPH].height < 4) ||
	    areas[PANEL_SOCKETS].height == 1 ||
	    (areas[PANEL_LIST].height && areas[PANEL_LIST].height < 3))
		return "a panel has room for its title alone";
	if (rows >= 24 && !areas[PANEL_GRAPH].height && !(contents.wants_channels && contents.list))
		return "a full-size terminal lacks the graph";
	if (rows >= 24 && !areas[PANEL_SOCKETS].height && !contents.opened &&
	    layout_socket_rows(contents, 1) > 1)
		return "a full-size terminal lacks the sockets";
	if (areas[PANEL_SOCKETS].height && areas[PANEL_SOCKETS].width / layout.socket_columns < 37)
		return "a socket's block is too narrow";
	return NULL;
}

TEST(the_layout_is_sound_at_every_size)
{
	static const int shapes[][2] = { { 1, 1 }, { 1, 2 }, { 1, 13 }, { 2, 7 },
					 { 3, 5 }, { 8, 1 }, { 8, 13 } };

	for (int columns = LEAST_COLUMNS; columns <= 300; columns++) {
		for (int rows = LEAST_ROWS; rows <= 100; rows++) {
			for (size_t i = 0; i < 32 * COUNT_OF(shapes); i++) {
				struct contents contents = { .sockets = shapes[i / 32][0],
							     .socket_rows = shapes[i / 32][1],
							     .wants_channels = i & 1,
							     .list = i & 2,
							     .list_rows = 100,
							     .victims = rows % 2,
							     .warning_lines = i & 4 ? 9 : 0,
							     .probe_only = i & 8,
							     .opened = i & 16,
							     .probe = columns % 2,
							     .gauges = columns % 3 };

				if (fault_in(columns, rows, contents))
					fail_msg("%dx%d, case %zu: %s", columns, rows, i,
						 fault_in(columns, rows, contents));
			}
		}
	}
}

static int graph_rows_beside(int list_rows)
{
	const struct contents contents = { 2, 1, .list = true, .list_rows = list_rows };
	struct layout layout = layout_compute(100, 40, contents);

	assert_true(layout.areas[PANEL_LIST].height - LIST_FRAME_ROWS >= MIN(list_rows, 18));
	return layout.areas[PANEL_GRAPH].height;
}

TEST(the_graph_gets_the_rows_that_the_list_has_not_needed)
{
	assert_int_equal(graph_rows_beside(3), graph_rows_beside(100) + 14);
	assert_int_equal(graph_rows_beside(4), graph_rows_beside(7));
}

TEST(a_large_terminal_shows_eight_sockets_whole_and_a_tiny_one_nothing)
{
	const struct contents contents = { .sockets = 8, .socket_rows = 13, .gauges = true };
	struct layout layout = layout_compute(300, 100, contents);

	assert_int_equal(layout.areas[PANEL_SOCKETS].height,
			 1 + layout_socket_rows(contents, layout.socket_columns));
	assert_false(layout_compute(39, 10, contents).fits);
	assert_false(layout_compute(40, 9, contents).fits);
}

TEST(history_gives_up_old_processes_before_old_samples)
{
	struct history *history = memory_zeroed(1, sizeof *history);
	struct record sample;

	record_init(&sample, RECORD_SAMPLE);
	for (int i = 0; i < 200; i++)
		record_add_row(&sample, SCOPE_PROCESS, MACHINE)->number = i + 1;
	for (sample.time_us = 1; sample.time_us <= HISTORY_LIMIT + 10; sample.time_us++)
		history_push(history, snapshot_new(&sample, (struct row_totals){ 0 }));
	assert_true(history->bytes <= (size_t)16 << 20);
	assert_int_equal(history_at(history, 0)->sample.row_count, 201);
	/* A graph of one process's history needs the busiest processes of many samples. */
	assert_true(history_at(history, 149)->sample.row_count > 40);
	assert_int_equal(history_at(history, HISTORY_LIMIT - 1)->sample.time_us, 11);
	assert_true(history_at(history, HISTORY_LIMIT - 1)->lost_processes);
	assert_null(history_at(history, HISTORY_LIMIT));
	history_clear(history);
	assert_int_equal(history->bytes, 0);
	record_free(&sample);
	free(history);
}

static void add_to_timeline(struct view *view, int second, double gigabytes)
{
	struct record *sample = sample_at(second, gigabytes, 0, 0, 0);

	sample->position = second;
	timeline_add(&view->own_timeline, sample);
}

TEST(a_search_goes_on_when_the_rest_is_read_during_its_first_jump)
{
	struct playback playback = { .feed = FEED_FILE, .unread = 1 };
	struct view *view = memory_zeroed(1, sizeof *view);

	view->playback = &playback;
	list_start(&view->list, SCOPE_PROCESS);
	history_push(&view->history, snapshot_new(sample_at(1, 1, 0, 0, 0), row_totals_start()));
	add_to_timeline(view, 1, 1);
	add_to_timeline(view, 2, 5);
	assert_int_equal(keys_handle(view, 'x').position, 2);
	assert_contains(view->answer, "Still looking");
	assert_false(zoom_has_news(view));

	add_to_timeline(view, 3, 90);
	playback = (struct playback){ .feed = FEED_FILE, .is_seeking = true, .unread = 0 };
	assert_false(zoom_has_news(view));
	playback.is_seeking = false;
	assert_true(zoom_has_news(view));
	assert_int_equal(zoom_pursue(view).position, 3);
	assert_null(view->answer);
	assert_false(zoom_has_news(view));

	view_free(view);
	free(view);
}
