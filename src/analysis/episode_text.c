#include "analysis/episode_text.h"

#include <string.h>

#include "analysis/blame.h"
#include "base/format.h"
#include "base/text.h"
#include "base/typed_time.h"

enum { DATE_LENGTH = 10 };

const char *summary_time_text(const struct record *summary, int64_t time_us)
{
	const char *last = format_local_time(summary->time_us, true, false);
	bool is_one_day = strncmp(format_local_time(record_start_us(summary), true, false), last,
				  DATE_LENGTH) == 0 &&
			  strncmp(format_local_time(time_us, true, false), last, DATE_LENGTH) == 0;
	struct buffer exact = { 0 };

	if (local_time_is_ambiguous(time_us)) {
		buffer_put_time(&exact, time_us);
		last = formatted("%s", exact.data);
		buffer_free(&exact);
		return last;
	}
	return format_local_time(time_us, !is_one_day, summary->interval_seconds < 10);
}

const char *summary_episode_text(const struct record *summary, const struct row *episode)
{
	const char *culprit = culprit_text(&episode->episode.culprit);
	const char *text =
		formatted("%s for %s", summary_time_text(summary, episode->episode.start_us),
			  format_duration(episode->episode.seconds));

	text = formatted("%s, %s up to %s", text,
			 episode->episode.node != UNKNOWN ?
				 formatted("node %s", format_count(episode->episode.node)) :
			 episode->episode.socket == UNKNOWN ?
				 "the machine" :
				 formatted("socket %s", format_count(episode->episode.socket)),
			 format_percent(episode->limit.utilization));
	return culprit ? formatted("%s: %s", text, culprit) : text;
}
