#include "debug/trail.h"

#include "os/thread.h"
#include "sched/handshake.h"
#include "sched/settle.h"
#include "sched/stack.h"
#include "sched/transfer.h"

#include <string.h>

#define LARGEST_THREAD_STACK ((uintptr_t)8 << 20)
#define FIRST_CODE_ADDRESS 4096

/* The words in a stack's red zones, and those that were never written, are as good as any to guess from. */
__attribute__((no_sanitize("address"))) static uintptr_t word_at(uintptr_t address) {
    uintptr_t word = *(const uintptr_t *)address;
    RN_SANITIZE(trusted, &word, sizeof word);
    return word;
}

#if defined(__x86_64__)
/* Where the call before a return address goes, or 0 if it is indirect. */
static uintptr_t call_target(uintptr_t return_address) {
    int32_t distance;
    memcpy(&distance, (const char *)return_address - 4, sizeof distance);
    return *((const unsigned char *)return_address - 5) == 0xe8 ? return_address + (uintptr_t)distance : 0;
}

/* A frame record is a saved frame pointer and a return address. It is at the top of its frame. */
static uintptr_t stack_pointer_beyond(uintptr_t record) { return record + 16; }

enum { FRAMELESS_LEAVES = false };

static struct rn_registers undo_call(struct rn_registers at) {
    return (struct rn_registers){word_at(at.stack_pointer) - 1, at.stack_pointer + 8, at.frame_pointer, 0};
}
#else
static uintptr_t call_target(uintptr_t return_address) {
    uint32_t instruction = *((const uint32_t *)return_address - 1);
    int32_t distance = (int32_t)(instruction << 6) / 16;
    return instruction >> 26 == 0x25 ? return_address - 4 + (uintptr_t)distance : 0;
}

/* Here the caller's own record is usually at the bottom of its frame. */
static uintptr_t stack_pointer_beyond(uintptr_t record) { return word_at(record); }

/* A system call's wrapper may have no frame, and the stack pointer is then at its caller's record. */
enum { FRAMELESS_LEAVES = true };

static struct rn_registers undo_call(struct rn_registers at) {
    return (struct rn_registers){at.link - 1, at.stack_pointer, at.frame_pointer, 0};
}
#endif

static bool is_entry(uintptr_t address) { return rn_function_start(address) == (uintptr_t)rn_jump_to_new; }

static bool leads_to_entry(struct rn_registers from, uintptr_t top) {
    while (rn_unwind_step(&from, top)) continue;
    return is_entry(from.program_counter);
}

/* Whether the caller is in a direct call of another function. A true one is so only after a tail call. */
static bool calls_another(struct rn_registers caller, uintptr_t callee) {
    uintptr_t target = call_target(caller.program_counter + 1);
    return target && target != rn_function_start(callee) && target == rn_function_start(target);
}

static bool is_in_function(uintptr_t address) {
    uintptr_t start = rn_function_start(address);
    return start && address >= start + 4; /* room for a call */
}

/* How many of the next two calls do not fit. */
static int doubts_about(struct rn_registers caller, uintptr_t callee, uintptr_t top) {
    struct rn_registers next = caller;
    return calls_another(caller, callee) + (rn_unwind_step(&next, top) &&
                                            is_in_function(next.program_counter) &&
                                            calls_another(next, caller.program_counter));
}

/*
 * The kernel does not tell a blocked thread's frame pointer, so look up the stack for the frame record.
 * Earlier calls leave false ones behind. The best is one that follows a call of this very function; the next
 * best, the least doubtful of those from which the walk gets to the end.
 */
