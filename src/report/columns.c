#include "report/columns.h"

#include "base/text.h"
#include "model/cgroup.h"
#include "model/fields.h"
#include "model/ranking.h"

#define PROCESSES SCOPE_BIT(SCOPE_PROCESS)
#define CGROUPS SCOPE_BIT(SCOPE_CGROUP)
#define GROUPS SCOPE_BIT(SCOPE_GROUP)
#define SAMPLED (PROCESSES | CGROUPS)

enum kind { KIND_PERCENT, KIND_RATE, KIND_COUNT, KIND_ID, KIND_TEXT };

/* clang-format off */
static const struct {
	const char *heading;
	enum kind kind;
	int width;		     /* the least, including the blank that separates it */
	int rank;		     /* a narrow screen drops the highest first */
	unsigned required, optional; /* in the lists of these scopes */
	const char *key;	     /* of the row's field that has the number, if any */
	const char *whole;	     /* of the field that the number is divided by, if any */
} columns[COLUMN_COUNT] = {
	[COLUMN_SHARE] = { "share", KIND_PERCENT, 6, 1, SAMPLED, .key = "share" },
	[COLUMN_TOTAL] = { "total", KIND_RATE, 8, 2, GROUPS, .key = "total_bytes_per_second" },
	[COLUMN_LOCAL] = { "local", KIND_PERCENT, 7, 4, GROUPS, .key = "local_bytes", "total_bytes" },
	[COLUMN_READ] = { "read", KIND_RATE, 8, 3, 0, SAMPLED, .key = "read_bytes_per_second" },
	[COLUMN_WRITE] = { "write", KIND_RATE, 8, 9, 0, SAMPLED, .key = "write_bytes" },
	[COLUMN_REMOTE] = { "remote", KIND_PERCENT, 8, 10, 0, SAMPLED, "remote_read_bytes", "read_bytes" },
	[COLUMN_STALLS] = { "stalled", KIND_PERCENT, 9, 8, 0, SAMPLED, .key = "stall_share" },
	[COLUMN_CPU] = { "CPU", KIND_PERCENT, 7, 11, 0, PROCESSES, .key = "cpu_seconds" },
	[COLUMN_SOCKET] = { "socket", KIND_ID, 8, 14, 0, PROCESSES, .key = "socket" },
	[COLUMN_PROCESSES] = { "procs", KIND_COUNT, 7, 12, .required = CGROUPS },
	[COLUMN_PID] = { "pid", KIND_ID, 8, 6, PROCESSES, .key = "pid" },
	[COLUMN_QUALITY] = { "quality", KIND_TEXT, 12, 5, .optional = GROUPS },
	[COLUMN_USER] = { "user", KIND_TEXT, 9, 13, .optional = PROCESSES },
	[COLUMN_NAME] = { "name", KIND_TEXT, 16, 0, .required = SAMPLED | GROUPS },
	[COLUMN_CGROUP] = { "cgroup", KIND_TEXT, 17, 7, .required = PROCESSES },
};
/* clang-format on */

/* The count is unknown if --top left some of the cgroup's processes out of the sample. */
static double count_processes(const struct record *sample, const struct row *cgroup)
{
	struct cgroup_owner owner;
	int64_t weight = 0;
	int count = 0;

	if (!cgroup->user.cgroup)
		return NAN;
	owner = cgroup_owner(cgroup->user.cgroup);
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS) {
		if (cgroup_owner_has(&owner, process->user.cgroup)) {
			weight = count_add(weight, row_weight(process));
			count++;
		}
	}
	/* The row that was given may be a copy from an earlier sample. */
	cgroup = record_find_same(sample, cgroup);
	return cgroup && count > 0 && weight >= row_weight(cgroup) ? (double)count : NAN;
}

