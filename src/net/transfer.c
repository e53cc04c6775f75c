/* Reading and writing, on every kind of descriptor. The helpers are inline for rn_shallow_call's reason. */
#include "net/address.h"
#include "net/events.h"
#include "net/operation.h"
#include "os/call.h"
#include "os/io.h"
#include "sched/sanitizer.h"

#include <limits.h>
#include <runnext/net.h>

/* The kernel moves at most 2 GiB less a page at once; a read cut short by that would prove nothing. */
#define LARGEST_READ ((size_t)1 << 30)
#define SEND_FLAGS ((long)(MSG_NOSIGNAL | MSG_DONTWAIT))

RN_INLINE long read_once(struct rn_operation *operation, void *buffer, size_t size, struct sockaddr *sender,
                         socklen_t *sender_size) {
    size = rn_smaller(size, LARGEST_READ);
    long result;
    do {
        if (operation->satisfied) {
            operation->satisfied = false;
            result = operation->direction->offer;
        } else if (operation->traits & RN_TRAIT_PLAIN_TCP && !sender) {
            result = rn_receive_tcp(operation->number, operation->direction, buffer, size);
        } else if (operation->traits & RN_TRAIT_SOCKET || sender) {
            long flags = MSG_DONTWAIT;
            if (operation->traits & RN_TRAIT_MESSAGES) flags |= MSG_TRUNC; /* tells the whole length */
            result = rn_shallow_call(SYS_recvfrom, (long)operation->number, buffer, size, flags, sender,
                                     sender_size);
        } else if (operation->traits & RN_TRAIT_FILE) {
            result = rn_file_read(operation->number, buffer, size, RN_FILE_POSITION);
        } else {
            rn_operation_keep_nonblocking(operation);
            result = rn_system_call(SYS_read, operation->number, buffer, size);
        }
    } while (rn_operation_retry(operation, &result));
    rn_note_input(buffer, size, result);
    return result > (long)size ? -EMSGSIZE : result;
}

ssize_t go_read(go_ctx *ctx, go_io io, void *buffer, size_t size) {
    struct rn_operation operation = {.ctx = ctx, .buffer = buffer, .size = size};
    long result = rn_operation_start(&operation, io, size ? RN_USE_READ : RN_USE_NUMBER);
    if (result) return result;
    if (size) result = read_once(&operation, buffer, size, NULL, NULL);
    rn_operation_end(&operation);
    return result;
}

RN_INLINE int fill(struct rn_operation *operation, char *buffer, size_t size, size_t *done) {
    while (*done < size) {
        operation->buffer = buffer + *done;
        operation->size = size - *done;
        long result = read_once(operation, operation->buffer, operation->size, NULL, NULL);
        if (result <= 0) return result ? (int)result : -ENODATA;
        *done += (size_t)result;
    }
    return 0;
}

int go_read_full(go_ctx *ctx, go_io io, void *buffer, size_t size, size_t *done) {
    struct rn_operation operation = {.ctx = ctx, .buffer = buffer, .size = size};
    size_t total = 0;
    int error = rn_operation_start(&operation, io, size ? RN_USE_READ : RN_USE_NUMBER);
    if (!error) {
        error = fill(&operation, buffer, size, &total);
        rn_operation_end(&operation);
    }
    if (done) *done = total;
    return error;
}

RN_INLINE long write_once(struct rn_operation *operation, const struct iovec *pieces, size_t count) {
    int number = operation->number;
    rn_note_output(pieces->iov_base, pieces->iov_len > 0); /* it may have been freed during a wait */
    if (operation->traits & RN_TRAIT_FILE) return rn_file_write(number, pieces, count, RN_FILE_POSITION);
    if (!(operation->traits & RN_TRAIT_SOCKET)) {
        rn_operation_keep_nonblocking(operation);
        return rn_write_without_signal(number, pieces, count);
    }
    if (count > 1) {
        struct msghdr message = {.msg_iov = (struct iovec *)(uintptr_t)pieces, .msg_iovlen = count};
        return rn_shallow_call(SYS_sendmsg, (long)number, &message, SEND_FLAGS);
    }
    return rn_shallow_call(SYS_sendto, (long)number, pieces->iov_base, pieces->iov_len, SEND_FLAGS, NULL, 0L);
}

