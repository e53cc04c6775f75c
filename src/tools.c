/* The one file that knows which tools attach to the scheduler; see sched/hooks.h. */
#include "debug/census.h"
#include "debug/crash.h"
#include "debug/profile.h"
#include "debug/statistics.h"
#include "debug/trail.h"
#include "sched/hooks.h"
#include "sim/simulator.h"
#include "trace/session.h"

void rn_tools_configure(void) { rn_sim_configure(); }

void rn_tools_start(void) {
    rn_crash_prepare();
    rn_schedtrace_prepare();
    rn_profile_prepare();
    rn_trace_start_from_environment();
}

int64_t rn_tools_tick(int64_t now) { return rn_schedtrace_tick(now); }

void rn_tools_thread_changed(struct rn_machine *machine) { rn_profile_update(machine); }

bool rn_tools_sample(const siginfo_t *information, const void *signal_context) {
    RN_SANITIZE(concealed, true);
    bool is_ours = rn_profile_sample(information, signal_context) ||
                   rn_census_answer(information->si_value.sival_ptr, signal_context);
    RN_SANITIZE(concealed, false);
    return is_ours;
}

bool rn_tools_frames_are_in_order(struct rn_goroutine *goroutine) { return rn_trail_is_whole(goroutine); }

void rn_tools_fail(enum rn_failure failure, void *signal_context) {
    rn_sim_prepare_failure();
    rn_trace_salvage(); /* first, as the report does not end its pause */
    rn_crash_report(failure, signal_context);
    rn_sim_name_seed();
}
