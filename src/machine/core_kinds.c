#include "machine/core_kinds.h"

#include "base/sysfs.h"
#include "machine/pmu.h"

/* Each kind has a PMU of its own, which lists its CPUs in a file that no other PMU has. */
struct core_kinds core_kinds_find(const char *root)
{
	struct core_kinds kinds = { 0 };
	struct name_list pmus;

	sysfs_list(&pmus, "%s" PMU_DIRECTORY, root);
	for (size_t i = 0; i < pmus.count && kinds.count < MOST_CORE_KINDS; i++) {
		struct sysfs_file file;

		sysfs_read(&file, "%s" PMU_DIRECTORY "/%s/cpus", root, pmus.names[i]);
		kinds.count += cpu_list_parse(file.text, &kinds.cpus[kinds.count]);
	}
	name_list_free(&pmus);
	kinds.count = kinds.count > 1 ? kinds.count : 0;
	return kinds;
}
