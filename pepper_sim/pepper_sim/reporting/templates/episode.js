// Draws an episode from above, and its reach gesture from the side. It is appended to player.js.
const BODY_PART_COLORS = ["#8e5bb5", "#f2a65a", "#b98ad6"]; // By BodyPart: other, hand, forearm.
const SURFACE_COLORS = ["#c9a66b", "#212121", "#9bd7e8", "#795548", "#ffeb3b66"]; // By SurfaceType.
const SPEECH_DISPLAY_S = 4;
const SIDE_VIEW_BOUNDS = [-0.45, -0.05, 1.05, 2.1];
const SIDE_VIEW_RADIUS_M = 0.7; // Only solids this close to the reach target are drawn.

// Indices of `frame.skeleton`. Each arm has a shoulder, an elbow, a wrist and a fingertip.
const HIP_INDEX = 0;
const CHEST_INDEX = 1;
const HEAD_INDEX = 2;
const SHOULDER_INDICES = [3, 7];

const reachFrames = frames.filter((frame) => frame.state === "reach");
const mapImage = new Image();

// Returns the furniture and the bodies of the people in a frame, in the map frame, each with its color.
function getSolids(frame) {
  const furniture = run.furniture.map((solid) => ({ ...solid, color: SURFACE_COLORS[solid.surface_type] }));
  const bodies = frame.people.flatMap(([personIndex, x, y, yaw]) => {
    const cos = Math.cos(yaw);
    const sin = Math.sin(yaw);
    return run.bodies[personIndex].map((solid) => ({
      ...solid,
      x: x + cos * solid.forward - sin * solid.left,
      y: y + sin * solid.forward + cos * solid.left,
      cos,
      sin,
      color: BODY_PART_COLORS[solid.body_part],
    }));
  });
  return [...furniture, ...bodies];
}

function drawSolidFromAbove(context, solid) {
  if (solid.radius > 0) {
    drawCircle(context, [solid.x, solid.y], solid.radius, solid.color);
    return;
  }
  context.save();
  context.transform(solid.cos, solid.sin, -solid.sin, solid.cos, solid.x, solid.y);
  context.fillStyle = solid.color;
  context.fillRect(-solid.half_x, -solid.half_y, 2 * solid.half_x, 2 * solid.half_y);
  context.restore();
}

function drawArms(context, skeleton) {
  for (const shoulderIndex of SHOULDER_INDICES) {
    const [shoulder, elbow, wrist, fingertip] = skeleton.slice(shoulderIndex);
    drawPolyline(context, [shoulder, elbow, wrist], COLORS.robot, 0.065);
    drawPolyline(context, [wrist, fingertip], COLORS.robot, 0.03);
  }
}

function drawStaticMap(context) {
  const [originX, originY, originYaw] = run.map.origin;
  context.save();
  context.translate(originX, originY);
  context.rotate(originYaw);
  context.scale(run.map.resolution, run.map.resolution);
  context.imageSmoothingEnabled = false;
  context.drawImage(mapImage, 0, 0);
  context.restore();
}

function drawTopView(frameIndex) {
  const frame = frames[frameIndex];
  const [x, y] = frame.pose;
  const context = createWorldContext("top-view", run.bounds);
  drawStaticMap(context);
  drawSensorCoverage(context, frame);
  for (const solid of getSolids(frame)) drawSolidFromAbove(context, solid);
  drawPathsAndPoints(context, frameIndex);
  drawCircle(context, run.goal, 0.12, COLORS.plan);
  drawLabel(context, "goal", [run.goal[0], run.goal[1] + 0.22], COLORS.plan);
  drawBase(context, frame);
  drawArms(context, frame.skeleton);
  drawCircle(context, frame.skeleton[HEAD_INDEX], 0.1, "#fff");
  const utterance = run.speech.find(([timeS]) => timeS <= frame.t && frame.t < timeS + SPEECH_DISPLAY_S);
  drawLabel(context, utterance ? `“${utterance[1]}”` : frame.state, [x, y - 0.7], COLORS.robot);
}

