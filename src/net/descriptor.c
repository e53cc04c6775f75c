#include "net/descriptor.h"

#include "net/events.h"
#include "os/call.h"
#include "os/io.h"
#include "os/memory.h"
#include "sched/fatal.h"
#include "sched/poller.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define OWNED_EVENTS (EPOLLIN | EPOLLOUT | EPOLLPRI | EPOLLRDHUP | EPOLLET)

_Atomic(struct rn_descriptor *) rn_descriptor_blocks[RN_DESCRIPTOR_LIMIT / RN_DESCRIPTORS_PER_BLOCK];

void rn_descriptors_forget(void) {
    for (size_t index = 0; index < rn_count_of(rn_descriptor_blocks); index++) {
        if (rn_load(&rn_descriptor_blocks[index])) rn_store(&rn_descriptor_blocks[index], NULL);
    }
}

/* Readies the table and the poller for a number that is open. */
static int make_record(struct rn_machine *machine, int number) {
    if ((uint64_t)number >= RN_DESCRIPTOR_LIMIT) return -EMFILE;
    if (!rn_descriptor_find(number)) {
        struct rn_descriptor *block = rn_map(RN_DESCRIPTORS_PER_BLOCK * sizeof *block), *none = NULL;
        if (!block) return -ENOMEM;
        if (!atomic_compare_exchange_strong(&rn_descriptor_blocks[number / RN_DESCRIPTORS_PER_BLOCK], &none,
                                            block)) {
            rn_unmap(block, RN_DESCRIPTORS_PER_BLOCK * sizeof *block);
        }
    }
    return rn_poller_open(machine, rn_handle_events);
}

/* Generation 0 is never used. */
static uint64_t next_token(const struct rn_descriptor *descriptor, int number) {
    uint64_t generations = UINT64_MAX / RN_DESCRIPTOR_LIMIT - 1;
    uint64_t generation = descriptor->token / RN_DESCRIPTOR_LIMIT % generations + 1;
    return generation * RN_DESCRIPTOR_LIMIT + (uint64_t)number;
}

/* The number no longer means the file that its watchers are waiting for. */
static void next_generation(struct rn_machine *machine, struct rn_descriptor *descriptor, int number,
                            struct rn_wake_list *woken) {
    descriptor->token = next_token(descriptor, number);
    rn_wait_queue_claim_all(machine, &descriptor->watchers, woken);
}

/* Owning and closing. */

static int register_owned(struct rn_machine *machine, struct rn_descriptor *descriptor, int number,
                          unsigned traits, struct rn_wake_list *woken) {
    if (descriptor->ownership != RN_FOREIGN) return -EEXIST;
    int error = rn_poller_control(EPOLL_CTL_ADD, number, OWNED_EVENTS, next_token(descriptor, number));
    if (error == -EEXIST) {
        /* This is the file that watchers armed, so their waits stay valid. */
        error = rn_poller_control(EPOLL_CTL_MOD, number, OWNED_EVENTS, descriptor->token);
    } else {
        next_generation(machine, descriptor, number, woken);
    }
    if (error == -EPERM) {
        traits |= RN_TRAIT_FILE;
    } else if (error) {
        return error;
    }
    descriptor->ownership = RN_OWNED;
    descriptor->traits = (uint8_t)traits;
    descriptor->reading.ready = descriptor->writing.ready = true;
    return 0;
}

static int take_over(int number, unsigned traits, go_io *io) {
    struct rn_machine *machine = rn_enter();
    int error = make_record(machine, number);
    if (!error) {
        struct rn_descriptor *descriptor = rn_descriptor_find(number);
        struct rn_wake_list woken = {0};
        rn_lock(machine, &descriptor->lock);
        error = register_owned(machine, descriptor, number, traits, &woken);
        go_io owned = {descriptor->token};
        rn_unlock(&descriptor->lock);
        rn_ready_all(machine, woken);
        if (!error) *io = owned;
    }
    rn_leave(machine);
    return error;
}

int rn_descriptor_own(int number, unsigned traits, go_io *io) {
    int error = take_over(number, traits, io);
    if (error == -EEXIST)
        rn_fatal("descriptor %d belongs to a go_io, but was closed without go_io_close", number);
    if (error) rn_system_call(SYS_close, number);
    return error;
}

int go_io_adopt(int descriptor, go_io *io) {
    int was_nonblocking = rn_set_nonblocking(descriptor, true);
    if (was_nonblocking < 0) return was_nonblocking;
    unsigned traits = RN_TRAIT_ADOPTED | (was_nonblocking ? 0 : RN_TRAIT_WAS_BLOCKING);
    int type = 0;
    socklen_t size = sizeof type;
    if (rn_system_call(SYS_getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type, &size) == 0) {
        traits |= RN_TRAIT_SOCKET | (type == SOCK_STREAM ? 0 : RN_TRAIT_MESSAGES);
    }
    int error = take_over(descriptor, traits, io);
    if (error) rn_set_nonblocking(descriptor, was_nonblocking);
    return error;
}

