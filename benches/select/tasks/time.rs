//! Our time beside the peers'.

use anyhow::Result;

use crate::answers::Answers;
use crate::calls::{self, Call, Spelling};
use crate::case::{Case, Work};
use crate::clock::{COLD_BYTES, Clock};
use crate::peers::Peers;
use crate::record::{OURS, Outcome, Timing};
use crate::support::oracle::Query;

/// Burn's GPU kernel is unrolled by k, and past this takes minutes to compile.
const BURN_GPU_MAX_K: usize = 64;

/// Where Burn has no GPU kernel it works on the host, which past this takes seconds a call.
const BURN_HOST_MAX_VALUES: usize = 4_000_000;

const MAX_COPIES: usize = 16;

/// What to make of Burn's spelling.
#[derive(Clone, Copy, PartialEq)]
pub enum Burn {
    Peer,
    /// It runs on our kernels, where `install()` reaches it.
    Installed,
    LeftOut,
}

pub fn run(case: &Case, clock: &Clock, burn: Burn, peers: Option<&mut Peers>) -> Result<Outcome> {
    let (input, device) = (&case.input(), &clock.device);
    let answers = Answers::of(case, input);
    let mut timing = Timing {
        necessary_bytes: answers.necessary_bytes(input),
        times: Default::default(),
    };
    let (copies, patience) = match clock.on_gpu() {
        true => (
            COLD_BYTES.div_ceil(timing.necessary_bytes).min(MAX_COPIES),
            1.0,
        ),
        false => (1, case.patience()),
    };
    let mut enter = |name: &str, checked: bool, prepare: &dyn Fn() -> Option<Box<dyn Call>>| {
        let Some(copies) = (0..copies).map(|_| prepare()).collect::<Option<Vec<_>>>() else {
            return;
        };
        if checked {
            answers.check(copies[0].read());
        }
        timing
            .times
            .insert(name.to_owned(), clock.time(&copies, patience));
    };

    enter(OURS, true, &|| {
        calls::prepare(case, input, device, Spelling::Ours)
    });
    #[cfg(feature = "cube")]
    enter("Ours, cube", true, &|| {
        let tuning = burn_select::cube::Tuning::new(&calls::cube::client(device)?);
        calls::cube::Uploaded::new(case, input, device)?.call(tuning)
    });
    let burn_call = || calls::prepare(case, input, device, Spelling::Burn);
    let kernel_k = match case.work {
        Work::Rank(Query::Largest(k) | Query::Smallest(k)) | Work::Unsorted(k) => Some(k),
        Work::Rank(Query::ArgMax { .. } | Query::ArgMin { .. }) => Some(1),
        _ => None,
    };
    let too_slow = kernel_k.map_or(case.values() > BURN_HOST_MAX_VALUES, |k| k > BURN_GPU_MAX_K);
    match burn {
        Burn::Installed if kernel_k.is_some() => {
            let same_answer = !matches!(case.work, Work::Rank(Query::Smallest(_)));
            enter("Ours, installed", same_answer, &burn_call);
        }
        Burn::Peer if !(clock.on_gpu() && too_slow) => enter("Burn", false, &burn_call),
        _ => {}
    }
    if let (None, Some(on_host)) = (kernel_k, timing.times.get_mut("Burn")) {
        on_host.device = None;
    }
    if let Some(peers) = peers {
        timing
            .times
            .extend(peers.time(case, input, clock.budget * patience)?);
    }
    Ok(Outcome::Timed(timing))
}
