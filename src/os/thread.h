/* Kernel threads: starting them, and watching one from another. */
#ifndef RN_OS_THREAD_H
#define RN_OS_THREAD_H

#include "os/signals.h"

/* Starts a detached thread with every signal blocked. Takes libc's locks. Returns 0 or a negative errno. */
int rn_thread_start(void *(*run)(void *), void *argument);
int rn_thread_start_on(char *bottom, const char *top, void *(*run)(void *), void *argument);
size_t rn_thread_usual_stack_size(void);
int rn_thread_id(void);
bool rn_thread_exists(int thread_id);
void rn_thread_yield(void);

/* A signal may end it early. */
void rn_thread_sleep(int64_t duration);
/* An address at, or shortly after, the end of the stack that the calling thread began on. */
uintptr_t rn_thread_stack_end(void);
/* For a thread from rn_thread_start_on. */
void rn_thread_set_stack_end(uintptr_t end);
void rn_thread_set_name(const char *name);

/* Asks the kernel for exact sleeps and a short slice, so that the caller wakes on time beside busy threads.
 */
void rn_thread_request_promptness(void);
/* Only the slice, and for any thread; 0 is the caller. */
void rn_thread_set_short_slice(int thread_id, bool wanted);

/* CPU time that the thread has used, or a negative errno. */
int64_t rn_thread_cpu_time(int thread_id);

enum rn_thread_state { RN_THREAD_UNKNOWN, RN_THREAD_RUNNABLE, RN_THREAD_BLOCKED, RN_THREAD_ON_FUTEX };

/* RN_THREAD_UNKNOWN without /proc. */
enum rn_thread_state rn_thread_state(int thread_id);

/* Where a blocked thread is, without its frame pointer. Zeros if it is running, or without /proc. */
struct rn_registers rn_thread_blocked_at(int thread_id);

/* Live threads in the process, or 0 without /proc. */
int rn_process_thread_count(void);

/* The program's arguments, each ending in a zero byte. Returns their size, or 0 if unknown or cut. */
size_t rn_process_arguments(char *words, size_t capacity);

/*
 * Whether the kernel raises a CPU timer's signal only on the way back to user mode. An older one raises it in
 * the tick's interrupt, and a system call that the thread has begun can then fail with EINTR.
 */
bool rn_cpu_timers_spare_system_calls(void);

/*
 * A timer on one thread's CPU clock, which sends that thread `signal` carrying `cookie`. Returns the timer or
 * a negative errno.
 */
int rn_cpu_timer_create(int thread_id, int signal, void *cookie);
/* Fires at the first kernel tick after `delay` of CPU time, and at every tick after that. 0 stops it. */
void rn_cpu_timer_set(int timer, int64_t delay);
void rn_cpu_timer_delete(int timer);

#endif
