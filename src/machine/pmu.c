#include "machine/pmu.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"

#define TERM_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static const char *const config_names[PMU_CONFIG_WORDS] = { "config", "config1", "config2" };

static int read_attribute(struct sysfs_file *file, const struct pmu *pmu, const char *name)
{
	return sysfs_read(file, "%s" PMU_DIRECTORY "/%s/%s", pmu->root, pmu->name, name);
}

int pmu_type(const struct pmu *pmu, uint32_t *type, struct diag *diag)
{
	struct sysfs_file file;
	int error = read_attribute(&file, pmu, "type");
	uint64_t value;

	if (!parse_unsigned(file.text, UINT32_MAX, &value))
		return FAIL_SYSFS(&file, error, "a PMU type number", diag);
	*type = (uint32_t)value;
	return 0;
}

int pmu_cpus(const struct pmu *pmu, const char *name, struct cpu_list *cpus, struct diag *diag)
{
	struct sysfs_file file;
	int error = read_attribute(&file, pmu, name);

	*cpus = (struct cpu_list){ 0 };
	if (error || (*file.text && !cpu_list_parse(file.text, cpus)))
		return FAIL_SYSFS(&file, error, "a list of CPUs such as 0,18", diag);
	return 0;
}

bool pmu_has_identifier(const struct pmu *pmu, const char *glob)
{
	struct sysfs_file file;

	return read_attribute(&file, pmu, "identifier") == 0 &&
	       fnmatch(glob, file.text, FNM_EXTMATCH) == 0;
}

static int config_word(const char *name, size_t length)
{
	for (int word = 0; word < PMU_CONFIG_WORDS; word++)
		if (strlen(config_names[word]) == length &&
		    strncmp(name, config_names[word], length) == 0)
			return word;
	return -1;
}

enum placing pmu_location(const char *format, uint64_t value, struct pmu_config *config)
{
	size_t name_length = strcspn(format, ":");
	int word = config_word(format, name_length);

	format += name_length;
	if (word < 0 || *format != ':')
		return PLACING_BAD_FORMAT;
	do {
		uint64_t first, last;

		format++;
		if (!parse_range(&format, 63, &first, &last))
			return PLACING_BAD_FORMAT;
		for (uint64_t bit = first; bit <= last; bit++, value >>= 1)
			config->words[word] =
				(config->words[word] & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
	} while (*format == ',');
	if (*format)
		return PLACING_BAD_FORMAT;
	return value ? PLACING_TOO_WIDE : PLACED;
}

enum { BAD_TERMS = -2 };

static int encode_term(const struct pmu *pmu, char *term, struct pmu_config *config,
		       struct diag *diag)
{
	char *value_text = term;
	const char *name = strsep(&value_text, "=");
	int word = config_word(name, strlen(name));
	struct sysfs_file file;
	uint64_t value = 1; /* a bare name sets a flag */
	enum placing placing;
	int error;

	if (!*name || name[strspn(name, TERM_CHARACTERS)] ||
	    (value_text && !parse_unsigned(value_text, UINT64_MAX, &value)))
		return BAD_TERMS;
	if (word >= 0) {
		config->words[word] |= value;
		return 0;
	}
	error = read_attribute(&file, pmu, formatted("format/%s", name));
	if (error == -ENOENT)
		return BAD_TERMS;
	placing = pmu_location(file.text, value, config);
	if (placing == PLACING_BAD_FORMAT)
		return FAIL_SYSFS(&file, error, "a format such as config:0-7", diag);
	if (placing == PLACING_TOO_WIDE)
		return FAIL_SYSFS(&file, 0, formatted("wide enough for %s=%s", name, value_text),
				  diag);
	return 0;
}

static int encode_terms(const struct pmu *pmu, const char *terms, struct pmu_config *config,
			struct diag *diag)
{
	char copy[256], *rest = copy;
	int result = TEXT_SET(copy, terms) ? 0 : BAD_TERMS;

	*config = (struct pmu_config){ 0 };
	while (rest && result == 0) {
		rest += strspn(rest, " ");
		result = encode_term(pmu, strsep(&rest, ","), config, diag);
	}
	return result;
}

int pmu_encode(const struct pmu *pmu, const char *terms, struct pmu_config *config,
	       struct diag *diag)
{
	int result = encode_terms(pmu, terms, config, diag);

