/* The scheduler's three parties: goroutines (G), machines (M, threads) and processors (P, rights to run). */
#ifndef RN_SCHED_TYPES_H
#define RN_SCHED_TYPES_H

#include "os/switch.h"
#include "os/wait.h"
#include "sched/runqueue.h"

#define RN_MAX_PROCESSORS 1024

struct go_deferred;
struct go_site;
struct rn_stack;
struct rn_timer;
struct rn_timer_entry;

enum rn_wait_reason {
    RN_WAIT_CHANNEL_SEND,
    RN_WAIT_CHANNEL_RECEIVE,
    RN_WAIT_SELECT,
    RN_WAIT_FOREVER, /* a nil channel, or a select with no case that can happen */
    RN_WAIT_SLEEP,
    RN_WAIT_MUTEX,
    RN_WAIT_READ_LOCK,
    RN_WAIT_WRITE_LOCK,
    RN_WAIT_GROUP,
    RN_WAIT_CONDITION,
    RN_WAIT_SEMAPHORE,
    RN_WAIT_NETWORK,
    RN_WAIT_REASON_COUNT
};

/* One registration of a waiting goroutine (wait.h). It belongs to its queue's lock, and then to its waker. */
struct rn_waiter {
    struct rn_waiter *next, *previous;
    struct rn_goroutine *goroutine;
    union {
        void *element;  /* of a channel operation, or the buffer of a read */
        int64_t amount; /* whatever else the queue's owner needs to know */
    };
    bool queued;
    bool contested; /* the goroutine has other registrations, so a waker must win its claim */
    bool satisfied; /* set by a waker that completed the operation on the goroutine's behalf */
    bool has_element;
    /* In a goroutine's own registration, during a select: `next` is an array of this many others. */
    uint32_t sibling_count;
};

enum rn_goroutine_state { RN_GOROUTINE_FREE, RN_GOROUTINE_ACTIVE, RN_GOROUTINE_WAITING };

/* Why resuming a goroutine takes more than a switch. */
enum rn_care {
    RN_CARE_UNSTARTED = 1, /* it has no stack yet */
    RN_CARE_BOUND = 2,     /* it waits on its own thread, which must be handed the P */
    RN_CARE_GUARD = 4,     /* its stack's guard may have been taken down */
    RN_CARE_SETTLED = 8,   /* its stack has given memory back; see settle.h */
};

/* What a checker keeps for a goroutine, or for a worker's g0; see sanitizer.h. */
struct rn_fiber {
    void *handle;
    char *bottom, *top;
    void **roots;
};

#define RN_INLINE_ARGUMENTS 48

/* The context of a goroutine that is not running and has no saved registers: unstarted, or bound. */
#define RN_NO_REGISTERS ((struct rn_context *)&rn_processors)

struct rn_goroutine {
    struct rn_goroutine *next; /* in a list of goroutines being woken */
    /*
     * NULL from when it is resumed until it has left its stack again. It can be woken and queued before then,
     * so whoever dequeues it waits for this, and only then reads `care`.
     */
    _Atomic(struct rn_context *) context;
    _Atomic uint8_t state; /* enum rn_goroutine_state */
    uint8_t reason;        /* enum rn_wait_reason, of its latest wait */
    uint8_t care;          /* enum rn_care */
    uint8_t stack_class;
    _Atomic uint32_t waiting_since; /* rn_coarse_time at its latest wait */
    struct rn_machine *thread;      /* set only in the stand-in for a plain thread, which is never queued */
    struct rn_waiter waiter;        /* the registration that most waits need */

    _Atomic(struct rn_waiter *) winner;
    struct rn_stack *stack;
    union {
        struct rn_machine *bound_to; /* with RN_CARE_BOUND */
        unsigned char *saved_stack;  /* while its stack is saved */
    };
    const struct go_site *site;
    const void *creator; /* return address of the call that started it */
    uint64_t id;
    struct go_deferred *deferred; /* innermost first */
    struct rn_locals *locals;     /* goroutine-local storage */
    uint64_t observer_word;       /* belongs to rn_observer; zero at creation */
    union {
        _Alignas(16) unsigned char bytes[RN_INLINE_ARGUMENTS];
        unsigned char *outside; /* when site->size is larger */
    } arguments;
#if RN_SANITIZED
    struct rn_fiber fiber;
#endif
};

