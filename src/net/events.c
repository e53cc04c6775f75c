#include "net/events.h"

#define FAILURES (EPOLLERR | EPOLLHUP)
/* The readers of a batch wait for each other, so beyond this they copy for themselves. */
#define MOST_BYTES_PER_BATCH RN_TUNED(64 << 10, 1 << 10)

static void wake_watchers(struct rn_machine *machine, struct rn_descriptor *descriptor, uint32_t events,
                          struct rn_wake_list *woken) {
    for (struct rn_waiter *waiter = rn_wait_queue_first(&descriptor->watchers), *next; waiter;
         waiter = next) {
        next = waiter->next;
        if (!(events & (waiter->amount | FAILURES))) continue;
        rn_wait_queue_remove(&descriptor->watchers, waiter);
        if (rn_waiter_claim(machine, waiter)) rn_wake_list_add(woken, waiter->goroutine);
    }
}

/* Under the lock. Returns the reader's registration, if it is woken and its offer can be taken up. */
static struct rn_waiter *wake_users(struct rn_machine *machine, struct rn_descriptor *descriptor,
                                    uint32_t events, struct rn_wake_list *woken) {
    if (events & ~(uint32_t)(EPOLLIN | EPOLLOUT)) descriptor->traits &= ~RN_TRAIT_PLAIN_TCP;
    if (events & ~(uint32_t)EPOLLOUT) rn_direction_make_ready(machine, &descriptor->reading, woken);
    struct rn_waiter *reader = woken->first ? &woken->first->waiter : NULL;
    if (events & (EPOLLOUT | FAILURES)) rn_direction_make_ready(machine, &descriptor->writing, woken);
    wake_watchers(machine, descriptor, events, woken);
    bool alone_on_tcp = descriptor->traits & RN_TRAIT_PLAIN_TCP && descriptor->pins == 1;
    return reader && reader->has_element && alone_on_tcp ? reader : NULL;
}

/* Returns the number of bytes that it read. */
RN_INLINE long handle_event(struct rn_machine *machine, struct rn_descriptor *descriptor,
                            struct epoll_event event, bool may_read) {
    uint64_t token = event.data.u64;
    struct rn_direction *reading = &descriptor->reading;
    struct rn_wake_list woken = {0};
    struct rn_waiter *reader = NULL;
    rn_lock(machine, &descriptor->lock);
    if (descriptor->ownership == RN_OWNED && descriptor->token == token) {
        reader = wake_users(machine, descriptor, event.events, &woken);
    } else if (token < RN_DESCRIPTOR_LIMIT) {
        /* The event has disarmed it for all of them. Those that it was not for will arm it again. */
        rn_wait_queue_claim_all(machine, &descriptor->watchers, &woken);
    }
    bool reads = reader && may_read;
    assert(!reads || reading->taken);
    if (reads) reading->ready = false;
    rn_unlock(&descriptor->lock);

    long result = 0;
    if (reads) {
        result = rn_receive_tcp(rn_token_number(token), reading, reader->element, (size_t)reading->offer);
        reading->offer = (int32_t)result;
        reader->satisfied = true;
    }
    for (struct rn_goroutine *goroutine = woken.first, *next; goroutine; goroutine = next) {
        next = goroutine->next;
        rn_ready_last(machine, goroutine);
    }
    return result > 0 ? result : 0;
}

/* Starts to fetch the record of an event, if the batch has that many. */
RN_INLINE struct rn_descriptor *approach(const struct rn_epoll_batch *batch, int index) {
    if (index >= batch->count) return NULL;
    struct rn_descriptor *descriptor = rn_descriptor_find(rn_token_number(batch->events[index].data.u64));
    rn_prefetch(descriptor, sizeof *descriptor);
    return descriptor;
}

/* Records and their readers were often last used on another core, so they are fetched ahead. */
void rn_handle_events(struct rn_machine *machine, const struct rn_epoll_batch *batch) {
    struct rn_descriptor *current = approach(batch, 0), *next = approach(batch, 1);
    long bytes = 0;
    for (int i = 0; i < batch->count; i++) {
        struct rn_descriptor *after_next = approach(batch, i + 2);
        struct rn_waiter *reader = next ? rn_wait_queue_first(&next->reading.poll) : NULL;
        if (reader) rn_prefetch(rn_container_of(reader, struct rn_goroutine, waiter), 2 * RN_CACHE_LINE);
        /* Another searcher could run the reader, and so read in parallel. */
        bool may_read = bytes < MOST_BYTES_PER_BATCH && rn_searcher_count() <= machine->searching;
        bytes += handle_event(machine, current, batch->events[i], may_read);
        current = next;
        next = after_next;
    }
}
