/* The stage that tells standard error of each warning, once. */
#pragma once

#include "model/consumer.h"

struct consumer *warner_open(struct consumer *next);
