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

/*
 * A listing is a directory or a file that names many containers. Its names are kept by its path and
 * their id. An entry for the empty id shows that it has been read.
 */
typedef void listing_reader(struct containers *containers, const char *path);

static uint64_t key_of(const char *path, const char *id)
{
	return hash_text(formatted("%s/%s", path, id));
}

static const char *look_up(struct containers *containers, listing_reader *read, const char *path,
			   const char *id)
{
	if (!id_map_text(&containers->listed, key_of(path, ""))) {
		id_map_add_text(&containers->listed, key_of(path, ""), "");
		read(containers, path);
	}
	return text_or(id_map_text(&containers->listed, key_of(path, id)), NULL);
}

/*
 * The kubelet names a container's link POD_NAMESPACE_CONTAINER-ID.log, and a pod's directory
 * NAMESPACE_POD_UID. No name has an underscore.
 */
static void read_kubelet_logs(struct containers *containers, const char *directory)
{
	struct name_list entries;

	sysfs_list(&entries, "%s", directory);
	for (size_t i = 0; i < entries.count; i++) {
		char *rest = entries.names[i];
		const char *first = strsep(&rest, "_"), *second = strsep(&rest, "_");
		const char *dash = rest ? strrchr(rest, '-') : NULL;

		if (dash && strstr(dash, ".log"))
			id_map_add_text(
				&containers->listed, key_of(directory, dash + 1),
				formatted("%s/%s/%.*s", second, first, (int)(dash - rest), rest));
		else if (rest)
			id_map_add_text(&containers->listed, key_of(directory, rest),
					formatted("%s/%s", first, second));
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

static void read_podman_list(struct containers *containers, const char *path)
{
	struct diag ignored;
	struct document document = { .file = path, .diag = &ignored };
	struct node top = read_state(&document);

	for (size_t i = 0, count = node_length(&top); i < count; i++) {
		struct node container = node_element(&top, i),
			    names = node_member(&container, "names");
		const char *id = node_text(node_member(&container, "id"), PATH_LIMIT);

		if (id && node_length(&names) > 0)
			id_map_add_text(
				&containers->listed, key_of(path, id),
				text_or(node_text(node_element(&names, 0), NAME_LIMIT), ""));
	}
	document_release(document.root);
}

/* The second list has those that were started with --rm. */
static const char *podman_container(struct containers *containers, const char *data, const char *id)
{
	const char *lists = formatted("%s/containers/storage/overlay-containers", data);
	const char *name =
		look_up(containers, read_podman_list, formatted("%s/containers.json", lists), id);

	return name ? name :
		      look_up(containers, read_podman_list,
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

/* Gives NULL if the files have no name. It never opens a manager's socket. */
static const char *find_name(struct containers *containers, const char *cgroup, const char *id)
{
	const char *root = containers->root, *data, *moved;
	const char *name =
		look_up(containers, read_kubelet_logs, formatted("%s/var/log/containers", root),
			formatted("%s.log", id));

	if (name)
		return name;
	data = data_directory(root, cgroup);
	name = docker_container(formatted("%s/docker", data), id);
	moved = name ? NULL :
		       read_member(formatted("%s/etc/docker/daemon.json", root), "data-root");
	if (moved)
		name = docker_container(formatted("%s%s", root, moved), id);
	return name ? name : podman_container(containers, data, id);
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
			     look_up(containers, read_kubelet_logs,
				     formatted("%s/var/log/pods", containers->root),
				     owner->pod_uid));
	name = owner->container_id ? find_name(containers, owner->path, owner->container_id) :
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
	id_map_free(&containers->listed, free);
	id_map_sweep(&containers->by_path, is_recent, containers, container_free);
}

void containers_free(struct containers *containers)
{
	id_map_free(&containers->by_path, container_free);
}
