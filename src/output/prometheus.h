/* A textfile for node_exporter, replaced atomically. */
#pragma once

#include "base/diag.h"
#include "sample/sample.h"

enum prometheus_state {
	PROMETHEUS_RUNNING,
	PROMETHEUS_FINISHED,	/* a bounded run is over: its totals stay, for whoever asked */
	PROMETHEUS_INTERRUPTED, /* counters that stand still would read as an idle machine, so they
				   go */
};

struct prometheus;

/* The path must outlive the result. */
struct prometheus *prometheus_new(const char *path);
void prometheus_free(struct prometheus *prometheus);

void prometheus_add(struct prometheus *prometheus, const struct sample *sample);
int prometheus_publish(struct prometheus *prometheus, enum prometheus_state state,
		       struct diag *diag);
