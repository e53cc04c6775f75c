/* Linking, counting, cancelling and freeing contexts. Nothing here recurses, so a tree may be of any depth.
 */
#include "context/tree.h"

#include "chan/channel.h"
#include "sched/sanitizer.h"

#include <string.h>

#define BIRTHS_BEFORE_SHARDS RN_TUNED(64, 4)
#define SHARD_BYTES (RN_CONTEXT_SHARDS * sizeof(struct rn_shard))

/* The acquire pairs with the release in count_birth. */
static struct rn_shard *shards_of(go_ctx *ctx) {
    return atomic_load_explicit(&ctx->shards, memory_order_acquire);
}

static void link_child(go_ctx *child) {
    struct rn_brood *brood = child->brood;
    child->next = NULL;
    child->previous = brood->last;
    if (brood->last) {
        brood->last->next = child;
    } else {
        rn_store(&brood->first, child);
    }
    brood->last = child;
}

RN_INLINE void unlink_child(go_ctx *child) {
    struct rn_brood *brood = child->brood;
    if (child->next == child) return;
    *(child->next ? &child->next->previous : &brood->last) = child->previous;
    if (child->previous) {
        child->previous->next = child->next;
    } else {
        atomic_store_explicit(&brood->first, child->next, memory_order_release); /* for retain_first */
    }
    child->next = child;
}

/* Under the parent's lock. */
static void count_birth(struct rn_machine *machine, go_ctx *parent) {
    if (parent->own.births == BIRTHS_BEFORE_SHARDS || rn_processor_count() == 1) return;
    if (++parent->own.births < BIRTHS_BEFORE_SHARDS) return;
    struct rn_shard *shards = memset(rn_allocate(machine, SHARD_BYTES), 0, SHARD_BYTES);
    atomic_store_explicit(&parent->shards, shards, memory_order_release); /* pairs with shards_of */
}

static struct rn_brood *lock_brood_for_birth(struct rn_machine *machine, go_ctx *parent) {
    struct rn_shard *shards = shards_of(parent);
    if (shards) {
        int index = machine->plain ? machine->id : rn_held(machine)->id;
        struct rn_brood *brood = &shards[(unsigned)index % RN_CONTEXT_SHARDS].brood;
        rn_lock(machine, &brood->lock);
        if (!brood->folded) return brood;
        rn_unlock(&brood->lock);
    }
    rn_lock(machine, &parent->own.lock);
    count_birth(machine, parent);
    return &parent->own;
}

/* A parent's end prevails even before it has reached the child, since the caller may be reacting to it. */
static void cancel_one(struct rn_machine *machine, go_ctx *ctx, int error, int cause, bool retain) {
    if (ctx->follows && go_ctx_err(ctx->parent)) {
        error = rn_load(&ctx->parent->error);
        cause = ctx->parent->cause;
    }
    if (rn_context_end(machine, ctx, error, cause, retain) && ctx->on_cancel) ctx->on_cancel(machine, ctx);
}

static void follow_parent(struct rn_machine *machine, go_ctx *ctx) {
    assert(ctx->follows && go_ctx_err(ctx->parent));
    cancel_one(machine, ctx, 0, 0, false);
}

void rn_context_attach(struct rn_machine *machine, go_ctx *ctx) {
    if (!ctx->parent) return;
    ctx->brood = lock_brood_for_birth(machine, ctx->parent);
    ctx->brood->count++;
    bool too_late = ctx->follows && rn_load(&ctx->parent->error);
    if (ctx->follows && !too_late) link_child(ctx);
    rn_unlock(&ctx->brood->lock);
    if (too_late) follow_parent(machine, ctx);
}

/* Waits out births that began before the context ended. From then on its broods only shrink. */
static void seal_shards(struct rn_machine *machine, struct rn_shard *shards) {
    for (size_t i = 0; i < RN_CONTEXT_SHARDS; i++) {
        rn_lock(machine, &shards[i].brood.lock);
        rn_unlock(&shards[i].brood.lock);
    }
}

bool rn_context_end(struct rn_machine *machine, go_ctx *ctx, int error, int cause, bool retain) {
    rn_lock(machine, &ctx->own.lock);
    rn_refuse_released(retain && ctx->own.count == 0, "context");
    ctx->own.count += retain;
    if (rn_load(&ctx->error)) {
        rn_unlock(&ctx->own.lock);
        (void)go_ctx_err(ctx); /* waits for the channel to close */
        return false;
    }
    rn_edge_release(ctx);
    ctx->cause = cause;
    atomic_store_explicit(&ctx->error, error, memory_order_release); /* pairs with go_ctx_err */
    if (rn_load(&ctx->shards)) seal_shards(machine, rn_load(&ctx->shards));
    go_channel *done = rn_load(&ctx->done);
    struct rn_wake_list woken = {0};
    rn_wait_queue_claim_all(machine, &ctx->waiters, &woken);
    rn_unlock(&ctx->own.lock);

    if (done) rn_channel_close(machine, done);
    rn_ready_all(machine, woken);
    if (ctx->timer.fire) (void)rn_timer_stop(machine, &ctx->timer);
    return true;
}

bool rn_context_try_retain(struct rn_machine *machine, go_ctx *ctx) {
    rn_lock(machine, &ctx->own.lock);
    bool alive = ctx->own.count > 0;
    ctx->own.count += alive;
    rn_unlock(&ctx->own.lock);
    return alive;
}

