#include "calibrate/calibration.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define PLEASE_REPORT "Please report it, with the archive made by sudo imctop-capture --calibrate"

/* Caches keep a little of the buffers, and prefetchers and page walks add a little. */
#define TOLERANCE 0.1

/* The rounds are long, so a few of them may decide. */
static const struct tolerance tolerance = { 1 - TOLERANCE, 1 + TOLERANCE, 3, 3 };

/* Others may use this share of the CPU time or bandwidth while our load is idle. */
#define BUSY_SHARE 0.1
#define LEAST_OWN_SHARE 0.8 /* the share of the CPU time that our load must get */

enum { LEAST_TIMES_THE_CACHES = 4 };

double calibration_peak(const struct calibration *calibration)
{
	return fmax(fmax(calibration->read_rate, calibration->copy_rate), calibration->write_rate);
}

bool calibration_defeats_caches(const struct calibration *calibration)
{
	return calibration->buffer_bytes >= LEAST_TIMES_THE_CACHES * calibration->cache_bytes;
}

static void conclude(struct calibration *calibration, enum agreement verdict, const char *reason)
{
	calibration->verdict = verdict;
	calibration->reason = reason;
}

/* Errors on two nodes can cancel in the sum, as has been reported of Zen 4. */
static const char *fault_of_a_node(const struct calibration *calibration)
{
	for (const struct part *node = calibration->nodes.items;
	     node && node < calibration->nodes.items + calibration->nodes.count; node++) {
		if (comparison_judge(&node->reads, &tolerance) == FLAG_FALSE)
			return formatted(
				"the counters recorded %.2f times the known traffic of node %d. "
				"If nothing else was running, do not trust them here. " PLEASE_REPORT,
				comparison_ratio(&node->reads), node->id);
		if (node->is_counted_elsewhere)
			return formatted("node %d was counted on the wrong socket. " PLEASE_REPORT,
					 node->id);
	}
	return NULL;
}

/* Whether every comparison that could be made is surely within the tolerance. */
static bool all_agree(const struct calibration *calibration)
{
	for (size_t n = 0; n < calibration->nodes.count && calibration->nodes.count > 1; n++)
		if (comparison_judge(&calibration->nodes.items[n].reads, &tolerance) != FLAG_TRUE)
			return false;
	return comparison_judge(&calibration->reads, &tolerance) == FLAG_TRUE &&
	       (calibration->writes.pairs == 0 ||
		comparison_judge(&calibration->writes, &tolerance) == FLAG_TRUE);
}

void calibration_judge(struct calibration *calibration)
{
	enum flag reads = comparison_shows_no_response(&calibration->reads, &tolerance) ?
				  FLAG_FALSE :
				  comparison_judge(&calibration->reads, &tolerance);
	enum flag writes = comparison_judge(&calibration->writes, &tolerance);

	if (calibration->reads.pairs == 0)
		conclude(calibration, VERDICT_UNCHECKED, "there were no counts to compare");
	else if (calibration->quality > QUALITY_ESTIMATED)
		conclude(calibration, VERDICT_UNCHECKED,
			 "some traffic was not counted. If no warning says why, try again");
	else if (calibration->why_still)
		conclude(calibration, VERDICT_DISAGREES,
			 formatted("the counters stand still: %s", calibration->why_still));
	else if (calibration->pool_bytes > TOLERANCE * calibration->reads.known_bytes)
		conclude(calibration, VERDICT_UNCHECKED,
			 "HBM served some of the load, so the rates are not those of the DRAM");
	else if (calibration->is_misplaced)
		conclude(calibration, VERDICT_UNCHECKED,
			 "some buffers were on the wrong NUMA node");
	else if (!calibration_defeats_caches(calibration))
		conclude(calibration, VERDICT_UNCHECKED, "the caches served some of the load");
	else if (calibration->nodes.count > 1 && fault_of_a_node(calibration))
		conclude(calibration, VERDICT_DISAGREES, fault_of_a_node(calibration));
	else if (calibration->quality == QUALITY_ESTIMATED && reads == FLAG_FALSE)
		conclude(calibration, VERDICT_DISAGREES,
			 "this source only estimates, and is over 10% off the known bytes");
	else if (reads == FLAG_FALSE || writes == FLAG_FALSE)
		conclude(calibration, VERDICT_DISAGREES,
			 "the counters are over 10% off the known bytes. "
			 "If nothing else was running, "
			 "do not trust them here. " PLEASE_REPORT);
	else if (!all_agree(calibration))
		conclude(calibration, VERDICT_UNCHECKED,
			 "the counts varied too much to tell whether they are within 10%. "
			 "Try when the machine is quiet");
	else
		conclude(calibration, VERDICT_AGREES,
			 "the counters are within 10% of the known bytes");
}

