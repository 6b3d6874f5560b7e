import { $ } from "./site.js";
import { openPlayer } from "./player.js";

openPlayer(({ status }) => {
  if (!status) return;
  $("#level").textContent = status.level;
  $("#keys").textContent = `Keys: ${status.keys.join(", ")}`;
  const table = $("#scores tbody");
  for (const [level, score] of Object.entries(status.scores).slice(table.rows.length)) {
    const row = table.insertRow();
    row.insertCell().textContent = level;
    Object.assign(row.insertCell(), { textContent: score.toFixed(1), className: "number" });
  }
  $("#next").hidden = !(status.ending && status.left);
  $("#enter").hidden = status.left > 0;
});
