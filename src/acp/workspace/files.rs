//! Reading and writing a text file for an agent.

use std::fs;
use std::path::Path;

use crate::error::{ErrorKind, IoContext, Result, invalid};

const MAX_FILE_BYTES: u64 = 32 << 20;

/// At most `limit` lines from `first_line`, which counts from 1, exactly as the file has them.
/// `None` if there is no such file.
pub fn read(
    path: &Path,
    first_line: Option<usize>,
    limit: Option<usize>,
) -> Result<Option<String>> {
    let Some(length) = length_of(path)? else {
        return Ok(None);
    };
    if length > MAX_FILE_BYTES {
        let cause = format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return Err(ErrorKind::Limit.because(cause).reading(path));
    }
    // Text that was decoded loosely would be written back damaged.
    let text = fs::read_to_string(path).while_trying_to("read", path)?;
    let lines = text.split_inclusive('\n');
    Ok(Some(
        lines
            .skip(first_line.unwrap_or(1).saturating_sub(1))
            .take(limit.unwrap_or(usize::MAX))
            .collect(),
    ))
}

/// Writes in place, as Pi's own `write` does, so that links and permissions stay.
pub fn write(path: &Path, content: &str) -> Result<()> {
    if let (None, Some(folder)) = (length_of(path)?, path.parent()) {
        fs::create_dir_all(folder).while_trying_to("create", folder)?;
    }
    fs::write(path, content).while_trying_to("write", path)
}

/// `None` if nothing is there. A pipe or a device is refused, since it could block for good.
fn length_of(path: &Path) -> Result<Option<u64>> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => Ok(Some(metadata.len())),
        Ok(_) => Err(invalid(format!("{} is not a file.", path.display()))),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).while_trying_to("open", path),
    }
}