/* Sends every user away and waits until they have gone. Takes the record locked, and leaves it unlocked. */
static struct rn_machine *evict_users(struct rn_machine *machine, struct rn_descriptor *descriptor) {
    struct rn_wake_list woken = {0};
    descriptor->ownership = RN_CLOSING;
    next_generation(machine, descriptor, rn_token_number(descriptor->token), &woken);
    rn_direction_make_ready(machine, &descriptor->reading, &woken);
    rn_direction_make_ready(machine, &descriptor->writing, &woken);
    bool pinned = descriptor->pins > 0;
    if (pinned) descriptor->closer = rn_wait_begin(machine, RN_WAIT_NETWORK)->goroutine;
    rn_unlock(&descriptor->lock);
    rn_ready_all(machine, woken);
    return pinned ? rn_park(machine) : machine;
}

static RN_NOINLINE void remove_path(int number) {
    struct {
        struct sockaddr_un address;
        char terminator;
    } bound = {0};
    socklen_t size = sizeof bound.address;
    if (rn_system_call(SYS_getsockname, number, &bound.address, &size) == 0) unlink(bound.address.sun_path);
}

/* One that armed the number just before it was closed would wait for ever. It finds out when it looks again.
 */
static void wake_late_watchers(struct rn_descriptor *descriptor) {
    struct rn_machine *machine = rn_enter();
    struct rn_wake_list woken = {0};
    rn_lock(machine, &descriptor->lock);
    rn_wait_queue_claim_all(machine, &descriptor->watchers, &woken);
    rn_unlock(&descriptor->lock);
    rn_ready_all(machine, woken);
    rn_leave(machine);
}

int go_io_close(go_io io) {
    int number = rn_token_number(io.opaque);
    struct rn_machine *machine = rn_enter();
    struct rn_descriptor *descriptor = rn_descriptor_lock(machine, io);
    if (!descriptor) {
        rn_leave(machine);
        return -EBADF;
    }
    unsigned traits = descriptor->traits;
    machine = evict_users(machine, descriptor);

    /* The record must be free before the number is. A duplicate would keep the registration alive. */
    if (!(traits & RN_TRAIT_FILE)) rn_poller_control(EPOLL_CTL_DEL, number, 0, 0);
    rn_lock(machine, &descriptor->lock);
    assert(descriptor->pins == 0 && !descriptor->reading.taken && !descriptor->writing.taken);
    traits = descriptor->traits; /* the last users may have added to them */
    descriptor->closer = NULL;
    descriptor->ownership = RN_FOREIGN;
    rn_unlock(&descriptor->lock);
    rn_leave(machine);

    if (traits & RN_TRAIT_OWNS_PATH) remove_path(number);
    if (traits & RN_TRAIT_WAS_BLOCKING) rn_set_nonblocking(number, false);
    if (traits & RN_TRAIT_FILE) go_blocking_begin();
    long result = rn_system_call(SYS_close, number);
    if (traits & RN_TRAIT_FILE) go_blocking_end();
    wake_late_watchers(descriptor);
    return result == -EINTR ? 0 : (int)result; /* Linux has closed it all the same */
}

/* Watching. */

/* Either way the kernel looks at the descriptor afresh, so what became ready since the caller looked is seen.
 */
static int arm(struct rn_machine *machine, struct rn_descriptor *descriptor, int number, uint32_t events,
               struct rn_wake_list *woken) {
    if (descriptor->ownership == RN_CLOSING) return -EBADF;
    if (descriptor->ownership == RN_OWNED) {
        return rn_poller_control(EPOLL_CTL_MOD, number, OWNED_EVENTS, descriptor->token);
    }
    uint32_t wanted = events;
    for (struct rn_waiter *other = rn_wait_queue_first(&descriptor->watchers); other; other = other->next) {
        wanted |= (uint32_t)other->amount;
    }
    int error = rn_poller_control(EPOLL_CTL_MOD, number, wanted | EPOLLONESHOT, (uint64_t)number);
    if (error != -ENOENT) return error;
    next_generation(machine, descriptor, number, woken);
    return rn_poller_control(EPOLL_CTL_ADD, number, events | EPOLLONESHOT, (uint64_t)number);
}

/* Returns 0 when it is worth looking again. */
static int watch(go_ctx *ctx, int number, uint32_t events) {
    struct rn_machine *machine = rn_enter();
    int error = make_record(machine, number);
    if (!error) {
        struct rn_descriptor *descriptor = rn_descriptor_find(number);
        struct rn_wake_list evicted = {0};
        rn_lock(machine, &descriptor->lock);
        error = arm(machine, descriptor, number, events, &evicted);
        if (!error && !evicted.first) {
            uint64_t token = descriptor->token;
            struct rn_waiter *waiter = rn_descriptor_wait_begin(machine, ctx);
            waiter->amount = events;
            error = rn_descriptor_wait(&machine, descriptor, &descriptor->watchers, waiter, ctx);
            if (descriptor->token != token) error = -EBADF;
        }
        rn_unlock(&descriptor->lock);
        rn_ready_all(machine, evicted);
    }
    rn_leave(machine);
    return error;
}

int go_fd_wait(go_ctx *ctx, int descriptor, int events) {
    _Static_assert(POLLIN == EPOLLIN && POLLOUT == EPOLLOUT && POLLPRI == EPOLLPRI && POLLRDHUP == EPOLLRDHUP,
                   "poll and epoll share their events");
    if (events & ~(POLLIN | POLLOUT | POLLPRI | POLLRDHUP | POLLERR | POLLHUP)) return -EINVAL;
    int result = go_ctx_err(ctx);
    rn_seam_meet_outside();
    while (result == 0 && (result = rn_ready_events(descriptor, events)) == 0) {
        result = watch(ctx, descriptor, (uint32_t)events);
    }
    return result;
}
