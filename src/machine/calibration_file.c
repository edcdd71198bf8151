#include "machine/calibration_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/json_write.h"
#include "base/memory.h"
#include "base/sink.h"
#include "base/sysfs.h"
#include "base/text.h"

#define FILE_NAME "imctop/calibration.json"
#define TYPE "saved_calibration"

/* MemTotal may differ by this share, since kernels reserve different amounts. */
#define MEMORY_TOLERANCE 0.02

enum { VERSION_OF_FORMAT = 1, SIZE_LIMIT = 1 << 20 };

static const struct {
	const char *key, *what;
	size_t offset;
} figures[] = {
	{ "cpus", "number of online CPUs", offsetof(struct hardware, cpus) },
	{ "numa_nodes", "number of NUMA nodes", offsetof(struct hardware, nodes) },
	{ "memory_bytes", "amount of memory", offsetof(struct hardware, memory_bytes) },
	{ "dimms", "number of DIMMs", offsetof(struct hardware, dimms) },
	{ "dimm_bytes", "size of the DIMMs", offsetof(struct hardware, dimm_bytes) },
	{ "megatransfers_per_second", "speed of the memory",
	  offsetof(struct hardware, megatransfers) },
};

static uint64_t *figure_in(const struct hardware *hardware, size_t index)
{
	return (uint64_t *)((char *)hardware + figures[index].offset);
}

struct hardware hardware_of(const struct machine *machine)
{
	const struct cpu_identity *cpu = &machine->cpu;
	struct hardware hardware = { .nodes = machine->topology->numa.count };
	int64_t memory_kib =
		sysfs_number(formatted("%s/proc/meminfo", machine->request.root), "MemTotal:");
	struct cpu_list online;
	struct diag ignored;

	TEXT_SET(hardware.cpu, formatted("%s %d %d %d %d %s", cpu->vendor, cpu->family, cpu->model,
					 cpu->implementer, cpu->part, cpu->name));
	if (cpu_list_online(machine->request.root, &online, &ignored) == 0)
		hardware.cpus = (uint64_t)cpu_list_count(&online);
	hardware.memory_bytes = 1024 * (uint64_t)MAX(memory_kib, 0);
	for (const struct dimm *dimm = machine->dimms.slots;
	     dimm && dimm < machine->dimms.slots + machine->dimms.count; dimm++) {
		if (!dimm_is_in_use(dimm))
			continue;
		hardware.dimms++;
		hardware.dimm_bytes += dimm->bytes;
		hardware.megatransfers = MAX(hardware.megatransfers, dimm->megatransfers);
	}
	return hardware;
}

/*
 * Names what has changed, or returns NULL. Unknown figures are skipped, since only root can read
 * some of them.
 */
static const char *what_has_changed(const struct hardware *then, const struct hardware *now)
{
	if (strcmp(then->cpu, now->cpu) != 0)
		return "CPU";
	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		double before = (double)*figure_in(then, i), after = (double)*figure_in(now, i);

		if (before > 0 && after > 0 &&
		    fabs(after / before - 1) >
			    (figure_in(now, i) == &now->memory_bytes ? MEMORY_TOLERANCE : 0))
			return figures[i].what;
	}
	return NULL;
}

static double read_rate(const struct node *node)
{
	return node_number(node_required(node, "bytes_per_second"), 1, 1e15, 0);
}

static int read_id(const struct node *node, const char *key)
{
	return (int)node_integer(node_required(node, key), 0, INT_MAX, 0);
}

static void read_channel(const struct node *node, void *into)
{
	struct saved *saved = into;
	struct saved_channel *channel = APPEND(saved->channels, saved->channel_count);

	channel->socket = read_id(node, "socket");
	channel->node = read_id(node, "node");
	TEXT_SET(channel->id,
		 text_or(node_text(node_required(node, "id"), CHANNEL_ID_SIZE - 1), ""));
	TEXT_SET(channel->pmu,
		 text_or(node_text(node_required(node, "pmu"), PMU_NAME_SIZE - 1), ""));
}

