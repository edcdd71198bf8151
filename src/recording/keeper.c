#include "recording/keeper.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "recording/indexer.h"

/* A replay can index the samples since the last update in a fraction of a second. */
#define UPDATE_EVERY_NS (3600 * NS_PER_SECOND)

struct keeper {
	const struct sink *sink;
	struct volume volume; /* with a descriptor of its own, which outlasts a rotation */
	ino_t inode;
	struct indexer indexer;
	int64_t due_ns;
	bool is_last_update; /* nothing more will be written to the current file */
};

/* Closing the descriptor drops the lock on its file, so the sink must have left that file. */
static void follow_sink(struct keeper *keeper)
{
	if (keeper->volume.fd >= 0)
		close(keeper->volume.fd);
	keeper->volume.fd = fcntl(keeper->sink->fd, F_DUPFD_CLOEXEC, 3);
	keeper->inode = keeper->sink->status.st_ino;
	keeper->is_last_update = false;
}

struct keeper *keeper_open(const struct sink *sink)
{
	struct keeper *keeper;

	if (!sink_is_named_file(sink) || !cache_beside(sink->name))
		return NULL;
	keeper = memory_zeroed(1, sizeof *keeper);
	keeper->sink = sink;
	keeper->volume = (struct volume){ .fd = -1, .is_file = true };
	keeper->due_ns = clock_ns(CLOCK_MONOTONIC) + UPDATE_EVERY_NS;
	text_replace(&keeper->volume.name, sink->name);
	follow_sink(keeper);
	return keeper;
}

void keeper_close(struct keeper *keeper)
{
	if (!keeper)
		return;
	indexer_close(&keeper->indexer);
	close(keeper->volume.fd);
	free(keeper->volume.name);
	free(keeper->volume.gzip_damage);
	free(keeper);
}

bool keeper_step(struct keeper *keeper, bool is_ending)
{
	bool was_rotated = keeper->sink->fd >= 0 && keeper->sink->status.st_ino != keeper->inode;

	if (indexer_is_busy(&keeper->indexer)) {
		indexer_step(&keeper->indexer);
	} else if (keeper->is_last_update) {
		if (was_rotated)
			follow_sink(keeper);
		return was_rotated;
	} else if (was_rotated || is_ending || clock_ns(CLOCK_MONOTONIC) >= keeper->due_ns) {
		keeper->is_last_update = was_rotated || is_ending;
		keeper->due_ns = clock_ns(CLOCK_MONOTONIC) + UPDATE_EVERY_NS;
		indexer_open(&keeper->indexer, &keeper->volume, INDEX_AS_RECORDER, 0);
	} else {
		return false;
	}
	if (!indexer_is_busy(&keeper->indexer))
		indexer_close(&keeper->indexer);
	return true;
}