RN_INLINE int write_all(struct rn_operation *operation, const struct iovec *pieces, size_t count,
                        size_t *done) {
    if (operation->traits & RN_TRAIT_MESSAGES && count > IOV_MAX) return -EMSGSIZE;
    for (size_t i = 0; RN_SANITIZED && i < count; i++) rn_note_output(pieces[i].iov_base, pieces[i].iov_len);
    size_t into_first = 0;
    while (count > 0) {
        struct iovec rest = {(void *)((uintptr_t)pieces->iov_base + into_first),
                             pieces->iov_len - into_first};
        size_t batch = into_first ? 1 : rn_smaller(count, IOV_MAX);
        long result;
        do result = write_once(operation, into_first ? &rest : pieces, batch);
        while (rn_operation_retry(operation, &result));
        if (result < 0) return (int)result;
        if (result == 0 && rest.iov_len > 0) return -EIO;
        *done += (size_t)result;
        for (into_first += (size_t)result; count > 0 && into_first >= pieces->iov_len; pieces++, count--) {
            into_first -= pieces->iov_len;
        }
    }
    return 0;
}

/* Returns false if they do not fit. */
RN_INLINE bool join(const struct iovec *pieces, size_t count, struct iovec *whole, size_t capacity) {
    for (size_t i = 0; i < count; i++) {
        size_t length = pieces[i].iov_len;
        if (length > capacity - whole->iov_len) return false;
        if (length == 0) continue;
        rn_note_output(pieces[i].iov_base, length);
        memcpy((char *)whole->iov_base + whole->iov_len, pieces[i].iov_base, length);
        whole->iov_len += length;
    }
    return true;
}

/*
 * Copying a short message together is cheaper than having the kernel fetch its pieces. Only a socket cannot
 * tell: a device may take each piece as one write, and a file may need them aligned.
 */
RN_INLINE int write_pieces(go_ctx *ctx, go_io io, const struct iovec *pieces, size_t count, size_t *done) {
    struct rn_operation operation;
    size_t total = 0;
    int error = rn_operation_begin(&operation, ctx, io, RN_USE_WRITE);
    if (!error) {
        char buffer[512];
        struct iovec whole = {buffer, 0};
        bool joined = count > 1 && count <= IOV_MAX && operation.traits & RN_TRAIT_SOCKET &&
                      join(pieces, count, &whole, sizeof buffer);
        error = write_all(&operation, joined ? &whole : pieces, joined ? 1 : count, &total);
        rn_operation_end(&operation);
    }
    if (done) *done = total;
    return error;
}

int go_writev(go_ctx *ctx, go_io io, const struct iovec *pieces, size_t count, size_t *done) {
    return write_pieces(ctx, io, pieces, count, done);
}

int go_write(go_ctx *ctx, go_io io, const void *data, size_t size, size_t *done) {
    struct iovec piece = {(void *)(uintptr_t)data, size};
    return write_pieces(ctx, io, &piece, 1, done);
}

ssize_t go_read_from(go_ctx *ctx, go_io io, void *buffer, size_t size, go_addr *sender) {
    struct rn_operation operation;
    long result = rn_operation_begin(&operation, ctx, io, RN_USE_READ);
    if (result) return result;
    *sender = (go_addr){.length = sizeof sender->storage};
    result = read_once(&operation, buffer, size, (struct sockaddr *)sender->storage, &sender->length);
    rn_operation_end(&operation);
    return result;
}

int go_write_to(go_ctx *ctx, go_io io, const void *data, size_t size, const go_addr *receiver) {
    struct rn_operation operation;
    long result = rn_operation_begin(&operation, ctx, io, RN_USE_WRITE);
    if (result) return (int)result;
    result = operation.traits & RN_TRAIT_MESSAGES ? 0 : -EOPNOTSUPP;
    for (unsigned pauses = 0; result == 0;) {
        rn_note_output(data, size);
        result = rn_system_call(SYS_sendto, operation.number, data, size, SEND_FLAGS, receiver->storage,
                                receiver->length);
        if (result != -EAGAIN) break;
        /* A full Unix receiver tells only the senders that are connected to it when it has room. */
        result = rn_address_family(receiver) == AF_UNIX ? rn_operation_pause(&operation, &pauses)
                                                        : rn_operation_wait(&operation);
    }
    rn_operation_end(&operation);
    return result < 0 ? (int)result : 0;
}