bool calibration_has_map(const struct calibration *calibration)
{
	const struct part *nodes = calibration->nodes.items;

	for (size_t n = 0; n < calibration->nodes.count; n++)
		for (size_t other = 0; other < n; other++)
			for (size_t i = 0; i < nodes[n].channels.count; i++)
				if (nodes[other].socket == nodes[n].socket &&
				    name_list_has(&nodes[other].channels,
						  nodes[n].channels.names[i]))
					return false;
	return calibration->verdict == VERDICT_AGREES;
}

static const char *find_disturbance(const struct calibration *calibration)
{
	if (calibration->restriction)
		return calibration->restriction;
	if (calibration->idle_cpu_share > BUSY_SHARE)
		return formatted(
			"the machine was busy: other programs used %s of its CPUs. Try when it is quiet",
			format_percent(calibration->idle_cpu_share));
	if (calibration->own_cpu_share < LEAST_OWN_SHARE)
		return formatted(
			"the machine was busy, or has a CPU quota: the load got %s of its CPUs. Try when it is quiet",
			format_percent(calibration->own_cpu_share));
	if (calibration->idle_rate > BUSY_SHARE * calibration_peak(calibration))
		return formatted("the machine was busy: others moved %s%s. Try when it is quiet",
				 format_rate(calibration->idle_rate, UNIT_AUTO),
				 calibration->verdict == VERDICT_DISAGREES ?
					 ", which may be why the counters disagree" :
					 "");
	if (!calibration_defeats_caches(calibration))
		return "the buffers are too small for these caches, so the rates are too high. "
		       "Free some memory";
	return NULL;
}

const char *calibration_disturbance(const struct calibration *calibration)
{
	return text_or(calibration->confinement, find_disturbance(calibration));
}

const char *calibration_objection(const struct calibration *calibration)
{
	if (find_disturbance(calibration))
		return find_disturbance(calibration);
	if (calibration->verdict == VERDICT_DISAGREES)
		return formatted("the counters disagree with the load: %s", calibration->reason);
	if (calibration->verdict == VERDICT_UNCHECKED && calibration->reads.pairs > 0)
		return calibration->reason;
	return NULL;
}

void calibration_free(struct calibration *calibration)
{
	for (size_t n = 0; n < calibration->nodes.count; n++)
		name_list_free(&calibration->nodes.items[n].channels);
	free(calibration->nodes.items);
	free(calibration->sockets.items);
	free(calibration->quiet);
	memory_map_free(&calibration->map);
}

/*
 * The first point counts as idle up to this share of the highest rate. A curve without an idle
 * point has no knee.
 */
#define IDLE_SHARE 0.15

bool curve_has_idle_point(const struct curve *curve)
{
	return curve->count > 1 &&
	       curve->points->rate <= IDLE_SHARE * curve->points[curve->count - 1].rate;
}

double curve_knee(const struct curve *curve)
{
	const struct curve_point *first = curve->points, *last, *below;
	double doubled = 2 * first->latency_seconds;

	if (!curve_has_idle_point(curve))
		return NAN;
	below = last = first + curve->count - 1;
	/* Search from the highest rate down, so that one outlier is not taken for the knee. */
	while (below > first && below->latency_seconds >= doubled)
		below--;
	if (below == last)
		return NAN;
	return below->rate + (below[1].rate - below->rate) * (doubled - below->latency_seconds) /
				     (below[1].latency_seconds - below->latency_seconds);
}

static void add_peaks(struct rates *peaks, const struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++)
		rates_add(peaks, parts->items[i].id, parts->items[i].rate);
}

