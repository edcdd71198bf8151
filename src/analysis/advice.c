#include "analysis/advice.h"

#include "analysis/blame.h"
#include "analysis/episodes.h"
#include "base/text.h"
#include "model/contention.h"
#include "model/limit.h"

#define OTHER_CAUSES "the shared cache or a sibling thread can be the cause"

/* Such as "memory" or "node 1's memory", as temporary text. */
static const char *memory_of(const struct record *record, const struct row *row)
{
	return row == record->rows ? "memory" : formatted("%s's memory", row_label(row));
}

const char *quiet_in_words(const struct record *record)
{
	return record->probe_calibrated == FLAG_TRUE ? "when quiet" : "at its best in this run";
}

/* Each node has its own quiet latency, so the highest latency need not be the worst. */
static double worst_latency_rise(const struct record *sum)
{
	double worst = NAN;

	for (size_t i = 0, count = record_layout_size(sum); i < count; i++) {
		struct row row = sum->rows[i];

		row.gauges[GAUGE_PROBE_LATENCY] = row_worst_latency(&row);
		if (record_count(sum, &sum->rows[i], SCOPE_NODE) == 0 && row.scope != SCOPE_MACHINE)
			worst = fmax(worst, row_latency_rise(&row));
	}
	return worst;
}

struct verdict contention_verdict(const struct record *sum)
{
	const struct row *row = record_most_slowed(sum);
	const char *calm =
		formatted("On average, memory was about as fast as %s", quiet_in_words(sum));

	if (isnan(row_slowdown(row)))
		return (struct verdict){
			.reason = "Nothing was counted, and the probe gave no figure",
			.advice = sum->interval_seconds < 1 ?
					  "the probe needs a run of over half a second" :
					  NULL
		};
	if (row_contention(sum, row) == CONTENTION_LIKELY)
		return (struct verdict){ .reason = formatted("On average, %s was %s slower than %s",
							     memory_of(sum, row),
							     format_percent(row_latency_rise(row)),
							     quiet_in_words(sum)),
					 .advice = "something was probably contending for it" };
	if (row_contention(sum, row))
		return (struct verdict){
			.reason = formatted("On average, one core read %s less from %s than %s",
					    format_percent(row_rate_fall(row)), memory_of(sum, row),
					    quiet_in_words(sum)),
			.advice = "contention is possible, and " OTHER_CAUSES
		};
	if (worst_latency_rise(sum) >= contention_from(sum))
		return (struct verdict){ .reason = formatted(
						 "%s, but at its worst it was %s slower", calm,
						 format_percent(worst_latency_rise(sum))) };
	if (record_worst_episode(sum, NULL))
		return (struct verdict){ .reason = formatted("%s, but not all the time", calm) };
	return (struct verdict){
		.reason = calm,
		.advice = sum->probe_calibrated == FLAG_TRUE ?
				  NULL :
				  "to detect contention that lasts for the whole run, "
				  "first run imctop --calibrate --save"
	};
}

/* Below these, a lopsided load is only background noise. */
#define NOTABLE_RATE 1e9
#define NOTABLE_UTILIZATION 0.02

#define UNBALANCED_RATIO 1.4
#define IDLE_RATIO 100

#define STICKINESS 0.92

enum threshold {
	MACHINE_NEAR,
	SOCKET_NEAR,
	NODE_NEAR,
	BUSY,
	UNBALANCED,
	IDLE,
	RATE,
	UTILIZATION,
	LATENCY_ROSE,
	CORE_RATE_FELL,
	CORE,
};

static void remark(struct advice *advice, enum severity severity, const char *gist,
		   const char *detail)
{
	advice->remarks[advice->count++] = (struct remark){ severity, gist, detail };
}

static bool passes(struct advice *advice, enum threshold threshold, double value, double least)
{
	bool passed = value >= least * (advice->passed_before >> threshold & 1 ? STICKINESS : 1);

	advice->passed |= (unsigned)passed << threshold;
	return passed;
}

static double rate_of(const struct row *row)
{
	return row->flow.rate[TOTAL];
}

static bool is_notable(struct advice *advice, const struct row *row)
{
	return passes(advice, RATE, rate_of(row), NOTABLE_RATE) &&
	       (isnan(row->limit.utilization) ||
		passes(advice, UTILIZATION, row->limit.utilization, NOTABLE_UTILIZATION));
}

