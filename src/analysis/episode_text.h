/* A summary's times and episodes in words, for its verdict and for every output. */
#pragma once

#include "model/record.h"

/* A local time within the summary, with the date if that spans several days. */
const char *summary_time_text(const struct record *summary, int64_t time_us);

/* When an episode was, where, and who caused it. */
const char *summary_episode_text(const struct record *summary, const struct row *episode);