/* The pending timers of one P; see timer.h. */
struct rn_timer_store {
    struct rn_lock lock;
    _Atomic int64_t wake_at; /* when to run the store next: never too late, sometimes needlessly */
    struct rn_timer *recent;
    struct rn_timer_entry *heap;
    size_t heap_length, heap_capacity;
    uint64_t next_order;
    _Atomic int64_t next_visit; /* by another P while its own is running; only a hint */
};

enum rn_loan_state { RN_LOAN_NONE, RN_LOAN_STARTING, RN_LOAN_RUNNING };

/* Never freed. Only its owner touches the fields that are not atomic. */
struct rn_processor {
    _Alignas(RN_CACHE_LINE) _Atomic uint32_t switches;
    uint32_t check_mask;          /* the slow path is taken when switches & check_mask is zero */
    uint32_t rounds_until_global; /* counts down from RN_GLOBAL_QUEUE_PERIOD */
    uint32_t rounds_at_expiry;    /* its value when a slice last gave way to a timer; or 0 */
    uint32_t cached_stack_count;
    struct rn_stack *cached_stacks;
    struct rn_runqueue queue;
    uint32_t rounds_at_carry; /* see rn_slice_carry_over */
    int64_t carried_since;

    _Alignas(RN_CACHE_LINE) struct rn_timer_store timers;

    /* Changed under the scheduler lock. */
    _Alignas(RN_CACHE_LINE) _Atomic(struct rn_machine *) owner;
    struct rn_processor *next_idle;
    int id;

    /* While it is borrowed from a hog; see loan.h. */
    _Atomic uint8_t loan; /* enum rn_loan_state */
    struct rn_machine *lender;
    uint32_t shelved_count;
    struct rn_goroutine *shelved[RN_RUNQUEUE_CAPACITY + 1];
};

enum rn_machine_kind {
    RN_MACHINE_UNUSED,  /* its thread has ended */
    RN_MACHINE_WORKER,  /* runs goroutines */
    RN_MACHINE_PLAIN,   /* the program's own thread, which has called the library */
    RN_MACHINE_SERVICE, /* the runtime's own thread, which runs no user code */
};

/* libstdc++'s and libc++'s record of the exceptions in flight on a thread. */
struct rn_exception_state {
    void *caught;
    unsigned uncaught;
};

struct rn_pool_cache {
    struct rn_free_object *first;
    size_t count;
};

#define RN_POOL_CLASSES 34

/* Each machine counts its own events; only the sum over all machines has a meaning. */
struct rn_counters {
    _Atomic int64_t created, ended, steals, preemptions, hand_offs;
    _Atomic int64_t outside_wakers; /* see rn_expect_outside */
};

/* For whom a machine is waking goroutines, if not for its own. */
enum rn_errand { RN_ERRAND_NONE, RN_ERRAND_TIMERS, RN_ERRAND_POLLER };

/* What the monitor saw at its last look. */
struct rn_watch {
    int64_t time, cpu_time, slice_start, still_since;
    int64_t ran_until; /* at least; if the thread is blocked, about when that began */
    uint32_t slice, calls, inputs;
    bool spared; /* it was blocked, but kept its P because a stopped thread was released for it */
};

