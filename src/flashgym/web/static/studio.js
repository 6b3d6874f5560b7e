import { $ } from "./site.js";
import { openPlayer } from "./player.js";

const table = $("#variables tbody");

// Rows are kept, so that a button does not vanish under a click.
function showVariables({ count, variables }) {
  $("#count").textContent = count.toLocaleString("en");
  while (table.rows.length > variables.length) table.deleteRow(-1);
  variables.forEach(([path, value], index) => {
    if (!table.rows[index]) table.append($("#variable").content.cloneNode(true));
    const row = table.rows[index];
    row.querySelector("code").textContent = path;
    row.cells[1].textContent = /^-?\d+\.\d{4,}$/.test(value) ? (+value).toFixed(3) : value;
    for (const button of row.querySelectorAll("button")) button.dataset.path = path;
  });
}

let drafted = {};
const send = openPlayer(({ status, task }) => {
  if (status) showVariables(status);
  for (const [name, formula] of Object.entries(task ?? {})) {
    // What has been typed into the other field stays.
    if (formula !== drafted[name]) $("#task").elements[name].value = formula;
  }
  drafted = task ?? drafted;
});
$("#filter").oninput = ({ target }) => send({ command: "search", arguments: { filter: target.value } });
