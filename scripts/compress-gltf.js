// Packs a model into one .glb as other people's tools do: compress-gltf.js none|draco|meshopt IN OUT
import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { NodeIO } from "@gltf-transform/core";
import { ALL_EXTENSIONS, KHRDracoMeshCompression } from "@gltf-transform/extensions";
import draco from "draco3dgltf";
import { pack } from "gltfpack";

/** @type {string[]} */
const [method, input, output] = process.argv.slice(2);
if (method === "meshopt") {
  await pack(["-i", input, "-o", output, "-cc", "-mi"], { read: readFileSync, write: writeFileSync });
} else {
  const io = new NodeIO()
    .registerExtensions(ALL_EXTENSIONS)
    .registerDependencies({ "draco3d.encoder": await draco.createEncoderModule() });
  const document = await io.read(input);
  if (method === "draco") {
    document.createExtension(KHRDracoMeshCompression).setRequired(true);
  }
  await io.write(output, document);
}