	if (result == BAD_TERMS)
		return FAIL(
			diag, PROBLEM_FAILURE,
			"\"%s\" is not a list of terms such as event=0x04,umask=0x03, with the names in %s/format",
			printable(terms), printable(pmu->name));
	return result;
}

bool pmu_has_alias(const struct pmu *pmu, const char *alias)
{
	struct sysfs_file file;

	/* Any other error must be reported, not taken for an absence. */
	return read_attribute(&file, pmu, formatted("events/%s", alias)) != -ENOENT;
}

int pmu_alias(const struct pmu *pmu, const char *alias, struct pmu_config *config,
	      struct diag *diag)
{
	struct sysfs_file file;
	int error = read_attribute(&file, pmu, formatted("events/%s", alias));
	int result = encode_terms(pmu, file.text, config, diag);

	if (result == BAD_TERMS)
		return FAIL_SYSFS(&file, error,
				  "a list of terms with the names in its format directory", diag);
	return result;
}

static double unit_size(const char *name)
{
	/* The drivers that say MB (Rockchip, Amlogic) mean 2^20 bytes. */
	static const struct {
		const char *name;
		double per_count;
	} units[] = {
		{ "B", 1 },	   { "Bytes", 1 },   { "bytes", 1 },	{ "KiB", 0x1p10 },
		{ "MiB", 0x1p20 }, { "MB", 0x1p20 }, { "GiB", 0x1p30 }, { "Joules", 1 },
	};

	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (strcmp(name, units[i].name) == 0)
			return units[i].per_count;
	return 0;
}

int pmu_alias_scale(const struct pmu *pmu, const char *alias, bool is_factor, double *per_count,
		    struct diag *diag)
{
	struct sysfs_file file;
	int error = read_attribute(&file, pmu, formatted("events/%s.scale", alias));
	double scale;

	if (error == -ENOENT)
		return 0;
	if (!parse_decimal(file.text, &scale) || scale <= 0 || scale > 0x1p20)
		return FAIL_SYSFS(&file, error, "a scale such as 6.103515625e-5", diag);
	if (is_factor) {
		*per_count *= scale;
		return 0;
	}
	error = read_attribute(&file, pmu, formatted("events/%s.unit", alias));
	if (error == -ENOENT)
		return 0;
	scale *= unit_size(file.text);
	if (scale == 0)
		return FAIL_SYSFS(&file, error, "a unit such as MiB", diag);
	/* Some drivers print too few digits: 9.536743164e-07 MB is one byte. */
	*per_count = fabs(scale - round(scale)) < 1e-6 * scale ? round(scale) : scale;
	return 0;
}

bool pmu_name_matches(const char *pattern, const char *name, char *instance)
{
	size_t used = 0;

	/*
	 * Each dot replaces a literal character of the name, so the instance is no longer than the
	 * name.
	 */
	if (strlen(name) >= PMU_NAME_SIZE - 1)
		return false;
	for (; *pattern; pattern++) {
		const char *start = name;

		if (*pattern != '#' && *pattern != '*') {
			if (*name++ != *pattern)
				return false;
			continue;
		}
		if (used)
			instance[used++] = '.';
		while (*pattern == '#' ? isdigit((unsigned char)*name) :
					 isalnum((unsigned char)*name))
			instance[used++] = *name++;
		if (name == start)
			return false;
	}
	instance[used] = '\0';
	return *name == '\0';
}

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
		if (site->cpu == site[-1].cpu + 1 && site->location.socket == socket &&
		    site[-1].location.socket == socket)
			return true;
	return false;
}

/* Reading one die's counters on several of its CPUs would multiply the total. */
static bool repeats_earlier(const struct sites *listed, const struct site *site)
{
	for (const struct site *earlier = listed->items; earlier < site; earlier++)
		if (earlier->location.socket == site->location.socket &&
		    earlier->location.die == site->location.die)
			return site->location.die != UNNAMED_DIE ||
			       lists_neighbours(listed, site->location.socket);
	return false;
}

static int count_in_socket(const struct site *sites, size_t count, int socket)
{
	int found = 0;

	for (size_t i = 0; i < count; i++)
		found += sites[i].location.socket == socket;
	return found;
}

static void number_dies(struct sites *sites)
{
	for (size_t i = 0; i < sites->count; i++) {
		struct site *site = &sites->items[i];

		if (site->location.die != UNNAMED_DIE)
			continue;
		site->location.die = count_in_socket(sites->items, i, site->location.socket);
		site->numbered_dies =
			count_in_socket(sites->items, sites->count, site->location.socket);
	}
}

/* Before Linux 5.10.4, all dies of Zen 1 have the id 0. */
static void forget_repeated_dies(struct sites *listed)
{
	bool any_repeats = false;

	for (size_t i = 0; i < listed->count; i++)
		any_repeats |= repeats_earlier(listed, &listed->items[i]);
	for (size_t i = 0; i < listed->count && any_repeats; i++)
		listed->items[i].location.die = UNNAMED_DIE;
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
			result = cpu_locate(pmu->root, cpu, alone, &site->location, diag);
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
