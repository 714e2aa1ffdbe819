// Sorting, filtering and tooltips. The pages can be read without them.
"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });

function sortKey(cell, numeric) {
  const text = cell.dataset.value ?? cell.textContent.trim();
  if (!numeric) return text || null;
  const number = parseFloat(text);
  return Number.isNaN(number) ? null : number;
}

function sortBy(heading) {
  const opposite = { ascending: "descending", descending: "ascending" };
  const order = opposite[heading.getAttribute("aria-sort")] ?? heading.dataset.first ?? "ascending";
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);

  const numeric = heading.classList.contains("number");
  const body = heading.closest("table").tBodies[0];
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex], numeric), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null); // Gaps stay last.
    return (numeric ? a - b : collator.compare(a, b)) * (order === "ascending" ? 1 : -1);
  });
  body.replaceChildren();
  for (const [, row] of keyed) body.append(row);
}

for (const heading of document.querySelectorAll(".sortable thead th:not(.chart)")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    sortBy(heading);
  });
}

for (const listing of document.querySelectorAll(".listing")) {
  const [search, kind, count] = ["input", "select", "output"].map((selector) => listing.querySelector(selector));
  const plain = (text) => text.toLowerCase().replaceAll("_", " ");
  const rows = [...listing.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => plain(`${row.firstElementChild.textContent} ${row.lastElementChild.textContent}`));
  const filter = () => {
    const words = plain(search.value).split(/\s+/);
    rows.forEach((row, index) => {
      const ofKind = !kind.value || row.classList.contains(kind.value);
      row.hidden = !(ofKind && words.every((word) => texts[index].includes(word)));
    });
    count.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  };
  // Going back to the page restores the controls, without an event.
  addEventListener("pageshow", filter);
  listing.addEventListener("input", filter);
}

// A browser shows `title` late, and never to a keyboard or a finger.
const tooltip = Object.assign(document.createElement("div"), { className: "tooltip", hidden: true });
tooltip.setAttribute("role", "tooltip");
document.body.append(tooltip);

for (const owner of document.querySelectorAll("[title]")) {
  const text = owner.title;
  const show = () => {
    owner.title = "";
    Object.assign(tooltip, { textContent: text, hidden: false });
    tooltip.style.left = "0";
    const box = owner.getBoundingClientRect();
    const below = box.bottom + tooltip.offsetHeight + 8 < innerHeight;
    tooltip.style.top = `${below ? box.bottom + 4 : Math.max(box.top - tooltip.offsetHeight - 4, 4)}px`;
    tooltip.style.left = `${Math.max(Math.min(box.right, innerWidth) - tooltip.offsetWidth, 4)}px`;
  };
  const hide = () => {
    owner.title = text;
    tooltip.hidden = true;
  };
  for (const name of ["mouseenter", "focus"]) owner.addEventListener(name, show);
  for (const name of ["mouseleave", "blur"]) owner.addEventListener(name, hide);
  owner.addEventListener("click", show);
}
// A finger never leaves what it tapped, so the next touch ends the tooltip.
addEventListener("pointerdown", () => { tooltip.hidden = true; });
addEventListener("wheel", () => { tooltip.hidden = true; }, { passive: true });
addEventListener("keydown", (event) => event.key === "Escape" && (tooltip.hidden = true));
