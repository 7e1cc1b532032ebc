// Plays Outpost in headless Chromium, and compares it with the native program on the same server.
// `./dev release-check browser` runs it, on a virtual screen.
// usage: node test-browser.js SITE_FOLDER NATIVE_OUTPOST PICTURE_FOLDER

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";
import sirv from "sirv";

const run = promisify(execFile);

const [siteFolder, nativeProgram, pictureFolder] = process.argv.slice(2);

const server = createServer(sirv(siteFolder)).listen(0, "127.0.0.1").unref();
await once(server, "listening");
const site = `http://127.0.0.1:${server.address().port}`;

const [WIDTH, HEIGHT] = [640, 360];
/** A machine with no GPU takes seconds for a frame. */
const PATIENCE_MS = 600_000;
/** What Outpost logs as it loads. */
const FIRST_VIEW = "the first view is drawn";
const FULL_DETAIL = "the view is at full detail";
/** They have Chromium draw WebGPU on the CPU. */
const SOFTWARE_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-angle=swiftshader",
  "--use-vulkan=swiftshader",
  "--use-webgpu-adapter=swiftshader",
  "--disable-gpu-watchdog",
];
/** Pictures are compared in squares of this many pixels, since wind and walkers move what is finer. */
const SQUARE = 20;
/** The most that those squares may differ on average, in levels of 255. */
const MAX_DIFFERENCE = 6;

/** The lines that a game has logged, with their times. An error among them ends the test. */
class Log {
  start = performance.now();
  /** @type {{ text: string, seconds: number }[]} */
  lines = [];

  /** @param {string} text */
  add(text) {
    this.lines.push({ text, seconds: (performance.now() - this.start) / 1000 });
    assert.doesNotMatch(text, /ERROR|panicked/);
  }

  /**
   * Waits for a line.
   * @param {string} words
   * @returns {Promise<number>} The seconds from the start until that line.
   */
  async waitFor(words) {
    for (;;) {
      const line = this.lines.find(({ text }) => text.includes(words));
      if (line) return line.seconds;
      assert(performance.now() - this.start < PATIENCE_MS, `the game never logged "${words}"`);
      await sleep(200);
    }
  }
}

/**
 * The mean difference between two pictures' squares, in levels of 255.
 * @param {[string, string]} files
 * @returns {number}
 */
function difference(files) {
  const [first, second] = files.map((file) => PNG.sync.read(readFileSync(file)).data);
  const sums = new Float64Array((WIDTH / SQUARE) * (HEIGHT / SQUARE) * 3);
  for (let pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
    const column = Math.floor((pixel % WIDTH) / SQUARE);
    const row = Math.floor(pixel / WIDTH / SQUARE);
    for (let channel = 0; channel < 3; channel++) {
      const at = 4 * pixel + channel;
      sums[3 * (row * (WIDTH / SQUARE) + column) + channel] += first[at] - second[at];
    }
  }
  return sums.reduce((total, sum) => total + Math.abs(sum), 0) / (WIDTH * HEIGHT * 3);
}

/**
 * Runs the native program until its view is at full detail, and takes its picture.
 * @param {string} picture
 * @returns {Promise<number[]>} The seconds until the first view, and until full detail.
 */
async function playNatively(picture) {
  const log = new Log();
  const game = spawn(nativeProgram, [`${site}/island`], { stdio: ["ignore", "ignore", "pipe"] });
  createInterface(game.stderr).on("line", (text) => text.includes("outpost") && log.add(text));
  try {
    const resize = `search --sync --name Outpost windowsize ${WIDTH} ${HEIGHT} windowmove 0 0`;
    await run("xdotool", resize.split(" "), { timeout: PATIENCE_MS });
    const seconds = [await log.waitFor(FIRST_VIEW), await log.waitFor(FULL_DETAIL)];
    await sleep(15_000);
    const grab = `-nostdin -v error -y -f x11grab -draw_mouse 0 -video_size ${WIDTH}x${HEIGHT} -i ${process.env.DISPLAY} -frames:v 1`;
    await run("ffmpeg", [...grab.split(" "), picture]);
    return seconds;
  } finally {
    game.kill();
  }
}

/**
 * Loads the game, or loads it again.
 * @param {import("playwright-core").Page} page
 * @returns {Promise<Log>}
 */
async function openGame(page) {
  const log = new Log();
  page.on("pageerror", (error) => assert.fail(error));
  page.on("console", (message) => {
    log.add(message.text());
    // Chromium gives WebGPU's validation errors as warnings.
    const isFromWebGpu = message.type() === "warning" && !message.text().includes("AudioContext");
    assert(message.type() !== "error" && !isFromWebGpu, message.text());
  });
  await page.goto(site);
  return log;
}

