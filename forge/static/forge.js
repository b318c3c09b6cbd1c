// Conveniences only: every page works without this file.

for (const button of document.querySelectorAll("[data-copy]")) {
  const input = button.previousElementSibling;
  const label = button.querySelector("span");
  input.addEventListener("focus", () => input.select());
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(input.value);
    label.textContent = "Copied";
    setTimeout(() => (label.textContent = "Copy"), 2000);
  });
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

// A menu with a search box is ready to be typed in.
document.addEventListener("toggle", ({ target }) => target.open && target.matches(".menu") && target.querySelector("[type=search]")?.focus(), true);

// One key follows a link or goes to a field, as on GitHub.
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (control) {
    event.preventDefault();
    control.focus();
    control.click();
  }
});

// In a search box, the arrows pick one of its results and Enter follows it.
document.addEventListener("keydown", (event) => {
  const form = event.target.closest("[data-picks]");
  const links = form ? [...document.querySelectorAll(`${form.dataset.picks} a`)] : [];
  const at = links.findIndex((link) => link.classList.contains("picked"));
  const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
  if (!links.length || step === undefined) return;
  // Enter while the results are of an earlier text only searches.
  if (!step && form.dataset.shown !== event.target.value) return;
  event.preventDefault();
  const link = links[Math.min(Math.max(at + step, 0), links.length - 1)];
  links[at]?.classList.remove("picked");
  link.classList.add("picked");
  link.scrollIntoView({ block: "nearest" });
  if (!step) link.click();
});
document.addEventListener("htmx:afterSwap", ({ detail }) => {
  const form = document.querySelector(`[data-picks="#${CSS.escape(detail.target.id)}"]`);
  if (form) form.dataset.shown = detail.requestConfig.parameters.q;
});

// A click on a line's number chooses it, and one with Shift a range: #L10-L20.
function chosenLines() {
  const [, first, last] = location.hash.match(/^#L(\d+)(?:-L?(\d+))?$/) ?? [];
  return first ? [Number(first), Number(last ?? first)].sort((a, b) => a - b) : null;
}
function showChosenLines() {
  const [first, last] = chosenLines() ?? [0, 0];
  for (const row of document.querySelectorAll(".source tr[id]")) {
    const number = Number(row.id.slice(1));
    row.classList.toggle("chosen", first <= number && number <= last);
  }
  for (const link of document.querySelectorAll("[data-keeps-lines]")) link.hash = first ? location.hash : "";
  return document.querySelector(".chosen");
}
document.addEventListener("click", (event) => {
  const row = event.target.closest(".number a")?.closest("tr[id]");
  if (!row) return;
  event.preventDefault();
  const ends = [Number(row.id.slice(1))];
  if (event.shiftKey && chosenLines()) ends.push(chosenLines()[0]);
  history.replaceState(null, "", `#${[...new Set(ends)].sort((a, b) => a - b).map((n) => `L${n}`).join("-")}`);
  document.querySelector(".source :target")?.classList.add("left");
  showChosenLines();
});
addEventListener("hashchange", () => showChosenLines()?.scrollIntoView());
showChosenLines()?.scrollIntoView();

// A fragment that fails says so, and leaves the page as it is.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, () => (document.getElementById("trouble").hidden = false));
}

// A file that is pasted, dropped or chosen is uploaded at once, and linked where the cursor is.
function equip(writer) {
  const [text, chooser, problem] = ["textarea", "[type=file]", "[data-problem]"].map((part) => writer.querySelector(part));
  async function attach(event, files) {
    if (!files.length) return;
    event.preventDefault();
    const body = new FormData();
    body.append("csrfmiddlewaretoken", writer.querySelector("[name=csrfmiddlewaretoken]").value);
    for (const file of files) body.append("files", file);
    chooser.value = "";
    text.setCustomValidity("Wait for the upload to end.");
    const answer = await fetch(writer.dataset.attach, { method: "POST", body })
      .then((response) => response.json())
      .catch(() => ({ message: "The upload failed. A file may hold up to 25 MiB." }));
    text.setCustomValidity("");
    problem.hidden = !answer.message;
    problem.textContent = answer.message ?? "";
    if (answer.markdown) text.setRangeText(`\n${answer.markdown}\n`, text.selectionEnd, text.selectionEnd, "end");
  }
  chooser.addEventListener("change", (event) => attach(event, [...chooser.files]));
  text.addEventListener("drop", (event) => attach(event, event.dataTransfer.files));
  // A spreadsheet's cells come as text and as a picture, and the text is what is meant.
  text.addEventListener("paste", (event) => event.clipboardData.types.includes("text/plain") || attach(event, event.clipboardData.files));
  text.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && text.form.requestSubmit());
}
document.querySelectorAll("[data-attach]").forEach(equip);

