/*
 * Searching, sleeping and waking (idle.c), with two Ps and up to three machines, of which the keeper creates
 * the last on demand. A plain thread adds goroutines and timers. A goroutine ends, runs for ever (perhaps
 * after starting a timer), lingers (await.c), or gives up its P and blocks for ever. When nothing more can
 * happen, no P may be idle beside a waiting goroutine or timer. The monitor is left out, so every timer is one
 * that is due before its next look.
 *
 * Stores are buffered: until their writer's fence, a reader that holds no common lock sees the `old_` value.
 */
#include "planted.pml"

#define MACHINES 3

byte idle_processors = 2, searchers, old_idle_processors = 2, old_searchers;
byte queued, old_queued;
bool timer, old_timer;

bool scheduler_lock;
byte wanted;
bool sentry;
bool holds[MACHINES], searching[MACHINES], listed[MACHINES];

#define SEARCHER_IS_NEEDED (idle_processors > 0 && searchers == 0)
#define SENTRY_IS_LACKING (idle_processors > 0 && !sentry && old_timer)
#define SEARCHER_SEEMS_NEEDED (old_idle_processors > 0 && old_searchers == 0)

inline publish_idle_word() { d_step { old_idle_processors = idle_processors; old_searchers = searchers } }

inline give_idle(m) {
    idle_processors--;
    if
    :: wanted > idle_processors -> wanted--; searchers--
    :: else
    fi;
    holds[m] = true
}

inline start_searching(m) { searchers = searchers + !searching[m]; searching[m] = true }

inline leave_searchers() {
    d_step { searchers = searchers - searching[me]; searching[me] = false };
    UNLESS_BUG(sleeper_without_fence, publish_idle_word())
}

inline enlist(m) { listed[m] = false; start_searching(m); give_idle(m) }

inline call_searcher() {
    atomic {
        !scheduler_lock;
        if
        :: SEARCHER_IS_NEEDED ->
            if
            :: listed[0] -> enlist(0)
            :: !listed[0] && listed[1] -> enlist(1)
            :: !listed[0] && !listed[1] && listed[2] -> enlist(2)
            :: else -> searchers++; wanted++
            fi;
            publish_idle_word() /* making it look less needed is the worse case */
        :: else
        fi
    }
}

inline cover() {
    if
    :: SEARCHER_SEEMS_NEEDED ->
        atomic { !scheduler_lock; old_timer = timer; lacking = SENTRY_IS_LACKING };
        if
        :: lacking -> lacking = false; call_searcher()
        :: else
        fi
    :: else
    fi
}

inline search_again() {
    d_step {
        if
        :: idle_processors > 0 -> start_searching(me); give_idle(me); publish_idle_word()
        :: else
        fi
    }
}

inline find_duty() {
    leave_searchers();
    if
    :: wanted > 0 -> d_step { wanted--; searching[me] = true }; search_again()
    :: wanted == 0 && SEARCHER_IS_NEEDED && old_queued > 0 && !BUG(sleeper_without_last_look) -> search_again()
    :: else ->
        if
        :: SENTRY_IS_LACKING && !BUG(sleeper_ignores_timers) ->
            d_step { sentry = true; scheduler_lock = false };
            atomic { lock(scheduler_lock); sentry = false; search_again() }
        :: else -> listed[me] = true
        fi
    fi
}

inline run_goroutine() {
    leave_searchers();
    if
    :: SEARCHER_IS_NEEDED && old_queued > 0 -> UNLESS_BUG(finder_calls_nobody, call_searcher())
    :: else -> if :: old_timer && !BUG(finder_ignores_timers) -> cover() :: else fi
    fi;
    if
    :: skip
    :: atomic { !timer -> timer = true; old_timer = true };
        if :: BUG(starter_finds_no_sentry) :: else -> cover() fi;
        goto end_computes_for_ever
    :: atomic { !scheduler_lock; holds[me] = false; idle_processors++ };
        d_step { start_searching(me); publish_idle_word() };
        if
        :: atomic { !scheduler_lock && idle_processors > 0 -> give_idle(me); leave_searchers() } /* by another */
        :: skip
        fi;
        atomic { !scheduler_lock; leave_searchers() };
        if
        :: BUG(lingerer_calls_nobody)
        :: !BUG(lingerer_calls_nobody) && SEARCHER_IS_NEEDED && old_queued > 0 -> call_searcher()
        :: else -> cover()
        fi;
        goto end_computes_for_ever
    :: goto end_computes_for_ever
    :: atomic { !scheduler_lock; holds[me] = false; idle_processors++ };
        UNLESS_BUG(blocker_without_fence, publish_idle_word());
        if
        :: old_queued > 0 -> UNLESS_BUG(blocker_calls_nobody, call_searcher())
        :: else -> cover()
        fi;
        goto end_computes_for_ever
    fi
}

proctype machine(byte me) {
    bool lacking;
    do
    :: atomic { lock(scheduler_lock); idle_processors = idle_processors + holds[me]; holds[me] = false };
        do
        :: atomic { holds[me] -> scheduler_lock = false; break }
        :: !holds[me] && !listed[me] -> find_duty()
        :: atomic { !holds[me] && listed[me] -> scheduler_lock = false };
end_asleep: atomic { !listed[me] && !scheduler_lock -> scheduler_lock = true }
        od;
        do
        :: d_step { start_searching(me); publish_idle_word() };
            if
            :: atomic { queued > 0 -> queued--; old_queued = queued }; run_goroutine()
            :: atomic { timer -> timer = false; old_timer = false }
            :: old_queued == 0 && !old_timer -> break
            fi
        od
    od;
end_computes_for_ever:
    false
}

proctype plain_thread() {
    bool lacking;
    byte additions = 3;
    do
    :: atomic { additions > 0 -> additions--; queued++ };
        UNLESS_BUG(producer_without_fence, old_queued = queued);
        if
        :: SEARCHER_SEEMS_NEEDED -> atomic { !scheduler_lock; old_queued = queued }; call_searcher()
        :: else
        fi
    :: atomic { additions > 0 && !timer -> additions--; timer = true };
        UNLESS_BUG(timer_without_fence, old_timer = timer);
        cover()
    :: break
    od
}

init {
    byte created = MACHINES - 1;
    READ_PLANTED_BUG;
    atomic { run machine(0); run machine(1); run plain_thread() };
    do
    :: atomic { wanted > 0 && created < MACHINES -> run machine(created); created++ }
    :: timeout -> break
    od;
    /* A searcher that is still wanted lacks only a thread, and the keeper would create it. */
    assert(queued == 0 || idle_processors == 0 || wanted > 0);
    assert(!timer || idle_processors == 0 || wanted > 0);
    assert(searchers == wanted)
}
