//! Running work that waits on the disk, away from the runtime's one thread.

use std::sync::Arc;

use tokio::sync::Mutex;

/// State that is used by one job at a time, in the order in which the jobs were started.
pub struct Queue<T>(Arc<Mutex<T>>);

/// Runs `job` on a thread that may block.
pub async fn off_thread<R: Send + 'static>(job: impl FnOnce() -> R + Send + 'static) -> R {
    let outcome = tokio::task::spawn_blocking(job).await;
    outcome.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

impl<T: Send + 'static> Queue<T> {
    /// A queue with no jobs.
    pub fn new(state: T) -> Self {
        Self(Arc::new(Mutex::new(state)))
    }

    /// Waits for the earlier jobs, and then runs `job` [`off_thread`].
    pub async fn run<R: Send + 'static>(
        &self,
        job: impl FnOnce(&mut T) -> R + Send + 'static,
    ) -> R {
        let mut state = self.0.clone().lock_owned().await;
        off_thread(move || job(&mut state)).await
    }
}

impl<T> Clone for Queue<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
