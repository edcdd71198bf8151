#include "model/ranking.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/fields.h"

bool row_is_others(const struct row *row)
{
	if (row->scope == SCOPE_PROCESS)
		return row->number == UNKNOWN;
	return row->scope == SCOPE_CGROUP ? !row->user.cgroup : text_equals(row->name, OTHERS);
}

int row_compare_identity(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = ORDER(a->number, b->number);

	if (order == 0 && a->scope != SCOPE_GROUP)
		order = strcmp(text_or(a->user.cgroup, ""), text_or(b->user.cgroup, ""));
	/* Pid 0 stands for all tasks outside our pid namespace, which only their cgroups tell
	 * apart. */
	if (order != 0 || a->scope == SCOPE_CGROUP || a->number == 0)
		return order;
	order = strcmp(text_or(a->name, ""), text_or(b->name, ""));
	/* Pids are reused, and scripts share a name. The command may become known only later. */
	return order == 0 && a->user.command && b->user.command ?
		       strcmp(a->user.command, b->user.command) :
		       order;
}

const struct row *record_find_same(const struct record *record, const struct row *row)
{
	FOR_EACH_ROW(other, record, row->scope)
		if (row_compare_identity(row, other) == 0)
			return other;
	return NULL;
}

int64_t row_weight(const struct row *row)
{
	if (row->user.events != UNKNOWN)
		return row->user.events;
	return MAX(row->flow.bytes[scopes[row->scope].is_sampled ? READ : TOTAL], 0);
}

double row_traffic_bytes(const struct row *row)
{
	return fmax((double)row->flow.bytes[READ], 0) + fmax((double)row->flow.bytes[WRITE], 0);
}

double row_socket_lead(const struct row *row)
{
	return row->user.socket.choice == UNKNOWN ?
		       0 :
		       fmin(row->user.socket.lead, (double)row_weight(row));
}

const char *row_title(const struct row *row)
{
	/*
	 * If a process has renamed itself, as a browser's processes do, that name is more
	 * informative.
	 */
	if (row->user.command && (strchr(row->user.command, ' ') ||
				  text_starts_with(row->user.command, text_or(row->name, ""))))
		return row->user.command;
	return text_or(row->name, "-");
}

double part_of(double part, double whole)
{
	return part >= 0 && whole > 0 ? fmin(part / whole, 1) : NAN;
}

double row_remote_share(const struct row *row)
{
	return part_of((double)row->user.remote_read_bytes, (double)row->flow.bytes[READ]);
}

struct row row_without_figures(const struct row *row)
{
	struct row blank = row_of(row->scope, MACHINE);

	blank.number = row->number;
	blank.name = row->name;
	blank.user.command = row->user.command;
	blank.user.owner = row->user.owner;
	blank.user.cgroup = row->user.cgroup;
	return blank;
}

double record_rate_of(const struct record *record, int64_t bytes)
{
	const struct flow *all = &record->rows[MACHINE].flow;

	return bytes == 0 ? 0 :
			    all->rate[TOTAL] * part_of((double)bytes, (double)all->bytes[TOTAL]);
}

int64_t record_unexplained_bytes(const struct record *record)
{
	int64_t left = record->attribution.unattributed_bytes;

	FOR_EACH_ROW(process, record, SCOPE_PROCESS)
		if (left != UNKNOWN && process->flow.bytes[WRITE] != UNKNOWN)
			left -= MIN(left, process->flow.bytes[WRITE]);
	return left;
}

bool record_has_task_figure(const struct record *record, const char *key)
{
	const struct field *field = figure_named(key, SCOPE_PROCESS);

	FOR_EACH_ROW(process, record, SCOPE_PROCESS)
		if (!isnan(figure_of(field, record, process)))
			return true;
	return false;
}

void record_add_up_remote_reads(const struct record *record, double *reads, double *remote)
{
	FOR_EACH_ROW(process, record, SCOPE_PROCESS) {
		if (!isnan(row_remote_share(process))) {
			*reads += (double)process->flow.bytes[READ];
			*remote += row_remote_share(process) * (double)process->flow.bytes[READ];
		}
	}
}

static void add_served(struct socket_bytes *into, const struct socket_bytes *part)
{
	for (size_t i = 0; i < part->count; i++)
		into->bytes[i] = count_add(i < into->count ? into->bytes[i] : 0, part->bytes[i]);
	into->count = MAX(into->count, part->count);
}

void row_absorb(struct row *into, const struct row *part)
{
	struct flow *flow = &into->flow;

	if (!row_is_others(into) && part->user.socket.choice != UNKNOWN)
		vote_add(&into->user.socket, part->user.socket.choice, row_socket_lead(part));
	if (quality_has_numbers(flow->quality) || quality_has_numbers(part->flow.quality))
		flow->quality = MIN(MAX(flow->quality, part->flow.quality), QUALITY_PARTIAL);
	FOR_EACH_FIELD_OF(field, into->scope) {
		void *sum = field_in(field, NULL, into), *more = field_in(field, NULL, part);

		if (field->adds_up && field->type == FIELD_COUNT)
			*(int64_t *)sum = count_add(*(int64_t *)sum, *(int64_t *)more);
		else if (field->adds_up)
			*(double *)sum = to_millionths(figure_add(*(double *)sum, *(double *)more));
	}
	add_served(&into->user.served, &part->user.served);
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		flow->bytes[d] = count_add(flow->bytes[d], part->flow.bytes[d]);
		flow->rate[d] = figure_add(flow->rate[d], part->flow.rate[d]);
	}
}

