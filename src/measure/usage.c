#include "measure/usage.h"

#include <math.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/memory.h"

/*
 * Counting the command's events separately on each CPU would make each of its forks copy hundreds
 * of events. The CPUs' busy time costs nothing, and shows where it ran unless others ran too.
 */

#define SHORTEST_CPU_SECONDS 0.2 /* /proc/stat counts hundredths of a second */
/* Interrupts can keep an idle CPU busy for this share of the time. */
#define NOISE_SHARE 0.1
#define NEARLY_ALL 0.9

struct observation {
	const struct cpu_times *before, *after;
	double cpu_seconds;
	double others_seconds;
};

static double busy_seconds(const struct observation *seen, const struct cpu_list *cpus)
{
	double seconds = clock_seconds(seen->after->taken_ns - seen->before->taken_ns), all = 0;

	FOR_EACH_CPU(cpu, cpus) {
		double busy = cpu_times_busy(seen->before, seen->after, cpu);

		all += busy > NOISE_SHARE * seconds ? busy : 0;
	}
	return all;
}

/*
 * A lower bound on the share of the command's CPU time that was spent on these CPUs. It assumes
 * that all other work ran there too.
 */
static double least_share(const struct observation *seen, const struct cpu_list *cpus)
{
	return fmin(fmax(busy_seconds(seen, cpus) - seen->others_seconds, 0) / seen->cpu_seconds,
		    1);
}

static void find_die(const struct machine *machine, const struct observation *seen,
		     struct command_location *location)
{
	struct dies dies = machine->topology->dies;

	for (size_t i = 0; i < dies.count; i++) {
		double share = to_millionths(least_share(seen, &dies.items[i].cpus));
		double rate = rates_find(&machine->plan.map.dies, dies.items[i].id);
		double most = fmin(busy_seconds(seen, &dies.items[i].cpus) / seen->cpu_seconds, 1);

		if (most > 0)
			location->most_die_share =
				fmax(location->most_die_share, to_millionths(most));
		if (share > 0 && !(share <= location->die_share))
			location->die_share = share;
		if (rate > 0 && (share == location->die_share || isnan(location->die_rate)))
			location->die_rate = rate;
	}
	if (dies.count > 0)
		location->dies = (int64_t)dies.count;
}

/* Unless the command kept to one kind of core, it is held against the fastest kind. */
static void find_kind(const struct machine *machine, const struct observation *seen,
		      struct command_location *location)
{
	const struct memory_map *map = &machine->plan.map;
	const struct core_kinds kinds = machine->topology->kinds;

	for (size_t i = 0; i < kinds.count; i++) {
		double rate = rates_find(&map->kinds, cpu_list_next(&kinds.cpus[i], -1));

		if (rate > 0 && least_share(seen, &kinds.cpus[i]) >= NEARLY_ALL)
			location->core_rate = rate;
	}
}

static void find_socket(const struct numa *numa, const struct observation *seen,
			struct command_location *location)
{
	for (size_t n = 0; n < numa->count; n++) {
		struct cpu_list socket = { 0 };

		for (size_t other = 0; other < numa->count; other++)
			if (numa->nodes[other].socket == numa->nodes[n].socket)
				FOR_EACH_CPU(cpu, &numa->nodes[other].cpus)
					cpu_list_add(&socket, cpu);
		if (least_share(seen, &socket) >= NEARLY_ALL)
			location->socket = numa->nodes[n].socket;
	}
}

struct command_location command_location_of(const struct machine *machine,
					    struct probe_figures probed,
					    const struct cpu_times *before,
					    const struct cpu_times *after, double cpu_seconds)
{
	double core_rate = machine->plan.map.core_rate;
	struct command_location location = { .socket = UNKNOWN,
					     .die_share = NAN,
					     .most_die_share = NAN,
					     .cpus = cpu_list_count(&after->cpus),
					     .dies = UNKNOWN,
					     .core_rate = core_rate > 0 ? core_rate :
									  probed.bytes_per_second,
					     .die_rate = NAN,
					     .latency_seconds = probed.latency_seconds };
	struct observation seen = { before, after, cpu_seconds, 0 };

	if (!(cpu_seconds >= SHORTEST_CPU_SECONDS))
		return location;
	seen.others_seconds = fmax(busy_seconds(&seen, &after->cpus) - cpu_seconds, 0);
	find_die(machine, &seen, &location);
	find_kind(machine, &seen, &location);
	find_socket(&machine->topology->numa, &seen, &location);
	return location;
}

/* A daemon that waits for requests stays below these. */
#define BUSY_SHARE_OF_CPU 0.1
#define BUSY_SHARE_OF_READS 0.01

