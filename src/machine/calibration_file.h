/* What --calibrate --save keeps: a stored format, which imctop-json(5) describes. */
#pragma once

#include "base/buffer.h"
#include "machine/machine.h"

/*
 * A saved calibration is valid only while these are unchanged. A number is 0 if it could not be
 * read.
 */
struct hardware {
	char cpu[192];
	uint64_t cpus, nodes, memory_bytes;
	uint64_t dimms, dimm_bytes, megatransfers;
};

struct saved_channel {
	int socket, node;
	char id[CHANNEL_ID_SIZE];
	char pmu[PMU_NAME_SIZE];
};

/* What the probe measures from one CPU. */
struct probe_figures {
	int cpu;
	double latency_seconds, bytes_per_second;
};

/* A zeroed struct means that there is no calibration. */
struct saved {
	struct hardware hardware;
	double bytes_per_second; /* 0 if the calibration was confined to some CPUs */
	struct rates sockets, nodes;
	struct saved_channel *channels; /* the channels of every family that has been calibrated */
	size_t channel_count;
	bool shares_channels; /* nodes share channels, so channels cannot be mapped to nodes */
	struct probe_figures *quiet;
	size_t quiet_count;
	struct memory_map map;
	struct name_list verified; /* the ids of the counters that saw the known bytes */
};

struct hardware hardware_of(const struct machine *machine);

/*
 * Loads the calibration that is valid for this machine, if there is one. Returns NULL, or a warning
 * as temporary text.
 */
const char *saved_load(struct saved *saved, const struct machine *machine);

/* Call saved_free() even after a failure. */
int saved_parse(struct saved *saved, const char *file, const char *text, size_t size,
		struct diag *diag);
void saved_free(struct saved *saved);

/* The path of this user's calibration file, as temporary text; NULL on failure. */
const char *saved_path(const char *root, struct diag *diag);

/* Creates the directory of `path`, and fails if the file could not be written there. */
int saved_prepare(const char *path, struct diag *diag);

/* Replaces the file at `path` atomically. */
int saved_write(const struct saved *saved, const char *path, struct diag *diag);

/* Writes the array "probe", which a calibration's JSON has too. */
void saved_put_quiet(struct buffer *out, const struct probe_figures *quiet, size_t count);
