//! Unique: `filter` out most repeats, sort the survivors, then `number` their runs.
//!
//! The filter is a table in which each slot keeps the earliest item that hashes to it. A later item
//! that equals its slot's owner is a repeat; all others survive. So the first occurrence of every
//! item survives, a collision costs only a longer sort, and the time follows the number of distinct
//! items rather than their range.

pub mod filter;
pub mod in_cube;
pub mod items;
pub mod merge;
pub mod number;
