/* A textfile for node_exporter, replaced atomically. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/lock.h"
#include "base/memory.h"
#include "base/sink.h"
#include "output/metrics.h"
#include "output/output.h"

struct prometheus {
	struct consumer consumer;
	const char *path;
	int lock; /* a locked descriptor of the file that is now at `path` */
	struct metric_counts counts;
	bool is_stale;
	bool finished;
	bool interrupted;
};

static int publish(struct prometheus *prometheus, struct diag *diag)
{
	struct buffer text = { 0 };
	const char *draft;
	int lock;

	prometheus->is_stale = false;
	/* After a failure the file was unlocked, and another copy of imctop may have taken it. */
	if (prometheus->lock < 0 &&
	    (prometheus->lock = lock_open(prometheus->path, O_RDONLY, diag)) < 0)
		return -1;
	/*
	 * A run that ended normally keeps its totals. An interrupted one drops them, since counters
	 * that stop would look like an idle machine.
	 */
	metrics_write(&prometheus->counts, !prometheus->finished, !prometheus->interrupted, &text);
	/* node_exporter reads only names that end in .prom, so it never sees the draft. */
	draft = sink_draft(prometheus->path, READABLE_BY_ALL, &text, diag);
	lock = draft ? lock_open(draft, O_RDONLY, diag) : -1;
	if (lock >= 0 && rename(draft, prometheus->path) == 0) {
		close(prometheus->lock);
		prometheus->lock = lock;
		return 0;
	}
	if (lock >= 0) {
		diag_set_errno(diag, errno, "cannot replace %s", prometheus->path);
		close(lock);
	}
	if (draft)
		unlink(draft);
	/* Remove the old file, which would go on saying that imctop is running. */
	unlink(prometheus->path);
	close(prometheus->lock);
	prometheus->lock = -1;
	return -1;
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct prometheus *prometheus = (struct prometheus *)consumer;

	metric_counts_take(&prometheus->counts, record);
	prometheus->is_stale |= record->type == RECORD_SAMPLE;
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct prometheus *prometheus = (struct prometheus *)consumer;

	prometheus->is_stale = prometheus->finished = true;
	prometheus->interrupted = ending != ENDING_COMPLETE;
}

static int serve(struct consumer *consumer, struct diag *diag)
{
	struct prometheus *prometheus = (struct prometheus *)consumer;

	return prometheus->is_stale ? publish(prometheus, diag) : 0;
}

static int close_prometheus(struct consumer *consumer, struct diag *diag)
{
	struct prometheus *prometheus = (struct prometheus *)consumer;

	(void)diag;
	if (prometheus->lock >= 0)
		close(prometheus->lock);
	metric_counts_free(&prometheus->counts);
	free(prometheus);
	return 0;
}

static struct consumer *open_prometheus(const struct output_request *request, struct diag *diag)
{
	struct prometheus *prometheus;
	struct stat status;

	/* Renaming would replace a device or a link, not write through it. */
	if (lstat(request->path, &status) == 0 && !S_ISREG(status.st_mode)) {
		diag_set(diag, PROBLEM_FAILURE,
			 "%s is not a regular file. Give --prometheus a name such as "
			 "/var/lib/prometheus/node-exporter/imctop.prom",
			 request->path);
		return NULL;
	}
	prometheus = memory_zeroed(1, sizeof *prometheus);
	*prometheus = (struct prometheus){ { take, finish, serve, .close = close_prometheus,
					     .retried_file = request->path },
					   .path = request->path,
					   .lock = -1 };
	if (publish(prometheus, diag) == 0)
		return &prometheus->consumer;
	close_prometheus(&prometheus->consumer, diag);
	return NULL;
}

const struct format prometheus_format = { .open = open_prometheus, .is_service = true };
