/*
 * What the library knows about each descriptor number.
 *
 * Records live in a table that is never freed. A record's token is its number and a generation, which changes
 * whenever the number may come to mean another file. A go_io is a token, and so is the tag of an epoll event,
 * so stale ones of both kinds match nothing.
 *
 * The library's own descriptors are registered once, edge-triggered. A call pins the record while it uses the
 * number, and closing waits for the pins to go, so no system call lands on the number's next owner. Other
 * people's descriptors are armed for one event at a time, with the bare number as their tag.
 */
#ifndef RN_NET_DESCRIPTOR_H
#define RN_NET_DESCRIPTOR_H

#include "context/wait.h"
#include "sched/queues.h"

#include <runnext/io.h>

#define RN_DESCRIPTOR_LIMIT (UINT64_C(1) << 26)
#define RN_DESCRIPTORS_PER_BLOCK 4096

enum rn_ownership { RN_FOREIGN, RN_OWNED, RN_CLOSING };

enum rn_trait {
    RN_TRAIT_SOCKET = 1 << 0,
    RN_TRAIT_MESSAGES = 1 << 1, /* a socket that keeps message boundaries */
    RN_TRAIT_FILE = 1 << 2,     /* epoll refuses it, so calls on it block */
    /*
     * A short read proves that nothing is left, so the next can wait without asking. That holds for TCP until
     * there is a hang-up, an error or urgent data, or someone layers a protocol on it. It never holds for
     * Unix sockets, which stop at ancillary data, or for pipes and terminals, which can keep boundaries.
     */
    RN_TRAIT_PLAIN_TCP = 1 << 3,
    RN_TRAIT_WAS_BLOCKING = 1 << 4, /* other processes may share that mode, so closing restores it */
    RN_TRAIT_OWNS_PATH = 1 << 5,    /* closing removes the socket's file */
    RN_TRAIT_ADOPTED = 1 << 6,      /* it has its maker's options, and duplicates may change its mode */
};

/* Reading or writing. One call has the turn, and only that one waits for the poller. */
struct rn_direction {
    struct rn_wait_queue turns, poll;
    bool taken;
    bool ready; /* worth a system call: cleared just before each, and set by every event */
    /* These belong to whoever has the turn. */
    bool filled;   /* the last read filled its buffer */
    bool drained;  /* this turn's last read left nothing, if RN_TRAIT_PLAIN_TCP still holds */
    int32_t offer; /* the size of the buffer on offer, then the result of the poller's read (events.h) */
};

/* The lock protects all of it, except what belongs to a turn. */
struct rn_descriptor {
    _Alignas(RN_CACHE_LINE) struct rn_lock lock;
    uint8_t ownership; /* enum rn_ownership */
    uint8_t traits;    /* enum rn_trait */
    uint32_t pins;
    uint64_t token;
    struct rn_direction reading, writing;
    struct rn_wait_queue watchers; /* in go_fd_wait; each one's amount is its events */
    struct rn_goroutine *closer;   /* waits for the last pin */
};

RN_INLINE int rn_token_number(uint64_t token) { return (int)(token % RN_DESCRIPTOR_LIMIT); }

extern RN_HIDDEN _Atomic(struct rn_descriptor *)
    rn_descriptor_blocks[RN_DESCRIPTOR_LIMIT / RN_DESCRIPTORS_PER_BLOCK];

/* NULL if no number near it has been used. The acquire pairs with the exchange in make_record. */
RN_INLINE struct rn_descriptor *rn_descriptor_find(int number) {
    struct rn_descriptor *block =
        atomic_load_explicit(&rn_descriptor_blocks[number / RN_DESCRIPTORS_PER_BLOCK], memory_order_acquire);
    return block ? &block[number % RN_DESCRIPTORS_PER_BLOCK] : NULL;
}

/* Returns the record of an open descriptor, locked, or NULL. */
RN_INLINE struct rn_descriptor *rn_descriptor_lock(struct rn_machine *machine, go_io io) {
    struct rn_descriptor *descriptor = rn_descriptor_find(rn_token_number(io.opaque));
    if (!descriptor) return NULL;
    rn_lock(machine, &descriptor->lock);
    if (rn_likely(descriptor->ownership == RN_OWNED && descriptor->token == io.opaque)) return descriptor;
    rn_unlock(&descriptor->lock);
    return NULL;
}

/* Drops a pin and the lock. */
RN_INLINE void rn_descriptor_unpin_and_unlock(struct rn_machine *machine, struct rn_descriptor *descriptor) {
    assert(descriptor->pins > 0 && descriptor->ownership != RN_FOREIGN);
    struct rn_goroutine *closer = --descriptor->pins == 0 ? descriptor->closer : NULL;
    rn_unlock(&descriptor->lock);
    if (closer) rn_ready(machine, closer);
}

RN_INLINE struct rn_waiter *rn_descriptor_wait_begin(struct rn_machine *machine, go_ctx *ctx) {
    return ctx ? rn_wait_begin_contested(machine, RN_WAIT_NETWORK) : rn_wait_begin(machine, RN_WAIT_NETWORK);
}

/* With the lock held, before and after: waits in one of the record's queues. Returns 0 or the context's
 * error. */
RN_INLINE int rn_descriptor_wait(struct rn_machine **machine, struct rn_descriptor *descriptor,
                                 struct rn_wait_queue *queue, struct rn_waiter *waiter, go_ctx *ctx) {
    assert(waiter->contested == (ctx != NULL));
    rn_wait_queue_push(queue, waiter);
    rn_unlock(&descriptor->lock);
    rn_expect_outside(*machine, 1);
    int error = rn_park_with_context(machine, ctx);
    rn_expect_outside(*machine, -1);
    rn_warm_successors(*machine);
    rn_lock(*machine, &descriptor->lock);
    rn_wait_queue_remove(queue, waiter);
    return error;
}

/* Called outside. Takes over a descriptor that the library has just made in non-blocking mode. Closes it on
 * failure. */
int rn_descriptor_own(int number, unsigned traits, go_io *io);

/* With rn_forget_runtime: the new poller knows nothing of the parent's go_io handles, so they become stale.
 */
void rn_descriptors_forget(void);

#endif