static void read_quiet(const struct node *node, void *into)
{
	struct saved *saved = into;

	*APPEND(saved->quiet, saved->quiet_count) = (struct probe_figures){
		read_id(node, "cpu"),
		node_number(node_required(node, "latency_seconds"), 1e-9, 1e-3, 0), read_rate(node)
	};
}

static void read_verified(const struct node *node, void *into)
{
	name_list_add_once(into, text_or(node_text(*node, SENTENCE_LENGTH), ""));
}

int saved_parse(struct saved *saved, const char *file, const char *text, size_t size,
		struct diag *diag)
{
	struct document document = { .file = file, .diag = diag };
	struct node top = document_parse(&document, text, size),
		    version = node_required(&top, "version");

	*saved = (struct saved){ 0 };
	if (node_integer(version, 1, UINT32_MAX, 0) > VERSION_OF_FORMAT)
		node_reject(&version, "is newer than this imctop's %d", VERSION_OF_FORMAT);
	TEXT_SET(
		saved->hardware.cpu,
		text_or(node_text(node_required(&top, "cpu"), sizeof saved->hardware.cpu - 1), ""));
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		*figure_in(&saved->hardware, i) =
			node_integer(node_member(&top, figures[i].key), 0, INT64_MAX, 0);
	saved->bytes_per_second = node_number(node_member(&top, "bytes_per_second"), 1, 1e15, 0);
	rates_read(&saved->sockets, &top, "sockets");
	rates_read(&saved->nodes, &top, "nodes");
	node_each(node_member(&top, "channels"), read_channel, saved);
	saved->shares_channels = node_boolean(node_member(&top, "nodes_share_channels"));
	node_each(node_member(&top, "probe"), read_quiet, saved);
	node_each(node_member(&top, "verified"), read_verified, &saved->verified);
	memory_map_read(&saved->map, &top);
	document_release(document.root);
	return document.failed ? -1 : 0;
}

void saved_free(struct saved *saved)
{
	free(saved->sockets.items);
	free(saved->nodes.items);
	free(saved->channels);
	free(saved->quiet);
	name_list_free(&saved->verified);
	memory_map_free(&saved->map);
	memset(saved, 0, sizeof *saved);
}

static const char *system_path(const char *root)
{
	return formatted("%s/var/lib/" FILE_NAME, root);
}

const char *saved_path(const char *root, struct diag *diag)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");

	if (geteuid() == 0)
		return system_path(root);
	if (getauxval(AT_SECURE))
		diag_set(diag, PROBLEM_NOT_PERMITTED,
			 "with file capabilities, only the system's calibration is read. "
			 "To save it:\n    sudo imctop --calibrate --save");
	else if (state && *state == '/')
		return formatted("%s%s/" FILE_NAME, root, state);
	else if (home && *home == '/')
		return formatted("%s%s/.local/state/" FILE_NAME, root, home);
	else
		diag_set(diag, PROBLEM_FAILURE,
			 "there is nowhere to save the calibration. Set XDG_STATE_HOME or HOME");
	return NULL;
}

/* Returns NULL, or why the file is not used. */
static const char *load_file(struct saved *saved, const char *path, const struct machine *machine)
{
	struct buffer text = { 0 };
	const char *problem = NULL;
	struct stat status;
	struct diag diag;
	int error;

	if (stat(path, &status) < 0)
		return NULL;
	error = S_ISREG(status.st_mode) ? buffer_read_file(&text, path, SIZE_LIMIT) : -EINVAL;
	if (error) {
		problem = formatted("%s: %s", path, strerror(-error));
	} else if (saved_parse(saved, path, text.data, text.length, &diag)) {
		problem = formatted("%s", diag.message);
	} else {
		struct hardware now = hardware_of(machine);

		if (what_has_changed(&saved->hardware, &now))
			problem = formatted("the %s has changed since %s was made",
					    what_has_changed(&saved->hardware, &now), path);
	}
	buffer_free(&text);
	if (problem)
		saved_free(saved);
	return problem;
}

