// Prints how many triangles a second ez-tree makes, over all its presets of trees and bushes.
import { performance } from "node:perf_hooks";
import process from "node:process";

// It starts loading its textures on import, which takes a browser's image elements.
globalThis.document = { createElementNS: () => ({ addEventListener() {}, removeEventListener() {} }) };
const { Tree, TreePreset } = await import("@dgreenheck/ez-tree");

const trees = Object.keys(TreePreset).filter((name) => name !== "Trellis").map((name) => {
  const tree = new Tree();
  tree.loadPreset(name);
  return tree;
});

/**
 * @param {number} seed
 * @returns {number} Triangles a second.
 */
function round(seed) {
  const start = performance.now();
  let triangles = 0;
  for (const tree of trees) {
    tree.options.seed = seed;
    tree.generate();
    triangles += tree.triangleCount;
  }
  return (triangles / (performance.now() - start)) * 1000;
}

// The first rounds warm the compiler up.
process.stdout.write(JSON.stringify({ rate: Math.max(...[1, 2, 3, 4, 5, 6].map(round)) }));
