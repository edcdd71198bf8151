/* The stage that prints each warning once on standard error. */
#pragma once

#include "model/consumer.h"

struct consumer *warner_open(struct consumer *next);
