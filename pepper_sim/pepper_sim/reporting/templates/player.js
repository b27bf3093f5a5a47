// The playback controls and the drawing functions that all reports share. Coordinates are in m.
"use strict";

const getElement = (id) => document.getElementById(id);
const run = JSON.parse(getElement("run").textContent);
const frames = run.frames;
const COLORS = { laser: "#e53935", depth: "#1565c0", plan: "#2e7d32", robot: "#37474f" };
const BODY_COLOR = "#b0bec5";
const TRAJECTORY_COLOR = "#90a4ae";
const LOOP_PAUSE_S = 2; // The last frame is held for this playback time before the animation restarts.
const SEEK_TOLERANCE_S = 0.01;

// Converts a flat list of x and y in cm to a list of [x, y] points in m.
function decodePoints(centimeters = []) {
  const decodePoint = (_, index) => [centimeters[2 * index] / 100, centimeters[2 * index + 1] / 100];
  return Array.from({ length: centimeters.length / 2 }, decodePoint);
}

// Starts a new canvas path through `points`, without stroking or filling it.
function tracePath(context, points) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
}

function drawPolyline(context, points, color, width) {
  tracePath(context, points);
  Object.assign(context, { strokeStyle: color, lineWidth: width, lineCap: "round", lineJoin: "round" });
  context.stroke();
}

function drawCircle(context, [x, y], radius, color) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = color;
  context.fill();
}

// Clears a canvas, and returns its context, transformed so that units are m, y points up and the bounds are in view.
function createWorldContext(canvasId, [left, bottom, right, top]) {
  const canvas = getElement(canvasId);
  const context = canvas.getContext("2d");
  const pixelsPerMeter = Math.min(canvas.width / (right - left), canvas.height / (top - bottom));
  const originX = (canvas.width - pixelsPerMeter * (left + right)) / 2;
  const originY = (canvas.height + pixelsPerMeter * (bottom + top)) / 2;
  context.reset();
  context.setTransform(pixelsPerMeter, 0, 0, -pixelsPerMeter, originX, originY);
  return context;
}

// Draws upright text of a fixed pixel size, centered on a point in the context's coordinates.
function drawLabel(context, text, [x, y], color) {
  const pixel = context.getTransform().transformPoint({ x, y });
  context.save();
  context.resetTransform();
  Object.assign(context, {
    font: "600 28px system-ui, sans-serif",
    textAlign: "center",
    fillStyle: color,
    strokeStyle: "#fff",
    lineWidth: 7,
  });
  context.strokeText(text, pixel.x, pixel.y);
  context.fillText(text, pixel.x, pixel.y);
  context.restore();
}

// Draws the area that the depth camera observed as free, and the laser beams.
function drawSensorCoverage(context, frame) {
  tracePath(context, decodePoints(frame.view));
  context.fillStyle = COLORS.depth + "22";
  context.fill();
  for (const endPoint of decodePoints(frame.beams)) {
    drawPolyline(context, [frame.pose, endPoint], COLORS.laser + "30", 0.012);
  }
}

// Draws the trajectory up to a frame, the planned path, and the points of the local map.
function drawPathsAndPoints(context, frameIndex) {
  const frame = frames[frameIndex];
  const trajectory = frames.slice(0, frameIndex + 1).map((pastFrame) => pastFrame.pose);
  drawPolyline(context, trajectory, TRAJECTORY_COLOR, 0.04);
  context.setLineDash([0.12, 0.12]);
  drawPolyline(context, decodePoints(frame.path), COLORS.plan, 0.03);
  context.setLineDash([]);
  for (const sensor of ["depth", "laser"]) {
    for (const point of decodePoints(frame[sensor])) drawCircle(context, point, 0.022, COLORS[sensor]);
  }
}

// Draws the footprint of the base and its heading.
function drawBase(context, frame) {
  const [x, y, yaw] = frame.pose;
  const front = [x + run.radius * Math.cos(yaw), y + run.radius * Math.sin(yaw)];
  drawCircle(context, [x, y], run.radius, BODY_COLOR);
  drawPolyline(context, [[x, y], front], COLORS.robot, 0.03);
}

// Connects the controls and starts playback. `drawFrame` takes a frame index and returns the state text to display.
// A URL fragment such as `#t=12.5` pauses at that time.
function startPlayer(drawFrame) {
  let isPlaying = true;
  let playbackTimeS = 0;
  let displayedIndex = -1;

  function updateDisplay() {
    const frameIndex = Math.min(Math.round(playbackTimeS / run.period), frames.length - 1);
    getElement("play-button").textContent = isPlaying ? "Pause" : "Play";
    if (frameIndex === displayedIndex) return;
    displayedIndex = frameIndex;
    getElement("time-slider").value = frameIndex;
    getElement("status").textContent = `${frames[frameIndex].t.toFixed(1)} s · ${drawFrame(frameIndex)}`;
  }

  function pauseAtFrame(frameIndex) {
    playbackTimeS = frameIndex * run.period;
    isPlaying = false;
    updateDisplay();
  }

  // Frame times are not multiples of the period: a recording may have gaps, and a ROS run starts once Nav2 is active.
  function seekToTime(timeS) {
    const earlierFrameCount = frames.filter((frame) => frame.t < timeS - SEEK_TOLERANCE_S).length;
    pauseAtFrame(Math.min(earlierFrameCount, frames.length - 1));
  }

  function advancePlayback(previousMs, nowMs) {
    if (isPlaying) {
      const elapsedS = (Math.max(nowMs - previousMs, 0) / 1000) * getElement("playback-rate").value;
      playbackTimeS = (playbackTimeS + elapsedS) % (frames.length * run.period + LOOP_PAUSE_S);
      updateDisplay();
    }
    requestAnimationFrame((nextMs) => advancePlayback(nowMs, nextMs));
  }

  getElement("time-slider").max = frames.length - 1;
  getElement("time-slider").oninput = (event) => pauseAtFrame(event.target.value);
  getElement("play-button").onclick = () => {
    isPlaying = !isPlaying;
    updateDisplay();
  };
  for (const button of getElement("spans").children) {
    button.onclick = () => seekToTime(Number(button.dataset.start));
  }
  const startTimeS = parseFloat(location.hash.replace("#t=", ""));
  if (Number.isFinite(startTimeS)) seekToTime(startTimeS);
  advancePlayback(performance.now(), performance.now());
}
