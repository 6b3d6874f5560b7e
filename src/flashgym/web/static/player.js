// A game that runs on the server: its pictures come here, and keys and the mouse go there.
// It runs only while the canvas has the focus.
import { $, note } from "./site.js";

const MOUSE = ["MouseLeft", "MouseMiddle", "MouseRight"];
const keyName = ({ code }) => code.replace(/^(Key|Digit|Numpad)|(?<=Shift|Control|Alt)(Left|Right)$/, "");

function download({ file, data }) {
  const bytes = Uint8Array.from(atob(data), (each) => each.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes]));
  Object.assign(document.createElement("a"), { href, download: file }).click();
}

export function openPlayer(onMessage) {
  const canvas = $("canvas"), curtain = $(".curtain"), down = new Set();
  const socket = new WebSocket(location.origin.replace("http", "ws") + $(".player").dataset.address);
  const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
  let size, failure = "The connection is closed. Reload the page.", drawing = Promise.resolve();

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

  function press(name, isDown, pointer) {
    isDown ? down.add(name) : down.delete(name);
    send({ keys: [...down], pointer });
  }

  function place({ offsetX, offsetY }) {
    if (!size) return undefined;
    const { clientWidth: width, clientHeight: height } = canvas;
    const scale = Math.min(width / size[0], height / size[1]);
    return [(offsetX - width / 2) / scale + size[0] / 2, (offsetY - height / 2) / scale + size[1] / 2];
  }

  canvas.onkeydown = canvas.onkeyup = (event) => {
    if (/^(Tab|F\d+)$/.test(event.key) || event.metaKey) return;
    event.preventDefault();
    if (!event.repeat) press(keyName(event), event.type === "keydown");
  };
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    // The click that wakes the game is not meant for it.
    if (document.activeElement === canvas) press(MOUSE[event.button], true, place(event));
    canvas.focus();
  };
  canvas.onpointerup = (event) => press(MOUSE[event.button], false, place(event));
  canvas.onpointermove = (event) => send({ pointer: place(event) });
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
