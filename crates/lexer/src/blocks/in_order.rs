//! Work that is done on every thread, and whose results are taken in order.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use behaviorc_diagnostic::Interrupt;

/// Calls `produce` with each number below `count`, on any thread, and `consume` with each result in order, until that
/// fails. Each thread has a `worker` of its own. The thread that makes the next result consumes it, so none is idle.
/// For each thread, `ahead` results may wait for an earlier one.
///
/// Neither function may wait for other work of rayon's, since the threads here may all be waiting for it.
pub(super) fn in_order<W, T: Send, E: Send>(
    count: usize,
    ahead: usize,
    worker: impl Fn() -> W + Sync,
    produce: impl Fn(&mut W, usize) -> T + Sync,
    consume: impl FnMut(&mut W, T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let threads = rayon::current_num_threads().min(count);
    let queue = Queue { begun: 0, consumed: 0, ready: BTreeMap::new(), is_stopped: false, result: Ok(()) };
    let shared = Shared { queue: Mutex::new(queue), has_moved: Condvar::new() };
    let consume = Mutex::new(consume);
    let work = || {
        let _alarm = StopOnPanic(&shared);
        let mut worker = worker();
        while let Some(number) = shared.begin(count, ahead * threads) {
            Interrupt::check();
            let mut next = shared.deliver(number, produce(&mut worker, number));
            while let Some(item) = next {
                let result = lock(&consume)(&mut worker, item);
                next = shared.move_on(result);
            }
        }
    };
    rayon::in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| work());
        }
        work();
    });
    shared.queue.into_inner().unwrap_or_else(PoisonError::into_inner).result
}

struct Shared<T, E> {
    queue: Mutex<Queue<T, E>>,
    has_moved: Condvar,
}

struct Queue<T, E> {
    begun: usize,
    consumed: usize,
    /// The results that wait for an earlier one, by number.
    ready: BTreeMap<usize, T>,
    is_stopped: bool,
    result: Result<(), E>,
}

impl<T, E> Shared<T, E> {
    /// The number to work on next, once that is fewer than `ahead` past the one to consume.
    fn begin(&self, count: usize, ahead: usize) -> Option<usize> {
        let mut queue = lock(&self.queue);
        while !queue.is_stopped && queue.begun < count {
            if queue.begun < queue.consumed + ahead {
                queue.begun += 1;
                return Some(queue.begun - 1);
            }
            queue = self.has_moved.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    /// Gives `item` back if it is the one to consume now, and otherwise keeps it.
    fn deliver(&self, number: usize, item: T) -> Option<T> {
        let mut queue = lock(&self.queue);
        if number == queue.consumed {
            return Some(item);
        }
        queue.ready.insert(number, item);
        None
    }

    /// Takes the result of consuming an item, and gives the next if that is ready.
    fn move_on(&self, result: Result<(), E>) -> Option<T> {
        let mut queue = lock(&self.queue);
        self.has_moved.notify_all();
        if result.is_err() {
            (queue.is_stopped, queue.result) = (true, result);
            return None;
        }
        queue.consumed += 1;
        let next = queue.consumed;
        queue.ready.remove(&next)
    }
}

/// Keeps the other threads from waiting for ever for the result of one that has panicked.
struct StopOnPanic<'a, T, E>(&'a Shared<T, E>);

impl<T, E> Drop for StopOnPanic<'_, T, E> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(&self.0.queue).is_stopped = true;
            self.0.has_moved.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_and_stop_at_the_first_error() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        let mut seen = Vec::new();
        let consume = |_: &mut (), number| {
            seen.push(number);
            if number == 700 { Err(number) } else { Ok(()) }
        };
        assert_eq!(pool.install(|| in_order(1000, 16, || (), |_, number| number, consume)), Err(700));
        assert_eq!(seen, (0..=700).collect::<Vec<_>>());
    }
}