/* In a brood that only shrinks. A child that is being freed has no descendants, and ends itself. */
RN_INLINE go_ctx *retain_first(struct rn_machine *machine, struct rn_brood *brood) {
    if (!atomic_load_explicit(&brood->first, memory_order_acquire)) return NULL; /* pairs with unlink_child */
    rn_lock(machine, &brood->lock);
    go_ctx *child;
    while ((child = rn_load(&brood->first)) && !rn_context_try_retain(machine, child)) unlink_child(child);
    rn_unlock(&brood->lock);
    return child;
}

static go_ctx *retain_linked_child(struct rn_machine *machine, go_ctx *ctx) {
    go_ctx *child = retain_first(machine, &ctx->own);
    struct rn_shard *shards = shards_of(ctx);
    for (size_t i = 0; shards && !child && i < RN_CONTEXT_SHARDS; i++) {
        child = retain_first(machine, &shards[i].brood);
    }
    return child;
}

/*
 * Goes depth first, with a reference to each context on its path. A child is unlinked only on the way back,
 * so a second canceller finds whatever is unfinished and helps, rather than returning early.
 */
void rn_context_cancel(go_ctx *ctx, int error, int cause) {
    struct rn_machine *machine = rn_enter();
    cancel_one(machine, ctx, error, cause, true);
    for (go_ctx *node = ctx, *child; (child = retain_linked_child(machine, node)) || node != ctx;) {
        if (child) {
            follow_parent(machine, child);
            node = child;
        } else {
            go_ctx *finished = node;
            node = node->parent;
            rn_lock(machine, &finished->brood->lock);
            unlink_child(finished);
            rn_unlock(&finished->brood->lock);
            machine = rn_context_release(machine, finished);
        }
        rn_leave(machine); /* so that a large tree does not put off preemption */
        machine = rn_enter();
    }
    rn_leave(rn_context_release(machine, ctx));
}

static RN_NOINLINE void fold_shards(struct rn_machine *machine, go_ctx *ctx) {
    ctx->own.folded = true;
    for (size_t i = 0; i < RN_CONTEXT_SHARDS; i++) {
        struct rn_brood *brood = &rn_load(&ctx->shards)[i].brood;
        rn_lock(machine, &brood->lock);
        brood->folded = true;
        ctx->own.count += brood->count;
        rn_unlock(&brood->lock);
    }
}

/* These three drop a reference, and return whether it was the last. */
RN_INLINE bool drop_and_unlock(struct rn_machine *machine, go_ctx *ctx) {
    rn_refuse_released(ctx->own.count == 0, "context");
    if (--ctx->own.count == 0 && rn_load(&ctx->shards) && !ctx->own.folded) fold_shards(machine, ctx);
    bool last = ctx->own.count == 0;
    rn_unlock(&ctx->own.lock);
    return last;
}

RN_INLINE bool drop(struct rn_machine *machine, go_ctx *ctx) {
    rn_lock(machine, &ctx->own.lock);
    return drop_and_unlock(machine, ctx);
}

RN_INLINE bool drop_parent(struct rn_machine *machine, go_ctx *ctx) {
    struct rn_brood *brood = ctx->brood;
    rn_edge_release(&ctx->parent->value);
    rn_lock(machine, &brood->lock);
    unlink_child(ctx);
    if (brood == &ctx->parent->own) return drop_and_unlock(machine, ctx->parent);
    brood->count--;
    bool folded = brood->folded;
    rn_unlock(&brood->lock);
    return folded && drop(machine, ctx->parent);
}

/* Without a reference, only its channel, its waiters and its value's destructor can see that it has ended. */
RN_INLINE void end_unreferenced(struct rn_machine *machine, go_ctx *ctx) {
    if (rn_load(&ctx->done) || rn_wait_queue_first(&ctx->waiters) || ctx->destroy) {
        (void)rn_context_end(machine, ctx, -ECANCELED, -ECANCELED, false);
        return;
    }
    rn_store(&ctx->error, -ECANCELED);
    if (ctx->timer.fire) (void)rn_timer_stop(machine, &ctx->timer);
}

/* A child's value goes before its parent's, to which it may refer. */
struct rn_machine *rn_context_release(struct rn_machine *machine, go_ctx *ctx) {
    rn_edge_release(&ctx->value);
    for (bool last = drop(machine, ctx); last;) {
        rn_edge_acquire(&ctx->value);
        if (!rn_load(&ctx->error)) end_unreferenced(machine, ctx);
        if (ctx->destroy) {
            rn_leave(machine);
            ctx->destroy(ctx->value);
            machine = rn_enter();
        }
        go_ctx *parent = ctx->parent;
        last = parent && drop_parent(machine, ctx);
        if (rn_load(&ctx->done)) rn_channel_release(machine, rn_load(&ctx->done));
        if (rn_load(&ctx->shards)) rn_free(machine, rn_load(&ctx->shards), SHARD_BYTES);
        size_t size = ctx->size;
        ctx->size = 0;
        if (rn_likely(size == sizeof *ctx)) {
            rn_free(machine, ctx, sizeof *ctx); /* with its size class worked out already */
        } else {
            rn_free(machine, ctx, size);
        }
        ctx = parent;
    }
    return machine;
}
