#include "counter/mmio.h"
#include "counter/tally.h"
#include "unit.h"

/* A counter that never wraps. A 32-bit build has no such type, and keeps the low word alone. */
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 true_count;
#define MODULO(value, bits) ((uint64_t)((value) % ((true_count)1 << (bits))))
#else
typedef uint64_t true_count;
#define MODULO(value, bits) ((bits) == 64 ? (value) : (value) % (UINT64_C(1) << (bits)))
#endif

TEST(delta_recovers_the_true_count_at_every_width)
{
	uint64_t seed = 1;

	for (unsigned bits = 1; bits <= 64; bits++) {
		const uint64_t most = UINT64_MAX >> (64 - bits);
		const uint64_t edges[] = { 0, 1, most / 2, most - 1, most };

		for (size_t i = 0; i < 2000; i++) {
			true_count before = i < 25 ? edges[i / 5] : next_random(&seed);
			uint64_t moved = i < 25 ? edges[i % 5] : next_random(&seed) & most;
			uint64_t junk = next_random(&seed) & ~most;

			assert_int_equal(counter_delta(MODULO(before, bits),
						       MODULO(before + moved, bits), bits),
					 moved);
			assert_int_equal(counter_delta(MODULO(before, bits) | junk,
						       MODULO(before + moved, bits), bits),
					 moved);
		}
	}
}

TEST(mchbar_gives_an_address_only_when_enabled_and_readable)
{
	const uint64_t bits_15_to_38 = UINT64_C(0x7fffff8000);

	assert_int_equal(mmio_base_address(0xfed10001, bits_15_to_38), 0xfed10000);
	assert_int_equal(mmio_base_address(UINT64_C(0x8040fed17ff1), bits_15_to_38),
			 UINT64_C(0x40fed10000));
	assert_int_equal(mmio_base_address(0xfed10000, bits_15_to_38), 0);
	assert_int_equal(mmio_base_address(1, bits_15_to_38), 0);
	assert_int_equal(mmio_base_address(0xffffffff, bits_15_to_38), 0);
	assert_int_equal(mmio_base_address(UINT64_C(0xfffffffffed10001), bits_15_to_38), 0);
	assert_int_equal(mmio_base_address(UINT64_MAX, bits_15_to_38), 0);
}
