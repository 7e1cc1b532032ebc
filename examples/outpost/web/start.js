// Checks for WebGPU, downloads Outpost with a loading bar, and starts it. The game then removes the loading screen.

import startGame from "./outpost.js";

const bar = document.getElementById("bar");
const message = document.getElementById("message");

/** @returns {Promise<string | null>} Why this browser cannot draw the game, and what to do. */
async function findObstacle() {
  if (!window.isSecureContext) {
    return "Outpost needs WebGPU, which browsers give only to secure pages.\nOpen this page over https.";
  }
  if (!(await navigator.gpu?.requestAdapter())) {
    return "Outpost needs WebGPU, which this browser does not offer here.\nUpdate the browser and turn on its hardware acceleration, or try Chrome or Edge.";
  }
  return null;
}

/** @returns {Promise<Response>} The game's program, which moves the bar as it arrives. */
async function downloadProgram() {
  const response = await fetch("outpost_bg.wasm");
  if (!response.ok) {
    throw new Error(`the server answers ${response.status} for outpost_bg.wasm`);
  }
  const counter = new TransformStream({
    transform(chunk, controller) {
      bar.value += chunk.byteLength;
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), { headers: { "Content-Type": "application/wasm" } });
}

/** A browser mutes a page until its user has pressed something, and Bevy does not try again. */
function startSoundAtFirstInput() {
  window.AudioContext = class extends window.AudioContext {
    constructor(...options) {
      super(...options);
      for (const input of ["keydown", "pointerup"]) {
        window.addEventListener(input, () => this.resume(), { capture: true });
      }
    }
  };
}

/** @param {string} text Why the game will not start. */
function giveUp(text) {
  bar.remove();
  message.textContent = text;
}

const obstacle = await findObstacle();
if (obstacle) {
  giveUp(obstacle);
} else {
  try {
    message.textContent = "Downloading the game…";
    startSoundAtFirstInput();
    await startGame({ module_or_path: downloadProgram() });
    // A bar with no value shows that work goes on.
    bar.removeAttribute("value");
    message.textContent = "Loading the island…";
    document.getElementById("game").focus();
  } catch (error) {
    giveUp(`Outpost could not start: ${error.message}\nTry loading the page again.`);
    throw error;
  }
}
