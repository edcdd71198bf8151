#include "sample/advice.h"

#include <inttypes.h>

#include "base/text.h"
#include "sample/rollup.h"

/* Below these, a lopsided load is only background noise. */
#define NOTABLE_RATE 1e9
#define NOTABLE_UTILIZATION 0.02

#define BUSY_UTILIZATION 0.5
#define CARRYING_SHARE 0.75
#define UNBALANCED_RATIO 1.4
#define IDLE_SHARE 0.01

static void remark(struct advice *advice, enum severity severity, const char *text)
{
	struct remark *added = &advice->remarks[advice->count++];

	added->severity = severity;
	TEXT_SET(added->text, text);
}

static bool is_busy(const struct flow *flow, const struct limit *limit)
{
	return flow->rate[TOTAL] >= NOTABLE_RATE && !(limit->utilization < NOTABLE_UTILIZATION);
}

static void judge_quality(struct advice *advice, enum quality quality)
{
	static const char *const sentences[QUALITY_COUNT] = {
		[QUALITY_SCALED] = "Events take turns on the counters: figures are estimates.",
		[QUALITY_PARTIAL] = "Some traffic went uncounted: figures are a lower bound.",
		[QUALITY_MISSING] = "Nothing was counted in this interval.",
		[QUALITY_IMPLAUSIBLE] = "A counter leapt, so this interval was dropped.",
	};

	if (sentences[quality])
		remark(advice, SEVERITY_NOTABLE, sentences[quality]);
}

static void judge_limit(struct advice *advice, const struct sample *sample)
{
	if (limit_is_near(&sample->limit)) {
		remark(advice, SEVERITY_URGENT, "Near the limit: memory is likely the bottleneck.");
		return;
	}
	for (size_t s = 0; s < sample->socket_count && sample->socket_count > 1; s++) {
		if (limit_is_near(&sample->sockets[s].limit)) {
			remark(advice, SEVERITY_URGENT,
			       formatted("Socket %" PRId64 " is near its limit.",
					 sample->sockets[s].id));
			return;
		}
	}
}

static void judge_sockets(struct advice *advice, const struct sample *sample)
{
	/* With a socket uncounted, the others would seem to carry everything. */
	if (sample->socket_count < 2 || sample->flow.quality > QUALITY_SCALED ||
	    !is_busy(&sample->flow, &sample->limit))
		return;
	for (size_t s = 0; s < sample->socket_count; s++) {
		double share = sample->sockets[s].flow.rate[TOTAL] / sample->flow.rate[TOTAL];

		if (share > CARRYING_SHARE) {
			remark(advice, SEVERITY_NOTABLE,
			       formatted("Socket %" PRId64 " carries %.0f%% of the load.",
					 sample->sockets[s].id, share * 100));
			return;
		}
	}
}

static bool judge_channels(struct advice *advice, const struct sample *sample,
			   const struct socket *socket)
{
	const struct channel *busiest = NULL, *quietest = NULL;

	for (size_t c = 0; c < socket->channel_count; c++) {
		const struct channel *channel = socket_channel(sample, socket, c);
		double rate = channel->flow.rate[TOTAL];

		/* One that has never moved a byte may well have no DIMM, which is no imbalance. */
		if (channel->populated == FLAG_FALSE || isnan(rate) ||
		    (channel->populated == FLAG_UNKNOWN && rate == 0))
			continue;
		if (!busiest || rate > busiest->flow.rate[TOTAL])
			busiest = channel;
		if (!quietest || rate < quietest->flow.rate[TOTAL])
			quietest = channel;
	}
	if (!busiest || busiest->flow.rate[TOTAL] <= UNBALANCED_RATIO * quietest->flow.rate[TOTAL])
		return false;
	if (quietest->flow.rate[TOTAL] < IDLE_SHARE * busiest->flow.rate[TOTAL])
		remark(advice, SEVERITY_NOTABLE,
		       formatted("Channel %s of socket %" PRId64 " is idle.", quietest->id,
				 socket->id));
	else
		remark(advice, SEVERITY_NOTABLE,
		       formatted("Channels are out of balance: on socket %" PRId64
				 ", %s moves %.1f times %s.",
				 socket->id, busiest->id,
				 busiest->flow.rate[TOTAL] / quietest->flow.rate[TOTAL],
				 quietest->id));
	return true;
}

static const char *calm_words(double utilization)
{
	if (isnan(utilization))
		return "The peak is unknown: give --peak, which --calibrate can find.";
	return utilization < BUSY_UTILIZATION ? "Bandwidth has room to spare." :
						"Busy, but not yet near the limit.";
}

struct advice advise(const struct sample *sample)
{
	struct advice advice = { 0 };

	judge_limit(&advice, sample);
	judge_quality(&advice, sample->flow.quality);
	judge_sockets(&advice, sample);
	for (size_t s = 0; s < sample->socket_count; s++)
		if (is_busy(&sample->sockets[s].flow, &sample->sockets[s].limit) &&
		    judge_channels(&advice, sample, &sample->sockets[s]))
			break;
	if (sample->flow.rate[TOTAL] == 0)
		remark(&advice, SEVERITY_NOTABLE,
		       "The counters stand still. Check them with --calibrate.");
	else if (sample_disproves_peak(sample))
		remark(&advice, SEVERITY_NOTABLE, "Traffic exceeds the derived peak.");
	if (advice.count == 0)
		remark(&advice, SEVERITY_CALM, calm_words(sample->limit.utilization));
	return advice;
}
