/* One look by the monitor at every P, and what it does about what it sees. */
#ifndef RN_SCHED_WATCH_H
#define RN_SCHED_WATCH_H

#include "os/clock.h"
#include "sched/relief.h"
#include "sched/types.h"

/*
 * A look costs about 20 microseconds, nearly all of it for waking the thread. A thread that wakes in the last
 * 100 microseconds of another's kernel slice waits for the next tick, so no small multiple of the period is
 * just short of one of those (0.7 or 0.75 ms, times 1 to 4).
 */
#define RN_WATCH_PERIOD (1600 * RN_MICROSECOND)

struct rn_look {
    int64_t next;    /* when something will need another look, or RN_NEVER */
    bool freed_work; /* goroutines were waiting behind a blocked thread */
    struct rn_effort effort;
};

struct rn_look rn_watch_all(struct rn_machine *monitor, int64_t now);

#endif
