#include "task/containers.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/ranking.h"

/* A manager may write its files a moment after the start, so the search is tried again. */
enum { LONGEST_WAIT_INTERVALS = 256, INTERVALS_KEPT = 600 };

struct container {
	uint64_t key;
	char *short_id;
	char *name; /* these two are NULL until they are found */
	char *pod;
	char *program; /* the busiest so far, by a vote */
	struct vote vote;
	uint64_t last_seen, next_search, wait;
};

static void search(struct containers *containers, struct container *container,
		   const struct cgroup_owner *owner)
{
	const char *name;

	if (container->name || containers->interval < container->next_search)
		return;
	if (owner->pod_uid && !container->pod)
		text_replace(&container->pod,
			     text_or(container_files_pod(&containers->files, owner->pod_uid), ""));
	name = owner->container_id ? container_files_container(&containers->files, owner->path,
							       owner->container_id) :
				     container->pod;
	if (name)
		text_replace(&container->name,
			     owner->machine ? formatted("%s/%s", owner->machine, name) : name);
	container->wait += container->wait < LONGEST_WAIT_INTERVALS ? container->wait + 1 : 0;
	container->next_search = containers->interval + container->wait;
}

/* The process votes in each nameless container or pod that its path lies in. */
static void vote_on_program(struct containers *containers, const struct row *process)
{
	const char *path = process->user.cgroup;
	int64_t choice = (int64_t)(hash_text(row_title(process)) / 2);

	for (const char *end = path; *end;) {
		struct container *container;

		end = strchrnul(end + 1, '/');
		container =
			id_map_find(&containers->by_path, hash_bytes(path, (size_t)(end - path)));
		if (!container || container->name)
			continue;
		vote_add(&container->vote, choice, (double)row_weight(process));
		if (container->vote.choice == choice)
			text_replace(&container->program, row_title(process));
	}
}

static const char *best_name(const struct container *container)
{
	const char *name = container->pod ?
				   formatted("%s/%s", container->pod, container->short_id) :
				   container->short_id;

	if (container->name)
		return container->name;
	return container->program ? formatted("%s (%s)", name, container->program) : name;
}

static bool is_recent(void *container, void *containers)
{
	return ((struct containers *)containers)->interval -
		       ((struct container *)container)->last_seen <
	       INTERVALS_KEPT;
}

static void container_free(void *container)
{
	free(((struct container *)container)->short_id);
	free(((struct container *)container)->name);
	free(((struct container *)container)->pod);
	free(((struct container *)container)->program);
	free(container);
}

/* NULL if the row is of no container or pod. */
static const struct container *identify(struct containers *containers, const struct row *row)
{
	struct cgroup_owner owner = cgroup_owner(text_or(row->user.cgroup, "/"));
	struct container *container;

	if (!owner.container_id && !owner.pod_uid)
		return NULL;
	container = id_map_get(&containers->by_path, hash_text(owner.path), sizeof *container);
	container->last_seen = containers->interval;
	if (!container->short_id)
		text_replace(&container->short_id, owner.name);
	search(containers, container, &owner);
	return container;
}

void containers_name(struct containers *containers, struct record *sample)
{
	const struct container **by_row =
		memory_zeroed(sample->row_count, sizeof(const struct container *));

	containers->interval++;
	FOR_EACH_ROW(row, sample, SCOPE_CGROUP)
		by_row[row - sample->rows] = identify(containers, row);
	container_files_forget(&containers->files);
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		if (process->number > 0 && process->user.cgroup)
			vote_on_program(containers, process);
	for (size_t i = 0; i < sample->row_count; i++)
		if (by_row[i])
			sample->rows[i].name = record_keep(sample, best_name(by_row[i]));
	free(by_row);
	id_map_sweep(&containers->by_path, is_recent, containers, container_free);
}

void containers_free(struct containers *containers)
{
	id_map_free(&containers->by_path, container_free);
}