static void judge_quality(struct advice *advice, enum quality quality)
{
	static const char *const sentences[QUALITY_COUNT][2] = {
		[QUALITY_SCALED] = { "Events take turns on the counters", "figures are estimates" },
		[QUALITY_PARTIAL] = { "Some traffic went uncounted", "figures are a lower bound" },
		[QUALITY_MISSING] = { "Nothing was counted in this interval" },
		[QUALITY_IMPLAUSIBLE] = { "A counter jumped, so this interval was dropped" },
	};

	if (sentences[quality][0])
		remark(advice, SEVERITY_NOTABLE, sentences[quality][0], sentences[quality][1]);
}

/* A sample that lists an episode there may have been merged, or have lost processes. */
static const char *cause_of(const struct record *sample, const struct row *domain)
{
	const struct row *episode = record_worst_episode(sample, domain);
	struct culprit culprit = episode ? episode->episode.culprit : culprit_of(sample, domain);

	return culprit_text(&culprit, row_has_own_chart(sample, domain));
}

/* A row that was near its limit stays so until it has clearly left, so the sentence holds still. */
static bool is_near(struct advice *advice, enum threshold threshold, const struct row *row)
{
	return row->near_limit_seconds != 0 &&
	       passes(advice, threshold, row->limit.utilization, limit_near_from(row));
}

static bool judge_parts(struct advice *advice, const struct record *sample, enum scope scope,
			enum threshold threshold)
{
	FOR_EACH_ROW(row, sample, scope) {
		if (is_near(advice, threshold, row)) {
			remark(advice, SEVERITY_URGENT,
			       formatted("%s is near its limit", capitalised(row_label(row))),
			       cause_of(sample, row));
			return true;
		}
	}
	return false;
}

static void judge_limit(struct advice *advice, const struct record *sample)
{
	if (is_near(advice, MACHINE_NEAR, &sample->rows[MACHINE])) {
		remark(advice, SEVERITY_URGENT, "Near the limit",
		       text_or(cause_of(sample, sample->rows), "memory is likely the bottleneck"));
		return;
	}
	if (record_count(sample, sample->rows, SCOPE_SOCKET) < 2 ||
	    !judge_parts(advice, sample, SCOPE_SOCKET, SOCKET_NEAR))
		judge_parts(advice, sample, SCOPE_NODE, NODE_NEAR);
}

/* Judges the channels of a node, or of a socket that has none. Returns whether they are uneven. */
static bool judge_channels(struct advice *advice, const struct record *sample,
			   const struct row *domain)
{
	const struct row *socket =
		domain->scope == SCOPE_NODE ? &sample->rows[domain->parent] : domain;
	const struct row *busiest = NULL, *quietest = NULL;

	FOR_EACH_BELOW(channel, sample, socket, SCOPE_CHANNEL) {
		double rate = rate_of(channel);

		if ((domain != socket && channel->channel.node != domain->number) ||
		    !channel_is_in_use(channel))
			continue;
		if (!busiest || rate > rate_of(busiest))
			busiest = channel;
		if (!quietest || rate < rate_of(quietest))
			quietest = channel;
	}
	if (!busiest ||
	    !passes(advice, UNBALANCED, rate_of(busiest) / rate_of(quietest), UNBALANCED_RATIO))
		return false;
	if (passes(advice, IDLE, rate_of(busiest) / rate_of(quietest), IDLE_RATIO))
		remark(advice, SEVERITY_NOTABLE,
		       formatted("Channel %s of socket %s is idle", quietest->name, row_id(socket)),
		       NULL);
	else
		remark(advice, SEVERITY_NOTABLE, "Channels are out of balance",
		       formatted("on socket %s, %s moves %.1f times %s", row_id(socket),
				 busiest->name, rate_of(busiest) / rate_of(quietest),
				 quietest->name));
	return true;
}

/* Each node has a load of its own, so only the channels of one node should be equally busy. */
static void judge_all_channels(struct advice *advice, const struct record *sample)
{
	for (size_t i = 0, count = record_layout_size(sample); i < count; i++) {
		const struct row *row = &sample->rows[i];

		if ((row->scope == SCOPE_NODE ||
		     (row->scope == SCOPE_SOCKET && record_count(sample, row, SCOPE_NODE) == 0)) &&
		    is_notable(advice, row) && judge_channels(advice, sample, row))
			return;
	}
}