const char *saved_load(struct saved *saved, const struct machine *machine)
{
	struct diag ignored;
	const char *system = system_path(machine->request.root),
		   *own = geteuid() ? saved_path(machine->request.root, &ignored) : NULL;
	const char *problem, *system_problem;
	struct saved shared = { 0 };

	*saved = shared;
	problem = own ? load_file(saved, own, machine) : NULL;
	system_problem = load_file(&shared, system, machine);
	/* One that was confined to some CPUs has no peak, and gives way to one that has. */
	if (!*saved->hardware.cpu ||
	    (saved->bytes_per_second == 0 && shared.bytes_per_second > 0)) {
		saved_free(saved);
		*saved = shared;
		problem = text_or(system_problem, problem);
	} else {
		/* A user without permission to count can save peaks, but no map of channels. */
		if (saved->channel_count == 0) {
			for (size_t i = 0; i < shared.channel_count; i++)
				*APPEND(saved->channels, saved->channel_count) = shared.channels[i];
			saved->shares_channels |= shared.shares_channels;
		}
		saved_free(&shared);
	}
	return problem ? formatted("A saved calibration is not used: %s. "
				   "Replace it with --calibrate --save.",
				   problem) :
			 NULL;
}

void saved_put_quiet(struct buffer *out, const struct probe_figures *quiet, size_t count)
{
	json_open(out, "probe", "[");
	for (size_t i = 0; i < count; i++) {
		json_open(out, NULL, "{");
		json_put_count(out, "cpu", quiet[i].cpu);
		json_put_number(out, "latency_seconds", quiet[i].latency_seconds);
		json_put_number(out, "bytes_per_second", quiet[i].bytes_per_second);
		json_close(out, "}");
	}
	json_close(out, "]");
}

static void put_saved(const struct saved *saved, struct buffer *out)
{
	json_begin_line(out, VERSION_OF_FORMAT, TYPE);
	json_put_text(out, "cpu", saved->hardware.cpu);
	for (size_t i = 0; i < COUNT_OF(figures); i++)
		json_put_count(out, figures[i].key,
			       (int64_t)(*figure_in(&saved->hardware, i) & INT64_MAX));
	if (saved->bytes_per_second > 0)
		json_put_number(out, "bytes_per_second", round(saved->bytes_per_second));
	rates_write(&saved->sockets, "sockets", out);
	rates_write(&saved->nodes, "nodes", out);
	json_put_boolean(out, "nodes_share_channels", saved->shares_channels);
	if (saved->channel_count > 0) {
		json_open(out, "channels", "[");
		for (size_t i = 0; i < saved->channel_count; i++) {
			json_open(out, NULL, "{");
			json_put_count(out, "socket", saved->channels[i].socket);
			json_put_text(out, "id", saved->channels[i].id);
			json_put_text(out, "pmu", saved->channels[i].pmu);
			json_put_count(out, "node", saved->channels[i].node);
			json_close(out, "}");
		}
		json_close(out, "]");
	}
	if (saved->quiet_count > 0)
		saved_put_quiet(out, saved->quiet, saved->quiet_count);
	if (saved->verified.count > 0)
		json_put_texts(out, "verified", &saved->verified);
	memory_map_write(&saved->map, out);
	json_end_line(out);
}

int saved_prepare(const char *path, struct diag *diag)
{
	/* All users must be able to read the system's calibration. */
	sink_make_directories(path, geteuid() ? 0700 : 0755);
	/* The file is replaced by a new one, so its own mode does not matter. */
	return sink_check_path(formatted("%s.new", path), diag);
}

int saved_write(const struct saved *saved, const char *path, struct diag *diag)
{
	struct buffer text = { 0 };

	if (saved_prepare(path, diag))
		return -1;
	put_saved(saved, &text);
	return sink_replace(path, READABLE_BY_ALL, &text, diag);
}
