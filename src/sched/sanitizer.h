/*
 * Where a checker attaches: AddressSanitizer, ThreadSanitizer or Valgrind. The build chooses one (see
 * os/compiler.h) and debug/sanitize_*.c defines it. In any other build, all of this compiles to nothing.
 */
#ifndef RN_SCHED_SANITIZER_H
#define RN_SCHED_SANITIZER_H

#include "sched/types.h"

/* Any member may be NULL. */
struct rn_sanitizer {
    /* Outside, on a thread that will run goroutines. */
    void (*worker_started)(struct rn_machine *);
    void (*created)(struct rn_goroutine *);
    /* In the goroutine, when nothing more will be read from its record. */
    void (*ended)(struct rn_machine *, struct rn_goroutine *);

    /*
     * Just before and just after a switch to the machine's current goroutine, or to g0 if it has none. `from`
     * is NULL for a goroutine that has ended, and `fresh` says that the new stack is empty.
     */
    void (*switching)(struct rn_machine *, struct rn_fiber *from, bool fresh);
    void (*switched)(struct rn_machine *);

    /* The thread is now inside the library, or outside. It may have been already. */
    void (*crossed)(bool inside);
    /* The thread will report a failure, and then the process ends. */
    void (*failing)(struct rn_machine *);
    /* Brackets accesses that are the library's own though made outside. Nests, and holds no switch. */
    void (*concealed)(bool begins);
    /* The library or the kernel has written to the program's memory for the call that returns to `caller`. */
    void (*wrote)(void *start, size_t size, void *caller);
    /* The kernel is about to read the program's memory for that call. */
    void (*will_read)(const void *start, size_t size, void *caller);
    void (*release)(const void *object);
    void (*acquire)(const void *object);

    /* In place of memcpy, for a parked stack's live bytes, which hold red zones. */
    void (*copy_frames)(void *to, const void *from, size_t size);

    /* A mapping holds pointers to the pool's objects, or no longer does. */
    void (*rooted)(void *start, size_t size, bool begins);
    /* The bytes are about to be guessed from, whether or not they were ever written. */
    void (*trusted)(void *start, size_t size);
};

extern RN_HIDDEN const struct rn_sanitizer rn_sanitizer;

#define RN_SANITIZE(hook, ...) (RN_SANITIZED && rn_sanitizer.hook ? rn_sanitizer.hook(__VA_ARGS__) : (void)0)

/*
 * The edges of Go's memory model: what precedes a release of `object` happens before what follows a later
 * acquire of it. Nothing else that the library does orders anything for ThreadSanitizer.
 */
RN_INLINE void rn_edge_release(const void *object) { RN_SANITIZE(release, object); }
RN_INLINE void rn_edge_acquire(const void *object) { RN_SANITIZE(acquire, object); }

/* Two objects for the edges from and to a waiting goroutine. */
RN_INLINE const void *rn_outbox(const struct rn_goroutine *goroutine) { return &goroutine->waiter; }
RN_INLINE const void *rn_inbox(const struct rn_goroutine *goroutine) { return &goroutine->winner; }

#if RN_SANITIZED
RN_INLINE struct rn_fiber *rn_current_fiber(struct rn_machine *machine) {
    return rn_current(machine) ? &rn_current(machine)->fiber : &machine->fiber;
}

/* Whose context that is. */
RN_INLINE struct rn_fiber *rn_fiber_of(struct rn_machine *machine, _Atomic(struct rn_context *) *context) {
    if (context == &machine->scheduler_context) return &machine->fiber;
    return &rn_container_of(context, struct rn_goroutine, context)->fiber;
}
#else
#define rn_fiber_of(machine, context) NULL
#endif

#endif
