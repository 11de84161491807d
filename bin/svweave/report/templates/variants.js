// Users' text enters the page only as text nodes, never as HTML.
const { samples, listed } = JSON.parse(document.getElementById("variant-data").textContent);
const form = document.getElementById("filters");
const filters = form.elements;
const MAX_GENES = 3;

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children.filter(child => child || child === 0));
  return node;
}
const styled = (className, ...children) => Object.assign(element("span", ...children), { className });
const whole = value => value?.toLocaleString("en-US") ?? "";
const decimal = value => value == null ? "" : String(Number(value.toPrecision(2)));
const words = name => name.replace("denovo", "de novo").replaceAll("_", " ").replace("&", ", ");
const holds = (mask, column) => Boolean(BigInt(`0x${mask}`) >> BigInt(column) & 1n);

function size(bp) {
  const [unit, scale] = bp >= 1e6 ? ["Mb", 1e6] : bp >= 1e3 ? ["kb", 1e3] : ["bp", 1];
  return bp == null ? "" : `${Number((bp / scale).toPrecision(3))} ${unit}`;
}

function place({ chrom, start, end, mate_chrom, mate_pos }) {
  const rest = mate_chrom ? ` to ${mate_chrom}:${whole(mate_pos)}` : end > start ? `-${whole(end)}` : "";
  return chrom ? `${chrom}:${whole(start)}${rest}` : "";
}

const chosenSample = () => filters.sample.value === "" ? null : Number(filters.sample.value);
const carrierNames = row => row.people.filter(person => person.carrier).map(person => person.sample);
const some = (names, count) => names.join(", ") + (count > names.length ? ` +${whole(count - names.length)}` : "");

function inheritanceOf(row) {
  const sample = chosenSample();
  return Object.keys(row.inheritance).filter(kind => sample === null || holds(row.inheritance[kind], sample));
}

function passes(row) {
  const { site } = row, sample = chosenSample(), gene = filters.gene.value.trim().toLowerCase();
  const from = (input, value) => input.value === "" || (value != null && value >= input.valueAsNumber);
  const to = (input, value) => input.value === "" || (value != null && value <= input.valueAsNumber);
  return (sample === null || holds(row.carriers, sample))
    && ["", site.type].includes(filters.type.value)
    && from(filters.minSize, site.size) && to(filters.maxSize, site.size)
    && (!gene || site.genes.some(name => gene === "*" || name.toLowerCase().startsWith(gene)))
    && to(filters.af, site.af ?? 0) && to(filters.popAf, site.pop_af ?? 0)
    && ["", ...inheritanceOf(row)].includes(filters.inheritance.value)
    && from(filters.probability, site.probability);
}

function recordsTable(records) {
  const line = (tag, cells) => element("tr", ...cells.map(cell => element(tag, cell)));
  const rows = records.map(([caller, number, chrom, start, end, type, bp, mate_chrom, mate_pos, filter, qual, genotype]) =>
    line("td", [caller, place({ chrom, start, end, mate_chrom, mate_pos }), type, size(bp), filter, whole(qual), genotype, whole(number)]));
  const titles = ["Caller", "Place", "Type", "Size", "Filter", "Quality", "Genotype", "Line"];
  return Object.assign(element("table", element("thead", line("th", titles)), element("tbody", ...rows)), { className: "records" });
}

function describePerson({ sample, role, carrier, call, records }) {
  const verdict = call && (call.accepted ? "accepted" : `rejected${call.filter ? ` (${call.filter})` : ""}`);
  const facts = [
    carrier ? `genotype ${carrier.genotype ?? "unknown"}` : "not called a carrier",
    carrier?.inheritance && words(carrier.inheritance),
    carrier?.read_genotype && `reads say ${carrier.read_genotype}, quality ${whole(carrier.read_quality)}`,
    call ? `${call.id} ${verdict}` : "no fused candidate here",
    call?.probability != null && `probability ${call.probability.toFixed(2)}`,
  ];
  const title = element("h4", sample, role && ` (${role})`, styled("facts", facts.filter(Boolean).join(" · ")));
  return element("div", title, records.length > 0 && recordsTable(records));
}

