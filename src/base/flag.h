/* A boolean that may be unknown. */
#pragma once

enum flag { FLAG_UNKNOWN, FLAG_FALSE, FLAG_TRUE };
