/*
 * Whether a thread that takes up input should wake another, when a P is idle.
 *
 * Waking one costs as much as several quick handlers, and it arrives when they are done. So a busy server
 * whose turns are quick stays on one thread for as long as that thread keeps up. The monitor is the judge. It
 * counts CPU time, since on the clock a thread that waits for a core looks like a slow handler.
 *
 * All of this is advice. A wrong answer delays help until one of the monitor's next looks, and loses no work.
 */
#ifndef RN_SCHED_RELIEF_H
#define RN_SCHED_RELIEF_H

#include "os/compiler.h"

/* What the monitor saw of the running goroutines at one look. Zeroed means nothing. */
struct rn_turns {
    bool slow;       /* on some P they took long each, or one is blocked */
    bool many_quick; /* some P got through many, and they did not */
};

/* Adds one thread's turns, and the CPU time that they took, since it was last looked at. */
void rn_turns_add(struct rn_turns *seen, uint32_t count, int64_t cpu_time);

/* For the monitor. Returns when it wants another look, or RN_NEVER. */
int64_t rn_relief_review(struct rn_turns seen, int64_t now);

/* Input has lately waited behind slow turns, so a sentry that leaves should be replaced at once. */
bool rn_relief_needs_sentry(void);

/* That many goroutines, just woken by the poller, should be done before help would be worth its cost. */
bool rn_relief_is_needless(uint32_t goroutines);

/* For the monitor, once a look: turns are quick, the poller is attended, and there was time to rest. */
bool rn_relief_keeps_up(int64_t now);

#endif
