use burn::tensor::kind::Basic;
use burn::tensor::{DType, Device, Tensor, TensorData, bf16, f16};

/// A row-major host tensor that holds each value's exact bits.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub bits: Vec<u64>,
}

/// What some bits mean.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Number {
    Float(f64),
    Int(i128),
}

impl Array {
    pub fn of<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> Self {
        let data = tensor.into_data();
        Self::from_bytes(data.dtype(), data.shape(), data.bytes())
    }

    pub fn from_bytes(dtype: DType, shape: &[usize], bytes: &[u8]) -> Self {
        let word = |bytes: &[u8]| {
            bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte))
        };
        Self {
            dtype,
            shape: shape.to_vec(),
            bits: bytes.chunks(dtype.size()).map(word).collect(),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let bytes = |bits: &u64| bits.to_le_bytes().into_iter().take(self.dtype.size());
        self.bits.iter().flat_map(bytes).collect()
    }

    pub fn tensor<const D: usize, K: Basic>(&self, device: &Device) -> Tensor<D, K> {
        // Allocated as words, so that the buffer is aligned for any dtype.
        let data = match self.dtype.size() {
            1 => TensorData::new(self.cut(|bits| bits as u8), [self.bits.len()]),
            2 => TensorData::new(self.cut(|bits| bits as u16), [self.bits.len()]),
            4 => TensorData::new(self.cut(|bits| bits as u32), [self.bits.len()]),
            _ => TensorData::new(self.bits.clone(), [self.bits.len()]),
        };
        let data = TensorData::from_bytes(data.into_parts().0, self.shape.clone(), self.dtype);
        Tensor::from_data(data, (device, self.dtype))
    }

    fn cut<T>(&self, narrow: fn(u64) -> T) -> Vec<T> {
        self.bits.iter().copied().map(narrow).collect()
    }

    pub fn number(&self, at: usize) -> Number {
        let (bits, spare) = (self.bits[at], 64 - 8 * self.dtype.size());
        match self.dtype {
            DType::F64 => Number::Float(f64::from_bits(bits)),
            DType::F32 => Number::Float(f32::from_bits(bits as u32).into()),
            DType::F16 => Number::Float(f16::from_bits(bits as u16).into()),
            DType::BF16 => Number::Float(bf16::from_bits(bits as u16).into()),
            dtype if dtype.is_uint() => Number::Int(bits.into()),
            _ => Number::Int((((bits << spare) as i64) >> spare).into()),
        }
    }

    /// The sizes before, along and after `dim`.
    pub fn split(&self, dim: usize) -> (usize, usize, usize) {
        let product = |sizes: &[usize]| sizes.iter().product();
        (
            product(&self.shape[..dim]),
            self.shape[dim],
            product(&self.shape[dim + 1..]),
        )
    }

    /// Panics at the first difference in shape or bits.
    #[track_caller]
    pub fn assert_same(&self, expected: &Self, context: &str) {
        assert_eq!(self.shape, expected.shape, "shape: {context}");
        assert_eq!(self.bits.len(), expected.bits.len(), "length: {context}");
        for (at, (got, expected)) in self.bits.iter().zip(&expected.bits).enumerate() {
            assert!(
                got == expected,
                "at {at}, got {got:#x} and expected {expected:#x}: {context}"
            );
        }
    }
}