void row_take_newer_names(struct row *row, struct name_list *texts, const struct row *newer)
{
	const char *name = text_or(newer->name, row->name);
	const char *command = text_or(newer->user.command, row->user.command);
	const char *owner = text_or(newer->user.owner, row->user.owner);
	struct name_list old = *texts;

	if (text_equals(name, row->name) && text_equals(command, row->user.command) &&
	    text_equals(owner, row->user.owner))
		return;
	*texts = (struct name_list){ 0 };
	row->name = name;
	row->user.command = command;
	row->user.owner = owner;
	row_keep_texts(row, texts);
	name_list_free(&old);
}

struct row ranking_others(const struct row *first)
{
	struct row others = *first;

	others.name = OTHERS;
	others.number = others.user.socket.choice = UNKNOWN;
	others.user.socket.lead = NAN;
	others.user.cgroup = others.user.command = others.user.owner = NULL;
	return others;
}

/* The row of others goes last, however large it is. */
static int busiest_first(const void *a, const void *b)
{
	if (row_is_others(a) != row_is_others(b))
		return row_is_others(a) ? 1 : -1;
	if (row_weight(a) != row_weight(b))
		return ORDER(row_weight(b), row_weight(a));
	return row_compare_identity(a, b);
}

void ranking_finish(struct record *record, size_t first, size_t most)
{
	size_t count = record->row_count - first;
	struct row *rows;
	double all = 0;

	if (count == 0)
		return;
	rows = record->rows + first;
	memory_sort(rows, count, sizeof *rows, busiest_first);
	if (count > most) {
		size_t kept = MIN(most, ROW_LIMIT - 1);

		rows[kept] = ranking_others(&rows[kept]);
		while (count > kept + 1)
			row_absorb(&rows[kept], &rows[--count]);
		record->row_count = first + count;
	}
	for (size_t i = 0; i < count; i++)
		all += (double)row_weight(&rows[i]);
	for (size_t i = 0; i < count; i++) {
		struct user_part *user = &rows[i].user;

		user->share = to_millionths((double)row_weight(&rows[i]) / all);
		user->stall_share = user->cycle_samples < FEWEST_CYCLE_SAMPLES ?
					    NAN :
					    to_thousandths(part_of((double)user->stall_samples,
								   (double)user->cycle_samples));
	}
}

static int64_t scaled(int64_t count, double factor, int64_t most)
{
	return count == UNKNOWN ? UNKNOWN : (int64_t)fmin((double)count * factor, (double)most);
}

/* Scales the processes' counts of one direction, to at most `left` bytes. Returns what is left. */
static int64_t share_out(struct record *sample, enum direction direction, double bytes_per_event,
			 int64_t left)
{
	double events = 0;

	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		events += fmax((double)process->flow.bytes[direction], 0);
	bytes_per_event = fmin(bytes_per_event, (double)left / events);
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS) {
		struct user_part *user = &process->user;
		int64_t bytes = scaled(process->flow.bytes[direction], bytes_per_event, left);

		process->flow.bytes[direction] = bytes;
		left -= MAX(bytes, 0);
		if (direction != READ)
			continue;
		user->remote_read_bytes = scaled(user->remote_read_bytes, bytes_per_event, bytes);
		for (size_t i = 0; i < user->served.count; i++)
			user->served.bytes[i] =
				scaled(user->served.bytes[i], bytes_per_event, bytes);
	}
	return left;
}

static void forget_bytes(struct record *sample)
{
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS) {
		process->flow = unknown_flow;
		process->user.remote_read_bytes = UNKNOWN;
		process->user.served.count = 0;
	}
}

void sample_estimate_bytes(struct record *sample, double bytes_per_event)
{
	const struct flow *all = &sample->rows[MACHINE].flow;
	enum direction bound = all->bytes[READ] != UNKNOWN ? READ : TOTAL;
	int64_t rest;

	if (all->bytes[bound] == UNKNOWN || !isfinite(bytes_per_event)) {
		forget_bytes(sample);
		return;
	}
	rest = all->bytes[TOTAL] - all->bytes[bound] +
	       share_out(sample, READ, bytes_per_event, all->bytes[bound]);
	share_out(sample, WRITE, bytes_per_event,
		  all->bytes[WRITE] != UNKNOWN ? all->bytes[WRITE] : rest);
	sample->attribution.unattributed_bytes = rest;
	/* Scale the controller's rate, so that the processes' rates cannot add up to more. */
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		process->flow.rate[READ] =
			process->flow.bytes[READ] ?
				floor(all->rate[bound] * part_of((double)process->flow.bytes[READ],
								 (double)all->bytes[bound])) :
				0;
}
