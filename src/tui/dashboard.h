/* The dashboard, as the loop sees it. It never takes a sample; it only asks. */
#pragma once

#include "tui/view.h"

/* What a key asks of whoever produces the samples. */
enum request {
	REQUEST_NONE,
	REQUEST_QUIT,
	REQUEST_MORE, /* a longer interval, or a faster replay */
	REQUEST_LESS,
	REQUEST_PROCESSES,
	REQUEST_STEP, /* one more sample of a paused replay */
	REQUEST_BACK,
	REQUEST_FORWARD,
	REQUEST_FAR_BACK,
	REQUEST_FAR_FORWARD,
	REQUEST_START,
	REQUEST_END,
	REQUEST_REDRAWN, /* nothing, but the dashboard may have been paused or resumed */
};

struct dashboard;

/* Returns NULL if standard output is no terminal that can show one. */
struct dashboard *dashboard_open(enum unit unit, bool show_processes);
void dashboard_close(struct dashboard *dashboard);

/* For the producer to keep up to date. Each call schedules a redraw. */
struct playback *dashboard_playback(struct dashboard *dashboard);

void dashboard_add(struct dashboard *dashboard, const struct sample *sample);
const struct sample *dashboard_newest(const struct dashboard *dashboard); /* or NULL */
bool dashboard_is_paused(const struct dashboard *dashboard);

/* Drops the history and the running figures, as a seek must. */
void dashboard_forget(struct dashboard *dashboard);

/* Handles one key. REQUEST_NONE means that none was waiting. */
enum request dashboard_take_key(struct dashboard *dashboard);

/* After the terminal was resized, or was another program's for a while. */
void dashboard_refit(struct dashboard *dashboard);

/* Draws if there is cause. Returns the milliseconds until it wants another call, or -1. */
int dashboard_draw(struct dashboard *dashboard);