function findNearestReachFrame(timeS) {
  return reachFrames.reduce((best, frame) => (Math.abs(best.t - timeS) <= Math.abs(frame.t - timeS) ? best : frame));
}

// Returns the reach target nearest in time to `frame`. A ROS run records none; then the farthest skeleton point is used.
function findReachTarget(frame) {
  const [x, y] = frame.pose;
  const computeDistance = (point) => Math.hypot(point[0] - x, point[1] - y);
  const selectFarther = (first, second) => (computeDistance(first) > computeDistance(second) ? first : second);
  const reachFrame = findNearestReachFrame(frame.t);
  return reachFrame.target ?? reachFrame.skeleton.reduce(selectFarther);
}

// Draws a solid's projection onto the vertical plane that has the direction (cos, sin). `center` is along that direction.
function drawSolidFromSide(context, solid, center, cos, sin) {
  const lengthProjection = Math.abs(solid.half_x * (solid.cos * cos + solid.sin * sin));
  const widthProjection = Math.abs(solid.half_y * (solid.cos * sin - solid.sin * cos));
  const halfWidth = solid.radius + lengthProjection + widthProjection;
  context.fillStyle = solid.color;
  context.beginPath();
  context.roundRect(center - halfWidth, solid.bottom, 2 * halfWidth, solid.top - solid.bottom, 0.03);
  context.fill();
}

function drawRobotFromSide(context, skeleton) {
  const radius = run.radius;
  tracePath(context, [[-radius, 0], [-radius, 0.1], [-0.08, 0.32], [0.08, 0.32], [radius, 0.1], [radius, 0]]);
  context.fillStyle = BODY_COLOR;
  context.fill();
  drawPolyline(context, [[0, 0.3], skeleton[HIP_INDEX], skeleton[CHEST_INDEX]], BODY_COLOR, 0.19);
  drawPolyline(context, [skeleton[CHEST_INDEX], skeleton[HEAD_INDEX]], BODY_COLOR, 0.06);
  drawCircle(context, skeleton[HEAD_INDEX], 0.11, BODY_COLOR);
  drawArms(context, skeleton);
}

// Draws the vertical plane through the base and the reach target. Outside a gesture, it shows the first touch.
function drawSideView(currentFrame) {
  const context = createWorldContext("side-view", SIDE_VIEW_BOUNDS);
  if (reachFrames.length === 0) {
    getElement("side-caption").textContent = "The robot made no gesture in this run.";
    return;
  }
  const isInGesture = ["reach", "retract"].includes(currentFrame.state);
  const frame = isInGesture ? currentFrame : findNearestReachFrame(run.touches[0] ?? reachFrames.at(-1).t);
  const [x, y] = frame.pose;
  const target = findReachTarget(frame);
  const bearing = Math.atan2(target[1] - y, target[0] - x);
  const cos = Math.cos(bearing);
  const sin = Math.sin(bearing);
  const projectPoint = (point) => [(point[0] - x) * cos + (point[1] - y) * sin, point[2]];

  // Hands and forearms are drawn last, so that the rest of the body does not hide them.
  const solids = getSolids(frame).sort((first, second) => Math.sign(first.body_part) - Math.sign(second.body_part));
  for (const solid of solids) {
    if (Math.hypot(solid.x - target[0], solid.y - target[1]) > SIDE_VIEW_RADIUS_M) continue;
    drawSolidFromSide(context, solid, projectPoint([solid.x, solid.y])[0], cos, sin);
  }
  drawRobotFromSide(context, frame.skeleton.map(projectPoint));
  if (frame.target) drawCircle(context, projectPoint(frame.target), 0.012, COLORS.laser);
  drawPolyline(context, [[-1, 0], [2, 0]], "#555", 0.008); // The floor.
  getElement("side-caption").textContent = `The gesture from the side, at ${frame.t.toFixed(1)} s.`;
}

function drawFrame(frameIndex) {
  drawTopView(frameIndex);
  drawSideView(frames[frameIndex]);
  return frames[frameIndex].state;
}

mapImage.onload = () => startPlayer(drawFrame);
mapImage.src = run.map.image;
