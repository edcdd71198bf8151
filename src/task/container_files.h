/* Where Kubernetes, Docker and Podman write down the names of their containers. */
#pragma once

/* Each gives temporary text, or NULL if the files have no name. Neither opens a socket. */
const char *container_files_container(const char *root, const char *cgroup, const char *id);
const char *container_files_pod(const char *root, const char *uid);
