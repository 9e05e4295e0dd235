//! A Hugging Face checkpoint: its files, and its tensors by name.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::module::Param;
use burn::nn::{LayerNorm, LayerNormConfig, Linear};
use burn::prelude::*;
use hf_hub::HFClientSync;
use hf_hub::progress::ProgressEvent::{self, Download};
use hf_hub::progress::{DownloadEvent, ProgressHandler};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use safetensors::{Dtype, SafeTensors};

/// The file `name` of `model`, which is a folder or a repository on the hub.
pub fn file(model: &str, name: &str) -> Result<PathBuf> {
    if Path::new(model).is_dir() {
        return Ok(Path::new(model).join(name));
    }
    let (owner, repository) = hf_hub::split_id(model);
    let repository = HFClientSync::new()?.model(owner, repository);
    let style = ProgressStyle::with_template("{msg}: {bytes} of {total_bytes}")?;
    let bar = ProgressBar::no_length().with_style(style);
    let bar = bar
        .with_message(name.to_owned())
        .with_finish(ProgressFinish::AndClear);
    (repository
        .download_file()
        .filename(name)
        .progress(Bar(bar))
        .send())
    .with_context(|| format!("{model} is not a folder, and the hub did not give its {name}"))
}

struct Bar(ProgressBar);

impl ProgressHandler for Bar {
    fn on_progress(&self, event: &ProgressEvent) {
        match event {
            Download(DownloadEvent::Start { total_bytes, .. }) => self.0.set_length(*total_bytes),
            Download(DownloadEvent::Progress { files }) => {
                (files.iter()).for_each(|file| self.0.set_position(file.bytes_completed))
            }
            Download(DownloadEvent::AggregateProgress {
                bytes_completed, ..
            }) => self.0.set_position(*bytes_completed),
            _ => {}
        }
    }
}

pub struct Weights<'a> {
    tensors: SafeTensors<'a>,
    pub device: &'a Device,
}

impl<'a> Weights<'a> {
    pub fn new(bytes: &'a [u8], device: &'a Device) -> Result<Self> {
        let tensors = SafeTensors::deserialize(bytes)?;
        Ok(Self { tensors, device })
    }

    /// Some `rows` of the tensor `name`, or all that it has of them.
    pub fn rows<const D: usize>(&self, name: &str, rows: Range<usize>) -> Result<Tensor<D>> {
        // Checkpoints saved with the language-model head put everything else under a prefix.
        let view = (self.tensors.tensor(&format!("transformer.{name}")))
            .or_else(|_| self.tensors.tensor(name))?;
        let mut shape = view.shape().to_vec();
        ensure!(
            view.dtype() == Dtype::F32 && shape.len() == D,
            "{name} is not a rank-{D} f32 tensor"
        );
        let (row_bytes, end) = (view.data().len() / shape[0], rows.end.min(shape[0]));
        let bytes = view.data().get(rows.start * row_bytes..end * row_bytes);
        let values: Vec<f32> = bytemuck::pod_collect_to_vec(bytes.context("too few rows")?);
        shape[0] = end - rows.start;
        Ok(Tensor::from_data(
            TensorData::new(values, shape),
            self.device,
        ))
    }

    pub fn param<const D: usize>(&self, name: &str) -> Result<Param<Tensor<D>>> {
        Ok(Param::from_tensor(self.rows(name, 0..usize::MAX)?))
    }

    pub fn linear(&self, name: &str) -> Result<Linear> {
        Ok(Linear {
            weight: self.param(&format!("{name}.weight"))?,
            bias: Some(self.param(&format!("{name}.bias"))?),
        })
    }

    pub fn layer_norm(&self, name: &str, config: &LayerNormConfig) -> Result<LayerNorm> {
        let mut norm = config.init(self.device);
        norm.gamma = self.param(&format!("{name}.weight"))?;
        norm.beta = Some(self.param(&format!("{name}.bias"))?);
        Ok(norm)
    }
}
