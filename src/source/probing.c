#include "source/probing.h"

#include "base/text.h"
#include "source/counting.h"

static bool has_counters(const struct probing *probing)
{
	return probing->machine->plan.group_count > 0;
}

void probing_stop(struct probing *probing)
{
	probe_close(probing->probe);
	probing->probe = NULL;
	text_replace(&probing->problem, NULL);
}

static int open_probe(struct probing *probing, struct diag *diag)
{
	struct saved saved;

	text_replace(&probing->problem, saved_load(&saved, probing->machine));
	probing->probe = probe_open(&saved, diag);
	saved_free(&saved);
	return probing->probe ? 0 : -1;
}

int probing_start(struct probing *probing, struct diag *diag)
{
	if (probing->probe)
		probe_restart(probing->probe);
	else if (probing->request.is_wanted || !has_counters(probing))
		return open_probe(probing, diag);
	return 0;
}

/* The meter sets all of this anew in its next sample. */
static void hide_counters(const struct plan *plan, struct record *sample)
{
	struct name_list others = sample->warnings;

	sample->run.source = PROBE_SOURCE;
	sample->verified = FLAG_UNKNOWN;
	for (size_t i = 0, count = record_layout_size(sample); i < count; i++) {
		row_drop_flow(&sample->rows[i], QUALITY_MISSING);
		sample->rows[i].limit.utilization = NAN;
	}
	sample->warnings = (struct name_list){ 0 };
	record_warn(sample, plan->is_estimate ? NO_BANDWIDTH
				    "the cores' counters exist, but do not count." :
						NO_BANDWIDTH
				    "the counters stand still. Try imctop --calibrate.");
	/* An estimate's warnings are about figures that are not shown. */
	for (size_t i = 0; i < others.count && !plan->is_estimate; i++)
		record_warn(sample, others.names[i]);
	name_list_free(&others);
}

/* The probe's own reads prove that counters which have seen nothing are dead. */
static bool disproves_counters(const struct probing *probing)
{
	return probing->request.may_run_alone && probing->probe &&
	       probe_flush_outcome(probing->probe) == FLAG_TRUE &&
	       !probing->machine->plan.is_of_command;
}

/* A running machine always moves some bytes, so the counters may be dead until they count one. */
static void follow_counters(struct probing *probing, struct record *sample)
{
	bool replaces = probing->request.replaces_still_counters;
	struct diag ignored;

	probing->has_counted |= sample->rows[MACHINE].flow.bytes[TOTAL] > 0;
	if (probing->has_counted && !probing->request.is_wanted)
		probing_stop(probing);
	if (probing->has_counted)
		return;
	if (replaces ? probing->probe || open_probe(probing, &ignored) == 0 :
		       disproves_counters(probing))
		hide_counters(&probing->machine->plan, sample);
}

static void add_warnings(const struct probing *probing, size_t cpu_count, struct record *sample)
{
	if (probe_flush_outcome(probing->probe) == FLAG_FALSE)
		record_warn(
			sample,
			"The probe gives no figure: flushing the caches has no effect here, as under an emulator.");
	else if (!record_is_probe_only(sample) && !probing->machine->plan.is_of_command)
		record_warn(
			sample,
			formatted("The totals include the probe's own reads, of about %.0f MB/s.",
				  probe_own_traffic(probing->probe) / 1e6));
	if (cpu_count == 1)
		record_warn(sample,
			    "The probe has only one CPU, and cannot see a load that runs there.");
	if (probing->problem)
		record_warn(sample, probing->problem);
}

void probing_take(struct probing *probing, struct record *sample)
{
	const struct probed_cpu *cpus;
	size_t count;

	if (CAN_FLUSH_CACHES && has_counters(probing))
		follow_counters(probing, sample);
	if (!probing->probe)
		return;
	cpus = probe_take(probing->probe, &count);
	probe_set_gauges(cpus, count, sample);
	add_warnings(probing, count, sample);
}
