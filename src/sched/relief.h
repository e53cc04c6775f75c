/*
 * Whether a thread that takes up input should wake another, when a P is idle.
 *
 * Waking one costs as much as several quick handlers, and it arrives when they are done. So the monitor finds
 * out when one thread is enough: there is much input, each costs little, and every P still falls idle now and
 * then. It counts CPU time, since on the clock a thread that waits for a core looks like a slow handler.
 *
 * All of this is advice. A wrong answer delays help until one of the monitor's next looks, and loses no work.
 */
#ifndef RN_SCHED_RELIEF_H
#define RN_SCHED_RELIEF_H

#include "os/compiler.h"

/* What the threads that are running goroutines have done since the monitor last saw them. */
struct rn_effort {
    int64_t inputs; /* events from the poller */
    int64_t cpu_time;
    int64_t rate; /* inputs a second */
    int64_t load; /* in hundredths of a core */
    bool blocked;
};

/* Adds one thread. Looks miss a thread that is between goroutines, so `elapsed` can span many of them. */
void rn_effort_add(struct rn_effort *effort, uint32_t inputs, int64_t cpu_time, int64_t elapsed);

/* For the monitor. Returns when it wants another look, or RN_NEVER. */
int64_t rn_relief_review(struct rn_effort effort, int64_t now);

/* Input has lately had to wait, so a sentry that leaves should be replaced at once. */
bool rn_relief_needs_sentry(void);

/* The thread for which the poller has just woken that many goroutines should run them without help. */
bool rn_relief_is_needless(uint32_t goroutines);

/* For the monitor: one thread is enough, and it has looked at the poller a moment ago. */
bool rn_relief_keeps_up(int64_t now);

#endif
