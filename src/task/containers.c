#include "task/containers.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "base/document.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "task/procfs.h"

enum { STATE_LIMIT = 16 << 20, NAME_LIMIT = 255, PATH_LIMIT = 4096 };

/* A directory or a file that names many containers. */
struct listing {
	uint64_t key; /* the hash of its path */
	struct id_map by_id;
};

struct listed {
	uint64_t key; /* the hash of the id */
	char *name;
};

typedef void listing_reader(struct listing *listing, const char *path);

static void note(struct listing *listing, const char *id, const char *name)
{
	struct listed *listed = id_map_get(&listing->by_id, hash_text(id), sizeof *listed);

	text_replace(&listed->name, name);
}

static const char *look_up(struct container_files *files, listing_reader *read, const char *path,
			   const char *id)
{
	struct listing *listing = id_map_find(&files->listings, hash_text(path));
	const struct listed *listed;

	if (!listing) {
		listing = id_map_get(&files->listings, hash_text(path), sizeof *listing);
		read(listing, path);
	}
	listed = id_map_find(&listing->by_id, hash_text(id));
	return listed ? listed->name : NULL;
}

static void free_listed(void *listed)
{
	free(((struct listed *)listed)->name);
	free(listed);
}

static void free_listing(void *listing)
{
	id_map_free(&((struct listing *)listing)->by_id, free_listed);
	free(listing);
}

/*
 * The kubelet names a container's link POD_NAMESPACE_CONTAINER-ID.log, and a pod's directory
 * NAMESPACE_POD_UID. No name has an underscore.
 */
static void read_kubelet_logs(struct listing *listing, const char *directory)
{
	struct name_list entries;

	sysfs_list(&entries, "%s", directory);
	for (size_t i = 0; i < entries.count; i++) {
		char *rest = entries.names[i];
		const char *first = strsep(&rest, "_"), *second = strsep(&rest, "_");
		const char *dash = rest ? strrchr(rest, '-') : NULL;

		if (dash && strstr(dash, ".log"))
			note(listing, dash + 1,
			     formatted("%s/%s/%.*s", second, first, (int)(dash - rest), rest));
		else if (rest)
			note(listing, rest, formatted("%s/%s", first, second));
	}
	name_list_free(&entries);
}

/* A file that is missing, half written or of another shape has no name to give. */
static struct node read_state(struct document *document)
{
	struct buffer text = { 0 };
	struct node top = { .document = document };

	if (buffer_read_regular_file(&text, document->file, STATE_LIMIT) == 0 && text.length > 0)
		top = document_parse(document, text.data, text.length);
	buffer_free(&text);
	return top;
}

static const char *read_member(const char *path, const char *key)
{
	struct diag ignored;
	struct document document = { .file = path, .diag = &ignored };
	struct node top = read_state(&document);
	const char *text = node_text(node_member(&top, key), PATH_LIMIT);

	text = text ? formatted("%s", text) : NULL;
	document_release(document.root);
	return text;
}

static const char *docker_container(const char *data, const char *id)
{
	const char *name =
		read_member(formatted("%s/containers/%s/config.v2.json", data, id), "Name");

	return name ? text_or(name + (*name == '/'), NULL) : NULL;
}

static void read_podman_list(struct listing *listing, const char *path)
{
	struct diag ignored;
	struct document document = { .file = path, .diag = &ignored };
	struct node top = read_state(&document);

	for (size_t i = 0, count = node_length(&top); i < count; i++) {
		struct node container = node_element(&top, i),
			    names = node_member(&container, "names");
		const char *id = node_text(node_member(&container, "id"), PATH_LIMIT);

		if (id && node_length(&names) > 0)
			note(listing, id, node_text(node_element(&names, 0), NAME_LIMIT));
	}
	document_release(document.root);
}

/* The second list has those that were started with --rm. */
static const char *podman_container(struct container_files *files, const char *data, const char *id)
{
	const char *lists = formatted("%s/containers/storage/overlay-containers", data);
	const char *name =
		look_up(files, read_podman_list, formatted("%s/containers.json", lists), id);

	return name ? name :
		      look_up(files, read_podman_list,
			      formatted("%s/volatile-containers.json", lists), id);
}

/* A container that a user runs without root lies in that user's slice, and its files at home. */
static const char *data_directory(const char *root, const char *cgroup)
{
	static const char slice[] = "/user.slice/user-";
	const char *home =
		text_starts_with(cgroup, slice) ?
			accounts_home(root, (uint32_t)strtoul(cgroup + strlen(slice), NULL, 10)) :
			NULL;

	return home && !text_starts_with(cgroup + strlen(slice), "0.") ?
		       formatted("%s/.local/share", home) :
		       formatted("%s/var/lib", root);
}

/* Each gives NULL if the files have no name. Neither opens a manager's socket. */
static const char *container_files_container(struct container_files *files, const char *cgroup,
					     const char *id)
{
	const char *root = files->root, *data, *moved;
	const char *name =
		look_up(files, read_kubelet_logs, formatted("%s/var/log/containers", root),
			formatted("%s.log", id));

	if (name)
		return name;
	data = data_directory(root, cgroup);
	name = docker_container(formatted("%s/docker", data), id);
	moved = name ? NULL :
		       read_member(formatted("%s/etc/docker/daemon.json", root), "data-root");
	if (moved)
		name = docker_container(formatted("%s%s", root, moved), id);
	return name ? name : podman_container(files, data, id);
}

/* A manager may write its files a moment after the start, so the search is tried again. */
enum { LONGEST_WAIT_INTERVALS = 256, INTERVALS_KEPT = 600 };

struct container {
	uint64_t key;
	char *name; /* these two are NULL until they are found */
	char *pod;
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
			     look_up(&containers->files, read_kubelet_logs,
				     formatted("%s/var/log/pods", containers->files.root),
				     owner->pod_uid));
	name = owner->container_id ? container_files_container(&containers->files, owner->path,
							       owner->container_id) :
				     container->pod;
	if (name)
		text_replace(&container->name,
			     owner->machine ? formatted("%s/%s", owner->machine, name) : name);
	container->wait += container->wait < LONGEST_WAIT_INTERVALS ? container->wait + 1 : 0;
	container->next_search = containers->interval + container->wait;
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
	free(container);
}

/* Until its name is found, a container keeps the short id that its row has. */
static const char *name_of(struct containers *containers, const struct row *row)
{
	struct cgroup_owner owner = cgroup_owner(text_or(row->user.cgroup, "/"));
	struct container *container;

	if (!owner.container_id && !owner.pod_uid)
		return row->name;
	container = id_map_get(&containers->by_path, hash_text(owner.path), sizeof *container);
	container->last_seen = containers->interval;
	search(containers, container, &owner);
	return text_or(container->name, container->pod ?
						formatted("%s/%s", container->pod, owner.name) :
						owner.name);
}

void containers_name(struct containers *containers, struct record *sample)
{
	containers->interval++;
	FOR_EACH_ROW(row, sample, SCOPE_CGROUP)
		row->name = record_keep(sample, name_of(containers, row));
	/* The next interval must see what the files hold by then. */
	id_map_free(&containers->files.listings, free_listing);
	id_map_sweep(&containers->by_path, is_recent, containers, container_free);
}

void containers_free(struct containers *containers)
{
	id_map_free(&containers->by_path, container_free);
}
