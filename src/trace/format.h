/* The trace file, as the tracer writes it and runnext-trace reads it.
 *
 * It is a Go 1.22 execution trace: the header, then batches of `1, generation, thread, time, length,
 * payload`. Codes are one byte, other numbers are unsigned LEB128, and times are nanoseconds. A batch holds
 * one thread's events, or strings, or stacks, or the clock's frequency. Strings and stacks are local to a
 * generation.
 *
 * What Go's format has no event for travels in strings that no event refers to, which Go's tools ignore:
 * - The first batch holds only the string RN_TRACE_VERSION_ID.
 * - A batch of strings whose thread is set holds the notes on the batch of events just before it, cut into
 *   pieces. A note is `kind, position, delay, goroutine, P, detail`. Its position counts the bytes of events
 *   since the previous note, and its delay the time since the previous event. Unknown kinds are skipped.
 * - Each generation closes with a batch that holds only the string RN_TRACE_SEAL_ID: a byte that is 1 in the
 *   last generation, then the checksum of the generation's other batches, low byte first.
 *
 * Users keep their traces, so nothing here may change its meaning. Add kinds of note; raise the version only
 * if older readers would misread the file, and go on reading the old one. */
#ifndef RN_TRACE_FORMAT_H
#define RN_TRACE_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define RN_TRACE_HEADER "go 1.22 trace\0\0"
#define RN_TRACE_VERSION_PREFIX "runnext trace "
#define RN_TRACE_VERSION RN_TRACE_VERSION_PREFIX "1"
#define RN_TRACE_NO_THREAD UINT64_MAX

/* Go's format lets only a goroutine on a P create goroutines or write annotations. So a plain thread borrows
 * RN_TRACE_SPARE_PROC, and annotates as the goroutine whose id is this plus the thread's. */
#define RN_TRACE_STAND_IN_BASE UINT64_C(1000000000000000)

enum {
    RN_TRACE_MAX_BATCH = 65536,
    RN_TRACE_MAX_STRING = 1024,
    RN_TRACE_MAX_FRAMES = 128,
    RN_TRACE_MAX_NUMBER = 10, /* bytes */
    RN_TRACE_SEAL_LENGTH = 9,

    RN_TRACE_SPARE_PROC = 0,   /* real Ps count from 1, as Go's viewer draws no arrows from P 0 */
    RN_TRACE_OPENING_TIME = 1, /* events at this time only set up the state in which tracing began */

    RN_TRACE_VERSION_ID = 1 << 30,
    RN_TRACE_SEAL_ID,
    RN_TRACE_FIRST_NOTE_ID,
};

/* Go's codes. An event is its code, the time since the previous event, and the arguments named here. */
enum rn_trace_code {
    RN_EVENT_BATCH = 1,
    RN_EVENT_STACKS = 2,
    RN_EVENT_STACK = 3, /* id, count, then for each frame: program_counter, function, file, line */
    RN_EVENT_STRINGS = 4,
    RN_EVENT_STRING = 5, /* id, length, bytes */
    RN_EVENT_FREQUENCY = 8,
    RN_EVENT_PROCS_CHANGE = 9,  /* count, stack */
    RN_EVENT_PROC_START = 10,   /* P, its sequence number */
    RN_EVENT_PROC_STOP = 11,    /* none */
    RN_EVENT_PROC_STATUS = 13,  /* P, status */
    RN_EVENT_CREATE = 14,       /* goroutine, entry stack, stack */
    RN_EVENT_START = 16,        /* goroutine, its sequence number */
    RN_EVENT_DESTROY = 17,      /* none */
    RN_EVENT_STOP = 19,         /* reason, stack */
    RN_EVENT_BLOCK = 20,        /* reason, stack */
    RN_EVENT_UNBLOCK = 21,      /* goroutine, its sequence number, stack */
    RN_EVENT_CALL_BEGIN = 22,   /* the P's sequence number, stack */
    RN_EVENT_CALL_END = 24,     /* none; the goroutine is runnable, as a call always gives up its P */
    RN_EVENT_STATUS = 25,       /* goroutine, thread, status */
    RN_EVENT_LABEL = 39,        /* string */
    RN_EVENT_TASK_BEGIN = 40,   /* task, parent, name, stack */
    RN_EVENT_TASK_END = 41,     /* task, stack */
    RN_EVENT_REGION_BEGIN = 42, /* task, name, stack */
    RN_EVENT_REGION_END = 43,   /* task, name, stack */
    RN_EVENT_LOG = 44,          /* task, category, message, stack */
};

enum rn_trace_proc_status { RN_TRACE_PROC_RUNNING = 1, RN_TRACE_PROC_IDLE };

enum rn_trace_status {
    RN_TRACE_ABSENT,
    RN_TRACE_RUNNABLE,
    RN_TRACE_RUNNING,
    RN_TRACE_IN_CALL,
    RN_TRACE_WAITING
};

/* What happened to a runnable goroutine. The note's P is the one whose queue it concerns. */
enum rn_trace_note {
    RN_NOTE_INTO_RUNNEXT = 1,
    RN_NOTE_INTO_LOCAL = 2,
    RN_NOTE_INTO_GLOBAL = 3,
    RN_NOTE_PUSHED_OUT = 4,     /* from runnext to the local queue, by the goroutine in the detail, if any */
    RN_NOTE_SPILLED = 5,        /* from the local queue to the global one */
    RN_NOTE_FETCHED = 6,        /* from the global queue to the local one */
    RN_NOTE_STOLEN = 7,         /* to the local queue, from that of the P in the detail */
    RN_NOTE_STOLEN_RUNNEXT = 8, /* the same, from that P's runnext */
    RN_NOTE_TAKEN = 9,          /* to be run, if not from where it last went; the detail is its source */
    RN_NOTE_BY_TIMER = 10,  /* the next wake or creation is a timer's doing, not the running goroutine's */
    RN_NOTE_BY_POLLER = 11, /* the same, of the poller */
};

enum rn_trace_source {
    RN_TRACE_FROM_NOWHERE, /* it was in no queue: its own thread found it a P */
    RN_TRACE_FROM_RUNNEXT,
    RN_TRACE_FROM_LOCAL,
    RN_TRACE_FROM_GLOBAL,
    RN_TRACE_FROM_STEALING,
    RN_TRACE_FROM_SIMULATOR, /* which chose it, whatever its place in the queues */
    RN_TRACE_SOURCES
};

static inline uint8_t *rn_trace_put_number(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint64_t rn_trace_mix(uint64_t sum, uint64_t word) {
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return sum ^ sum >> 32;
}

/* Continues a checksum. A generation's starts at 0 and takes each batch's heading and payload in turn. */
static inline uint64_t rn_trace_checksum(uint64_t sum, const void *bytes, size_t length) {
    const uint8_t *next = bytes;
    uint64_t word;
    sum += length;
    for (; length >= sizeof word; next += sizeof word, length -= sizeof word) {
        memcpy(&word, next, sizeof word);
        sum = rn_trace_mix(sum, word);
    }
    for (word = 0; length > 0; length--) word = word << 8 | next[length - 1];
    return rn_trace_mix(sum, word);
}

#endif
