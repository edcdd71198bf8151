#include "task/containers.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "model/ranking.h"
#include "task/container_files.h"

/* A manager may write its files a moment after the start, so the search is tried again. */
enum { LONGEST_WAIT_INTERVALS = 256, INTERVALS_KEPT = 600 };

struct container {
	uint64_t key;
	char *name; /* these two are NULL until they are found */
	char *pod;
	char *program; /* the busiest so far, by a vote */
	struct vote vote;
	uint64_t last_seen, next_search, wait;
};

static void search(const struct containers *containers, struct container *container,
		   const struct cgroup_owner *owner)
{
	const char *name;

	if (container->name || containers->interval < container->next_search)
		return;
	if (owner->pod_uid && !container->pod)
		text_replace(&container->pod,
			     text_or(container_files_pod(containers->root, owner->pod_uid), ""));
	name = owner->container_id ? container_files_container(containers->root, owner->path,
							       owner->container_id) :
				     container->pod;
	if (name)
		text_replace(&container->name,
			     owner->machine ? formatted("%s/%s", owner->machine, name) : name);
	container->wait += container->wait < LONGEST_WAIT_INTERVALS ? container->wait + 1 : 0;
	container->next_search = containers->interval + container->wait;
}

static uint64_t key_of(const char *text)
{
	return hash_bytes(text, strlen(text));
}

static void vote_on_program(struct container *container, const struct record *sample,
			    const char *path)
{
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS) {
		int64_t choice;

		if (process->number <= 0 || !cgroup_is_within(process->user.cgroup, path))
			continue;
		choice = (int64_t)(key_of(row_title(process)) / 2);
		vote_add(&container->vote, choice, (double)row_weight(process));
		if (container->vote.choice == choice)
			text_replace(&container->program, row_title(process));
	}
}

static const char *best_name(const struct container *container, const char *short_id)
{
	const char *name = container->pod ? formatted("%s/%s", container->pod, short_id) : short_id;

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
	free(((struct container *)container)->name);
	free(((struct container *)container)->pod);
	free(((struct container *)container)->program);
	free(container);
}

void containers_name(struct containers *containers, struct record *sample)
{
	containers->interval++;
	FOR_EACH_ROW(row, sample, SCOPE_CGROUP) {
		struct cgroup_owner owner = cgroup_owner(text_or(row->user.cgroup, "/"));
		struct container *container;

		if (!owner.container_id && !owner.pod_uid)
			continue;
		container = table_get(&containers->by_path, key_of(owner.path), sizeof *container);
		container->last_seen = containers->interval;
		search(containers, container, &owner);
		if (!container->name)
			vote_on_program(container, sample, owner.path);
		row->name = record_keep(sample, best_name(container, owner.name));
	}
	table_sweep(&containers->by_path, is_recent, containers, container_free);
}

void containers_free(struct containers *containers)
{
	table_free(&containers->by_path, container_free);
}
