/*
 * The scheduler's side of network I/O: one epoll instance, opened on first use. A P with nothing to run looks
 * at it, the sentry (idle.h) sleeps in it, and the monitor sees to it that someone does. What an event means
 * is up to the handler.
 */
#ifndef RN_SCHED_POLLER_H
#define RN_SCHED_POLLER_H

#include "os/epoll.h"
#include "sched/types.h"

/*
 * Called inside, sharing, with no lock held and perhaps no P; it wakes with rn_ready_last. An event can
 * arrive after its descriptor was removed, so a token must not be a pointer to anything that is ever freed.
 */
typedef void rn_poll_handler(struct rn_machine *machine, const struct rn_epoll_batch *batch);

/* Does nothing if it is open. Returns 0 or a negative errno. */
int rn_poller_open(struct rn_machine *machine, rn_poll_handler *handler);

/* epoll_ctl, once it is open; any token but RN_EPOLL_RESERVED_TOKEN. Returns 0 or a negative errno. */
int rn_poller_control(int operation, int descriptor, uint32_t events, uint64_t token);

bool rn_poller_is_open(void);

/* Dispatches what is ready now, unless the sentry is watching. Starts sharing if there is anything. */
void rn_poller_check(struct rn_machine *machine, int64_t now);

/* For the monitor: nobody has looked since `since`; and for the second, events are waiting too. */
bool rn_poller_is_unattended(int64_t since);
bool rn_poller_is_neglected(int64_t since);

/* A searcher is handling events, and so is about to have work to share. */
bool rn_poller_occupies_searcher(void);

/* When someone last looked. */
int64_t rn_poller_last_check(void);

/* For the sentry. It waits outside the library. */
void rn_poller_wait(struct rn_machine *machine, struct rn_epoll_batch *batch, int64_t deadline);
void rn_poller_dispatch(struct rn_machine *machine, const struct rn_epoll_batch *batch);
void rn_poller_interrupt(void);
void rn_poller_clear_interruption(void);

#endif
