#include "task/accounts.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sysfs.h"
#include "base/text.h"

struct cached_name {
	uint64_t uid;
	char name[64];
};

static const struct passwd *find_in_file(const char *root, uint32_t uid)
{
	FILE *file = fopen(formatted("%s/etc/passwd", root), "re");
	const struct passwd *entry;

	if (!file)
		return NULL;
	while ((entry = fgetpwent(file)) && entry->pw_uid != uid)
		continue;
	fclose(file);
	return entry;
}

/* The entry lasts until the next call. */
static const struct passwd *find_user(const char *root, uint32_t uid)
{
	/* A static program cannot load the machine's modules for LDAP and the like. */
#ifndef STATIC_PROGRAM
	if (!*root)
		return getpwuid(uid);
#endif
	return find_in_file(root, uid);
}

const char *accounts_home(const char *root, uint32_t uid)
{
	const struct passwd *entry = find_user(root, uid);

	return entry ? formatted("%s%s", root, entry->pw_dir) : NULL;
}

static const char *name_of(struct id_map *cache, uint32_t uid)
{
	struct cached_name *cached = id_map_get(cache, uid, sizeof *cached);

	if (!*cached->name) {
		const struct passwd *entry = find_user("", uid);

		TEXT_SET(cached->name, entry ? entry->pw_name : formatted("%u", uid));
	}
	return cached->name;
}

const char *accounts_user_of(struct id_map *cache, uint32_t pid)
{
	struct sysfs_file status;
	const char *ids = sysfs_read(&status, "/proc/%u/status", pid) ?
				  NULL :
				  strstr(status.text, "\nUid:\t");
	/* The effective id follows the real one. */
	const char *effective = ids ? strchr(ids + strlen("\nUid:\t"), '\t') : NULL;

	return effective ? name_of(cache, (uint32_t)strtoul(effective, NULL, 10)) : NULL;
}
