"use strict";
const PAGE_ROWS = 100;
const [FINDING, RUN, FIRST_NUMBER] = [0, 5, 6];
const byId = (id) => document.getElementById(id);
const headers = [...document.querySelectorAll("#objects th")];
const collator = new Intl.Collator("en", { numeric: true });

// A row's finding is null, or [place in the report, kind, severity, whether it has a card].
const rows = JSON.parse(byId("rows").textContent);
const hasRuns = rows.some((row) => row[RUN]);
let matching = rows;
let first = 0;

function findingCell(cell, [place, kind, severity, hasCard]) {
  const label = cell.appendChild(document.createElement(hasCard ? "a" : "span"));
  label.className = `badge ${severity}`;
  label.textContent = kind;
  if (!hasCard) return;
  label.href = `#f${place}`;
  label.onclick = () => byId(`f${place}`).closest("details")?.setAttribute("open", "");
}

function draw() {
  const body = document.createElement("tbody");
  for (const row of matching.slice(first, first + PAGE_ROWS)) {
    const line = body.insertRow();
    row.forEach((value, column) => {
      const cell = line.insertCell();
      cell.className = headers[column].className;
      cell.hidden = headers[column].hidden;
      if (value === null) return;
      if (column === FINDING) findingCell(cell, value);
      else cell.textContent = value.toLocaleString("en");
    });
  }
  document.querySelector("#objects tbody").replaceWith(body);
  const last = Math.min(first + PAGE_ROWS, matching.length);
  const [from, to, total] = [first + 1, last, matching.length].map((n) => n.toLocaleString("en"));
  byId("shown").textContent = last ? `${from} to ${to} of ${total}` : "No objects";
  byId("previous").disabled = first === 0;
  byId("next").disabled = last === matching.length;
}

function searchText(row) {
  const [finding, controller, kind, namespace, name, run] = row;
  const found = finding ? `${finding[1]} ${finding[2]}` : "";
  return `${found} ${controller} ${kind} ${namespace}/${name} ${run}`.toLowerCase();
}

function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  matching = rows.filter((row) => words.every((word) => (row.text ??= searchText(row)).includes(word)));
  first = 0;
  draw();
}

function compare(column) {
  const place = (row) => row[FINDING]?.[0] ?? Number.MAX_SAFE_INTEGER;
  if (column === FINDING) return (a, b) => place(a) - place(b);
  if (column >= FIRST_NUMBER) return (a, b) => (a[column] ?? -1) - (b[column] ?? -1);
  return (a, b) => collator.compare(a[column], b[column]);
}

// Numbers start with the largest; a second click turns the order round.
function sort(column) {
  const before = headers[column].getAttribute("aria-sort");
  const descending = before ? before === "ascending" : column >= FIRST_NUMBER;
  headers.forEach((header) => header.removeAttribute("aria-sort"));
  headers[column].setAttribute("aria-sort", descending ? "descending" : "ascending");
  const ascending = compare(column);
  rows.sort(descending ? (a, b) => ascending(b, a) : ascending);
  filter();
}

function turn(pages) {
  first += pages * PAGE_ROWS;
  draw();
}

headers[RUN].hidden = !hasRuns;
headers.forEach((header, column) => (header.onclick = () => sort(column)));
byId("filter").oninput = filter;
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
byId("theme").hidden = false;
byId("theme").onclick = () => {
  const style = document.documentElement.style;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark;
  style.colorScheme = isDark ? "light" : "dark";
};
sort(FINDING);
