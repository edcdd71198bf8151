/* The figures over time, for graphs. */
#pragma once

#include "base/clock.h"
#include "model/record.h"

/* The probe's two figures over time, described once for the dashboard, pictures and traces. */

/*
 * What a timeline's track holds. A probe track stores the probe's figure in place of the total
 * rate.
 */
enum track_kind { TRACK_TRAFFIC, TRACK_LATENCY, TRACK_CORE_RATE, TRACK_KINDS };

struct probe_chart {
	enum track_kind kind;
	enum gauge_id gauge, quiet;
	const char *title;
	const char *better; /* "lower" or "higher" */
	/*
	 * Whether to show the highest value beside the mean. For a rate, the highest would be the
	 * best case.
	 */
	bool shows_highest;
};

enum { PROBE_CHARTS = 2 };

extern const struct probe_chart probe_charts[PROBE_CHARTS];

/* The highest value of the samples that went into the row. */
double probe_chart_highest(const struct probe_chart *chart, const struct row *row);

/* The values at the foot and the top of a chart. */
struct chart_range {
	double bottom, top;
};

/*
 * A range for these values and the quiet one, in round numbers of `unit`. It need not begin at 0,
 * so that a change of 15% stands out.
 */
struct chart_range probe_chart_range(double lowest, double highest, double quiet, double unit);

/*
 * Returns the size of the unit on the chart's axis, and sets `name`. `rate_unit` must not be
 * UNIT_AUTO.
 */
double probe_chart_unit(const struct probe_chart *chart, enum unit rate_unit, const char **name);

/*
 * The traffic of any length of time, in a bounded number of equal slices of the clock. Samples may
 * come in any order, and no maximum is lost as the slices grow. Only the slices in which something
 * was counted are kept, so a long gap costs no detail.
 */

enum { SLICE_LIMIT = 16384, TRACK_LIMIT = 17, TIMELINE_MARK_LIMIT = 1024 };

/* One chosen sample, and the value for which it was chosen. A zeroed pick means no sample. */
struct pick {
	double value;
	int64_t middle_us;
	int64_t position; /* in a replay, where several samples may share a time */
};

/* The traffic in one slice of time. A zeroed slice is a gap. */
struct slice {
	int64_t number; /* counted from the epoch */
	double seconds; /* the time that was counted */
	double bytes[DIRECTIONS];
	struct pick busiest; /* the sample with the highest total rate */
	/* The sample with the highest utilization, if any was near the limit or had contention. */
	struct pick fullest;
	struct span near; /* valid with `fullest`: from the first to the last of that time */
	enum quality quality;
};

/* The history of one row that can have a limit. */
struct track {
	enum track_kind kind;
	enum scope scope;
	int64_t number;
	uint64_t host;	      /* a hash of the host name, so that two hosts are never added up */
	struct slice *slices; /* in the order of time */
	size_t count;
};

struct timeline_mark {
	int64_t time_us;
	char *name; /* NULL where a phase ends and none begins */
};

/* A zeroed timeline is empty. */
struct timeline {
	struct span span;
	int64_t slice_us;
	struct track tracks[TRACK_KINDS * TRACK_LIMIT]; /* the limit is for each kind */
	size_t track_count;
	struct timeline_mark *marks; /* in the order in which they came */
	size_t mark_count;
	bool has_lost_marks;
	bool has_overlap; /* some samples share a time, and are blended */
	double usual_seconds;
};

/* Takes samples and marks, and ignores the rest. A sample may bring a timeline of its own. */
void timeline_add(struct timeline *timeline, const struct record *record);
void timeline_mark(struct timeline *timeline, int64_t time_us, const char *name);
void timeline_copy(struct timeline *copy, const struct timeline *timeline);
void timeline_free(struct timeline *timeline); /* leaves it empty */

/* Lengthens the slices until no track has more than `most_slices`, which must be at least 2. */
void timeline_coarsen(struct timeline *timeline, size_t most_slices);

/* The row's track of this kind, or NULL. */
const struct track *timeline_track(const struct timeline *timeline, const struct record *record,
				   const struct row *row, enum track_kind kind);

/* The kind of track in which to look for the "highest" sample; see row_highest(). */
static inline enum track_kind main_track_kind(const struct record *record)
{
	return record_is_probe_only(record) ? TRACK_LATENCY : TRACK_TRAFFIC;
}

/* The sum of the slices that overlap the span. */
struct slice timeline_sum(const struct timeline *timeline, const struct track *track,
			  struct span span);

/*
 * A column width, in microseconds, with which `columns` columns cover the span. It is a multiple of
 * `unit_us`, and the columns are aligned to the epoch.
 */
int64_t timeline_fit(struct span span, int columns, int64_t unit_us);

/*
 * Searches forwards (if `is_later`) or backwards from `time_us` for a slice that has a busiest
 * sample. Returns the start of that slice, or -1.
 */
int64_t timeline_next_counted(const struct timeline *timeline, const struct track *track,
			      int64_t time_us, bool is_later);

/*
 * Searches forwards (if `is_later`) or backwards for the next period near the limit, skipping the
 * period that contains `time_us`. Returns its sample with the highest utilization.
 */
struct pick timeline_next_near(const struct timeline *timeline, const struct track *track,
			       int64_t time_us, bool is_later);

/* The position of a sample shortly before this time, or 0. */
int64_t timeline_position_before(const struct timeline *timeline, const struct track *track,
				 int64_t time_us);

/* The flow's rates are means over the time that was counted. */
struct flow slice_flow(const struct slice *slice);

/*
 * Whether more of `span` went uncounted than clock jitter explains. `slice` is the sum of that
 * span.
 */
bool slice_has_gap(const struct slice *slice, const struct timeline *timeline, struct span span);
