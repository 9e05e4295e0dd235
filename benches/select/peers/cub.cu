// CUB's primitives for cub.py. Build on the machine that runs them:
//   nvcc -O3 -std=c++17 -arch=native -shared -Xcompiler -fPIC cub.cu -o libcub.so

#include <cstdint>

#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cub/version.cuh>

// Mirrors `Job` in cub.py. With a null `temp`, an entry point only sets `temp_bytes`.
struct Job {
  void* temp;
  size_t temp_bytes;
  const void* input;
  const bool* flags;
  const int* row_starts;
  void* values;
  // How many values were kept, or the indices of a ranking.
  int64_t* numbers;
  cudaStream_t stream;
  int items;
  int rows;
  int width;
};

// Dtypes of one width share a kernel, which keeps the build short.
template <typename Run>
static cudaError_t by_width(const Job& job, Run run) {
  switch (job.width) {
    case 2: return run((const uint16_t*)job.input, (uint16_t*)job.values);
    case 4: return run((const uint32_t*)job.input, (uint32_t*)job.values);
    case 8: return run((const uint64_t*)job.input, (uint64_t*)job.values);
    default: return cudaErrorInvalidValue;
  }
}

template <typename T>
static cudaError_t unique(Job& job, const T* input, T* values) {
  return cub::DeviceSelect::Unique(job.temp, job.temp_bytes, input, values, job.numbers,
                                   job.items, job.stream);
}

extern "C" {

int cub_version() { return CUB_VERSION; }

cudaError_t cub_select(Job& job) {
  return by_width(job, [&](auto input, auto values) {
    return cub::DeviceSelect::Flagged(job.temp, job.temp_bytes, input, job.flags, values,
                                      job.numbers, job.items, job.stream);
  });
}

cudaError_t cub_partition(Job& job) {
  return by_width(job, [&](auto input, auto values) {
    return cub::DevicePartition::Flagged(job.temp, job.temp_bytes, input, job.flags, values,
                                         job.numbers, job.items, job.stream);
  });
}

cudaError_t cub_unique_int(Job& job) {
  return by_width(job, [&](auto input, auto values) { return unique(job, input, values); });
}

// Equal floats need not have equal bits.
cudaError_t cub_unique_f32(Job& job) {
  return unique(job, (const float*)job.input, (float*)job.values);
}

cudaError_t cub_argmax(Job& job) {
  return cub::DeviceReduce::ArgMax(job.temp, job.temp_bytes, (const float*)job.input,
                                   (float*)job.values, job.numbers, job.items, job.stream);
}

// Writes each row's index and value as one 8-byte pair.
cudaError_t cub_argmax_rows(Job& job) {
  return cub::DeviceSegmentedReduce::ArgMax(job.temp, job.temp_bytes, (const float*)job.input,
                                            (cub::KeyValuePair<int, float>*)job.numbers, job.rows,
                                            job.row_starts, job.row_starts + 1, job.stream);
}
}