function show(row) {
  const { site } = row, others = site.carriers - carrierNames(row).length;
  const genes = site.genes.map((name, index) => `${name} (${words(site.gene_effects[index] ?? "")})`);
  const caption = [genes.length && `Genes: ${genes.join("; ")}.`, others > 0 && `${whole(others)} more carriers are not shown.`];
  document.getElementById("variant").replaceChildren(
    element("h3", styled(`badge ${site.type}`, site.type), ` ${site.id} · ${place(site)}`, site.size && ` · ${size(site.size)}`),
    Object.assign(element("p", caption.filter(Boolean).join(" ")), { className: "caption" }),
    document.getElementById(`plot-${row.number}`)?.content.cloneNode(true) ?? "",
    ...row.people.map(describePerson),
  );
}

// A column sorts by `value`, shows `shown`, and is searched by `searched`.
function column(title, value, shown, { searched, ...options } = {}) {
  const render = (row, purpose) =>
    purpose === "display" ? element("span", ...[shown(row)].flat()) : purpose === "filter" ? searched?.(row) ?? "" : value(row);
  return { title, data: null, render: (_, purpose, row) => render(row, purpose), type: "string", orderSequence: ["asc", "desc"], ...options };
}
const text = (title, value, shown = value, options = {}) => column(title, value, shown, { searched: value, className: "text", ...options });
const number = (title, value, format, options = {}) =>
  column(title, row => value(row) ?? -1, row => format(value(row)), { type: "num", ...options });

listed.forEach((row, index) => { row.number = index; });
const kinds = [...new Set(listed.flatMap(row => Object.keys(row.inheritance)))].sort();
const has = { genes: listed.some(row => row.site.genes.length), inheritance: kinds.length > 0 };
for (const name of ["af", "pop_af", "probability"]) has[name] = listed.some(row => row.site[name] != null);
for (const label of form.querySelectorAll("[data-needs]")) label.hidden = !has[label.dataset.needs];
filters.sample.append(...samples.map((name, index) => new Option(name, index)));
filters.inheritance.append(...kinds.map(kind => new Option(words(kind), kind)));

const table = new DataTable("#variant-table", {
  data: listed,
  order: [[0, "asc"]],
  autoWidth: false,
  layout: { topStart: null, topEnd: null, bottomStart: ["pageLength", "info"] },
  language: { entries: { _: "variants", 1: "variant" }, zeroRecords: "No listed variant matches." },
  createdRow: node => { node.tabIndex = 0; },
  columns: [
    number("#", row => row.number + 1, whole),
    text("Place", ({ site }) => site.chrom.replace(/\d+/, digits => digits.padStart(9, "0")) + String(site.start).padStart(12, "0"),
      ({ site }) => `${site.chrom}:${whole(site.start)}`,
      { searched: ({ site }) => `${site.id} ${place(site)} ${place(site).replaceAll(",", "")}` }),
    text("Type", ({ site }) => site.type, ({ site }) => styled(`badge ${site.type}`, site.type)),
    number("Size", ({ site }) => site.size, size),
    text("Genes", ({ site }) => site.genes.join(" "), ({ site }) => some(site.genes.slice(0, MAX_GENES), site.genes.length), { visible: has.genes }),
    text("Carriers", row => carrierNames(row).join(" "), row => some(carrierNames(row).slice(0, 2), row.site.carriers)),
    text("Inheritance", row => inheritanceOf(row).map(words).join(" "),
      row => inheritanceOf(row).map(kind => styled(`tag ${kind}`, words(kind))), { visible: has.inheritance }),
    number("Cohort AF", ({ site }) => site.af, decimal, { visible: has.af }),
    number("Population AF", ({ site }) => site.pop_af, decimal, { visible: has.pop_af }),
    number("Probability", ({ site }) => site.probability, value => value?.toFixed(2), { visible: has.probability }),
    text("Reads", row => document.getElementById(`plot-${row.number}`) ? "plot" : "", undefined, { visible: Boolean(document.querySelector("template")) }),
  ],
});
table.search.fixed("filters", (_, row) => passes(row));

function choose(node) {
  const row = table.row(node).data();
  if (!row) return;
  table.rows().nodes().each(other => other?.classList.toggle("chosen", other === node));
  show(row);
}

form.addEventListener("submit", event => event.preventDefault());
form.addEventListener("input", event => {
  if (event.target === filters.sample) table.rows().invalidate("data");  // Inheritance is shown for that sample alone.
  table.search(filters.search.value).draw();
});
table.on("click keydown", "tbody tr", event => {
  if (event.type === "keydown" && event.key !== "Enter") return;
  choose(event.currentTarget);
  document.getElementById("variant").firstChild.scrollIntoView({ block: "nearest" });
});
choose(table.row(0).node());
