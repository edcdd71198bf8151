/*
 * The remote event counts a part of only some of the reads, and perhaps only some of the time. So
 * it gives a share, which is applied to all of them. Each socket has its own, since a process with
 * all of its memory on one socket is local there and remote on the other.
 */
#include "task/samples.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/placement.h"

/*
 * With fewer than FEWEST_SAMPLES, a share is unknown. With fewer than ENOUGH_SAMPLES, earlier
 * intervals contribute to it.
 */
#define FEWEST_SAMPLES 4
#define ENOUGH_SAMPLES 32

/* A process gets a remote figure only if that is known for this share of its reads. */
#define LEAST_KNOWN_SHARE 0.9

struct evidence {
	double compared, remote; /* events */
	double samples;
};

struct socket_samples {
	int id;
	double reads;
	struct evidence fresh, kept;
};

static struct socket_samples *samples_on(struct task_samples *samples, int socket)
{
	for (size_t i = 0; i < samples->socket_count; i++)
		if (samples->sockets[i].id == socket)
			return &samples->sockets[i];
	APPEND(samples->sockets, samples->socket_count)->id = socket;
	return &samples->sockets[samples->socket_count - 1];
}

void task_samples_add(struct task_samples *samples, const struct ring_entry *entry)
{
	struct socket_samples *here = samples_on(samples, entry->socket);
	int64_t count = count_of(entry->count);

	here->fresh.samples += entry->is_compared || entry->role == TERM_REMOTE;
	if (entry->role == TERM_REMOTE) {
		here->fresh.remote += (double)count;
		return;
	}
	if (entry->role == TERM_WRITE) {
		samples->writes = count_add(samples->writes, count);
	} else {
		samples->events = count_add(samples->events, count);
		here->reads += (double)count;
		here->fresh.compared += entry->is_compared ? (double)count : 0;
	}
	vote_add(&samples->socket, entry->socket, (double)count);
	samples->count++;
}

static double add_evidence(struct evidence *kept, const struct evidence *fresh,
			   double remote_weight)
{
	double keep = fmax(1 - fresh->samples / ENOUGH_SAMPLES, 0);

	if (!isnan(remote_weight))
		*kept = (struct evidence){ keep * kept->compared + fresh->compared,
					   keep * kept->remote + remote_weight * fresh->remote,
					   keep * kept->samples + fresh->samples };
	return kept->samples < FEWEST_SAMPLES ? NAN : fmin(kept->remote / kept->compared, 1);
}

static double take_remote_share(struct socket_samples *here, struct task_samples *pool,
				double remote_weight)
{
	double share = add_evidence(&here->kept, &here->fresh, remote_weight);

	if (isnan(share))
		share = add_evidence(&samples_on(pool, here->id)->kept, &here->fresh,
				     remote_weight);
	here->fresh = (struct evidence){ 0 };
	return share;
}

static int64_t whole(double events)
{
	return llround(fmin(events, 0x1p62));
}

static void take_remote(struct task_samples *samples, struct task_samples *pool,
			const struct sample_weights *weights, struct row *row)
{
	struct socket_bytes served = { 0 };
	double known = 0, remote = 0;

	for (struct socket_samples *here = samples->sockets;
	     here < samples->sockets + samples->socket_count; here++) {
		double far = here->reads * take_remote_share(here, pool, weights->remote_weight);

		if (isnan(far))
			continue;
		known += here->reads;
		remote += far;
		placement_add(&served, weights->plan->socket_count,
			      plan_find_socket(weights->plan, here->id), whole(here->reads - far),
			      whole(far));
	}
	if (known < LEAST_KNOWN_SHARE * (double)samples->events)
		return;
	row->user.remote_read_bytes =
		known > 0 ? whole(remote / known * (double)samples->events) : 0;
	row->user.served = served;
}

void task_samples_take(struct task_samples *samples, struct task_samples *pool,
		       const struct sample_weights *weights, struct row *row)
{
	row->user.events = samples->events;
	row->user.socket.choice = samples->socket.choice;
	if (weights->plan)
		row->flow.bytes[READ] = samples->events;
	if (weights->plan && !isnan(weights->write_weight))
		row->flow.bytes[WRITE] = whole((double)samples->writes * weights->write_weight);
	row->user.events = count_add(row->user.events, row->flow.bytes[WRITE]);
	if (weights->plan && weights->has_remote)
		take_remote(samples, pool, weights, row);
	for (size_t i = 0; i < samples->socket_count; i++)
		samples->sockets[i].reads = 0;
	*samples = (struct task_samples){ .sockets = samples->sockets,
					  .socket_count = samples->socket_count };
}

void task_samples_free(struct task_samples *samples)
{
	free(samples->sockets);
}
