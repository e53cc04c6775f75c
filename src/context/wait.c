#include "context/wait.h"

#include "sched/pool.h"

int rn_park_watching(struct rn_machine **machine_pointer, go_ctx *ctx) {
    struct rn_machine *machine = *machine_pointer;
    struct rn_goroutine *goroutine = rn_current(machine);
    struct rn_waiter *waiter = rn_allocate(machine, sizeof *waiter);
    rn_waiter_prepare(waiter, goroutine, true);

    rn_lock(machine, &ctx->own.lock);
    bool ended = rn_load(&ctx->error) != 0;
    if (!ended) rn_wait_queue_push(&ctx->waiters, waiter);
    rn_unlock(&ctx->own.lock);
    if (!ended || !rn_wait_withdraw(machine, waiter)) machine = rn_park(machine);

    bool cut_short = rn_load(&goroutine->winner) == waiter;
    if (!cut_short) {
        rn_lock(machine, &ctx->own.lock);
        rn_wait_queue_remove(&ctx->waiters, waiter);
        rn_unlock(&ctx->own.lock);
    }
    rn_free(machine, waiter, sizeof *waiter);
    *machine_pointer = machine;
    return cut_short ? go_ctx_err(ctx) : 0;
}

int go_ctx_sleep(go_ctx *ctx, int64_t nanoseconds) {
    int error = go_ctx_err(ctx);
    if (error || nanoseconds <= 0) return error;
    struct rn_machine *machine = rn_enter();
    (void)rn_wait_begin_contested(machine, RN_WAIT_SLEEP);
    struct rn_alarm *alarm = rn_alarm_set(machine, nanoseconds, true);
    error = rn_park_with_context(&machine, ctx);
    rn_alarm_clear(machine, alarm);
    rn_leave(machine);
    return error;
}
