//! Following one small file, however it is written and whether or not the system reports that.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use super::store::{Snapshot, off_thread};

/// Writes from another machine, or from Windows under WSL, raise no event.
const POLL_INTERVAL: Duration = Duration::from_millis(400);
const MAX_BYTES: u64 = 1 << 20;

/// Calls `on_change` at once, and then whenever the text of `path` changes. It never returns.
pub async fn follow(path: PathBuf, on_change: impl Fn()) {
    let woken = Arc::new(Notify::new());
    let mut watcher = None;
    let mut known = None;
    loop {
        let (path, wake) = (path.clone(), woken.clone());
        // Two texts of one length, written within a tick of the disk's clock, have the same stamp.
        let look = move || {
            let watcher = watcher.or_else(|| watch_folder_of(&path, wake));
            let text = Snapshot::read(&path, MAX_BYTES)
                .ok()
                .flatten()
                .map(|file| file.text);
            (watcher.filter(|_| path.with_file_name("").exists()), text)
        };
        let text;
        (watcher, text) = off_thread(look).await;
        if known.as_ref() != Some(&text) {
            known = Some(text);
            on_change();
        }
        tokio::time::timeout(POLL_INTERVAL, woken.notified())
            .await
            .ok();
    }
}

/// A watch on the file itself would go deaf once another is renamed over it.
fn watch_folder_of(path: &Path, woken: Arc<Notify>) -> Option<RecommendedWatcher> {
    let folder = path.parent().filter(|folder| folder.exists())?;
    let config = Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(move |_| woken.notify_one(), config).ok()?;
    watcher.watch(folder, RecursiveMode::NonRecursive).ok()?;
    Some(watcher)
}