/* Never freed, only reused, so a stale pointer to one is harmless. */
struct rn_machine {
    /* The handshake; see handshake.h. */
    _Alignas(RN_CACHE_LINE) _Atomic bool inside;
    bool sharing, solo; /* see sharing.h */
    bool plain : 1;     /* kind is RN_MACHINE_PLAIN */
    bool slow_exit : 1; /* it is plain, or there is a seam */
    _Atomic uint32_t marks;
    _Atomic uint32_t calls;                   /* entries into the library */
    _Atomic uint32_t slice;                   /* counts time slices */
    _Atomic(struct rn_processor *) processor; /* changed under the scheduler lock */
    _Atomic(struct rn_goroutine *) current;   /* NULL on a worker's own stack (g0) */
    int *error_number;
    struct rn_exception_state *exceptions;
    uint32_t binding_count; /* unmatched calls of go_lock_thread */
    uint64_t random_state;
    struct rn_goroutine *leaving; /* the latest to stop being current while still on its stack */

    uint64_t next_goroutine_id;
    _Atomic(struct rn_context *) scheduler_context; /* of g0 */
    struct rn_goroutine *passed;                    /* dequeued, and left for g0 to resume */
    struct rn_stack *ended_stack;                   /* left for g0 to free */
    struct rn_stack *pinned[2];                     /* see guard.h */
    _Atomic bool resting;       /* outside, but asleep in the library rather than in user code */
    bool searching;             /* counted as searching for work */
    bool keeps_batch;           /* its search has found input that it needs no help with; see relief.h */
    bool announced;             /* between go_blocking_begin and go_blocking_end */
    uint8_t errand;             /* enum rn_errand */
    int64_t patient_steal_time; /* see steal.c */
    uint16_t abstention, sleeps_before_watching;  /* see await.h */
    uint32_t collisions, calls_before_collisions; /* on locks; see rn_retreat_if_colliding */
    _Atomic uint32_t inputs;                      /* events that it has taken from the poller */
    struct rn_counters counters;
    struct rn_pool_cache caches[RN_POOL_CLASSES];

    /* Changed under the scheduler lock. */
    _Alignas(RN_CACHE_LINE) struct rn_note note;
    struct rn_machine *next_idle;
    int64_t idle_since;
    struct rn_processor *lent;
    bool listed_idle;
    bool retiring;
    _Atomic bool watching;  /* see await.h */
    _Atomic bool awaiting;  /* whoever dequeues its goroutine will hand it a P */
    _Atomic bool preempted; /* awaiting, and it got there through the preemption signal */

    _Atomic uint32_t expired_slice; /* the slice that RN_MARK_YIELD means */
    _Atomic int64_t stopped_at;     /* while it sleeps in the preemption handler; 0 once it is released */
    _Atomic int cpu_timer;          /* negative if it has none */
    struct rn_watch watch;

    struct rn_machine *next; /* in the list of all machines, which only grows */
    _Atomic uint8_t kind;    /* enum rn_machine_kind */
    int id;
    _Atomic int thread_id;
    uintptr_t thread_stack_end;
    bool profiled; /* it has a `profile_timer`; see debug/profile.h */
    int profile_timer;
#if RN_SANITIZED
    struct rn_fiber fiber;
    void *abandoned_fake_stack;
#endif
    void *interrupted;    /* the goroutine's signal context, during the preemption handler */
    void *observer_state; /* belongs to rn_observer; kept when the machine is reused */
};

/* Changed only during a pause, and readable from outside too. */
struct rn_processor_table {
    _Atomic int count; /* GOMAXPROCS */
    struct rn_processor *all[RN_MAX_PROCESSORS];
};

extern RN_HIDDEN struct rn_processor_table rn_processors;

/* The acquire pairs with the release in rn_processors_add. */
RN_INLINE int rn_processor_count(void) {
    return atomic_load_explicit(&rn_processors.count, memory_order_acquire);
}
RN_INLINE struct rn_goroutine *rn_current(struct rn_machine *machine) { return rn_load(&machine->current); }
RN_INLINE struct rn_processor *rn_held(struct rn_machine *machine) { return rn_load(&machine->processor); }

/* The acquire pairs with the release in rn_processor_give. */
RN_INLINE struct rn_machine *rn_owner_of(struct rn_processor *processor) {
    return atomic_load_explicit(&processor->owner, memory_order_acquire);
}

#endif