/**
 * Waits until the browser has drawn some more frames.
 * @param {import("playwright-core").Page} page
 * @param {number} count
 */
async function waitForFrames(page, count) {
  for (let frame = 0; frame < count; frame++) {
    await page.evaluate(() => new Promise(requestAnimationFrame));
  }
}

/**
 * Presses a key, and waits for the game's answer.
 * @param {import("playwright-core").Page} page
 * @param {string} key
 * @param {string} notice
 */
async function press(page, key, notice) {
  await page.keyboard.press(key);
  await page.locator("#notice", { hasText: notice }).waitFor({ state: "attached" });
}

/**
 * Saves the game, and says whether the save in the browser's storage has a cottage.
 * @param {import("playwright-core").Page} page
 * @returns {Promise<boolean>}
 */
async function savesCottage(page) {
  await press(page, "F5", "Saved");
  return page.evaluate(() => atob(localStorage.getItem("wold:outpost.woldsave")).includes("cottage"));
}

/**
 * Takes the picture of the view once it is at full detail.
 * @param {import("playwright-core").Page} page
 * @param {Log} log
 * @param {string} name
 * @returns {Promise<string>} The picture's file.
 */
async function takePicture(page, log, name) {
  await log.waitFor(FULL_DETAIL);
  await waitForFrames(page, 6);
  const path = join(pictureFolder, name);
  await page.screenshot({ path });
  return path;
}

/** @param {import("playwright-core").Browser} browser */
async function checkPageWithoutWebGpu(browser) {
  const page = await browser.newPage();
  await page.addInitScript(() => delete Navigator.prototype.gpu);
  await page.goto(site);
  await page.locator("#message", { hasText: "needs WebGPU" }).waitFor();
  await page.screenshot({ path: join(pictureFolder, "no_webgpu.png") });
  await page.close();
}

/** Runs in a page, and hides BC textures from it, as a phone's GPU lacks them. */
function hideBlockCompression() {
  const { get } = Object.getOwnPropertyDescriptor(GPUAdapter.prototype, "features");
  Object.defineProperty(GPUAdapter.prototype, "features", {
    get() {
      return new Set([...get.call(this)].filter((name) => !name.startsWith("texture-compression-bc")));
    },
  });
}

const nativePicture = join(pictureFolder, "native.png");
const nativeSeconds = await playNatively(nativePicture);

const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", args: SOFTWARE_WEBGPU });
try {
  await checkPageWithoutWebGpu(browser);

  const page = await browser.newPage({ viewport: { width: WIDTH, height: HEIGHT } });
  page.setDefaultTimeout(PATIENCE_MS);
  const log = await openGame(page);
  const seconds = [await log.waitFor(FIRST_VIEW), await log.waitFor(FULL_DETAIL)];
  for (const [index, stage] of ["the first view", "full detail"].entries()) {
    console.log(`Until ${stage}: ${seconds[index].toFixed(1)} s, against ${nativeSeconds[index].toFixed(1)} s natively`);
  }
  const fromNative = difference([await takePicture(page, log, "browser.png"), nativePicture]);
  console.log(`The picture differs from the native one by ${fromNative.toFixed(1)} of 255`);
  assert(fromNative < MAX_DIFFERENCE);

  assert(!(await savesCottage(page)));
  await page.keyboard.press("1");
  await page.mouse.move(130, 135);
  await waitForFrames(page, 3);
  await page.mouse.click(130, 135);
  await page.locator("#notice", { hasText: "Built" }).waitFor({ state: "attached" });
  assert(await savesCottage(page));

  await page.addInitScript(hideBlockCompression);
  const secondLog = await openGame(page);
  const withoutBc = difference([await takePicture(page, secondLog, "browser_without_bc.png"), nativePicture]);
  console.log(`Without BC textures, it differs by ${withoutBc.toFixed(1)}`);
  assert(withoutBc < MAX_DIFFERENCE);
  await secondLog.waitFor("has no BC compression");

  await press(page, "F9", "Loaded");
  assert(await savesCottage(page));

  // The fair has glass, faces and a film.
  await press(page, "t", "Eastmere");
  await secondLog.waitFor("only its sound plays");
  await waitForFrames(page, 12);
  await page.screenshot({ path: join(pictureFolder, "browser_fair.png") });

  // Water, rain and night have shaders of their own.
  await press(page, "t", "Farleigh");
  await press(page, "t", "Highfold");
  await press(page, "t", "The mere");
  for (const weather of ["Overcast", "Fog", "Rain"]) {
    await press(page, "v", weather);
  }
  for (let skip = 0; skip < 4; skip++) {
    await page.keyboard.press("n");
    await waitForFrames(page, 2);
  }
  await page.screenshot({ path: join(pictureFolder, "browser_night.png") });
} finally {
  await browser.close();
}
