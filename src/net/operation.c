#include "net/operation.h"

#include "net/events.h"

#include <runnext/time.h>

const char rn_io_order;

static int park_for_event(struct rn_machine **machine, struct rn_operation *operation, go_ctx *ctx) {
    struct rn_direction *direction = operation->direction;
    struct rn_waiter *waiter = rn_descriptor_wait_begin(*machine, ctx);
    if (operation->buffer && rn_may_offer(waiter->goroutine, operation->buffer, operation->size)) {
        waiter->has_element = true;
        waiter->element = operation->buffer;
        direction->offer = (int32_t)operation->size;
    }
    int error = rn_descriptor_wait(machine, operation->descriptor, &direction->poll, waiter, ctx);
    operation->satisfied = waiter->satisfied;
    assert(!(operation->satisfied && error));
    return error;
}

RN_INLINE int await_event(struct rn_machine **machine, struct rn_operation *operation, go_ctx *ctx) {
    struct rn_descriptor *descriptor = operation->descriptor;
    struct rn_direction *direction = operation->direction;
    assert(direction->taken && !rn_wait_queue_first(&direction->poll));
    int error = 0;
    if (!direction->ready && descriptor->ownership == RN_OWNED) {
        error = park_for_event(machine, operation, ctx);
        if (operation->satisfied) return 0; /* even after a close; and `ready` is about later events */
    }
    direction->ready = false;
    return descriptor->ownership == RN_OWNED ? error : -EBADF;
}

/* The turn goes straight to the next in line. After a close, each finds that out and passes it on. */
RN_INLINE void finish_and_unlock(struct rn_machine *machine, struct rn_operation *operation) {
    struct rn_descriptor *descriptor = operation->descriptor;
    struct rn_direction *direction = operation->direction;
    struct rn_goroutine *successor = NULL;
    if (direction) {
        assert(!operation->satisfied);
        if (!(direction->drained && descriptor->traits & RN_TRAIT_PLAIN_TCP)) direction->ready = true;
        direction->drained = false;
        struct rn_waiter *next = rn_wait_queue_claim(machine, &direction->turns);
        direction->taken = next != NULL;
        if (next) successor = next->goroutine;
    }
    rn_descriptor_unpin_and_unlock(machine, descriptor);
    if (successor) rn_ready(machine, successor);
}

static RN_NOINLINE int park_for_turn(struct rn_machine **machine, struct rn_operation *operation,
                                     struct rn_direction *direction) {
    struct rn_waiter *waiter = rn_descriptor_wait_begin(*machine, operation->ctx);
    return rn_descriptor_wait(machine, operation->descriptor, &direction->turns, waiter, operation->ctx);
}

static int take_turn(struct rn_machine **machine, struct rn_operation *operation,
                     struct rn_direction *direction) {
    if (rn_unlikely(direction->taken)) {
        int error = park_for_turn(machine, operation, direction);
        if (error) return error;
    }
    direction->taken = true;
    operation->direction = direction;
    return await_event(machine, operation, operation->ctx);
}

int rn_operation_start(struct rn_operation *operation, go_io io, enum rn_use use) {
    int error = rn_context_error(operation->ctx);
    if (error) return error;
    struct rn_machine *machine = rn_enter();
    struct rn_descriptor *descriptor = rn_descriptor_lock(machine, io);
    if (!descriptor) {
        rn_leave(machine);
        return -EBADF;
    }
    descriptor->pins++;
    operation->descriptor = descriptor;
    operation->number = rn_token_number(io.opaque);
    operation->traits = descriptor->traits;
    if (use != RN_USE_NUMBER) {
        error =
            take_turn(&machine, operation, use == RN_USE_READ ? &descriptor->reading : &descriptor->writing);
    }
    if (error) {
        finish_and_unlock(machine, operation);
    } else {
        rn_unlock(&descriptor->lock);
    }
    rn_leave(machine);
    return error;
}

void rn_operation_end(struct rn_operation *operation) {
    struct rn_machine *machine = rn_enter();
    rn_lock(machine, &operation->descriptor->lock);
    finish_and_unlock(machine, operation);
    rn_leave(machine);
}

static int wait_under(go_ctx *ctx, struct rn_operation *operation) {
    int error = go_ctx_err(ctx);
    if (error) return error;
    struct rn_machine *machine = rn_enter();
    rn_lock(machine, &operation->descriptor->lock);
    error = await_event(&machine, operation, ctx);
    rn_unlock(&operation->descriptor->lock);
    rn_leave(machine);
    return error;
}

int rn_operation_wait(struct rn_operation *operation) { return wait_under(operation->ctx, operation); }

int rn_operation_pause(struct rn_operation *operation, unsigned *pauses) {
    enum { DOUBLINGS = 11 };
    go_ctx *moment = go_ctx_with_timeout(operation->ctx, 128 * GO_MS >> (DOUBLINGS - *pauses));
    if (*pauses < DOUBLINGS) ++*pauses;
    int error = 0;
    while (!error) error = wait_under(moment, operation);
    go_ctx_release(moment);
    return error == -EBADF ? error : go_ctx_err(operation->ctx);
}

void rn_operation_keep_nonblocking(struct rn_operation *operation) {
    if (!(operation->traits & RN_TRAIT_ADOPTED) || rn_set_nonblocking(operation->number, true) != 0) return;
    struct rn_machine *machine = rn_enter();
    rn_lock(machine, &operation->descriptor->lock);
    operation->descriptor->traits |= RN_TRAIT_WAS_BLOCKING;
    rn_unlock(&operation->descriptor->lock);
    rn_leave(machine);
}

/* The borrower may change how the socket reads, and does not expect our ancillary data. */
int go_io_fd(go_io io) {
    struct rn_operation operation;
    int error = rn_operation_begin(&operation, NULL, io, RN_USE_NUMBER);
    if (error) return error;
    if (operation.traits & RN_TRAIT_PLAIN_TCP) rn_count_unread(operation.number, false);
    struct rn_machine *machine = rn_enter();
    rn_lock(machine, &operation.descriptor->lock);
    operation.descriptor->traits &= ~RN_TRAIT_PLAIN_TCP;
    finish_and_unlock(machine, &operation);
    rn_leave(machine);
    return operation.number;
}
