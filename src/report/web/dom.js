// Small helpers for elements, canvases and numbers.

const COLORS = { original: "#1c64d9", decoded: "#e8590c", ink: "#1d2430", faint: "#5c6675", grid: "#e6e9ee" };
const PALETTE = [COLORS.original, COLORS.decoded, "#2b9348", "#8e44ad", "#0b8f9e", "#b08900", "#c2255c", "#5c6675"];

// Strings among `children` become text nodes. Nothing on this page is ever parsed as markup.
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(child => child !== undefined && child !== false));
  return node;
}

const div = (className, ...children) => element("div", { className }, ...children);
const note = text => element("p", { className: "note" }, text);
const card = (title, ...children) => div("card", element("h3", {}, title), ...children);
const range = count => Array.from({ length: count }, (_, i) => i);
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const largest = values => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = values => values.reduce((a, b) => Math.min(a, b), Infinity);
const mean = values => values.reduce((a, b) => a + b, 0) / values.length;

function legend(entries) {
  return div("legend", entries.map(({ name, color }) =>
    element("span", {}, element("i", { style: `background: ${color}` }), name)));
}

// Three significant digits, or all those of the whole part.
function numberText(value) {
  if (!Number.isFinite(value)) return "not finite";
  if (Math.abs(value) >= 100) return Math.round(value).toLocaleString("en-US");
  return value !== 0 && Math.abs(value) < 1e-3 ? value.toExponential(1) : String(Number(value.toPrecision(3)));
}

// Clears a canvas, and gives a context that draws in CSS pixels at the screen's own sharpness.
function surface(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return {
    pen: Object.assign(pen, { font: "11px system-ui, sans-serif", lineJoin: "round", lineCap: "round" }),
    width,
    height
  };
}

function stroke(pen, points, color, lineWidth = 1) {
  Object.assign(pen, { strokeStyle: color, lineWidth }).beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

function dot(pen, [x, y], radius, color) {
  Object.assign(pen, { fillStyle: color }).beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

function label(pen, text, x, y, textAlign = "left", fillStyle = COLORS.faint) {
  Object.assign(pen, { textAlign, textBaseline: "middle", fillStyle }).fillText(text, x, y);
}

function fromBase64(text, Type) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; ++i) bytes[i] = characters.charCodeAt(i);
  return new Type(bytes.buffer);
}
