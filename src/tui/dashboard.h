/* The dashboard, as a consumer. It never measures; it only sends requests to the source. */
#pragma once

#include "export/output.h"
#include "tui/view.h"

/*
 * Returns NULL unless standard output is a terminal that can show one, and we are in its
 * foreground. The playback and the status must outlive it.
 */
struct consumer *dashboard_open(const struct output_request *request,
				const struct playback *playback,
				const struct output_status *outputs);

/* Whether dashboard_open() would succeed. */
bool dashboard_is_possible(void);
