/* The steal protocol of steal.md: one owner spawns into a scope, waits, and ends it, while a thief
 * asks for work and seizes it. Checks that every task runs exactly once, that the thief never
 * reads a scope that has ended, and that a quiet worker hides no task.
 *
 *   NO_MEMBARRIER    the variant for kernels without it
 *   NO_THIEF_FENCE   takes out membarrier: must fail
 *   NO_OWNER_FENCE   takes out the owner's fence in that variant: must fail */

#define OWNER 0
#define THIEF 1
#define THREADS 2

#define REQUEST 0
#define STATE 1
#define LOCK 2
#define TOP 3      /* 1 while the scope is in the chain */
#define HEAD 4
#define TAIL 5
#define WAITING 6  /* `limit` is negative */
#define SHARED 7
#define CELLS 8

#include "store_buffers.pml"

#define UNASKED 0
#define ASKED 1
#define QUIET 2

#define TASKS 3
#define NONE 255

/* The graph, which has locks of its own. It owns the tasks from `next_in_graph` on. */
byte next_in_graph = NONE;
byte claimed = NONE;

/* For the checks alone. */
byte runs[TASKS];
byte started;       /* by the owner, in creation order */
byte announced;     /* tasks whose spawn has returned */
bool scope_is_gone;

inline run_task(task) {
  d_step { runs[task]++; assert(runs[task] == 1) }
}

inline read_scope(thread, field, result) {
  atomic { assert(!scope_is_gone); load(thread, field, result) }
}

/* Worker::share_oldest(), under the lock. */
inline share(thread) {
  found = false;
  load(thread, TOP, seen);
  if
  :: seen ->
     read_scope(thread, SHARED, seen);
     read_scope(thread, TAIL, tail);
     if
     :: seen -> found = next_in_graph < tail
     :: else ->
        read_scope(thread, WAITING, waiting);
        read_scope(thread, HEAD, head);
        found = head != tail && (!waiting || head + 1 != tail);
        if
        :: found ->
           store(thread, SHARED, 1);
           read_scope(thread, WAITING, waiting);
           read_scope(thread, HEAD, head);
           read_scope(thread, TAIL, tail);
           d_step {
             claimed = (waiting && head != tail -> head : NONE);
             next_in_graph = (claimed == NONE -> head : head + 1)
           }
        :: else
        fi
     fi
  :: else
  fi;
  d_step { tail = 0; head = 0; waiting = 0 }
}

/* Worker::answer(), or answer_with_new_work(), after a look at the request. */
inline check_request(new_work) {
  load(OWNER, REQUEST, seen);
  if
  :: seen ->
#if defined(NO_MEMBARRIER) && !defined(NO_OWNER_FENCE)
     fence(OWNER);
#endif
     load(OWNER, STATE, seen);
     if
     :: seen == ASKED || (seen == QUIET && new_work) ->
        lock(OWNER, LOCK);
        share(OWNER);
        store(OWNER, STATE, (found -> UNASKED : QUIET));
#ifndef NO_MEMBARRIER
        store(OWNER, REQUEST, !found);
#endif
        unlock(OWNER, LOCK)
     :: else
     fi
  :: else
  fi
}

proctype Owner() {
  byte seen, head, tail, waiting, next;
  bool found;

  store(OWNER, TOP, 1);
  do
  :: announced < TASKS ->  /* spawn */
     store(OWNER, TAIL, announced + 1);
     check_request(true);
     announced++
  :: announced > next ->   /* wait */
     store(OWNER, WAITING, 1);
     do
     :: next == announced -> break
     :: else ->
        check_request(false);
        load(OWNER, SHARED, seen);
        if
        :: seen -> goto in_graph
        :: else
        fi;
        started = next + 1;
        run_task(next);
        next++;
        store(OWNER, HEAD, next)
     od;
     store(OWNER, WAITING, 0)
  :: next == TASKS -> goto end_scope
  od;

in_graph:
  lock(OWNER, LOCK);
  unlock(OWNER, LOCK);
  if
  :: claimed == next -> run_task(next)
  :: else
  fi;
  do
  :: atomic { next_in_graph < announced -> next_in_graph++; run_task(next_in_graph - 1) }
  :: next_in_graph >= announced -> break
  od;

end_scope:
  for (next : 0 .. announced - 1) {
    assert(runs[next] == 1)
  }
  store(OWNER, TOP, 0);
  check_request(false);
  scope_is_gone = true
}

proctype Thief() {
  byte seen, head, tail, waiting, attempt;
  bool found;

  for (attempt : 1 .. 2) {
    /* Worker::ask() */
    lock(THIEF, LOCK);
    load(THIEF, STATE, seen);
    if
    :: seen == UNASKED -> store(THIEF, STATE, ASKED); store(THIEF, REQUEST, 1)
    :: else
    fi;
    unlock(THIEF, LOCK);

#if !defined(NO_THIEF_FENCE) && !defined(NO_MEMBARRIER)
    fence(THIEF);
    fence(OWNER);  /* membarrier */
#endif

    /* Worker::seize(). Without membarrier, the thief's fence is that of taking the lock. */
    lock(THIEF, LOCK);
    load(THIEF, STATE, seen);
    if
    :: seen == ASKED ->
       share(THIEF);
       if
       :: !found ->
          assert(next_in_graph != NONE || announced <= started || announced == started + 1 && memory[WAITING]);
          store(THIEF, STATE, QUIET)
       :: else
       fi
    :: else
    fi;
    unlock(THIEF, LOCK);

    if
    :: atomic { next_in_graph < memory[TAIL] -> next_in_graph++; run_task(next_in_graph - 1) }
    :: skip
    fi
  }
}

init {
  atomic {
#ifdef NO_MEMBARRIER
    memory[REQUEST] = 1;
#endif
    run Owner();
    run Thief()
  }
}
