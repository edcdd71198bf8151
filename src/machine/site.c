#include "machine/site.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sysfs.h"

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

int sites_find(struct sites *sites, const struct pmu *pmu, struct diag *diag)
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
	for (size_t i = 0; i < listed.count && result == 0; i++)
		if (!repeats_earlier(&listed, &listed.items[i]))
			*APPEND(sites->items, sites->count) = listed.items[i];
	free(listed.items);
	number_dies(sites);
	return result;
}