/* Shorter than quiet_in_words(), for narrow screens. The foot of the dashboard explains it. */
static const char *reference_of(const struct record *sample)
{
	return sample->probe_calibrated == FLAG_TRUE ? "when quiet" : "at its best";
}

/* Returns whether the memory is slowed down. */
static bool judge_probe(struct advice *advice, const struct record *sample)
{
	const struct row *row = record_most_slowed(sample);

	if (passes(advice, LATENCY_ROSE, row_latency_rise(row), contention_from(sample)))
		remark(advice, SEVERITY_URGENT,
		       formatted("%s is %s slower than %s", capitalised(memory_of(sample, row)),
				 format_percent(row_latency_rise(row)), reference_of(sample)),
		       "contention is likely");
	else if (passes(advice, CORE_RATE_FELL, row_rate_fall(row), contention_from(sample)))
		remark(advice, SEVERITY_NOTABLE, "Possible contention", OTHER_CAUSES);
	else
		return false;
	return true;
}

/* The mean of a merged sample can hide a time of contention. */
static void judge_probe_alone(struct advice *advice, const struct record *sample)
{
	bool is_calibrated = sample->probe_calibrated == FLAG_TRUE;

	if (isnan(row_slowdown(record_most_slowed(sample))))
		remark(advice, SEVERITY_NOTABLE, "The probe has no figure now", NULL);
	else if (judge_probe(advice, sample))
		return;
	else if (record_worst_episode(sample, NULL) ||
		 worst_latency_rise(sample) >= contention_from(sample))
		remark(advice, SEVERITY_NOTABLE, "Memory was slower for a part of this interval",
		       NULL);
	else
		remark(advice, SEVERITY_CALM,
		       is_calibrated ? "No sign of contention" : "No sign of new contention",
		       formatted("both figures are within %.0f%% of %s",
				 100 * contention_from(sample),
				 is_calibrated ? "the quiet ones" : "their best"));
}

static void reassure(struct advice *advice, const struct record *sample)
{
	const struct row *fullest = record_fullest_domain(sample);

	if (!fullest)
		remark(advice, SEVERITY_CALM, "The peak is unknown",
		       "run imctop --calibrate --save, or give --peak");
	else
		remark(advice, SEVERITY_CALM,
		       passes(advice, BUSY, fullest->limit.utilization, limit_busy_from(fullest)) ?
			       "Busy, and not yet near the limit" :
		       row_has_known_room(fullest) ? "Bandwidth has room to spare" :
						     "The traffic is light",
		       passes(advice, CORE, rate_of(sample->rows), LOWEST_CORE_LIMIT) ?
			       "a core or a die may still be at its own limit" :
			       NULL);
}

struct advice advise(const struct record *sample, unsigned passed_before)
{
	const struct row *machine = &sample->rows[MACHINE];
	struct advice advice = { .passed_before = passed_before };

	if (record_is_probe_only(sample)) {
		judge_probe_alone(&advice, sample);
		return advice;
	}
	judge_limit(&advice, sample);
	if (advice.count == 0 && sample_longest_near(sample))
		remark(&advice, SEVERITY_URGENT,
		       formatted("Near the limit for %s of this interval",
				 format_duration(sample_longest_near(sample)->near_limit_seconds)),
		       record_lists(sample, SCOPE_EPISODE) ?
			       cause_of(sample, sample_longest_near(sample)) :
			       NULL);
	judge_quality(&advice, machine->flow.quality);
	judge_probe(&advice, sample);
	judge_all_channels(&advice, sample);
	if (rate_of(machine) == 0 && !record_is_estimate(sample))
		remark(&advice, SEVERITY_NOTABLE,
		       "The counters stand still. Check them with --calibrate", NULL);
	else if (sample_disproves_peak(sample))
		remark(&advice, SEVERITY_NOTABLE, "Traffic exceeds the derived peak", NULL);
	if (advice.count == 0 && record_is_estimate(sample))
		remark(&advice, SEVERITY_NOTABLE, "An estimate",
		       "the controller may be moving much more");
	else if (advice.count == 0 && record_pools(sample) && !isnan(machine->limit.utilization))
		remark(&advice, SEVERITY_CALM, "DDR is not near its limit",
		       formatted("%s's limit is unknown", record_pools(sample)));
	else if (advice.count == 0)
		reassure(&advice, sample);
	return advice;
}
