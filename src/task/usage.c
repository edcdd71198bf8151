/*
 * The remote event counts a part of only some of the reads, and perhaps only some of the time. So
 * it gives a share, which is applied to all of them. Each socket has its own, since a process with
 * all of its memory on one socket is local there and remote on the other.
 */
#include "task/usage.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/placement.h"

/* A share is unknown below the first, and earlier intervals count in it up to the second. */
#define FEWEST_SAMPLES 4
#define ENOUGH_SAMPLES 32

#define LEAST_KNOWN_SHARE 0.9 /* of its reads, for a process to have a remote figure */

struct evidence {
	double compared, remote; /* events */
	double samples;
};

struct socket_usage {
	int id;
	double reads;
	struct evidence fresh, kept;
};

static struct socket_usage *usage_on(struct usage *usage, int socket)
{
	for (size_t i = 0; i < usage->socket_count; i++)
		if (usage->sockets[i].id == socket)
			return &usage->sockets[i];
	APPEND(usage->sockets, usage->socket_count)->id = socket;
	return &usage->sockets[usage->socket_count - 1];
}

void usage_add(struct usage *usage, const struct ring_entry *entry)
{
	struct socket_usage *here = usage_on(usage, entry->socket);
	int64_t count = count_of(entry->count);

	here->fresh.samples += entry->is_compared || entry->role == TERM_REMOTE;
	if (entry->role == TERM_REMOTE) {
		here->fresh.remote += (double)count;
		return;
	}
	if (entry->role == TERM_WRITE) {
		usage->writes = count_add(usage->writes, count);
	} else {
		usage->events = count_add(usage->events, count);
		here->reads += (double)count;
		here->fresh.compared += entry->is_compared ? (double)count : 0;
	}
	vote_add(&usage->socket, entry->socket, (double)count);
	usage->samples++;
}

static double take_remote_share(struct socket_usage *here, double remote_weight)
{
	struct evidence *kept = &here->kept, *fresh = &here->fresh;
	double keep = fmax(1 - fresh->samples / ENOUGH_SAMPLES, 0);

	if (!isnan(remote_weight))
		*kept = (struct evidence){ keep * kept->compared + fresh->compared,
					   keep * kept->remote + remote_weight * fresh->remote,
					   keep * kept->samples + fresh->samples };
	*fresh = (struct evidence){ 0 };
	return kept->samples < FEWEST_SAMPLES ? NAN : fmin(kept->remote / kept->compared, 1);
}

static int64_t whole(double events)
{
	return llround(fmin(events, 0x1p62));
}

static void take_remote(struct usage *usage, const struct usage_terms *terms, struct row *row)
{
	struct socket_bytes served = { 0 };
	double known = 0, remote = 0;

	for (struct socket_usage *here = usage->sockets;
	     here < usage->sockets + usage->socket_count; here++) {
		double far = here->reads * take_remote_share(here, terms->remote_weight);

		if (isnan(far))
			continue;
		known += here->reads;
		remote += far;
		placement_add(&served, terms->plan->socket_count,
			      plan_find_socket(terms->plan, here->id), whole(here->reads - far),
			      whole(far));
	}
	if (known < LEAST_KNOWN_SHARE * (double)usage->events)
		return;
	row->user.remote_read_bytes = known > 0 ? whole(remote / known * (double)usage->events) : 0;
	row->user.served = served;
}

void usage_take(struct usage *usage, const struct usage_terms *terms, struct row *row)
{
	row->user.events = usage->events;
	row->user.socket.choice = usage->socket.choice;
	if (terms->plan)
		row->flow.bytes[READ] = usage->events;
	if (terms->plan && !isnan(terms->write_weight))
		row->flow.bytes[WRITE] = whole((double)usage->writes * terms->write_weight);
	row->user.events = count_add(row->user.events, row->flow.bytes[WRITE]);
	if (terms->plan && terms->has_remote)
		take_remote(usage, terms, row);
	for (size_t i = 0; i < usage->socket_count; i++)
		usage->sockets[i].reads = 0;
	*usage = (struct usage){ .sockets = usage->sockets, .socket_count = usage->socket_count };
}

void usage_free(struct usage *usage)
{
	free(usage->sockets);
}
