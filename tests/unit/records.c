#include "records.h"

#include <stdlib.h>

#include "model/limit.h"
#include "model/rollup.h"
#include "unit.h"

struct record *sample_at(int second, double a, double b, double c, double d)
{
	static const char *const names[] = { "ch0", "ch1" };
	static struct record sample;
	const double gigabytes[] = { a, b, c, d };

	record_free(&sample);
	record_init(&sample, RECORD_SAMPLE);
	sample.run = (struct run){ .id = "run", .host = "host" };
	sample.interval_seconds = 1;
	sample.elapsed_seconds = second;
	sample.time_us = second * INT64_C(1000000);
	sample.rows[MACHINE].limit = limit_of_peak(200e9, "smbios", FLAG_FALSE);
	for (size_t i = 0; i < 4; i++) {
		double rate = gigabytes[i] * 1e9;
		struct row *row;

		if (i % 2 == 0) {
			row = record_add_row(&sample, SCOPE_SOCKET, MACHINE);
			row->number = (int64_t)i / 2;
			row->limit = limit_of_peak(100e9, "smbios", FLAG_FALSE);
		}
		row = record_add_row(&sample, SCOPE_CHANNEL, 1 + 3 * (i / 2));
		row->name = names[i % 2];
		row->channel.populated = FLAG_TRUE;
		if (!isnan(rate))
			row->flow = (struct flow){ { (int64_t)rate, 0, (int64_t)rate },
						   { rate, 0, rate },
						   QUALITY_EXACT };
	}
	sample_roll_up(&sample);
	sample_rate_against_peaks(&sample);
	return &sample;
}

void add_process(struct record *sample, int64_t pid, int64_t events)
{
	struct row *process = record_add_row(sample, SCOPE_PROCESS, MACHINE);

	process->number = pid;
	process->user.events = process->flow.bytes[READ] = events;
}

struct row *nth(const struct record *record, enum scope scope, size_t n)
{
	FOR_EACH_ROW(row, record, scope)
		if (n-- == 0)
			return row;
	abort();
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct keeper *keeper = (struct keeper *)consumer;

	assert_false(keeper->finished || keeper->closed);
	record_copy(APPEND(keeper->records, keeper->count), record);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	((struct keeper *)consumer)->finished = true;
	((struct keeper *)consumer)->ending = ending;
}

static int serve(struct consumer *consumer, struct diag *diag)
{
	struct keeper *keeper = (struct keeper *)consumer;

	assert_false(keeper->closed);
	consumer->behind = keeper->count > 0 && keeper->stalls_for-- > 0;
	consumer->waits.until_ns = 1;
	if (keeper->fails_after && keeper->count >= (size_t)keeper->fails_after)
		return FAIL(diag, PROBLEM_FAILURE, "a scripted failure");
	return 0;
}

static int close_keeper(struct consumer *consumer, struct diag *diag)
{
	(void)diag;
	assert_false(((struct keeper *)consumer)->closed);
	((struct keeper *)consumer)->closed = true;
	return 0;
}

void keeper_init(struct keeper *keeper)
{
	*keeper = (struct keeper){ .consumer = { take, finish, serve, .close = close_keeper } };
}

void keeper_free(struct keeper *keeper)
{
	while (keeper->count > 0)
		record_free(&keeper->records[--keeper->count]);
	free(keeper->records);
}

const char *keeper_types(const struct keeper *keeper)
{
	const char *types = "";

	for (size_t i = 0; i < keeper->count; i++) {
		enum record_type type = keeper->records[i].type;

		types = formatted("%s%c", types,
				  type == RECORD_SAMPLE	 ? 's' :
				  type == RECORD_SUMMARY ? 'S' :
							   '?');
	}
	return types;
}
