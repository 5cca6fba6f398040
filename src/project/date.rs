//! The dates of items: those that we write, and those that people and other programs have.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use crate::sys::files;

/// Spellings of a day that can mean only one. `01/02/2024` is not among them.
const DAY_FORMATS: [&str; 6] = [
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%b %d, %Y",
];

/// A date as it was written, and the moment that it stands for if that is clear.
#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    /// What callers are given.
    pub text: String,
    /// What items are sorted by.
    pub moment: Option<Timestamp>,
}

impl Written {
    /// Reads `text`. One with no time zone is in UTC, so that every machine agrees.
    pub fn parse(text: &str) -> Self {
        let moment = moment_of(text.trim());
        Self {
            text: moment.map_or_else(|| text.to_owned(), iso),
            moment,
        }
    }
}

impl From<SystemTime> for Written {
    fn from(time: SystemTime) -> Self {
        let moment = Timestamp::try_from(time).unwrap_or_default();
        Self {
            text: iso(moment),
            moment: Some(moment),
        }
    }
}

/// The time for a change. No two are equal, so that a burst of items keeps its order.
pub fn now() -> String {
    static LAST_MS: AtomicU64 = AtomicU64::new(0);
    LAST_MS.fetch_max(files::now_ms(), Ordering::Relaxed);
    let milliseconds = LAST_MS.fetch_add(1, Ordering::Relaxed);
    iso(Timestamp::from_millisecond(milliseconds as i64).unwrap_or_default())
}

/// As JavaScript's `toISOString` writes it.
fn iso(moment: Timestamp) -> String {
    format!("{moment:.3}")
}

fn moment_of(text: &str) -> Option<Timestamp> {
    if let Ok(moment) = text.parse() {
        return Some(moment);
    }
    let day = || {
        DAY_FORMATS
            .iter()
            .find_map(|format| Date::strptime(format, text).ok())
    };
    let local = text.parse::<DateTime>().ok();
    if let Some(local) = local.or_else(|| day().filter(|day| day.year() > 1000).map(DateTime::from))
    {
        return TimeZone::UTC.to_timestamp(local).ok();
    }
    match (text.parse(), text.len()) {
        (Ok(seconds), 10) => Timestamp::from_second(seconds).ok(),
        (Ok(milliseconds), 13) => Timestamp::from_millisecond(milliseconds).ok(),
        _ => jiff::fmt::rfc2822::parse(text)
            .ok()
            .map(|zoned| zoned.timestamp()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clear_spellings_agree_and_an_ambiguous_one_is_left_alone() {
        let spellings = [
            "2024-03-04T00:00:00.000Z",
            "2024-03-04T02:00:00+02:00",
            "2024-03-04 00:00",
            "2024-03-04",
            "2024/3/4",
            "4 March 2024",
            "Mar 4, 2024",
            "Mon, 04 Mar 2024 00:00:00 GMT",
            "1709510400",
            "1709510400000",
        ];
        for text in spellings {
            assert_eq!(Written::parse(text).text, spellings[0], "{text}");
        }
        for text in ["03/04/2024", "03/04/24"] {
            assert_eq!(Written::parse(text).moment, None);
        }
    }
}
