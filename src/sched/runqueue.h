/*
 * A P's own goroutines: the `runnext` slot and a ring.
 *
 * Only the owner adds goroutines, so only it writes `tail`, the slots, and a goroutine into `runnext`. Anyone
 * may remove: from the ring by advancing `head` with a compare-and-swap after reading the slots, and from
 * `runnext` by swapping in NULL. Always 0 <= tail - head <= RN_RUNQUEUE_CAPACITY.
 *
 * Release stores of `tail` and `runnext` pair with a thief's acquire loads, and publish the goroutines. A
 * thief's release of `head` pairs with the owner's acquire load, so that no slot is overwritten before it was
 * read.
 *
 * `solo` says that there are no thieves just now (see sharing.h), so a load and a store will do.
 */
#ifndef RN_SCHED_RUNQUEUE_H
#define RN_SCHED_RUNQUEUE_H

#include "os/compiler.h"

#ifndef RN_RUNQUEUE_CAPACITY
#define RN_RUNQUEUE_CAPACITY RN_TUNED(256U, 4U)
#endif
#define RN_RUNQUEUE_HALF (RN_RUNQUEUE_CAPACITY / 2)

struct rn_goroutine;

struct rn_runqueue {
    _Atomic(struct rn_goroutine *) runnext;
    _Atomic uint32_t head, tail;
    _Atomic(struct rn_goroutine *) slots[RN_RUNQUEUE_CAPACITY];
};

/* Of the ring. Exact for the owner but for steals in progress; a hint for anyone else. */
RN_INLINE uint32_t rn_runqueue_length(struct rn_runqueue *queue) {
    uint32_t head = rn_load(&queue->head);
    return rn_load(&queue->tail) - head;
}

RN_INLINE bool rn_runqueue_has_work(struct rn_runqueue *queue) {
    return rn_load(&queue->runnext) || rn_runqueue_length(queue) > 0;
}

/* Owner: puts a goroutine, or NULL, in `runnext` and returns what was there. */
RN_INLINE struct rn_goroutine *rn_runqueue_swap_next(struct rn_runqueue *queue,
                                                     struct rn_goroutine *goroutine, bool solo) {
    struct rn_goroutine *previous = rn_load(&queue->runnext);
    if (previous && !solo) return atomic_exchange_explicit(&queue->runnext, goroutine, memory_order_release);
    atomic_store_explicit(&queue->runnext, goroutine, memory_order_release);
    return previous;
}

/* Owner: false if the ring is full. */
RN_INLINE bool rn_runqueue_push(struct rn_runqueue *queue, struct rn_goroutine *goroutine) {
    uint32_t tail = rn_load(&queue->tail);
    if (tail - atomic_load_explicit(&queue->head, memory_order_acquire) == RN_RUNQUEUE_CAPACITY) return false;
    rn_store(&queue->slots[tail % RN_RUNQUEUE_CAPACITY], goroutine);
    atomic_store_explicit(&queue->tail, tail + 1, memory_order_release);
    return true;
}

/* Owner: the oldest goroutine in the ring, or NULL. */
RN_INLINE struct rn_goroutine *rn_runqueue_pop(struct rn_runqueue *queue, bool solo) {
    uint32_t head = rn_load(&queue->head);
    while (head != rn_load(&queue->tail)) {
        struct rn_goroutine *goroutine = rn_load(&queue->slots[head % RN_RUNQUEUE_CAPACITY]);
        if (solo) {
            atomic_store_explicit(&queue->head, head + 1, memory_order_release);
            return goroutine;
        }
        if (atomic_compare_exchange_weak(&queue->head, &head, head + 1)) return goroutine;
    }
    return NULL;
}

/* Owner: a goroutine in the ring, counted from the oldest, or NULL. A thief may have taken it already. */
RN_INLINE struct rn_goroutine *rn_runqueue_at(struct rn_runqueue *queue, uint32_t position) {
    uint32_t head = rn_load(&queue->head);
    if (position >= rn_load(&queue->tail) - head) return NULL;
    return rn_load(&queue->slots[(head + position) % RN_RUNQUEUE_CAPACITY]);
}

/* Anyone: removes the older half of the ring, rounded up, and returns how many that was. */
uint32_t rn_runqueue_take_half(struct rn_runqueue *queue, struct rn_goroutine *taken[RN_RUNQUEUE_HALF]);

/* Owner: empties the queue, `runnext` first, and returns how many goroutines it had. */
uint32_t rn_runqueue_take_all(struct rn_runqueue *queue,
                              struct rn_goroutine *taken[RN_RUNQUEUE_CAPACITY + 1]);

/* Anyone: empties `runnext` if `expected` is still there. */
bool rn_runqueue_take_next(struct rn_runqueue *queue, struct rn_goroutine *expected);

/* How many goroutines a P fetches from a global queue of that length. */
uint32_t rn_runqueue_batch_size(size_t global_length, int processor_count);

#endif