/* Bytes and seconds are shown as rates, unless they are a part of a whole. */
static double number_of(enum column_id id, const struct record *sample, const struct row *row)
{
	const struct field *field =
		columns[id].key ? figure_named(columns[id].key, row->scope) : NULL;
	double number;

	/* A share of all the traffic agrees with a culprit's, and one of the sampled events does
	 * not. */
	if (id == COLUMN_SHARE && field && row->flow.bytes[READ] != UNKNOWN)
		return part_of(row_traffic_bytes(row),
			       (double)sample->rows[MACHINE].flow.bytes[TOTAL]);
	if (!field)
		return id == COLUMN_PROCESSES ? count_processes(sample, row) : NAN;
	number = figure_of(field, sample, row);
	if (columns[id].whole)
		return part_of(number,
			       figure_of(figure_named(columns[id].whole, row->scope), sample, row));
	if (figure_is(field->key, "*_bytes"))
		return record_rate_of(sample, *(const int64_t *)field_in(field, sample, row));
	if (figure_is(field->key, "*_seconds"))
		return sample->interval_seconds > 0 ? number / sample->interval_seconds : NAN;
	return number;
}

static const char *text_of(enum column_id id, const struct record *sample, const struct row *row)
{
	bool is_cgroup = id == COLUMN_CGROUP || (id == COLUMN_NAME && row->scope == SCOPE_CGROUP);

	if (is_cgroup && row->user.cgroup)
		return row->scope == SCOPE_CGROUP &&
				       !cgroup_owner(row->user.cgroup).has_readable_path ?
			       row_title(row) :
			       cgroup_label(sample, row->user.cgroup);
	if (id == COLUMN_NAME)
		return row_title(row);
	if (id == COLUMN_USER)
		return row->user.owner;
	if (id == COLUMN_QUALITY && row->flow.quality != QUALITY_EXACT)
		return quality_names[row->flow.quality];
	return NULL;
}

struct cell column_cell(enum column_id id, const struct record *sample, const struct row *row)
{
	return (struct cell){ number_of(id, sample, row), text_of(id, sample, row) };
}

const char *column_format(enum column_id id, struct cell cell, enum unit unit)
{
	if (columns[id].kind == KIND_TEXT)
		return text_or(cell.text, id == COLUMN_QUALITY ? "" : "-");
	if (columns[id].kind == KIND_PERCENT)
		return format_percent(cell.number);
	if (columns[id].kind == KIND_RATE)
		return format_figure(cell.number / unit_bytes(unit));
	return isnan(cell.number) ? "-" : formatted("%.0f", cell.number);
}

const char *stall_heading(enum stall_kind kind)
{
	return kind == STALL_ANY_LOAD ? "load waits" : "stalled";
}

const char *column_heading(enum column_id id, enum scope scope, const struct record *sample)
{
	if (id == COLUMN_STALLS)
		return sample->summary.stall_kind == STALL_ANY_LOAD ? "waits" : "stalled";
	if (id == COLUMN_NAME && scope != SCOPE_GROUP)
		return scope == SCOPE_PROCESS ? "command" : "cgroup";
	return columns[id].heading;
}

bool column_is_text(enum column_id id)
{
	return columns[id].kind == KIND_TEXT;
}

bool column_is_amount(enum column_id id)
{
	return columns[id].kind < KIND_ID;
}

unsigned columns_of(enum scope scope, bool are_optional)
{
	unsigned set = 0;

	for (enum column_id id = 0; id < COLUMN_COUNT; id++)
		set |= (are_optional ? columns[id].optional : columns[id].required) &
				       SCOPE_BIT(scope) ?
			       COLUMN_BIT(id) :
			       0;
	return set;
}

void columns_fit(unsigned available, enum column_id sorted, int room, int widths[COLUMN_COUNT])
{
	for (enum column_id id = 0; id < COLUMN_COUNT; id++)
		widths[id] = id == sorted ? columns[id].width : 0;
	room -= widths[sorted];
	for (int rank = 0; rank < COLUMN_COUNT; rank++) {
		enum column_id id = 0;

		while (columns[id].rank != rank)
			id++;
		if (id == sorted || !(available & COLUMN_BIT(id)))
			continue;
		if (columns[id].width > room)
			break;
		widths[id] = columns[id].width;
		room -= widths[id];
	}
	/* The names of containers tend to be longer than those of programs. */
	if (widths[COLUMN_CGROUP]) {
		widths[COLUMN_CGROUP] += room - room / 5;
		room /= 5;
	}
	widths[COLUMN_NAME] += room;
}
