/*
 * Signals on channels. The handler notes the signal and rings an eventfd; a courier goroutine, which lives
 * only while something is watched, reads that and sends. Its wait is what keeps a deadlock from being
 * reported.
 *
 * The handler sets the bit before it rings and the courier takes the bits after it has read, so none is
 * missed. The eventfd is never closed, because a handler may still be running when the last watch ends.
 *
 * Such a handler sets its bit in `arrived` and then reads `dropped`; whoever ends the watch writes `dropped`
 * and then takes from `arrived`. So the signal is sent, or else the handler takes it back and raises it again
 * for the old action.
 */
#include "os/call.h"

#include <runnext/io.h>
#include <runnext/process.h>
#include <runnext/select.h>
#include <runnext/sync.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define LAST_SIGNAL 64
/* timeout(1) signals a process and then its group. That echo must not count as a second request to stop. */
#define ECHO_TIME (500 * GO_MS)

struct subscriber {
    struct subscriber *next;
    go_signals_tx channel;
    uint64_t signals;
};

static RN_FORGETTABLE _Atomic uint64_t arrived, dropped;
static _Atomic int bell_number;
static _Atomic pid_t watching_process;

/* Protects the rest. */
static RN_FORGETTABLE go_mutex mutex;
static RN_FORGETTABLE go_io bell;
static RN_FORGETTABLE go_ctx *courier;
static RN_FORGETTABLE struct subscriber *subscribers;
static struct sigaction displaced[LAST_SIGNAL + 1];

static uint64_t bit(int signal) { return UINT64_C(1) << (signal - 1); }

static void note_arrival(int signal) {
    if (getpid() != watching_process) {
        /* A child between fork and exec has no courier. */
        sigaction(signal, &displaced[signal], NULL);
        (void)raise(signal);
        return;
    }
    uint64_t one = 1;
    atomic_fetch_or(&arrived, bit(signal));
    if (!(atomic_fetch_and(&dropped, ~bit(signal)) & bit(signal))) {
        rn_system_call(SYS_write, bell_number, &one, sizeof one);
    } else if (atomic_fetch_and(&arrived, ~bit(signal)) & bit(signal)) {
        rn_system_call(SYS_kill, getpid(), signal);
    }
}

static void offer(go_signals_tx channel, uint64_t signals) {
    for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
        if (!(signals & bit(signal))) continue;
        go_select (go_on_send(sent, channel, signal), go_on_default(full)) {
        case sent:
        case full: break;
        }
    }
}

static uint64_t watched_signals(const struct subscriber *except) {
    uint64_t signals = 0;
    for (struct subscriber *each = subscribers; each; each = each->next) {
        if (each != except) signals |= each->signals;
    }
    return signals;
}

/* With the mutex held. */
static void offer_arrivals(void) {
    uint64_t signals = atomic_fetch_and(&arrived, ~watched_signals(NULL));
    for (struct subscriber *each = subscribers; each; each = each->next) {
        offer(each->channel, signals & each->signals);
    }
}

static void deliver(go_ctx *ctx, go_io source) {
    for (uint64_t rings; go_read(ctx, source, &rings, sizeof rings) > 0;) {
        go_mutex_lock(&mutex);
        offer_arrivals();
        go_mutex_unlock(&mutex);
    }
    go_ctx_release(ctx);
}
GO_FUNC(deliver, go_ctx *, go_io);

static int open_bell(void) {
    if (bell.opaque) return 0;
    int number = (int)rn_system_call(SYS_eventfd2, 0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (number < 0) return number;
    bell_number = number;
    watching_process = getpid();
    int error = go_io_adopt(number, &bell);
    if (error) close(number);
    return error;
}

static struct subscriber **find_link(go_signals_tx channel) {
    struct subscriber **link = &subscribers;
    while (*link && (*link)->channel.channel != channel.channel) link = &(*link)->next;
    return link;
}

static int subscribe(go_signals_tx channel, int signal) {
    int error = open_bell();
    if (error) return error;
    struct subscriber **link = find_link(channel);
    struct subscriber *added = *link ? NULL : calloc(1, sizeof *added);
    if (!*link && !added) return -ENOMEM;
    if (!(watched_signals(NULL) & bit(signal))) {
        struct sigaction ours = {.sa_handler = note_arrival, .sa_flags = SA_ONSTACK | SA_RESTART};
        sigfillset(&ours.sa_mask);
        atomic_fetch_and(&arrived, ~bit(signal));
        atomic_fetch_and(&dropped, ~bit(signal));
        if (sigaction(signal, &ours, &displaced[signal]) != 0) {
            free(added);
            return -EINVAL;
        }
    }
    if (added) {
        added->channel = go_chan_retain(channel);
        *link = added;
    }
    (*link)->signals |= bit(signal);
    if (!courier) {
        courier = go_ctx_with_cancel(NULL);
        go(deliver, go_ctx_retain(courier), bell);
    }
    return 0;
}

int go_signal_notify(go_signals_tx channel, int signal) {
    uint64_t reserved = bit(SIGURG) | bit(SIGSEGV) | bit(SIGBUS) | bit(SIGFPE) | bit(SIGILL);
    if (signal < 1 || signal > LAST_SIGNAL || reserved & bit(signal) || !channel.channel) return -EINVAL;
    go_mutex_lock(&mutex);
    int error = subscribe(channel, signal);
    go_mutex_unlock(&mutex);
    return error;
}

static void unsubscribe(struct subscriber **link) {
    struct subscriber *leaving = *link;
    uint64_t unwatched = leaving->signals & ~watched_signals(leaving);
    for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
        if (unwatched & bit(signal)) sigaction(signal, &displaced[signal], NULL);
    }
    atomic_fetch_or(&dropped, unwatched);
    offer_arrivals(); /* what the handler has taken would otherwise be neither sent nor acted on */
    *link = leaving->next;
    go_chan_release(leaving->channel);
    free(leaving);
    if (subscribers) return;
    go_ctx_cancel(courier);
    go_ctx_release(courier);
    courier = NULL;
}

void go_signal_stop(go_signals_tx channel) {
    go_mutex_lock(&mutex);
    struct subscriber **link = find_link(channel);
    if (*link) unsubscribe(link);
    go_mutex_unlock(&mutex);
}

/* The user's context is a child of `trigger`. Holding only its channel here lets their release end it. */
static void cancel_on_signal(go_ctx *trigger, go_done_rx done, go_signals signals) {
    go_select (go_on_recv(signalled, signals, NULL), go_on_recv(ended, done, NULL)) {
    case signalled:
        go_ctx_cancel(trigger);
        go_sleep(ECHO_TIME);
        break;
    case ended: break;
    }
    go_signal_stop(signals.tx);
    go_ctx_release(trigger);
    go_chan_release(done);
    go_chan_release(signals);
}
GO_FUNC(cancel_on_signal, go_ctx *, go_done_rx, go_signals);

int go_ctx_with_signals(go_ctx *parent, const int *signals, size_t count, go_ctx **ctx) {
    go_signals channel = go_chan_make(go_signals, 1);
    for (size_t i = 0; i < count; i++) {
        int error = go_signal_notify(channel.tx, signals[i]);
        if (!error) continue;
        go_signal_stop(channel.tx);
        go_chan_release(channel);
        return error;
    }
    go_ctx *trigger = go_ctx_with_cancel(parent);
    *ctx = go_ctx_with_cancel(trigger);
    go(cancel_on_signal, trigger, go_chan_retain(go_ctx_done(*ctx)), channel);
    return 0;
}
