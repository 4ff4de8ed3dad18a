/* The sleep protocol of sleep.md: a creator makes tasks and never runs one, while idle workers
 * search, take a task that never ends, or sleep. Checks that no task is left while a worker sleeps.
 *
 * The count of searchers changes here by plain stores under a lock. On x86 the code's atomic
 * updates would stand in for some of the fences, but other processors need them all.
 *
 * Each of these takes out one fence, and must fail:
 *   NO_OFFER_FENCE    Source::offer()
 *   NO_UNLIST_FENCE   OfferList::stays_listed()
 *   NO_NOTIFY_FENCE   Sleepers::notify_offer()
 *   NO_SLEEP_FENCE    Sleepers::prepare_sleep() */

#define CREATOR 0
#define WORKERS 2
#define THREADS 3

#define MADE 0  /* tasks put in the source's queue */
#define LISTED 1
#define HAS_OFFERS 2
#define LIST_LOCK 3
#define SEARCHING 4
#define ASLEEP 5  /* one bit for each worker */
#define SLEEP_LOCK 6
#define CELLS 7

#include "store_buffers.pml"

#define TASKS 2

byte taken;
bool token[THREADS];  /* each worker's Parker */

inline wake_one_unless_searching(me) {
  load(me, SEARCHING, count);
  load(me, ASLEEP, sleepers);
  if
  :: count == 0 && sleepers != 0 ->
     lock(me, SLEEP_LOCK);
     load(me, SEARCHING, count);
     load(me, ASLEEP, sleepers);
     if
     :: count == 0 && sleepers != 0 ->
        count = (sleepers & 2 -> 1 : 2);
        store(me, ASLEEP, sleepers & ~(1 << count));
        store(me, SEARCHING, 1);
        unlock(me, SLEEP_LOCK);
        d_step { drained(me) -> token[count] = true }
     :: else -> unlock(me, SLEEP_LOCK)
     fi
  :: else
  fi;
  d_step { count = 0; sleepers = 0 }
}

proctype Creator() {
  byte made, seen, count, sleepers;

  for (made : 1 .. TASKS) {
    store(CREATOR, MADE, made);
#ifndef NO_OFFER_FENCE
    fence(CREATOR);
#endif
    load(CREATOR, LISTED, seen);
    if
    :: !seen ->
       lock(CREATOR, LIST_LOCK);
       store(CREATOR, LISTED, 1);
       store(CREATOR, HAS_OFFERS, 1);
       unlock(CREATOR, LIST_LOCK);
#ifndef NO_NOTIFY_FENCE
       fence(CREATOR);
#endif
       wake_one_unless_searching(CREATOR)
    :: else
    fi
  }
}

proctype Worker(byte me) {
  byte seen, count, sleepers;
  bool last;

search:
  skip;
  load(me, HAS_OFFERS, seen);
  if
  :: !seen -> goto rest
  :: else
  fi;

  /* OfferList::claim() */
  lock(me, LIST_LOCK);
  load(me, MADE, seen);
  if
  :: seen == taken ->
     store(me, LISTED, 0);
#ifndef NO_UNLIST_FENCE
     fence(me);
#endif
     load(me, MADE, seen);
     if
     :: seen == taken -> store(me, HAS_OFFERS, 0); unlock(me, LIST_LOCK); goto rest
     :: else -> store(me, LISTED, 1)
     fi
  :: else
  fi;
  taken++;
  unlock(me, LIST_LOCK);

  /* Sleepers::found_work() */
  lock(me, SLEEP_LOCK);
  load(me, SEARCHING, count);
  store(me, SEARCHING, count - 1);
  unlock(me, SLEEP_LOCK);
  fence(me);
  wake_one_unless_searching(me);
  goto busy;

rest:
  skip;
  /* Sleepers::prepare_sleep() */
  lock(me, SLEEP_LOCK);
  load(me, ASLEEP, sleepers);
  store(me, ASLEEP, sleepers | (1 << me));
  load(me, SEARCHING, count);
  store(me, SEARCHING, count - 1);
  unlock(me, SLEEP_LOCK);
  d_step { last = count == 1; count = 0; sleepers = 0 }
#ifndef NO_SLEEP_FENCE
  fence(me);
#endif
  load(me, HAS_OFFERS, seen);
  if
  :: last && seen ->
     /* Sleepers::cancel_sleep() */
     lock(me, SLEEP_LOCK);
     load(me, ASLEEP, sleepers);
     if
     :: sleepers & (1 << me) ->
        store(me, ASLEEP, sleepers & ~(1 << me));
        load(me, SEARCHING, count);
        store(me, SEARCHING, count + 1)
     :: else
     fi;
     unlock(me, SLEEP_LOCK);
     goto search
  :: else
  fi;

  /* Sleepers::sleep() */
end_asleep:
  atomic { token[me] -> token[me] = false }
  lock(me, SLEEP_LOCK);
  load(me, ASLEEP, sleepers);
  unlock(me, SLEEP_LOCK);
  if
  :: sleepers & (1 << me) -> goto end_asleep
  :: else -> goto search
  fi;

busy:
  skip
}

init {
  atomic {
    memory[SEARCHING] = WORKERS;
    run Creator();
    run Worker(1);
    run Worker(2)
  }
  timeout;  /* Nothing can move any more. */
  assert(taken == TASKS)
}
