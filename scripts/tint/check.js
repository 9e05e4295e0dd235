// Makes a pipeline of each WGSL file in a folder as Chromium would: through Tint, and within
// WebGPU's default limits. It needs no GPU.
import { glob, readFile } from "node:fs/promises";
import { join } from "node:path";
import { create, globals } from "webgpu";

const gpu = create(["backend=null"]);
const adapter = await gpu.requestAdapter();
const device = await adapter.requestDevice({ requiredFeatures: ["shader-f16"] });

const paths = await Array.fromAsync(glob(join(process.argv[2], "*.wgsl")));
let refused = 0;
for (const path of paths.toSorted()) {
  const code = await readFile(path, "utf8");
  // CubeCL lays out every declared buffer, even one that the shader does not use.
  const entries = [...code.matchAll(/@binding\((\d+)\)\s*var<storage, (\w+)>/g)].map(
    ([, binding, access]) => ({
      binding: Number(binding),
      visibility: globals.GPUShaderStage.COMPUTE,
      buffer: { type: access === "read" ? "read-only-storage" : "storage" },
    }),
  );
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code });
  const bindGroupLayouts = [device.createBindGroupLayout({ entries })];
  const layout = device.createPipelineLayout({ bindGroupLayouts });
  device.createComputePipeline({ layout, compute: { module } });
  const error = await device.popErrorScope();
  if (error) {
    refused += 1;
    console.error(`${path}: ${error.message}`);
  }
}
console.log(`Tint took ${paths.length - refused} of ${paths.length} kernels`);
process.exit(refused > 0 || paths.length === 0 ? 1 : 0);
