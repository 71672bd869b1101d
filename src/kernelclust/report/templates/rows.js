// Finds an id or lists a cluster. A line is a row's number, its ids, and last its cluster.
const part = (selector) => document.querySelector(`#rows ${selector}`);
const lines = JSON.parse(part("script").textContent);
const PAGE = 100;

function show(most) {
  const text = part("input").value.trim().toLowerCase();
  const cluster = part("select").value;
  const exact = (line) => line.slice(0, -1).some((cell) => cell.toLowerCase() === text);
  const near = (line) => line.slice(1, -1).some((cell) => cell.toLowerCase().includes(text));
  const among = lines.filter((line) => !cluster || line.at(-1) === cluster);
  let found = cluster ? among : [];
  if (text) found = [...among.filter(exact), ...among.filter((line) => near(line) && !exact(line))];

  part("tbody").replaceChildren();
  for (const line of found.slice(0, most)) {
    const row = part("tbody").insertRow();
    for (const cell of line) row.insertCell().textContent = cell;
  }
  const count = `${found.length.toLocaleString("en")} row${found.length === 1 ? "" : "s"}`;
  part("[role=status]").textContent = text || cluster ? count : "";
  part("table").hidden = !found.length;
  part("button").hidden = found.length <= most;
  part("button").onclick = () => show(2 * most);
}

part("input").oninput = part("select").onchange = () => show(PAGE);
show(PAGE);
