//! Instants as the state files write them: UTC, to the millisecond.

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};
use std::{fmt, ops::Add, time::Duration};

/// A time further ahead than this comes from a wrong clock, not from ordinary skew.
const TOLERATED_SKEW: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "Timestamp")]
pub struct Time(i64);

impl Time {
    pub fn now() -> Self {
        Timestamp::now().into()
    }

    pub fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    /// Zero if `earlier` is not earlier.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    /// In either direction, so that a clock that was set back does not keep things young.
    pub fn distance(self, other: Self) -> Duration {
        Duration::from_millis(self.0.abs_diff(other.0))
    }

    pub fn is_future_dated(self, now: Self) -> bool {
        self.since(now) > TOLERATED_SKEW
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp.as_millisecond())
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:.3}", Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::MAX))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Rounded for people: seconds below 90, then minutes, then hours.
pub fn rounded(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ ..89.5 => format!("{seconds:.0}s"),
        seconds @ ..3570.0 => format!("{}min", (seconds / 60.0).round().max(1.0)),
        seconds => format!("{}h", (seconds / 3600.0).round()),
    }
}
