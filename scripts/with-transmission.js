// Prints a .glb with one of its materials made clear and transmissive.
// usage: with-transmission.js FILE MATERIAL IOR THICKNESS
import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import process from "node:process";

/** @type {string[]} */
const [file, name, ior, thickness] = process.argv.slice(2);
const glb = readFileSync(file);
const end = 20 + glb.readUInt32LE(12);
const document = JSON.parse(glb.subarray(20, end).toString());
const extensions = {
  KHR_materials_transmission: { transmissionFactor: 1 },
  KHR_materials_ior: { ior: Number(ior) },
  KHR_materials_volume: { thicknessFactor: Number(thickness) },
};
Object.assign(
  document.materials.find((material) => material.name === name),
  { alphaMode: "OPAQUE", pbrMetallicRoughness: { metallicFactor: 0, roughnessFactor: 0.05 }, extensions },
);
document.extensionsUsed = [...(document.extensionsUsed ?? []), ...Object.keys(extensions)];

const json = Buffer.from(JSON.stringify(document));
const padding = Buffer.alloc(-json.length & 3, " ");
const changed = Buffer.concat([glb.subarray(0, 20), json, padding, glb.subarray(end)]);
changed.writeUInt32LE(changed.length, 8);
changed.writeUInt32LE(json.length + padding.length, 12);
process.stdout.write(changed);
