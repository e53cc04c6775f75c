#include "trace/frames.h"

#include "debug/symbols.h"

enum { DEPTH_SHIFT = 56 };

/* Each frame of an address is an entry of its own, whose key is the frame's program counter and whose value
 * is this. */
union packed_frame {
    struct {
        uint64_t function : 20, file : 20, line : 21;
        uint64_t in_library : 1, is_public : 1, is_outermost : 1;
    };
    uint64_t bits;
};

static void add_address(struct rn_trace_table *table, uint64_t address) {
    struct rn_symbols symbols;
    rn_symbolize(address, &symbols);
    for (uint64_t depth = 0; depth < symbols.count; depth++) {
        struct rn_frame frame = symbols.frames[depth];
        union packed_frame packed = {.function = rn_trace_string(table, frame.function),
                                     .file = rn_trace_string(table, frame.file),
                                     .line = (unsigned)frame.line,
                                     .in_library = rn_frame_is_in_library(&frame),
                                     .is_public = rn_frame_is_public(&frame),
                                     .is_outermost = depth + 1 == symbols.count};
        uint64_t program_counter = address | depth << DEPTH_SHIFT;
        rn_trace_table_add(table, RN_ENTRY_ADDRESS, &program_counter, sizeof program_counter, packed.bits);
    }
}

/* Appends the frames of one address, innermost first, and returns the new count. */
static size_t expand(struct rn_trace_table *table, uint64_t address, struct rn_trace_frame *frames,
                     size_t count) {
    if (!rn_trace_table_find(table, RN_ENTRY_ADDRESS, &address, sizeof address)) add_address(table, address);
    for (uint64_t program_counter = address; count < RN_TRACE_MAX_FRAMES - 1;
         program_counter += UINT64_C(1) << DEPTH_SHIFT) {
        const struct rn_trace_entry *entry =
            rn_trace_table_find(table, RN_ENTRY_ADDRESS, &program_counter, sizeof program_counter);
        if (!entry) break;
        union packed_frame packed = {.bits = entry->value};
        frames[count++] = (struct rn_trace_frame){program_counter, packed.function,   packed.file,
                                                  packed.line,     packed.in_library, packed.is_public};
        if (packed.is_outermost) break;
    }
    return count;
}

static struct rn_trace_frame entry_frame(struct rn_trace_table *table, const struct rn_trace_entry *stack) {
    struct rn_trace_frame inlined[RN_TRACE_MAX_FRAMES];
    size_t count =
        stack->key[RN_STACK_FUNCTION] ? expand(table, stack->key[RN_STACK_FUNCTION], inlined, 0) : 0;
    struct rn_trace_frame frame = count ? inlined[count - 1] : (struct rn_trace_frame){0};
    if (stack->value) {
        frame.function = (uint32_t)stack->value;
        frame.program_counter =
            rn_trace_mix(frame.program_counter, stack->key[RN_STACK_NAME_ADDRESS]) | UINT64_C(1) << 62;
    }
    return frame;
}

size_t rn_trace_frames(struct rn_trace_table *table, const struct rn_trace_entry *stack,
                       struct rn_trace_frame frames[RN_TRACE_MAX_FRAMES]) {
    size_t count = 0;
    for (size_t i = RN_STACK_ADDRESSES; i < stack->length / sizeof *stack->key; i++)
        count = expand(table, stack->key[i], frames, count);

    size_t first = 0;
    while (first < count && frames[first].in_library) first++;
    if (first == count) count = first = 0; /* a tail call has replaced the goroutine's function */
    if (first > 0 && frames[first - 1].is_public) first--;
    while (count > first && frames[count - 1].in_library) count--;
    memmove(frames, frames + first, (count - first) * sizeof *frames);
    count -= first;

    /* Go's tools name a goroutine by the outermost frame. The walk may not have got that far. */
    struct rn_trace_frame entry = entry_frame(table, stack);
    if (entry.function && (count == 0 || frames[count - 1].function != entry.function))
        frames[count++] = entry;
    return count;
}
