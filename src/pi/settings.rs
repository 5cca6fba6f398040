//! Where in Pi's settings each part finds its own.

use crate::sys::settings::Section;

const PARTS: [&str; 3] = ["broker", "plan", "team"];

/// The section `bosun.<name>`. A key beside it that names no part is reported.
pub fn part<'file>(root: &Section<'file>, name: &str) -> Option<Section<'file>> {
    let bosun = root.section("bosun")?;
    bosun.report_unknown_keys(&PARTS);
    bosun.section(name)
}
