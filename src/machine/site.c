#include "machine/site.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"

static int read_cpumask(const struct pmu *pmu, struct cpu_list *cpus, struct diag *diag)
{
	struct sysfs_file file;
	struct cpu_list online;
	int error = sysfs_read(&file, "%s" PMU_DIRECTORY "/%s/cpumask", pmu->root, pmu->name);

	*cpus = (struct cpu_list){ 0 };
	if (error != -ENOENT)
		return pmu_cpus(pmu, "cpumask", cpus, diag);
	/* A driver that lists no CPUs gives the same counts on each. */
	sysfs_read(&file, "%s/sys/devices/system/cpu/online", pmu->root);
	cpu_list_add(cpus, cpu_list_parse(file.text, &online) ? cpu_list_next(&online, -1) : 0);
	return 0;
}

/*
 * Consecutive CPU numbers show that the driver lists all of a socket's CPUs, and not one for each
 * die.
 */
static bool lists_neighbours(const struct sites *listed, int socket)
{
	for (const struct site *site = listed->items + 1; site < listed->items + listed->count;
	     site++)
		if (site->cpu == site[-1].cpu + 1 && site->place.socket == socket &&
		    site[-1].place.socket == socket)
			return true;
	return false;
}

/* Reading one die's counters on several of its CPUs would multiply the total. */
static bool repeats_earlier(const struct sites *listed, const struct site *site)
{
	for (const struct site *earlier = listed->items; earlier < site; earlier++)
		if (earlier->place.socket == site->place.socket &&
		    earlier->place.die == site->place.die)
			return site->place.die != UNNAMED_DIE ||
			       lists_neighbours(listed, site->place.socket);
	return false;
}

static int count_in_socket(const struct site *sites, size_t count, int socket)
{
	int found = 0;

	for (size_t i = 0; i < count; i++)
		found += sites[i].place.socket == socket;
	return found;
}

static void number_dies(struct sites *sites)
{
	for (size_t i = 0; i < sites->count; i++) {
		struct site *site = &sites->items[i];

		if (site->place.die != UNNAMED_DIE)
			continue;
		site->place.die = count_in_socket(sites->items, i, site->place.socket);
		site->numbered_dies =
			count_in_socket(sites->items, sites->count, site->place.socket);
	}
}

/* Before Linux 5.10.4, all dies of Zen 1 have the id 0. */
static void forget_repeated_dies(struct sites *listed)
{
	bool any_repeats = false;

	for (size_t i = 0; i < listed->count; i++)
		any_repeats |= repeats_earlier(listed, &listed->items[i]);
	for (size_t i = 0; i < listed->count && any_repeats; i++)
		listed->items[i].place.die = UNNAMED_DIE;
}

int sites_find(struct sites *sites, const struct pmu *pmu, bool cpu_per_die, struct diag *diag)
{
	struct sites listed = { 0 };
	struct cpu_list cpus;
	int result = read_cpumask(pmu, &cpus, diag);
	bool alone = cpu_list_next(&cpus, cpu_list_next(&cpus, -1)) < 0;

	*sites = (struct sites){ 0 };
	FOR_EACH_CPU(cpu, &cpus) {
		struct site *site = APPEND(listed.items, listed.count);

		site->cpu = cpu;
		if (result == 0)
			result = cpu_locate(pmu->root, cpu, alone, &site->place, diag);
	}
	if (cpu_per_die)
		forget_repeated_dies(&listed);
	for (size_t i = 0; i < listed.count && result == 0; i++)
		if (cpu_per_die || !repeats_earlier(&listed, &listed.items[i]))
			*APPEND(sites->items, sites->count) = listed.items[i];
	free(listed.items);
	number_dies(sites);
	return result;
}

static bool has_id(const struct socket_ids *ids, int id)
{
	for (size_t i = 0; i < ids->count; i++)
		if (ids->items[i] == id)
			return true;
	return false;
}

static int by_id(const void *left, const void *right)
{
	return ORDER(*(const int *)left, *(const int *)right);
}

struct socket_ids socket_ids_find(const char *root, bool has_offline)
{
	struct socket_ids ids = { 0 };
	struct name_list entries;
	int unused = 0;

	sysfs_list(&entries, "%s/sys/devices/system/cpu", root);
	for (size_t i = 0; i < entries.count; i++) {
		struct cpu_place place;
		struct diag ignored;
		uint64_t cpu;

		if (text_starts_with(entries.names[i], "cpu") &&
		    parse_unsigned(entries.names[i] + strlen("cpu"), CPU_LIMIT - 1, &cpu) &&
		    cpu_locate(root, (int)cpu, false, &place, &ignored) == 0 &&
		    !has_id(&ids, place.socket))
			*APPEND(ids.items, ids.count) = place.socket;
	}
	name_list_free(&entries);
	/* An offline CPU has no topology, so its socket gets the lowest id that is free. */
	while (has_id(&ids, unused))
		unused++;
	if (has_offline)
		*APPEND(ids.items, ids.count) = unused;
	memory_sort(ids.items, ids.count, sizeof *ids.items, by_id);
	return ids;
}
