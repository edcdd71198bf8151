/* Files from data/ that the build turns into arrays, so that a copied binary works. */
#pragma once

#include <stddef.h>

struct embedded_file {
	const char *name;
	const char *text;
	size_t size;
};

/* Each list ends with a NULL name. */
extern const struct embedded_file embedded_platforms[];
extern const struct embedded_file embedded_demo[];
extern const struct embedded_file embedded_terminal[];
