/* What --calibrate --save keeps: a stored format, which imctop-json(5) describes. */
#pragma once

#include "base/buffer.h"
#include "machine/machine.h"

/* What must not have changed. Each is 0 where it could not be read. */
struct hardware {
	char cpu[192];
	uint64_t cpus, nodes, memory_bytes;
	uint64_t dimms, dimm_bytes, megatransfers;
};

struct saved_peak {
	int id;
	double bytes_per_second;
};

struct saved_peaks {
	struct saved_peak *items;
	size_t count;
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

/* A zeroed one is none. */
struct saved {
	struct hardware hardware;
	double bytes_per_second;
	struct saved_peaks sockets, nodes;
	struct saved_channel *channels; /* of every family that has been calibrated */
	size_t channel_count;
	bool shares_channels; /* its nodes do, so that there can be no map */
	struct probe_figures *quiet;
	size_t quiet_count;
	struct memory_map map;
};

struct hardware hardware_of(const struct machine *machine);

/* The one that holds for this machine, if any. Returns NULL, or a warning as temporary text. */
const char *saved_load(struct saved *saved, const struct machine *machine);

/* It needs saved_free() in every case. */
int saved_parse(struct saved *saved, const char *file, const char *text, size_t size,
		struct diag *diag);
void saved_free(struct saved *saved);

/* This user's file, as temporary text; NULL on failure. */
const char *saved_path(const char *root, struct diag *diag);

/* Makes its directory, and fails if the file could not be written there. */
int saved_prepare(const char *path, struct diag *diag);

/* Replaces that file in one step. */
int saved_write(const struct saved *saved, const char *path, struct diag *diag);

/* Writes the array "probe", which a calibration's JSON has too. */
void saved_put_quiet(struct buffer *out, const struct probe_figures *quiet, size_t count);

/* 0 if it has none. */
double saved_peak_of(const struct saved_peaks *peaks, int id);
