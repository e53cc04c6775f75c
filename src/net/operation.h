/*
 * One call's use of a descriptor. All of this is called outside the library, where system calls are made:
 *
 *     if ((error = rn_operation_begin(&operation, ctx, io, RN_USE_READ))) return error;
 *     do result = rn_system_call(..., operation.number, ...);
 *     while (rn_operation_retry(&operation, &result));
 *     rn_operation_end(&operation);
 *
 * No event is lost: `ready` is cleared before the system call, so one that comes after the kernel's EAGAIN
 * finds it clear and sets it, and the wait looks at it under the same lock.
 */
#ifndef RN_NET_OPERATION_H
#define RN_NET_OPERATION_H

#include "net/descriptor.h"

#include <sys/socket.h>

enum rn_use { RN_USE_READ, RN_USE_WRITE, RN_USE_NUMBER /* takes no turn, and cannot wait */ };

struct rn_operation {
    go_ctx *ctx;
    struct rn_descriptor *descriptor;
    struct rn_direction *direction;
    void *buffer; /* of the next read, if its waits should offer it to the poller; see events.h */
    size_t size;
    int number;
    uint8_t traits;
    bool satisfied; /* the poller has made that read, and its result is still to be taken */
};

/* Pins the descriptor, and waits for the turn and for a reason to try. On failure there is nothing to end. */
int rn_operation_start(struct rn_operation *operation, go_io io, enum rn_use use);
void rn_operation_end(struct rn_operation *operation);

/* rn_operation_start, with no buffer. */
RN_INLINE int rn_operation_begin(struct rn_operation *operation, go_ctx *ctx, go_io io, enum rn_use use) {
    *operation = (struct rn_operation){.ctx = ctx};
    return rn_operation_start(operation, io, use);
}

/* Waits for an event. Returns 0, -EBADF or the context's error. */
int rn_operation_wait(struct rn_operation *operation);

/*
 * For a shortage whose end causes no event: waits for a time that grows with `*pauses`. Events do not cut it
 * short, because the failed call may have caused one itself.
 */
int rn_operation_pause(struct rn_operation *operation, unsigned *pauses);

/* Before a system call that has no flag against blocking: the owner of a duplicate may have reset the mode.
 */
void rn_operation_keep_nonblocking(struct rn_operation *operation);

/* Says whether to repeat the system call that gave `*result`, after waiting if need be. May store an error.
 */
RN_INLINE bool rn_operation_retry(struct rn_operation *operation, long *result) {
    if (*result != -EAGAIN || operation->traits & RN_TRAIT_FILE) return *result == -EINTR;
    *result = rn_operation_wait(operation);
    return *result == 0;
}

/* As in Go's race detector, every write happens before every later read, whatever their descriptors. */
extern RN_HIDDEN const char rn_io_order;

/* These two show a checker what the kernel does with a buffer: after a read, and before a write. */
RN_INLINE void rn_note_input(void *buffer, size_t capacity, long result) {
    if (result < 0) return;
    rn_edge_acquire(&rn_io_order);
    RN_SANITIZE(wrote, buffer, rn_smaller((size_t)result, capacity), __builtin_return_address(0));
}

RN_INLINE void rn_note_output(const void *data, size_t size) {
    RN_SANITIZE(will_read, data, size, __builtin_return_address(0));
    rn_edge_release(&rn_io_order);
}

/* One call on a file, which lets others run while the disk works. `offset` may be RN_FILE_POSITION. */
long rn_file_read(int number, void *buffer, size_t size, int64_t offset);
long rn_file_write(int number, const struct iovec *pieces, size_t count, int64_t offset);

#endif
