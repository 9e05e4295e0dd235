//! The `--device` argument: one value for each backend that is compiled in.

use burn::tensor::Device;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum DeviceName {
    Flex,
    #[cfg(feature = "vulkan")]
    Vulkan,
    #[cfg(feature = "wgpu")]
    Wgpu,
    #[cfg(feature = "metal")]
    Metal,
    #[cfg(feature = "cuda")]
    Cuda,
    #[cfg(feature = "rocm")]
    Rocm,
    /// CubeCL's CPU runtime.
    #[cfg(feature = "cpu")]
    Cpu,
}

impl DeviceName {
    pub fn open(self) -> Device {
        match self {
            Self::Flex => Device::flex(),
            #[cfg(feature = "vulkan")]
            Self::Vulkan => Device::vulkan(Default::default()),
            #[cfg(feature = "wgpu")]
            Self::Wgpu => Device::wgpu(Default::default()),
            #[cfg(feature = "metal")]
            Self::Metal => Device::metal(Default::default()),
            #[cfg(feature = "cuda")]
            Self::Cuda => Device::cuda(0),
            #[cfg(feature = "rocm")]
            Self::Rocm => Device::rocm(0),
            #[cfg(feature = "cpu")]
            Self::Cpu => Device::cpu(),
        }
    }
}
