/*
 * Most timers are stopped long before they are due. So a new one only joins an unordered list, and is sorted
 * into the heap, a 4-ary one, if it is still there when the store next runs.
 */
#include "sched/timer.h"

#include "sched/idle.h"
#include "sched/list.h"
#include "sched/pool.h"
#include "sched/wait.h"

#include <string.h>

#define CHILDREN 4
#define SMALLEST_HEAP RN_TUNED(64, 1)

struct rn_timer_entry {
    int64_t deadline;
    struct rn_timer *timer;
};

static bool precedes(struct rn_timer_entry a, struct rn_timer_entry b) {
    return a.deadline < b.deadline ||
           (rn_unlikely(a.deadline == b.deadline) && a.timer->order < b.timer->order);
}

static void place(struct rn_timer_store *store, size_t position, struct rn_timer_entry entry) {
    store->heap[position] = entry;
    entry.timer->position = position;
}

/* Puts `entry` where it belongs, given a hole at `position`. */
static void settle(struct rn_timer_store *store, size_t position, struct rn_timer_entry entry) {
    struct rn_timer_entry *heap = store->heap;
    for (size_t parent; position > 0 && precedes(entry, heap[parent = (position - 1) / CHILDREN]);
         position = parent) {
        place(store, position, heap[parent]);
    }
    for (size_t first; (first = position * CHILDREN + 1) < store->heap_length;) {
        size_t best = first;
        for (size_t child = first + 1; child < rn_smaller(first + CHILDREN, store->heap_length); child++) {
            if (precedes(heap[child], heap[best])) best = child;
        }
        if (!precedes(heap[best], entry)) break;
        place(store, position, heap[best]);
        position = best;
    }
    place(store, position, entry);
}

static RN_COLD void resize_heap(struct rn_machine *machine, struct rn_timer_store *store, size_t capacity) {
    struct rn_timer_entry *heap = rn_allocate(machine, capacity * sizeof *heap);
    if (store->heap) {
        memcpy(heap, store->heap, store->heap_length * sizeof *heap);
        rn_free(machine, store->heap, store->heap_capacity * sizeof *heap);
    }
    store->heap = heap;
    store->heap_capacity = capacity;
}

static RN_NOINLINE void remove_from_heap(struct rn_machine *machine, struct rn_timer_store *store,
                                         size_t position) {
    if (position != --store->heap_length) settle(store, position, store->heap[store->heap_length]);
    if (store->heap_capacity > SMALLEST_HEAP && store->heap_length < store->heap_capacity / 8) {
        resize_heap(machine, store, store->heap_capacity / 2);
    }
}

static void sort_recent(struct rn_machine *machine, struct rn_timer_store *store) {
    for (struct rn_timer *timer; (timer = store->recent);) {
        store->recent = timer->next;
        timer->link = NULL;
        if (store->heap_length == store->heap_capacity) {
            resize_heap(machine, store, store->heap ? 2 * store->heap_capacity : SMALLEST_HEAP);
        }
        settle(store, store->heap_length++, (struct rn_timer_entry){timer->deadline, timer});
    }
}

RN_INLINE void add(struct rn_timer_store *store, struct rn_timer *timer, int64_t wake_at) {
    timer->order = store->next_order++;
    rn_list_push(&store->recent, timer);
    rn_store(&timer->store, store);
    if (wake_at < rn_load(&store->wake_at)) rn_store(&store->wake_at, wake_at);
}

/* A timer may be a thousandth late, up to a millisecond, so that neighbours fire together. */
static int64_t own_slack(int64_t duration) {
    int64_t slack = rn_earlier(duration / 1000, RN_MILLISECOND) - RN_KERNEL_TIMER_SLACK;
    return slack > 0 && !rn_seam ? slack : 0;
}

RN_INLINE void arm(struct rn_machine *machine, struct rn_timer *timer, int64_t now, int64_t duration) {
    assert(!rn_load(&timer->store));
    struct rn_processor *processor = rn_held(machine);
    struct rn_timer_store *store = &(processor ? processor : rn_processors.all[0])->timers;
    timer->deadline = rn_deadline_after(now, duration);
    rn_lock(machine, &store->lock);
    add(store, timer, timer->deadline + own_slack(duration));
    rn_unlock(&store->lock);
    if (!processor) rn_cover(machine);
}

