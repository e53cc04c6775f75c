/* Turns code addresses into function names, files and lines.
 *
 * With libbacktrace, names come from the debug information, or from the symbol table where there is none.
 * Otherwise, and for a module loaded after rn_symbols_prepare, a frame is named "module+0xoffset", which
 * addr2line resolves. */
#ifndef RN_DEBUG_SYMBOLS_H
#define RN_DEBUG_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RN_INLINE_DEPTH = 16 };

struct rn_frame {
    const char *function; /* never NULL */
    const char *file;     /* "" if unknown */
    int line;             /* 0 if unknown */
};

/* The functions that are active at one address, innermost first: several if calls were inlined. A name may
 * point into the struct, so do not copy it. */
struct rn_symbols {
    size_t count; /* at least 1 */
    struct rn_frame frames[RN_INLINE_DEPTH];
    char module_and_offset[96];
};

/* Reads the debug information, once. It takes the loader's lock and some milliseconds, so call it from
 * outside the library. A crash handler may skip it: rn_symbolize then does the same on first use. */
void rn_symbols_prepare(void);

/* Describes the instruction at `program_counter`; for a return address, pass one less (rn_unwind does). Once
 * prepared, it takes no lock, never calls malloc, and is safe on any thread and in a signal handler. It needs
 * about 32 KiB of stack and some microseconds, so keep it off fast paths. */
void rn_symbolize(uintptr_t program_counter, struct rn_symbols *symbols);

/* Whether the function is the library's, or one that its macros wrote; and whether programs call it. */
bool rn_frame_is_in_library(const struct rn_frame *frame);
bool rn_frame_is_public(const struct rn_frame *frame);

#endif
