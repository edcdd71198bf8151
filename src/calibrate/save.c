#include "calibrate/save.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "machine/calibration_file.h"

static void add_peaks(struct saved_peaks *peaks, const struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++)
		*APPEND(peaks->items, peaks->count) =
			(struct saved_peak){ parts->items[i].id, parts->items[i].rate };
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

int calibration_save(const struct calibration *calibration, const struct machine *machine,
		     const char *path, struct diag *diag)
{
	struct saved saved = { hardware_of(machine),
			       .bytes_per_second = calibration_peak(calibration) };
	int result;

	if (calibration_objection(calibration))
		return FAIL(diag, PROBLEM_FAILURE, "the calibration was not saved, because %s",
			    calibration_objection(calibration));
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
