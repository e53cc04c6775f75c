/*
 * AddressSanitizer and LeakSanitizer. The leak check scans only the stacks that threads are on, so a
 * suspended stack's live part is copied to a block that its goroutine or machine points to. Dead frames hide
 * no leak.
 */
#include "sched/sanitizer.h"

#if RN_ADDRESS_SANITIZER

#include "sched/fatal.h"
#include "sched/stack.h"

#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>
#include <string.h>

/* These functions read red zones, and run while the fake stack is changing. */
#define UNCHECKED __attribute__((no_sanitize("address"), noinline))

static void created(struct rn_goroutine *goroutine) { goroutine->fiber = (struct rn_fiber){0}; }

/* A free record must keep nothing alive. */
static void ended(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    (void)machine;
    memset(&goroutine->arguments, 0, sizeof goroutine->arguments);
    memset(&goroutine->waiter, 0, sizeof goroutine->waiter);
}

static UNCHECKED void keep(struct rn_fiber *fiber, size_t *count, void *const *start, void *const *end) {
    fiber->roots = realloc(fiber->roots, (*count + (size_t)(end - start) + 1) * sizeof *start);
    if (!fiber->roots) rn_fatal("out of memory: cannot copy a stack for LeakSanitizer");
    for (void *const volatile *word = start; word < end; word++) fiber->roots[(*count)++] = *word;
}

/* With detect_stack_use_after_return, a frame's variables are on the fake stack instead. */
static UNCHECKED void copy_roots(struct rn_fiber *fiber) {
    void *const *live = __builtin_frame_address(0);
    size_t count = 0;
    /* On the stack of another library's coroutine, its own may be in use all the way down. */
    if ((uintptr_t)live - (uintptr_t)fiber->bottom > (size_t)(fiber->top - fiber->bottom))
        live = (void *const *)(void *)fiber->bottom;
    keep(fiber, &count, live, (void *const *)(void *)fiber->top);
    void *fake_stack = __asan_get_current_fake_stack();
    for (size_t i = 0, real_count = count; fake_stack && i < real_count; i++) {
        void *start = NULL;
        void *end = NULL;
        if (__asan_addr_is_in_fake_stack(fake_stack, fiber->roots[i], &start, &end))
            keep(fiber, &count, start, end);
    }
    fiber->roots[count] = NULL;
}

/* Inlined into an unchecked function, their temporaries would stay poisoned after its return (gcc, -O0). */
static RN_NOINLINE struct rn_fiber *current_fiber(struct rn_machine *machine) {
    return rn_current_fiber(machine);
}

static RN_NOINLINE struct rn_stack *current_stack(struct rn_machine *machine) {
    return rn_current(machine)->stack;
}

static void start_switch(void **fake_stack, const struct rn_fiber *to) {
    __sanitizer_start_switch_fiber(fake_stack, to->bottom, (size_t)(to->top - to->bottom));
}

/* The tool tells which stack it is on only during a switch, so pretend one, there and back. */
static UNCHECKED void worker_started(struct rn_machine *machine) {
    void *fake_stack = NULL;
    const void *bottom = NULL;
    size_t size = 0;
    __sanitizer_start_switch_fiber(&fake_stack, NULL, 0);
    __sanitizer_finish_switch_fiber(fake_stack, &bottom, &size);
    machine->fiber = (struct rn_fiber){.bottom = (char *)bottom, .top = (char *)bottom + size};
    start_switch(&fake_stack, &machine->fiber);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

static UNCHECKED void switching(struct rn_machine *machine, struct rn_fiber *from, bool fresh) {
    __builtin_unwind_init(); /* puts the registers that the switch will save on the stack now */
    struct rn_fiber *to = current_fiber(machine);
    if (fresh) {
        to->bottom = rn_stack_limit(current_stack(machine));
        to->top = current_stack(machine)->top;
    }
    if (from) copy_roots(from);
    start_switch(from ? &from->handle : &machine->abandoned_fake_stack, to);
    atomic_signal_fence(memory_order_seq_cst); /* no tail call */
}

/* An ended goroutine has frames on its fake stack up to the switch, so that is freed only here. */
static UNCHECKED void switched(struct rn_machine *machine) {
    struct rn_fiber *fiber = current_fiber(machine);
    if (machine->abandoned_fake_stack) {
        __sanitizer_finish_switch_fiber(machine->abandoned_fake_stack, NULL, NULL);
        machine->abandoned_fake_stack = NULL;
        start_switch(NULL, fiber);
    }
    __sanitizer_finish_switch_fiber(fiber->handle, NULL, NULL);
    free(fiber->roots);
    fiber->roots = NULL;
}

static UNCHECKED void copy_frames(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) ((volatile char *)to)[i] = ((const char *)from)[i];
}

static void rooted(void *start, size_t size, bool begins) {
    (begins ? __lsan_register_root_region : __lsan_unregister_root_region)(start, size);
}

static RN_NOINLINE void check_access(void *start, size_t size, bool writes) {
    void *poisoned = start ? __asan_region_is_poisoned(start, size) : NULL;
    void *frame = __builtin_frame_address(0);
    if (poisoned) __asan_report_error(__builtin_return_address(0), frame, frame, poisoned, writes, size);
}

static void wrote(void *start, size_t size, void *caller) {
    (void)caller;
    check_access(start, size, true);
}

static void will_read(const void *start, size_t size, void *caller) {
    (void)caller;
    check_access((void *)start, size, false);
}

const struct rn_sanitizer rn_sanitizer = {.worker_started = worker_started,
                                          .created = created,
                                          .ended = ended,
                                          .switching = switching,
                                          .switched = switched,
                                          .wrote = wrote,
                                          .will_read = will_read,
                                          .copy_frames = copy_frames,
                                          .rooted = rooted};

#endif