static void add_channels(struct saved *saved, const struct plan *plan, const struct part *node)
{
	size_t index = plan_find_socket(plan, node->socket);

	for (size_t i = 0; index < plan->socket_count && i < plan->sockets[index].channel_count;
	     i++) {
		const struct channel_plan *channel =
			&plan->channels[plan->sockets[index].first_channel + i];
		struct saved_channel *kept;

		if (!*channel->pmu || !name_list_has(&node->channels, channel->id))
			continue;
		kept = APPEND(saved->channels, saved->channel_count);
		*kept = (struct saved_channel){ node->socket, .node = node->id };
		TEXT_SET(kept->id, channel->id);
		TEXT_SET(kept->pmu, channel->pmu);
	}
}

static bool uses_pmu(const struct plan *plan, const char *pmu)
{
	for (size_t i = 0; i < plan->channel_count; i++)
		if (strcmp(plan->channels[i].pmu, pmu) == 0)
			return true;
	return false;
}

/* An earlier calibration may have used PMUs that this one did not count, as under --detail. */
static void add_earlier_findings(struct saved *saved, const struct machine *machine,
				 bool has_counted)
{
	struct saved old;

	saved_load(&old, machine);
	for (size_t i = 0; i < old.channel_count; i++)
		if (!has_counted || !uses_pmu(&machine->plan, old.channels[i].pmu))
			*APPEND(saved->channels, saved->channel_count) = old.channels[i];
	for (size_t i = 0; i < old.verified.count; i++)
		if (!findings_refutation(machine->request.findings, old.verified.names[i]))
			name_list_add_once(&saved->verified, old.verified.names[i]);
	saved->shares_channels |= !has_counted && old.shares_channels;
	saved_free(&old);
}

/* Later runs need not check these counters. */
static void add_verified(struct saved *saved, const struct calibration *calibration,
			 const struct machine *machine)
{
	if (machine->request.findings)
		saved->verified = name_list_copy(&machine->request.findings->verified);
	if (calibration->verdict == VERDICT_AGREES && machine_counters_id(machine))
		name_list_add_once(&saved->verified, machine_counters_id(machine));
}

/* Some of the CPUs show what one core can do and the quiet figures, but none of the peaks. */
static int save_confined(const struct calibration *calibration, const struct machine *machine,
			 const char *path, struct diag *diag)
{
	const struct memory_map *map = &calibration->map;
	bool has_every_kind = map->kinds.count == topology_of("")->kinds.count;
	struct saved saved;
	bool has_whole;

	saved_load(&saved, machine);
	has_whole = saved.bytes_per_second > 0;
	saved_free(&saved);
	if (has_whole)
		return FAIL(
			diag, PROBLEM_FAILURE,
			"the calibration was not saved, because it had only some of the CPUs, and one of the whole machine is in use");
	saved = (struct saved){ hardware_of(machine), .quiet = calibration->quiet,
				.quiet_count = calibration->quiet_count,
				.map = { .core_rate = has_every_kind ? map->core_rate : 0,
					 .kinds = map->kinds } };
	return saved_write(&saved, path, diag);
}

int calibration_save(const struct calibration *calibration, const struct machine *machine,
		     const char *path, struct diag *diag)
{
	struct saved saved = { hardware_of(machine),
			       .bytes_per_second = calibration_peak(calibration) };
	int result;

	if (calibration_objection(calibration))
		return FAIL(diag, PROBLEM_FAILURE, "the calibration was not saved, because %s",
			    calibration_objection(calibration));
	if (calibration->confinement)
		return save_confined(calibration, machine, path, diag);
	saved.quiet =
		memory_copy(calibration->quiet, calibration->quiet_count, sizeof *saved.quiet);
	saved.quiet_count = calibration->quiet_count;
	add_peaks(&saved.sockets, &calibration->sockets);
	add_peaks(&saved.nodes, &calibration->nodes);
	saved.shares_channels =
		calibration->verdict == VERDICT_AGREES && !calibration_has_map(calibration);
	for (size_t n = 0; n < calibration->nodes.count && calibration_has_map(calibration); n++)
		add_channels(&saved, &machine->plan, &calibration->nodes.items[n]);
	add_verified(&saved, calibration, machine);
	add_earlier_findings(&saved, machine,
			     calibration->verdict == VERDICT_AGREES && !machine->plan.is_estimate);
	saved.map = calibration->map;
	result = saved_write(&saved, path, diag);
	saved.map = (struct memory_map){ 0 };
	saved_free(&saved);
	return result;
}
