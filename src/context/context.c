/* Making contexts and asking them things. */
#include "chan/channel.h"
#include "context/tree.h"
#include "sched/fatal.h"
#include "sync/local.h"

go_ctx *go_ctx_with_cancel(go_ctx *parent) {
    struct rn_machine *machine = rn_enter();
    go_ctx *ctx = rn_context_make(machine, parent, sizeof *ctx);
    rn_context_attach(machine, ctx);
    rn_leave(machine);
    return ctx;
}

go_ctx *go_ctx_without_cancel(go_ctx *parent) {
    struct rn_machine *machine = rn_enter();
    go_ctx *ctx = rn_context_make(machine, parent, sizeof *ctx);
    ctx->deadline = RN_NEVER;
    ctx->follows = false;
    rn_context_attach(machine, ctx);
    rn_leave(machine);
    return ctx;
}

go_ctx *go_ctx_with_value(go_ctx *parent, const void *key, void *value, void (*destroy)(void *value)) {
    if (!key) rn_fatal("the key of a context's value is NULL");
    struct rn_machine *machine = rn_enter();
    go_ctx *ctx = rn_context_make(machine, parent, sizeof *ctx);
    ctx->key = key;
    ctx->value = value;
    ctx->destroy = destroy;
    rn_context_attach(machine, ctx);
    rn_leave(machine);
    return ctx;
}

static int expire(void *arguments) {
    go_ctx *ctx = *(go_ctx **)arguments;
    rn_context_cancel(ctx, -ETIMEDOUT, ctx->expiry_cause);
    go_ctx_release(ctx);
    return 0;
}

/* Cancelling stops the descendants' timers, which a timer's action may not do; so a goroutine does it. */
static void start_expiry(struct rn_machine *machine, struct rn_timer *timer, int64_t now) {
    static const go_site site = {expire, sizeof(go_ctx *), "context deadline", __FILE__, __LINE__, NULL};
    (void)now;
    go_ctx *ctx = rn_container_of(timer, go_ctx, timer);
    if (rn_context_try_retain(machine, ctx)) rn_start_with_epilogue(machine, &site, NULL, &ctx, NULL, NULL);
}

/* The timer starts before the context is linked, because from then on a canceller may stop it. */
RN_INLINE go_ctx *make_expiring(struct rn_machine *machine, go_ctx *parent, int64_t now, int64_t deadline,
                                int cause) {
    go_ctx *ctx = rn_context_make(machine, parent, sizeof *ctx);
    ctx->expiry_cause = cause ? cause : -ETIMEDOUT;
    if (deadline < ctx->deadline) {
        ctx->deadline = deadline;
        ctx->timer.fire = start_expiry;
        if (deadline > now) rn_timer_start(machine, &ctx->timer, now, deadline - now);
    }
    if (parent) rn_context_attach(machine, ctx);
    if (deadline <= now) (void)rn_context_end(machine, ctx, -ETIMEDOUT, ctx->expiry_cause, false);
    return ctx;
}

go_ctx *go_ctx_with_timeout_cause(go_ctx *parent, int64_t nanoseconds, int cause) {
    struct rn_machine *machine = rn_enter();
    int64_t now = rn_now();
    go_ctx *ctx = make_expiring(machine, parent, now, rn_deadline_after(now, nanoseconds), cause);
    rn_leave(machine);
    return ctx;
}

go_ctx *go_ctx_with_deadline_cause(go_ctx *parent, int64_t deadline, int cause) {
    struct rn_machine *machine = rn_enter();
    go_ctx *ctx = make_expiring(machine, parent, rn_now(), rn_earlier(deadline, RN_LATEST_DEADLINE), cause);
    rn_leave(machine);
    return ctx;
}

go_ctx *go_ctx_with_timeout(go_ctx *parent, int64_t nanoseconds) {
    return go_ctx_with_timeout_cause(parent, nanoseconds, 0);
}

go_ctx *go_ctx_with_deadline(go_ctx *parent, int64_t deadline) {
    return go_ctx_with_deadline_cause(parent, deadline, 0);
}

void go_ctx_cancel_cause(go_ctx *ctx, int cause) {
    if (!ctx) rn_fatal("cancel of the background context");
    rn_context_cancel(ctx, -ECANCELED, cause ? cause : -ECANCELED);
}

void go_ctx_cancel(go_ctx *ctx) { go_ctx_cancel_cause(ctx, 0); }

/* Made on demand, since most contexts are only passed on or polled. */
static go_channel *make_done(go_ctx *ctx) {
    struct rn_machine *machine = rn_enter();
    rn_lock(machine, &ctx->own.lock);
    go_channel *done = rn_load(&ctx->done);
    if (!done) {
        done = rn_channel_make(machine, sizeof(char), 0);
        if (go_ctx_err(ctx)) rn_channel_close(machine, done);
        atomic_store_explicit(&ctx->done, done, memory_order_release); /* pairs with done_if_made */
    }
    rn_unlock(&ctx->own.lock);
    rn_leave(machine);
    return done;
}

/* The acquire pairs with the release in make_done. */
static go_channel *done_if_made(go_ctx *ctx) {
    return atomic_load_explicit(&ctx->done, memory_order_acquire);
}

go_done_rx go_ctx_done(go_ctx *ctx) {
    if (!ctx) return (go_done_rx){NULL};
    go_channel *done = done_if_made(ctx);
    return (go_done_rx){done ? done : make_done(ctx)};
}

/*
 * Whoever sees the error must find the channel closed, and the other way round. So the error is set first,
 * and a reader waits out the gap, which the canceller spends inside the library.
 */
int go_ctx_err(go_ctx *ctx) {
    rn_seam_step();
    if (!ctx) return 0;
    int error = atomic_load_explicit(&ctx->error, memory_order_acquire); /* pairs with rn_context_end */
    if (rn_likely(error == 0)) return 0;
    go_channel *done = done_if_made(ctx);
    for (unsigned attempts = 0; done && !atomic_load(&done->closed);) rn_back_off(&attempts);
    rn_edge_acquire(ctx);
    return error;
}

int go_ctx_cause(go_ctx *ctx) { return go_ctx_err(ctx) ? ctx->cause : 0; }

bool go_ctx_deadline(go_ctx *ctx, int64_t *deadline) {
    if (!ctx || ctx->deadline == RN_NEVER) return false;
    if (deadline) *deadline = ctx->deadline;
    return true;
}

void *go_ctx_value(go_ctx *ctx, const void *key) {
    for (; ctx && key; ctx = ctx->parent) {
        if (ctx->key == key) return ctx->value;
    }
    return NULL;
}

go_ctx *go_ctx_retain(go_ctx *ctx) {
    if (!ctx) return NULL;
    struct rn_machine *machine = rn_enter();
    if (!rn_context_try_retain(machine, ctx)) rn_fatal("retain of a context that has been released");
    rn_leave(machine);
    return ctx;
}

void go_ctx_release(go_ctx *ctx) {
    if (ctx) rn_leave(rn_context_release(rn_enter(), ctx));
}