void rn_timer_start(struct rn_machine *machine, struct rn_timer *timer, int64_t now, int64_t duration) {
    arm(machine, timer, now, duration);
    /* The caller may go on to compute. */
    if (duration < RN_SENTRY_HORIZON && rn_held(machine)) rn_cover(machine);
}

bool rn_timer_stop(struct rn_machine *machine, struct rn_timer *timer) {
    /* The acquire pairs with the release after a timer has fired. Only a pause moves one between stores. */
    struct rn_timer_store *store = atomic_load_explicit(&timer->store, memory_order_acquire);
    if (!store) return false;
    rn_lock(machine, &store->lock);
    bool pending = rn_load(&timer->store) != NULL;
    if (pending && timer->link) {
        rn_list_remove(timer);
    } else if (pending) {
        remove_from_heap(machine, store, timer->position);
    }
    rn_store(&timer->store, NULL);
    if (!store->recent && store->heap_length == 0) rn_store(&store->wake_at, RN_NEVER);
    rn_unlock(&store->lock);
    return pending;
}

void rn_timers_run(struct rn_machine *machine, struct rn_timer_store *store, int64_t now) {
    rn_lock(machine, &store->lock);
    /* Meanwhile others should run what it wakes, not queue for the lock. */
    rn_store(&store->wake_at, RN_NEVER);
    sort_recent(machine, store);
    while (store->heap_length > 0 && store->heap[0].deadline <= now) {
        struct rn_timer *timer = store->heap[0].timer;
        machine->errand = RN_ERRAND_TIMERS;
        timer->fire(machine, timer, now);
        machine->errand = RN_ERRAND_NONE;
        if (timer->period > 0) {
            timer->deadline = rn_deadline_after(now, timer->period - (now - timer->deadline) % timer->period);
            timer->order = store->next_order++;
            settle(store, 0, (struct rn_timer_entry){timer->deadline, timer});
        } else {
            remove_from_heap(machine, store, 0);
            atomic_store_explicit(&timer->store, NULL, memory_order_release); /* pairs with rn_timer_stop */
        }
    }
    rn_store(&store->wake_at, store->heap_length > 0 ? store->heap[0].deadline : RN_NEVER);
    rn_unlock(&store->lock);
}

int64_t rn_timers_next_wake(void) {
    int64_t earliest = RN_NEVER;
    for (int id = 0; id < rn_processor_count(); id++) {
        earliest = rn_earlier(earliest, rn_load(&rn_processors.all[id]->timers.wake_at));
    }
    return earliest;
}

void rn_timers_move(struct rn_machine *machine, struct rn_timer_store *from, struct rn_timer_store *to) {
    sort_recent(machine, from);
    while (from->heap_length > 0) {
        struct rn_timer *timer = from->heap[0].timer;
        remove_from_heap(machine, from, 0);
        add(to, timer, timer->deadline);
    }
    rn_store(&from->wake_at, RN_NEVER);
}

static void ring(struct rn_machine *machine, struct rn_timer *timer, int64_t now) {
    (void)now;
    struct rn_waiter *waiter = &rn_container_of(timer, struct rn_alarm, timer)->waiter;
    if (rn_waiter_claim(machine, waiter)) rn_ready(machine, waiter->goroutine);
}

struct rn_alarm *rn_alarm_set(struct rn_machine *machine, int64_t duration, bool contested) {
    struct rn_alarm *alarm = rn_allocate(machine, sizeof *alarm);
    rn_waiter_prepare(&alarm->waiter, rn_current(machine), contested);
    rn_timer_prepare(&alarm->timer, ring, 0);
    arm(machine, &alarm->timer, rn_now(), duration);
    return alarm;
}

void rn_alarm_clear(struct rn_machine *machine, struct rn_alarm *alarm) {
    rn_timer_stop(machine, &alarm->timer);
    rn_free(machine, alarm, sizeof *alarm);
}
