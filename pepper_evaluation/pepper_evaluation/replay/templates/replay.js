// Draws a replay's frames, which report.py creates. It uses the drawing functions of player.js.
const HALF_VIEW_WIDTH_M = 6;
const HALF_VIEW_HEIGHT_M = 4.4;
const DETECTION_COLORS = { hand: "#ff3c3c", arm: "#28c85a" };
let currentFrame;

function drawObservedFloor(context, [firstColumn, firstRow, encodedBits]) {
  const bytes = atob(encodedBits);
  context.beginPath();
  for (let index = 0; index < run.grid_size ** 2; index++) {
    const isObserved = bytes.charCodeAt(index >> 3) & (128 >> index % 8);
    if (!isObserved) continue;
    const column = firstColumn + (index % run.grid_size);
    const row = firstRow + Math.floor(index / run.grid_size);
    context.rect(column * run.cell_size, row * run.cell_size, run.cell_size, run.cell_size);
  }
  context.fillStyle = "#dff0e0";
  context.fill();
}

function drawGridLines(context, pose) {
  const [x, y] = pose.map(Math.round);
  const extent = HALF_VIEW_WIDTH_M;
  for (let offset = -extent; offset <= extent; offset++) {
    drawPolyline(context, [[x + offset, y - extent], [x + offset, y + extent]], "#00000014", 0.012);
    drawPolyline(context, [[x - extent - 1, y + offset], [x + extent + 1, y + offset]], "#00000014", 0.012);
  }
}

function drawPedestrians(context, frame) {
  const points = decodePoints(frame.pedestrian_segments);
  for (let index = 0; index < points.length; index += 2) {
    drawCircle(context, points[index], 0.2, "#8e5bb599");
    drawPolyline(context, points.slice(index, index + 2), "#8e5bb5", 0.04);
  }
}

function drawMap(frameIndex) {
  const frame = frames[frameIndex];
  const [x, y] = frame.pose;
  const bounds = [x - HALF_VIEW_WIDTH_M, y - HALF_VIEW_HEIGHT_M, x + HALF_VIEW_WIDTH_M, y + HALF_VIEW_HEIGHT_M];
  const context = createWorldContext("map", bounds);
  if (frame.observed_grid) drawObservedFloor(context, frame.observed_grid);
  drawGridLines(context, frame.pose);
  drawSensorCoverage(context, frame);
  drawPolyline(context, decodePoints(frame.recorded_path), "#ef6c00", 0.025);
  for (const point of decodePoints(frame.virtual_obstacles)) drawCircle(context, point, 0.016, "#555");
  drawPathsAndPoints(context, frameIndex);
  drawPedestrians(context, frame);
  drawBase(context, frame);
}

function drawCameraImage(canvasId, frame, caption, detections) {
  const canvas = getElement(canvasId);
  const context = canvas.getContext("2d");
  const image = new Image();
  // Images load asynchronously, so the player may have moved on by the time this runs.
  const drawLoadedImage = () => {
    if (frame !== currentFrame) return;
    if (image.width) canvas.height = (canvas.width * image.height) / image.width;
    context.reset();
    if (image.width) context.drawImage(image, 0, 0, canvas.width, canvas.height);
    drawLabel(context, image.width ? caption : `${caption}: no image`, [canvas.width / 2, 34], COLORS.robot);
    for (const [limbType, u, v] of detections) {
      drawCircle(context, [u * canvas.width, v * canvas.height], 10, DETECTION_COLORS[limbType]);
      drawLabel(context, limbType, [u * canvas.width, v * canvas.height - 16], DETECTION_COLORS[limbType]);
    }
  };
  image.onload = drawLoadedImage;
  image.onerror = drawLoadedImage;
  image.src = frame[`${canvasId}_image`] ?? "data:,";
}

function showCommand(elementId, heading, state, [vx, vy, wz], slowdownText) {
  const command = vx === null ? "" : `${vx.toFixed(2)} m/s forward, ${vy.toFixed(2)} left, ${wz.toFixed(2)} rad/s`;
  const title = Object.assign(document.createElement("b"), { textContent: `${heading}: ${state}` });
  const lines = [command, slowdownText].flatMap((text) => [document.createElement("br"), text]);
  const element = getElement(elementId);
  element.replaceChildren(...(state || command ? [title, ...lines] : []));
  element.style.minHeight = state || command ? "5.8em" : 0;
}

function getVelocity(frame, columnPrefix) {
  return ["vx", "vy", "wz"].map((axis) => frame[columnPrefix + axis]);
}

for (const frame of frames) frame.pose = [frame.x, frame.y, frame.yaw];
startPlayer((frameIndex) => {
  const frame = frames[frameIndex];
  currentFrame = frame;
  drawMap(frameIndex);
  drawCameraImage("depth", frame, "depth", []);
  drawCameraImage("color", frame, "hands and arms", frame.detections);
  showCommand("recorded", "Recorded", frame.recorded_state, getVelocity(frame, "recorded_"), frame.recorded_slowed_by);
  showCommand("replayed", "Replayed", frame.state, getVelocity(frame, "command_"), frame.slowed_by);
  return frame.recorded_state || frame.state;
});
