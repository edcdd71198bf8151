#include "tui/columns.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/ranking.h"

#define PROCESSES SCOPE_BIT(SCOPE_PROCESS)
#define CGROUPS SCOPE_BIT(SCOPE_CGROUP)
#define GROUPS SCOPE_BIT(SCOPE_GROUP)

enum kind { KIND_PERCENT, KIND_RATE, KIND_COUNT, KIND_ID, KIND_TEXT };

static const struct {
	const char *heading;
	enum kind kind;
	int width;		     /* the least, including the blank that separates it */
	unsigned required, optional; /* in the lists of these scopes */
} columns[COLUMN_COUNT] = {
	[COLUMN_SHARE] = { "share", KIND_PERCENT, 6, PROCESSES | CGROUPS, 0 },
	[COLUMN_TOTAL] = { "total", KIND_RATE, 8, GROUPS, 0 },
	[COLUMN_LOCAL] = { "local", KIND_PERCENT, 7, GROUPS, 0 },
	[COLUMN_READ] = { "read", KIND_RATE, 8, 0, PROCESSES | CGROUPS },
	[COLUMN_WRITE] = { "write", KIND_RATE, 8, 0, PROCESSES | CGROUPS },
	[COLUMN_REMOTE] = { "remote", KIND_PERCENT, 8, 0, PROCESSES | CGROUPS },
	[COLUMN_CPU] = { "CPU", KIND_PERCENT, 7, 0, PROCESSES },
	[COLUMN_SOCKET] = { "socket", KIND_ID, 8, 0, PROCESSES },
	[COLUMN_PROCESSES] = { "procs", KIND_COUNT, 7, CGROUPS, 0 },
	[COLUMN_PID] = { "pid", KIND_ID, 8, PROCESSES, 0 },
	[COLUMN_QUALITY] = { "quality", KIND_TEXT, 12, 0, GROUPS },
	[COLUMN_USER] = { "user", KIND_TEXT, 9, 0, PROCESSES },
	[COLUMN_NAME] = { "name", KIND_TEXT, 16, PROCESSES | CGROUPS | GROUPS, 0 },
	[COLUMN_CGROUP] = { "cgroup", KIND_TEXT, 17, PROCESSES, 0 },
};

/* A narrow screen drops the columns from the end of this list. */
static const enum column_id by_importance[] = {
	COLUMN_NAME,	COLUMN_SHARE,	  COLUMN_TOTAL,	 COLUMN_READ,	COLUMN_LOCAL,
	COLUMN_QUALITY, COLUMN_PID,	  COLUMN_CGROUP, COLUMN_WRITE,	COLUMN_REMOTE,
	COLUMN_CPU,	COLUMN_PROCESSES, COLUMN_USER,	 COLUMN_SOCKET,
};

static double known(int64_t count)
{
	return count == UNKNOWN ? NAN : (double)count;
}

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
	/* The row that was given may hold only one socket's part of the cgroup. */
	cgroup = record_find_same(sample, cgroup);
	return cgroup && count > 0 && weight >= row_weight(cgroup) ? (double)count : NAN;
}

static double number_of(enum column_id id, const struct record *sample, const struct row *row)
{
	switch (id) {
	case COLUMN_SHARE:
		return row->user.share;
	case COLUMN_TOTAL:
		return row->flow.rate[TOTAL];
	case COLUMN_LOCAL:
		return row_local_share(row);
	case COLUMN_READ:
		return row->flow.rate[READ];
	case COLUMN_WRITE:
		return record_rate_of(sample, row->flow.bytes[WRITE]);
	case COLUMN_REMOTE:
		return row_remote_share(row);
	case COLUMN_CPU:
		return sample->interval_seconds > 0 ?
			       row->user.cpu_seconds / sample->interval_seconds :
			       NAN;
	case COLUMN_SOCKET:
		return known(row->user.socket.choice);
	case COLUMN_PROCESSES:
		return count_processes(sample, row);
	case COLUMN_PID:
		return known(row->number);
	default:
		return NAN;
	}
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

const char *column_heading(enum column_id id, enum scope scope)
{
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

unsigned columns_required(enum scope scope)
{
	unsigned set = 0;

	for (enum column_id id = 0; id < COLUMN_COUNT; id++)
		set |= columns[id].required & SCOPE_BIT(scope) ? COLUMN_BIT(id) : 0;
	return set;
}

unsigned columns_optional(enum scope scope)
{
	unsigned set = 0;

	for (enum column_id id = 0; id < COLUMN_COUNT; id++)
		set |= columns[id].optional & SCOPE_BIT(scope) ? COLUMN_BIT(id) : 0;
	return set;
}

void columns_fit(unsigned available, enum column_id sorted, int room, int widths[COLUMN_COUNT])
{
	for (enum column_id id = 0; id < COLUMN_COUNT; id++)
		widths[id] = id == sorted ? columns[id].width : 0;
	room -= widths[sorted];
	for (const enum column_id *id = by_importance; id < by_importance + COUNT_OF(by_importance);
	     id++) {
		if (*id == sorted || !(available & COLUMN_BIT(*id)))
			continue;
		if (columns[*id].width > room)
			break;
		widths[*id] = columns[*id].width;
		room -= widths[*id];
	}
	/* The names of containers tend to be longer than those of programs. */
	if (widths[COLUMN_CGROUP]) {
		widths[COLUMN_CGROUP] += room - room / 5;
		room /= 5;
	}
	widths[COLUMN_NAME] += room;
}
