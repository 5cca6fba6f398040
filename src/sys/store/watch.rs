//! Spares a large folder its scans, where the system is known to report every change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

/// More changes than this are quicker to find by a scan.
const MAX_PATHS: usize = 4096;

/// Collects the paths that change under a folder, until it is dropped.
pub struct Watch {
    folder: PathBuf,
    identity: u64,
    /// `None` once a change may have been missed.
    changed: Arc<Mutex<Option<HashSet<PathBuf>>>>,
    _watcher: RecommendedWatcher,
}

impl Watch {
    /// Starts watching, unless that fails or cannot be relied on here.
    pub fn start(folder: &Path, mode: RecursiveMode) -> Option<Self> {
        let identity = identity_if_reliable(folder)?;
        let changed = Arc::new(Mutex::new(Some(HashSet::new())));
        let shared = changed.clone();
        let record = move |event: notify::Result<Event>| {
            let mut changed = shared.lock();
            match (event, &mut *changed) {
                (Ok(event), Some(paths)) if !event.need_rescan() && paths.len() < MAX_PATHS => {
                    paths.extend(event.paths);
                }
                _ => *changed = None,
            }
        };
        let config = Config::default()
            .with_event_kinds(EventKindMask::CORE)
            .with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(record, config).ok()?;
        let real_folder = folder.canonicalize().ok()?;
        watcher.watch(&real_folder, mode).ok()?;
        Some(Self {
            folder: real_folder,
            identity,
            changed,
            _watcher: watcher,
        })
    }

    /// The changes under `folder` since the last call, relative to it. After `None`, this watch
    /// is of no more use.
    pub fn take(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        // Moving a folder above puts another in this one's place, with no event.
        if identity_if_reliable(folder) != Some(self.identity) {
            return None;
        }
        let paths = std::mem::take(self.changed.lock().as_mut()?);
        let relative = |path: &PathBuf| Some(path.strip_prefix(&self.folder).ok()?.to_owned());
        paths.iter().map(relative).collect()
    }
}

/// inotify is silent about other machines' writes: NFS, SMB, 9p under WSL, FUSE and shared folders
/// of virtual machines. So only the local file systems of statfs(2) count.
#[cfg(target_os = "linux")]
fn identity_if_reliable(folder: &Path) -> Option<u64> {
    const EXT4: u32 = 0xEF53;
    const BTRFS: u32 = 0x9123_683E;
    const XFS: u32 = 0x5846_5342;
    const F2FS: u32 = 0xF2F5_2010;
    const ZFS: u32 = 0x2FC1_2FC1;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794C_7630;

    let file_system = rustix::fs::statfs(folder).ok()?.f_type as u32;
    let is_local = [EXT4, BTRFS, XFS, F2FS, ZFS, TMPFS, OVERLAY].contains(&file_system);
    let inode = std::os::unix::fs::MetadataExt::ino(&folder.metadata().ok()?);
    is_local.then_some(inode)
}

#[cfg(not(target_os = "linux"))]
fn identity_if_reliable(_folder: &Path) -> Option<u64> {
    None
}
