/*
 * The context tree.
 *
 * A child belongs to one brood of its parent for life, and is counted there. It is also linked there, until
 * it and its descendants are known to have ended. The count of a context's own brood is its reference count.
 *
 * A parent with many children, such as a server's root, gets further broods, its shards, so that Ps make and
 * release children without sharing a cache line. When the reference count first reaches zero, the shards'
 * counts are folded into it. So zero, seen under the lock, always means that the context is being freed.
 *
 * Locks are taken from parent to child: a context's, its shards', a child's. A timer store's comes before
 * all.
 */
#ifndef RN_CONTEXT_TREE_H
#define RN_CONTEXT_TREE_H

#include "sched/pool.h"
#include "sched/timer.h"
#include "sched/wait.h"

#include <runnext/context.h>

#define RN_CONTEXT_SHARDS 16

struct rn_brood {
    struct rn_lock lock;
    bool folded;
    uint32_t births; /* saturates at the number that earns the parent its shards */
    size_t count;
    _Atomic(go_ctx *) first;
    go_ctx *last;
};

struct rn_shard {
    _Alignas(RN_CACHE_LINE) struct rn_brood brood;
};

struct go_ctx {
    struct rn_wait_queue waiters; /* first for rn_refuse_released */
    struct rn_brood own;          /* its lock is the context's */
    go_ctx *next,
        *previous; /* under the lock of `brood`; `next` is the context itself when it is not linked */

    /* Each is set once, under the lock, and read without it. */
    _Atomic int error;
    int cause; /* written before `error` */
    _Atomic(go_channel *) done;
    _Atomic(struct rn_shard *) shards;

    /* Fixed before anyone else can see the context. */
    go_ctx *parent;
    struct rn_brood *brood;
    bool follows;                                     /* it ends with its parent */
    int64_t deadline;                                 /* the earliest that applies, or RN_NEVER */
    size_t size;                                      /* 0 once it is freed */
    void (*on_cancel)(struct rn_machine *, go_ctx *); /* may be NULL */
    const void *key;
    void *value;
    void (*destroy)(void *value);
    int expiry_cause;
    struct rn_timer timer; /* started only if the deadline is its own */
};

/* A context of `size` bytes, with one reference and its parent's deadline. Fill it in and then attach it. */
RN_INLINE go_ctx *rn_context_make(struct rn_machine *machine, go_ctx *parent, size_t size) {
    rn_refuse_released(parent && parent->size == 0, "context");
    go_ctx *ctx = rn_allocate(machine, size);
    ctx->own = (struct rn_brood){.count = 1};
    ctx->waiters = (struct rn_wait_queue){.last = NULL};
    ctx->next = ctx;
    rn_store(&ctx->error, 0);
    rn_store(&ctx->done, NULL);
    rn_store(&ctx->shards, NULL);
    ctx->parent = parent;
    ctx->follows = parent != NULL;
    ctx->deadline = parent ? parent->deadline : RN_NEVER;
    ctx->size = size;
    ctx->on_cancel = NULL;
    ctx->key = NULL;
    ctx->destroy = NULL;
    rn_timer_prepare(&ctx->timer, NULL, 0);
    return ctx;
}

/* Makes it a child of its parent, which may end it at once. */
void rn_context_attach(struct rn_machine *machine, go_ctx *ctx);

/* Adds a reference, unless the context is being freed. */
bool rn_context_try_retain(struct rn_machine *machine, go_ctx *ctx);

/* Steps outside if there is a value to destroy. */
RN_MUST_USE struct rn_machine *rn_context_release(struct rn_machine *machine, go_ctx *ctx);

/*
 * Ends one context, without its descendants or its `on_cancel`, and returns false if it had ended already.
 * Whoever sees the end may release it, so the caller must own a reference, or get one through `retain`.
 */
bool rn_context_end(struct rn_machine *machine, go_ctx *ctx, int error, int cause, bool retain);

/* Ends a borrowed context and all its descendants. Outside the library. */
void rn_context_cancel(go_ctx *ctx, int error, int cause);

#endif