// A form that arrives in a thread is ready to be typed in.
document.addEventListener("htmx:load", ({ target }) => {
  const writer = target.matches(".thread") && target.querySelector("[data-attach]");
  if (!writer) return;
  equip(writer);
  const text = writer.querySelector("textarea");
  const suggest = target.querySelector("[data-suggest]");
  text.focus();
  if (!suggest) return;
  suggest.hidden = false;
  suggest.addEventListener("click", () => {
    text.setRangeText(`${text.value ? "\n" : ""}${suggest.dataset.suggest}\n`, text.selectionEnd, text.selectionEnd, "end");
    text.focus();
  });
});

// A click on a number in a pull request's diff opens a form below it. With Shift it ends a range.
let begun = null;
document.addEventListener("click", async (event) => {
  const link = event.target.closest("[data-lines] > .number a");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const clicked = { link, table: link.closest("table"), side: link.href.match(/([LR])\d+$/)[1], number: Number(link.textContent) };
  const isRange = event.shiftKey && begun?.table === clicked.table && begun.side === clicked.side;
  const [first, last] = [isRange ? begun : clicked, clicked].sort((a, b) => a.number - b.number);
  const earlier = isRange && begun.row.querySelector("form.thread textarea");
  if (earlier) begun.row.remove();
  let above = last.link.closest("tr");
  while (above.nextElementSibling?.matches(".threads")) above = above.nextElementSibling;
  const row = Object.assign(document.createElement("tr"), { className: "threads" });
  const cell = Object.assign(row.insertCell(), { colSpan: clicked.table.querySelectorAll(":scope > colgroup > col").length });
  above.after(row);
  begun = { ...(isRange ? begun : clicked), row };
  for (const each of clicked.table.rows) {
    const number = Number(each.dataset.lines?.match(`${clicked.side}(\\d+)`)?.[1]);
    each.classList.toggle("chosen", first.number <= number && number <= last.number);
  }
  await htmx.ajax("GET", `${last.link.href}&first=${first.number}`, { source: cell, target: cell, swap: "innerHTML" });
  if (earlier) row.querySelector("textarea").value = earlier.value;
});
function forgetChosenLines() {
  for (const row of document.querySelectorAll("[data-lines].chosen")) row.classList.remove("chosen");
}
document.addEventListener("click", (event) => {
  const form = event.target.closest(".changed [data-cancel]")?.closest("form");
  if (!form) return;
  event.preventDefault();
  form.remove();
  forgetChosenLines();
});
document.addEventListener("submit", forgetChosenLines);

// Showing more of a file replaces it, and what was being written in it moves across.
document.addEventListener("htmx:beforeSwap", ({ detail: { target: file, shouldSwap } }) => {
  if (!shouldSwap || !file.matches(".changed")) return;
  const drafts = [...file.querySelectorAll(".thread:has(textarea)")].map((thread) => {
    let line = thread.closest("tr");
    while (line && !line.dataset.lines) line = line.previousElementSibling;
    return { draft: thread.cloneNode(true), row: thread.closest("tr")?.cloneNode(true), lines: line?.dataset.lines };
  });
  document.addEventListener("htmx:afterSettle", () => {
    const now = document.getElementById(file.id);
    for (const { draft, row, lines } of drafts) {
      if (draft.id) document.getElementById(draft.id)?.replaceWith(draft);
      else if (!row) now.querySelector(".tools").after(draft);
      else {
        row.cells[0].replaceChildren(draft);
        now.querySelector(`[data-lines="${lines}"]`)?.after(row);
      }
      htmx.process(draft);
      htmx.trigger(draft, "htmx:load");
    }
  }, { once: true });
});

// A file folds once it is marked as viewed, and a pending review can be discarded once it exists.
document.addEventListener("htmx:load", ({ target }) => {
  if (target.id === "pending") document.getElementById("discard").hidden = !target.textContent.trim();
  if (!target.dataset.folds) return;
  const file = target.closest(".changed");
  file.open = file.querySelector("[data-viewed]").hidden = target.dataset.folds === "false";
  file.querySelector("summary").focus();
});
