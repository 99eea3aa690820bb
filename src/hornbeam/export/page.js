"use strict";
const byId = (id) => document.getElementById(id);

// Folding.
const folds = byId("tree").getElementsByTagName("details");
function foldAll(open) {
  for (const fold of Array.from(folds)) fold.open = open;
}
byId("expand").onclick = () => foldAll(true);
byId("collapse").onclick = () => foldAll(false);

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.node) return;
  const row = byId(`n${target.dataset.node}`);
  for (let fold = row.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  row.scrollIntoView({ block: "center" });
  row.focus();
});

// Details of the node under the pointer, or with the keyboard's focus.
const tooltip = byId("tooltip");
function showDetails({ target, clientX }) {
  const row = target.closest("[data-details]");
  tooltip.hidden = !row;
  if (!row) return;
  tooltip.textContent = row.dataset.details;
  tooltip.style.left = "0";
  const box = row.getBoundingClientRect();
  const clearOfLabels = Math.max((clientX ?? 0) + 16, box.left + box.width / 3);
  const left = Math.min(clearOfLabels, innerWidth - tooltip.offsetWidth - 24);
  const fitsBelow = box.bottom + tooltip.offsetHeight + 8 < innerHeight;
  const top = fitsBelow ? box.bottom + 4 : box.top - tooltip.offsetHeight - 4;
  tooltip.style.left = `${Math.max(left, 0)}px`;
  tooltip.style.top = `${Math.max(top, 0)}px`;
}
document.addEventListener("mouseover", showDetails);
document.addEventListener("focusin", showDetails);
byId("tree").onmouseleave = () => (tooltip.hidden = true);

// The segments table shows its rows a step at a time, so that it stays quick with thousands.
const body = document.querySelector("tbody");
const rows = Array.from(body.rows);
const step = Number(byId("segments").dataset.step);
let limit = step;
function showRows() {
  const wanted = byId("filter").value.toLowerCase();
  let matches = 0;
  for (const row of rows) {
    const isMatch = row.cells[1].textContent.toLowerCase().includes(wanted);
    row.hidden = !isMatch || ++matches > limit;
  }
  byId("more").hidden = matches <= limit;
  byId("more").textContent = `Show more (${(matches - limit).toLocaleString("en")} left)`;
}
byId("filter").oninput = showRows;
byId("more").onclick = () => {
  limit *= 2;
  showRows();
};

const headings = document.querySelectorAll("th");
for (const heading of headings) {
  heading.onclick = () => {
    const sign = heading.ariaSort === "descending" ? 1 : -1;
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const keys = new Map();
    for (const row of rows) {
      const cell = row.cells[heading.cellIndex];
      keys.set(row, cell.dataset.key ? Number(cell.dataset.key) : cell.textContent);
    }
    rows.sort((a, b) => sign * ((keys.get(a) > keys.get(b)) - (keys.get(a) < keys.get(b))));
    body.replaceChildren();
    for (const row of rows) body.append(row);
    showRows();
  };
}
showRows();
