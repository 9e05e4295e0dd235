//! Runs of equal neighbours: a compaction whose mask is where the key changes.

use fearless_simd::{Level, dispatch};

use super::Numbering;
use crate::cpu::compact;
use crate::cpu::primitive::flat::Flat;
use crate::cpu::primitive::keys::Keys;
use crate::cpu::primitive::lane::Lane;
use crate::cpu::primitive::scan::{Flags, Kept, scan};
use crate::cpu::primitive::{memory, threads};
use crate::spec::{Grouping, ScanLayout, Slabs};

/// A block is compared in vectors, and the first that differs ends the comparison.
const COMPARED_AT_ONCE: usize = 64;

/// Fewer neighbouring values than this would not fill the vectors.
const NARROW: usize = 16;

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

/// For each slice, whether it differs from the one before.
fn changed_slices<T: Lane>(values: &[T], map: Keys<T>, slabs: Slabs) -> Vec<i8> {
    let Slabs { len, inner, .. } = slabs;
    let mut changed: Vec<i8> = memory::zeroed(len);
    changed[0] = 1;
    let threads = threads::threads_for(size_of_val(values));
    let share = len.div_ceil(threads::tasks_for(threads));
    let parts = changed[1..].chunks_mut(share).enumerate();
    threads::run(threads, parts, |(part, changed)| {
        let mut flags = Vec::new();
        dispatch!(Level::new(), _ => for slab in values.chunks_exact((len * inner).max(1)) {
            let slab = &slab[part * share * inner..][..(changed.len() + 1) * inner];
            if inner < NARROW {
                // A vector then spans several slices.
                let pairs = slab.iter().zip(&slab[inner..]);
                flags.resize(slab.len() - inner, 0);
                for (flag, (&a, &b)) in flags.iter_mut().zip(pairs) {
                    *flag = i8::from(map.of(a) != map.of(b));
                }
                match inner {
                    1 => changed.iter_mut().zip(&flags).for_each(|(changed, flag)| *changed |= flag),
                    _ => (0..inner).for_each(|column| {
                        let slices = changed.iter_mut().zip(flags.chunks_exact(inner));
                        slices.for_each(|(changed, flags)| *changed |= flags[column]);
                    }),
                }
                continue;
            }
            let slices = slab.chunks_exact(inner);
            let neighbours = slices.clone().zip(slices.skip(1));
            for (changed, (before, slice)) in changed.iter_mut().zip(neighbours) {
                if *changed == 0 {
                    *changed = differ(before, slice, map).into();
                }
            }
        });
    });
    changed
}

#[inline(always)]
fn differ<T: Lane>(first: &[T], second: &[T], map: Keys<T>) -> bool {
    let mut blocks = first
        .chunks(COMPARED_AT_ONCE)
        .zip(second.chunks(COMPARED_AT_ONCE));
    blocks.any(
        #[inline(always)]
        |(first, second)| {
            let pairs = first.iter().zip(second);
            pairs.fold(false, |differ, (&a, &b)| differ | (map.of(a) != map.of(b)))
        },
    )
}

pub(super) fn group<T: Lane>(
    values: &[T],
    map: Keys<T>,
    slabs: Slabs,
    grouping: Grouping,
) -> Numbering<T> {
    let layout = ScanLayout::new(slabs.len).expect("checked by the grouping");
    let (words, count) = match slabs.outer * slabs.inner {
        1 => scan(&Changes { values, map }, layout),
        _ => scan(&Flat::of_slice(&changed_slices(values, map, slabs)), layout),
    };
    let scan = Kept::new(&words, slabs.len);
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
        groups.counts[count - 1] = slabs.len as u32 - groups.firsts[count - 1];
    }
    if grouping.inverse {
        groups.inverse = compact::running_ranks(scan);
    }
    groups
}
