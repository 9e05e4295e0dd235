//! Runs of equal neighbours: a compaction whose mask is where the key changes.

use super::Numbering;
use crate::cpu::compact;
use crate::cpu::primitive::flat::Flat;
use crate::cpu::primitive::keys::Keys;
use crate::cpu::primitive::lane::Lane;
use crate::cpu::primitive::memory;
use crate::cpu::primitive::scan::{Flags, Kept, scan};
use crate::spec::{Grouping, ScanLayout};

struct Changes<'a, T> {
    values: &'a [T],
    map: Keys<T>,
}

impl<T: Lane> Flags<T> for Changes<'_, T> {
    fn len(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    fn flags<'a>(&'a self, start: usize, len: usize, buffer: &'a mut Vec<T>) -> &'a [T] {
        buffer.resize(len, T::default());
        buffer[0] = T::MAX;
        let first = start.max(1);
        let pairs = self.values[first - 1..].iter().zip(&self.values[first..]);
        let flags = buffer[first - start..].iter_mut().zip(pairs);
        match self.map.plain_flip() {
            Some(_) => flags.for_each(|(flag, (&before, &bits))| *flag = before ^ bits),
            None => flags.for_each(|(flag, (&before, &bits))| {
                *flag = self.map.of(before) ^ self.map.of(bits)
            }),
        }
        buffer
    }
}

pub(super) fn group<T: Lane>(values: &[T], map: Keys<T>, grouping: Grouping) -> Numbering<T> {
    let layout = ScanLayout::new(values.len()).expect("checked by the grouping");
    let (words, count) = scan(&Changes { values, map }, layout);
    let scan = Kept::new(&words, values.len());
    let mut groups = Numbering {
        count,
        ..Numbering::default()
    };
    if !grouping.firsts {
        groups.values = compact::values(&Flat::of_slice(values), scan, count, false);
    }
    if grouping.firsts || grouping.counts {
        groups.firsts = bytemuck::cast_vec(compact::positions::<i32>(scan, count));
    }
    if grouping.counts {
        groups.counts = memory::zeroed(count);
        for (length, pair) in groups.counts.iter_mut().zip(groups.firsts.windows(2)) {
            *length = pair[1] - pair[0];
        }
        groups.counts[count - 1] = values.len() as u32 - groups.firsts[count - 1];
    }
    if grouping.inverse {
        groups.inverse = compact::running_ranks(scan);
    }
    groups
}
