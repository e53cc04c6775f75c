/* Turns a recorded stack into the frames that the file shows. This is the writer's work, never a hook's. */
#ifndef RN_TRACE_FRAMES_H
#define RN_TRACE_FRAMES_H

#include "trace/format.h"
#include "trace/table.h"

/* The key of a stack's entry is these words, then its addresses, innermost first. The entry's value is the id
 * of the name of its goroutine's function, or 0 to look that up by its address. */
enum { RN_STACK_FUNCTION, RN_STACK_NAME_ADDRESS, RN_STACK_ADDRESSES };

struct rn_trace_frame {
    /* It differs between the inlined frames of one address, as Go knows a frame by it. */
    uint64_t program_counter;
    uint32_t function, file, line;
    bool in_library, is_public;
};

/* Returns the count. The frames run from the public function that the program called, if that is still on the
 * stack, out to the goroutine's own function. Their strings are added to the table. */
size_t rn_trace_frames(struct rn_trace_table *table, const struct rn_trace_entry *stack,
                       struct rn_trace_frame frames[RN_TRACE_MAX_FRAMES]);

#endif
