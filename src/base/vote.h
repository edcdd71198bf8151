/*
 * The Boyer-Moore majority vote, with weights. A choice with over half of the weight always wins.
 */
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
