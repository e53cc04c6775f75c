/* The lives of machines: workers, the runtime's service threads, and plain threads that call the library. */
#ifndef RN_SCHED_MACHINE_H
#define RN_SCHED_MACHINE_H

#include "sched/types.h"

/* M0: the thread that called go_main, if any did. It never retires. */
extern RN_HIDDEN struct rn_machine *rn_main_machine;

/* The list of all machines, unused ones included, linked by `next`. Safe to walk at any time. */
struct rn_machine *rn_first_machine(void);

/* Goroutines that have been created and have not ended. Exact only while no other thread is inside. */
int64_t rn_goroutine_count(void);

/* Once, on the thread that starts the runtime, whose signal mask the workers inherit. */
void rn_machines_prepare(void);

/* Gives the calling thread a machine, and leaves it inside. */
struct rn_machine *rn_machine_open(enum rn_machine_kind kind);
/* From inside, with no P. */
void rn_machine_close(struct rn_machine *machine);

/* Starts the runtime if need be. */
struct rn_machine *rn_attach_plain_thread(void);
void rn_detach_plain_thread(void);

void rn_worker_main(void *signal_stack);

/* Starts the runtime, once. */
void rn_start_runtime(void);

/*
 * In a forked child: drops the parent's threads, queues, timers and stacks, so that the runtime can start
 * afresh. The pool is kept, and with it the parent's channels. Its goroutines never run again.
 */
void rn_forget_runtime(void);

/* The keeper is the service thread that creates workers, which takes libc's locks, and gives memory back. */
void *rn_keeper_main(void *unused);
void rn_request_machine(void);
/* Returns whether a machine is idle. If none is, asks for one. */
bool rn_machine_is_spare(void);
/* Whether asking is likely to bring one. */
bool rn_machine_is_coming(void);

/* Workers that exist or are being created. */
extern RN_HIDDEN _Atomic int rn_worker_count;

#endif
