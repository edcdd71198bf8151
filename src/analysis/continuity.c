#include "analysis/continuity.h"

#include "base/text.h"

/* Recorded times are rounded, and the wall clock is slewed. */
#define SLACK_SECONDS 1e-3
#define SLACK_SHARE 1e-3

static double slack_of(double seconds)
{
	return SLACK_SECONDS + SLACK_SHARE * seconds;
}

static bool same_layout(const struct record *last, const struct record *next)
{
	size_t count = record_layout_size(last);

	if (count != record_layout_size(next))
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct row *a = &last->rows[i], *b = &next->rows[i];

		if (a->scope != b->scope || a->number != b->number ||
		    (a->scope == SCOPE_CHANNEL && a->channel.node != b->channel.node) ||
		    !text_equals(a->name, b->name))
			return false;
	}
	return true;
}

static bool same_kind(const struct record *last, const struct record *next)
{
	const struct run *a = &last->run, *b = &next->run;
	const char *event = last->attribution.event, *next_event = next->attribution.event;

	/* Without a calibration, the probe's quiet figures hold only for their own run. */
	if (record_is_probe_only(next) && next->probe_calibrated != FLAG_TRUE &&
	    !text_equals(a->id, b->id))
		return false;
	return text_equals(a->host, b->host) && text_equals(a->source, b->source) &&
	       (a->synthetic == FLAG_TRUE) == (b->synthetic == FLAG_TRUE) &&
	       (!event || !next_event || text_equals(event, next_event)) && same_layout(last, next);
}

/* Within a run this uses the elapsed time, which steps of the wall clock do not affect. */
static double later_by(const struct record *last, const struct record *next)
{
	double seconds = next->elapsed_seconds - last->elapsed_seconds;

	return text_equals(last->run.id, next->run.id) && !isnan(seconds) ?
		       seconds :
		       (double)(next->time_us - last->time_us) / 1e6;
}

enum continuity continuity_of(const struct record *last, const struct record *next)
{
	double length = next->interval_seconds;

	if (!last->rows || !same_kind(last, next) ||
	    length - later_by(last, next) > fmin(slack_of(length), length / 2))
		return STARTS_ANEW;
	return text_equals(last->run.id, next->run.id) ? SAME_RUN : NEXT_RUN;
}

double continuity_lost_seconds(const struct record *last, const struct record *next)
{
	double length = next->interval_seconds, lost = later_by(last, next) - length;

	return text_equals(last->run.id, next->run.id) && lost > slack_of(length) ? lost : 0;
}

bool continuity_has_gap(const struct record *last, const struct record *next)
{
	return !text_equals(last->run.id, next->run.id) || continuity_lost_seconds(last, next) > 0;
}

bool continuity_is_unbroken(const struct record *last, const struct record *next)
{
	return continuity_of(last, next) == SAME_RUN && !continuity_has_gap(last, next);
}

bool continuity_ends_interval(const struct record *last, const struct record *next)
{
	if (next->type != RECORD_SAMPLE)
		return next->type != RECORD_UNKNOWN;
	return next->repeated != last->repeated || !continuity_is_unbroken(last, next);
}

bool continuity_ends_summary(const struct record *last, const struct record *next)
{
	enum continuity continuity = continuity_of(last, next);

	return continuity == STARTS_ANEW ||
	       (continuity == NEXT_RUN &&
		(last->during_command == FLAG_TRUE || next->during_command == FLAG_TRUE));
}

/* Half of the slack is left for the jitter between this stretch and the one before it. */
bool continuity_agrees(double clock_seconds, double counted_seconds)
{
	return !(fabs(clock_seconds - counted_seconds) > slack_of(counted_seconds) / 2);
}

void continuity_remember(struct record *last, const struct record *sample)
{
	struct record before = *last;

	record_copy_layout(last, sample);
	record_set_timeline(last, NULL);
	if (!last->attribution.event)
		last->attribution.event = record_keep(last, before.attribution.event);
	record_free(&before);
}
