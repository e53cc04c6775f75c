#include "os/signals.h"

#include <pthread.h>
#include <ucontext.h>

void rn_signal_take(int signal, rn_signal_handler *handler, struct rn_signal_chain *chain) {
    struct sigaction current;
    if (sigaction(signal, NULL, &current) != 0 || current.sa_sigaction == handler) return;
    unsigned slot = !rn_load(&chain->latest);
    chain->displaced[slot] = current;
    atomic_store(&chain->latest, slot);

    struct sigaction ours = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&ours.sa_mask);
    sigaction(signal, &ours, NULL);
}

bool rn_signal_forward(struct rn_signal_chain *chain, int signal, siginfo_t *information, void *context) {
    struct sigaction *slot = &chain->displaced[atomic_load(&chain->latest)];
    struct sigaction theirs = *slot;
    if (theirs.sa_handler == SIG_DFL || theirs.sa_handler == SIG_IGN) return false;

    /*
     * Their handler may pass the signal on to the one that it displaced, which can be ours. The kernel never
     * sets si_errno for the signals that we share, so it marks one that has been round already.
     */
    enum { FORWARDED = 0x726e };
    if (information->si_errno == FORWARDED) return false;
    information->si_errno = FORWARDED;

    if ((unsigned)theirs.sa_flags & SA_RESETHAND) slot->sa_handler = SIG_DFL;
    sigset_t mask;
    sigorset(&mask, &((ucontext_t *)context)->uc_sigmask, &theirs.sa_mask);
    if (!(theirs.sa_flags & SA_NODEFER)) sigaddset(&mask, signal);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (theirs.sa_flags & SA_SIGINFO) {
        theirs.sa_sigaction(signal, information, context);
    } else {
        theirs.sa_handler(signal);
    }
    return true;
}

void rn_signal_raise_default(int signal) {
    struct sigaction standard = {.sa_handler = SIG_DFL};
    sigaction(signal, &standard, NULL);
    (void)raise(signal);
}

void rn_signal_set_stack(void *start, size_t size) {
    stack_t stack = {.ss_sp = start, .ss_size = size, .ss_flags = start ? 0 : SS_DISABLE};
    sigaltstack(&stack, NULL);
}

struct rn_registers rn_signal_registers(const void *context) {
    const mcontext_t *saved = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    return (struct rn_registers){(uintptr_t)saved->gregs[REG_RIP], (uintptr_t)saved->gregs[REG_RSP],
                                 (uintptr_t)saved->gregs[REG_RBP], 0};
#elif defined(__aarch64__)
    return (struct rn_registers){saved->pc, saved->sp, saved->regs[29], saved->regs[30]};
#else
#error "runnext supports x86-64 and AArch64"
#endif
}
