/* The return addresses on a goroutine's or a thread's stack. Reading them is safe inside and in a handler. */
#ifndef RN_DEBUG_TRAIL_H
#define RN_DEBUG_TRAIL_H

#include "debug/unwind.h"
#include "sched/types.h"

/* Of a deeper stack, a trail keeps this many addresses from each end. */
enum { RN_TRAIL_HALF = 50 };

struct rn_trail {
    uint32_t depth;
    uint32_t omitted;                       /* between the halves */
    uintptr_t addresses[2 * RN_TRAIL_HALF]; /* innermost first */
};

/* The bytes that are in use, so that a trail can serve as a key. */
RN_INLINE size_t rn_trail_size(const struct rn_trail *trail) {
    return offsetof(struct rn_trail, addresses) + trail->depth * sizeof *trail->addresses;
}

/* For a goroutine that has left its stack. The trail is empty if it has no saved registers. */
void rn_trail_of_suspended(struct rn_trail *trail, struct rn_goroutine *goroutine);

/* For one that has left its stack, which is still in place: whether the walk gets to its first function. */
bool rn_trail_is_whole(struct rn_goroutine *goroutine);

/*
 * For the thread of `machine`, which is at `registers`, on its goroutine's stack or on its own. A frame
 * pointer of 0 is unknown. On any other stack, the trail has only the innermost address.
 */
void rn_trail_of_thread(struct rn_trail *trail, struct rn_machine *machine, struct rn_registers registers);

#endif
