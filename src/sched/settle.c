#include "sched/settle.h"

#include "os/memory.h"
#include "sched/arena.h"
#include "sched/fatal.h"
#include "sched/handshake.h"
#include "sched/pause.h"
#include "sched/pool.h"
#include "sched/seam.h"

#include <runnext/goroutine.h>
#include <string.h>

#define PRIVATE_AFTER RN_TUNED(RN_SECOND / 2, 0)
#define ORDINARY_AFTER RN_TUNED(4 * RN_SECOND, 1)
/* Beyond this, the page tables for the markers would cost more than the copy saves. */
#define LARGEST_SAVED_SLOT ((size_t)2 << 20)
#define BATCH (2 * RN_MOST_STACKS_PER_ARENA)

/* In order of address within each arena. */
struct batch {
    size_t count;
    struct entry {
        struct rn_stack *stack;
        char *live; /* the lowest byte in use */
        bool saved;
    } entries[BATCH];
};

void go_stack_private(void) {
    struct rn_goroutine *self = rn_current(rn_machine_here());
    if (self && self->stack) rn_store(&self->stack->is_private, true);
}

static char *live_part(const struct rn_goroutine *goroutine) { return (char *)rn_load(&goroutine->context); }

static size_t live_size(const struct rn_goroutine *goroutine) {
    return (size_t)(goroutine->stack->top - live_part(goroutine));
}

/* Exact during a pause, and a hint otherwise: a goroutine's record stays readable for ever. */
static bool is_ripe(struct rn_stack *stack) {
    const struct rn_goroutine *owner = rn_load(&stack->owner);
    if (!owner || rn_load(&stack->settled) || rn_load(&owner->state) != RN_GOROUTINE_WAITING) return false;
    int64_t waited = (int64_t)(rn_load(&rn_coarse_time) - rn_load(&owner->waiting_since)) << RN_COARSE_SHIFT;
    /* It may have no saved registers, or have parked on the stack of another library's coroutine. */
    uintptr_t live = (uintptr_t)live_part(owner);
    return live >= (uintptr_t)rn_stack_limit(stack) && live < (uintptr_t)rn_stack_end(stack) &&
           waited >= (rn_load(&stack->is_private) ? PRIVATE_AFTER : ORDINARY_AFTER);
}

static bool can_save(struct rn_stack *stack) {
    if (RN_VALGRIND) return false; /* it reads stacks without knowing of their guard markers */
    return rn_load(&stack->is_private) && stack->marked &&
           stack->arena->slot_size <= LARGEST_SAVED_SLOT + rn_page_size() &&
           live_size(rn_load(&stack->owner)) <= RN_POOL_LARGEST;
}

/* The end of the run of neighbouring saved stacks that starts at `first`, which one system call can serve. */
static size_t end_of_run(const struct batch *batch, size_t first) {
    const struct entry *entries = batch->entries;
    size_t end = first + 1;
    while (entries[first].saved && end < batch->count && entries[end].saved &&
           entries[end].stack == entries[end - 1].stack + 1)
        end++;
    return end;
}

static struct range {
    char *start;
    size_t size;
} range_of_run(const struct batch *batch, size_t first, size_t end) {
    char *start = rn_stack_bottom(batch->entries[first].stack);
    return (struct range){start, (size_t)(rn_stack_end(batch->entries[end - 1].stack) - start)};
}

static void redirect(struct rn_waiter *waiter, const struct rn_goroutine *goroutine) {
    size_t offset = (uintptr_t)waiter->element - (uintptr_t)live_part(goroutine);
    if (waiter->has_element && offset < live_size(goroutine))
        waiter->element = goroutine->saved_stack + offset;
}

static void copy_frames(void *to, const void *from, size_t size) {
    if (RN_SANITIZED && rn_sanitizer.copy_frames) {
        rn_sanitizer.copy_frames(to, from, size);
    } else {
        memcpy(to, from, size);
    }
}

static void save(struct rn_machine *keeper, struct rn_goroutine *goroutine) {
    goroutine->saved_stack = rn_allocate(keeper, live_size(goroutine));
    copy_frames(goroutine->saved_stack, live_part(goroutine), live_size(goroutine));
    rn_store(&goroutine->stack->saved, true);
    redirect(&goroutine->waiter, goroutine);
    for (uint32_t i = 0; i < goroutine->waiter.sibling_count; i++)
        redirect(&goroutine->waiter.next[i], goroutine);
}

