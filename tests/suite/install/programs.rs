//! Seeded random programs of interleaved chains: where plain Burn is right, so is `install()`.
//!
//! Flex, which fuses nothing, says what is right. The programs are rich in what trips Burn's own
//! fused kernels, so plain Burn gets some wrong. `BURN_SELECT_PROGRAMS` sets how many there are.

use burn::prelude::*;
use burn_select::prelude::*;
use fastrand::Rng;

use super::counting;
use crate::devices::{self, role, try_rerun_as};
use crate::support::array::Array;
use crate::support::inputs::pick;

type Dims = [usize; 2];

/// Values are known by their number: the inputs first, then each step's result.
#[derive(Debug)]
struct Program {
    /// Each input's dims, and whether it is the transpose of what was uploaded.
    inputs: Vec<(Dims, bool)>,
    steps: Vec<(Op, Operand)>,
    /// Whether making the inputs is over before the first step is queued.
    synced: bool,
}

#[derive(Clone, Copy, Debug)]
enum Operand {
    Kept(usize),
    /// Its buffer may then be reused in place.
    Consumed(usize),
}

#[derive(Clone, Copy, Debug)]
enum Op {
    Double,
    Increment,
    Abs,
    Add(Operand),
    Transpose,
    Flip,
    Sum(usize),
    /// Of the first slice along the dim, for every place.
    Gather(usize),
    Select(Selecting, usize),
}

#[derive(Clone, Copy, Debug)]
enum Selecting {
    BurnsArgMin,
    BurnsArgMax,
    BurnsTopK,
    BurnsMaxWithIndices,
    ArgMin,
    Median,
    Positions,
}

const SELECTING: [Selecting; 7] = [
    Selecting::BurnsArgMin,
    Selecting::BurnsArgMax,
    Selecting::BurnsTopK,
    Selecting::BurnsMaxWithIndices,
    Selecting::ArgMin,
    Selecting::Median,
    Selecting::Positions,
];

const DIMS: [Dims; 8] = [
    [1, 4],
    [1, 8],
    [4, 1],
    [4, 8],
    [1, 1],
    [8, 1],
    [4, 4],
    [1, 8],
];

impl Program {
    fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        // A few shapes to a program, so that unrelated chains often could share a kernel.
        let shapes = [(); 3].map(|()| pick(rng, &DIMS));
        let inputs: Vec<_> = (0..rng.usize(3..8))
            .map(|_| (pick(rng, &shapes), rng.usize(..3) == 0))
            .collect();
        let mut live: Vec<(usize, Dims)> = inputs.iter().map(|it| it.0).enumerate().collect();
        let take = |rng: &mut Rng, live: &mut Vec<(usize, Dims)>, at: usize| match rng.usize(..4) {
            0 => (Operand::Kept(live[at].0), live[at].1),
            _ => (Operand::Consumed(live[at].0), live.remove(at).1),
        };

        let (mut steps, len) = (Vec::new(), rng.usize(3..11));
        let selecting = rng.usize(..len);
        for step in 0..len {
            let at = rng.usize(..live.len()).max(rng.usize(..live.len()));
            let (operand, mut dims) = take(rng, &mut live, at);
            let dim = rng.usize(..2);
            let broadcasts =
                |other: Dims| (0..2).all(|d| dims[d] == other[d] || dims[d].min(other[d]) == 1);
            let partner = rng.choice(Vec::from_iter(
                (0..live.len()).filter(|&at| broadcasts(live[at].1)),
            ));
            let op = match (rng.usize(..14), partner) {
                (kind, _) if kind < 2 || step == selecting => {
                    let selecting = pick(rng, &SELECTING);
                    match selecting {
                        Selecting::Positions => dims = [1, 4],
                        _ => dims[dim] = 1,
                    }
                    Op::Select(selecting, dim)
                }
                (2..=4, Some(at)) => {
                    let (other, other_dims) = take(rng, &mut live, at);
                    dims = [0, 1].map(|d| dims[d].max(other_dims[d]));
                    Op::Add(other)
                }
                (5, _) => {
                    dims.reverse();
                    Op::Transpose
                }
                (6, _) => Op::Flip,
                (7, _) => {
                    dims[dim] = 1;
                    Op::Sum(dim)
                }
                (8 | 9, _) => Op::Gather(dim),
                _ => pick(rng, &[Op::Double, Op::Increment, Op::Abs]),
            };
            live.push((inputs.len() + step, dims));
            steps.push((op, operand));
        }
        Self {
            inputs,
            steps,
            synced: rng.bool(),
        }
    }

    /// Every tensor that is left at the end.
    fn run(&self, device: &Device) -> Vec<Array> {
        let zeros: Vec<_> = DIMS
            .iter()
            .flat_map(|&[rows, len]| [[rows, len], [len, rows], [8, 8]])
            .map(|dims| TensorData::new(vec![0; dims[0] * dims[1]], dims))
            .map(|data| Tensor::<2, Int>::from_data(data, device))
            .collect();
        let input = |(number, &([rows, len], transposed)): (usize, &(Dims, bool))| {
            let first = 7 * number as i32 - 12;
            Some(match transposed {
                true => counting(first, [len, rows], device).transpose(),
                false => counting(first, [rows, len], device),
            })
        };
        let mut values: Vec<_> = self.inputs.iter().enumerate().map(input).collect();
        if self.synced {
            device.sync().unwrap();
        }

        let mut indices = Vec::new();
        for &(op, operand) in &self.steps {
            let x = operand.of(&mut values);
            let result = match op {
                Op::Double => x * 2.0,
                Op::Increment => x + 1.0,
                Op::Abs => x.abs(),
                Op::Add(other) => x + other.of(&mut values),
                Op::Transpose => x.transpose(),
                Op::Flip => x.flip([1]),
                Op::Sum(dim) => x.sum_dim(dim),
                Op::Gather(dim) => {
                    let zeros = zeros.iter().find(|it| it.dims() == x.dims()).unwrap();
                    x.gather(dim, zeros.clone())
                }
                Op::Select(selecting, dim) => selecting.of(x, dim, &mut indices),
            };
            values.push(Some(result));
        }
        let floats = values.into_iter().flatten().map(Array::of);
        floats.chain(indices.into_iter().map(Array::of)).collect()
    }
}

