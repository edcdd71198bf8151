/* The set of known platforms, and which of them a CPU is. */
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/embedded.h"
#include "base/memory.h"
#include "base/text.h"
#include "machine/platform/platform.h"

enum { FILE_LIMIT_KIB = 256 };

static int load_file(struct platform *platform, const char *path, struct diag *diag)
{
	struct buffer text = { 0 };
	int result = buffer_read_file(&text, path, (size_t)FILE_LIMIT_KIB * 1024);

	if (result == -EFBIG)
		result = FAIL(diag, PROBLEM_FAILURE,
			      "%s: larger than %d KiB, the limit for a platform description", path,
			      FILE_LIMIT_KIB);
	else if (result < 0)
		result = FAIL_ERRNO(diag, -result, "cannot read the platform description %s", path);
	else
		result = platform_parse(platform, path, text.data, text.length, diag);
	buffer_free(&text);
	return result;
}

static int load_built_in(struct catalogue *catalogue, const struct embedded_file *file,
			 const struct cpu_identity *cpu, struct diag *diag)
{
	struct platform platform;
	int result = platform_parse(&platform, file->name, file->text, file->size, diag);

	if (result == 0 && platform_applies(&platform, cpu))
		*APPEND(catalogue->platforms, catalogue->count) = platform;
	else
		platform_free(&platform);
	return result;
}

int catalogue_load(struct catalogue *catalogue, const char *extra_path,
		   const struct cpu_identity *cpu, struct diag *diag)
{
	*catalogue = (struct catalogue){ 0 };
	if (extra_path &&
	    load_file(APPEND(catalogue->platforms, catalogue->count), extra_path, diag))
		return -1;
	for (const struct embedded_file *file = embedded_platforms; file->name; file++)
		if (load_built_in(catalogue, file, cpu, diag))
			return -1;
	return 0;
}

void catalogue_free(struct catalogue *catalogue)
{
	for (size_t i = 0; i < catalogue->count; i++)
		platform_free(&catalogue->platforms[i]);
	free(catalogue->platforms);
	*catalogue = (struct catalogue){ 0 };
}

bool cpu_range_has(const struct cpu_range *range, const struct cpu_identity *cpu)
{
	int family = range->vendor ? cpu->family : cpu->implementer;
	int model = range->vendor ? cpu->model : cpu->part;

	return strcmp(text_or(range->vendor, ""), cpu->vendor) == 0 && range->family == family &&
	       model >= range->first_model && model <= range->last_model &&
	       (!range->name || fnmatch(range->name, cpu->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0);
}

/* The platform's first range that includes the CPU, or NULL. */
static const struct cpu_range *find_range(const struct platform *platform,
					  const struct cpu_identity *cpu)
{
	for (size_t i = 0; i < platform->cpu_count; i++)
		if (cpu_range_has(&platform->cpus[i], cpu))
			return &platform->cpus[i];
	return NULL;
}

struct cpu_traits platform_traits(const struct platform *platform, const struct cpu_identity *cpu)
{
	const struct cpu_range *range = find_range(platform, cpu);

	return range ? range->traits : platform->traits;
}

bool platform_applies(const struct platform *platform, const struct cpu_identity *cpu)
{
	return platform->cpu_count == 0 || find_range(platform, cpu);
}

const struct platform *catalogue_find(const struct catalogue *catalogue,
				      const struct cpu_identity *cpu)
{
	for (size_t i = 0; i < catalogue->count; i++)
		if (catalogue->platforms[i].family_count > 0 &&
		    find_range(&catalogue->platforms[i], cpu))
			return &catalogue->platforms[i];
	return NULL;
}
