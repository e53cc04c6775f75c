/*
 * Where tools attach to the scheduler. A hook runs inside the library on the thread of its first argument,
 * often under a spin lock: it may not park, and may not call anything that takes one of libc's locks.
 */
#ifndef RN_SCHED_HOOKS_H
#define RN_SCHED_HOOKS_H

#include "sched/sanitizer.h"

#include <signal.h>

/* Where a runnable goroutine is put, or taken from. */
enum rn_place { RN_PLACE_RUNNEXT, RN_PLACE_LOCAL, RN_PLACE_GLOBAL };

enum rn_move {
    RN_MOVE_DISPLACED,   /* runnext to the same P's local queue */
    RN_MOVE_SPILLED,     /* that P's queue to the global queue */
    RN_MOVE_FETCHED,     /* the global queue to that P's local queue */
    RN_MOVE_STOLEN,      /* that P's local queue to the acting machine's local queue */
    RN_MOVE_STOLEN_NEXT, /* that P's runnext to the acting machine's local queue */
};

enum rn_take_cause { RN_TAKE_BLOCKED, RN_TAKE_OVERDUE, RN_TAKE_BORROWED, RN_TAKE_RETIRED };

/* Every member is set. */
struct rn_observer {
    /* A goroutine's life. Each `parked` has exactly one `readied`, which another thread may report first. */
    void (*created)(struct rn_machine *, struct rn_goroutine *);
    void (*resumed)(struct rn_machine *, struct rn_goroutine *); /* it has a thread and a P, and runs next */
    void (*parked)(struct rn_machine *, struct rn_goroutine *);
    void (*readied)(struct rn_machine *, struct rn_goroutine *);
    void (*yielded)(struct rn_machine *, struct rn_goroutine *, bool preempted);
    void (*ended)(struct rn_machine *, struct rn_goroutine *);

    /* The queues. Arrivals are reported before anyone else can take the goroutine. */
    void (*queued)(struct rn_machine *, struct rn_goroutine *, enum rn_place);
    void (*dequeued)(struct rn_machine *, struct rn_goroutine *, enum rn_place);
    void (*moved)(struct rn_machine *, struct rn_goroutine *, enum rn_move, struct rn_processor *);

    /*
     * Processors, all under the scheduler lock. `owner` and `victim` are the acting machine, or a machine
     * that cannot report anything before it has taken that lock. A `given` to a machine whose goroutine is
     * detached (below) attaches it again, with no `resumed`. For a bound goroutine, the machine that dequeued
     * it reports `released`, `given` and `resumed` in one hold of the lock, the last with the goroutine's own
     * machine.
     */
    void (*given)(struct rn_machine *, struct rn_machine *owner, struct rn_processor *);
    void (*released)(struct rn_machine *, struct rn_processor *);
    /* The victim's goroutine, if it has one, goes on running with no P: it is detached. */
    void (*taken)(struct rn_machine *, struct rn_machine *victim, struct rn_processor *, enum rn_take_cause);

    /* The current goroutine announces a blocking call; `released` follows, which leaves it detached. */
    void (*blocking)(struct rn_machine *, struct rn_goroutine *);
    /* A detached goroutine found no idle P; `queued` follows, and later `resumed`. */
    void (*returned)(struct rn_machine *, struct rn_goroutine *);

    /* During the pause that changes GOMAXPROCS, before any P is added or taken. */
    void (*resized)(struct rn_machine *, int processor_count);
};

/* Changed only during a pause, or before the runtime starts. Stand-ins for plain threads are never reported.
 */
extern RN_HIDDEN const struct rn_observer *rn_observer;

#ifdef RN_WITHOUT_HOOKS /* in a file that has checked for itself */
#define RN_OBSERVE(hook, ...) ((void)sizeof((rn_observer->hook(__VA_ARGS__), 0)))
#else
#define RN_OBSERVE(hook, ...) (rn_unlikely(rn_observer) ? rn_observer->hook(__VA_ARGS__) : (void)0)
#endif

enum rn_failure { RN_FAILURE_FATAL, RN_FAILURE_DEADLOCK, RN_FAILURE_SIGNAL, RN_FAILURE_QUIT };

/* Defined in tools.c, the one file that knows which tools exist. */

/* Once, after the settings are read and before there is any machine or processor. May install the seam. */
void rn_tools_configure(void);
/* Once, outside the library, when the runtime is ready and has not yet run a goroutine. Must not enter it. */
void rn_tools_start(void);
/* On the monitor's thread, inside, at every look. Returns the real time by which it wants the next call. */
int64_t rn_tools_tick(int64_t now);
/* Inside, on a thread whose machine has just been given its kind, or has become unused. */
void rn_tools_thread_changed(struct rn_machine *machine);
/* In the SIGURG handler, for any timer's signal. False if that is not one of rn_sampling_timer_start's. */
bool rn_tools_sample(const siginfo_t *information, const void *signal_context);
/*
 * During a pause: whether a parked goroutine's frames lead back to its start. If not, it may be on a
 * coroutine's stack that is one of its own local variables, with frames in use below that.
 */
bool rn_tools_frames_are_in_order(struct rn_goroutine *goroutine);
/* The process is about to die, and the cause has been printed. `signal_context` is NULL without a signal. */
void rn_tools_fail(enum rn_failure failure, void *signal_context);

#endif