impl Operand {
    fn of(self, values: &mut [Option<Tensor<2>>]) -> Tensor<2> {
        match self {
            Self::Kept(number) => values[number].clone().unwrap(),
            Self::Consumed(number) => values[number].take().unwrap(),
        }
    }
}

impl Selecting {
    /// Indices that come beside values go to `indices`.
    fn of(self, x: Tensor<2>, dim: usize, indices: &mut Vec<Tensor<2, Int>>) -> Tensor<2> {
        let (values, positions) = match self {
            Self::BurnsArgMin => return x.argmin(dim).float(),
            Self::BurnsArgMax => return x.argmax(dim).float(),
            Self::BurnsTopK => return x.topk(1, dim),
            Self::ArgMin => return x.arg_min(dim).float(),
            Self::Positions => {
                let positions = x.greater_elem(3.0).true_indices_padded(4).values;
                return positions.float().unsqueeze();
            }
            Self::BurnsMaxWithIndices => x.max_dim_with_indices(dim),
            Self::Median => x.lower_median(dim),
        };
        indices.push(positions);
        values
    }
}

/// One turns on the strides of an unfused result, and one on Burn's kernel for a search's leftovers.
const HARD_SEEDS: [u64; 2] = [1855, 1036];

/// The `seeds` whose programs go wrong, or end their process, in this `role`.
fn wrong_as(role: &str, seeds: &[u64]) -> Vec<u64> {
    let (mut wrong, mut next) = (Vec::new(), 0);
    while next < seeds.len() {
        let run = try_rerun_as(&format!("{role} {next}"));
        let (Ok(printed) | Err(printed)) = &run;
        for (_, right) in printed
            .lines()
            .filter_map(|line| line.split_once("right: "))
        {
            wrong.extend((right == "false").then(|| seeds[next]));
            next += 1;
        }
        if run.is_err() {
            wrong.push(seeds[next]);
            next += 1;
        }
    }
    wrong
}

#[test]
fn no_right_program_becomes_wrong() {
    let count = std::env::var("BURN_SELECT_PROGRAMS").map_or(60, |it| it.parse().unwrap());
    let seeds = Vec::from_iter(HARD_SEEDS.into_iter().chain(0..count));
    let Some(role) = role() else {
        let [plain, mut installed] = ["plain", "installed"].map(|role| wrong_as(role, &seeds));
        println!("Of {count}, plain Burn gets {plain:?} wrong, and install() {installed:?}");
        assert!(plain.len() as u64 <= count / 10, "too few can be judged");
        installed.retain(|seed| !plain.contains(seed));
        let programs = installed.iter().map(|&seed| Program::random(seed));
        let programs: Vec<_> = programs.map(|program| format!("{program:?}")).collect();
        return assert!(installed.is_empty(), "{installed:?}: {programs:#?}");
    };
    let (role, first) = role.split_once(' ').unwrap();
    if role == "installed" {
        burn_select::install().unwrap();
    }
    for program in seeds
        .into_iter()
        .skip(first.parse().unwrap())
        .map(Program::random)
    {
        let right = program.run(&devices::cube()) == program.run(&Device::flex());
        println!("right: {right}");
    }
}
