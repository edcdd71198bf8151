/* Whose memory served the traffic of processes, cgroups and resctrl's groups. */
#pragma once

#include "model/record.h"

/* Those rows of one scope that pass a test. */
struct selection {
	enum scope scope;
	bool (*has)(const struct row *row, const void *context);
	const void *context;
};

/* Adds what tasks on the socket of this index moved. `remote` is what other sockets served. */
void placement_add(struct socket_bytes *served, size_t socket_count, size_t socket, int64_t local,
		   int64_t remote);

/* The least that the memory of the machine, a socket or a node can have served to the rows. */
double placement_least_bytes(const struct record *record, const struct row *place,
			     const struct selection *selection);

/* The same for one row. */
double placement_least_of_row(const struct record *record, const struct row *place,
			      const struct row *row);

/* A copy of a sampled row, with only the likely part of its figures that this socket served. */
struct row placement_part(const struct record *record, const struct row *socket,
			  const struct row *row);
