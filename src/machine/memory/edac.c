#include "machine/memory/edac.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"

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

static void add_dimm(struct edac *edac, struct edac_channel channel)
{
	size_t index = 0;

	while (index < edac->socket_count && edac->sockets[index].id != channel.socket)
		index++;
	if (index == edac->socket_count)
		APPEND(edac->sockets, edac->socket_count)->id = channel.socket;
	edac->sockets[index].dimms++;
	if (edac_has(edac, channel))
		return;
	edac->sockets[index].channels++;
	*APPEND(edac->channels, edac->count) = channel;
}

static void load_controller(struct edac *edac, const char *root, const char *name)
{
	struct name_list entries;

	sysfs_list(&entries, "%s" EDAC_DIRECTORY "/%s", root, name);
	for (size_t i = 0; i < entries.count; i++) {
		struct edac_channel channel;
		struct sysfs_file label;

		if (!text_starts_with(entries.names[i], "dimm"))
			continue;
		sysfs_read(&label, "%s" EDAC_DIRECTORY "/%s/%s/dimm_label", root, name,
			   entries.names[i]);
		if (parse_label(label.text, &channel))
			add_dimm(edac, channel);
	}
	name_list_free(&entries);
}

static int by_id(const void *a, const void *b)
{
	return ORDER(((const struct edac_socket *)a)->id, ((const struct edac_socket *)b)->id);
}

void edac_load(struct edac *edac, const char *root)
{
	struct name_list controllers;

	*edac = (struct edac){ 0 };
	sysfs_list(&controllers, "%s" EDAC_DIRECTORY, root);
	for (size_t i = 0; i < controllers.count; i++)
		if (text_starts_with(controllers.names[i], "mc"))
			load_controller(edac, root, controllers.names[i]);
	name_list_free(&controllers);
	memory_sort(edac->sockets, edac->socket_count, sizeof *edac->sockets, by_id);
}

void edac_free(struct edac *edac)
{
	free(edac->channels);
	free(edac->sockets);
	*edac = (struct edac){ 0 };
}

bool edac_has(const struct edac *edac, struct edac_channel channel)
{
	for (size_t i = 0; i < edac->count; i++)
		if (memcmp(&edac->channels[i], &channel, sizeof channel) == 0)
			return true;
	return false;
}

const struct edac_socket *edac_find(const struct edac *edac, const struct plan *plan, size_t socket)
{
	/*
	 * EDAC's ids can have gaps where the package ids have none, so match by order if possible.
	 */
	if (edac->socket_count == plan->socket_count)
		return &edac->sockets[socket];
	for (size_t i = 0; i < edac->socket_count; i++)
		if ((int)edac->sockets[i].id == plan->sockets[socket].id)
			return &edac->sockets[i];
	return NULL;
}

bool edac_is_complete(const struct edac *edac, const struct plan *plan,
		      const struct dimm_table *dimms)
{
	size_t labelled = 0, in_use = 0;

	for (size_t s = 0; s < plan->socket_count; s++)
		labelled += edac_find(edac, plan, s) ? edac_find(edac, plan, s)->dimms : 0;
	for (size_t i = 0; i < dimms->count; i++)
		in_use += dimm_is_in_use(&dimms->slots[i]);
	return labelled > 0 && labelled >= in_use;
}
