#include "task/container_files.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/document.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "task/accounts.h"

enum { STATE_LIMIT = 16 << 20, NAME_LIMIT = 255, PATH_LIMIT = 4096 };

/* The first entry of a directory that ends with the suffix, without that suffix; or NULL. */
static char *entry_before(const char *directory, const char *suffix)
{
	struct name_list entries;
	char *found = NULL;

	sysfs_list(&entries, "%s", directory);
	for (size_t i = 0; i < entries.count && !found; i++) {
		int length = (int)strlen(entries.names[i]) - (int)strlen(suffix);

		if (length > 0 && text_equals(entries.names[i] + length, suffix))
			found = formatted("%.*s", length, entries.names[i]);
	}
	name_list_free(&entries);
	return found;
}

/* The kubelet's links are named POD_NAMESPACE_CONTAINER-ID.log, and no name has an underscore. */
static const char *kubernetes_container(const char *root, const char *id)
{
	char *rest =
		entry_before(formatted("%s/var/log/containers", root), formatted("-%s.log", id));
	const char *pod = strsep(&rest, "_"), *namespace = strsep(&rest, "_");

	return rest ? formatted("%s/%s/%s", namespace, pod, rest) : NULL;
}

/* The directories are named NAMESPACE_POD_UID. */
const char *container_files_pod(const char *root, const char *uid)
{
	char *rest = entry_before(formatted("%s/var/log/pods", root), formatted("_%s", uid));
	const char *namespace = strsep(&rest, "_");

	return rest ? formatted("%s/%s", namespace, rest) : NULL;
}

typedef const char *name_reader(const struct node *top, const char *key);

/* A file that is missing, half written or of another shape has no name to give. */
static const char *read_state(const char *path, name_reader *read, const char *key)
{
	struct buffer text = { 0 };
	struct diag ignored;
	struct document document = { .file = path, .diag = &ignored };
	const char *name = NULL;

	if (buffer_read_regular_file(&text, path, STATE_LIMIT) == 0 && text.length > 0) {
		struct node top = document_parse(&document, text.data, text.length);

		name = read(&top, key);
		name = name ? formatted("%s", name) : NULL;
		document_release(document.root);
	}
	buffer_free(&text);
	return name;
}

static const char *read_member(const struct node *top, const char *key)
{
	return node_text(node_member(top, key), PATH_LIMIT);
}

static const char *docker_container(const char *data, const char *id)
{
	const char *name = read_state(formatted("%s/containers/%s/config.v2.json", data, id),
				      read_member, "Name");

	return name ? text_or(name + (*name == '/'), NULL) : NULL;
}

static const char *read_podman_name(const struct node *top, const char *id)
{
	for (size_t i = 0, count = node_length(top); i < count; i++) {
		struct node container = node_element(top, i),
			    names = node_member(&container, "names");

		if (text_equals(read_member(&container, "id"), id) && node_length(&names) > 0)
			return node_text(node_element(&names, 0), NAME_LIMIT);
	}
	return NULL;
}

/* The second list has those that were started with --rm. */
static const char *podman_container(const char *data, const char *id)
{
	const char *lists = formatted("%s/containers/storage/overlay-containers", data);
	const char *name = read_state(formatted("%s/containers.json", lists), read_podman_name, id);

	return name ? name :
		      read_state(formatted("%s/volatile-containers.json", lists), read_podman_name,
				 id);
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

const char *container_files_container(const char *root, const char *cgroup, const char *id)
{
	const char *name = kubernetes_container(root, id), *data, *moved;

	if (name)
		return name;
	data = data_directory(root, cgroup);
	name = docker_container(formatted("%s/docker", data), id);
	moved = name ? NULL :
		       read_state(formatted("%s/etc/docker/daemon.json", root), read_member,
				  "data-root");
	if (moved)
		name = docker_container(formatted("%s%s", root, moved), id);
	return name ? name : podman_container(data, id);
}
