/* Waits that a context can cut short. */
#ifndef RN_CONTEXT_WAIT_H
#define RN_CONTEXT_WAIT_H

#include "context/tree.h"

/* go_ctx_err, with no call in the usual case. Both are safe inside the library too, with no lock held. */
RN_INLINE int rn_context_error(go_ctx *ctx) {
    return rn_unlikely(rn_seam || (ctx && rn_load(&ctx->error))) ? go_ctx_err(ctx) : 0;
}

int rn_park_watching(struct rn_machine **machine, go_ctx *ctx);

/*
 * Parks a wait begun with rn_wait_begin_contested, whose registrations are queued, with no lock held. Returns
 * 0 if one of those won, or else the context's error. The caller then removes its registrations under their
 * locks. With a NULL context the wait need not be contested.
 */
RN_INLINE RN_MUST_USE int rn_park_with_context(struct rn_machine **machine, go_ctx *ctx) {
    if (ctx) return rn_park_watching(machine, ctx);
    *machine = rn_park(*machine);
    return 0;
}

#endif
