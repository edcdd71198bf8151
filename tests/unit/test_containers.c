/* The names of containers, from files laid out as their managers do. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "model/cgroup.h"
#include "records.h"
#include "task/containers.h"
#include "unit.h"

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "/kubepods.slice/kubepods-pod1a2b3c4d_0000.slice"
#define PODMAN "containers/storage/overlay-containers/"
#define PODMAN_LIST "[{\"id\":\"9\",\"names\":[\"other\"]},{\"id\":\"" ID "\",\"names\":[\"web\"]}]"

static char root[PATH_MAX];

/* Without a text, the file is a FIFO. */
static void make_file(const char *name, const char *text)
{
	char *path = formatted("%s/%s", root, name);
	FILE *file;

	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));)
		mkdir(formatted("%.*s", (int)(slash - path), path), 0700);
	if (!text) {
		assert_int_equal(mkfifo(path, 0600), 0);
		return;
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static struct containers begin(void)
{
	TEXT_SET(root, formatted("%s/imctop-XXXXXX", text_or(getenv("TMPDIR"), "/tmp")));
	assert_non_null(mkdtemp(root));
	return (struct containers){ .root = root };
}

static void end(struct containers *containers)
{
	containers_free(containers);
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static const char *name_in_sample(struct containers *containers, const char *path)
{
	struct record *sample = sample_at(1, 1, 1, 1, 1);

	add_process(sample, 7, 9);
	nth(sample, SCOPE_PROCESS, 0)->user.cgroup = path;
	sample_add_cgroups(sample);
	containers_name(containers, sample);
	assert_string_equal(cgroup_label(sample, path), nth(sample, SCOPE_CGROUP, 0)->name);
	return nth(sample, SCOPE_CGROUP, 0)->name;
}

TEST(a_container_has_the_name_that_its_manager_wrote_down)
{
	static const struct {
		const char *cgroup, *file, *text, *name;
	} cases[] = {
		{ POD "/cri-containerd-" ID ".scope",
		  "var/log/containers/web-0_shop_my-app-" ID ".log", "", "shop/web-0/my-app" },
		{ POD "/crio-" ID ".scope", "var/log/pods/shop_web-0_1a2b3c4d-0000/app/0.log", "",
		  "shop/web-0/0123456789ab" },
		{ POD, "var/log/pods/shop_web-0_1a2b3c4d-0000/app/0.log", "", "shop/web-0" },
		{ POD, "var/log/pods/shop_web-0_1a2b3c4d-0001/app/0.log", "", "pod 1a2b3c4d" },
		{ "/docker/" ID, "var/lib/docker/containers/" ID "/config.v2.json",
		  "{\"Config\":{\"Name\":\"no\"},\"Name\":\"/web\"}", "web" },
		{ "/docker/" ID, "data/containers/" ID "/config.v2.json", "{\"Name\":\"/web\"}",
		  "web" },
		{ "/machine.slice/libpod-" ID ".scope/container",
		  "var/lib/" PODMAN "containers.json", PODMAN_LIST, "web" },
		{ "/user.slice/user-1000.slice/libpod-" ID ".scope",
		  "home/a/.local/share/" PODMAN "volatile-containers.json", PODMAN_LIST, "web" },
		{ "/user.slice/user-1000.slice/libpod-" ID ".scope",
		  "home/a/.local/share/" PODMAN "containers.json", NULL, "0123456789ab" },
		{ "/docker/" ID, "var/lib/docker/containers/" ID "/config.v2.json",
		  "{\"Name\":\"/we", "0123456789ab" },
		{ "/docker/" ID, "var/lib/" PODMAN "containers.json", "[1,null,{}]",
		  "0123456789ab" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct containers containers = begin();

		make_file("etc/passwd",
			  "root:x:0:0::/root:/bin/sh\na:x:1000:1000::/home/a:/bin/sh\n");
		make_file("etc/docker/daemon.json", "{\"data-root\":\"/data\"}");
		make_file(cases[i].file, cases[i].text);
		assert_string_equal(name_in_sample(&containers, cases[i].cgroup), cases[i].name);
		end(&containers);
	}
}

TEST(a_nameless_container_has_its_id_until_its_name_turns_up)
{
	struct containers containers = begin();
	const char *name = "";

	assert_string_equal(name_in_sample(&containers, "/docker/" ID), "0123456789ab");
	make_file("var/lib/docker/containers/" ID "/config.v2.json", "{\"Name\":\"/web\"}");
	for (int i = 0; i < 4; i++)
		name = name_in_sample(&containers, "/docker/" ID);
	assert_string_equal(name, "web");
	end(&containers);
}

/* Reading a list again for each of its containers would stop the sampling for seconds. */
TEST(a_list_of_many_containers_is_read_once_for_all_of_them)
{
	enum { COUNT = 700 };
	struct containers containers = begin();
	struct record *sample = sample_at(1, 1, 1, 1, 1);
	struct buffer list = { 0 };
	struct inotify_event events[8];
	int watch = inotify_init1(IN_NONBLOCK);

	for (int i = 0; i < 2 * COUNT; i++) {
		const char *id = formatted("%064d", i);

		if (i < COUNT)
			buffer_printf(&list, "%c{\"id\":\"%s\",\"names\":[\"n/p/%d\"]}",
				      i ? ',' : '[', id, i);
		else
			make_file(formatted("var/log/containers/p_n_%d-%s.log", i, id), "");
		add_process(sample, i + 1, 9);
		sample->rows[sample->row_count - 1].user.cgroup = formatted("/any-%s.scope", id);
	}
	make_file("var/lib/" PODMAN "containers.json", formatted("%s]", list.data));
	inotify_add_watch(watch, formatted("%s/var/lib/" PODMAN "containers.json", root),
			  IN_OPEN | IN_CLOSE);
	inotify_add_watch(watch, formatted("%s/var/log/containers", root), IN_OPEN | IN_CLOSE);
	sample_add_cgroups(sample);
	containers_name(&containers, sample);
	assert_int_equal(read(watch, events, sizeof events), 4 * sizeof *events);
	for (int i = 0; i < 2 * COUNT; i++)
		assert_string_equal(cgroup_label(sample, formatted("/any-%064d.scope", i)),
				    formatted("n/p/%d", i));
	close(watch);
	buffer_free(&list);
	end(&containers);
}
