// A game that runs on the server: its pictures come here, and keys and the mouse go there.
// It runs only while the canvas has the focus.
import { $, note } from "./site.js";

const MOUSE = ["MouseLeft", "MouseRight", "MouseMiddle"]; // by their bits in event.buttons
const NOTCH = [100, 3, 1]; // in pixels, lines and pages
const keyName = ({ code }) => code.replace(/^(Key|Digit)|(?<=Shift|Control|Alt)(Left|Right)$/, "");

function download({ file, data }) {
  const bytes = Uint8Array.from(atob(data), (each) => each.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes]));
  Object.assign(document.createElement("a"), { href, download: file }).click();
}

export function openPlayer(onMessage) {
  const canvas = $("canvas"), curtain = $(".curtain"), down = new Set();
  const socket = new WebSocket(location.origin.replace("http", "ws") + $(".player").dataset.address);
  const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
  let size, isWaking = false, failure = "The connection is closed. Reload the page.", drawing = Promise.resolve();

  async function draw(blob) {
    const picture = await createImageBitmap(blob);
    if (canvas.width !== picture.width || canvas.height !== picture.height) {
      Object.assign(canvas, { width: picture.width, height: picture.height });
    }
    canvas.classList.toggle("coarse", picture.width <= 320);
    canvas.getContext("2d").drawImage(picture, 0, 0);
    picture.close();
    send({ seen: true });
  }

  function show(status) {
    if (!size) send({ paused: document.activeElement !== canvas });
    size = status.size;
    Object.assign(curtain, { textContent: "Click the game to play", className: "curtain ready" });
    $("#reward").textContent = +status.reward.toFixed(2);
    $("#frames").textContent = status.frames ?? "-";
    $("#ending").textContent = status.ending && `Over: ${status.ending}`;
  }

  socket.onmessage = ({ data }) => {
    if (data instanceof Blob) return (drawing = drawing.then(() => draw(data)));
    const message = JSON.parse(data);
    if (message.status) show(message.status);
    if (message.fatal) failure = message.error;
    else if (message.error || message.note) note(message.error ?? message.note, !!message.error);
    if (message.file) download(message);
    if (message.url) location.assign(message.url);
    onMessage(message);
  };
  socket.onclose = () => Object.assign(curtain, { textContent: failure, className: "curtain" });

  const hold = (name, isDown) => (isDown ? down.add(name) : down.delete(name));

  function place({ offsetX, offsetY }) {
    if (!size) return undefined;
    const { clientWidth: width, clientHeight: height } = canvas;
    const scale = Math.min(width / size[0], height / size[1]);
    return [(offsetX - width / 2) / scale + size[0] / 2, (offsetY - height / 2) / scale + size[1] / 2];
  }

  canvas.onkeydown = canvas.onkeyup = (event) => {
    // F6 is left to the browser, so that the keyboard can still leave the game.
    const isDown = event.type === "keydown", isBrowsers = /^F(5|6|11|12)$/.test(event.key) && !event.shiftKey;
    if (isDown && (isBrowsers || event.metaKey)) return;
    event.preventDefault();
    hold(keyName(event), isDown);
    if (!event.repeat) send({ keys: [...down] });
  };
  // A second button that goes down or up comes as a move.
  canvas.onpointerdown = canvas.onpointerup = canvas.onpointermove = (event) => {
    if (event.type === "pointerdown") {
      canvas.setPointerCapture(event.pointerId);
      isWaking = document.activeElement !== canvas; // that click is not meant for the game
      canvas.focus();
    }
    isWaking &&= event.buttons > 0;
    MOUSE.forEach((name, bit) => hold(name, !isWaking && event.buttons >> bit & 1));
    send({ keys: [...down], pointer: place(event) });
  };
  canvas.onwheel = (event) => {
    if (document.activeElement !== canvas) return;
    event.preventDefault();
    send({ wheel: -event.deltaY / NOTCH[event.deltaMode] });
  };
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onfocus = canvas.onblur = (event) => {
    down.clear();
    send({ keys: [], paused: event.type === "blur" });
  };

  function command(element, fields = {}) {
    const { command, ...rest } = element.dataset;
    send({ command, arguments: { ...rest, ...fields } });
  }
  document.addEventListener("click", ({ target }) => {
    if (target.matches("button[data-command]")) command(target);
  });
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    command(event.target, Object.fromEntries(new FormData(event.target)));
  });
  return send;
}
