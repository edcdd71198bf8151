#include "machine/memory/edac.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "machine/sysfs.h"

#define EDAC_DIRECTORY "/sys/devices/system/edac/mc"

static bool number_after(const char *label, const char *mark, unsigned *number)
{
	const char *at = strstr(label, mark);

	if (!at || !isdigit((unsigned char)at[strlen(mark)]))
		return false;
	*number = (unsigned)strtoul(at + strlen(mark), NULL, 10);
	return true;
}

/* CPU_SrcID#0_MC#1_Chan#2_DIMM#0, with Ha# for MC# before Skylake. */
static bool parse_label(const char *label, struct edac_channel *channel)
{
	return number_after(label, "CPU_SrcID#", &channel->socket) &&
	       (number_after(label, "_MC#", &channel->controller) ||
		number_after(label, "_Ha#", &channel->controller)) &&
	       number_after(label, "_Chan#", &channel->channel);
}

static bool load_controller(struct edac *edac, const char *root, const char *name)
{
	struct name_list entries;
	bool whole = sysfs_list(&entries, "%s" EDAC_DIRECTORY "/%s", root, name) == 0;

	for (size_t i = 0; i < entries.count && whole; i++) {
		struct edac_channel channel;
		struct sysfs_file label;

		if (!text_starts_with(entries.names[i], "dimm"))
			continue;
		sysfs_read(&label, "%s" EDAC_DIRECTORY "/%s/%s/dimm_label", root, name,
			   entries.names[i]);
		whole = parse_label(label.text, &channel);
		if (whole && !edac_has(edac, channel))
			*APPEND(edac->channels, edac->count) = channel;
	}
	name_list_free(&entries);
	return whole;
}

void edac_load(struct edac *edac, const char *root)
{
	struct name_list controllers;
	bool whole = sysfs_list(&controllers, "%s" EDAC_DIRECTORY, root) == 0;

	*edac = (struct edac){ 0 };
	for (size_t i = 0; i < controllers.count && whole; i++)
		if (text_starts_with(controllers.names[i], "mc"))
			whole = load_controller(edac, root, controllers.names[i]);
	name_list_free(&controllers);
	if (!whole)
		edac_free(edac);
}

void edac_free(struct edac *edac)
{
	free(edac->channels);
	*edac = (struct edac){ 0 };
}

bool edac_has(const struct edac *edac, struct edac_channel channel)
{
	for (size_t i = 0; i < edac->count; i++)
		if (memcmp(&edac->channels[i], &channel, sizeof channel) == 0)
			return true;
	return false;
}
