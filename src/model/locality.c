/*
 * A row's `served` holds the bytes for which the CPU reported the serving socket. For the other
 * bytes, we use the controllers' totals: whatever the other sockets cannot have served, this socket
 * must have served.
 */
#include "model/locality.h"

/*
 * Sampling error can make a socket's tasks seem to move this many times what the socket served,
 * even if all their traffic is local.
 */
#define SAMPLING_EXCESS 1.1

/* One direction of the traffic, as one socket sees it. */
struct account {
	double served;
	double placed;	      /* the selected rows' bytes that the socket is known to have served */
	double others_placed; /* the same for the other rows */
	/* Bytes with an unknown serving socket, from other rows that ran on this socket. */
	double others_ran_here;
};

void placement_add(struct socket_bytes *served, size_t socket_count, size_t socket, int64_t local,
		   int64_t remote)
{
	if (socket_count < 2 || socket_count > PLACED_SOCKET_LIMIT || socket >= socket_count)
		return;
	served->count = socket_count;
	served->bytes[socket] = count_add(served->bytes[socket], local);
	if (socket_count == 2)
		served->bytes[1 - socket] = count_add(served->bytes[1 - socket], remote);
}

static double bytes_of(const struct row *row, enum direction direction)
{
	return fmax((double)row->flow.bytes[direction], 0);
}

/*
 * NAN if the domain was not counted. If the controller gives only a total, that is the upper bound
 * for each direction.
 */
static double served_by(const struct row *domain, enum direction direction)
{
	int64_t bytes =
		domain->flow.bytes[domain->flow.bytes[direction] != UNKNOWN ? direction : TOTAL];

	return bytes == UNKNOWN ? NAN : (double)bytes;
}

/* An estimate's sockets are where the cores ran, and not where the memory is. */
static bool is_placed(const struct record *record, const struct row *row, enum direction direction)
{
	return row->user.served.count > 0 && direction != WRITE && !record_is_estimate(record);
}

static double placed_on(const struct row *row, size_t socket)
{
	return socket < row->user.served.count ? (double)row->user.served.bytes[socket] : 0;
}

static struct account account_of(const struct record *record, const struct row *socket,
				 size_t index, const struct row_filter *filter,
				 enum direction direction)
{
	struct account account = { .served = served_by(socket, direction) };

	FOR_EACH_ROW(row, record, filter->scope) {
		bool has_place = is_placed(record, row, direction);

		if (filter->has(row, filter->context))
			account.placed += has_place ? placed_on(row, index) : 0;
		/* A control group includes its monitor groups, so groups cannot be added up. */
		else if (row->scope == SCOPE_GROUP)
			continue;
		else if (has_place)
			account.others_placed += placed_on(row, index);
		else if (row->user.socket.choice == socket->number)
			account.others_ran_here += bytes_of(row, direction);
	}
	return account;
}

/* How much of the filter's unplaced bytes the socket may have served. */
static double room_in(const struct account *account)
{
	double room = fmax(account->served - account->placed - account->others_placed, 0);

	if (isnan(account->served))
		return INFINITY;
	/* Other tasks are taken to use their own socket's memory, unless it served too little. */
	if (account->others_ran_here > SAMPLING_EXCESS * room)
		return room;
	return fmax(room - account->others_ran_here, 0);
}

/* `target` is a socket, or the machine. */
static double least_in(const struct record *record, const struct row *target,
		       const struct row_filter *filter, enum direction direction)
{
	double least = 0, placed_here = 0;
	size_t index = 0;

	FOR_EACH_ROW(row, record, filter->scope)
		if (filter->has(row, filter->context))
			least += bytes_of(row, direction);
	if (target == record->rows || least == 0)
		return least;
	FOR_EACH_ROW(socket, record, SCOPE_SOCKET) {
		struct account account = account_of(record, socket, index++, filter, direction);

		if (socket == target)
			placed_here = account.placed;
		else
			least -= account.placed + room_in(&account);
	}
	return fmin(fmax(least, placed_here), served_by(target, direction));
}

double placement_least_bytes(const struct record *record, const struct row *domain,
			     const struct row_filter *filter)
{
	const struct row *target =
		domain->scope == SCOPE_NODE ? &record->rows[domain->parent] : domain;
	double least = filter->scope == SCOPE_GROUP ?
			       least_in(record, target, filter, TOTAL) :
			       least_in(record, target, filter, READ) +
				       least_in(record, target, filter, WRITE);

	/*
	 * The CPU never reports the node, so assume that all traffic of the socket's other nodes
	 * came from these rows.
	 */
	least -= bytes_of(target, TOTAL) - bytes_of(domain, TOTAL);
	return fmin(fmax(least, 0), bytes_of(domain, TOTAL));
}

static bool is_same_row(const struct row *row, const void *other)
{
	return row == other;
}

double placement_least_of_row(const struct record *record, const struct row *domain,
			      const struct row *row)
{
	return placement_least_bytes(record, domain,
				     &(struct row_filter){ row->scope, is_same_row, row });
}