/* During a pause. Drops the entries that are no longer ripe. */
static void claim(struct rn_machine *keeper, struct batch *batch) {
    size_t candidates = batch->count;
    batch->count = 0;
    for (size_t i = 0; i < candidates; i++) {
        struct rn_stack *stack = batch->entries[i].stack;
        if (!is_ripe(stack)) continue;
        struct rn_goroutine *owner = rn_load(&stack->owner);
        owner->care |= RN_CARE_SETTLED;
        rn_store(&stack->settled, true);
        rn_store(&stack->settling, true);
        atomic_fetch_add(&stack->arena->settled_count, 1);
        batch->entries[batch->count++] = rn_tools_frames_are_in_order(owner)
                                             ? (struct entry){stack, live_part(owner), can_save(stack)}
                                             : (struct entry){stack, rn_stack_limit(stack), false};
    }
    for (size_t first = 0, end = 0; first < batch->count; first = end) {
        end = end_of_run(batch, first);
        struct range run = range_of_run(batch, first, end);
        bool frozen = batch->entries[first].saved && rn_set_read_only(run.start, run.size);
        for (size_t i = first; i < end; i++) {
            batch->entries[i].saved = frozen;
            if (frozen) save(keeper, rn_load(&batch->entries[i].stack->owner));
        }
    }
}

static void release_pages(const struct batch *batch) {
    for (size_t first = 0, end = 0; first < batch->count; first = end) {
        end = end_of_run(batch, first);
        const struct entry *entry = &batch->entries[first];
        if (entry->saved) {
            /* If the markers fail the pages only stay, and are overwritten with the same bytes later. */
            struct range run = range_of_run(batch, first, end);
            rn_install_guard_marker(run.start, run.size);
            if (!rn_set_accessible(run.start, run.size, true))
                rn_fatal("out of memory: cannot unprotect a private stack");
        } else {
            char *limit = rn_stack_limit(entry->stack);
            rn_discard_pages(limit, (size_t)(entry->live - limit) & ~(rn_page_size() - 1));
        }
        /* Pairs with the acquire in rn_unsettle. */
        for (size_t i = first; i < end; i++)
            atomic_store_explicit(&batch->entries[i].stack->settling, false, memory_order_release);
    }
}

bool rn_settle_stacks(struct rn_machine *keeper, int64_t deadline) {
    static struct rn_arena *last_seen;
    struct batch batch;
    do {
        batch.count = 0;
        while (batch.count + RN_MOST_STACKS_PER_ARENA <= BATCH && (last_seen = rn_arena_after(last_seen))) {
            if (rn_load(&last_seen->free_count) + rn_load(&last_seen->settled_count) == last_seen->count)
                continue;
            for (uint32_t i = 0; i < last_seen->count; i++) {
                if (is_ripe(&last_seen->stacks[i]))
                    batch.entries[batch.count++].stack = &last_seen->stacks[i];
            }
            if (rn_monotonic_time() > deadline) break;
        }
        if (batch.count > 0) {
            rn_pause(keeper, RN_NEVER);
            claim(keeper, &batch);
            rn_unpause(keeper);
            release_pages(&batch);
        }
    } while (last_seen && rn_monotonic_time() <= deadline);
    return !last_seen;
}

RN_COLD void rn_unsettle(struct rn_machine *machine, struct rn_goroutine *goroutine) {
    struct rn_stack *stack = goroutine->stack;
    /* Pairs with the release in release_pages. */
    for (unsigned attempts = 0; atomic_load_explicit(&stack->settling, memory_order_acquire);)
        rn_back_off(&attempts);
    if (rn_load(&stack->saved)) {
        char *limit = rn_stack_limit(stack);
        if (!rn_remove_guard_marker(limit, (size_t)(rn_stack_end(stack) - limit))) {
            rn_fatal("cannot restore a private stack: the kernel refused to remove its guard markers");
        }
        rn_store(&stack->saved, false);
        copy_frames(live_part(goroutine), goroutine->saved_stack, live_size(goroutine));
        rn_free(machine, goroutine->saved_stack, live_size(goroutine));
    }
    goroutine->care &= (uint8_t)~RN_CARE_SETTLED;
    rn_store(&stack->settled, false);
    atomic_fetch_sub(&stack->arena->settled_count, 1);
}

ptrdiff_t rn_stack_displacement(const struct rn_goroutine *goroutine) {
    if (!goroutine->stack || !rn_load(&goroutine->stack->saved)) return 0;
    return (ptrdiff_t)((uintptr_t)goroutine->saved_stack - (uintptr_t)live_part(goroutine));
}
