#include "sched/stack.h"

#include "os/clock.h"
#include "os/memory.h"
#include "sched/arena.h"
#include "sched/fatal.h"
#include "sched/guard.h"
#include "sched/list.h"
#include "sched/pool.h"
#include "sched/settings.h"

#define CLASS_COUNT 38
#define ARENA_SIZE ((size_t)32 << 20)
#define REFILL_COUNT RN_TUNED(16, 2)
/* Stack tops are staggered by cache lines, or they would all compete for the same cache sets. */
#define STAGGER_STEPS 24

/* Arenas with free stacks are on their class's `used` list until those have given their pages back. */
struct rn_arena_list {
    struct rn_arena *newest, *oldest;
};

static RN_FORGETTABLE struct {
    struct rn_lock lock;
    uint32_t trims;
    struct rn_arena *known;
    _Atomic size_t reserved_bytes;
    struct {
        struct rn_arena_list used, clean;
    } classes[CLASS_COUNT];
} arenas;

uint8_t rn_stack_class(size_t size) {
    size_t slot_size = size + RN_GUARD_SIZE + rn_page_size();
    return (uint8_t)(64 - __builtin_clzll(slot_size - 1));
}

char *rn_stack_bottom(const struct rn_stack *stack) {
    return stack->arena->start + (size_t)(stack - stack->arena->stacks) * stack->arena->slot_size;
}

char *rn_stack_limit(const struct rn_stack *stack) { return rn_stack_bottom(stack) + RN_GUARD_SIZE; }

size_t rn_stacks_reserved_bytes(void) { return rn_load(&arenas.reserved_bytes); }

struct rn_arena *rn_arena_after(const struct rn_arena *arena) {
    if (arena) return arena->next; /* only the keeper changes that */
    rn_spin_lock(&arenas.lock);
    struct rn_arena *first = arenas.known;
    rn_unlock(&arenas.lock);
    return first;
}

struct rn_stack *rn_stack_containing(const void *address) {
    rn_spin_lock(&arenas.lock);
    struct rn_stack *stack = NULL;
    for (struct rn_arena *arena = arenas.known; arena && !stack; arena = arena->next) {
        size_t index = ((uintptr_t)address - (uintptr_t)arena->start) / arena->slot_size;
        if (index < arena->count) stack = &arena->stacks[index];
    }
    rn_unlock(&arenas.lock);
    return stack;
}

static void unlist(struct rn_arena *arena) {
    if (!arena->list) return;
    *(arena->newer ? &arena->newer->older : &arena->list->newest) = arena->older;
    *(arena->older ? &arena->older->newer : &arena->list->oldest) = arena->newer;
    arena->list = NULL;
}

static void move_to(struct rn_arena_list *list, struct rn_arena *arena) {
    arena->last_trim = arenas.trims;
    if (list->newest == arena) return;
    unlist(arena);
    arena->list = list;
    arena->newer = NULL;
    arena->older = list->newest;
    *(list->newest ? &list->newest->newer : &list->oldest) = arena;
    list->newest = arena;
}

static size_t record_size(size_t count) { return sizeof(struct rn_arena) + count * sizeof(struct rn_stack); }

static struct rn_arena *create_arena(struct rn_machine *machine, uint8_t stack_class) {
    size_t default_size = rn_settings.stack_size - RN_COUNTED_GUARD_SIZE + RN_GUARD_SIZE;
    size_t slot_size = stack_class ? (size_t)1 << stack_class : rn_round_up(default_size, rn_page_size());
    slot_size |= rn_page_size(); /* an even number of pages apart, all stacks would share a few TLB sets */
    size_t count =
        slot_size >= ARENA_SIZE / 2 ? 1 : rn_smaller(ARENA_SIZE / slot_size, RN_MOST_STACKS_PER_ARENA);
    char *start = rn_map_for_stacks(count * slot_size);
    if (!start) {
        rn_fatal("out of memory: cannot map more goroutine stacks beside %zu MiB; see ulimit -v, or lower "
                 "RUNNEXT_STACK_SIZE",
                 rn_stacks_reserved_bytes() >> 20);
    }
    atomic_fetch_add(&arenas.reserved_bytes, count * slot_size);
    struct rn_arena *arena = rn_allocate(machine, record_size(count));
    *arena = (struct rn_arena){.free = arena->stacks,
                               .start = start,
                               .slot_size = slot_size,
                               .count = (uint32_t)count,
                               .free_count = (uint32_t)count,
                               .stack_class = stack_class};
    for (size_t i = 0; i < count; i++) {
        arena->stacks[i] =
            (struct rn_stack){.next = i + 1 < count ? &arena->stacks[i + 1] : NULL,
                              .top = start + (i + 1) * slot_size - i * 5 % STAGGER_STEPS * RN_CACHE_LINE,
                              .arena = arena};
    }
    return arena;
}

