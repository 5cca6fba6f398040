//! Sharing one long job among the cores, with threads that last no longer than it does.

const MIN_SHARE: usize = 200;
const MAX_THREADS: usize = 8;

/// Cuts `items` into a share for each core, and gives what `work` makes of each, in order.
pub fn map_shares<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    if items.len() < 2 * MIN_SHARE {
        return vec![work(items)];
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let share = items.len().div_ceil(cores.min(MAX_THREADS)).max(MIN_SHARE);
    std::thread::scope(|scope| {
        let threads: Vec<_> = items
            .chunks(share)
            .map(|items| scope.spawn(|| work(items)))
            .collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