static bool guess_caller(struct rn_registers *at, uintptr_t top) {
    uintptr_t function = rn_function_start(at->program_counter);
    struct rn_registers best = {0};
    int fewest_doubts = INT_MAX;
    for (uintptr_t record = rn_round_up(at->stack_pointer, 16); function && record + 16 <= top;
         record += 16) {
        struct rn_registers caller = {rn_without_signature(word_at(record + 8)) - 1,
                                      stack_pointer_beyond(record), word_at(record), 0};
        if (caller.stack_pointer <= record || caller.stack_pointer > top) continue;
        if (!is_in_function(caller.program_counter)) continue;
        if (call_target(caller.program_counter + 1) == function) {
            best = caller;
            break;
        }
        bool nearest = FRAMELESS_LEAVES && record == at->stack_pointer;
        int doubts = nearest ? 0 : doubts_about(caller, function, top);
        if (doubts >= fewest_doubts || !(nearest || leads_to_entry(caller, top))) continue;
        best = caller;
        fewest_doubts = doubts;
    }
    *at = best;
    return best.program_counter != 0;
}

static void reverse(uintptr_t *first, uintptr_t *end) {
    for (; first < --end; first++) {
        uintptr_t kept = *first;
        *first = *end;
        *end = kept;
    }
}

/* Frame pointers into a stack that has been copied `displacement` bytes away are made to follow it. */
static void walk(struct rn_trail *trail, struct rn_registers at, uintptr_t top, uintptr_t displacement,
                 bool overflowed) {
    bool may_guess = !at.frame_pointer && !overflowed; /* a guess would read the guard */
    uintptr_t size = top - at.stack_pointer;
    if (at.program_counter < FIRST_CODE_ADDRESS && at.stack_pointer < top) at = undo_call(at);
    uintptr_t *ring = trail->addresses + RN_TRAIL_HALF;
    size_t count = 0;
    do {
        *(count < RN_TRAIL_HALF ? &trail->addresses[count] : &ring[count % RN_TRAIL_HALF]) =
            at.program_counter;
        count++;
        if (top - displacement - at.frame_pointer <= size) at.frame_pointer += displacement;
    } while (rn_unwind_step(&at, top) ||
             (may_guess && !at.frame_pointer && !is_entry(at.program_counter) && guess_caller(&at, top)));
    trail->depth = (uint32_t)rn_smaller(count, rn_count_of(trail->addresses));
    trail->omitted = (uint32_t)(count - trail->depth);
    if (trail->omitted == 0) return;
    reverse(ring, ring + count % RN_TRAIL_HALF);
    reverse(ring + count % RN_TRAIL_HALF, ring + RN_TRAIL_HALF);
    reverse(ring, ring + RN_TRAIL_HALF);
}

/* After an overflow, the stack pointer is in the guard. */
static bool is_on(const struct rn_stack *stack, uintptr_t address) {
    return stack && address >= (uintptr_t)rn_stack_bottom(stack) && address < (uintptr_t)stack->top;
}

void rn_trail_of_suspended(struct rn_trail *trail, struct rn_goroutine *goroutine) {
    struct rn_context *context = rn_saved_context(goroutine);
    trail->depth = trail->omitted = 0;
    if (!is_on(goroutine->stack, (uintptr_t)context)) return;
    uintptr_t displacement = (uintptr_t)rn_stack_displacement(goroutine);
    walk(trail, rn_registers_suspended((struct rn_context *)((uintptr_t)context + displacement)),
         (uintptr_t)goroutine->stack->top + displacement, displacement, false);
}

bool rn_trail_is_whole(struct rn_goroutine *goroutine) {
    return leads_to_entry(rn_registers_suspended(rn_saved_context(goroutine)),
                          (uintptr_t)goroutine->stack->top);
}

void rn_trail_of_thread(struct rn_trail *trail, struct rn_machine *machine, struct rn_registers registers) {
    const struct rn_goroutine *goroutine = rn_current(machine);
    uintptr_t top = machine == rn_machine_here() ? rn_thread_stack_end() : machine->thread_stack_end;
    bool overflowed = false;
    if (goroutine && is_on(goroutine->stack, registers.stack_pointer)) {
        overflowed = registers.stack_pointer < (uintptr_t)rn_stack_limit(goroutine->stack);
        top = (uintptr_t)goroutine->stack->top;
    } else if (top - registers.stack_pointer > LARGEST_THREAD_STACK) {
        top = 0;
    }
    walk(trail, registers, top, 0, overflowed);
}