/* Under the lock: detaches up to `most` of an arena's free stacks, as a list, and returns their number. */
static uint32_t take_stacks(struct rn_arena *arena, uint32_t most, struct rn_stack **first) {
    uint32_t count = (uint32_t)rn_smaller(most, rn_load(&arena->free_count));
    /* Nobody has used it for a while, and following its list would miss the cache once for each stack. */
    if (rn_load(&arena->free_count) == arena->count) rn_prefetch(arena, record_size(arena->count));
    struct rn_stack *last = *first = arena->free;
    for (uint32_t i = 1; i < count; i++) last = last->next;
    arena->free = last->next;
    last->next = NULL;
    rn_increase(&arena->free_count, -count);
    if (!arena->free) unlist(arena);
    return count;
}

RN_NOINLINE struct rn_stack *rn_stack_allocate_uncached(struct rn_machine *machine, uint8_t stack_class) {
    rn_spin_lock(&arenas.lock);
    struct rn_arena *arena = arenas.classes[stack_class].used.newest;
    if (!arena) arena = arenas.classes[stack_class].clean.newest;
    if (!arena) {
        rn_unlock(&arenas.lock);
        arena = create_arena(machine, stack_class);
        rn_spin_lock(&arenas.lock);
        rn_list_push(&arenas.known, arena);
    }
    move_to(arena->list ? arena->list : &arenas.classes[stack_class].clean, arena);
    struct rn_stack *stack = NULL;
    uint32_t count = take_stacks(arena, stack_class == 0 ? REFILL_COUNT : 1, &stack);
    rn_unlock(&arenas.lock);
    if (stack_class == 0) {
        rn_held(machine)->cached_stacks = stack->next;
        rn_held(machine)->cached_stack_count = count - 1;
        for (struct rn_stack *each = stack; each; each = each->next) {
            rn_prefetch(each->top - RN_WARM_STACK_BYTES, RN_WARM_STACK_BYTES);
        }
    }
    return stack;
}

static void return_stacks(struct rn_stack *first, bool clean) {
    rn_spin_lock(&arenas.lock);
    for (struct rn_stack *stack = first, *next; stack; stack = next) {
        next = stack->next;
        struct rn_arena *arena = stack->arena;
        stack->next = arena->free;
        arena->free = stack;
        rn_increase(&arena->free_count, 1);
        rn_store(&stack->owner, NULL);
        if (!clean) {
            move_to(&arenas.classes[arena->stack_class].used, arena);
        } else if (!arena->list) {
            move_to(&arenas.classes[arena->stack_class].clean, arena);
        }
    }
    rn_unlock(&arenas.lock);
}

void rn_stacks_free(struct rn_stack *first) { return_stacks(first, false); }

RN_NOINLINE void rn_stacks_drain(struct rn_processor *processor, uint32_t keep) {
    if (processor->cached_stack_count <= keep) return;
    struct rn_stack **link = &processor->cached_stacks;
    for (uint32_t kept = 0; kept < keep; kept++) link = &(*link)->next;
    rn_stacks_free(*link);
    *link = NULL;
    processor->cached_stack_count = keep;
}

/* The caller has all the stacks of the list, which are `count` of one arena. */
static void release_memory(struct rn_machine *machine, struct rn_stack *first, uint32_t count) {
    struct rn_arena *arena = first->arena;
    if (count == arena->count && rn_guard_forget(arena->stacks, count)) {
        rn_spin_lock(&arenas.lock);
        rn_list_remove(arena);
        rn_unlock(&arenas.lock);
        rn_unmap(arena->start, count * arena->slot_size);
        atomic_fetch_sub(&arenas.reserved_bytes, count * arena->slot_size);
        rn_free(machine, arena, record_size(count));
        return;
    }
    for (struct rn_stack *stack = first; stack; stack = stack->next) {
        rn_discard_pages(rn_stack_limit(stack), arena->slot_size - RN_GUARD_SIZE);
    }
    return_stacks(first, true);
}

bool rn_stacks_trim(struct rn_machine *machine, int64_t deadline) {
    for (size_t stack_class = 0; stack_class < CLASS_COUNT;) {
        if (rn_monotonic_time() > deadline) return false;
        rn_spin_lock(&arenas.lock);
        struct rn_arena *arena = arenas.classes[stack_class].used.oldest;
        struct rn_stack *first = NULL;
        uint32_t count =
            arena && arena->last_trim != arenas.trims ? take_stacks(arena, UINT32_MAX, &first) : 0;
        if (!first && ++stack_class == CLASS_COUNT) arenas.trims++;
        rn_unlock(&arenas.lock);
        if (first) release_memory(machine, first, count);
    }
    return true;
}
