/* Works out which socket's memory served the traffic of processes, cgroups and resctrl groups. */
#pragma once

#include "model/record.h"

/* The rows of one scope for which has() returns true. */
struct row_filter {
	enum scope scope;
	bool (*has)(const struct row *row, const void *context);
	const void *context;
};

/*
 * Adds the traffic of tasks that ran on the socket with index `socket`. That socket's memory served
 * `local` bytes, and other sockets served `remote` bytes.
 */
void placement_add(struct socket_bytes *served, size_t socket_count, size_t socket, int64_t local,
		   int64_t remote);

/*
 * A lower bound on the bytes that `domain` (the machine, a socket or a node) served to the selected
 * rows.
 */
double placement_least_bytes(const struct record *record, const struct row *domain,
			     const struct row_filter *filter);

/* The same for one row. */
double placement_least_of_row(const struct record *record, const struct row *domain,
			      const struct row *row);