#define AT_ONCE_SECONDS 0.1

struct usage usage_so_far(struct descendants *descendants, const struct command_reads *reads)
{
	struct census census = descendants_census(descendants);

	return (struct usage){ census, command_reads_bytes(reads, census.cpu_seconds) };
}

bool usage_lacks_daemon(struct usage usage)
{
	return usage.census.daemon_seconds >
	       BUSY_SHARE_OF_CPU * fmax(usage.census.cpu_seconds, clock_seconds(LEFTOVER_WAIT_NS));
}

bool usage_shows_work_left(struct usage at_end, struct usage later, double seconds)
{
	double bytes = fmax(at_end.read_bytes, 0);

	if (!*at_end.census.left)
		return false;
	if (later.census.cpu_seconds - at_end.census.cpu_seconds >
		    BUSY_SHARE_OF_CPU * clock_seconds(LEFTOVER_WAIT_NS) ||
	    later.read_bytes - bytes > fmax(BUSY_SHARE_OF_READS * bytes, FEW_BYTES))
		return true;
	/* A command that did nothing itself can only have handed its work on, even if that now
	 * waits. */
	return *later.census.left && seconds < AT_ONCE_SECONDS && bytes < FEW_BYTES;
}

/* NULL if there are too many. */
static struct counted_phase *phase_named(struct phase_counts *phases, const char *name)
{
	for (size_t i = 0; i < phases->count; i++)
		if (text_equals(phases->list[i].name, name))
			return &phases->list[i];
	if (phases->count == PHASE_LIMIT)
		return NULL;
	text_replace(&APPEND(phases->list, phases->count)->name, name);
	return &phases->list[phases->count - 1];
}

void phase_counts_score(struct phase_counts *phases, const char *name, double score,
			const char *unit)
{
	struct counted_phase *both[] = { &phases->whole, phase_named(phases, name) };

	for (size_t i = 0; i < COUNT_OF(both) && both[i]; i++) {
		both[i]->has_score = true;
		both[i]->score = score;
		text_replace(&both[i]->score_unit, unit);
	}
}

void phase_counts_cut(struct phase_counts *phases, const char *name, struct own_counts total)
{
	struct counted_phase *phase = phase_named(phases, name);
	const struct own_counts *before = &phases->whole.counts;

	if (phase) {
		phase->counts.cpu_seconds += total.cpu_seconds - before->cpu_seconds;
		phase->counts.lines += total.lines - before->lines;
		cycles_add(&phase->counts.cycles, &total.cycles, 1);
		cycles_add(&phase->counts.cycles, &before->cycles, -1);
	}
	phases->whole.counts = total;
}

static void write_score(const struct counted_phase *phase, struct record *ending, struct row *row)
{
	row->command.score = phase->has_score ? phase->score : NAN;
	row->score_unit = record_keep(ending, phase->score_unit);
}

/* The run's bytes are known only if the counts can be believed, and are corrected for turns. */
void phase_counts_write(const struct phase_counts *phases, double fewest_cycles,
			struct record *ending)
{
	const struct own_counts *total = &phases->whole.counts;
	int64_t all_bytes = ending->rows[MACHINE].command.read_bytes;
	bool is_followed =
		counts_follow(total->cpu_seconds, ending->rows[MACHINE].command.cpu_seconds);
	enum stall_kind kind = is_followed ? cycles_best_kind(&total->cycles) : NO_STALLS;

	ending->summary.stall_kind = kind;
	ending->rows[MACHINE].command.stall_share =
		cycles_stall_share(&total->cycles, kind, fewest_cycles);
	write_score(&phases->whole, ending, ending->rows);
	for (size_t i = 0; i < phases->count; i++) {
		const struct own_counts *counts = &phases->list[i].counts;
		double bytes = counts->lines / total->lines * count_or_nan(all_bytes);
		struct row *row = record_add_row(ending, SCOPE_PHASE, MACHINE);

		row->name = record_keep(ending, phases->list[i].name);
		row->command.cpu_seconds = is_followed ? to_millionths(counts->cpu_seconds) : NAN;
		row->command.read_bytes = bytes >= 0 ? llround(bytes) : UNKNOWN;
		row->command.stall_share = cycles_stall_share(&counts->cycles, kind, fewest_cycles);
		write_score(&phases->list[i], ending, row);
	}
}

void phase_counts_free(struct phase_counts *phases)
{
	for (size_t i = 0; i < phases->count; i++) {
		free(phases->list[i].name);
		free(phases->list[i].score_unit);
	}
	free(phases->list);
	free(phases->whole.score_unit);
	*phases = (struct phase_counts){ 0 };
}
