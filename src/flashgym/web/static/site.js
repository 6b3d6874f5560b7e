// What every page has: notes, forms that talk to the API, and waiting for a job.
export const $ = (selector) => document.querySelector(selector);
export const sleep = (seconds) => new Promise((done) => setTimeout(done, 1000 * seconds));

let hiding;
export function note(text, isError = false) {
  Object.assign($("#note"), { textContent: text, className: isError ? "error" : "", hidden: false });
  clearTimeout(hiding);
  hiding = setTimeout(() => ($("#note").hidden = true), isError ? 12000 : 5000);
}

export async function api(address, options) {
  const response = await fetch(address, options);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function submit(form) {
  const { file, ...fields } = Object.fromEntries(new FormData(form));
  if (!form.dataset.upload) {
    const headers = { "Content-Type": "application/json" };
    return api(form.dataset.post, { method: "POST", headers, body: JSON.stringify(fields) });
  }
  note("Uploading…");
  const query = new URLSearchParams({ ...fields, name: file.name });
  return api(`${form.dataset.upload}?${query}`, { method: "POST", body: file });
}

for (const form of document.querySelectorAll("[data-post], [data-upload]")) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(form).then(({ url }) => url && location.assign(url), (error) => note(error.message, true));
  });
  if ("auto" in form.dataset) form.addEventListener("change", () => form.requestSubmit());
}

async function reloadWhenDone(address) {
  // The server may be restarting, and then the job goes on afterwards.
  do await sleep(1);
  while (await api(address).then((answer) => answer.is_waiting, () => true));
  location.reload();
}
if ($("[data-wait]")) reloadWhenDone($("[data-wait]").dataset.wait);
