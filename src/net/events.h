/*
 * What the poller's events do to descriptors.
 *
 * The kernel runs a series of reads faster than reads that alternate with writes. So a goroutine that waits
 * for TCP input offers its buffer, and the poller reads into all the buffers of a batch before any of those
 * goroutines runs. It makes only the call that the goroutine would have made, so nothing is read ahead.
 *
 * From claiming the reader until readying it, the poller holds the reader's turn and pin in its stead. It
 * clears `ready` before the call, as the reader would, and marks the waiter `satisfied`. It stays inside the
 * library, so the stack cannot be put away meanwhile, and a wait in the call would hold up the batch. Hence
 * the buffer is on the goroutine's own stack, where no fault needs a file, and nobody else had the socket
 * pinned at the claim. A writer that starts after that can still hold the kernel's lock for one call.
 */
#ifndef RN_NET_EVENTS_H
#define RN_NET_EVENTS_H

#include "net/descriptor.h"
#include "os/io.h"
#include "sched/poller.h"
#include "sched/stack.h"

rn_poll_handler rn_handle_events;

/* Under the descriptor's lock. */
RN_INLINE void rn_direction_make_ready(struct rn_machine *machine, struct rn_direction *direction,
                                       struct rn_wake_list *woken) {
    direction->ready = true;
    rn_wait_queue_claim_all(machine, &direction->poll, woken);
}

/* Whether the buffer lies in the part that every stack has. That also keeps the poller's copying short. */
RN_INLINE bool rn_may_offer(const struct rn_goroutine *reader, const void *buffer, size_t size) {
    if (!reader->stack) return false;
    size_t depth = (uintptr_t)reader->stack->top - (uintptr_t)buffer;
    return depth <= RN_SMALLEST_STACK - RN_COUNTED_GUARD_SIZE && size <= depth;
}

/* One read of a socket with RN_TRAIT_PLAIN_TCP, by whoever has the turn. Sets `filled` and `drained`. */
RN_INLINE long rn_receive_tcp(int number, struct rn_direction *reading, void *buffer, size_t size) {
    bool none_left = false;
    /* Asking what is left costs half as much as a read that finds nothing, and only a full read needs it. */
    long result = reading->filled ? rn_receive_counting(number, buffer, size, &none_left)
                                  : rn_shallow_call(SYS_recvfrom, (long)number, buffer, size,
                                                    (long)MSG_DONTWAIT, NULL, NULL);
    if (result > 0) reading->filled = result == (long)size;
    reading->drained = result > 0 && (none_left || result < (long)size);
    return result;
}

#endif
