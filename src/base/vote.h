/* The majority vote of Boyer and Moore, with weights: a choice that has over half ends up ahead. */
#pragma once

#include <stdint.h>

struct vote {
	int64_t choice;
	double lead;
};

static inline void vote_add(struct vote *vote, int64_t choice, double weight)
{
	vote->lead += choice == vote->choice ? weight : -weight;
	if (vote->lead < 0)
		*vote = (struct vote){ choice, -vote->lead };
}
