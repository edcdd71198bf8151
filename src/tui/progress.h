/* One line at the bottom of the terminal, with a running COMMAND's time and present rate. */
#pragma once

#include "base/format.h"
#include "model/stream.h"

/* Returns NULL unless standard error is a terminal that can keep a line from scrolling. */
struct consumer *progress_open(const struct playback *playback, enum unit unit);
