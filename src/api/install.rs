/// Why [`install`] failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InstallError {
    /// Burn accepts no new optimization once a fused device has been used.
    #[error("Burn's fusion has already started; call burn_select::install() at the top of main")]
    FusionStarted,
}

/// Routes Burn's own `topk`, `topk_with_indices`, `argtopk`, `argmax`, `argmin`,
/// `max_dim_with_indices` and `min_dim_with_indices` to this crate's kernels, on every CubeCL device
/// with fusion. From then on the elementwise ops that feed a selection, Burn's or ours, are evaluated
/// inside its reads. Call it before the first tensor is made; repeating it is harmless.
///
/// It needs this crate's `fusion` feature and a CubeCL runtime feature, and does nothing without
/// them. Burn has no hook on Flex, nor for float `topk_with_indices` on an autodiff device: call
/// [`top_k`](crate::TensorTopK::top_k) there.
///
/// ```
/// assert_eq!(burn_select::install(), Ok(()));
/// assert_eq!(burn_select::install(), Ok(())); // Repeating it is harmless.
/// ```
pub fn install() -> Result<(), InstallError> {
    #[cfg(all(feature = "cube", feature = "fusion"))]
    if !crate::backend::fusion::register() {
        return Err(InstallError::FusionStarted);
    }
    Ok(())
}
